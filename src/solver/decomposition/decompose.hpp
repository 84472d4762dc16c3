// Skinning decomposition: the bones, weights and rest pose that best play a motion by linear blend skinning.
// docs/method.md gives the reasons for its shape.
#pragma once

#include "skeleton/chain.hpp"
#include "solver/decomposition/constraints.hpp"
#include "solver/growth_step.hpp"
#include "solver/motion.hpp"
#include "solver/options.hpp"

namespace bw {

struct GarmentDriver;
struct Samples;

/// In unit space. The motion's given bones come first; every other bone carries some vertex, or is in a chain.
struct Decomposition {
    Skin skin;
    Poses poses;
    std::vector<Vec3f> offsets;            ///< of each vertex from the given rest pose; empty if that was kept
    std::vector<Vec3f> normals;            ///< empty for those of the bind mesh's faces
    std::vector<uint32_t> point_of_vertex; ///< seam copies have the same one
    WeightStep step;                       ///< that gave the vertices their weights
    std::vector<GrowthStep> growth;        ///< on the way to a largest gap
    bool exact = false;                    ///< whether every gap on its frames is only the input's rounding
    std::vector<uint32_t> anchors{};       ///< on a rig: for each vertex, the given bone that its cloth hangs from
    DetailAmounts amounts{};               ///< of the detail keys that the bones were solved with
    std::vector<Chain> chains{};
    bool hangs_from_calmest = false;                ///< the chains do, since nothing holds the mesh
    std::shared_ptr<const GarmentDriver> springs{}; ///< that gave the chains their poses; it has no outputs yet
    std::shared_ptr<const Samples> coarse_sample{}; ///< as from `coarse_sample_alone`
};

Decomposition decompose(Motion& motion, const Lists& faces, const SolveOptions& options, const Batches& batches,
                        const Machine& machine, const Progress& progress, const Constraints& constraints = {});

} // namespace bw
