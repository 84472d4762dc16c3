// A deformation of the user's own for correctives to match: caches of a character's clips, or sculpts of its poses.
#pragma once

#include "io/character.hpp"
#include "io/file_problem.hpp"

namespace bw::io {

/// The files as a problem in the character's unit, with each clip named for the character's clip that has its poses.
/// `reading.clips` names those, and may be empty if the files' names or their order tell.
std::unique_ptr<FileProblem> open_corrective_targets(std::span<const std::string> files, const Character& character,
                                                     SourceOptions reading, bool sculpts);

} // namespace bw::io
