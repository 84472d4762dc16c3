// Notes for inputs whose size suggests that they are in another unit.
#pragma once

#include "io/character.hpp"

namespace bw::io {

void note_unlikely_size(std::span<const Vec3f> positions, double metres_per_unit, const std::string& file,
                        const SourceOptions& options);
void note_unlikely_size(const Character& character, const SourceOptions& options);

/// A garment's driver takes gravity to be 9.81 of the rig's units. Returns whether there was a note.
bool note_rig_not_in_metres(const Character& rig, const SourceOptions& options);

/// Compares the rest mesh in `file` with a frame of the source.
void note_other_unit(std::span<const Vec3f> rest, std::span<const Vec3f> frame, const std::string& file,
                     const SourceOptions& options);

/// `drive` copies translations as they are, so the two skeletons must have one unit.
void note_clips_in_other_unit(const Character& character, const Character& animations, const SourceOptions& options);

} // namespace bw::io
