// Delta Mush (Mancewicz et al. 2014), with the conventions of Blender's Corrective Smooth at its factor of a half.
#include "cpu/corrective_kernels.hpp"
#include "cpu/lanes.hpp"

namespace bw::cpu::BW_SIMD {
namespace {

void smooth_simple(const MushTask& task, const Vec* from, Vec* to, size_t begin, size_t stop) {
    for (size_t point = begin; point < stop; ++point) {
        const uint32_t first = task.neighbour_starts[point], end = task.neighbour_starts[point + 1];
        const Vec here = from[point];
        Vec sum = Vec::zero();
        for (uint32_t i = first; i < end; ++i) sum += from[task.neighbours[i]] - here;
        to[point] = here + sum * Lanes(ratio(0.5F, float(end - first)));
    }
}

void smooth_by_length(const MushTask& task, const Vec* from, Vec* to, size_t begin, size_t stop) {
    constexpr float shortest = 1.2e-6F; // where Blender stops
    for (size_t point = begin; point < stop; ++point) {
        const uint32_t first = task.neighbour_starts[point], end = task.neighbour_starts[point + 1];
        Vec sum = Vec::zero();
        Lanes lengths(0);
        for (uint32_t i = first; i < end; ++i) {
            const Vec edge = from[task.neighbours[i]] - from[point];
            sum += edge * length(edge);
            lengths += length(edge);
        }
        lengths *= Lanes(float(end - first));
        to[point] = from[point] + sum * select(lengths > Lanes(shortest), ratio(Lanes(1), lengths), Lanes(0));
    }
}

/// Several iterations sweep the points together, each close behind the one before, and so find them in the cache.
void smooth_all(const MushTask& task) {
    constexpr uint32_t together = 5;
    constexpr size_t chunk = 64;
    const auto result_of = [&](uint32_t iteration) { // two buffers alternate, and the last is `scratch`
        return reinterpret_cast<Vec*>((task.iterations - iteration) % 2 == 1 ? task.scratch : task.moves);
    };
    for (uint32_t first = 0; first < task.iterations; first += together) {
        const uint32_t count = task.iterations - first < together ? task.iterations - first : together;
        size_t done[together] = {};
        while (done[count - 1] < task.points) {
            for (uint32_t i = 0; i < count; ++i) {
                size_t stop = done[i];
                while (stop < task.points &&
                       (i == 0 ? stop < done[0] + chunk : task.last_neighbours[stop] < done[i - 1]))
                    ++stop;
                const Vec* from = first + i == 0 ? reinterpret_cast<const Vec*>(task.posed) : result_of(first + i - 1);
                (task.length_weight ? smooth_by_length : smooth_simple)(task, from, result_of(first + i), done[i],
                                                                        stop);
                done[i] = stop;
            }
        }
    }
}

/// Within 0.00007 (Abramowitz and Stegun, 4.4.45).
BW_INLINE Lanes arc_cosine(const Lanes& cosine) {
    const Lanes x = smaller(abs(cosine), Lanes(1));
    const Lanes acute = sqrt(1.0F - x) * (1.5707288F + x * (-0.2121144F + x * (0.0742610F - x * 0.0187293F)));
    return select(cosine < Lanes(0), 3.14159265F - acute, acute);
}

struct CornerAxes {
    Mat axes;
    Lanes angle; ///< the angle between its edges' directions, which is its weight at the point
};

BW_INLINE CornerAxes axes_at(const Vec* smooth, size_t point, Corner corner) {
    const Vec in = normalized(smooth[corner.previous] - smooth[point]);
    const Vec out = normalized(smooth[point] - smooth[corner.next]);
    const Vec x = normalized(in + out), z = normalized(cross(in, out));
    return {{x, cross(z, x), z}, select(squared(in - out) > Lanes(2e-12F), arc_cosine(dot(in, out)), Lanes(0))};
}

void keep_detail(const MushTask& task, const Vec* rest, const Vec* smooth) {
    for (size_t point = 0; point < task.points; ++point) {
        for (uint32_t i = task.corner_starts[point]; i < task.corner_starts[point + 1]; ++i) {
            const Vec detail = transposed(axes_at(smooth, point, task.corners[i]).axes) * (rest[point] - smooth[point]);
            const auto* numbers = reinterpret_cast<const float*>(&detail);
            task.new_detail[i] = {numbers[0], numbers[lanes], numbers[2 * lanes]};
        }
    }
}

void restore_detail(const MushTask& task, const Vec* posed, const Vec* smooth, Vec* moves) {
    for (size_t point = 0; point < task.points; ++point) {
        Vec sum = Vec::zero();
        Lanes angle_sum(0);
        for (uint32_t i = task.corner_starts[point]; i < task.corner_starts[point + 1]; ++i) {
            const CornerAxes corner = axes_at(smooth, point, task.corners[i]);
            sum += corner.axes * as<Lanes>(task.detail[i]) * corner.angle;
            angle_sum += corner.angle;
        }
        moves[point] = smooth[point] - posed[point] + sum * ratio(Lanes(1), angle_sum);
    }
}

} // namespace

void delta_mush(const MushTask& task) {
    smooth_all(task);
    const auto *posed = reinterpret_cast<const Vec*>(task.posed),
               *smoothed = reinterpret_cast<const Vec*>(task.scratch);
    if (task.new_detail != nullptr) keep_detail(task, posed, smoothed);
    else restore_detail(task, posed, smoothed, reinterpret_cast<Vec*>(task.moves));
}

} // namespace bw::cpu::BW_SIMD
