#include "evaluate/thinning.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/faces.hpp"

namespace bw {
namespace {

/// Below about this rate the eye sees separate pictures rather than motion.
constexpr double least_preview_fps = 8;

constexpr uint32_t unreached = UINT32_MAX;

/// Every `step`th frame of one clip, counted both ways from its worst.
struct ClipSampling {
    size_t first, count, worst; ///< `worst` is within the clip
    size_t step;                ///< zero for no frame at all

    [[nodiscard]] size_t size() const { return step == 0 ? 0 : (count - worst % step + step - 1) / step; }
};

/// The clips, the largest gap first, each at `step` or at the least rate.
std::vector<ClipSampling> sample_clips(const Report& report, size_t step) {
    const std::span<const float> gaps = report.gaps.frame_worst_mm;
    std::vector<ClipSampling> clips;
    size_t first = 0;
    for (const ClipInfo& clip : report.clips) {
        const std::span<const float> own = gaps.subspan(first, clip.frames);
        const auto longest_step = size_t(std::clamp(clip.fps / least_preview_fps, 1.0, double(clip.frames)));
        clips.push_back(
            {first, clip.frames, size_t(std::ranges::max_element(own) - own.begin()), std::min(step, longest_step)});
        first += clip.frames;
    }
    std::ranges::sort(clips, {}, [&](const ClipSampling& c) { return std::pair(-gaps[c.first + c.worst], c.first); });
    return clips;
}

size_t frames_kept(std::span<const ClipSampling> clips) {
    size_t count = 0;
    for (const ClipSampling& clip : clips) count += clip.size();
    return count;
}

/// Up to half the room goes to the clips' worst frames, and the rest to the motion of the worst clips.
void ration_frames(std::span<ClipSampling> clips, size_t room) {
    const size_t shown = std::min(clips.size(), (room + 1) / 2);
    size_t spare = room - shown;
    for (size_t place = 0; place < clips.size(); ++place) {
        ClipSampling& clip = clips[place];
        if (place >= shown) clip.step = 0;
        else if (clip.size() > spare + 1) clip.step = place == 0 ? (clip.count + spare) / (spare + 1) : clip.count;
        if (place < shown) spare -= clip.size() - 1;
    }
}

/// For each vertex, the first that has its position and its gap: copies at a seam have both.
std::vector<uint32_t> first_copies(std::span<const Vec3f> positions, std::span<const float> worst_mm) {
    const auto sort_order = [&](uint32_t v) {
        return std::tuple(positions[v].x, positions[v].y, positions[v].z, worst_mm[v]);
    };
    std::vector<uint32_t> order = first_indices(positions.size()), first(order.size());
    std::ranges::sort(order, {}, [&](uint32_t vertex) { return std::pair(sort_order(vertex), vertex); });
    for (size_t i = 0; i < order.size(); ++i)
        first[order[i]] = i > 0 && sort_order(order[i]) == sort_order(order[i - 1]) ? first[order[i - 1]] : order[i];
    return first;
}

/// Cuts a surface into regions. The points are taken in order, and each becomes a seed unless it is within `radius`
/// edges of an earlier one. Regions follow the edges, so that layers of cloth that touch stay apart.
struct SeedRegions {
    std::vector<uint32_t> seeds;
    std::vector<uint32_t> seed_of; ///< the nearest to each point

    SeedRegions(const Lists& neighbours, std::span<const uint32_t> points, uint32_t radius)
        : seed_of(neighbours.size()) {
        std::vector<uint32_t> distance(neighbours.size(), unreached), queue;
        for (const uint32_t seed : points) {
            if (distance[seed] != unreached) continue;
            seeds.push_back(seed);
            distance[seed] = 0;
            queue = {seed};
            for (size_t next = 0; next < queue.size(); ++next) {
                const uint32_t point = queue[next], further = distance[point] + 1;
                seed_of[point] = seed;
                for (const uint32_t neighbour : neighbours[point]) {
                    if (further > radius || further >= distance[neighbour]) continue;
                    distance[neighbour] = further;
                    queue.push_back(neighbour);
                }
            }
        }
    }
};

/// The smallest regions of which there are at most `most`. Loose pieces that are too many for that are left out.
SeedRegions widen_regions(const Lists& neighbours, std::span<const uint32_t> points, size_t most) {
    auto radius = uint32_t(std::ceil(std::sqrt(double(points.size()) / double(most)))) - 1;
    SeedRegions regions(neighbours, points, radius);
    for (size_t before = SIZE_MAX; regions.seeds.size() > most && regions.seeds.size() < before - before / 10;) {
        before = regions.seeds.size();
        radius += 1 + radius / 4;
        regions = SeedRegions(neighbours, points, radius);
    }
    const size_t found = regions.seeds.size(), kept = std::min(found, most);
    for (size_t i = 0; i < kept; ++i) regions.seeds[i] = regions.seeds[i * found / kept];
    regions.seeds.resize(kept);
    return regions;
}

} // namespace

size_t frames_to_follow(const Report& report) { return frames_kept(sample_clips(report, SIZE_MAX)); }

std::vector<uint32_t> thin_frames(const Report& report, size_t room) {
    std::vector<ClipSampling> clips = sample_clips(report, SIZE_MAX);
    if (frames_kept(clips) > room) ration_frames(clips, room);
    else
        for (size_t step = 1; frames_kept(clips = sample_clips(report, step)) > room;) step += 1 + step / 8;

    std::vector<uint32_t> frames;
    for (const ClipSampling& clip : clips)
        for (size_t i = 0; i < clip.size(); ++i)
            frames.push_back(uint32_t(clip.first + clip.worst % clip.step + i * clip.step));
    std::ranges::sort(frames);
    return frames;
}

ThinMesh thin_mesh(const Lists& faces, std::span<const Vec3f> positions, std::span<const float> worst_mm, size_t most) {
    const std::vector<uint32_t> point_of = first_copies(positions, worst_mm);
    std::vector<uint32_t> points = first_indices(positions.size());
    std::erase_if(points, [&](uint32_t vertex) { return point_of[vertex] != vertex; });
    std::ranges::sort(points, {}, [&](uint32_t point) { return std::pair(-worst_mm[point], point); });

    Lists neighbours = Lists::collect(positions.size(), [&](const auto& add) {
        for_each_triangle(faces, [&](uint32_t a, uint32_t b, uint32_t c) {
            for (const auto& [from, to] : {std::pair(a, b), std::pair(b, c), std::pair(c, a)}) {
                add(point_of[from], point_of[to]);
                add(point_of[to], point_of[from]);
            }
        });
    });
    neighbours.drop_repeats(positions.size());
    const SeedRegions regions = widen_regions(neighbours, points, most);

    // A triangle whose corners lie in three regions joins their seeds.
    ThinMesh mesh{regions.seeds, {}, regions.seeds.size() == points.size()};
    std::ranges::sort(mesh.vertices);
    std::vector<uint32_t> place_of(positions.size(), unreached);
    for (uint32_t place = 0; place < mesh.vertices.size(); ++place) place_of[mesh.vertices[place]] = place;
    const auto place = [&](uint32_t vertex) { return place_of[regions.seed_of[point_of[vertex]]]; };
    for_each_triangle(faces, [&](uint32_t first, uint32_t second, uint32_t third) {
        const uint32_t a = place(first), b = place(second), c = place(third);
        if (a != b && b != c && c != a && std::max({a, b, c}) != unreached)
            mesh.triangles.insert(mesh.triangles.end(), {a, b, c});
    });
    return mesh;
}

} // namespace bw
