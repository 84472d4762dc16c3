// Running the scripts of bindings/blender/exchange in a Blender that has no window.
#pragma once

#include <nlohmann/json.hpp>

#include "io/files/temporary.hpp"
#include "io/source.hpp"

namespace bw::io {

/// What exchange/requests.py answered, and the folder that has the files which it wrote.
struct BlenderReply {
    nlohmann::json json;
    std::shared_ptr<const TemporaryFolder> folder;

    [[nodiscard]] RetainedFile file(const std::string& name) const { return {folder->path() / name, folder}; }
};

/// Throws `BadInput` if the scripts refuse the file. Their notes go to `options.note`.
BlenderReply ask_blender(const std::filesystem::path& file, const nlohmann::json& request,
                         const SourceOptions& options);

} // namespace bw::io
