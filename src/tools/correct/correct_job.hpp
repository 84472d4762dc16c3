#pragma once

#include "core/stopwatch.hpp"
#include "solver/correctives/fit.hpp"
#include "tools/correct/correct.hpp"

namespace bw {

/// Refuses a character that has correctives already, a target with other clips, and more poses than the memory allows.
/// Call it before anything is made.
void check_character(const Model& character, const Problem* target, const CorrectOptions& options,
                     uint64_t memory_limit);

/// What the stages of Correctives share. Making it welds the character, lists the poses and plans the memory.
struct CorrectJob {
    /// With `fitting` false, only the joints are looked for.
    CorrectJob(const Model& given_character, const Problem* given_target, const CorrectOptions& given_options,
               bool fitting, const Machine& given_machine, const Progress& progress);
    CorrectJob(const CorrectJob&) = delete; // its members refer to each other
    CorrectJob& operator=(const CorrectJob&) = delete;
    ~CorrectJob() = default;

    /// Call after `find_plain_gaps`.
    [[nodiscard]] FitTask task() const;

    /// A smaller gap is rounding.
    [[nodiscard]] float least_gap() const;

    Stopwatch stopwatch;
    const CorrectOptions& options;
    const Machine& machine;
    const cpu::Kernels& kernels;
    Notes notes;
    const Model& character;
    const Problem* target;       ///< the host's own reference, or null
    std::optional<Model> stored; ///< the character with the engine's skin, if that differs
    WeldedMesh body;             ///< of that, or else of the character
    TrainingSet training;
    std::vector<uint8_t> skipped; ///< flags of its joints
    Deformer deformer;            ///< with its smoothing chosen
    std::vector<float> strengths; ///< of the correction at each point; empty if it is whole
    Lists reach;                  ///< for each point, the joints that may move it
    std::vector<Patch> patches;
    uint64_t memory_estimate = 0;
    std::optional<Frames> frames; ///< of the target
    Reference reference;
    Regularization regularization;

    // From `find_plain_gaps`.
    std::vector<float> worst_gaps; ///< in each pose that is fitted on
    std::vector<float> point_gaps; ///< each point's largest in those
    std::vector<float>
        joint_gaps; ///< each joint's largest, when it alone is bent; or else, on the points that it reaches

private:
    [[nodiscard]] uint64_t require_memory() const;
    ReferenceSource reference_source(const Progress& progress);
    void place_sculpts(const Progress& progress);
};

/// Finds the gaps between plain skinning and the reference, and keeps them in the patches.
void find_plain_gaps(CorrectJob& job, const Progress& progress);

} // namespace bw
