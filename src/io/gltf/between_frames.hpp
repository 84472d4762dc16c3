// A glTF clip also says how its meshes move between two frames: a limb swings in an arc. A bake sees only the frames,
// and its bones go straight from one to the next.
#pragma once

#include "io/library.hpp"
#include "io/source.hpp"

namespace bw::io {

/// Gives a note if that makes a gap which a viewer would see, and which the report would not show. `clips` has the
/// model's number for each of the source's clips.
void note_motion_between_frames(const bw_model* model, std::span<const size_t> clips, const Source& source,
                                const SourceOptions& options);

} // namespace bw::io
