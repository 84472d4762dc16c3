#include "tools/bake/target_meshes.hpp"

#include <cmath>

#include "evaluate/bound_mesh_gaps.hpp"
#include "skeleton/build_model.hpp"
#include "solver/decomposition/bound_mesh_skin.hpp"
#include "tools/bake/start_inputs.hpp"

namespace bw {
namespace {

/// A mesh that is less than this fraction of the source's size would be a button, or else is in another unit.
constexpr double tiny_fraction = 0.03;

/// Returns whether it is to be skinned.
bool check_target_mesh(const BoundMesh& bound, Notes& notes) {
    const std::string& name = bound.mesh().name;
    if (bound.mesh().in_start) {
        if (!bound.lies_on_source())
            notes.push_back(message("start_mesh_off_source",
                                    "The start's mesh \"{mesh}\" does not lie on the source, so it keeps its weights. "
                                    "Unless its bones are kept or locked, it now moves otherwise.",
                                    name));
        return bound.lies_on_source();
    }
    require(!bound.bindings().empty(), "target_needs_faces",
            "the source has no faces for the target \"{mesh}\" to lie on", name);
    require(bound.lies_on_source(), "target_off_source",
            "the target \"{mesh}\" lies {distance_mm} mm off the source on average; it must lie on the source's rest "
            "pose or first frame, in the same unit and with the same axis up",
            name, std::llround(bound.distance() * mm_per_unit));
    if (checked_box(bound.mesh().positions, name).diagonal() < tiny_fraction * bound.source_size())
        notes.push_back(
            message("target_tiny", "The target \"{mesh}\" is tiny beside the source. Is it in the same unit?", name));
    return true;
}

bool keeps_its_weights(const BakeJob& job, const BoundMesh& bound) {
    return bound.mesh().in_start && job.inputs.skeleton.keeps_weights;
}

} // namespace

void bind_target_meshes(BakeJob& job, std::span<const Vec3f> first_frame, Threads& threads) {
    const Problem& problem = job.inputs.problem;
    std::vector<std::span<const Vec3f>> poses{job.summary.rest, first_frame};
    if (!problem.rest.empty() && job.rest_frame) poses.emplace_back(problem.rest);
    for (const TargetMesh& mesh : problem.targets) {
        // A mesh of the start cannot be moved to the rest pose from another.
        BoundMesh bound(mesh, *problem.faces, std::span(poses).first(mesh.in_start ? 1 : poses.size()), threads);
        if (check_target_mesh(bound, job.inputs.notes)) job.target_meshes.push_back(std::move(bound));
    }
}

std::vector<Mesh> skin_target_meshes(const BakeJob& job, const Decomposition& solved, Motion& motion,
                                     const Machine& machine, const Progress& progress) {
    std::vector<Mesh> skinned(job.target_meshes.size());
    for (size_t i = 0; i < skinned.size(); ++i)
        if (!keeps_its_weights(job, job.target_meshes[i]))
            skinned[i] = skin_bound_mesh(job.target_meshes[i], solved, motion, job.summary.rest,
                                         job.memory.batch_points / 2 + 1, machine, progress);
    return skinned;
}

std::vector<size_t> add_target_meshes(const BakeJob& job, std::vector<Mesh> skinned, BakedModel& baked) {
    std::vector<size_t> places;
    for (size_t i = 0; i < skinned.size(); ++i) {
        const std::optional<uint32_t> in_start = job.target_meshes[i].mesh().in_start;
        if (in_start && !keeps_its_weights(job, job.target_meshes[i]))
            replace_skin(baked, *in_start, std::move(skinned[i].skin),
                         bind_of_other_mesh(job.inputs.skeleton, *in_start));
        places.push_back(in_start ? *in_start : baked.add_target(std::move(skinned[i])));
    }
    return places;
}

void measure_target_meshes(BakeJob& job, BakeResult& result, Threads& threads, const Progress& progress) {
    for (size_t i = 0; i < job.target_meshes.size(); ++i) {
        const BoundMesh& bound = job.target_meshes[i];
        Gaps gaps = measure_bound_mesh(bound, job.inputs.problem, job.frames, result.baked.model, result.baked.pairing,
                                       result.target_meshes[i], threads, progress);
        Report counts;
        count_bones(result.baked.model, std::array{uint32_t(result.target_meshes[i])}, counts);
        result.details.targets.push_back({bound.mesh().name, std::move(gaps), counts.bones, counts.influences});
        if (const double tear = bound.longest_tear(job.frames); tear > 0)
            job.inputs.notes.push_back(
                message("target_tears",
                        "The target \"{mesh}\" tears: an edge grows to {length_mm} mm, since its ends lie on parts of "
                        "the source that move apart. Fit it to a pose in which those do not touch.",
                        bound.mesh().name, std::llround(tear * mm_per_unit)));
    }
}

} // namespace bw
