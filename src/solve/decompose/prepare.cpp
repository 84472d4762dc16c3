#include "solve/decompose/prepare.hpp"

namespace bw {
namespace {

/// Against the most important vertex. With less, a bone on such vertices alone would be lost in the rounding.
constexpr float least_importance = 1e-3F;

/// Each vertex counts for its importance, and they count for one on average.
void weigh(Surface& surface, std::span<const float> importance) {
    const float most = std::ranges::max(importance);
    const auto share = [&](size_t vertex) { return std::max(least_importance, importance[vertex] / most); };
    double sum = 0;
    for (size_t vertex = 0; vertex < importance.size(); ++vertex) sum += share(vertex);
    std::ranges::fill(surface.copies, 0.0F);
    for (size_t vertex = 0; vertex < importance.size(); ++vertex)
        surface.copies[surface.point_of_vertex[vertex]] += share(vertex) * float(double(importance.size()) / sum);
    surface.weighed = true;
}

} // namespace

Samples describe_surface(Motion& motion, const Lists& faces, std::span<const float> importance, size_t bones,
                         Threads& threads, const Progress& progress) {
    Samples samples;
    samples.sketches = sketch_vertices(motion, threads);
    progress.report(0.3);
    samples.surface = weld(motion, faces, samples.sketches, threads);
    balance(samples.sketches, motion.exact_error);
    if (!importance.empty()) weigh(samples.surface, importance);

    // With far more shells than bones (leaves, loose points) they say nothing about where bones belong.
    progress.report(0.9);
    samples.shells = find_shells(samples.surface.neighbours);
    if (samples.shells.count > most_shells(bones)) samples.shells = {std::vector<uint32_t>(samples.surface.size()), 1};
    return samples;
}

void take_samples(Samples& samples, const Schedule& schedule, Threads& threads, const Progress& progress) {
    const Surface& surface = samples.surface;
    Sampler sampler(surface, samples.sketches, samples.shells, threads);
    samples.draft = sampler.sample(schedule.draft_points);
    progress.report(0.5);
    samples.polish =
        schedule.polish_points >= surface.size() ? whole_sample(surface) : sampler.sample(schedule.polish_points);
    samples.draft_shells.count = samples.shells.count;
    for (const uint32_t point : samples.draft.points) {
        samples.draft_sketches.push_back(samples.sketches[point]);
        samples.draft_shells.of_point.push_back(samples.shells.of_point[point]);
    }
}

Sample resample(const Samples& samples, size_t count, Threads& threads) {
    if (count >= samples.surface.size()) return whole_sample(samples.surface);
    return Sampler(samples.surface, samples.sketches, samples.shells, threads).sample(count);
}

} // namespace bw
