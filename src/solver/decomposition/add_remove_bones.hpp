// Adds and removes bones in a fit whose weights already blend.
#pragma once

#include "solver/decomposition/alternation.hpp"

namespace bw {

/// Removes up to `count` of the bones whose loss raises the error least, but never two that could replace each other.
void prune_bones(Alternation& alternation, size_t count);

/// Removes the bones that an exact fit can do without.
void prune_needless_bones(Alternation& alternation);

/// Adds up to `count` bones, each on a patch where the error is large. Returns how many.
size_t seed_bones(Alternation& alternation, size_t count);

/// Splits bones, or seeds them where only given ones are, until there are `bones` in all. Returns false if the fit has
/// no use for so many.
bool add_bones(Alternation& alternation, size_t bones, const Progress& progress);

/// Adds bones where the error is, and then removes as many of the least useful. Undoes that, and returns false, if it
/// gained nothing.
bool relocate_bones(Alternation& alternation, size_t bones, const Progress& progress);

/// Flags the bones that carry some point, and the first `given` in any case.
std::vector<uint8_t> used_bones(const Skin& skin, size_t bones, size_t given);

/// Numbers the `kept` bones anew, in the skin and in the poses. No other bone may have weight.
void keep_bones(std::span<const uint8_t> kept, Skin& skin, Poses& poses);

/// Puts bones that lost their points, or were not needed before, where the error is, up to `bones` in all.
void reuse_idle_bones(Alternation& alternation, size_t bones);

} // namespace bw
