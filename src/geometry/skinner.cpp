#include "geometry/skinner.hpp"

namespace bw {

Skinner::Skinner(const WeldedMesh& body, const ModelPose& pose, Skinning skinning) : skin_(&body.skin) {
    const WeldedMesh::Bone& first = body.bones[body.skin[body.representative_point][0].bone];
    const double size = std::cbrt(determinant(pose.world[first.node].linear * as<double>(first.inverse_bind.linear)));
    origin_ = pose.world[first.node].translation;
    bones_.reserve(body.bones.size());
    motions_.reserve(skinning == Skinning::dual_quaternion ? body.bones.size() : 0);
    for (const auto& [node, inverse_bind] : body.bones) {
        Affine<double> bone = pose.world[node] * as<double>(inverse_bind);
        bone.translation -= origin_;
        if (skinning == Skinning::dual_quaternion) {
            const double mirror = determinant(bone.linear) < 0 ? -1 : 1; // all three axes, so that neighbours agree
            const Quaternion<double> q = nearest_rotation(bone.linear * mirror);
            const Mat3<double> rotation = to_matrix(q), stretch = transposed(rotation) * bone.linear;
            const Vec3d head = inverse(as<double>(inverse_bind)).translation;
            const Affine<double> stretched{stretch, head * size - stretch * head};

            const Vec3d t = (bone.translation - rotation * stretched.translation) * 0.5, axis{q.x, q.y, q.z};
            const Vec3f dual = as<float>(t * q.w + cross(t, axis));
            motions_.push_back(
                {{float(q.x), float(q.y), float(q.z), float(q.w)}, {dual.x, dual.y, dual.z, float(-dot(t, axis))}});
            bone = stretched;
        }
        bones_.push_back(as<float>(bone));
    }
}

Skinner Skinner::only(std::span<const uint32_t> bones) const {
    Skinner fewer(origin_);
    for (const uint32_t bone : bones) {
        fewer.bones_.push_back(bones_[bone]);
        if (!motions_.empty()) fewer.motions_.push_back(motions_[bone]);
    }
    return fewer;
}

Affine<float> Skinner::blended_motion(std::span<const Influence> slots) const {
    const auto add = [](Quaternion<float>& sum, const Quaternion<float>& q) {
        sum = {sum.x + q.x, sum.y + q.y, sum.z + q.z, sum.w + q.w};
    };
    Quaternion<float> real{}, dual{};
    for (const auto [bone, weight] : slots) {
        const float signed_weight = dot(motions_[bone].real, real) < 0 ? -weight : weight; // the shorter way round
        add(real, motions_[bone].real * signed_weight);
        add(dual, motions_[bone].dual * signed_weight);
    }
    const Vec3f axis{real.x, real.y, real.z}, moment{dual.x, dual.y, dual.z};
    return {to_matrix(real), (moment * real.w - axis * dual.w + cross(axis, moment)) * (2 / dot(real, real))};
}

} // namespace bw
