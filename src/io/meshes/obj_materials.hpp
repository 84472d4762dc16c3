// An OBJ file's materials as glTF's. The statements mean what they do in Blender's importer and exporter.
#pragma once

#include "io/meshes/mesh_file.hpp"

namespace bw::io {

/// Gives the parts' materials, which so far are only names, what the mesh's .mtl files say of them. A file that is
/// missing or damaged is no error, since the motion does not need it: it is listed in the parts' `lost`.
void add_obj_materials(MeshFile& mesh, const std::filesystem::path& obj_file, bool outside_files);

} // namespace bw::io
