// Finding a source's mesh in a character's file: an earlier result, to measure or to start from.
#pragma once

#include "io/character.hpp"

namespace bw::io {

/// For each part, the mesh with its name and size. Empty if any has none: the library then matches them by size.
std::vector<uint32_t> meshes_named(const bw_model* model, std::span<const Part> parts);

/// Reads a character, with its meshes and vertices as the source has them. `read` reads its `file`.
/// With `for_measure`, the character's other meshes are left out, if the names tell them apart.
Character with_mesh_of(const Source& source, const std::filesystem::path& file, bool for_measure,
                       const std::function<Character(const CharacterOptions&)>& read);

/// The same for a character that has been read already. One that a job has changed since stays as it is, and is refused
/// if it should have been welded.
Character with_mesh_of(const Source& source, const Character& character, bool for_measure);

} // namespace bw::io
