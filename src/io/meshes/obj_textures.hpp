// The files that an OBJ file refers to, and glTF's textures made of them.
#pragma once

#include <filesystem>
#include <functional>

#include "io/files/image.hpp"
#include "io/gltf/json.hpp"
#include "io/meshes/mtl.hpp"

namespace bw::io {

/// Which files an OBJ file may name. One from someone else could otherwise have any of the user's copied into a result.
struct ObjFolder {
    std::filesystem::path path;
    bool outside_allowed;

    /// The file that a file in the folder `from` names. If it is not there, it may lie in `from` itself: exporters
    /// write the paths of the computer that they ran on. Bad input says why there is none.
    [[nodiscard]] std::filesystem::path find(std::string name, const std::filesystem::path& from) const;
};

/// Adds images, samplers and textures to a glTF tree, each once. A file that cannot be used is bad input.
class TextureList {
public:
    TextureList(Json& tree, std::vector<std::string>& images) : tree_(tree), images_(images) {}

    /// These return glTF's reference to the texture, with the UVs and the wrapping of `how`.
    Json add_file(const std::filesystem::path& file, const MtlTexture& how);
    /// For an image that `make` packs of two files, either of which may be empty, for one `purpose`.
    Json add_image(const std::array<std::filesystem::path, 2>& files, const char* purpose,
                   const std::function<Image()>& make, const MtlTexture& how);

private:
    Json add(const std::string& key, const std::string& name, const std::function<std::string()>& bytes,
             const MtlTexture& how);
    size_t index_in(const char* array, const Json& item);

    Json& tree_;
    std::vector<std::string>& images_;
    std::map<std::string, size_t> image_of_key_;
};

/// Lists an extension in a glTF tree, once.
void use_extension(Json& tree, const char* name);

/// Whether it has no colour, as a map of heights and unlike one of normals.
bool is_grey(const Image& image);

bool has_alpha(const Image& image);

/// Sets one channel of `to` from one of `from`, at the larger of their sizes. An empty `to` is white.
void copy_channel(Image& to, size_t to_channel, const Image& from, size_t from_channel);

} // namespace bw::io
