// Kernels that take positions from their frames to the layout with a frame in each lane.
#include "cpu/lanes.hpp"

namespace bw::cpu::BW_SIMD {
namespace {

#if XSIMD_WITH_SSE2
using FourLanes = xsimd::batch<float, xsimd::sse2>;
#else
using FourLanes = Lanes;
#endif

/// Transposes a vertex's positions on four frames. Each is loaded with the number after it, so it must not be the last.
BW_INLINE void gather_four(const Vec3f* const* frames, uint32_t vertex, float* out) {
    const auto on = [&](size_t frame) { return FourLanes::load_unaligned(&frames[frame][vertex].x); };
    const FourLanes a = on(0), b = on(1), c = on(2), d = on(3);
    const FourLanes even_xy = zip_lo(a, c), odd_xy = zip_lo(b, d);
    zip_lo(even_xy, odd_xy).store_aligned(out);
    zip_hi(even_xy, odd_xy).store_aligned(out + lanes);
    zip_lo(zip_hi(a, c), zip_hi(b, d)).store_aligned(out + 2 * lanes);
}

/// Gathers positions, and takes them to unit space.
BW_INLINE void place(const PackTask& task, const uint32_t* vertices, size_t count, Vec* out) {
    gather_positions(task.frames, vertices, count, reinterpret_cast<float*>(out));
    const Vec origin{Lanes::load_unaligned(task.origins[0]), Lanes::load_unaligned(task.origins[1]),
                     Lanes::load_unaligned(task.origins[2])};
    for (size_t i = 0; i < count; ++i) out[i] = (out[i] - origin) * Lanes(task.scale);
}

BW_INLINE void store_lanes(const PackTask& task, const Vec* values, float* paths) {
    const auto is_earlier = lane_numbers() < Lanes(float(task.first_lane));
    const auto is_new = lane_numbers() < Lanes(float(task.end_lane));
    const auto* numbers = reinterpret_cast<const Lanes*>(values);
    auto* out = reinterpret_cast<Lanes*>(paths);
    for (size_t i = 0; i < 3 * task.count; ++i) {
        const Lanes number = select(is_new, numbers[i], Lanes(0));
        out[i] = task.first_lane == 0 ? number : select(is_earlier, out[i], number);
    }
}

} // namespace

void gather_positions(const FrameBlock& frames, const uint32_t* vertices, size_t count, float* out) {
    const FrameBlock own = frames; // which `out` cannot alias
    for (size_t i = 0; i < count; ++i, out += 3 * lanes) {
        const uint32_t vertex = vertices[i];
        if (vertex + 1 < own.vertices) {
            for (size_t lane = 0; lane < lanes; lane += 4) gather_four(&own.positions[lane], vertex, out + lane);
            continue;
        }
        for (size_t lane = 0; lane < lanes; ++lane) {
            out[lane] = own.positions[lane][vertex].x;
            out[lanes + lane] = own.positions[lane][vertex].y;
            out[2 * lanes + lane] = own.positions[lane][vertex].z;
        }
    }
}

void pack_paths(const PackTask& task) {
    Vec values[path_tile], corners[3 * path_tile];
    place(task, task.vertices, task.count, values);
    store_lanes(task, values, task.paths);
    if (task.stencils == nullptr) return;

    place(task, task.stencils, 3 * task.count, corners);
    for (size_t i = 0; i < task.count; ++i)
        values[i] = normalized(cross(corners[3 * i + 1] - corners[3 * i], corners[3 * i + 2] - corners[3 * i]));
    store_lanes(task, values, task.normal_paths);
}

} // namespace bw::cpu::BW_SIMD
