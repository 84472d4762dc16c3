#include "io/character.hpp"

#include "io/blender_files.hpp"

namespace bw::io {

GltfModel open_character(const std::filesystem::path& file, const SourceOptions& options, const ModelOptions& how) {
    return in_file(file.string(), [&] {
        require(std::filesystem::is_regular_file(file), "there is no such file");
        if (needs_blender(file) && extension_of(file) != ".abc") return character_from_blender(file, options, how);
        require(is_gltf(file), "this kind of file has no bones; a character is .glb, .gltf, .fbx, .usd or .blend");
        GltfModel character = read_gltf_model({file}, options.outside_files, how);
        character.metres_per_unit = options.metres_per_unit.value_or(1);
        return character;
    });
}

} // namespace bw::io
