// The arithmetic of one point's weights and rest offset, around the solve in backend/simplex.hpp.
//
// Since weights sum to one, a point's gap is the weighted sum of its gaps to each bone alone. Their Gram
// matrix is built from those small differences, so nothing cancels however good the fit is.
#pragma once

#include "backend/objective.hpp"
#include "backend/simplex.hpp"
#include "backend/step_data.hpp"
#include "model/influences.hpp"

namespace bw {

/// The bone's place among the candidates, where it is added if there is room; `limit` if there is none.
BW_INLINE int place_of(Candidates& candidates, uint32_t bone, int limit) {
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
    const Influence* around; ///< the neighbours' mean weights, the heaviest first
    size_t around_count;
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

    for (size_t k = 0; k < from.around_count; ++k)
        if (const int place = place_of(candidates, from.around[k].bone, limit); place < limit)
            candidates.prior[place] = from.around[k].weight;
    for (uint32_t i = 0; i < from.trial_count && candidates.count < limit; ++i)
        place_of(candidates, from.trials[(from.first_trial + i) % from.trial_count], limit);
    return candidates;
}

/// Completes a problem that has its Gram matrix. The arguments are as in `Candidates`.
template <class T, int N>
BW_INLINE void set_prior(SimplexProblem<T, N>& problem, const T& count, const T& own, const T (&prior)[N],
                         float smoothness) {
    T prior_squared(0);
    for (int i = 0; i < N; ++i) {
        problem.usable[i] = select(T(float(i)) < count, T(1), T(0));
        problem.start[i] = select(T(float(i)) < own, T(1), T(0));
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
    Vec3<T> pull = Vec3<T>::zero(), diagonal = Vec3<T>::zero(), mixed = Vec3<T>::zero();

    BW_INLINE void add(const Mat3<T>& blend, const Vec3<T>& gap) {
        const Vec3<T>&x = blend.x, &y = blend.y, &z = blend.z;
        error += squared(gap);
        worst = larger(worst, squared(gap));
        pull += {dot(x, gap), dot(y, gap), dot(z, gap)};
        diagonal += {dot(x, x), dot(y, y), dot(z, z)};
        mixed += {dot(y, z), dot(z, x), dot(x, y)};
    }
};

BW_INLINE Residual mean_of(const ResidualSums<float>& sums, size_t frames) {
    const float per_frame = 1 / float(frames);
    const Vec3f d = sums.diagonal * per_frame, m = sums.mixed * per_frame;
    return {
        sums.error * per_frame, sums.worst, sums.pull * per_frame, {{d.x, m.z, m.y}, {m.z, d.y, m.x}, {m.y, m.x, d.z}}};
}

/// A point's rest offset, by least squares with a pull towards its neighbours' mean.
BW_INLINE Vec3f best_offset(const Vec3f* offsets, size_t point, const uint32_t* neighbours, size_t neighbour_count,
                            const Residual& residual, float spacing, float rest_stiffness) {
    constexpr float least_pull = 1e-3F; // bones that cancel each other leave a direction that no frame feels
    Vec3f to_neighbours = Vec3f::zero();
    for (size_t i = 0; i < neighbour_count; ++i) to_neighbours += offsets[neighbours[i]] - offsets[point];
    to_neighbours = to_neighbours * ratio(1.0F, float(neighbour_count));

    // Divided through by 1 + pull, which is huge where points lie close together.
    const float frames_share = ratio(spacing, spacing * (1 + least_pull) + rest_stiffness);
    const float neighbours_share = 1 - frames_share;
    const Mat3<float> system = residual.stiffness * frames_share + Mat3<float>::diagonal(neighbours_share);
    return offsets[point] + inverse(system) * (residual.pull * frames_share + to_neighbours * neighbours_share);
}

} // namespace bw
