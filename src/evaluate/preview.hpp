// The motion that a report's page plays: a thinned and packed copy of what the job measured.
#pragma once

#include <functional>
#include <span>

#include "backend/frame_figures.hpp"
#include "core/lists.hpp"
#include "core/threads.hpp"
#include "evaluate/report.hpp"

namespace bw {

/// Some vertices on some frames. Layer 0 has the source's positions. Layer 1 has the result's offsets from them, and
/// layer 2, if there is one, the baseline's.
struct PreviewFrames {
    std::vector<uint32_t> frames;   ///< rising, counted over all clips
    std::vector<uint32_t> vertices; ///< rising
    std::vector<std::vector<Vec3f>> layers;
    /// Laid out like a layer: from the source's unit normals to those that an engine lights the result with. Empty if
    /// those are not known.
    std::vector<Vec3f> normal_gaps{};

    /// One vector for each of `vertices`. `place` is among `frames`.
    [[nodiscard]] std::span<Vec3f> at(size_t layer, size_t place) {
        return std::span(layers[layer]).subspan(place * vertices.size(), vertices.size());
    }
};

/// How a job plays its motion again for the preview.
struct PreviewSource {
    const Lists& faces;
    size_t layers;
    std::function<void(PreviewFrames&)> fill; ///< writes every layer that the frames have
    double unit_mm = mm_per_unit;
    bool has_normals = false;
};

/// A JSON object of at most `bytes`, which page/motion.js unpacks. It always holds the worst gap. The report must have
/// its gaps, and its baseline if the source has a layer for one.
std::string make_preview(const PreviewSource& source, const Report& report, uint64_t bytes, Threads& threads);

} // namespace bw
