#include "geometry/deformed_frames.hpp"

namespace bw {

std::vector<const Vec3f*> DeformedFrames::in(std::span<const ModelPose> poses, const Progress& progress) {
    const size_t vertices = body_.vertices();
    positions_.resize(poses.size() * vertices);
    const Reference reference(
        body_, [&](size_t pose) { return poses[pose]; }, {deformer_}, kernels_, threads_);
    reference.for_each(first_indices(poses.size()), progress, [&](const ReferencePose& posed, size_t) {
        float sum = 0;
        for (size_t vertex = 0; vertex < vertices; ++vertex) {
            const uint32_t point = body_.point_of_vertex[vertex];
            const Vec3f position = posed.plain[point] + posed.gaps[point];
            positions_[posed.pose * vertices + vertex] = as<float>(as<double>(position) + posed.skinner.origin());
            sum += squared(position);
        }
        require_finite_pose(sum);
    });
    std::vector<const Vec3f*> frames(poses.size());
    for (size_t pose = 0; pose < frames.size(); ++pose) frames[pose] = &positions_[pose * vertices];
    return frames;
}

double DeformedFrames::working_bytes(const Model& character, size_t lanes, size_t threads) {
    double vertices = 0, bytes = 0; // before welding, which only lowers them
    for (const Mesh& mesh : character.meshes) {
        vertices += double(mesh.positions.size());
        bytes += double(mesh.positions.size() * (60 + 8 * mesh.skin.width) + 36 * mesh.faces->items.size());
    }
    return bytes + double(Reference::workers(size_t(vertices), threads)) * vertices * (48 * double(lanes) + 24);
}

} // namespace bw
