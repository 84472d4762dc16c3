// The kernels that solve detail keys, with the arithmetic of backend/shape_step.hpp.
#pragma once

#include "cuda/kernels/fit_view.cuh"

namespace bw::cuda {

/// One point on one frame.
struct DetailSample {
    Affine<float> blend;
    Detail<float> rest, source, missed;
};

BW_DEVICE DetailSample detail_sample(const FitView& fit, size_t point, size_t frame) {
    const bool with_normals = fit.channels == 2;
    const Affine<float> blend = linear_blend(fit, point, frame);
    const Detail<float> rest{rest_of(fit, point), with_normals ? fit.rest_normals[point] : Vec3f::zero()};
    const Detail<float> source{target_of(fit, point, frame),
                               with_normals ? target_normal_of(fit, point, frame) : Vec3f::zero()};
    return {blend, rest, source, missed_detail(blend, rest, source)};
}

/// The same, less what the bind pose takes.
BW_DEVICE DetailSample centred_sample(const DetailView& detail, size_t point, size_t frame) {
    DetailSample sample = detail_sample(detail.fit, point, frame);
    sample.missed.normal -= detail.offsets[detail.keys * detail.fit.points + point].normal;
    return sample;
}

BW_DEVICE void run(const SolveDetailOffsets& task, size_t point) {
    const DetailView& detail = task.detail;
    const FitView& fit = detail.fit;
    Detail<float> mean = Detail<float>::zero();
    for (size_t frame = 0; frame < fit.frames && task.moves_normals; ++frame)
        mean.normal += detail_sample(fit, point, frame).missed.normal * (1 / float(fit.frames));
    detail.offsets[detail.keys * fit.points + point] = mean;

    for (size_t key = 0; key < detail.keys; ++key) detail.offsets[key * fit.points + point] = Detail<float>::zero();
    for (size_t frame = 0; frame < fit.frames; ++frame) {
        const Detail<float> missed = centred_sample(detail, point, frame).missed;
        for (size_t key = 0; key < detail.keys; ++key)
            detail.offsets[key * fit.points + point] += missed * detail.amounts[key * fit.frames + frame];
    }
}

BW_DEVICE void run(const SubtractDetail& task, size_t item) {
    const DetailView& detail = task.detail;
    const FitView& fit = detail.fit;
    const size_t point = item % fit.points, frame = item / fit.points, rows = fit.points * fit.channels;
    Detail<float> played = Detail<float>::zero();
    float gain = 0;
    for (size_t key = 0; key < detail.keys; ++key) {
        const Detail<float> offset = detail.offsets[key * fit.points + point];
        played += offset * detail.amounts[key * fit.frames + frame];
        gain += squared(offset.position) + task.normal_weight * squared(offset.normal);
    }
    played = played * share_of_offsets(gain / float(fit.frames), task.least_gain);
    const DetailSample at = centred_sample(detail, point, frame);
    const Detail<float> target = target_for_bones(at.blend.linear, at.rest, at.source, at.missed, played);
    set_entry(task.targets.get(), rows, point * fit.channels, frame, target.position);
    if (fit.channels == 2) set_entry(task.targets.get(), rows, 2 * point + 1, frame, target.normal);
}

BW_DEVICE void run(const SumDetailAmounts& task, ThreadBlock block) {
    const DetailView& detail = task.detail;
    const FitView& fit = detail.fit;
    const size_t key = block.index() / fit.frames, frame = block.index() % fit.frames;
    float sum = 0;
    for (size_t point = block.rank(); point < fit.points; point += ThreadBlock::size) {
        const Detail<float> missed = centred_sample(detail, point, frame).missed;
        sum += importance_of(fit, point) * dot(Detail<float>{missed.position, missed.normal * task.normal_weight},
                                               detail.offsets[key * fit.points + point]);
    }
    sum = block.reduce_sum(sum);
    if (block.rank() == 0) task.better_amounts[block.index()] = sum;
}

BW_DEVICE void run(const FindMissed& task, size_t item) {
    const size_t vertex = item % task.run.vertices, frame = item / task.run.vertices;
    const Vec3f* source = positions_of(task.run, frame);
    const Influence* slots = influences_of(task.skin, vertex);
    Affine<float> blend = Affine<float>::zero();
    for (size_t k = 0; k < task.skin.width; ++k) {
        const Affine<double>& joint = task.joints[frame * task.joint_count + slots[k].bone];
        blend = blend + between_origins(joint, task.positions[0], source[0]) * slots[k].weight;
    }
    task.missed[item] = missed_detail<float>(blend, {task.positions[vertex] - task.positions[0], task.normals[vertex]},
                                             {source[vertex] - source[0], smooth_normal(task.view, source, vertex)});
}

BW_DEVICE void run(const SumMissed& task, size_t item) {
    const FrameRun& frames = task.run;
    const size_t vertex = item % frames.vertices, key = item / frames.vertices;
    const auto missed = [&](size_t frame) { return task.missed[frame * frames.vertices + vertex]; };
    if (key == task.keys) {
        MissedSums<float> sums = task.sums[vertex];
        for (size_t frame = 0; frame < frames.count; ++frame) sums.add(missed(frame));
        task.sums[vertex] = sums;
        return;
    }
    Detail<float> offset = task.offsets[vertex * task.keys + key];
    for (size_t frame = 0; frame < frames.count; ++frame)
        offset += missed(frame) * task.amounts[key * task.frames + frames.first + frame];
    task.offsets[vertex * task.keys + key] = offset;
}

} // namespace bw::cuda
