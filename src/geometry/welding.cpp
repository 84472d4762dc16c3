#include "geometry/welding.hpp"

#include <bit>
#include <numeric>
#include <utility>

#include "core/large_array.hpp"

namespace bw {
namespace {

/// Copies may differ by this much in unit space: a few roundings of a float.
constexpr float copy_tolerance = 5e-7F;
constexpr float feature_tolerance = 4 * copy_tolerance;

/// Pairs each of `vertices`, which are in rising order, with the first of them that has the same trajectory features.
std::vector<VertexPair> find_weld_candidates(std::span<const uint32_t> vertices,
                                             std::span<const TrajectoryFeatures> features, const KeptApart& kept_apart,
                                             Threads& threads) {
    // Projected on two arbitrary directions, equal features fall in the same or in neighbouring cells of a hashed grid.
    constexpr uint32_t none = UINT32_MAX;
    struct Entry {
        float along, across;
        uint32_t next; ///< in its bucket
    };
    const TrajectoryFeatures slant = TrajectoryFeatures::LinSpaced(1, 40).sin() / 16,
                             other_slant = TrajectoryFeatures::LinSpaced(2, 30).cos() / 16;
    std::vector<uint32_t> buckets = large_room<uint32_t>(std::bit_ceil(vertices.size()), threads);
    buckets.resize(std::bit_ceil(vertices.size()), none);
    const auto bucket = [&](float along, float across) {
        const auto cell = [](float x) { return uint64_t(int64_t(double(x) * (1 / (64.0 * feature_tolerance)) + 1e9)); };
        return uint32_t((cell(along) * 0x9E3779B97F4A7C15ULL + cell(across) * 0xC2B2AE3D27D4EB4FULL) >> 32) &
               uint32_t(buckets.size() - 1);
    };

    std::vector<Entry> entries = large_array<Entry>(vertices.size(), threads);
    threads.each(entries.size(), 2048, [&](size_t i) {
        const float along = (features[vertices[i]] * slant).sum(), across = (features[vertices[i]] * other_slant).sum();
        entries[i] = {along, across, bucket(along, across)};
    });
    for (auto i = uint32_t(entries.size()); i-- > 0;) entries[i].next = std::exchange(buckets[entries[i].next], i);

    std::vector<uint32_t> firsts = large_array<uint32_t>(entries.size(), threads);
    threads.each(entries.size(), 2048, [&](size_t i) {
        const auto [along, across, next] = entries[i];
        auto first = uint32_t(i);
        uint32_t searched = none;
        for (const float a : {along - feature_tolerance, along + feature_tolerance}) {
            for (const float b : {across - feature_tolerance, across + feature_tolerance}) {
                if (std::exchange(searched, bucket(a, b)) == bucket(a, b)) continue;
                for (uint32_t at = buckets[searched]; at < first; at = entries[at].next)
                    if (std::abs(entries[at].across - across) <= feature_tolerance &&
                        (features[vertices[at]] - features[vertices[i]]).abs().maxCoeff() <= feature_tolerance &&
                        !(kept_apart && kept_apart(vertices[at], vertices[i])))
                        first = at;
            }
        }
        firsts[i] = first;
    });

    std::vector<VertexPair> candidates;
    for (size_t i = 0; i < firsts.size(); ++i)
        if (firsts[i] != i) candidates.push_back({vertices[i], vertices[firsts[i]]});
    return candidates;
}

/// For each vertex, the first one that it is a copy of: itself, for most.
std::vector<uint32_t> find_originals(Frames& frames, float scale, std::span<const TrajectoryFeatures> features,
                                     const KeptApart& kept_apart, const Machine& machine) {
    constexpr int most_passes = 8; // each separates one more trajectory that has the same features as another

    std::vector<uint32_t> originals = large_array<uint32_t>(features.size(), machine.threads);
    std::iota(originals.begin(), originals.end(), 0U);
    std::vector<uint32_t> open = large_copy<uint32_t>(originals, machine.threads);
    for (int pass = 0; pass < most_passes && !open.empty(); ++pass) {
        const std::vector<VertexPair> candidates = find_weld_candidates(open, features, kept_apart, machine.threads);
        if (candidates.empty()) break;
        const std::vector<uint8_t> separates =
            machine.backend.passes().separating(frames, candidates, scale, copy_tolerance);
        open.clear();
        for (size_t i = 0; i < candidates.size(); ++i) {
            if (separates[i] != 0) open.push_back(candidates[i].vertex);
            else originals[candidates[i].vertex] = candidates[i].original;
        }
    }
    return originals;
}

} // namespace

Surface weld(Frames& frames, float scale, const Lists& faces, std::vector<TrajectoryFeatures>& features,
             const Machine& machine, const KeptApart& kept_apart) {
    Surface surface;
    surface.point_of_vertex = find_originals(frames, scale, features, kept_apart, machine);
    surface.vertex_of_point = large_room<uint32_t>(features.size(), machine.threads);
    surface.importance = large_room<float>(features.size(), machine.threads);
    for (uint32_t vertex = 0; vertex < features.size(); ++vertex) {
        uint32_t& point = surface.point_of_vertex[vertex];
        if (point == vertex) {
            point = uint32_t(surface.size());
            surface.vertex_of_point.push_back(vertex);
            surface.importance.push_back(1);
            if (point != vertex) features[point] = features[vertex];
        } else {
            point = surface.point_of_vertex[point];
            ++surface.importance[point];
        }
    }
    features.resize(surface.size());
    surface.neighbours = machine.backend.passes().neighbours(faces, surface.point_of_vertex, surface.size());
    return surface;
}

} // namespace bw
