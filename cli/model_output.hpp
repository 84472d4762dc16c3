#pragma once

#include "arguments.hpp"
#include "io/blender_files.hpp"
#include "io/output_file.hpp"

namespace bw::cli {

/// The file of a command's result: a .glb, or an .fbx that Blender makes of one.
class ModelOutput {
public:
    ModelOutput(const std::filesystem::path& file, const Arguments& arguments);

    /// FBX keeps the polygons and the frame rate of what the result was made from. The latest rate counts.
    void carry_over(const io::GltfModel& character);
    void carry_over(const io::Source& source);

    void write(const io::Content& glb);
    void commit() { file_.commit(); }

private:
    const Arguments& arguments_;
    io::OutputFile file_;
    std::optional<io::FbxFacts> fbx_;
};

} // namespace bw::cli
