// The kernel that solves detail keys, with the arithmetic of backend/shape_step.hpp. Each lane has one frame.
#include "backend/shape_step.hpp"
#include "cpu/lanes.hpp"

namespace bw::cpu::BW_SIMD {
namespace {

/// One point on one block of frames.
struct DetailBlock {
    Mat blend;
    Detail<Lanes> missed;
};
static_assert(sizeof(DetailBlock) == detail_scratch * sizeof(Lanes));

BW_INLINE Vec3f sum_of_lanes(const Vec& v) { return {sum_of(v.x), sum_of(v.y), sum_of(v.z)}; }

BW_INLINE Detail<Lanes> source_at(const FitView& fit, size_t point, size_t block) {
    return {path_at(fit.paths, fit, point, block),
            fit.normal_paths != nullptr ? path_at(fit.normal_paths, fit, point, block) : Vec::zero()};
}

/// Returns the mean of what the point's normal misses.
Vec3f find_missed(const FitView& fit, size_t point, const Detail<Lanes>& rest, DetailBlock* blocks) {
    Vec normal_sum = Vec::zero();
    for (size_t block = 0; block < fit.blocks; ++block) {
        const Pose blend = linear_blend(fit, point, block);
        blocks[block] = {blend.linear, missed_detail(blend, rest, source_at(fit, point, block))};
        normal_sum += blocks[block].missed.normal;
    }
    return sum_of_lanes(normal_sum) * (1 / float(fit.frames));
}

void solve_point(const FitView& fit, const DetailTask& task, size_t point, const Lanes& last_mask) {
    const auto* amounts = reinterpret_cast<const Lanes*>(task.amounts);
    auto* better_amounts = reinterpret_cast<Lanes*>(task.better_amounts);
    auto* blocks = reinterpret_cast<DetailBlock*>(task.scratch);
    const Detail<Lanes> rest{as<Lanes>(fit.rest[point]),
                             fit.normal_paths != nullptr ? as<Lanes>(fit.rest_normals[point]) : Vec::zero()};
    const Vec3f mean_normal = find_missed(fit, point, rest, blocks);
    for (size_t block = 0; block < fit.blocks && task.moves_normals; ++block)
        blocks[block].missed.normal -= as<Lanes>(mean_normal) * (block + 1 == fit.blocks ? last_mask : Lanes(1));

    Detail<float> offsets[max_detail_keys];
    float gain = 0;
    for (size_t key = 0; key < task.keys; ++key) {
        Detail<Lanes> sum = Detail<Lanes>::zero();
        for (size_t block = 0; block < fit.blocks; ++block)
            sum += blocks[block].missed * amounts[block * task.keys + key];
        offsets[key] = {sum_of_lanes(sum.position), sum_of_lanes(sum.normal)};
        gain += squared(offsets[key].position) + task.normal_weight * squared(offsets[key].normal);
    }

    const Lanes importance(fit.importance[point]), share(share_of_offsets(gain / float(fit.frames), task.least_gain));
    for (size_t block = 0; block < fit.blocks; ++block) {
        const auto& [blend, missed] = blocks[block];
        const Detail<Lanes> weighted{missed.position * importance, missed.normal * (importance * task.normal_weight)};
        Detail<Lanes> played = Detail<Lanes>::zero();
        for (size_t key = 0; key < task.keys; ++key) {
            const Detail<Lanes> offset{as<Lanes>(offsets[key].position), as<Lanes>(offsets[key].normal)};
            played += offset * amounts[block * task.keys + key];
            better_amounts[block * task.keys + key] += dot(weighted, offset);
        }
        const Detail<Lanes> target =
            target_for_bones(blend, rest, source_at(fit, point, block), missed, played * share);
        path_at(task.targets, fit, point, block) = target.position;
        if (task.normal_targets != nullptr) path_at(task.normal_targets, fit, point, block) = target.normal;
    }
}

} // namespace

void solve_detail(const FitView& fit, const DetailTask& task) {
    const Lanes last_mask = frame_mask(fit, fit.blocks - 1);
    for (size_t point = task.first_point; point < task.end_point; ++point) solve_point(fit, task, point, last_mask);
}

} // namespace bw::cpu::BW_SIMD
