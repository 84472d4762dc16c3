// What a backend is given to measure, and what it returns.
#pragma once

#include <functional>

#include "backend/frame_figures.hpp"
#include "model/play.hpp"

namespace bw {

struct Playback {
    const Model& model;
    std::span<const uint32_t> meshes; ///< their vertices, one mesh after another, match the frames'
    std::function<ModelPose(size_t frame)> pose;
    const Lists* faces = nullptr; ///< if given, the angles between normals are measured too
};

struct Measured {
    std::vector<FrameFigures> frames; ///< where `squares` is not finite, the other figures mean nothing
    std::vector<float> vertex_worst_mm;
};

/// Sets a frame's worst and typical gap, and raises each vertex's worst. Reorders `gaps_mm`.
void rank_gaps(std::span<float> gaps_mm, std::span<float> vertex_worst_mm, FrameFigures& frame);

/// How many frames the CPU measures at once.
size_t measure_workers(size_t vertices, size_t threads);

} // namespace bw
