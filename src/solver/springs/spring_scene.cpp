#include "solver/springs/spring_scene.hpp"

#include "skeleton/clip_motion.hpp"

namespace bw {
namespace {

constexpr auto spring_rate = double(BWR_SPRING_RATE);
constexpr uint32_t spring_run_up_steps = 90;

SpringClip steps_through(const ClipMotion& motion, std::span<const double> times, size_t first_frame) {
    SpringClip clip{{}, first_frame, {}};
    for (const double time : times)
        clip.steps.push_back(spring_run_up_steps + uint32_t(std::nearbyint(time * spring_rate)));
    for (uint32_t step = 0; step <= clip.steps.back(); ++step) {
        const auto frame = size_t(std::ranges::lower_bound(clip.steps, step) - clip.steps.begin());
        const double time =
            clip.steps[frame] == step ? times[frame] : (double(step) - spring_run_up_steps) / spring_rate;
        std::ranges::copy(motion.inputs_at(time), std::back_inserter(clip.inputs));
    }
    return clip;
}

} // namespace

void SpringScene::play(const GarmentDriver& springs, const SpringClip& clip, size_t frames, size_t run_up,
                       const std::function<void(size_t, const bwr_matrix*)>& visit) const {
    const size_t inputs = driver.inputs.size();
    GarmentPlayer player(springs);
    for (size_t frame = 0, step = clip.steps[0] - std::min<size_t>(clip.steps[0], run_up); frame < frames; ++frame) {
        for (; step <= clip.steps[frame]; ++step)
            player.step(std::span(clip.inputs).subspan(step * inputs, inputs), 1.0 / spring_rate, {});
        visit(clip.first_frame + frame, player.springs_state().motions);
    }
}

SpringScene spring_scene(const Problem& problem, const Skeleton& skeleton, std::span<const uint32_t> keyframes,
                         std::span<const Collider> colliders, const BodyAxes& axes) {
    const Model& model = *skeleton.model;
    const Rig& rig = problem.rig.value();
    SpringScene scene{{}, !rig.colliders, {}, axes};
    GarmentDriver& driver = scene.driver;
    for (const Bone& bone : skeleton.bones) driver.add_input(model, bone.node, skeleton.binds[bone.node]);
    for (const auto& [node, ends, radii] : colliders) {
        const auto radius = float((radii[0] + radii[1]) / 2); // VRM's capsules do not taper
        driver.capsules.push_back({driver.add_input(model, node, skeleton.binds[node]),
                                   {for_runtime(ends[0]), for_runtime(ends[1])},
                                   {radius, radius}});
    }
    driver.settings.gravity = for_runtime(Vec3d::zero() - rig.up);

    std::vector<std::vector<double>> times(problem.clips.size());
    for (const uint32_t keyframe : keyframes) {
        const auto [clip, frame] = problem.place_of(keyframe);
        times[clip].push_back(double(frame) / problem.clips[clip].fps);
    }
    const MotionBones bones{
        nodes_in(model, driver.inputs, skeleton.name),
        loop_bones(model, skeleton.bones.front().node, rig.up, std::vector<uint8_t>(model.nodes.size()))};
    for (size_t clip = 0, first = 0; clip < times.size(); first += times[clip++].size())
        scene.clips.push_back(
            steps_through(ClipMotion(model, model.clips[skeleton.pairing.clips[clip]], bones), times[clip], first));
    return scene;
}

} // namespace bw
