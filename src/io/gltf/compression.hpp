// A compressed glTF file becomes a plain one as it is loaded, so that nothing else needs to know of compression.
#pragma once

#include <functional>
#include <string_view>

#include "io/gltf/builder.hpp"

namespace bw::io {

/// Whether a file with this JSON declares meshopt or Draco compression.
bool is_compressed(std::string_view json);

/// Gives the bytes of the file's buffer with this index and this item of "buffers".
using BufferLoader = std::function<std::vector<unsigned char>(size_t index, const Json& buffer)>;

struct Decompressed {
    std::string glb;     ///< every view and accessor keeps its index
    size_t stored_bytes; ///< of the JSON and the buffers that it was made of
};

Decompressed decompress(std::string_view json, const BufferLoader& load_buffer);

} // namespace bw::io
