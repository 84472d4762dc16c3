// Each pass over the whole mesh on a card, real or emulated, against the CPU's.
#include <catch2/catch.hpp>

#include "../cpp/motions.hpp"
#include "backend/self_check.hpp"
#include "card.hpp"
#include "core/rotation.hpp"
#include "cpu/cpu_backend.hpp"
#include "cpu/dispatch.hpp"
#include "solver/detail/amounts.hpp"

using namespace bw;

namespace {

/// More vertices than one thread block takes, with faces of every kind: a polygon, a fan around one vertex, a triangle
/// with no area, and none at all at the last vertex.
struct OddMesh {
    Threads threads{1};
    std::unique_ptr<Backend> on_cpu = cpu::make_backend(cpu::choose_kernels(""), threads), on_card = open_card();
    Passes &cpu = on_cpu->passes(), &card = on_card->passes();

    Cloth cloth = banner(59, 37, 7);
    const std::vector<Vec3f>& rest = cloth.frames[0];
    std::shared_ptr<Lists> faces = std::make_shared<Lists>();
    Skin skin{rest.size(), 2};
    Poses poses{3, cloth.frames.size()};

    OddMesh() {
        const auto add = [&](std::vector<uint32_t> corners) {
            if (std::ranges::count(corners, rest.size() - 1) > 0) return;
            faces->items.insert(faces->items.end(), corners.begin(), corners.end());
            faces->close_list();
        };
        add({40, 3, 90, 200, 130, 77});
        for (auto corner = cloth.triangles.begin(); corner != cloth.triangles.end(); corner += 3)
            add({corner, corner + 3});
        for (uint32_t rim = 1000; rim < 1300; ++rim) add({7, rim, rim + 1});
        add({500, 500, 501});
        for (uint32_t v = 0; v < rest.size(); ++v)
            std::ranges::copy(std::array<Influence, 2>{{{v % 3, 0.7F}, {(v + 1) % 3, 0.3F}}}, skin[v].begin());
        for (size_t i = 0; i < poses.transforms.size(); ++i)
            poses.transforms[i] = {small_rotation(Vec3f{0.02F, -0.01F, 0.03F} * float(i)), {0.01F * float(i), 0, 0}};
    }

    /// Three at a time, if they are `streamed`.
    [[nodiscard]] Frames frames(bool streamed) const {
        std::vector<Frame> pulled;
        for (const std::vector<Vec3f>& frame : cloth.frames)
            pulled.push_back({nullptr, [&frame](Vec3f* out) { std::ranges::copy(frame, out); }});
        return {pulled, rest.size(), streamed ? 3 : pulled.size()};
    }

    /// Every fifth vertex is taken for the one that far before it.
    [[nodiscard]] std::vector<uint32_t> with_copies(uint32_t distance) const {
        std::vector<uint32_t> firsts = first_indices(rest.size());
        for (size_t vertex = 200; vertex < firsts.size(); vertex += 5) firsts[vertex] -= distance;
        return firsts;
    }
};

/// Relative to the second's norm. The values consist of floats.
template <class Value> float difference(const std::vector<Value>& found, const std::vector<Value>& expected) {
    REQUIRE(found.size() == expected.size());
    const auto numbers = [](const std::vector<Value>& values) {
        return Eigen::VectorXf::Map(reinterpret_cast<const float*>(values.data()),
                                    Eigen::Index(values.size() * sizeof(Value) / sizeof(float)));
    };
    return (numbers(found) - numbers(expected)).norm() / numbers(expected).norm();
}

} // namespace

TEST_CASE_METHOD(OddMesh, "a card bounds each frame, and finds those that are not usable", "[.cuda][sanitize]") {
    cloth.frames[1][2100].y = NAN;
    cloth.frames[3][0].z = -INFINITY;
    cloth.frames[4][77].x = 2e9F;
    frames(GENERATE(false, true)).for_each_group([&](const FrameGroup& group) {
        const auto found = card.boxes(group, rest.size()), expected = cpu.boxes(group, rest.size());
        for (size_t i = 0; i < expected.size(); ++i) {
            REQUIRE(found.at(i).has_value() == expected[i].has_value());
            CHECK(found[i].value_or(Box()).low == expected[i].value_or(Box()).low);
            CHECK(found[i].value_or(Box()).high == expected[i].value_or(Box()).high);
        }
    });
}

TEST_CASE_METHOD(OddMesh, "a card describes the trajectories as the CPU does", "[.cuda][sanitize]") {
    for (std::vector<Vec3f>& frame : cloth.frames) frame[11] = frame[12] = frame[10];
    cloth.frames[5][12].x += 1e-3F;
    Frames all = frames(GENERATE(false, true));
    const UnitSpace space{{&rest[100], &rest[100 + all.size()]}, {}, 0.7F};
    const TimeCurves curves = TimeCurves::Random(Eigen::Index(all.size()), 4);
    CHECK(difference(card.features(all, space, rest, curves), cpu.features(all, space, rest, curves)) < 1e-6F);
    CHECK(card.separating(all, std::array{VertexPair{11, 10}, VertexPair{12, 10}}, 1, 1e-4F) ==
          std::vector<uint8_t>{0, 1});
}

