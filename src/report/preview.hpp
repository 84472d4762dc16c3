// The motion that a report's page plays: a thinned and packed copy of what the job measured.
#pragma once

#include <functional>
#include <span>

#include "core/figures.hpp"
#include "core/lists.hpp"
#include "report/report.hpp"

namespace bw {

/// Some vertices on some frames. Take 0 has the source's positions. Take 1 has the result's offsets from them, and
/// take 2, if there is one, the baseline's.
struct Reel {
    std::vector<uint32_t> frames;   ///< rising, counted over all clips
    std::vector<uint32_t> vertices; ///< rising
    std::vector<std::vector<Vec3f>> takes;

    /// One vector for each of `vertices`. `place` is among `frames`.
    [[nodiscard]] std::span<Vec3f> at(size_t take, size_t place) {
        return std::span(takes[take]).subspan(place * vertices.size(), vertices.size());
    }
};

/// What a job can play again.
struct Footage {
    const Lists& faces;
    size_t takes;
    std::function<void(Reel&)> fill; ///< writes every take that the reel has
    double unit_mm = mm_per_unit;
};

/// A JSON object of at most `bytes`, which page/motion.js unpacks. It always holds the worst gap. The report must
/// have its gaps, and its baseline if the footage has.
std::string make_preview(const Footage& footage, const Report& report, uint64_t bytes);

} // namespace bw
