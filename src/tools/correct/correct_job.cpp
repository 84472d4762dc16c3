#include "tools/correct/correct_job.hpp"

#include <algorithm>
#include <cmath>

#include "core/bounds.hpp"
#include "cpu/dispatch.hpp"
#include "geometry/smoothing.hpp"
#include "solver/correctives/joints.hpp"
#include "solver/correctives/reach.hpp"
#include "solver/correctives/sculpts.hpp"
#include "solver/correctives/shapes.hpp"
#include "tools/correct/engine_skin.hpp"
#include "tools/correct/memory.hpp"
#include "tools/correct/skipped_parts.hpp"
#include "tools/correct/target.hpp"

namespace bw {
namespace {

/// A gap under this fraction of the mesh's size is rounding.
constexpr float rounding_fraction = 1e-5F;

/// A point that is moved less than this in a sculpt is not sculpted.
constexpr double least_sculpted_mm = 0.02;

/// Sculpts are met almost exactly.
constexpr Regularization for_sculpts{1e-4F, 0.002F};

/// With no single-joint poses, a joint has the gaps of the points that it reaches.
void find_joint_gaps(CorrectJob& job) {
    const TrainingSet& training = job.training;
    job.joint_gaps.assign(training.joints.size(), 0);
    const auto raise = [&](uint32_t joint, float gap) { job.joint_gaps[joint] = larger(job.joint_gaps[joint], gap); };
    if (training.has_single_joint_poses)
        for (size_t shape_key = 0; shape_key < training.shape_keys.size(); ++shape_key)
            raise(training.shape_keys[shape_key].joint, job.worst_gaps[training.pose_of(shape_key)]);
    else
        for (size_t point = 0; point < job.reach.size(); ++point)
            for (const uint32_t joint : job.reach[point]) raise(joint, job.point_gaps[point]);
}

} // namespace

void check_character(const Model& character, const Problem* target, const CorrectOptions& options,
                     uint64_t memory_limit) {
    for (const Mesh& mesh : character.meshes)
        for (const Shape& shape : mesh.shapes)
            require(
                !is_corrective_name(shape.name), "already_corrected",
                "mesh \"{mesh}\" already has correctives, such as \"{shape}\"; start from the character without them",
                mesh.name, shape.name);
    if (target != nullptr && options.has_paired_target()) check_target_clips(*target, character);
    else require_room_for_poses(character, options, memory_limit);
}

CorrectJob::CorrectJob(const Model& given_character, const Problem* given_target, const CorrectOptions& given_options,
                       bool fitting, const Machine& given_machine, const Progress& progress)
    : options(given_options), machine(given_machine), kernels(cpu::choose_kernels(machine.simd)),
      character(given_character), target(given_target), stored(with_engine_skin(character, options, notes)),
      body(stored ? *stored : character), training(body, options, target, notes),
      skipped(joints_named(character, training.joints, options.skip_joints)),
      deformer(target != nullptr ? options.deformer : suited_to(body, options.deformer, notes)),
      strengths(correction_strengths(body, options, deformer)),
      reach((options.has_paired_target() ? reach_along_limbs : reach_by_weights)(body, training, skipped, notes)),
      patches(fitting ? make_patches(body, training, reach, strengths, kernels.lanes) : std::vector<Patch>()),
      memory_estimate(require_memory()), reference(
                                             body, [this](size_t pose) { return training.pose(pose); },
                                             reference_source(progress.part(0, 0.3)), kernels, machine.threads) {
    training.draw_mixed_poses();
    if (options.target_kind == TargetKind::sculpts) place_sculpts(progress.part(0.3, 1));
    else if (fitting && training.has_single_joint_poses)
        reach = widen_to_large_gaps(reach, training, skipped, reference, progress.part(0.3, 1));
    if (!fitting) return;
    patches = make_patches(body, training, reach, strengths, kernels.lanes);
    memory_estimate = require_memory();
}

uint64_t CorrectJob::require_memory() const {
    return require_room({body, training, patches, options, target != nullptr ? target->vertices : 0, kernels.lanes,
                         machine.threads.count()},
                        machine.memory_limit);
}

ReferenceSource CorrectJob::reference_source(const Progress& progress) {
    ReferenceSource source{deformer, {}, {}, strengths};
    if (target != nullptr)
        source.given = read_target(*target, body, training, options, frames, notes, machine, progress);
    else if (stored) source.full_skin = full_skin_of(character, body);
    return source;
}

void CorrectJob::place_sculpts(const Progress& progress) {
    const float least = std::max(least_gap(), float(least_sculpted_mm / options.unit_mm));
    SculptKeys placed = shape_keys_for_sculpts(body, training, reference, skipped, options.twist, least, progress);
    training.shape_keys = std::move(placed.shape_keys);
    reach = std::move(placed.reach);
    regularization = for_sculpts;
}

FitTask CorrectJob::task() const {
    const float worst_gap = std::max(std::ranges::max(std::span(worst_gaps).first(training.frames())), least_gap());
    return {body,       training,   patches,        deformer.skinning, worst_gap,
            worst_gaps, point_gaps, regularization, kernels,           machine.threads};
}

float CorrectJob::least_gap() const {
    const float scale = scale_of(Skinner(body, training.bound, Skinning::linear), body.representative_point);
    return rounding_fraction * scale * checked_box(body.positions, "the character").diagonal();
}

void find_plain_gaps(CorrectJob& job, const Progress& progress) {
    const TrainingSet& training = job.training;
    std::vector<uint32_t> poses =
        job.patches.empty() && training.has_single_joint_poses ? std::vector<uint32_t>() : training.shared;
    for (uint32_t pose = training.pose_of(0); pose < training.size(); ++pose) poses.push_back(pose);
    for (Patch& patch : job.patches) patch.gaps.reserve(patch.gap_count(job.kernels.lanes));

    std::vector<uint32_t> place_in_shared(training.pose_of(0));
    for (uint32_t place = 0; place < training.shared.size(); ++place) place_in_shared[training.shared[place]] = place;
    const Lists patches_of_key = Lists::collect(training.shape_keys.size(), [&](const auto& add) {
        for (uint32_t patch = 0; patch < job.patches.size(); ++patch)
            for (const uint32_t shape_key : job.patches[patch].shape_keys) add(shape_key, patch);
    });
    const auto keep = [&](const ReferencePose& posed) {
        const size_t lanes = job.kernels.lanes;
        if (posed.pose < place_in_shared.size()) {
            for (Patch& patch : job.patches) keep_gaps(patch, place_in_shared[posed.pose], posed.gaps, lanes);
            return;
        }
        const size_t shape_key = posed.pose - training.pose_of(0);
        for (const uint32_t index : patches_of_key[shape_key]) {
            Patch& patch = job.patches[index];
            const auto own = size_t(std::ranges::lower_bound(patch.shape_keys, shape_key) - patch.shape_keys.begin());
            keep_gaps(patch, training.shared.size() + own, posed.gaps, lanes);
        }
    };

    job.worst_gaps.resize(training.size());
    const size_t points = job.body.size();
    std::vector point_squares(Reference::workers(points, job.machine.threads.count()), std::vector<float>(points));
    job.reference.for_each(poses, progress, [&](const ReferencePose& posed, size_t worker) {
        keep(posed);
        float largest = 0, sum = 0;
        for (size_t point = 0; point < points; ++point) {
            const float square = squared(posed.gaps[point]);
            point_squares[worker][point] = larger(point_squares[worker][point], square);
            largest = larger(largest, square);
            sum += square;
        }
        require_finite_pose(sum);
        job.worst_gaps[posed.pose] = std::sqrt(largest);
    });

    job.point_gaps.resize(points);
    for (const std::vector<float>& squares : point_squares)
        for (size_t point = 0; point < points; ++point)
            job.point_gaps[point] = larger(job.point_gaps[point], std::sqrt(squares[point]));
    find_joint_gaps(job);
}

} // namespace bw
