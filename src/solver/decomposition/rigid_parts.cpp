#include "solver/decomposition/rigid_parts.hpp"

#include <algorithm>
#include <array>

namespace bw {
namespace {

constexpr size_t compared_frames = 6;

/// In unit space. It allows for a file with few decimals; clustering parts the shells that this joins wrongly.
constexpr float same_distance = 2e-4F;

/// A point's positions in the rest pose, and then on the compared frames.
using Path = std::array<Vec3f, compared_frames + 1>;

/// Three points of a shell or a part, as far from each other as could be found. They fix how it moves.
using Anchors = std::array<uint32_t, 3>;

/// Puts `point` in the place of an anchor, if their triangle is then larger.
template <class Position> void spread(Anchors& anchors, uint32_t point, const Position& position) {
    const auto size = [&](const Anchors& three) {
        const Vec3f first = position(three[1]) - position(three[0]), second = position(three[2]) - position(three[0]);
        return std::pair(squared(cross(first, second)), squared(first) + squared(second));
    };
    const Anchors before = anchors;
    for (size_t i = 0; i < anchors.size(); ++i) {
        Anchors tried = before;
        tried[i] = point;
        if (size(tried) > size(anchors)) anchors = tried;
    }
}

/// Three for each shell.
std::vector<Path> anchor_paths(const Shells& shells, const Surface& surface, const Motion& motion) {
    constexpr uint32_t none = UINT32_MAX;
    std::vector<Anchors> anchors(shells.count, {none, none, none});
    for (uint32_t point = 0; point < surface.size(); ++point) {
        Anchors& own = anchors[shells.of_point[point]];
        if (own[0] == none) own.fill(surface.vertex_of_point[point]);
        else spread(own, surface.vertex_of_point[point], [&](uint32_t vertex) { return motion.rest[vertex]; });
    }

    std::vector<Path> paths(3 * anchors.size());
    for (size_t i = 0; i < paths.size(); ++i) paths[i].fill(motion.rest[anchors[i / 3][i % 3]]);
    std::vector<uint32_t> frames = spread_frames(motion.frames.size(), compared_frames);
    frames.back() = uint32_t(motion.frames.size() - 1); // by when all that breaks has broken
    FrameSubset few = subset_of(motion, frames);
    few.frames.for_each_group([&](const FrameGroup& group) {
        for (size_t f = 0; f < group.positions.size(); ++f)
            for (size_t i = 0; i < paths.size(); ++i)
                paths[i][1 + group.first + f] =
                    few.space.place(group.positions[f][anchors[i / 3][i % 3]], group.first + f);
    });
    return paths;
}

bool keep_their_distance(const Path& a, const Path& b) {
    const float at_rest = length(a[0] - b[0]);
    for (size_t frame = 1; frame < a.size(); ++frame)
        if (std::abs(length(a[frame] - b[frame]) - at_rest) > same_distance) return false;
    return true;
}

} // namespace

std::optional<Shells> join_rigid_shells(const Shells& shells, size_t most, const Surface& surface,
                                        const Motion& motion) {
    if (3 * size_t(shells.count) > surface.size()) return {};
    const std::vector<Path> paths = anchor_paths(shells, surface, motion);
    std::vector<Anchors> parts; // of `paths`
    std::vector<uint32_t> part_of_shell;
    for (uint32_t shell = 0; shell < shells.count; ++shell) {
        const Anchors own{3 * shell, 3 * shell + 1, 3 * shell + 2};
        const auto moves_with = [&](const Anchors& part) {
            for (const uint32_t a : part)
                for (const uint32_t b : own)
                    if (!keep_their_distance(paths[a], paths[b])) return false;
            return true;
        };
        const auto part = std::ranges::find_if(parts, moves_with);
        part_of_shell.push_back(uint32_t(part - parts.begin()));
        if (part == parts.end()) parts.push_back(own);
        else
            for (const uint32_t anchor : own) spread(*part, anchor, [&](uint32_t i) { return paths[i][0]; });
        if (parts.size() > most) return {};
    }

    Shells joined{shells.of_point, uint32_t(parts.size())};
    for (uint32_t& shell : joined.of_point) shell = part_of_shell[shell];
    return joined;
}

} // namespace bw
