// OBJ and PLY files as sources: one as a mesh, or a numbered file for each frame.
#pragma once

#include "io/source.hpp"

namespace bw::io {

bool is_mesh_file(const std::filesystem::path& file);

/// A mesh with no clip.
Source open_mesh_file(const std::filesystem::path& file, const SourceOptions& options);

/// Whether it is a folder, or a pattern with *, ?, #, %04d, $F4 or $FF in place of the number.
bool names_sequence(const std::filesystem::path& name);

std::vector<std::filesystem::path> files_of_sequence(const std::filesystem::path& name);

/// The files may come in any order: their numbers give it.
Source open_sequence(const std::vector<std::filesystem::path>& files, const SourceOptions& options);

} // namespace bw::io
