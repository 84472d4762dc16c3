#include "backend/self_check.hpp"

#include "core/faces.hpp"

namespace bw {
namespace {

constexpr uint32_t ribbon_columns = 50, ribbon_rows = 3, ribbon_frames = 5, ribbon_bones = 3;

/// A fraction of the largest expected value. Rounding causes differences of a few millionths, and a different choice of
/// bones a few thousandths.
constexpr float self_check_tolerance = 0.02F;

/// A ribbon that curls up.
struct Ribbon {
    std::vector<std::vector<Vec3f>> positions{ribbon_frames};
    Points points;
    std::vector<uint32_t> clusters;

    Ribbon() {
        for (uint32_t v = 0; v < ribbon_columns * ribbon_rows; ++v) {
            const uint32_t column = v / ribbon_rows, row = v % ribbon_rows;
            const float along = float(column) / ribbon_columns, across = 0.1F * float(row);
            for (uint32_t frame = 0; frame < ribbon_frames; ++frame) {
                const float bend = 0.3F + 0.5F * float(frame), radius = 1 / bend + across * along;
                positions[frame].push_back(
                    {radius * std::sin(bend * along), across, 1 / bend - radius * std::cos(bend * along)});
            }
            points.vertices.push_back(v);
            points.stencils.push_back({v, column > 0 ? v - ribbon_rows : v + ribbon_rows, row > 0 ? v - 1 : v + 1});
            points.neighbours.items.insert(points.neighbours.items.end(), points.stencils[v].begin() + 1,
                                           points.stencils[v].end());
            points.neighbours.close_list();
            clusters.push_back(column * ribbon_bones / ribbon_columns);
        }
        points.rest = positions[0];
        points.spacing.assign(points.size(), 0.01F);
        for (const auto [a, b, c] : points.stencils)
            points.rest_normals.push_back(normalized(face_normal(points.rest.data(), a, b, c)));
    }

    [[nodiscard]] Frames frames() const {
        std::vector<Frame> all(ribbon_frames);
        for (size_t frame = 0; frame < ribbon_frames; ++frame) all[frame].positions = positions[frame].data();
        return {all, points.size(), 0};
    }
};

struct StepResults {
    std::vector<float> rigid_errors, frame_errors;
    Poses poses;
    Skin skin;
    PointGaps gaps;
};

StepResults solve(const Ribbon& ribbon, Backend& backend) {
    Lists every_bone;
    for (uint32_t i = 0; i < ribbon_bones * ribbon_bones; ++i) {
        every_bone.items.push_back(i % ribbon_bones);
        if (i % ribbon_bones == ribbon_bones - 1) every_bone.close_list();
    }
    Frames frames = ribbon.frames();
    const std::unique_ptr<Fit> fit = backend.load(ribbon.points, frames, {std::vector<Vec3f>(ribbon_frames), {}, 1});
    fit->set_skin(Skin::rigid(ribbon.clusters));
    fit->set_poses(Poses(ribbon_bones, ribbon_frames));
    fit->fit_rigid(1e-4F);

    StepResults found;
    found.rigid_errors = fit->single_errors(
        std::array{0U, ribbon_columns * ribbon_rows / 2, ribbon_columns * ribbon_rows - 1}, every_bone);
    const WeightStep weights{.least_gain = 1e-12F, .smoothness = 1e-5F, .trial_bones = &every_bone};
    fit->solve_weights(weights);
    found.frame_errors = fit->solve_poses({.normal_weight = 1e-4F, .effort = 50});
    found.gaps = fit->solve_weights(weights);
    found.poses = fit->poses();
    found.skin = fit->skin();
    return found;
}

/// Each vertex's worst squared gap.
std::vector<float> measure(const Ribbon& ribbon, const StepResults& solved, Accelerator& accelerator) {
    Playback playback{{{ribbon.points.rest, {}, &solved.skin, ribbon_bones, {}}}, [&](size_t frame) {
                          Playback::Pose pose;
                          for (size_t bone = 0; bone < ribbon_bones; ++bone)
                              pose.joints.push_back(as<double>(solved.poses[bone][frame]));
                          return pose;
                      }};
    Frames frames = ribbon.frames();
    std::vector<float> worst = accelerator.measure(playback, frames, {}).vertex_worst_mm;
    for (float& gap : worst) gap = float(std::pow(gap / mm_per_unit, 2));
    return worst;
}

void compare(const char* what, const std::vector<float>& expected, const std::vector<float>& found) {
    const float allowed = self_check_tolerance * std::ranges::max(expected);
    if (!std::ranges::equal(expected, found, [&](float a, float b) { return std::abs(a - b) <= allowed; }))
        throw Unavailable(text("the card failed the CUDA self-check: its ", what, " differ from the CPU's"));
}

} // namespace

void check_against(Backend& cpu, Accelerator& accelerator) {
    const Ribbon ribbon;
    const StepResults expected = solve(ribbon, cpu), found = solve(ribbon, accelerator);
    compare("rigid fits", expected.rigid_errors, found.rigid_errors);
    compare("weights", expected.frame_errors, found.frame_errors);
    compare("poses", expected.gaps.error, found.gaps.error);
    compare("measured gaps", expected.gaps.worst, measure(ribbon, expected, accelerator));
}

} // namespace bw
