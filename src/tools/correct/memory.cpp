// The byte counts follow the arrays that each stage holds at its peak. The benchmark sets them beside the real one.
#include "tools/correct/memory.hpp"

#include <set>

#include "solver/correctives/gap_limits.hpp"
#include "tools/memory.hpp"

namespace bw {
namespace {

/// For each joint of a pose that is fitted on: its matrix, its angles, and for a mixed pose its rotation.
constexpr double fitted_joint_bytes = 48 + 24 + 32;

double pose_bytes(const Model& character) {
    double bytes = 260 * double(character.nodes.size()); // with its bones' matrices and joint angles
    for (const Mesh& mesh : character.meshes) bytes += 64 + 8 * double(mesh.shapes.size());
    return bytes;
}

/// How many meshes a shape key has a shape on, on average.
double meshes_per_key(const CorrectSizes& job) {
    Lists meshes = Lists::collect(job.training.joints.size(), [&](const auto& add) {
        for (const Patch& patch : job.patches) {
            std::set<uint32_t> own;
            for (const uint32_t point : patch.points)
                for (const uint32_t vertex : job.body.copies[point]) own.insert(uint32_t(job.body.mesh_of(vertex)));
            for (const uint32_t joint : patch.joints)
                for (const uint32_t mesh : own) add(joint, mesh);
        }
    });
    meshes.drop_repeats(job.body.model.meshes.size());
    return ratio(double(meshes.items.size()), double(meshes.size()));
}

} // namespace

void require_room_for_poses(const Model& character, const CorrectOptions& options, uint64_t limit) {
    double frames = 0;
    for (const uint32_t clip : find_clips(character, options.clips, "the character"))
        frames += double(frame_count(character.clips[clip], options.fps));
    const double bytes = 100 * frames + (frames / options.every + options.mixed_poses) *
                                            (200 + fitted_joint_bytes * double(character.nodes.size()));
    if (bytes > 1e9) // below that, playing the frames is quick, and the refusal can give the whole job's size
        require_within(bytes, limit, frames > options.mixed_poses ? "fit on fewer clips" : "use fewer mixed poses");
}

void require_room_to_list(const Model& character, const TrainingSet& training, uint64_t limit) {
    require_within(program_bytes + 2 * bytes_of(character) + double(training.size()) * pose_bytes(character), limit,
                   training.frames() > training.mixed_poses() ? "fit on fewer clips" : "use fewer mixed poses");
}

uint64_t require_room(const CorrectSizes& job, uint64_t limit) {
    const WeldedMesh& body = job.body;
    const TrainingSet& training = job.training;
    double gaps = 0, offsets = 0, vertex_offsets = 0, equations = 0, most_keys = 0;
    for (const Patch& patch : job.patches) {
        const auto shape_keys = double(patch.shape_keys.size());
        gaps += 4 * double(patch.gap_count(job.lanes));
        offsets += shape_keys * double(patch.points.size());
        for (const uint32_t point : patch.points) vertex_offsets += shape_keys * double(body.copies[point].size());
        equations += 16 * shape_keys * shape_keys;
        most_keys = std::max(most_keys, shape_keys);
    }

    const auto points = double(body.size()), vertices = double(body.vertices()), threads = double(job.threads);
    const auto joints = double(training.joints.size()), shape_keys = double(training.shape_keys.size());
    const auto frames = double(training.frames()), shared = double(training.shared.size());
    const double mixed = double(training.mixed_poses()), validation = double(training.validation_poses().size()),
                 own_poses = shared + most_keys;
    const double held = program_bytes + 3 * bytes_of(body.model) + points * (60 + 8 * double(body.skin.width)) +
                        36 * double(body.faces.items.size()) + 40 * frames + mixed * (64 + 32 * joints) +
                        12 * double(job.target_vertices) * double(training.size()) +
                        (job.target_vertices > 0 ? gaps : 0);
    const double playing =
        double(Reference::workers(body.size(), job.threads)) *
        (points * (48 * double(job.lanes) + 24) + 32 * vertices + double(job.lanes) * pose_bytes(body.model));
    const double solving = threads * (32 * most_keys * most_keys + own_poses * (16 + 4 * most_keys));
    const double bone_bytes = job.options.deformer.skinning == Skinning::linear ? 48 : 80;
    const double skinners = shared * (200 + bone_bytes * double(body.bones.size()) + 24 * joints) + 1000 * shape_keys;
    const double fitting =
        (job.target_vertices > 0 ? 0 : gaps) +
        std::max(playing, 12 * offsets + equations + skinners + solving + 44 * threads * double(job.lanes) * own_poses);
    const double limiting = gap_limit_bytes(training, job.patches) +
                            (frames + mixed + validation) * (48 + 24 * joints) +
                            4 * validation * double(body.model.nodes.size()) + solving;
    const double keying = 32 * vertex_offsets + 8 * frames * shape_keys * meshes_per_key(job);
    const double shaping = 20 * offsets + playing + std::max(limiting, keying);
    constexpr double not_returned = 0.8; // of what one stage frees, the allocator keeps about this much
    const double bytes = held + std::max(fitting, shaping) + not_returned * std::min(fitting, shaping);

    require_within(bytes, limit,
                   shaping > fitting && keying > limiting ? "skip joints, or sample at a wider angle"
                   : training.fitted_frames > training.mixed_poses()
                       ? "fit on every second or third frame, or on fewer clips"
                       : "use fewer mixed poses, or skip joints");
    return uint64_t(bytes);
}

} // namespace bw
