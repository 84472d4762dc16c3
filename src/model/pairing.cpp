#include "model/pairing.hpp"

#include <array>
#include <cmath>
#include <numeric>

namespace bw {

std::vector<uint32_t> meshes_with(const Model& model, size_t vertices) {
    for (size_t end = model.meshes.size(); end > 0; --end) {
        size_t first = end, sum = 0;
        while (first > 0 && sum < vertices) sum += model.meshes[--first].positions.size();
        if (sum != vertices) continue;
        std::vector<uint32_t> run(end - first);
        std::iota(run.begin(), run.end(), uint32_t(first));
        return run;
    }
    return {};
}

std::vector<uint32_t> paired_clips(const Problem& problem, const Model& model, const char* owner) {
    std::vector<uint32_t> clips;
    for (const SourceClip& clip : problem.clips) clips.push_back(find_clip(model, clip.name, clips.size(), owner));
    return clips;
}

Pairing Pairing::find(const Problem& problem, const Model& model) {
    Pairing pairing{meshes_with(model, problem.vertices), {}};
    require(!pairing.meshes.empty(), "vertex_count_mismatch",
            "the source has {vertices} vertices, but the result has {found}", problem.vertices,
            listed(model.meshes, [](const Mesh& mesh) { return mesh.positions.size(); }));
    pairing.clips = paired_clips(problem, model, "the result");
    return pairing;
}

void Pairing::prefer_nearest(const Problem& problem, Frames& frames, const Model& model) {
    std::vector<uint32_t> alike = first_indices(model.meshes.size());
    std::erase_if(alike, [&](uint32_t mesh) { return model.meshes[mesh].positions.size() != problem.vertices; });
    if (meshes.size() > 1 || alike.size() < 2) return;
    const ModelPose pose = paired_pose(problem, model, *this, 0);
    frames.subset(std::array{0U}).for_each_group([&](const FrameGroup& group) {
        constexpr double clearly_nearer = 0.5;
        double least = INFINITY;
        for (size_t i = alike.size(); i-- > 0;) {
            const PosedMesh posed(model, alike[i], pose);
            double sum = 0;
            for (size_t v = 0; v < posed.size(); ++v)
                sum += length(posed[v].position - as<double>(group.positions[0][v]));
            if (!(sum < clearly_nearer * least)) continue;
            least = sum;
            meshes = {alike[i]};
        }
    });
}

ModelPose paired_pose(const Problem& problem, const Model& model, const Pairing& pairing, size_t frame) {
    const auto [clip, index] = problem.place_of(frame);
    return pose_at(model, &model.clips[pairing.clips[clip]], double(index) / problem.clips[clip].fps);
}

} // namespace bw
