#pragma once

#include "solver/decomposition/level.hpp"

namespace bw {

struct PointSkin {
    Skin skin;
    std::vector<Vec3f> offsets;
};

/// What is known at a sample's points.
struct SampleValues {
    const Sample& sample;
    std::span<const Vec3f> rest;
    const Skin& skin;
    std::span<const Vec3f> offsets;
    size_t bones;
};

/// Gives `points` of the surface, which lie at `rest`, a smooth blend of the weights and rest offsets of the
/// samples around them.
PointSkin upsample(const SampleValues& from, std::span<const uint32_t> points, std::span<const Vec3f> rest,
                   Threads& threads);

/// Gives a fit such a warm start from a coarser level's.
void upsample(const Level& from, size_t bones, std::span<const uint32_t> points, std::span<const Vec3f> rest, Fit& to,
              Threads& threads);

} // namespace bw
