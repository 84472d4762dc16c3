// The pass that measures a result, on each instruction set, against the figures' definitions in double precision.
#include <random>

#include <catch2/catch.hpp>

#include "core/faces.hpp"
#include "core/rotation.hpp"
#include "cpu/cpu_backend.hpp"
#include "cpu/dispatch.hpp"
#include "cpu/largest_gaps.hpp"
#include "motions.hpp"

using namespace bw;

namespace {

constexpr uint32_t joints = 5;

double sorted_percentile(std::vector<double> values, double percent) {
    std::ranges::sort(values);
    const double rank = double(values.size() - 1) * percent / 100;
    return std::lerp(values[size_t(rank)], values[size_t(std::ceil(rank))], rank - std::floor(rank));
}

double weighted_degrees(std::span<const Vec3d> truths, std::span<const Vec3d> played) {
    double sum = 0, weight = 0;
    for (size_t i = 0; i < truths.size(); ++i) {
        sum += length(truths[i]) * std::atan2(length(cross(truths[i], played[i])), dot(truths[i], played[i]));
        weight += length(truths[i]);
    }
    return sum / weight * 180 / std::numbers::pi;
}

/// A cloth of several tiles, whose vertices are in no order, with a polygon and a fan around one vertex. Its model is
/// two meshes with a shape each.
class Scene {
public:
    explicit Scene(size_t frame_count) : frames(banner(53, 31, frame_count).frames) {
        std::vector<uint32_t> place = first_indices(vertices());
        std::ranges::shuffle(place, std::mt19937(1));
        for (std::vector<Vec3f>& frame : frames) {
            const std::vector<Vec3f> in_order = frame;
            for (size_t v = 0; v < vertices(); ++v) frame[place[v]] = in_order[v];
        }
        const auto add = [&](const std::vector<uint32_t>& corners) {
            for (const uint32_t corner : corners) faces.items.push_back(place[corner]);
            faces.close_list();
        };
        const std::vector<uint32_t> triangles = banner(53, 31, 1).triangles;
        for (auto corner = triangles.begin(); corner != triangles.end(); corner += 3) add({corner, corner + 3});
        add({40, 3, 95, 200, 130, 77});
        for (uint32_t rim = 1000; rim < 1020; ++rim) add({7, rim, rim + 1});
        model.meshes = {mesh_of(0, 700), mesh_of(700, vertices())};
    }

    [[nodiscard]] size_t vertices() const { return frames[0].size(); }

    /// `speed` scales all its motion.
    [[nodiscard]] Playback playback(double speed) const {
        return {model, meshes_, [speed](size_t frame) {
                    const double time = speed * double(frame);
                    ModelPose pose{{}, {}, {{std::sin(time)}, {frame % 3 == 0 ? 0 : std::cos(time)}}};
                    for (uint32_t joint = 0; joint < joints; ++joint)
                        pose.world.push_back({small_rotation(Vec3d{0.1, -0.05 * joint, 0.07} * std::sin(time + joint)),
                                              {0.01 * time, 0.02 * joint, 0}});
                    return pose;
                }};
    }

    [[nodiscard]] std::vector<PlayedVertex> played(const Playback& playback, size_t frame) const {
        std::vector<PlayedVertex> all;
        for (const uint32_t index : meshes_) {
            const PosedMesh mesh(model, index, playback.pose(frame));
            for (size_t v = 0; v < mesh.size(); ++v) all.push_back(mesh[v]);
        }
        return all;
    }

    /// At most `held` frames are in memory at a time.
    [[nodiscard]] Measurements measure(const MeasureRequest& request, const cpu::Kernels& kernels,
                                       unsigned thread_count, size_t held = 1000) const {
        std::vector<Frame> pulled;
        for (const std::vector<Vec3f>& frame : frames)
            pulled.push_back({nullptr, [&frame](Vec3f* out) { std::ranges::copy(frame, out); }});
        Frames all(pulled, vertices(), held);
        Threads threads(thread_count);
        return cpu::make_backend(kernels, threads)->passes().measure(all, request, {});
    }

