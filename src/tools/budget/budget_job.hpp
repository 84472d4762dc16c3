#pragma once

#include "core/stopwatch.hpp"
#include "geometry/deformed_frames.hpp"
#include "model/pairing.hpp"
#include "solver/refit/joint_hierarchy.hpp"
#include "tools/budget/budget.hpp"

namespace bw {

/// Poses that are fitted beside the clips, so that the weights hold in other clips too. Half are random, half shuffled.
constexpr size_t random_pose_count = 256;
constexpr double random_pose_degrees = 30;

/// What the stages of Engine Budget share. Making it checks the character, plans the memory and applies Limit Total.
struct BudgetJob {
    BudgetJob(const Model& given_character, const Problem* reference, const BudgetOptions& given_options,
              const Machine& given_machine);
    BudgetJob(const BudgetJob&) = delete; // its members refer to each other
    BudgetJob& operator=(const BudgetJob&) = delete;
    ~BudgetJob() = default;

    [[nodiscard]] bool has_deformer() const { return options.deformer.kind != Deformer::Kind::none; }
    [[nodiscard]] std::unique_ptr<DeformedFrames> new_deformer() const;

    Stopwatch stopwatch;
    const BudgetOptions& options;
    const Machine& machine;
    const Problem* given_reference; ///< the host's own frames to fit, or null
    Notes notes;
    Deformer deformer;                       ///< with its smoothing chosen
    Model character;                         ///< with a range of motion, if it has no clips
    Model limited;                           ///< by Limit Total + Normalize: the baseline
    std::vector<uint8_t> removed, deforming; ///< flags of nodes
    std::vector<JointHierarchy> hierarchies; ///< of each mesh
    Pairing pairing;
    Problem motion;               ///< the clips that are fitted
    std::optional<Frames> frames; ///< that the result is measured against

    // From `pose_character`.
    std::vector<ModelPose> poses;        ///< the clips' frames, and then the random ones
    std::vector<uint32_t> frame_of_pose; ///< for the first of those, which are the frames in another order
    std::unique_ptr<DeformedFrames> deformed;
    std::vector<const Vec3f*> references; ///< as in `RefitTask`
};

/// Finds the poses to fit on, and where the vertices should be in them.
void pose_character(BudgetJob& job, const Progress& progress);

} // namespace bw
