// Plays a model as glTF says an engine must: keyframes interpolated, then shapes, then linear blend skinning.
#pragma once

#include <vector>

#include "model/model.hpp"

namespace bw {

Affine<double> to_matrix(const Trs& trs);

/// A model at one moment.
struct ModelPose {
    std::vector<Trs> local;
    std::vector<Affine<double>> world;
    std::vector<std::vector<double>> amounts; ///< of each mesh's shapes
};

/// A channel's value at a time.
void sample(const Channel& channel, double seconds, std::vector<double>& value);

/// The same, as if no keyframe lay between these two.
void sample_between(const Channel& channel, size_t from, size_t to, double seconds, std::vector<double>& value);

/// From a channel's value, of any property but the amounts.
void set_property(Trs& trs, Property property, std::span<const double> value);

/// Call after changing `pose.local`.
void update_world(const Model& model, ModelPose& pose);

/// How many frames show a clip at this rate, the first at time zero.
size_t frame_count(const Clip& clip, double fps);

/// With no clip, the rest pose. Before a channel's first keyframe and after its last, that keyframe holds.
ModelPose pose_at(const Model& model, const Clip* clip, double seconds);

/// For each of the mesh's joints, its matrix from the bind pose into the world.
std::vector<Affine<double>> joint_matrices(const Mesh& mesh, const ModelPose& pose);

struct PlayedVertex {
    Vec3d position;
    Vec3d normal; ///< skinned as a direction and not normalised, as a vertex shader leaves it
};

/// One mesh in one pose.
class PosedMesh {
public:
    PosedMesh(const Model& model, size_t mesh, const ModelPose& pose);

    [[nodiscard]] size_t size() const { return mesh_.positions.size(); }

    [[nodiscard]] PlayedVertex operator[](size_t vertex) const {
        Vec3d position = as<double>(mesh_.positions[vertex]);
        Vec3d normal = mesh_.normals.empty() ? Vec3d::zero() : as<double>(mesh_.normals[vertex]);
        if (!shaped_.empty()) {
            position += as<double>(shaped_[vertex].position);
            normal += as<double>(shaped_[vertex].normal);
        }
        Affine<double> blend = Affine<double>::zero();
        double sum = 0;
        for (const auto [bone, weight] : mesh_.skin[vertex]) {
            blend = blend + bones_[bone] * double(weight);
            sum += weight;
        }
        return {blend * position * (1 / sum), blend.linear * normal};
    }

private:
    struct Offsets {
        Vec3f position, normal;
    };

    const Mesh& mesh_;
    std::vector<Affine<double>> bones_; ///< from bind space to the world
    std::vector<Offsets> shaped_;       ///< the sum of the shapes; empty if all are off
};

} // namespace bw
