#pragma once

#include "backend/backend.hpp"
#include "core/threads.hpp"

namespace bw::cpu {

/// As `Fit::upsample`, for points that lie at `rest`.
PointSkin upsample(const SampleValues& from, std::span<const uint32_t> regions, std::span<const Vec3f> rest,
                   Threads& threads);

} // namespace bw::cpu
