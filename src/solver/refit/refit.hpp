// Engine Budget's solve: new weights for a mesh's vertices, each on its own, over given poses.
#pragma once

#include "core/progress.hpp"
#include "core/threads.hpp"
#include "model/engines.hpp"
#include "model/play.hpp"
#include "solver/refit/joint_hierarchy.hpp"

namespace bw {

/// A vertex may have weight on this many helper bones: the nearest of those that hang from its own bones' relatives.
constexpr size_t most_helpers = 4;

/// Its poses are the clips' frames, and then some made-up ones: half of them random, and then half shuffled.
struct RefitTask {
    const Model& character;
    std::span<const uint32_t> meshes;            ///< that the references have, one after another; rising
    std::span<const JointHierarchy> hierarchies; ///< of each of the character's meshes
    uint32_t influences;
    Engine engine;
    size_t clip_frames;
    /// Where the vertices should be: a deformer's are for all poses, and a host's for the clips' frames. In any
    /// other pose it is where the character's own skin puts them.
    std::span<const Vec3f* const> references;
    /// In the shuffled poses a vertex may do worse than with Limit Total, for as long as its gap stays under this.
    float small_gap = 0;

    /// The place of a mesh's first vertex in a reference.
    [[nodiscard]] size_t first_vertex(size_t mesh) const;
    /// Whether it has too many bones, or a removed one.
    [[nodiscard]] bool over_limit(size_t mesh, size_t vertex) const;
    /// Whether its own weights, cut to the limit, may miss the reference.
    [[nodiscard]] bool has_gap(size_t mesh, size_t vertex) const {
        return character.meshes[mesh].skinned && (!references.empty() || over_limit(mesh, vertex));
    }
};

struct Refit {
    std::vector<float> errors; ///< for each vertex that was asked for, its mean squared gap on the clips
    size_t improved = 0;       ///< those that do not have Limit Total's weights
};

/// The joint of a skinned mesh that a node is, if any.
std::optional<uint32_t> joint_of(const Mesh& mesh, uint32_t node);

/// Sets the weights of these vertices in `fitted`: the character with `influences` slots for each vertex. Any nodes
/// and joints that it has beyond the character's are helper bones, and the poses have them too.
Refit refit(const RefitTask& task, std::span<const ModelPose> poses, Model& fitted, size_t mesh,
            std::span<const uint32_t> vertices, Threads& threads, const Progress& progress);

} // namespace bw
