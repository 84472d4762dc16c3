#include "solver/decomposition/samples.hpp"

#include "solver/decomposition/trajectory_features.hpp"

namespace bw {

Samples describe_surface(Motion& motion, const Lists& faces, std::span<const float> importance, size_t bones,
                         Threads& threads, const Progress& progress) {
    Samples samples;
    samples.features = trajectory_features(motion, threads);
    progress.report(0.3);
    samples.surface = weld(motion.frames, motion.space.scale, faces, samples.features, threads);
    balance_features(samples.features, motion.exact_error);
    if (!importance.empty()) apply_importance(samples.surface, importance);

    // With far more shells than bones (leaves, loose points) they say nothing about where bones belong.
    progress.report(0.9);
    samples.shells = find_shells(samples.surface.neighbours);
    if (samples.shells.count > most_shells(bones)) samples.shells = {std::vector<uint32_t>(samples.surface.size()), 1};
    return samples;
}

void take_samples(Samples& samples, const Schedule& schedule, Threads& threads, const Progress& progress) {
    const Surface& surface = samples.surface;
    Sampler sampler(surface, samples.features, samples.shells, threads);
    samples.coarse = sampler.sample(schedule.coarse_points);
    progress.report(0.5);
    samples.fine =
        schedule.fine_points >= surface.size() ? whole_sample(surface) : sampler.sample(schedule.fine_points);
    samples.coarse_shells.count = samples.shells.count;
    for (const uint32_t point : samples.coarse.points) {
        samples.coarse_features.push_back(samples.features[point]);
        samples.coarse_shells.of_point.push_back(samples.shells.of_point[point]);
    }
}

Sample resample(const Samples& samples, size_t count, Threads& threads) {
    if (count >= samples.surface.size()) return whole_sample(samples.surface);
    return Sampler(samples.surface, samples.features, samples.shells, threads).sample(count);
}

} // namespace bw
