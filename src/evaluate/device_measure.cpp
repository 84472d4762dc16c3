#include "evaluate/device_measure.hpp"

#include "model/play.hpp"

namespace bw {
namespace {

Playback::Mesh view_of(const Mesh& mesh) {
    Playback::Mesh view{mesh.positions, mesh.normals, &mesh.skin, mesh.joints.size(), {}};
    for (const Shape& shape : mesh.shapes) view.shapes.push_back({shape.vertices, shape.offsets, shape.normal_offsets});
    return view;
}

Playback::Pose flattened(const Model& model, std::span<const uint32_t> meshes, const ModelPose& pose) {
    Playback::Pose flat;
    for (const uint32_t index : meshes) {
        const std::vector<Affine<double>> joints = joint_matrices(model.meshes[index], pose);
        flat.joints.insert(flat.joints.end(), joints.begin(), joints.end());
        flat.amounts.insert(flat.amounts.end(), pose.amounts[index].begin(), pose.amounts[index].end());
    }
    return flat;
}

} // namespace

Measured measure_on(Accelerator& accelerator, const Problem& problem, Frames& frames, const Model& model,
                    const Pairing& pairing, bool with_surface, const Progress& progress) {
    Playback playback;
    for (const uint32_t mesh : pairing.meshes) playback.meshes.push_back(view_of(model.meshes[mesh]));
    playback.pose = [&](size_t frame) {
        return flattened(model, pairing.meshes, paired_pose(problem, model, pairing, frame));
    };
    if (with_surface) playback.faces = problem.faces.get();
    return accelerator.measure(playback, frames, progress);
}

} // namespace bw
