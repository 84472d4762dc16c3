#pragma once

#include "skeleton/body_axes.hpp"
#include "skeleton/chain.hpp"

namespace bw {

/// Gives each chain its place, by where it hangs from `centre`: Front1, Front2, Side1 and so on. A chain whose cloth
/// faces no way, such as a tube's, is made to face away from there.
void name_places(std::span<Chain> chains, const Vec3f& centre, const BodyAxes& axes);

} // namespace bw
