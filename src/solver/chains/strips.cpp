#include "solver/chains/strips.hpp"

#include <functional>
#include <utility>

#include "core/random.hpp"
#include "core/statistics.hpp"
#include "core/subsampling.hpp"

namespace bw {
namespace {

/// A strand that stands for some others.
struct WeightedStrand {
    StrandEnds ends;
    float weight;
};

struct StripCentres {
    std::vector<StrandEnds> centres; ///< those that lie on the plane first
    size_t on_plane = 0;
    double cost = INFINITY;
};

StrandEnds mirrored(const StrandEnds& ends, const MirrorPlane& plane) {
    return {plane.image_of(ends.root), plane.image_of(ends.tip)};
}

float offset_from(const MirrorPlane& plane, const StrandEnds& ends) {
    return plane.offset_of(ends.root) + plane.offset_of(ends.tip);
}

template <class Item, class Centre>
size_t nearest_strip(const std::vector<Item>& items, const StrandEnds& ends, const Centre& centre_of) {
    return size_t(std::ranges::min_element(
                      items, {}, [&](const Item& item) { return squared(std::invoke(centre_of, item) - ends); }) -
                  items.begin());
}

/// Each further centre is a strand that is drawn by its squared distance from the others (k-means++).
std::vector<StrandEnds> first_centres(std::span<const WeightedStrand> strands, size_t count, Random& random) {
    std::vector<StrandEnds> centres;
    std::vector<float> distances(strands.size(), 100);
    std::vector<double> sums(strands.size());
    while (centres.size() < count) {
        double sum = 0;
        for (size_t i = 0; i < strands.size(); ++i) sums[i] = sum += strands[i].weight * distances[i];
        if (!(sum > 0)) break;
        const auto drawn = size_t(std::ranges::lower_bound(sums, random.between(0, 1) * sum) - sums.begin());
        centres.push_back(strands[std::min(drawn, strands.size() - 1)].ends);
        for (size_t i = 0; i < strands.size(); ++i)
            distances[i] = std::min(distances[i], squared(strands[i].ends - centres.back()));
    }
    return centres;
}

/// Lloyd's algorithm.
void relax_centres(StripCentres& found, std::span<const WeightedStrand> strands,
                   const std::optional<MirrorPlane>& plane) {
    constexpr int most_rounds = 40;
    for (int round = 0; round < most_rounds; ++round) {
        for (size_t i = 0; i < found.on_plane && plane; ++i)
            found.centres[i] = (found.centres[i] + mirrored(found.centres[i], *plane)) * 0.5F;
        std::vector<WeightedStrand> sums(found.centres.size());
        double cost = 0;
        for (const auto& [ends, weight] : strands) {
            const size_t nearest = nearest_strip(found.centres, ends, std::identity());
            sums[nearest] = {sums[nearest].ends + ends * weight, sums[nearest].weight + weight};
            cost += weight * squared(found.centres[nearest] - ends);
        }
        if (!(cost < std::exchange(found.cost, cost)) || round + 1 == most_rounds) return;
        for (size_t i = 0; i < sums.size(); ++i)
            if (sums[i].weight > 0) found.centres[i] = sums[i].ends * (1 / sums[i].weight);
    }
}

/// With a plane, the strands and the centres are all on its left, and a centre that is off it counts twice.
StripCentres best_centres(std::span<const WeightedStrand> strands, size_t count,
                          const std::optional<MirrorPlane>& plane) {
    constexpr size_t most_on_plane = 3;
    const size_t tries = std::clamp<size_t>(160 / count, 1, 12);
    Random random(1);
    StripCentres best;
    for (size_t on_plane = plane ? count % 2 : 0; on_plane <= (plane ? std::min(count, most_on_plane) : 0);
         on_plane += 2) {
        for (size_t i = 0; i < tries; ++i) {
            StripCentres tried{first_centres(strands, plane ? (count + on_plane) / 2 : count, random)};
            tried.on_plane = std::min(on_plane, tried.centres.size());
            if (plane)
                std::ranges::stable_sort(tried.centres, {},
                                         [&](const StrandEnds& ends) { return offset_from(*plane, ends); });
            relax_centres(tried, strands, plane);
            if (best.centres.empty() || tried.cost < best.cost) best = std::move(tried);
        }
    }
    return best;
}

} // namespace

std::vector<Strip> cut_strips(std::span<const StrandPoint> points, size_t count,
                              const std::optional<MirrorPlane>& plane) {
    std::vector<uint32_t> loose = first_indices(points.size());
    std::erase_if(loose, [&](uint32_t point) { return points[point].is_held(); });
    std::vector<WeightedStrand> strands;
    for (const uint32_t i : scattered(loose.size(), 512 + 16 * count)) {
        const StrandEnds ends = ends_of(points[loose[i]]);
        strands.push_back(
            {plane && offset_from(*plane, ends) < 0 ? mirrored(ends, *plane) : ends, points[loose[i]].importance});
    }

    const StripCentres found = best_centres(strands, count, plane);
    std::vector<Strip> strips;
    for (size_t i = 0; i < found.centres.size(); ++i) {
        const bool is_pair = plane && i >= found.on_plane;
        strips.push_back({found.centres[i], is_pair ? Side::left : Side::none});
        if (is_pair) strips.push_back({mirrored(found.centres[i], *plane), Side::right});
    }
    for (const uint32_t point : loose)
        strips[nearest_strip(strips, ends_of(points[point]), &Strip::centre)].points.push_back(point);

    std::vector<Strip> used;
    for (size_t i = 0; i < strips.size(); ++i) {
        const size_t image = strips[i].side == Side::left ? i + 1 : strips[i].side == Side::right ? i - 1 : i;
        if (!strips[i].points.empty() || !strips[image].points.empty()) used.push_back(strips[i]);
    }
    return used;
}

} // namespace bw
