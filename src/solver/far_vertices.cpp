#include "solver/far_vertices.hpp"

#include <algorithm>

#include "core/rotation.hpp"
#include "core/statistics.hpp"

namespace bw {
namespace {

/// The bulk ends at the radius from which there is no vertex up to this many times as far.
constexpr float empty_span = 6;

/// Beyond this many times that radius, nothing is meant to be seen together with the bulk.
constexpr float out_of_sight = 50;

/// The probe that is nearest to their median.
Vec3f central(std::span<const Vec3f> probes) {
    std::vector<float> values(probes.size());
    const auto median = [&](float Vec3f::*axis) {
        std::ranges::transform(probes, values.begin(), [&](const Vec3f& probe) { return probe.*axis; });
        return float(percentile(values, 50));
    };
    const Vec3f middle{median(&Vec3f::x), median(&Vec3f::y), median(&Vec3f::z)};
    return std::ranges::min(probes, {}, [&](const Vec3f& probe) { return squared(probe - middle); });
}

/// Grows a radius for as long as further positions lie within `empty_span` times it.
float grown_radius(float radius, const Vec3f& centre, std::span<const Vec3f> positions) {
    for (float before = 0; radius > before;) {
        before = radius;
        for (const Vec3f& position : positions)
            if (const float distance = length(position - centre); distance <= empty_span * radius)
                radius = std::max(radius, distance);
    }
    return radius;
}

struct Ball {
    Vec3f centre;
    float radius;
};

/// The ball around the most of the probes.
Ball majority_of(std::span<const Vec3f> probes) {
    const Vec3f centre = central(probes);
    std::vector<float> distances;
    for (const Vec3f& probe : probes) distances.push_back(length(probe - centre));
    const size_t inner = std::min(distances.size() - 1, distances.size() * 2 / 5 + 1);
    select_rank(distances, inner);
    return {centre, grown_radius(distances[inner], centre, probes)};
}

/// What is parked may be the majority. The stage is then the other group, which is nearer to the origin.
Ball bulk_of_probes(std::span<const Vec3f> probes) {
    constexpr size_t least_group = 8; // probes; fewer may be thrown vertices
    const Ball majority = majority_of(probes);
    std::vector<Vec3f> others;
    for (const Vec3f& probe : probes)
        if (length(probe - majority.centre) > out_of_sight * majority.radius) others.push_back(probe);
    if (others.size() < least_group) return majority;
    const Ball minority = majority_of(others);
    return out_of_sight * length(minority.centre) < length(majority.centre) ? minority : majority;
}

Lists edges_of(const Problem& problem) {
    return Lists::collect(problem.vertices, [&](const auto& add) {
        for (size_t face = 0; face < problem.faces->size(); ++face) {
            const std::span<const uint32_t> corners = (*problem.faces)[face];
            for (size_t i = 0; i < corners.size(); ++i) {
                add(corners[i], corners[(i + 1) % corners.size()]);
                add(corners[(i + 1) % corners.size()], corners[i]);
            }
        }
    });
}

/// Where a vertex would be, if it moved from `rest` as the `known` vertices do. With no `rest`, their mean.
Vec3f position_among(std::span<const uint32_t> known, uint32_t vertex, std::span<const Vec3f> positions,
                     std::span<const Vec3f> rest) {
    const auto mean = [&](std::span<const Vec3f> of) {
        Vec3d sum = Vec3d::zero();
        for (const uint32_t other : known) sum += as<double>(of[other]);
        return sum * (1 / double(known.size()));
    };
    const Vec3d centre = mean(positions);
    if (rest.empty()) return as<float>(centre);
    const Vec3d rest_centre = mean(rest);
    Mat3<double> covariance{};
    for (const uint32_t other : known)
        covariance = covariance + outer(as<double>(positions[other]) - centre, as<double>(rest[other]) - rest_centre);
    return as<float>(centre + to_matrix(nearest_rotation(covariance)) * (as<double>(rest[vertex]) - rest_centre));
}

/// Gives the `missing` vertices positions, from the edge of each hole inwards.
std::vector<Replacement> fill_in(std::vector<uint32_t> missing, const Lists& neighbours, std::span<const Vec3f> given,
                                 std::span<const Vec3f> rest) {
    constexpr size_t enough = 16; // known vertices around one
    std::vector<Vec3f> positions(given.begin(), given.end());
    std::vector<uint8_t> is_missing = flags_for(missing, given.size());
    std::vector<Replacement> replacements;
    for (size_t done = 0; !missing.empty(); done = replacements.size()) {
        for (const uint32_t vertex : missing) {
            std::vector<uint32_t> known;
            const auto add_neighbours_of = [&](uint32_t centre) {
                for (const uint32_t other : neighbours[centre]) {
                    if (known.size() == enough) return;
                    if (is_missing[other] == 0 && std::ranges::count(known, other) == 0) known.push_back(other);
                }
            };
            add_neighbours_of(vertex);
            if (known.empty()) continue;
            for (size_t i = 0; i < known.size() && known.size() < 4 && !rest.empty(); ++i) add_neighbours_of(known[i]);
            replacements.push_back({vertex, position_among(known, vertex, positions, rest)});
        }
        if (replacements.size() == done) break;
        for (const auto& [vertex, position] : std::span(replacements).subspan(done)) {
            positions[vertex] = position;
            is_missing[vertex] = 0;
        }
        std::erase_if(missing, [&](uint32_t vertex) { return is_missing[vertex] == 0; });
    }
    return replacements;
}

} // namespace

FarVertices::FarVertices(const Problem& problem, const Frames& frames, FrameSummary& summary, Threads& threads)
    : probes_(summary.probes), frame_count_(frames.size()) {
    std::vector<Ball> balls(frames.size());
    threads.each(balls.size(), 4, [&](size_t frame) {
        balls[frame] =
            bulk_of_probes(std::span(summary.probe_trajectories).subspan(frame * probes_.size(), probes_.size()));
    });
    std::vector<Vec3f> centres;
    for (const Ball& ball : balls) {
        centres.push_back(ball.centre);
        radius_ = std::max(radius_, ball.radius);
    }
    std::vector<uint32_t> large;
    for (uint32_t frame = 0; frame < frames.size() && radius_ > 0; ++frame) {
        const auto& [low, high] = summary.boxes[frame];
        if (length(larger(high - centres[frame], centres[frame] - low)) > empty_span * radius_) large.push_back(frame);
    }
    if (large.empty()) return;

    neighbours_ = edges_of(problem);
    shells_ = find_shells(neighbours_);
    times_far_.resize(problem.vertices);
    frames.subset(large).for_each_group([&](const FrameGroup& group) {
        for (size_t i = 0; i < group.positions.size(); ++i) {
            const std::span positions(group.positions[i], problem.vertices);
            const uint32_t frame = large[group.first + i];
            const Bulk bulk = bulk_of(positions);
            summary.boxes[frame] = bulk.box;
            for (size_t vertex = 0; vertex < positions.size(); ++vertex) {
                if (bulk.distance(positions[vertex]) <= bulk.radius) continue;
                ++times_far_[vertex];
                if (frames_.empty() || frames_.back() != frame) frames_.push_back(frame);
            }
            if (const FarVertex parked = farthest_parked(bulk, positions); parked.distance > parked_.distance)
                parked_ = {parked.vertex, frame, parked.distance};
        }
    });
    for (const uint32_t vertex : problem.pinned) times_far_[vertex] = uint32_t(frame_count_);
}

FarVertices::Bulk FarVertices::bulk_of(std::span<const Vec3f> positions) const {
    std::vector<Vec3f> probes;
    for (const uint32_t probe : probes_) probes.push_back(positions[probe]);
    const Ball ball = bulk_of_probes(probes);
    Bulk bulk{ball.centre, grown_radius(std::max(radius_, ball.radius), ball.centre, positions), {}};
    for (const Vec3f& position : positions)
        if (bulk.distance(position) <= bulk.radius)
            bulk.box = {smaller(bulk.box.low, position), larger(bulk.box.high, position)};
    return bulk;
}

/// Flags the shells that have some vertex in the bulk.
std::vector<uint8_t> FarVertices::shells_in(const Bulk& bulk, std::span<const Vec3f> positions) const {
    std::vector<uint8_t> inside(shells_.count);
    for (size_t vertex = 0; vertex < positions.size(); ++vertex)
        inside[shells_.of_point[vertex]] |= uint8_t(bulk.distance(positions[vertex]) <= bulk.radius);
    return inside;
}

FarVertex FarVertices::farthest_parked(const Bulk& bulk, std::span<const Vec3f> positions) const {
    const std::vector<uint8_t> inside = shells_in(bulk, positions);
    FarVertex farthest;
    for (uint32_t vertex = 0; vertex < positions.size(); ++vertex)
        if (const float distance = bulk.distance(positions[vertex]);
            inside[shells_.of_point[vertex]] == 0 && distance > std::max(farthest.distance, out_of_sight * bulk.radius))
            farthest = {vertex, 0, distance};
    return farthest;
}

bool FarVertices::has_parked_piece(std::span<const Vec3f> positions) const {
    return !frames_.empty() && farthest_parked(bulk_of(positions), positions).distance > 0;
}

std::vector<Replacement> FarVertices::thrown_vertices(std::span<const Vec3f> positions,
                                                      std::span<const Vec3f> rest) const {
    if (frames_.empty()) return {};
    const Bulk bulk = bulk_of(positions);
    const std::vector<uint8_t> inside = shells_in(bulk, positions);
    const auto is_far = [&](uint32_t vertex) { return bulk.distance(positions[vertex]) > bulk.radius; };

    // The tip of a cone or of a rope is far too, but meant: it is always there, or comes with others and stays in
    // sight.
    std::vector<uint32_t> thrown;
    for (uint32_t vertex = 0; vertex < positions.size(); ++vertex) {
        if (!is_far(vertex) || inside[shells_.of_point[vertex]] == 0 || times_far_[vertex] == frame_count_) continue;
        const bool brief = 4 * size_t(times_far_[vertex]) <= frame_count_;
        if (bulk.distance(positions[vertex]) > out_of_sight * bulk.radius ||
            (brief && std::ranges::none_of(neighbours_[vertex], is_far)))
            thrown.push_back(vertex);
    }
    return thrown.empty() ? std::vector<Replacement>() : fill_in(std::move(thrown), neighbours_, positions, rest);
}

} // namespace bw