    std::vector<std::vector<Vec3f>> frames;
    Lists faces;
    Model model;

private:
    [[nodiscard]] Mesh mesh_of(size_t begin, size_t end) const {
        Mesh mesh{"",  {}, {}, {}, Skin(end - begin, 3), first_indices(joints), {joints, Affine<float>::identity()},
                  {{}}};
        for (uint32_t v = 0; v < end - begin; ++v) {
            const Vec3f position = frames[0][begin + v];
            mesh.positions.push_back({position.x * (1 + position.y), position.y, position.z});
            mesh.normals.push_back(normalized(Vec3f{position.x, 0.2F, 1}));
            mesh.skin[v][0] = {v % joints, v % 4 == 0 ? 1 : 0.625F};
            if (v % 4 != 0) mesh.skin[v][1] = {(v + 2) % joints, 0.375F};
            if (v % 7 != 0) continue;
            mesh.shapes[0].vertices.push_back(v);
            mesh.shapes[0].offsets.push_back({0, 0.03F, position.x * 0.05F});
            mesh.shapes[0].normal_offsets.push_back({0.3F, 0, 0});
        }
        return mesh;
    }

    std::array<uint32_t, 2> meshes_{0, 1};
};

void check_gaps(const Scene& scene, const Playback& playback, const Measured& found) {
    std::vector<double> vertex_worst(scene.vertices());
    for (size_t frame = 0; frame < scene.frames.size(); ++frame) {
        const std::vector<PlayedVertex> played = scene.played(playback, frame);
        std::vector<double> gaps;
        double squares = 0;
        Vec3d low = played[0].position, high = low;
        for (size_t v = 0; v < played.size(); ++v) {
            gaps.push_back(1000 * length(played[v].position - as<double>(scene.frames[frame][v])));
            squares += gaps[v] * gaps[v];
            vertex_worst[v] = std::max(vertex_worst[v], gaps[v]);
            low = smaller(low, played[v].position);
            high = larger(high, played[v].position);
        }
        const FrameFigures& figures = found.frames.at(frame);
        REQUIRE(figures.worst_mm == Approx(std::ranges::max(gaps)).epsilon(1e-6));
        REQUIRE(gaps.at(figures.worst_vertex) == Approx(std::ranges::max(gaps)).epsilon(1e-6));
        REQUIRE(figures.typical_mm == Approx(sorted_percentile(gaps, 95)).epsilon(1e-6));
        REQUIRE(figures.squares == Approx(squares).epsilon(1e-6));
        REQUIRE(length(figures.low - low) + length(figures.high - high) < 1e-7);
    }
    CHECK_THAT(std::vector<double>(found.vertex_worst_mm.begin(), found.vertex_worst_mm.end()),
               Catch::Approx(vertex_worst).epsilon(1e-6));
}

void check_angles(const Scene& scene, const Playback& playback, const Measured& found) {
    for (size_t frame = 0; frame < scene.frames.size(); ++frame) {
        const std::vector<PlayedVertex> played = scene.played(playback, frame);
        const auto source = [&](uint32_t v) { return as<double>(scene.frames[frame][v]); };
        std::vector<Vec3d> true_facets, facets, true_normals(played.size(), Vec3d::zero()), normals;
        for_each_triangle(scene.faces, [&](uint32_t a, uint32_t b, uint32_t c) {
            true_facets.push_back(cross(source(b) - source(a), source(c) - source(a)));
            facets.push_back(cross(played[b].position - played[a].position, played[c].position - played[a].position));
            for (const uint32_t corner : {a, b, c}) true_normals[corner] += true_facets.back();
        });
        for (const PlayedVertex& vertex : played) normals.push_back(vertex.normal);
        REQUIRE(found.frames.at(frame).facet.degrees() == Approx(weighted_degrees(true_facets, facets)).margin(2e-3));
        REQUIRE(found.frames[frame].shading.degrees() == Approx(weighted_degrees(true_normals, normals)).margin(2e-3));
    }
}

double rest_stretch_of(const Scene& scene) {
    std::vector<Vec3f> bound = scene.model.meshes[0].positions;
    bound.insert(bound.end(), scene.model.meshes[1].positions.begin(), scene.model.meshes[1].positions.end());
    std::vector<std::pair<uint32_t, uint32_t>> edges; // once for each face that has it
    for (size_t face = 0; face < scene.faces.size(); ++face) {
        const std::span<const uint32_t> corners = scene.faces[face];
        for (size_t i = 0; i < corners.size(); ++i) edges.emplace_back(corners[i], corners[(i + 1) % corners.size()]);
    }
    std::vector<double> factors;
    for (const auto& [a, b] : edges) {
        std::vector<double> lengths;
        for (const std::vector<Vec3f>& frame : scene.frames) lengths.push_back(length(frame[a] - frame[b]));
        const double own = length(bound[a] - bound[b]);
        factors.push_back(std::max({own / std::ranges::max(lengths), std::ranges::min(lengths) / own, 1.0}));
    }
    return sorted_percentile(factors, 99);
}

} // namespace

