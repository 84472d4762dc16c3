// Each step of a backend against the reference: the CPU's, on each instruction set that this processor has, or the
// CUDA backend's if a module is named.
#include <numeric>

#include <Eigen/Geometry>
#include <catch2/catch.hpp>

#include "../cuda/card.hpp"
#include "core/faces.hpp"
#include "core/rotation.hpp"
#include "cpu/cpu_backend.hpp"
#include "cpu/dispatch.hpp"
#include "motions.hpp"
#include "reference.hpp"
#include "solver/detail/amounts.hpp"

using namespace bw;
using Eigen::Index;
using reference::to_eigen;

namespace {

constexpr size_t bones = 6;

/// A fit part of the way through a solve, with sizes that fill no tile and no block of frames.
class FitFixture {
    Threads threads_{2};
    std::unique_ptr<Backend> backend_; ///< first, to outlive the fit

public:
    /// With no `kernels`, on the card.
    explicit FitFixture(const cpu::Kernels* kernels, size_t frames_held = 100) {
        if (kernels != nullptr) backend_ = cpu::make_backend(*kernels, threads_);
        else backend_ = open_card();
        std::vector<Frame> pulled;
        for (const std::vector<Vec3f>& frame : cloth_.frames) {
            pulled.push_back({nullptr, [&frame](Vec3f* out) { std::ranges::copy(frame, out); }});
            space_.origins.push_back(frame[100]);
        }
        describe_points();
        Frames frames(pulled, cloth_.vertices(), frames_held);
        fit = backend_->load(points, frames, space_);
        start_fit();
    }

    [[nodiscard]] reference::State state() const {
        reference::State s;
        s.offsets = columns([&](size_t i) { return fit->offsets()[i]; });
        s.rest = columns([&](size_t i) { return points.rest[i]; }) + s.offsets;
        s.rest_normals = columns([&](size_t i) { return points.rest_normals[i]; });
        for (size_t frame = 0; frame < cloth_.frames.size(); ++frame) {
            s.targets.push_back(columns([&](size_t i) { return space_.place(cloth_.frames[frame][i], frame); }));
            s.target_normals.push_back(columns([&](size_t i) { return normal_at(frame, points.stencils[i]); }));
        }
        s.weights = to_eigen(fit->skin(), bones);
        s.importance = Eigen::VectorXf::Map(importance_.data(), Index(points.size())).cast<double>();
        s.weight_cap = Eigen::VectorXf::Map(weight_cap_.data(), Index(points.size())).cast<double>();
        s.poses = to_eigen(fit->poses());
        s.fixed = fit->poses().fixed;
        return s;
    }

    void fix_bone(size_t bone) const {
        Poses poses = fit->poses();
        poses.fixed[bone] = 1;
        for (Affine<float>& pose : poses[bone]) pose.linear.x = pose.linear.x * 1.02F; // a rig's bone may stretch
        fit->set_poses(poses);
    }

    /// Each bone gets axes of its own.
    void let_bones_scale(BoneScale kind) const {
        Poses poses = fit->poses();
        for (size_t bone = 0; bone < bones; ++bone) {
            const Vec3f turn = Vec3f{0.3F, -0.2F, 0.1F} * float(bone);
            poses.scalings[bone] = {kind, small_rotation(turn)};
        }
        fit->set_poses(poses);
    }

    /// Bones 1 to 3 hang in a row from bone 0, and bones 4 and 5 both from bone 3.
    void join_bones() const {
        Poses poses = fit->poses();
        for (size_t bone = 1; bone < bones; ++bone)
            poses.joints[bone] = {int32_t(std::min<size_t>(bone - 1, 3)), points.rest[bone * points.size() / bones]};
        fit->set_poses(poses);
    }

    Points points;
    std::unique_ptr<Fit> fit;
    Lists all_bones = Lists::collect(bones, [](const auto& add) {
        for (uint32_t i = 0; i < bones * bones; ++i) add(i / bones, uint32_t(i % bones));
    });

private:
    template <class Value> [[nodiscard]] Eigen::Matrix3Xd columns(const Value& value) const {
        Eigen::Matrix3Xd matrix(3, points.size());
        for (size_t i = 0; i < points.size(); ++i) matrix.col(Index(i)) = to_eigen(value(i));
        return matrix;
    }

    [[nodiscard]] Vec3f normal_at(size_t frame, const NormalStencil& s) const {
        return normalized(face_normal(cloth_.frames[frame].data(), s[0], s[1], s[2]));
    }

