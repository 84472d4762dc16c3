// The arithmetic of one point's weights and rest offset, around the solve in backend/simplex.hpp.
//
// Since weights sum to one, a point's gap is the weighted sum of the gaps that it would have with each bone alone. The
// Gram matrix is built from those small vectors, so there is no cancellation however good the fit is.
#pragma once

#include "backend/objective.hpp"
#include "backend/simplex.hpp"
#include "backend/step_data.hpp"
#include "model/influences.hpp"

namespace bw {

/// Returns the bone's index among the candidates, after adding it if it is new. Returns `limit` if there is no room.
BW_INLINE int find_or_add(Candidates& candidates, uint32_t bone, int limit) {
    for (int i = 0; i < candidates.count; ++i)
        if (candidates.bones[i] == bone) return i;
    if (candidates.count == limit) return limit;
    candidates.bones[candidates.count] = bone;
    return candidates.count++;
}

/// Where a point's candidates come from.
struct CandidateSources {
    const Influence* own;
    size_t own_count;
    const Influence* neighbour_mean; ///< the neighbours' mean weights, the heaviest first
    size_t neighbour_mean_count;
    const uint32_t* trials; ///< for the point's heaviest bone
    uint32_t trial_count;
    uint32_t first_trial;
};

/// A point's own bones, then its neighbours', then bones on trial, up to `limit`.
BW_INLINE Candidates choose_candidates(const CandidateSources& from, int influences, int limit) {
    Candidates candidates{};
    for (size_t k = 0; k < from.own_count && from.own[k].weight != 0 && candidates.count < limit; ++k) {
        candidates.bones[candidates.count] = from.own[k].bone;
        candidates.weights[candidates.count++] = from.own[k].weight;
    }
    candidates.own = candidates.count < influences ? candidates.count : influences;

    for (size_t k = 0; k < from.neighbour_mean_count; ++k)
        if (const int place = find_or_add(candidates, from.neighbour_mean[k].bone, limit); place < limit)
            candidates.prior[place] = from.neighbour_mean[k].weight;
    for (uint32_t i = 0; i < from.trial_count && candidates.count < limit; ++i)
        find_or_add(candidates, from.trials[(from.first_trial + i) % from.trial_count], limit);
    return candidates;
}

/// Sets the flags and adds the smoothness term, once the Gram matrix is filled. The arguments are as in `Candidates`.
template <class T, int N>
BW_INLINE void set_prior(SimplexProblem<T, N>& problem, const T& count, const T& own, const T (&prior)[N],
                         float smoothness) {
    T prior_squared(0);
    for (int i = 0; i < N; ++i) {
        problem.usable[i] = select(T(float(i)) < count, T(1), T(0));
        problem.warm_start[i] = select(T(float(i)) < own, T(1), T(0));
        prior_squared += prior[i] * prior[i];
    }

    // Where weights sum to one, |w - prior|^2 is a quadratic form too.
    BW_UNROLL
    for (int i = 0; i < N; ++i)
        for (int j = 0; j <= i; ++j)
            problem.gram[i][j] += T(smoothness) * (T(i == j ? 1.0F : 0.0F) + prior_squared - prior[i] - prior[j]);
}

/// Fills a point's slots from a weight for each candidate, of which at most `width` are above zero.
BW_INLINE void write_weights(const Candidates& candidates, const float* weights, uint32_t rounding, Influence* slots,
                             size_t width) {
    Influence chosen[max_candidates + 1];
    size_t used = 0;
    for (int i = 0; i < candidates.count; ++i) {
        chosen[used] = {candidates.bones[i], weights[i]};
        used += size_t(weights[i] > 0);
    }
    sort_by_weight(chosen, used);
    for (size_t k = 0; k < width; ++k) slots[k] = k < used ? chosen[k] : Influence{};
    if (rounding != 0) round_weights(slots, width, rounding);
}

/// The sums over the frames that make a `Residual`.
template <class T> struct ResidualSums {
    T error = T(0), worst = T(0);
    Vec3<T> rhs = Vec3<T>::zero(), diagonal = Vec3<T>::zero(), off_diagonal = Vec3<T>::zero();

    BW_INLINE void add(const Mat3<T>& blend, const Vec3<T>& gap) {
        const Vec3<T>&x = blend.x, &y = blend.y, &z = blend.z;
        error += squared(gap);
        worst = larger(worst, squared(gap));
        rhs += {dot(x, gap), dot(y, gap), dot(z, gap)};
        diagonal += {dot(x, x), dot(y, y), dot(z, z)};
        off_diagonal += {dot(y, z), dot(z, x), dot(x, y)};
    }
};

BW_INLINE Residual mean_of(const ResidualSums<float>& sums, size_t frames) {
    const float per_frame = 1 / float(frames);
    const Vec3f d = sums.diagonal * per_frame, m = sums.off_diagonal * per_frame;
    return {
        sums.error * per_frame, sums.worst, sums.rhs * per_frame, {{d.x, m.z, m.y}, {m.z, d.y, m.x}, {m.y, m.x, d.z}}};
}

/// A point's rest offset, by least squares with a pull towards its neighbours' mean.
BW_INLINE Vec3f best_offset(const Vec3f* offsets, size_t point, const uint32_t* neighbours, size_t neighbour_count,
                            const Residual& residual, float spacing, float rest_stiffness) {
    constexpr float least_pull = 1e-3F; // bones that cancel each other can make the system singular
    Vec3f to_neighbours = Vec3f::zero();
    for (size_t i = 0; i < neighbour_count; ++i) to_neighbours += offsets[neighbours[i]] - offsets[point];
    to_neighbours = to_neighbours * ratio(1.0F, float(neighbour_count));

    // The equations are divided by one plus the pull towards the neighbours, which is huge where points lie close
    // together.
    const float frames_weight = ratio(spacing, spacing * (1 + least_pull) + rest_stiffness);
    const float neighbours_weight = 1 - frames_weight;
    const Mat3<float> system = residual.gram * frames_weight + Mat3<float>::diagonal(neighbours_weight);
    return offsets[point] + inverse(system) * (residual.rhs * frames_weight + to_neighbours * neighbours_weight);
}

} // namespace bw
