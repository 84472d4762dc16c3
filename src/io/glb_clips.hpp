#pragma once

#include "bonewright/bonewright.h"

namespace bw::io {

class GlbBuilder;

/// Brings a file's clips from those of `before`, which was read from it, to those of `after`. That has the channels
/// that it kept in their old order, and then its new ones; and its new clips last. `before` may be null.
void update_clips(GlbBuilder& glb, const bw_model* before, const bw_model* after);

} // namespace bw::io
