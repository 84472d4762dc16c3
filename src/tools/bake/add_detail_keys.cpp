#include "tools/bake/add_detail_keys.hpp"

#include "skeleton/keyframes.hpp"
#include "solver/detail/known_keys.hpp"
#include "solver/detail/sparse_keys.hpp"

namespace bw {
namespace {

DetailSource source_for(const BakeJob& job, const BakedModel& baked, size_t mesh,
                        std::span<const uint32_t> point_of_vertex, bool has_artists_normals, Frames frames) {
    return {baked.model.meshes[mesh], point_of_vertex, has_artists_normals, std::move(frames),
            [&job, &baked, mesh](size_t keyframe) {
                return joint_matrices(baked.model.meshes[mesh], paired_pose(job.inputs.problem, baked.model,
                                                                            baked.pairing, job.keyframes[keyframe]));
            }};
}

/// A target mesh on the job's keyframes, as the source's surface carries it.
Frames carried_frames(const BakeJob& job, const BoundMesh& bound) {
    constexpr size_t held_at_once = 8;
    const size_t vertices = bound.mesh().positions.size();
    std::vector<Frame> frames;
    for (const uint32_t keyframe : job.keyframes)
        frames.push_back({nullptr, [&job, &bound, keyframe, vertices](Vec3f* out) {
                              job.solved_frames.subset({&keyframe, 1}).for_each_group([&](const FrameGroup& group) {
                                  for (size_t v = 0; v < vertices; ++v) out[v] = bound.position(v, group.positions[0]);
                              });
                          }});
    return {std::move(frames), vertices, held_at_once};
}

/// Drops the keys that have no vertex on any mesh, and scales the others' amounts to a peak of one.
DetailAmounts keep_used_keys(const DetailAmounts& amounts, std::span<const size_t> meshes, Model& model) {
    const std::vector<float> peaks = peak_amounts(amounts);
    DetailAmounts kept{0, amounts.frames};
    for (size_t key = 0; key < amounts.keys; ++key) {
        const auto is_unused = [&](size_t mesh) { return model.meshes[mesh].shapes[kept.keys].vertices.empty(); };
        if (std::ranges::all_of(meshes, is_unused)) {
            for (const size_t mesh : meshes)
                model.meshes[mesh].shapes.erase(model.meshes[mesh].shapes.begin() + ptrdiff_t(kept.keys));
            continue;
        }
        for (const float amount : amounts[key]) kept.values.push_back(amount / peaks[key]);
        ++kept.keys;
    }
    return kept;
}

/// Gives the baked clips their channels of the amounts of `baked.detail_keys`.
void key_detail(const BakeInputs& inputs, const DetailAmounts& amounts, BakedModel& baked) {
    baked.detailed = meshes_with_keys(baked.model, baked.detail_keys);
    const std::vector<std::vector<float>> times = keyframe_times(inputs.problem, inputs.keyframes.every);
    for (size_t c = 0, first = 0; c < times.size(); first += times[c++].size()) {
        std::vector<float> rows;
        for (size_t frame = first; frame < first + times[c].size(); ++frame)
            for (size_t key = 0; key < amounts.keys; ++key) rows.push_back(amounts[key][frame]);
        Clip& clip = baked.model.clips[baked.pairing.clips[c]];
        for (const KeyedMesh& keyed : baked.detailed)
            replace_amounts(clip, resampled(detail_channel(baked.model, clip, keyed, times[c], rows),
                                            resampling_of(inputs.problem.clips[c], inputs.keyframes.fps)));
    }
}

/// A key with no keyframe in a clip would keep its amount from the clip before.
void switch_off_in_other_clips(BakedModel& baked) {
    const std::vector<float> off(baked.detail_keys.size());
    for (uint32_t c = 0; c < baked.model.clips.size(); ++c) {
        if (std::ranges::count(baked.pairing.clips, c) > 0) continue;
        Clip& clip = baked.model.clips[c];
        for (const KeyedMesh& keyed : baked.detailed)
            replace_amounts(clip, detail_channel(baked.model, clip, keyed, std::array{0.0F}, off));
    }
}

} // namespace

void add_detail_keys(const BakeJob& job, SolvedDetail solved, std::span<const size_t> target_meshes, BakedModel& baked,
                     const Machine& machine, const Progress& progress) {
    if (solved.amounts.keys == 0) return;
    Threads& threads = machine.threads;
    std::vector<size_t> meshes{baked.pairing.meshes.front()};
    meshes.insert(meshes.end(), target_meshes.begin(), target_meshes.end());
    std::vector<std::vector<Shape>> shapes;
    for (size_t i = 0; i < meshes.size(); ++i) {
        DetailSource source = i == 0 ? source_for(job, baked, meshes[i], solved.point_of_vertex,
                                                  !job.rest_frame && !job.inputs.problem.rest_normals.empty(),
                                                  job.solved_frames.subset(job.keyframes))
                                     : source_for(job, baked, meshes[i], job.target_meshes[i - 1].point_of_vertex(),
                                                  !job.target_meshes[i - 1].mesh().normals.empty(),
                                                  carried_frames(job, job.target_meshes[i - 1]));
        const std::span<Vec3f> bind_normals =
            solved.moves_normals ? baked.model.meshes[meshes[i]].normals : std::span<Vec3f>();
        DetailOffsets offsets =
            solve_offsets(source, solved.amounts, bind_normals, machine.backend.passes(),
                          progress.part(double(i) / double(meshes.size()), double(i + 1) / double(meshes.size())));
        if (i == 0) localize_keys(offsets, solved.amounts, threads);
        shapes.push_back(sparse_shapes(offsets, solved.amounts, source, job.inputs.solve.engine, threads));
    }
    for (size_t i = 0; i < meshes.size(); ++i) baked.model.meshes[meshes[i]].shapes = std::move(shapes[i]);

    const DetailAmounts amounts = keep_used_keys(solved.amounts, meshes, baked.model);
    baked.detail_keys = new_detail_key_names(baked.model, baked.prefix, amounts.keys);
    for (const size_t index : meshes) {
        Mesh& mesh = baked.model.meshes[index];
        for (size_t key = 0; key < amounts.keys; ++key) {
            mesh.shapes[key].name = baked.detail_keys[key];
            if (job.inputs.keyframes.positive_amounts)
                mesh.shapes.push_back(opposite_shape(mesh.shapes[key], mesh, job.inputs.solve.engine));
        }
    }
    key_detail(job.inputs, amounts, baked);
    switch_off_in_other_clips(baked);
}

void key_start_detail(const BakeJob& job, BakedModel& baked, Threads& threads, const Progress& progress) {
    for (size_t i = 0; i < baked.pairing.meshes.size() && baked.detail_keys.empty(); ++i)
        baked.detail_keys = detail_key_names(baked.model.meshes[baked.pairing.meshes[i]]);
    if (baked.detail_keys.empty()) return;
    key_detail(job.inputs,
               solve_amounts(job.inputs.problem, job.solved_frames, job.keyframes, baked.model, baked.pairing,
                             baked.detail_keys, threads, progress),
               baked);
}

} // namespace bw
