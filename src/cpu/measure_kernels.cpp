// The kernels that measure a result, with a frame in each lane.
#include "cpu/measure_kernels.hpp"

#include "backend/frame_figures.hpp"
#include "cpu/lanes.hpp"

namespace bw::cpu::BW_SIMD {
namespace {

/// Half of a block. A played position is a sum of terms as large as the scene, and a gap is far smaller.
using Doubles = xsimd::batch<double>;
constexpr size_t half_lanes = lanes / 2;

/// Each stage of the work takes this many vertices or triangles. One's steps wait on each other, and several's do not.
constexpr size_t stage_length = 16;

BW_INLINE size_t stage_from(size_t first, size_t end) {
    return end - first < stage_length ? end - first : stage_length;
}

BW_INLINE Doubles widened(const float* numbers) {
    double wide[half_lanes];
    for (size_t lane = 0; lane < half_lanes; ++lane) wide[lane] = numbers[lane];
    return Doubles::load_unaligned(wide);
}

BW_INLINE void store_narrowed(const Doubles& values, float* out) {
    double wide[half_lanes];
    values.store_unaligned(wide);
    for (size_t lane = 0; lane < half_lanes; ++lane) out[lane] = float(wide[lane]);
}

BW_INLINE Vec3<Doubles> widened_vector(const float* numbers) {
    return {widened(numbers), widened(numbers + lanes), widened(numbers + 2 * lanes)};
}

BW_INLINE void store_narrowed(const Vec3<Doubles>& vector, float* out) {
    store_narrowed(vector.x, out);
    store_narrowed(vector.y, out + lanes);
    store_narrowed(vector.z, out + 2 * lanes);
}

BW_INLINE void store_half(const Vec3<Doubles>& vector, size_t first_lane, double (&out)[3][max_lanes]) {
    vector.x.store_unaligned(out[0] + first_lane);
    vector.y.store_unaligned(out[1] + first_lane);
    vector.z.store_unaligned(out[2] + first_lane);
}

/// Leaves in the scratch memory what the shapes add to each vertex's position and normal.
void sum_shapes(const PlayTask& task) {
    Vec* sums = reinterpret_cast<Vec*>(task.scratch);
    for (size_t i = 0; i < 2 * task.mesh.count; ++i) sums[i] = Vec::zero();
    for (size_t i = 0; i < task.mesh.offset_count; ++i) {
        const VertexOffset& offset = task.mesh.offsets[i];
        const Lanes amount = reinterpret_cast<const Lanes*>(task.amounts)[offset.shape];
        sums[2 * size_t(offset.vertex)] += as<Lanes>(offset.position) * amount;
        sums[2 * size_t(offset.vertex) + 1] += as<Lanes>(offset.normal) * amount;
    }
}

BW_INLINE Affine<Doubles> blend_joints(const TileMesh& mesh, const Affine<Doubles>* joints, size_t vertex) {
    const JointWeight *slot = mesh.weights + mesh.weight_starts[vertex],
                      *end = mesh.weights + mesh.weight_starts[vertex + 1];
    Affine<Doubles> sum = joints[2 * size_t(slot->joint)] * Doubles(slot->weight);
    while (++slot != end) sum = sum + joints[2 * size_t(slot->joint)] * Doubles(slot->weight);
    return sum;
}

/// Writes some vertices' played positions on half of the block, and any normals.
BW_INLINE void skin_vertices(const PlayTask& task, size_t half, size_t first, size_t count, Vec3<Doubles>* positions) {
    const TileMesh& mesh = task.mesh;
    const auto* joints = reinterpret_cast<const Affine<Doubles>*>(task.joints) + half;
    for (size_t vertex = first; vertex < first + count; ++vertex) {
        const Affine<Doubles> blend = blend_joints(mesh, joints, vertex);
        const auto shaped = [&](const Vec3f* at_rest, size_t which) {
            Vec3<Doubles> sum = as<Doubles>(as<double>(at_rest[vertex]));
            if (mesh.offset_count > 0)
                sum += widened_vector(task.scratch + 3 * (2 * vertex + which) * lanes + half * half_lanes);
            return sum;
        };
        positions[vertex - first] = blend * shaped(mesh.positions, 0);
        if (task.normals != nullptr)
            store_narrowed(blend.linear * shaped(mesh.normals, 1),
                           task.normals + 3 * vertex * lanes + half * half_lanes);
    }
}

void play_half(const PlayTask task, size_t half) {
    const size_t first_lane = half * half_lanes;
    Doubles squares(0.0);
    Vec3<Doubles> low = as<Doubles>(Vec3d{1e300, 1e300, 1e300}), high = low * Doubles(-1.0);
    for (size_t first = 0; first < task.mesh.count; first += stage_length) {
        const size_t count = stage_from(first, task.mesh.count);
        Vec3<Doubles> positions[stage_length];
        skin_vertices(task, half, first, count, positions);
        for (size_t vertex = first; vertex < first + count; ++vertex) {
            const size_t at = 3 * vertex * lanes + first_lane;
            const Vec3<Doubles>& position = positions[vertex - first];
            const Vec3<Doubles> gap =
                position - (task.source != nullptr ? widened_vector(task.source + at) : Vec3<Doubles>::zero());
            if (task.gaps != nullptr) store_narrowed(gap, task.gaps + at);
            if (vertex >= task.own) continue;

            const Doubles square = squared(gap) * Doubles(mm_per_unit * mm_per_unit);
            store_narrowed(square, task.gaps_mm + vertex * lanes + first_lane);
            squares += square;
            low = {min(low.x, position.x), min(low.y, position.y), min(low.z, position.z)};
            high = {max(high.x, position.x), max(high.y, position.y), max(high.z, position.z)};
        }
    }
    squares.store_unaligned(task.figures->squares + first_lane);
    store_half(low, first_lane, task.figures->low);
    store_half(high, first_lane, task.figures->high);
}

/// Takes the roots of the squared gaps, and finds the largest.
void find_worst(const PlayTask task) {
    Lanes *gaps = reinterpret_cast<Lanes*>(task.gaps_mm), *worst_gaps = reinterpret_cast<Lanes*>(task.worst_gaps_mm);
    Lanes worst(0), worst_vertex(0), number(0);
    for (size_t vertex = 0; vertex < task.own; ++vertex, number += Lanes(1)) {
        const Lanes gap = gaps[vertex] = sqrt(gaps[vertex]);
        worst_gaps[vertex] = max(worst_gaps[vertex], gap);
        worst_vertex = select(gap > worst, number, worst_vertex);
        worst = max(worst, gap);
    }
    worst.store_unaligned(task.figures->worst_mm);
    worst_vertex.store_unaligned(task.figures->worst_vertex);
}

/// As `MeanAngle`. A normal is as long as an area, so a float holds neither the square of a product of two nor that of
/// a tiny one. They are scaled to about one first.
struct AngleSums {
    Lanes sum = Lanes(0), weight = Lanes(0);

