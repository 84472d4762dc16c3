// The kernel that solves weights. It sums the Gram matrices with a frame in each lane, then transposes the sums and
// solves with a point in each lane.
#include <utility>

#include "backend/weight_step.hpp"
#include "cpu/lanes.hpp"

namespace bw::cpu::BW_SIMD {
namespace {

/// A block of frames is not reweighted unless some gap's `tail_ratio` is above this, since it would not be worth the
/// time.
constexpr float small_tail = 0.25F;

template <int N> constexpr int pairs = N*(N + 1) / 2;

/// A point's gaps to its candidates are held for this many blocks at a time. The candidates' poses on those then stay
/// in the first cache from one point to the next, which has mostly the same bones.
constexpr size_t blocks_at_once = 32 / lanes;

/// The sums of this many pairs of candidates stay in registers while those gaps are read.
constexpr int pairs_at_once = 12;

/// Pairs are numbered through the rows of the Gram matrix's lower triangle.
BW_INLINE constexpr int row_of_pair(int pair) {
    int row = 0;
    while ((row + 1) * (row + 2) / 2 <= pair) ++row;
    return row;
}

/// `gaps` is one coordinate of the first candidate's gap.
template <int pair> BW_INLINE Lanes product(const Lanes* gaps) {
    constexpr size_t i = row_of_pair(pair), j = pair - i * (i + 1) / 2;
    return gaps[3 * i] * gaps[3 * j];
}

/// Adds the products of the gaps to the sums of the pairs from `first` on, or with `are_first` sets those.
template <int first, int N, int... offsets>
BW_INLINE void add_products(const Vec (*gaps)[N], size_t count, bool are_first, Lanes* sums,
                            std::integer_sequence<int, offsets...> /*offsets*/) {
    Lanes held[] = {(are_first ? Lanes(0) : sums[first + offsets])...};
    for (size_t i = 0; i < count; ++i) {
        const auto* coordinates = reinterpret_cast<const Lanes*>(gaps[i]);
#pragma GCC unroll 1
        for (int axis = 0; axis < 3; ++axis) ((held[offsets] += product<first + offsets>(coordinates + axis)), ...);
    }
    ((sums[first + offsets] = held[offsets]), ...);
}

template <int first, int N>
BW_INLINE void add_products(const Vec (*gaps)[N], size_t count, bool are_first, Lanes* sums) {
    constexpr int taken = pairs<N> - first < pairs_at_once ? pairs<N> - first : pairs_at_once;
    add_products<first>(gaps, count, are_first, sums, std::make_integer_sequence<int, taken>());
    if constexpr (first + taken < pairs<N>) add_products<first + taken>(gaps, count, are_first, sums);
}

/// Writes the gaps that a point would have with each candidate alone: for each block those of its position, and then
/// any of its normal. Returns how many sets that makes.
template <int N>
BW_INLINE size_t find_gaps(const FitView& fit, const WeightTask& task, size_t index, size_t first_block, size_t blocks,
                           Vec (*gaps)[N]) {
    const size_t point = task.points[index], sets = task.normal_length > 0 ? 2 : 1;
    const Candidates& candidates = task.candidates[index];
    const Vec rest = as<Lanes>(fit.rest[point]);
    for (size_t i = 0; i < blocks; ++i) {
        Vec target = path_at(fit.paths, fit, point, first_block + i); // GCC would copy a constant one piece by piece
        const Pose* poses = poses_of(fit.poses, fit, 0) + first_block + i;
        BW_UNROLL
        for (int c = 0; c < N; ++c) gaps[sets * i][c] = poses[candidates.bones[c] * fit.blocks] * rest - target;
    }
    for (size_t i = 0; i < blocks && task.tail_weight > 0; ++i)
        reweight_tail(candidates.weights, task.tail_weight, small_tail, gaps[sets * i]);
    for (size_t i = 0; i < blocks && sets == 2; ++i) {
        const Vec normal = as<Lanes>(fit.rest_normals[point] * task.normal_length);
        const Vec target = path_at(fit.normal_paths, fit, point, first_block + i) * Lanes(task.normal_length);
        for (int c = 0; c < N; ++c)
            gaps[2 * i + 1][c] =
                poses_of(fit.poses, fit, candidates.bones[c])[first_block + i].linear * normal - target;
    }
    return sets * blocks;
}

/// Each row's sum, in that row's lane.
BW_INLINE Lanes sums_of(const Lanes (&rows)[lanes]) {
    if constexpr (lanes <= 8) return xsimd::haddp(rows);
    float sums[lanes]; // xsimd 8.1's shuffles for AVX-512 leave the rows in the order 0 1 4 5 2 3 6 7
    for (size_t row = 0; row < lanes; ++row) sums[row] = sum_of(rows[row]);
    return Lanes::load_unaligned(sums);
}

template <int N> void sum_grams(const FitView fit, const WeightTask task, Lanes (&gram)[N][N]) {
    Lanes sums[lanes][pairs<N>];
    for (size_t p = task.count; p < lanes; ++p)
        for (Lanes& sum : sums[p]) sum = Lanes(0);
    for (size_t block = 0; block < fit.blocks; block += blocks_at_once) {
        const size_t blocks = fit.blocks - block < blocks_at_once ? fit.blocks - block : blocks_at_once;
        for (size_t p = 0; p < task.count; ++p) {
            Vec gaps[2 * blocks_at_once][N];
            const size_t count = find_gaps(fit, task, p, block, blocks, gaps);
            add_products<0>(gaps, count, block == 0, sums[p]);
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

void write_losses(const WeightTask& task, int candidate, const Lanes& losses) {
    float of_points[lanes];
    losses.store_unaligned(of_points);
    for (size_t p = 0; p < task.count; ++p) task.out[p][candidate].weight = of_points[p];
}

/// As `write_weights`, which has a branch to mispredict for each step of its sort.
template <int N> void write_sorted(const WeightTask& task, const Lanes (&solved)[N]) {
    Lanes weights[N];
    for (int i = 0; i < N; ++i) weights[i] = select(solved[i] > Lanes(0), solved[i], Lanes(0));
    float numbers[N][lanes], ranks[N][lanes];
    BW_UNROLL
    for (int i = 0; i < N; ++i) {
        Lanes rank(0);
        BW_UNROLL
        for (int j = 0; j < N; ++j)
            rank += select(j < i ? weights[j] >= weights[i] : weights[j] > weights[i], Lanes(1), Lanes(0));
        rank.store_unaligned(ranks[i]);
        weights[i].store_unaligned(numbers[i]);
    }
    for (size_t p = 0; p < task.count; ++p)
        for (int i = 0; i < N; ++i)
            task.out[p][int(ranks[i][p])] = {task.candidates[p].bones[i] * uint32_t(numbers[i][p] > 0), numbers[i][p]};
}

template <int N> SimplexSolution<Lanes, N> solve(const SimplexProblem<Lanes, N>& problem, const SimplexLimits& limits) {
    return solve_simplex(problem, limits);
}

template <int N> void solve_weights(const FitView& fit, const WeightTask& task) {
    SimplexProblem<Lanes, N> problem;
    build_problem(fit, task, problem);
    const SimplexSolution<Lanes, N> solution = solve(problem, task.limits);
    if (!task.losses) return write_sorted(task, solution.weights);
    for (int i = 0; i < N && any(problem.warm_start[i] > Lanes(0)); ++i) {
        const Lanes usable = problem.usable[i];
        problem.usable[i] = Lanes(0);
        write_losses(task, i, solve(problem, task.limits).error - solution.error);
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
