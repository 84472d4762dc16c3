// The kernel that solves weights. It sums the Gram matrices with a frame in each lane, then transposes the sums and
// solves with a point in each lane.
#include "backend/weight_step.hpp"
#include "cpu/lanes.hpp"

namespace bw::cpu::BW_SIMD {
namespace {

/// A block of frames is not reweighted unless some gap's `tail_ratio` is above this, since it would not be worth the
/// time.
constexpr float small_tail = 0.25F;

template <int N> constexpr int pairs = N*(N + 1) / 2;

/// Adds one block's products to a point's sums, for each pair of candidates.
template <int N> BW_INLINE void add_products(const Vec (&gaps)[N], Lanes (&sums)[pairs<N>]) {
    static_assert(N % 2 == 0);
#pragma GCC unroll 8
    for (int i = 0; i < N; i += 2) { // two rows at a time, to halve the loads
        const Vec a = gaps[i], b = gaps[i + 1];
        Lanes* row_a = sums + i * (i + 1) / 2;
        Lanes* row_b = row_a + i + 1;
#pragma GCC unroll 16
        for (int j = 0; j <= i; ++j) {
            const Vec other = gaps[j];
            row_a[j] = row_a[j] + a.x * other.x + a.y * other.y + a.z * other.z;
            row_b[j] = row_b[j] + b.x * other.x + b.y * other.y + b.z * other.z;
        }
        row_b[i + 1] = row_b[i + 1] + b.x * b.x + b.y * b.y + b.z * b.z;
    }
}

/// Each row's sum, in that row's lane.
BW_INLINE Lanes sums_of(const Lanes (&rows)[lanes]) {
    if constexpr (lanes <= 8) return xsimd::haddp(rows);
    float sums[lanes]; // xsimd 8.1's shuffles for AVX-512 leave the rows in the order 0 1 4 5 2 3 6 7
    for (size_t row = 0; row < lanes; ++row) sums[row] = sum_of(rows[row]);
    return Lanes::load_unaligned(sums);
}

template <int N> void sum_grams(const FitView& fit, const WeightTask& task, Lanes (&gram)[N][N]) {
    Lanes sums[lanes][pairs<N>];
    const Pose* poses[lanes][N];
    for (size_t p = 0; p < lanes; ++p) {
        for (Lanes& sum : sums[p]) sum = Lanes(0);
        for (int c = 0; c < N && p < task.count; ++c)
            poses[p][c] = poses_of(fit.poses, fit, task.candidates[p].bones[c]);
    }

    // Block by block: neighbouring points share most of their bones, whose poses then stay in the cache.
    const float normal_length = task.normal_length;
    for (size_t block = 0; block < fit.blocks; ++block) {
        for (size_t p = 0; p < task.count; ++p) {
            const size_t point = task.points[p];
            Vec gaps[N];
            const Vec rest = as<Lanes>(fit.rest[point]);
            const Vec target = path_at(fit.paths, fit, point, block);
#pragma GCC unroll 16
            for (int c = 0; c < N; ++c) gaps[c] = poses[p][c][block] * rest - target;
            if (task.tail_weight > 0) reweight_tail(task.candidates[p].weights, task.tail_weight, small_tail, gaps);
            add_products(gaps, sums[p]);
            if (normal_length == 0) continue;

            const Vec normal = as<Lanes>(fit.rest_normals[point] * normal_length);
            const Vec target_normal = path_at(fit.normal_paths, fit, point, block) * Lanes(normal_length);
            for (int c = 0; c < N; ++c) gaps[c] = poses[p][c][block].linear * normal - target_normal;
            add_products(gaps, sums[p]);
        }
    }

    const Lanes per_frame(1 / float(fit.frames));
    for (int i = 0, pair = 0; i < N; ++i) {
        for (int j = 0; j <= i; ++j, ++pair) {
            Lanes of_points[lanes];
            for (size_t p = 0; p < lanes; ++p) of_points[p] = sums[p][pair];
            gram[i][j] = sums_of(of_points) * per_frame;
        }
    }
}

/// `value(candidates)` of each point, in its lane. Spare lanes repeat the first point.
template <class Value> BW_INLINE Lanes across_points(const WeightTask& task, const Value& value) {
    float values[lanes];
    for (size_t p = 0; p < lanes; ++p) values[p] = float(value(task.candidates[p < task.count ? p : 0]));
    return Lanes::load_unaligned(values);
}

template <int N> void build_problem(const FitView& fit, const WeightTask& task, SimplexProblem<Lanes, N>& problem) {
    sum_grams(fit, task, problem.gram);

    const Lanes count = across_points(task, [](const Candidates& c) { return c.count; });
    const Lanes own = across_points(task, [](const Candidates& c) { return c.own; });
    Lanes prior[N];
    for (int i = 0; i < N; ++i) prior[i] = across_points(task, [i](const Candidates& c) { return c.prior[i]; });
    set_prior(problem, count, own, prior, task.smoothness);
}

void write_out(const WeightTask& task, int candidate, const Lanes& values) {
    float of_points[lanes];
    values.store_unaligned(of_points);
    for (size_t p = 0; p < task.count; ++p) task.out[p][candidate] = of_points[p];
}

template <int N> SimplexSolution<Lanes, N> solve(const SimplexProblem<Lanes, N>& problem, const SimplexLimits& limits) {
    return solve_simplex(problem, limits);
}

template <int N> void solve_weights(const FitView& fit, const WeightTask& task) {
    SimplexProblem<Lanes, N> problem;
    build_problem(fit, task, problem);
    const SimplexSolution<Lanes, N> solution = solve(problem, task.limits);
    if (!task.losses) {
        for (int i = 0; i < N; ++i) write_out(task, i, solution.weights[i]);
        return;
    }
    for (int i = 0; i < N && any(problem.warm_start[i] > Lanes(0)); ++i) {
        const Lanes usable = problem.usable[i];
        problem.usable[i] = Lanes(0);
        write_out(task, i, solve(problem, task.limits).error - solution.error);
        problem.usable[i] = usable;
    }
}

} // namespace

void solve_weights(const FitView& fit, const WeightTask& task) {
    if (task.width <= 4) solve_weights<4>(fit, task);
    else if (task.width <= 6) solve_weights<6>(fit, task);
    else if (task.width <= 8) solve_weights<8>(fit, task);
    else if (task.width <= 12) solve_weights<12>(fit, task);
    else solve_weights<max_candidates>(fit, task);
}

} // namespace bw::cpu::BW_SIMD
