#include "model/played_clips.hpp"

namespace bw {

Problem clip_moments(const Model& model, std::span<const uint32_t> clips, double fps) {
    Problem problem;
    problem.faces = std::make_shared<Lists>();
    for (const Mesh& mesh : model.meshes) problem.vertices += mesh.positions.size();
    for (const uint32_t clip : clips)
        problem.clips.push_back({model.clips[clip].name, fps, std::vector<Frame>(frame_count(model.clips[clip], fps))});
    return problem;
}

Problem played_clips(const Model& model, std::span<const uint32_t> clips, double fps, Threads& threads) {
    Problem problem = clip_moments(model, clips, fps);
    for (size_t i = 0; i < clips.size(); ++i) {
        double number = 0;
        for (Frame& frame : problem.clips[i].frames)
            frame.fetch = [&model, &clip = model.clips[clips[i]], &threads, seconds = number++ / fps](Vec3f* out) {
                const ModelPose pose = pose_at(model, &clip, seconds);
                for (size_t mesh = 0; mesh < model.meshes.size(); out += model.meshes[mesh++].positions.size()) {
                    const PosedMesh posed(model, mesh, pose);
                    threads.each(posed.size(), 1024,
                                 [&](size_t vertex) { out[vertex] = as<float>(posed[vertex].position); });
                }
            };
    }
    return problem;
}

std::vector<ModelPose> poses_at_frames(const Problem& problem, const Model& model, std::span<const uint32_t> clips,
                                       Threads& threads) {
    std::vector<ModelPose> poses;
    for (size_t i = 0; i < clips.size(); ++i) {
        const size_t first = poses.size();
        poses.resize(first + problem.clips[i].frames.size());
        threads.each(poses.size() - first, 4, [&](size_t frame) {
            poses[first + frame] = pose_at(model, &model.clips[clips[i]], double(frame) / problem.clips[i].fps);
        });
    }
    return poses;
}

} // namespace bw
