// In place of a draft: going on from the bones and weights that the artist gave.
#pragma once

#include "solve/decompose/guidance.hpp"
#include "solve/decompose/polish.hpp"

namespace bw {

/// The weights of the points that must keep theirs, as `Surface::locked` holds them.
Skin locked_weights(const GivenSkin& given, const Surface& surface, size_t influences);

/// Gives each locked vertex its own weights back, bit for bit.
void restore_locked(const GivenSkin& given, Skin& skin);

/// Refines what is not locked on every frame, and adds `new_bones`.
Draft resume(const GivenSkin& given, size_t new_bones, const Workbench& bench, const Progress& progress);

} // namespace bw
