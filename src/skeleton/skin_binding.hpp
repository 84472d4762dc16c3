#pragma once

#include <span>
#include <vector>

#include "model/model.hpp"

namespace bw {

/// A mesh's joints, and which of them each of a decomposition's bones is.
struct SkinBinding {
    std::vector<uint32_t> joints;
    std::vector<Affine<float>> inverse_binds;
    std::vector<uint32_t> joint_of_bone;

    /// Returns the node's joint. One that is there already keeps its inverse bind.
    uint32_t add_joint(uint32_t node, const Affine<double>& inverse_bind);

    /// To a mesh whose skin is on the decomposition's bones.
    void apply(Mesh& mesh) const;
};

} // namespace bw