    void describe_points() {
        const auto count = uint32_t(cloth_.vertices()), rows = uint32_t(cloth_.rows);
        for (uint32_t v = 0; v < count; ++v) {
            const uint32_t beside = v + rows < count ? v + rows : v - rows, above = (v + 1) % rows != 0 ? v + 1 : v - 1;
            points.vertices.push_back(v);
            points.rest.push_back(space_.place_rest(cloth_.frames[0][v]));
            points.spacing.push_back(0.002F);
            points.stencils.push_back({v, beside, above});
            points.rest_normals.push_back(normal_at(0, points.stencils.back()));
            points.neighbours.items.insert(points.neighbours.items.end(), {beside, above});
            points.neighbours.close_list();
        }
    }

    void start_fit() {
        Skin skin(points.size(), 2);
        std::vector<Vec3f> offsets;
        for (size_t i = 0; i < points.size(); ++i) {
            const float along = (float(i) + 0.5F) / float(points.size()) * (bones - 1);
            skin[i][0] = {uint32_t(along), 1 - std::fmod(along, 1.0F)};
            skin[i][1] = {uint32_t(along) + 1, std::fmod(along, 1.0F)};
            sort_by_weight(skin[i]);
            offsets.push_back(Vec3f{1, -2, 3} * (0.001F * std::sin(float(i))));
            importance_.push_back(1 + float(i % 5));
            weight_cap_.push_back(1 + float(i % 3));
        }
        fit->set_skin(skin);
        fit->set_offsets(offsets);
        fit->set_importance(importance_);
        fit->set_weight_caps(weight_cap_);
        fit->set_poses(Poses(bones, cloth_.frames.size()));
        fit->fit_rigid(0);
    }

    Cloth cloth_ = banner(43, 13, 19);
    UnitSpace space_{{}, {0.5F, 0.3F, 0}, 0.8F};
    std::vector<float> importance_, weight_cap_;
};

double largest_difference(const reference::PoseTable& a, const reference::PoseTable& b) {
    double largest = 0;
    for (size_t bone = 0; bone < a.size(); ++bone)
        for (size_t frame = 0; frame < a[bone].size(); ++frame)
            largest = std::max(largest, (a[bone][frame] - b[bone][frame]).cwiseAbs().maxCoeff());
    return largest;
}

const cpu::Kernels* each_backend() {
    if (test_module() != nullptr) return nullptr;
    const cpu::Kernels* kernels = GENERATE(from_range(cpu::available_kernels()));
    UNSCOPED_INFO(kernels->name);
    return kernels;
}

} // namespace

TEST_CASE("rigid fits match Kabsch, however the frames arrive", "[backend]") {
    const FitFixture fixture(each_backend(), GENERATE(100U, 3U));
    const float normal_weight = GENERATE(0.0F, 0.01F);
    fixture.fix_bone(2);
    const reference::PoseTable expected = reference::fit_rigid(fixture.state(), normal_weight);
    fixture.fit->fit_rigid(normal_weight);
    CHECK(largest_difference(to_eigen(fixture.fit->poses()), expected) < 2e-5);
}

TEST_CASE("single bones' errors are their mean squared gaps", "[backend]") {
    const FitFixture fixture(each_backend());
    const std::vector<uint32_t> points{0, 17, 100, 333, 557, 558};
    const std::vector<float> errors = fixture.fit->single_errors(points, fixture.all_bones);
    const reference::State state = fixture.state();
    for (size_t i = 0; i < errors.size(); ++i) {
        const Eigen::MatrixXd gram = reference::weight_gram(state, points[i / bones], {}, {});
        CHECK(errors[i] == Approx(gram.diagonal()[Index(i % bones)]).epsilon(1e-4));
    }
}

TEST_CASE("a pose step is one damped Gauss-Newton step", "[backend]") {
    const FitFixture fixture(each_backend());
    const PoseStep step{GENERATE(0.0F, 0.002F), GENERATE(0.0F, 1e7F), 1e-2F, 100, 0};
    if (GENERATE(false, true)) fixture.fix_bone(0);
    const reference::State before = fixture.state();
    const reference::PoseTable expected = reference::gauss_newton(before, step);
    const std::vector<float> frame_errors = fixture.fit->solve_poses(step);

    REQUIRE(largest_difference(before.poses, expected) > 0.02);
    CHECK(largest_difference(to_eigen(fixture.fit->poses()), expected) < 1e-4);
    CHECK(frame_errors.at(18) == Approx(reference::frame_error(before, 18)).epsilon(1e-4));
}

