#include "tools/budget/budget_job.hpp"

#include <algorithm>

#include "cpu/dispatch.hpp"
#include "geometry/smoothing.hpp"
#include "model/played_clips.hpp"
#include "skeleton/frame_order.hpp"
#include "skeleton/random_poses.hpp"
#include "solver/helper_bones/driver_fit.hpp"
#include "solver/helper_bones/growth.hpp"
#include "solver/motion.hpp"
#include "tools/memory.hpp"

namespace bw {
namespace {

/// Limit Total + Normalize. Refuses bones whose removal would leave vertices with none.
Skin limit_total(const Model& model, const Mesh& mesh, const JointHierarchy& hierarchy, size_t influences) {
    Skin skin(mesh.skin.size(), influences);
    std::vector<std::string> needed;
    size_t vertices = 0;
    for (size_t vertex = 0; vertex < skin.size(); ++vertex) {
        const std::vector<Influence> limited = hierarchy.limit_total(mesh.skin[vertex], influences);
        std::ranges::copy(limited, skin[vertex].begin());
        if (!limited.empty()) continue;
        ++vertices;
        const std::string& name = model.nodes[mesh.joints[mesh.skin[vertex][0].bone]].name;
        if (std::ranges::find(needed, name) == needed.end()) needed.push_back(name);
    }
    require(vertices == 0, "removed_bones_needed",
            "{vertices} vertices of \"{mesh}\" have no kept parent or child to go to without these bones: {bones}",
            vertices, mesh.name, listed(needed));
    return skin;
}

void apply_limit_total(BudgetJob& job) {
    const Model& character = job.character;
    std::vector<uint8_t> kept(job.deforming.size());
    std::ranges::transform(job.deforming, job.removed, kept.begin(), std::greater());
    for (const Mesh& mesh : character.meshes) job.hierarchies.emplace_back(character, mesh, kept);
    job.limited = character;
    for (const uint32_t mesh : job.pairing.meshes)
        if (character.meshes[mesh].skinned)
            job.limited.meshes[mesh].skin =
                limit_total(character, character.meshes[mesh], job.hierarchies[mesh], job.options.influences);
}

/// A deformer's frames are held whole, as a host's are.
MemoryPlan plan_budget_memory(const BudgetJob& job) {
    const JobSize size = JobSize::of(job.motion);
    const unsigned threads = job.machine.threads.count();
    MemoryPlan plan =
        plan_budget(size, job.character, job.given_reference != nullptr || job.has_deformer(), threads, UINT64_MAX);
    double more = helper_bytes(job.character, job.options.helper_bones, size.frames + random_pose_count) +
                  helper_driver_bytes(job.character, job.options.helper_bones, threads);
    if (job.has_deformer())
        more += (job.options.helper_bones > 0 ? 2 : 1) *
                (double(random_pose_count * size.vertices * sizeof(Vec3f)) +
                 DeformedFrames::working_bytes(job.character, cpu::choose_kernels(job.machine.simd).lanes, threads));
    plan.bytes += uint64_t(more);
    refuse_if_over(plan, job.machine.memory_limit, "fit on fewer clips");
    plan.require_fit();
    return plan;
}

} // namespace

BudgetJob::BudgetJob(const Model& given_character, const Problem* reference, const BudgetOptions& given_options,
                     const Machine& given_machine)
    : options(given_options), machine(given_machine), given_reference(reference), character(given_character),
      removed(bones_named_like(character, options.remove_bones, notes)),
      deforming(used_nodes(character, skinned_meshes(character))) {
    require(options.helper_bones == 0 || !character.clips.empty(), "helper_bones_need_clips",
            "[helper bones](helper_bones) are fitted on clips, and the character has no clip to key them in");
    if (reference != nullptr) {
        reference->require_frames();
        pairing = Pairing::find(*reference, character);
        motion = *reference;
    } else {
        if (character.clips.empty() && options.clips.empty())
            character.clips.push_back(range_of_motion(character, deforming, random_pose_degrees, options.fps, notes));
        pairing.meshes = first_indices(character.meshes.size());
        pairing.clips = find_clips(character, options.clips, "the character");
        motion = played_clips(character, pairing.clips, options.fps, machine.threads);
    }
    frames.emplace(motion.frames(), motion.vertices, plan_budget_memory(*this).frames_held, &machine.threads);
    if (has_deformer()) deformer = suited_to(WeldedMesh(character), options.deformer, notes);
    apply_limit_total(*this);
}

std::unique_ptr<DeformedFrames> BudgetJob::new_deformer() const {
    return std::make_unique<DeformedFrames>(character, deformer, cpu::choose_kernels(machine.simd), machine.threads);
}

void pose_character(BudgetJob& job, const Progress& progress) {
    // A host's own frames stay in its order.
    const std::vector<uint32_t>& order = job.frame_of_pose = job.given_reference != nullptr
                                                                 ? first_indices(job.frames->size())
                                                                 : frames_in_model_order(job.motion, job.pairing.clips);
    std::vector<ModelPose> played = poses_at_frames(job.motion, job.character, job.pairing.clips, job.machine.threads);
    for (const uint32_t frame : order) job.poses.push_back(std::move(played[frame]));

    const std::vector<ModelPose> random =
        random_poses(job.character, job.poses, job.deforming, random_pose_count / 2, random_pose_degrees, 1);
    const std::vector<ModelPose> shuffled = shuffled_poses(job.character, job.poses, random_pose_count / 2);
    job.poses.insert(job.poses.end(), random.begin(), random.end());
    job.poses.insert(job.poses.end(), shuffled.begin(), shuffled.end());
    if (job.given_reference != nullptr) job.references = hold_reference(job.motion, *job.frames, job.machine, progress);
    if (!job.has_deformer()) return;

    job.deformed = job.new_deformer();
    job.references = job.deformed->in(job.poses, progress);
    std::vector<Frame> frames(job.frames->size());
    for (size_t frame = 0; frame < frames.size(); ++frame) frames[order[frame]].positions = job.references[frame];
    job.frames.emplace(std::move(frames), job.motion.vertices, 0);
}

} // namespace bw