TEST_CASE_METHOD(OddMesh, "a card finds the CPU's neighbours", "[.cuda][sanitize]") {
    if (GENERATE(false, true)) *faces = {};
    Lists expected = cpu.neighbours(*faces, with_copies(1), rest.size());
    expected.sort_each(rest.size());
    const Lists found = card.neighbours(*faces, with_copies(1), rest.size());
    CHECK(found.starts == expected.starts);
    CHECK(found.items == expected.items);
}

TEST_CASE_METHOD(OddMesh, "a card finds the CPU's normals", "[.cuda][sanitize]") {
    Frames all = frames(GENERATE(false, true));
    const std::vector<Vec3f> normals = card.normals(*faces, rest);
    CHECK(difference(normals, cpu.normals(*faces, rest)) < 1e-6F);
    CHECK(normals.back() == Vec3f::zero());
    CHECK(difference(card.rest_normals(all, *faces, skin, poses, 2, {}),
                     cpu.rest_normals(all, *faces, skin, poses, 2, {})) < 1e-6F);
}

TEST_CASE_METHOD(OddMesh, "a card sums what the bones miss as the CPU does", "[.cuda][sanitize]") {
    Frames all = frames(GENERATE(false, true));
    const Mesh mesh{"", rest, {}, faces, skin, {0, 1, 2}, {}, {}};
    const std::vector<uint32_t> shaded_as = with_copies(103);
    const DetailAmounts amounts = random_amounts(3, all.size());
    const DetailPass pass{
        mesh, shaded_as, amounts, [&](size_t frame) {
            return std::vector{as<double>(poses[0][frame]), as<double>(poses[1][frame]), as<double>(poses[2][frame])};
        }};
    const DetailSums found = card.detail_sums(all, pass, {}), expected = cpu.detail_sums(all, pass, {});
    CHECK(difference(found.offsets, expected.offsets) < 1e-5F);
    CHECK(difference(found.missed, expected.missed) < 1e-5F);
}

TEST_CASE_METHOD(OddMesh, "a card picks the CPU's bones for the quick method, also among ties", "[.cuda][sanitize]") {
    std::vector<Vec3f> grid(rest.size());
    const size_t places = GENERATE(5U, 3000U); // five are too few for the bones
    for (size_t i = 0; i < grid.size(); ++i) {
        const size_t column = i % places / cloth.rows, row = i % places % cloth.rows;
        grid[i] = Vec3f{float(column), float(row), 0} * 0.1F;
    }
    const QuickSkin found = card.quick_skin(grid, 9, 3), expected = cpu.quick_skin(grid, 9, 3);
    CHECK(found.bone_vertices.size() == std::min<size_t>(places, 9));
    CHECK(found.bone_vertices == expected.bone_vertices);
    CHECK(found.skin.slots == expected.skin.slots);
}

TEST_CASE_METHOD(OddMesh, "a card finds the CPU's rest stretch", "[.cuda][sanitize]") {
    Frames all = frames(GENERATE(false, true));
    std::vector<Vec3f> bound = rest, halfway = rest;
    for (size_t v = 0; v < rest.size(); ++v) {
        bound[v].x *= 1 + rest[v].y;
        halfway[v] = (rest[v] + bound[v]) * 0.5F;
    }
    Model model;
    model.meshes = {
        {"", bound, {}, faces, Skin::rigid(std::vector<uint32_t>(rest.size())), {0}, {Affine<float>::identity()}, {}}};
    const std::array meshes{0U};
    const Playback playback{model, meshes, [](size_t) { return ModelPose{{}, {Affine<double>::identity()}, {{}}}; }};
    const auto stretch = [&](Passes& passes, std::span<const Vec3f> one_more) {
        return passes.measure(all, {.result = playback, .faces = faces.get(), .rest = one_more}, {}).rest_stretch;
    };
    REQUIRE(stretch(cpu, halfway) < 0.95 * stretch(cpu, {}));
    CHECK(stretch(card, {}) == Approx(stretch(cpu, {})).epsilon(1e-6));
    CHECK(stretch(card, halfway) == Approx(stretch(cpu, halfway)).epsilon(1e-6));
}

TEST_CASE_METHOD(OddMesh, "a sound card passes the self-check of any job", "[.cuda][large]") {
    const size_t bones = GENERATE(1U, 3U, 16U, 64U, 65U, 200U);
    for (const int influences : {1, 2, 4, 8, 12})
        if (bones <= 16 || influences == int(4 + bones % 3 * 4))
            CHECK_NOTHROW(check_against(*on_cpu, *on_card, {bones, influences, 8}));
}
