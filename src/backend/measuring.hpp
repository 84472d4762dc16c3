// What a backend is given to measure, and what it returns.
#pragma once

#include <functional>

#include "backend/frame_figures.hpp"
#include "model/play.hpp"

namespace bw {

/// A model, and its pose on each frame.
struct Playback {
    const Model& model;
    std::span<const uint32_t> meshes; ///< their vertices, one mesh after another, match the frames'
    std::function<ModelPose(size_t frame)> pose;
};

/// What one pass over the frames compares with them.
struct MeasureRequest {
    const Playback& result;
    const Playback* baseline = nullptr; ///< may be null; only its gaps are measured
    const Playback* source =
        nullptr;                  ///< if the frames are this model's motion: playing it is faster than fetching them
    const Lists* faces = nullptr; ///< if given, the result's angles and rest stretch are measured too
    std::span<const Vec3f> rest;  ///< may be empty; else the edges' lengths range over this as well as the frames
};

struct Measured {
    std::vector<FrameFigures> frames; ///< where `squares` is not finite, the other figures mean nothing
    std::vector<float> vertex_worst_mm;
};

struct Measurements {
    Measured result, baseline;
    double rest_stretch = 1; ///< the `stretch_percent` percentile of the edges' `stretch_factor`, if there are any
};

/// The positions of the playback's meshes in their bind pose. Those of several meshes are copied into `joined`.
std::span<const Vec3f> bind_positions(const Playback& playback, std::vector<Vec3f>& joined);

} // namespace bw
