// Fewer bones for a level of detail. They keep their motion, so that all levels share one skeleton and its clips.
#pragma once

#include "backend/backend.hpp"

namespace bw {

/// Gives the fit the `kept` bones of `poses`, numbered anew, and `skin` on those. A point's further candidates are the
/// bones that would best carry it alone.
void set_kept_bones(Fit& fit, Skin skin, Poses poses, std::span<const uint8_t> kept);

/// Flags the bones to keep: the first `given`, and the `count` others without which the fit's points would fare worst.
/// `skin` is their warm start.
std::vector<uint8_t> choose_bones(Fit& fit, Skin skin, const Poses& poses, size_t given, size_t count, WeightStep step);

/// From the kept bones' numbers back to those of all.
Skin on_all_bones(Skin skin, std::span<const uint8_t> kept);

} // namespace bw
