#include "tools/correct/correct_job.hpp"

#include <algorithm>
#include <cmath>

#include "core/bounds.hpp"
#include "cpu/dispatch.hpp"
#include "solver/correctives/joints.hpp"
#include "solver/correctives/shapes.hpp"
#include "solver/motion.hpp"
#include "tools/correct/memory.hpp"

namespace bw {
namespace {

/// A gap under this fraction of the mesh's size is rounding.
constexpr float rounding_fraction = 1e-5F;

/// Where each of its frames is, which `held` then owns. Empty if the host gave none.
std::vector<const Vec3f*> read_reference(const Problem* given, const WeldedMesh& body, const TrainingSet& training,
                                         std::optional<Frames>& held, Threads& threads, const Progress& progress) {
    if (given == nullptr) return {};
    const std::vector<Frame> frames = given->frames();
    require(given->vertices == body.vertices(), "vertex_count_mismatch",
            "the target has {found} vertices, but the character has {vertices}", given->vertices, body.vertices());
    require(frames.size() == training.size(), "frame_count_mismatch",
            "the target has {found} frames, but with these options {frames} poses are listed", frames.size(),
            training.size());
    return hold_reference(*given, held.emplace(frames, given->vertices, frames.size()), threads, progress);
}

} // namespace

void check_character(const Model& character, const CorrectOptions& options, uint64_t memory_limit) {
    for (const Mesh& mesh : character.meshes)
        for (const Shape& shape : mesh.shapes)
            require(
                !is_corrective_name(shape.name), "already_corrected",
                "mesh \"{mesh}\" already has correctives, such as \"{shape}\"; start from the character without them",
                mesh.name, shape.name);
    require_room_for_poses(character, options, memory_limit);
}

CorrectJob::CorrectJob(const Model& character, const Problem* given_reference, const CorrectOptions& given_options,
                       bool fitting, const Machine& given_machine, const Progress& progress)
    : options(given_options), machine(given_machine), kernels(cpu::choose_kernels(machine.simd)), body(character),
      training(body, options, notes), skipped(joints_named(character, training.joints, options.skip_joints)),
      patches(fitting ? make_patches(body, training, skipped, kernels.lanes, notes) : std::vector<Patch>()),
      memory_estimate(require_room(
          {body, training, patches, options, given_reference != nullptr, kernels.lanes, machine.threads.count()},
          machine.memory_limit)),
      reference(
          body, [this](size_t pose) { return training.pose(pose); },
          read_reference(given_reference, body, training, frames, machine.threads, progress), options.deformer, kernels,
          machine.threads) {
    training.draw_mixed_poses();
}

FitTask CorrectJob::task() const {
    const float worst_gap = std::max(std::ranges::max(std::span(worst_gaps).first(training.frames())), least_gap());
    return {body, training, patches, options.deformer.skinning, worst_gap, worst_gaps, kernels, machine.threads};
}

float CorrectJob::least_gap() const {
    const float scale = scale_of(Skinner(body, training.bound, Skinning::linear), body.representative_point);
    return rounding_fraction * scale * checked_box(body.positions, "the character").diagonal();
}

void find_plain_gaps(CorrectJob& job, const Progress& progress) {
    const TrainingSet& training = job.training;
    std::vector<uint32_t> poses = job.patches.empty() ? std::vector<uint32_t>() : training.shared;
    for (size_t shape_key = 0; shape_key < training.shape_keys.size(); ++shape_key)
        poses.push_back(training.pose_of(shape_key));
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
    job.reference.for_each(poses, progress, [&](const ReferencePose& posed, size_t) {
        keep(posed);
        float largest = 0, sum = 0;
        for (const Vec3f& gap : posed.gaps) {
            largest = larger(largest, squared(gap));
            sum += squared(gap);
        }
        require_finite_pose(sum);
        job.worst_gaps[posed.pose] = std::sqrt(largest);
    });

    job.joint_gaps.assign(training.joints.size(), 0);
    for (size_t shape_key = 0; shape_key < training.shape_keys.size(); ++shape_key) {
        float& joint_gap = job.joint_gaps[training.shape_keys[shape_key].joint];
        joint_gap = larger(joint_gap, job.worst_gaps[training.pose_of(shape_key)]);
    }
}

} // namespace bw
