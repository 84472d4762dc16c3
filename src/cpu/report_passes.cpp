// The passes for a report: the quick method's skin, the gaps and angles, and the rest stretch.
#include <utility>

#include "backend/quick_weights.hpp"
#include "core/faces.hpp"
#include "core/statistics.hpp"
#include "cpu/cpu_passes.hpp"

namespace bw::cpu {
namespace {

/// Measures one frame after another. Each thread has its own, with its own memory.
class FrameMeasurer {
public:
    FrameMeasurer(const Playback& playback, size_t vertices)
        : playback_(playback), gaps_mm_(vertices), worst_mm_(vertices),
          played_(playback.faces != nullptr ? vertices : 0), normals_(played_.size()) {}

    [[nodiscard]] const std::vector<float>& vertex_worst_mm() const { return worst_mm_; }

    FrameFigures measure(size_t frame, const Vec3f* source) {
        const bool with_surface = !played_.empty();
        const ModelPose pose = playback_.pose(frame);
        if (with_surface) sum_normals(*playback_.faces, source, normals_);

        FrameFigures figures;
        size_t vertex = 0;
        for (const uint32_t mesh : playback_.meshes) {
            const PosedMesh posed(playback_.model, mesh, pose);
            for (size_t i = 0; i < posed.size(); ++i, ++vertex) {
                const PlayedVertex played = posed[i];
                const double square = squared((played.position - as<double>(source[vertex])) * mm_per_unit);
                figures.squares += square;
                figures.low = smaller(figures.low, played.position);
                figures.high = larger(figures.high, played.position);
                gaps_mm_[vertex] = std::sqrt(float(square));
                if (!with_surface) continue;
                played_[vertex] = as<float>(played.position - as<double>(source[0]));
                figures.shading.add(normals_[vertex], as<float>(played.normal));
            }
        }
        if (!std::isfinite(figures.squares)) return figures;
        if (with_surface)
            for_each_triangle(*playback_.faces, [&](uint32_t a, uint32_t b, uint32_t c) {
                figures.facet.add(face_normal(source, a, b, c), face_normal(played_.data(), a, b, c));
            });

        rank_gaps(gaps_mm_, worst_mm_, figures);
        return figures;
    }

private:
    const Playback& playback_;
    std::vector<float> gaps_mm_, worst_mm_;
    std::vector<Vec3f> played_, normals_;
};

std::vector<FrameFigures> measure_frames(Frames& frames, std::vector<FrameMeasurer>& measurers, Threads& threads,
                                         const Progress& progress) {
    constexpr size_t vertices_between_reports = 1 << 20;
    const size_t run = measurers.size() * (vertices_between_reports / frames.vertices() / measurers.size() + 1);

    std::vector<FrameFigures> figures(frames.size());
    frames.for_each_group([&](const FrameGroup& group) {
        for (size_t begin = 0; begin < group.positions.size(); begin += run) {
            progress.report(double(group.first + begin) / double(frames.size()));
            const size_t end = std::min(begin + run, group.positions.size());
            threads.run(measurers.size(), [&](size_t measurer, unsigned) {
                for (size_t i = begin + measurer; i < end; i += measurers.size())
                    figures[group.first + i] = measurers[measurer].measure(group.first + i, group.positions[i]);
            });
        }
    });
    return figures;
}

/// Calls `visit(corner, from, to)` for each side of some faces.
template <class Visit> void for_each_side(const Lists& faces, size_t begin, size_t end, const Visit& visit) {
    for (size_t face = begin; face < end; ++face) {
        uint32_t from = faces[face].back();
        for (uint32_t corner = faces.starts[face]; corner < faces.starts[face + 1]; ++corner)
            visit(corner, std::exchange(from, faces.items[corner]), faces.items[corner]);
    }
}

} // namespace

QuickSkin CpuPasses::quick_skin(std::span<const Vec3f> rest, size_t bones, size_t influences) {
    constexpr size_t tile = 4096;
    QuickSkin quick{{}, Skin(rest.size(), influences)};
    Skin& skin = quick.skin;
    std::vector<uint32_t> farthest((rest.size() + tile - 1) / tile);
    const auto nearness = [&](uint32_t vertex) { return skin[vertex][0].weight; };
    for (uint32_t next = 0, bone = 0; bone < bones && !lies_on_a_bone(nearness(next)); ++bone) {
        quick.bone_vertices.push_back(next);
        threads_.tiles(rest.size(), tile, [&](size_t begin, size_t end, unsigned) {
            auto far = uint32_t(begin);
            for (auto v = uint32_t(begin); v < end; ++v) {
                offer_bone(skin[v].data(), influences, bone, rest[v] - rest[next]);
                if (nearness(v) < nearness(far)) far = v;
            }
            farthest[begin / tile] = far;
        });
        next = *std::ranges::min_element(farthest, {}, nearness);
    }
    threads_.each(rest.size(), tile, [&](size_t vertex) { normalize(skin[vertex]); });
    return quick;
}

Measured CpuPasses::measure(Frames& frames, const Playback& playback, const Progress& progress) {
    std::vector<FrameMeasurer> measurers;
    while (measurers.size() < std::min(frames.size(), measure_workers(frames.vertices(), threads_.count())))
        measurers.emplace_back(playback, frames.vertices());
    Measured measured{measure_frames(frames, measurers, threads_, progress), measurers.front().vertex_worst_mm()};
    std::vector<float>& worst = measured.vertex_worst_mm;
    for (const FrameMeasurer& measurer : measurers)
        std::ranges::transform(worst, measurer.vertex_worst_mm(), worst.begin(), std::ranges::max);
    return measured;
}

double CpuPasses::rest_stretch(Frames& frames, const Lists& faces, std::span<const Vec3f> rest,
                               std::span<const Vec3f> bind_mesh) {
    std::vector<float> shortest(faces.items.size(), SquaredRange().shortest), longest(faces.items.size());
    const auto range_of = [&](size_t side) { return SquaredRange{shortest[side], longest[side]}; };
    const auto widen = [&](std::span<const Vec3f* const> meshes) {
        threads_.tiles(faces.size(), 512, [&](size_t begin, size_t end, unsigned) {
            for (const Vec3f* positions : meshes)
                for_each_side(faces, begin, end, [&](uint32_t side, uint32_t from, uint32_t to) {
                    const float square = squared(positions[to] - positions[from]);
                    shortest[side] = smaller(shortest[side], square);
                    longest[side] = larger(longest[side], square);
                });
        });
    };
    frames.for_each_group([&](const FrameGroup& group) { widen(group.positions); });
    if (!rest.empty()) widen(std::array{rest.data()});

    double sum = 0;
    for (size_t side = 0; side < longest.size(); ++side) sum += range_of(side).sum_of_lengths();
    const float least = least_squared_length(sum, longest.size());
    std::vector<float>& factors = longest;
    for_each_side(faces, 0, faces.size(), [&](uint32_t side, uint32_t from, uint32_t to) {
        factors[side] = stretch_factor(squared(bind_mesh[to] - bind_mesh[from]), range_of(side), least);
    });
    return percentile(factors, stretch_percent);
}

} // namespace bw::cpu
