// The byte counts follow the arrays that each stage holds at its peak. The benchmark sets them beside the real one.
#include "tools/correct/memory.hpp"

#include "tools/memory.hpp"

namespace bw {
namespace {

double pose_bytes(const Model& character) {
    double bytes = 260 * double(character.nodes.size()); // with its bones' matrices and joint angles
    for (const Mesh& mesh : character.meshes) bytes += 64 + 8 * double(mesh.shapes.size());
    return bytes;
}

void refuse_over(double bytes, uint64_t limit, const char* remedy) {
    MemoryPlan plan;
    plan.bytes = uint64_t(bytes);
    refuse_if_over(plan, limit, remedy);
    plan.require_fit();
}

} // namespace

void require_room_for_poses(const Model& character, const CorrectOptions& options, uint64_t limit) {
    double frames = 0;
    for (const uint32_t clip : find_clips(character, options.clips, "the character"))
        frames += double(frame_count(character.clips[clip], options.fps));
    const double bytes = (frames + options.mixed_poses) * pose_bytes(character);
    if (bytes > 1e9) // below that, making the poses is quick, and the refusal can give the whole job's size
        refuse_over(bytes, limit, frames > options.mixed_poses ? "fit on fewer clips" : "use fewer mixed poses");
}

uint64_t require_room(const CorrectSizes& job, uint64_t limit) {
    const WeldedMesh& body = job.body;
    const TrainingSet& training = job.training;
    std::vector<double> shape_keys_of_joint(training.joints.size());
    for (const ShapeKeyAngle& shape_key : training.shape_keys) ++shape_keys_of_joint[shape_key.joint];

    double gaps = 0, offsets = 0, vertex_offsets = 0, equations = 0;
    for (const Patch& patch : job.patches) {
        double shape_keys = 0;
        for (const uint32_t joint : patch.joints) shape_keys += shape_keys_of_joint[joint];
        gaps += 4 * double(patch.gap_count(job.lanes) + patch.poses.size());
        offsets += shape_keys * double(patch.points.size());
        for (const uint32_t point : patch.points) vertex_offsets += shape_keys * double(body.copies[point].size());
        equations += job.options.max_keys > 0 ? 16 * shape_keys * shape_keys : 0;
    }

    const auto points = double(body.size()), vertices = double(body.vertices()), poses = double(training.poses.size());
    const double held = program_bytes + 3 * bytes_of(body.model) + points * (60 + 8 * double(body.skin.width)) +
                        36 * double(body.faces.items.size()) + poses * pose_bytes(body.model) +
                        (job.given_reference ? 12 * vertices * poses : 0);
    const double playing =
        double(Reference::workers(body.size(), job.threads)) * (points * (48 * double(job.lanes) + 24) + 32 * vertices);
    const double fitting =
        gaps + std::max(playing, 12 * offsets + equations + 40 * double(job.threads * job.lanes) * poses);
    const double shaping = 20 * offsets + 32 * vertex_offsets + playing +
                           8 * double(training.frames * training.shape_keys.size() * body.model.meshes.size());
    const double bytes = held + std::max(fitting, shaping) + 0.5 * std::min(fitting, shaping);

    const size_t frames = training.shared.size() - job.options.mixed_poses;
    refuse_over(bytes, limit,
                shaping > fitting                  ? "skip joints, or sample at a wider angle"
                : frames > job.options.mixed_poses ? "fit on every second or third frame, or on fewer clips"
                                                   : "use fewer mixed poses, or skip joints");
    return uint64_t(bytes);
}

} // namespace bw
