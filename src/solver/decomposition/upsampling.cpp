#include "solver/decomposition/upsampling.hpp"

#include <array>

namespace bw {
namespace {

/// A sample's weight falls to zero at the distance of the next one beyond these, so the blend has no steps.
constexpr size_t blended_samples = 3;

struct SampleDistance {
    float distance;
    uint32_t sample;
};

/// The nearest among the region's own sample and its neighbours. Missing ones are far away.
std::array<SampleDistance, blended_samples + 1> nearest_samples(const SampleValues& known, uint32_t region,
                                                                const Vec3f& position) {
    std::array<SampleDistance, blended_samples + 1> nearest;
    nearest.fill({100, region});
    nearest[0].distance = squared(known.rest[region] - position);
    for (const uint32_t sample : known.sample.neighbours[region]) {
        SampleDistance moving{squared(known.rest[sample] - position), sample};
        for (SampleDistance& place : nearest) {
            const bool nearer = moving.distance < place.distance;
            const SampleDistance displaced = nearer ? place : moving;
            place = nearer ? moving : place;
            moving = displaced;
        }
    }
    for (SampleDistance& found : nearest) found.distance = std::sqrt(found.distance);
    return nearest;
}

} // namespace

PointSkin upsample(const SampleValues& from, std::span<const uint32_t> points, std::span<const Vec3f> rest,
                   Threads& threads) {
    Skin skin(points.size(), size_t(candidate_count(int(from.skin.width))));
    std::vector<Vec3f> offsets(points.size());

    threads.tiles(points.size(), 256, [&](size_t begin, size_t end, unsigned) {
        WeightTally tally(from.bones);
        for (size_t i = begin; i < end; ++i) {
            const auto nearest = nearest_samples(from, from.sample.region_of_point[points[i]], rest[i]);
            const float radius = nearest.back().distance * 1.001F + 1e-9F;
            std::array<float, blended_samples> weights{};
            float sum = 0;
            for (size_t k = 0; k < blended_samples; ++k)
                sum += weights[k] =
                    (radius - nearest[k].distance) / (nearest[k].distance + nearest[1].distance * 0.5F + 1e-9F);
            for (size_t k = 0; k < blended_samples; ++k) {
                tally.add(from.skin[nearest[k].sample], weights[k] / sum);
                offsets[i] += from.offsets[nearest[k].sample] * (weights[k] / sum);
            }
            tally.take_into(skin[i]);
        }
    });
    return {std::move(skin), std::move(offsets)};
}

void upsample(const Level& from, size_t bones, std::span<const uint32_t> points, std::span<const Vec3f> rest, Fit& to,
              Threads& threads) {
    PointSkin blend =
        upsample({from.sample, from.points.rest, from.fit->skin(), from.fit->offsets(), bones}, points, rest, threads);
    to.set_skin(std::move(blend.skin));
    to.set_offsets(std::move(blend.offsets));
}

} // namespace bw