TEST_CASE("bones that scale reach a minimum of the error, with no shear", "[backend]") {
    const FitFixture fixture(each_backend());
    const BoneScale kind = GENERATE(BoneScale::uniform, BoneScale::axes);
    fixture.fit->set_weight_caps(std::vector<float>(fixture.points.size(), 1));
    for (int step = 0; step < 4; ++step) fixture.fit->solve_poses({.effort = 50});
    const double rigid_error = reference::frame_error(fixture.state(), 18);
    fixture.let_bones_scale(kind);
    for (int step = 0; step < 12; ++step) fixture.fit->solve_poses({.effort = 50});

    const reference::State solved = fixture.state();
    const double error = reference::frame_error(solved, 18);
    CHECK(error < 0.98 * rigid_error);
    for (size_t bone = 0; bone < bones; ++bone) {
        const BoneScaling scaling = fixture.fit->poses().scalings[bone];
        const Eigen::Matrix3d axes = Eigen::Matrix3f::Map(&scaling.axes.x.x).cast<double>();
        const Eigen::Matrix3d scaled = solved.poses[bone][18].leftCols<3>() * axes, gram = scaled.transpose() * scaled;
        CHECK(gram.isDiagonal(1e-4));
        if (kind == BoneScale::uniform) CHECK(gram.isApprox(gram(0, 0) * Eigen::Matrix3d::Identity(), 1e-4));
        for (const double change : {-1e-3, 1e-3}) {
            reference::State nudged = solved;
            Eigen::Vector3d scale = Eigen::Vector3d::Constant(kind == BoneScale::uniform ? 1 + change : 1);
            scale[Index(bone % 3)] = 1 + change;
            nudged.poses[bone][18].leftCols<3>() = scaled * scale.asDiagonal() * axes.transpose();
            CHECK(reference::frame_error(nudged, 18) > 0.9999 * error);
        }
    }
}

TEST_CASE("bones with joints reach a minimum of the error, with the joints shut", "[backend]") {
    const FitFixture fixture(each_backend());
    fixture.fit->set_weight_caps(std::vector<float>(fixture.points.size(), 1));
    const bool top_is_fixed = GENERATE(false, true);
    if (top_is_fixed) fixture.fix_bone(0);
    fixture.join_bones();
    for (int step = 0; step < 12; ++step) fixture.fit->solve_poses({.effort = 30, .momentum = step == 11 ? 0.5F : 0});

    const Poses poses = fixture.fit->poses();
    const reference::State solved = fixture.state();
    const double error = reference::frame_error(solved, 18);
    for (size_t bone = size_t(top_is_fixed); bone < bones; ++bone) {
        const auto [parent, joint] = poses.joints[bone];
        if (parent >= 0) CHECK(length(poses[bone][18] * joint - poses[size_t(parent)][18] * joint) < 1e-5);
        for (int nudge = 0; nudge < 6; ++nudge) { // of the bone and all that hang from it, about its joint
            const Eigen::Translation3d pivot(to_eigen(poses[bone][18] * joint));
            const Eigen::Affine3d turn =
                pivot * Eigen::AngleAxisd(nudge < 3 ? 1e-3 : -1e-3, Eigen::Vector3d::Unit(nudge % 3)) * pivot.inverse();
            reference::State nudged = solved;
            for (size_t below = bone; below < (bone == 4 ? 5 : bones); ++below) {
                nudged.poses[below][18] = turn.linear() * solved.poses[below][18];
                nudged.poses[below][18].col(3) += turn.translation();
            }
            CHECK(reference::frame_error(nudged, 18) > 0.9999 * error);
        }
    }
}

TEST_CASE("either stiffness straightens a chain", "[backend]") {
    const FitFixture fixture(each_backend());
    fixture.join_bones();
    const auto bend_with = [&](const ChainStiffness& stiffness) {
        for (int step = 0; step < 8; ++step) fixture.fit->solve_poses({.stiffness = stiffness});
        const Poses poses = fixture.fit->poses();
        return length(small_rotation_between(poses[2][18].linear, poses[3][18].linear));
    };
    const float loose = bend_with({});
    CHECK(bend_with(GENERATE(ChainStiffness{300, 0}, ChainStiffness{0, 1})) < 0.9 * loose);
}

TEST_CASE("a shape step is one of subspace iteration, and leaves the bones the rest", "[backend]") {
    const FitFixture fixture(each_backend());
    const DetailAmounts amounts = random_amounts(3, 19);
    const ShapeStep step{amounts, GENERATE(0.0F, 1e-3F), GENERATE(false, true), GENERATE(0.0F, 2e-5F)};
    reference::State state = fixture.state();
    const Eigen::MatrixXd expected = reference::solve_shapes(state, step);
    const DetailAmounts better = fixture.fit->solve_shapes(step);
    CHECK(Eigen::MatrixXf::Map(better.values.data(), 19, 3).cast<double>().isApprox(expected, 1e-3));
    CHECK(fixture.fit->solve_poses({}).at(18) == Approx(reference::frame_error(state, 18)).epsilon(1e-3));
}

