#include "cases.hpp"

#include <algorithm>
#include <map>

#include "io/source.hpp"

namespace bench {
namespace {

using bw::Vec3f;

Cache enlarged(const Cache& small, uint32_t cuts, size_t frames) {
    Cache cache{0, {}, {}, small.triangles, small.fps};
    const std::vector<Mix> mixes = subdivide(cache.triangles, cuts);
    cache.vertices = mixes.size();
    cache.positions.reserve(frames * mixes.size());
    std::vector<Vec3f> blend(small.vertices);
    for (size_t frame = 0; frame < frames; ++frame) {
        const float time = float(frame * (small.frames() - 1)) / float(frames - 1);
        const size_t before = std::min(size_t(time), small.frames() - 2);
        const Vec3f *from = &small.positions[before * small.vertices], *to = from + small.vertices;
        for (size_t v = 0; v < blend.size(); ++v) blend[v] = from[v] + (to[v] - from[v]) * (time - float(before));
        for (const Mix& mix : mixes) {
            Vec3f& position = cache.positions.emplace_back();
            for (const auto& [vertex, fraction] : mix) position += blend[vertex] * (float(fraction) / float(cuts));
        }
    }
    return cache;
}

} // namespace

std::vector<Mix> subdivide(std::vector<uint32_t>& triangles, uint32_t cuts) {
    std::vector<Mix> mixes;
    std::map<Mix, uint32_t> on_edges;
    const auto vertex_of = [&](Mix mix) {
        for (auto& [vertex, fraction] : mix) vertex = fraction == 0 ? 0 : vertex;
        std::ranges::sort(mix);
        const auto next = uint32_t(mixes.size());
        const uint32_t vertex = mix[0].second == 0 ? on_edges.try_emplace(mix, next).first->second : next;
        if (vertex == next) mixes.push_back(mix);
        return vertex;
    };

    std::vector<uint32_t> fine, grid((cuts + 1) * (cuts + 1));
    fine.reserve(triangles.size() * cuts * cuts);
    const auto at = [&](uint32_t i, uint32_t j) -> uint32_t& { return grid[i * (cuts + 1) + j]; };
    for (size_t first = 0; first < triangles.size(); first += 3) {
        for (uint32_t i = 0; i <= cuts; ++i)
            for (uint32_t j = 0; i + j <= cuts; ++j)
                at(i, j) = vertex_of(
                    {{{triangles[first], cuts - i - j}, {triangles[first + 1], i}, {triangles[first + 2], j}}});
        for (uint32_t i = 0; i < cuts; ++i) {
            for (uint32_t j = 0; i + j < cuts; ++j) {
                fine.insert(fine.end(), {at(i, j), at(i + 1, j), at(i, j + 1)});
                if (i + j + 1 < cuts) fine.insert(fine.end(), {at(i + 1, j), at(i + 1, j + 1), at(i, j + 1)});
            }
        }
    }
    triangles = std::move(fine);
    return mixes;
}

Cache load(const Case& which) {
    const bw::io::Source source = bw::io::open_source(which.file, {});
    const bw::io::ClipReader& clip = source.clips.at(0);
    Cache cache{source.vertices, std::vector<Vec3f>(clip.frames * source.vertices), source.rest, source.faces.items,
                clip.fps};
    for (size_t frame = 0; frame < clip.frames; ++frame)
        clip.read(frame, {&cache.positions[frame * cache.vertices], cache.vertices});
    if (which.cuts == 1 && which.frames == 0) return cache;
    cache.triangles.resize(3 * size_t(double(cache.triangles.size()) / 3 * which.fraction));
    return enlarged(cache, which.cuts, which.frames == 0 ? clip.frames : which.frames);
}

} // namespace bench
