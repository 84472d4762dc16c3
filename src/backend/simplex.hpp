// Solves one vertex's weights: minimises `w' G w` over weights that are never negative, sum to one, and of which only a
// few are not zero.
//
// Scaled by 1 / (w' G w), the weights are the solution of a non-negative least-squares (NNLS) problem. The bones are
// chosen by stepwise regression on that problem, with the sweep operator (Goodnight 1979). Every branch is a `select`,
// so that a SIMD batch solves one vertex in each lane.
#pragma once

#include "core/math.hpp"
#include "core/unroll.hpp"

namespace bw {

/// A problem with N candidate bones. Flags are stored as numbers: one or zero.
template <class T, int N> struct SimplexProblem {
    T gram[N][N];    ///< symmetric; only `gram[i][j]` with `j <= i` is read
    T usable[N];     ///< flags: the candidates that may be chosen, at least one
    T warm_start[N]; ///< flags: the candidates to begin with
};

struct SimplexLimits {
    int influences;     ///< the most weights that are not zero
    float least_weight; ///< a weight is zero, or at least this
    float least_gain;   ///< a further bone must lower the error by this much; above zero
};

template <class T, int N> struct SimplexSolution {
    T weights[N];
    T error;
};

namespace detail {

/// The normal equations `G u = 1`, solved for the *members*: the candidates whose weights are free to be above zero.
template <class T, int N> struct Tableau {
    T matrix[N][N]; ///< lower triangle
    T rhs[N];       ///< for a member, its unscaled weight; for another candidate, its residual
    T member[N];

    /// Adds the candidate numbered `pivot` to the members, or removes it if it is one. A pivot of -1 changes nothing.
    BW_INLINE void sweep(const T& pivot) {
        decltype(pivot == pivot) is_pivot[N];
        T column[N];
        T diagonal(0), pivot_rhs(0), leaving(0);
        BW_UNROLL
        for (int i = 0; i < N; ++i) is_pivot[i] = pivot == T(float(i));
        BW_UNROLL
        for (int i = 0; i < N; ++i) {
            column[i] = T(0);
            BW_UNROLL
            for (int j = 0; j < N; ++j)
                column[i] = select(is_pivot[j], j <= i ? matrix[i][j] : matrix[j][i], column[i]);
            diagonal = select(is_pivot[i], column[i], diagonal);
            pivot_rhs = select(is_pivot[i], rhs[i], pivot_rhs);
            leaving = select(is_pivot[i], member[i], leaving);
        }
        const auto idle = diagonal == T(0);
        const T reciprocal = select(idle, T(0), T(1) / select(idle, T(1), diagonal));

        // With the pivot's row and column cleared, and its own entry in `column` at 1 if it leaves or -1 if it joins,
        // one update of rank one gives every entry.
        BW_UNROLL
        for (int i = 0; i < N; ++i) {
            column[i] = select(is_pivot[i], T(2) * leaving - T(1), column[i]);
            const T scaled = column[i] * reciprocal;
            BW_UNROLL
            for (int j = 0; j <= i; ++j)
                matrix[i][j] = select(is_pivot[i] | is_pivot[j], T(0), matrix[i][j]) - scaled * column[j];
            rhs[i] = select(is_pivot[i], T(0), rhs[i]) - scaled * pivot_rhs;
            member[i] = select(is_pivot[i], T(1) - leaving, member[i]);
        }
    }

    /// Does what `sweep` does at a third of the cost, for a candidate that is not a member and is the same in all
    /// lanes.
    template <class Mask> BW_INLINE void bring_in(int pivot, const Mask& wanted) {
        const T reciprocal = select(wanted, T(1) / select(wanted, matrix[pivot][pivot], T(1)), T(0));
        const auto entry = [&](int i) -> T& { return i < pivot ? matrix[pivot][i] : matrix[i][pivot]; };
        T column[N];
        BW_UNROLL
        for (int i = 0; i < N; ++i) column[i] = entry(i);
        const T pivot_rhs = rhs[pivot];
        BW_UNROLL
        for (int i = 0; i < N; ++i) {
            const T scaled = column[i] * reciprocal;
            BW_UNROLL
            for (int j = 0; j <= i; ++j) matrix[i][j] -= scaled * column[j];
            rhs[i] -= scaled * pivot_rhs;
        }
        BW_UNROLL
        for (int i = 0; i < N; ++i)
            entry(i) = select(wanted, i == pivot ? T(0) - reciprocal : column[i] * reciprocal, column[i]);
        rhs[pivot] = select(wanted, pivot_rhs * reciprocal, pivot_rhs);
        member[pivot] = select(wanted, T(1), T(0));
    }
};

template <class T, int N> BW_INLINE T quadratic_form(const T (&gram)[N][N], const T (&w)[N]) {
    T sum(0);
    for (int i = 0; i < N; ++i) {
        T row = gram[i][i] * w[i] * T(0.5F);
        for (int j = 0; j < i; ++j) row += gram[i][j] * w[j];
        sum += row * w[i];
    }
    return sum * T(2);
}

/// The best solution with a single bone. The search must improve on it.
template <class T, int N> BW_INLINE SimplexSolution<T, N> best_single(const SimplexProblem<T, N>& problem) {
    SimplexSolution<T, N> best;
    best.error = T(1e30F);
    T chosen(0);
    for (int i = 0; i < N; ++i) {
        const auto better = (problem.usable[i] > T(0)) & (problem.gram[i][i] < best.error);
        best.error = select(better, problem.gram[i][i], best.error);
        chosen = select(better, T(float(i)), chosen);
    }
    for (int i = 0; i < N; ++i) best.weights[i] = select(chosen == T(float(i)), T(1), T(0));
    return best;
}

} // namespace detail

template <class T, int N>
BW_INLINE SimplexSolution<T, N> solve_simplex(const SimplexProblem<T, N>& problem, const SimplexLimits& limits) {
    constexpr float worth_trying = 2e-3F; // a bone that cannot remove this fraction of the error is not tried
    constexpr float dependent = 2e-6F;    // a pivot below this fraction of its first value is rounding error

    SimplexSolution<T, N> best = detail::best_single(problem);
    if (limits.influences == 1) return best;
    const T least_gain(limits.least_gain);
    T best_cost = best.error + least_gain;

    // Adding one to every entry leaves the minimum where it is, and keeps an exact fit from being singular.
    detail::Tableau<T, N> tableau;
    T least_pivot[N], untried[N];
    const T scale = T(1) / best_cost;
    BW_UNROLL
    for (int i = 0; i < N; ++i) {
        BW_UNROLL
        for (int j = 0; j <= i; ++j) tableau.matrix[i][j] = problem.gram[i][j] * scale + T(1);
        tableau.rhs[i] = T(1);
        tableau.member[i] = T(0);
        least_pivot[i] = tableau.matrix[i][i] * T(dependent);
        untried[i] = problem.usable[i];
    }
    BW_UNROLL
    for (int i = 0; i < N; ++i) {
        const auto joins = (problem.warm_start[i] * problem.usable[i] > T(0)) & (tableau.matrix[i][i] > least_pivot[i]);
        if (any(joins)) tableau.bring_in(i, joins);
    }

    for (int step = 0; step < 3 * N; ++step) {
        T count(0), sum(0);
        for (int i = 0; i < N; ++i) {
            count += tableau.member[i];
            sum += tableau.member[i] * tableau.rhs[i];
        }

        // Find the member to drop and the best candidate to add. A member whose weight is too small is dropped first,
        // and otherwise the one whose removal raises the error least.
        T weights[N], drop(-1), drop_rank(1e30F), add(-1), too_light(0);
        T add_gain = T(worth_trying) * sum * larger(T(1) - sum, T(0)); // the sum is 1 / (1 + the scaled error)
        const T to_weight = ratio(T(1), sum);
        BW_UNROLL
        for (int i = 0; i < N; ++i) {
            const auto is_member = tableau.member[i] > T(0);
            const T diagonal = tableau.matrix[i][i];
            const T change = ratio(tableau.rhs[i] * tableau.rhs[i], larger(diagonal, T(0) - diagonal));
            weights[i] = tableau.member[i] * tableau.rhs[i] * to_weight;

            const auto light = is_member & (weights[i] < T(limits.least_weight));
            too_light = select(light, T(1), too_light);
            const T rank = select(light, T(-1) - change, change);
            const auto drops = is_member & (rank < drop_rank);
            drop_rank = select(drops, rank, drop_rank);
            drop = select(drops, T(float(i)), drop);

            const auto adds = (untried[i] > tableau.member[i]) & (tableau.rhs[i] > T(0)) & (diagonal > least_pivot[i]) &
                              (change > add_gain);
            add_gain = select(adds, change, add_gain);
            add = select(adds, T(float(i)), add);
        }

        const auto valid = (too_light == T(0)) & (count <= T(float(limits.influences)));
        const T error = detail::quadratic_form(problem.gram, weights);
        const T cost = error + least_gain * count;
        const auto better = valid & (count > T(0)) & (cost < best_cost);
        best_cost = select(better, cost, best_cost);
        best.error = select(better, error, best.error);
        for (int i = 0; i < N; ++i) best.weights[i] = select(better, weights[i], best.weights[i]);

        const T joining = select(valid, add, T(-1));
        const T pivot = select(valid, add, drop);
        if (!any(pivot >= T(0))) break;
        for (int i = 0; i < N; ++i) untried[i] = select(joining == T(float(i)), T(0), untried[i]);
        tableau.sweep(pivot);
    }
    return best;
}

} // namespace bw