TEST_CASE("momentum goes on the way that the steps went", "[backend]") {
    const cpu::Kernels* kernels = each_backend();
    const FitFixture plain(kernels), eager(kernels);
    plain.fit->solve_poses({});
    const reference::PoseTable first = to_eigen(plain.fit->poses());
    plain.fit->solve_poses({});
    reference::PoseTable expected = to_eigen(plain.fit->poses());
    const double moved = largest_difference(first, expected);
    for (size_t bone = 0; bone < bones; ++bone)
        for (size_t frame = 0; frame < first[bone].size(); ++frame)
            expected[bone][frame] += 0.5 * (expected[bone][frame] - first[bone][frame]);

    for (int step = 0; step < 2; ++step) eager.fit->solve_poses({.momentum = 0.5F});
    CHECK(largest_difference(to_eigen(eager.fit->poses()), expected) < 0.1 * moved);
}

TEST_CASE("weights come close to the best of all subsets, and the rest pose is least squares", "[backend]") {
    const FitFixture fixture(each_backend());
    WeightStep step{.influences = GENERATE(1, 2, 4, 8, 12),
                    .least_gain = 1e-12F,
                    .smoothness = 1e-4F,
                    .trial_bones = &fixture.all_bones,
                    .solve_rest = true,
                    .rest_stiffness = 0.001F};
    if (GENERATE(false, true)) step.normal_weight = 1e-3F, step.tail_weight = 1e7F;
    const reference::State before = fixture.state();
    const PointGaps gaps = fixture.fit->solve_weights(step);
    reference::State after = before;
    after.weights = to_eigen(fixture.fit->skin(), bones);

    CHECK(after.weights.minCoeff() == 0);
    CHECK((after.weights.rowwise().sum().array() - 1).abs().maxCoeff() < 1e-6);
    CHECK((after.weights.array() > 0).rowwise().count().maxCoeff() <= step.influences);
    double cost = 0, least_cost = 0;
    for (Index point = 0; point < before.rest.cols(); point += 7) {
        const std::span<const uint32_t> neighbours = fixture.points.neighbours[size_t(point)];
        const Eigen::MatrixXd gram = reference::weight_gram(before, point, neighbours, step);
        cost += after.weights.row(point).dot(after.weights.row(point) * gram);
        least_cost += reference::least_on_simplex(gram, step.influences);

        Eigen::ArrayXd squares(19);
        for (Index frame = 0; frame < 19; ++frame)
            squares[frame] = reference::gap(after, point, size_t(frame)).squaredNorm();
        CHECK(gaps.error[size_t(point)] == Approx(squares.mean()).epsilon(1e-3));
        CHECK(gaps.worst[size_t(point)] == Approx(squares.maxCoeff()).epsilon(1e-3));
        const Eigen::Vector3d offset = reference::best_offset(after, point, neighbours, 0.001 / 0.002 + 1e-3);
        CHECK((to_eigen(fixture.fit->offsets()[size_t(point)]) - offset).norm() < 1e-6);
    }
    CHECK(cost == Approx(least_cost).epsilon(0.01));
}

TEST_CASE("a bone's loss is the rise in error without it", "[backend]") {
    const FitFixture fixture(each_backend());
    const WeightStep step{.influences = 6, .least_gain = 1e-12F, .trial_bones = &fixture.all_bones};
    const reference::State state = fixture.state();
    const std::vector<float> losses = fixture.fit->losses(step);
    for (size_t slot = 0; slot < losses.size(); slot += 23) {
        const Eigen::MatrixXd gram = reference::weight_gram(state, Index(slot / 2), {}, step);
        std::vector<Index> others(bones);
        std::iota(others.begin(), others.end(), 0);
        std::erase(others, fixture.fit->skin().slots[slot].bone);
        const double without = reference::least_on_simplex(gram(others, others), 6);
        CHECK(losses[slot] == Approx(without - reference::least_on_simplex(gram, 6)).margin(0.01 * without));
    }
}

TEST_CASE("locked points keep their weights and offsets", "[backend]") {
    const FitFixture fixture(each_backend());
    std::vector<uint8_t> locked(fixture.points.size());
    for (size_t point = 0; point < locked.size(); point += 3) locked[point] = 1;
    const reference::State before = fixture.state();
    fixture.fit->set_locked(locked);
    fixture.fit->solve_weights({.least_gain = 1e-12F, .trial_bones = &fixture.all_bones, .solve_rest = true});
    const reference::State after = fixture.state();
    for (Index point = 20; point < 120; ++point) {
        CHECK((after.offsets.col(point) == before.offsets.col(point)) == (point % 3 == 0));
        CHECK((after.weights.row(point) == before.weights.row(point)) == (point % 3 == 0));
    }
}
