#include "skeleton/driven_helpers.hpp"

#include "model/bone_channels.hpp"
#include "skeleton/driven_amounts.hpp"
#include "skeleton/keyframes.hpp"

namespace bw {

void key_helper(Model& model, const HelperDriver& driver, std::span<const uint32_t> clips, double fps, Threads& threads,
                const Progress& progress) {
    const uint32_t helper = node_in(model, driver.outputs.front(), "the character");
    const std::vector<uint32_t> inputs = nodes_in(model, driver.inputs, "the character");
    const std::vector<uint32_t> followed = with_ancestors(model, inputs);

    for (size_t i = 0; i < clips.size(); ++i) {
        progress.report(double(i) / double(clips.size()));
        Clip& clip = model.clips[clips[i]];
        const std::vector<float> times = following_times(clip, followed, fps);
        const Clip read = channels_of(clip, followed);

        std::vector<Trs> keyframes(times.size());
        threads.each(times.size(), 8, [&](size_t keyframe) {
            const ModelPose pose = pose_at(model, &read, times[keyframe]);
            std::vector<Affine<double>> matrices(inputs.size());
            std::ranges::transform(inputs, matrices.begin(), [&](uint32_t node) { return pose.world[node]; });
            keyframes[keyframe] = driver.evaluate(matrices);
        });
        remove_channels_of(clip, std::array{helper});
        add_keyframes(clip, helper, times, keyframes, rigid_freedoms);
    }
}

} // namespace bw
