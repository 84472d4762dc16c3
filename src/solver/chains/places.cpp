#include "solver/chains/places.hpp"

#include <array>
#include <map>
#include <numbers>

#include "core/statistics.hpp"
#include "core/text.hpp"

namespace bw {
namespace {

/// From the centre to a chain near its root, less the part along `hanging`. Its coordinates are left, up and front.
Vec3f offset_across(const Chain& chain, const Vec3f& centre, const BodyAxes& axes, const Vec3f& hanging) {
    Vec3f offset = chain.joints.front() * 0.85F + chain.joints.back() * 0.15F - centre;
    offset -= hanging * dot(offset, hanging);
    return {dot(offset, axes.left), dot(offset, axes.up), dot(offset, axes.front())};
}

const char* place_word(const Vec3f& offset, Side side) {
    constexpr float near_middle = 0.02F;                     // in unit space
    constexpr float sideways = std::numbers::sqrt3_v<float>; // so that a ring has as much side as front
    if (length(offset) < near_middle && side == Side::none) return "Middle";
    if (std::abs(offset.y) > std::hypot(offset.x, offset.z)) return offset.y > 0 ? "Top" : "Bottom";
    if (std::abs(offset.x) > sideways * std::abs(offset.z))
        return side != Side::none ? "Side" : offset.x > 0 ? "Left" : "Right";
    return offset.z > 0 ? "Front" : "Back";
}

/// The body's axis that the chains run along most.
Vec3f hanging_axis(std::span<const Chain> chains, const BodyAxes& axes) {
    Vec3f sum = Vec3f::zero();
    for (const Chain& chain : chains) sum += chain.joints.back() - chain.joints.front();
    return std::ranges::max(std::array{axes.up, axes.left, axes.front()}, {},
                            [&](const Vec3f& axis) { return std::abs(dot(axis, sum)); });
}

} // namespace

void name_places(std::span<Chain> chains, const Vec3f& centre, const BodyAxes& axes) {
    const Vec3f hanging = hanging_axis(chains, axes);
    std::vector<Vec3f> offsets;
    for (Chain& chain : chains) {
        const Vec3f offset = offsets.emplace_back(offset_across(chain, centre, axes, hanging));
        const Vec3f outwards = normalized(axes.left * offset.x + axes.up * offset.y + axes.front() * offset.z);
        chain.facing += outwards * 0.1F + axes.front() * 0.01F;
    }

    // Each word's chains are numbered from the top down, from the front to the back, or from the middle or the right
    // to the left.
    const auto order = [&](uint32_t i) {
        const std::string_view word = place_word(offsets[i], chains[i].side);
        return word == "Front" || word == "Back" ? offsets[i].x : -offsets[i].y - offsets[i].z;
    };
    std::map<std::string, size_t> counts;
    for (const uint32_t i : ranked(chains.size(), order)) {
        if (chains[i].side == Side::right) continue;
        const std::string word = place_word(offsets[i], chains[i].side);
        chains[i].place = text(word, ++counts[word]);
        if (chains[i].side == Side::left) chains[i + 1].place = chains[i].place;
    }
}

} // namespace bw
