#include "solver/decomposition/sampling.hpp"

#include <algorithm>
#include <numeric>

#include "core/faces.hpp"
#include "core/gather.hpp"
#include "core/large_array.hpp"

namespace bw {
namespace {

constexpr int halvings_of_each_shell = 3;

/// Cells at least this wide, against the widest, are halved together, so that threads have work.
constexpr float wide_enough = 0.4F;

/// There are too few cells above this many points to give each thread its own, so all read each one's features.
constexpr uint32_t large_cell = 1 << 17;

template <class Distance> uint32_t farthest(std::span<const uint32_t> ring, uint32_t centre, const Distance& distance) {
    uint32_t best = centre;
    float most = distance(centre);
    for (const uint32_t point : ring) {
        if (const float d = distance(point); d > most) {
            most = d;
            best = point;
        }
    }
    return best;
}

/// A large triangle among a point and its neighbours. Which way it faces does not matter.
NormalStencil stencil_at(uint32_t point, const Surface& surface, const Motion& motion) {
    const auto at = [&](uint32_t p) { return motion.rest[surface.vertex_of_point[p]]; };
    const std::span<const uint32_t> ring = surface.neighbours[point];
    const uint32_t a = farthest(ring, point, [&](uint32_t p) { return squared(at(p) - at(point)); });
    const uint32_t b = farthest(ring, point, [&](uint32_t p) { return squared(at(p) - at(a)); });
    const auto area = [&](uint32_t p) { return squared(cross(at(b) - at(a), at(p) - at(a))); };
    const uint32_t c = farthest(ring, point, area);

    constexpr float sliver = 1e-4F; // of the squared ratio of height to base: its normal would be noise
    const float base = squared(at(b) - at(a));
    if (area(c) <= sliver * base * base) return {0, 0, 0};
    return {surface.vertex_of_point[a], surface.vertex_of_point[b], surface.vertex_of_point[c]};
}

/// The harmonic mean of the squared distances, which the shortest edges decide: they are the first to crumple.
template <class Position>
float spacing_of(const Vec3f& centre, std::span<const uint32_t> ring, const Position& position) {
    if (ring.empty()) return 1;
    float sum = 0;
    for (const uint32_t neighbour : ring) sum += 1 / (squared(position(neighbour) - centre) + 1e-20F);
    return float(ring.size()) / sum;
}

/// For each region, those that it touches. `members(region)` gives its points.
template <class Members>
Lists touching_regions(const Sample& sample, const Members& members, const Surface& surface, Threads& threads) {
    return gather_neighbours(sample.size(), threads, [&](uint32_t region, const auto& add) {
        for (const uint32_t point : members(region))
            for (const uint32_t neighbour : surface.neighbours[point]) add(sample.region_of_point[neighbour]);
    });
}

} // namespace

Sampler::Sampler(const Surface& surface, std::span<const TrajectoryFeatures> features, const Shells& shells,
                 Threads& threads)
    : surface_(surface), features_(features), threads_(threads), cells_(shells.count) {
    Lists members = shells.count == 1 ? Lists{{0, uint32_t(surface.size())}, first_indices(surface.size())}
                                      : Lists::by_label(shells.of_point, shells.count);
    order_ = std::move(members.items);
    threads.each(cells_.size(), 16, [&](size_t i) { cells_[i] = describe(members.starts[i], members.starts[i + 1]); });
    for (int pass = 0; pass < halvings_of_each_shell; ++pass) {
        std::vector<uint32_t> all(cells_.size());
        std::iota(all.begin(), all.end(), 0U);
        halve(all);
    }
}

Sampler::Cell Sampler::describe(uint32_t begin, uint32_t end) const {
    constexpr uint32_t enough = 128; // points, to know a cell's mean and its widest axis
    Cell cell{begin, end, TrajectoryFeatures::Zero(), 0, 0};
    if (begin == end) return cell;

    const uint32_t stride = ((end - begin) / enough) | 1U;
    const TrajectoryFeatures origin = features_[order_[begin]];
    TrajectoryFeatures sum = TrajectoryFeatures::Zero(), squares = TrajectoryFeatures::Zero();
    float count = 0, importance = 0;
    for (uint32_t i = begin; i < end; i += stride, ++count) {
        const TrajectoryFeatures offset = features_[order_[i]] - origin;
        sum += offset;
        squares += offset.square();
        importance += surface_.has_importance ? surface_.importance[order_[i]] : 1;
    }
    const TrajectoryFeatures variance = squares / count - (sum / count).square();
    cell.mean = origin + sum / count;
    cell.spread = variance.sum() * float(end - begin) * (importance / count);
    variance.maxCoeff(&cell.widest);
    return cell;
}

void Sampler::halve(std::span<const uint32_t> cells) {
    const auto is_below = [&](const Cell& cell, size_t at) {
        return uint8_t(features_[order_[at]][cell.widest] < cell.mean[cell.widest]);
    };
    const auto is_large = [](const Cell& cell) { return cell.end - cell.begin > large_cell; };
    std::vector<uint8_t> below;
    for (const uint32_t index : cells) {
        const Cell& cell = cells_[index];
        if (!is_large(cell)) continue;
        below.resize(order_.size());
        threads_.each(cell.end - cell.begin, 4096,
                      [&](size_t i) { below[cell.begin + i] = is_below(cell, cell.begin + i); });
    }

    std::vector<Cell> uppers(cells.size());
    threads_.each(cells.size(), cells.size() / 64 + 1, [&](size_t i) {
        Cell& cell = cells_[cells[i]];
        const Cell whole = cell;
        uint32_t cut = whole.begin;
        for (uint32_t at = whole.begin; at < whole.end; ++at) { // a partition with no branch to mispredict
            const uint8_t goes_below = is_large(whole) ? below[at] : is_below(whole, at);
            std::swap(order_[at], order_[cut]);
            cut += goes_below;
        }
        if (cut == cell.begin || cut == cell.end) {
            uppers[i] = describe(cut, cut);
            cell.spread = 0;
        } else {
            uppers[i] = describe(cut, cell.end);
            cell = describe(cell.begin, cut);
        }
    });
    for (const Cell& upper : uppers)
        if (upper.begin < upper.end) cells_.push_back(upper);
}

uint32_t Sampler::most_central(const Cell& cell) const {
    return farthest(std::span(order_).subspan(cell.begin, cell.end - cell.begin), order_[cell.begin],
                    [&](uint32_t point) { return -(features_[point] - cell.mean).square().sum(); });
}

Sample Sampler::sample(size_t count) {
    while (cells_.size() < count) {
        const float widest = std::ranges::max_element(cells_, {}, &Cell::spread)->spread;
        if (widest <= 0) break;
        std::vector<uint32_t> wide;
        for (uint32_t i = 0; i < cells_.size(); ++i)
            if (cells_[i].spread >= wide_enough * widest) wide.push_back(i);
        if (const size_t room = count - cells_.size(); wide.size() > room) {
            std::ranges::stable_sort(wide, std::greater(), [&](uint32_t i) { return cells_[i].spread; });
            wide.resize(room);
        }
        halve(wide);
    }

    // In the order of the cuts, so that points that are near in memory share their bones.
    std::vector<uint32_t> sorted(cells_.size());
    std::iota(sorted.begin(), sorted.end(), 0U);
    std::ranges::sort(sorted, {}, [&](uint32_t i) { return cells_[i].begin; });

    const size_t regions = sorted.size();
    Sample sample{std::vector<uint32_t>(regions),
                  large_array<uint32_t>(surface_.size(), threads_),
                  std::vector<float>(regions),
                  {}};
    const auto members = [&](size_t region) {
        const Cell& cell = cells_[sorted[region]];
        return std::span(order_).subspan(cell.begin, cell.end - cell.begin);
    };
    threads_.each(regions, 16, [&](size_t region) {
        sample.points[region] = most_central(cells_[sorted[region]]);
        for (const uint32_t point : members(region)) {
            sample.region_of_point[point] = uint32_t(region);
            sample.importance[region] += surface_.importance[point];
        }
    });

    sample.neighbours = touching_regions(sample, members, surface_, threads_);
    return sample;
}

Sample whole_sample(const Surface& surface) {
    std::vector<uint32_t> all(surface.size());
    std::iota(all.begin(), all.end(), 0U);
    return {all, all, surface.importance, surface.neighbours};
}

Sample with_points(Sample sample, std::span<const uint32_t> added, const Surface& surface, Threads& threads) {
    if (added.empty()) return sample;
    for (const uint32_t point : added) {
        sample.region_of_point[point] = uint32_t(sample.size());
        sample.points.push_back(point);
        sample.importance.push_back(surface.importance[point]);
    }
    const Lists members = Lists::by_label(sample.region_of_point, sample.size());
    sample.neighbours = touching_regions(
        sample, [&](size_t region) { return members[region]; }, surface, threads);
    return sample;
}

Points points_of(const Sample& sample, const Surface& surface, const Motion& motion, Threads& threads) {
    Points points;
    for (const uint32_t point : sample.points) {
        points.vertices.push_back(surface.vertex_of_point[point]);
        points.rest.push_back(motion.rest[points.vertices.back()]);
    }
    points.neighbours = sample.neighbours;
    points.spacing.resize(sample.size());
    points.stencils.resize(sample.size());
    points.rest_normals.resize(sample.size());
    threads.each(sample.size(), 128, [&](size_t i) {
        points.spacing[i] =
            spacing_of(points.rest[i], sample.neighbours[i], [&](uint32_t n) { return points.rest[n]; });
        const auto [a, b, c] = points.stencils[i] = stencil_at(sample.points[i], surface, motion);
        points.rest_normals[i] = normalized(face_normal(motion.rest.data(), a, b, c));
    });
    return points;
}

Points points_of(std::span<const uint32_t> some, const Surface& surface, const Motion& motion, Threads& threads) {
    const auto at = [&](size_t point) { return motion.rest[surface.vertex_of_point[point]]; };
    Points points;
    points.vertices.resize(some.size());
    points.neighbours.starts.assign(points.size() + 1, 0);
    points.rest.resize(points.size());
    points.spacing.resize(points.size());
    threads.each(points.size(), 1024, [&](size_t i) {
        points.vertices[i] = surface.vertex_of_point[some[i]];
        points.rest[i] = at(some[i]);
        points.spacing[i] = spacing_of(points.rest[i], surface.neighbours[some[i]], at);
    });
    return points;
}

} // namespace bw