    BW_INLINE void add(const Vec* truths, const Vec* played, size_t count) {
        const auto size_of = [](const Vec& v) { return abs(v.x) + abs(v.y) + (abs(v.z) + Lanes(1e-37F)); };
        Lanes true_scales[stage_length], played_scales[stage_length], sizes[stage_length];
        for (size_t i = 0; i < count; ++i) {
            sizes[i] = size_of(truths[i]);
            true_scales[i] = Lanes(1) / sizes[i];
            played_scales[i] = Lanes(1) / size_of(played[i]);
        }
        Lanes sines[stage_length], cosines[stage_length];
        for (size_t i = 0; i < count; ++i) {
            const Vec a = truths[i] * true_scales[i], b = played[i] * played_scales[i];
            sizes[i] *= length(a);
            sines[i] = length(cross(a, b));
            cosines[i] = dot(a, b);
        }
        for (size_t i = 0; i < count; ++i) {
            sum += sizes[i] * angle_of(sines[i], cosines[i]);
            weight += sizes[i];
        }
    }

    BW_INLINE void store(float (&out)[2][max_lanes]) const {
        sum.store_unaligned(out[0]);
        weight.store_unaligned(out[1]);
    }
};

/// Adds a triangle's normal in the source to its corners', and returns it.
BW_INLINE Vec add_true_normal(const SurfaceTask& task, size_t triangle) {
    const uint32_t* corners = task.triangles + 3 * triangle;
    const auto* source = reinterpret_cast<const Vec*>(task.source);
    const Vec normal = cross(source[corners[1]] - source[corners[0]], source[corners[2]] - source[corners[0]]);
    for (const uint32_t corner : {corners[0], corners[1], corners[2]})
        reinterpret_cast<Vec*>(task.scratch)[corner] += normal;
    return normal;
}

/// Widens the ranges of a triangle's sides, and returns its played normal.
BW_INLINE Vec compare_sides(const SurfaceTask& task, size_t triangle) {
    const uint32_t a = task.triangles[3 * triangle], b = task.triangles[3 * triangle + 1],
                   c = task.triangles[3 * triangle + 2];
    const auto *source = reinterpret_cast<const Vec*>(task.source), *gaps = reinterpret_cast<const Vec*>(task.gaps);
    const auto widen = [&](size_t side, const Lanes& square) {
        Lanes* range = reinterpret_cast<Lanes*>(task.side_ranges) + 2 * (3 * triangle + side);
        range[0] = task.is_first_block ? square : min(range[0], square);
        range[1] = task.is_first_block ? square : max(range[1], square);
    };
    const Vec ab = source[b] - source[a], ac = source[c] - source[a];
    widen(2, squared(source[c] - source[b]));
    widen(0, squared(ac));
    widen(1, squared(ab));
    return cross(ab + (gaps[b] - gaps[a]), ac + (gaps[c] - gaps[a]));
}

} // namespace

void play_vertices(const PlayTask& task) {
    if (task.mesh.offset_count > 0) sum_shapes(task);
    play_half(task, 0);
    play_half(task, 1);
    find_worst(task);
}

void compare_surface(const SurfaceTask& given) {
    const SurfaceTask task = given; // a copy, which the stores below cannot alias
    Vec* true_normals = reinterpret_cast<Vec*>(task.scratch);
    for (size_t vertex = 0; vertex < task.vertices; ++vertex) true_normals[vertex] = Vec::zero();

    AngleSums facet, shading;
    for (size_t first = 0; first < task.own_triangles; first += stage_length) {
        const size_t count = stage_from(first, task.own_triangles);
        Vec truths[stage_length], played[stage_length];
        for (size_t i = 0; i < count; ++i) truths[i] = add_true_normal(task, first + i);
        for (size_t i = 0; i < count; ++i) played[i] = compare_sides(task, first + i);
        facet.add(truths, played, count);
    }
    for (size_t triangle = task.own_triangles; triangle < task.triangle_count; ++triangle)
        add_true_normal(task, triangle);
    for (size_t first = 0; first < task.own_vertices; first += stage_length)
        shading.add(true_normals + first, reinterpret_cast<const Vec*>(task.normals) + first,
                    stage_from(first, task.own_vertices));
    facet.store(task.figures->facet);
    shading.store(task.figures->shading);
}

} // namespace bw::cpu::BW_SIMD