TEST_CASE("one pass measures a result and its baseline as the figures are defined", "[measure]") {
    const cpu::Kernels& kernels = *GENERATE(from_range(cpu::available_kernels()));
    const auto [frames, held] = GENERATE(table<size_t, size_t>({{1, 1}, {19, 3}, {131, 131}}));
    CAPTURE(kernels.name, frames);
    const Scene scene(frames);
    const Playback result = scene.playback(0.3), baseline = scene.playback(0.7);
    const Measurements found = scene.measure({result, &baseline, nullptr, &scene.faces, {}}, kernels, 2, held);
    check_gaps(scene, result, found.result);
    check_gaps(scene, baseline, found.baseline);
    check_angles(scene, result, found.result);
    CHECK(found.rest_stretch == Approx(rest_stretch_of(scene)).epsilon(1e-5));
}

TEST_CASE("a source that is a model is played, and its frames are not fetched", "[measure]") {
    Scene scene(19);
    const Playback result = scene.playback(0.3), source = scene.playback(0.7);
    for (std::vector<Vec3f>& frame : scene.frames) std::ranges::fill(frame, Vec3f::zero());
    const Measurements found = scene.measure({result, nullptr, &source, nullptr, {}}, cpu::choose_kernels(""), 2);
    std::vector<double> gaps;
    const std::vector<PlayedVertex> from = scene.played(source, 18), to = scene.played(result, 18);
    for (size_t v = 0; v < from.size(); ++v) gaps.push_back(1000 * length(to[v].position - from[v].position));
    CHECK(found.result.frames.at(18).typical_mm == Approx(sorted_percentile(gaps, 95)).epsilon(1e-5));
}

TEST_CASE("the figures have the same bits on any threads, and whether or not the frames are streamed", "[measure]") {
    const Scene scene(19);
    const Playback result = scene.playback(0.3);
    const auto numbers = [&](unsigned threads, size_t held) {
        const Measurements found =
            scene.measure({result, nullptr, nullptr, &scene.faces, {}}, cpu::choose_kernels(""), threads, held);
        std::vector<double> all{found.rest_stretch};
        for (const FrameFigures& frame : found.result.frames)
            all.insert(all.end(), {frame.squares, frame.typical_mm, double(frame.worst_vertex), frame.facet.degrees(),
                                   frame.shading.degrees()});
        return all;
    };
    CHECK(numbers(5, 2) == numbers(1, 19));
}

TEST_CASE("the typical gap is exact when the sample that guesses it is misleading", "[measure]") {
    Scene scene(2);
    const Playback result = scene.playback(0.3);
    for (const uint32_t v : first_indices(scene.vertices())) scene.frames[1][v].z += 1e-4F * float(v);
    std::vector<uint32_t> sample = cpu::threshold_sample(scene.vertices());
    REQUIRE(sample.size() > 200);
    sample.resize(scene.vertices() / 25); // under 5% of the mesh, but much of the sample
    for (const uint32_t v : sample) scene.frames[1][v].z += 10 + float(v);
    check_gaps(scene, result,
               scene.measure({result, nullptr, nullptr, nullptr, {}}, cpu::choose_kernels(""), 2).result);
}

TEST_CASE("gaps that tie with the threshold are counted, though they are not kept", "[measure]") {
    std::vector<float> gaps(201, 2);
    std::fill_n(gaps.begin(), GENERATE(0, 3, 10, 11, 40), 5.0F);
    std::fill_n(gaps.rbegin(), GENERATE(0, 150), 1.0F);
    cpu::LargestGaps largest;
    largest.reset(2);
    largest.add(gaps.data(), gaps.size(), 1);
    CHECK(largest.typical(gaps.size()).value_or(0) == Approx(sorted_percentile({gaps.begin(), gaps.end()}, 95)));

    largest.reset(6);
    largest.add(gaps.data(), gaps.size(), 1);
    CHECK_FALSE(largest.typical(gaps.size()));
}
