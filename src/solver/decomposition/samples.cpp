#include "solver/decomposition/samples.hpp"

#include "solver/decomposition/rigid_parts.hpp"
#include "solver/decomposition/trajectory_features.hpp"

namespace bw {
namespace {

/// Far from the mesh, a float's rounding is as large as the mesh's own gaps, and bones would be spent on it. Such a
/// point still gets a bone, since with none its gap is huge.
void discount_far_points(Surface& surface, std::span<const TrajectoryFeatures> features, Threads& threads) {
    constexpr float coarse_from = 300; // in unit space
    std::atomic<bool> any_far = false;
    threads.each(features.size(), 1 << 14, [&](size_t point) {
        const float distance = features[point].abs().maxCoeff() / coarse_from;
        if (distance <= 1) return;
        surface.importance[point] *= std::max(least_importance, std::pow(distance, -4.0F));
        any_far.store(true, std::memory_order_relaxed);
    });
    surface.has_importance = surface.has_importance || any_far;
}

} // namespace

Samples describe_surface(Motion& motion, const Lists& faces, std::span<const float> importance, size_t most_bones,
                         const Machine& machine, const Progress& progress, const KeptApart& kept_apart) {
    Samples samples;
    samples.features = trajectory_features(motion, machine.backend.passes());
    progress.report(0.3);
    samples.surface = weld(motion.frames, motion.space.scale, faces, samples.features, machine, kept_apart);
    if (!importance.empty()) apply_importance(samples.surface, importance);
    discount_far_points(samples.surface, samples.features, machine.threads);
    balance_features(samples.features, motion.exact_error, machine.threads);

    progress.report(0.9);
    samples.shells = find_shells(samples.surface.neighbours, machine.threads);
    if (samples.shells.count > most_shells(0))
        if (auto joined = join_rigid_shells(samples.shells, most_shells(most_bones), samples.surface, motion))
            samples.shells = std::move(*joined);
    return samples;
}

void take_samples(Samples& samples, size_t bones, const Schedule& schedule, Threads& threads,
                  const Progress& progress) {
    const Surface& surface = samples.surface;
    const bool as_one = samples.shells.count > most_shells(bones);
    const Shells one{std::vector<uint32_t>(as_one ? surface.size() : 0), 1};
    const Shells& shells = as_one ? one : samples.shells;
    Sampler sampler(surface, samples.features, shells, threads);
    samples.coarse = sampler.sample(schedule.coarse_points);
    progress.report(0.5);
    samples.fine =
        schedule.fine_points >= surface.size() ? whole_sample(surface) : sampler.sample(schedule.fine_points);
    samples.coarse_features.clear();
    samples.coarse_shells = {{}, shells.count};
    for (const uint32_t point : samples.coarse.points) {
        samples.coarse_features.push_back(samples.features[point]);
        samples.coarse_shells.of_point.push_back(shells.of_point[point]);
    }
}

Samples coarse_sample_alone(const Samples& samples) {
    const Surface& whole = samples.surface;
    const Sample& coarse = samples.coarse;
    Samples alone; // member by member: if a nested initialiser throws, GCC 12 frees the earlier members twice
    alone.coarse_features = samples.coarse_features;
    alone.coarse_shells = samples.coarse_shells;
    alone.coarse.points = first_indices(coarse.size());
    alone.coarse.importance = coarse.importance;
    alone.coarse.neighbours = coarse.neighbours;
    Surface& surface = alone.surface;
    for (const uint32_t point : coarse.points) surface.vertex_of_point.push_back(whole.vertex_of_point[point]);
    for (const uint32_t point : coarse.points) {
        for (const uint32_t neighbour : whole.neighbours[point]) {
            surface.neighbours.items.push_back(uint32_t(surface.size()));
            surface.vertex_of_point.push_back(whole.vertex_of_point[neighbour]);
        }
        surface.neighbours.close_list();
    }
    surface.neighbours.starts.resize(surface.size() + 1, surface.neighbours.starts.back());
    return alone;
}

} // namespace bw
