#include "model_output.hpp"

namespace bw::cli {

ModelOutput::ModelOutput(const std::filesystem::path& file, const Arguments& arguments)
    : arguments_(arguments), file_(file, arguments.force) {
    const std::string extension = io::extension_of(file);
    require(extension == ".glb" || extension == ".fbx", file.string(), ": the output must be a .glb or an .fbx file");
    if (extension == ".glb") return;
    if (!io::needs_blender(arguments.sources.front())) // else its reading tells as soon
        io::in_file(file.string(), [&] { io::require_blender(arguments.reading); });
    fbx_.emplace().fps = arguments.reading.fps.value_or(io::default_fps);
    fbx_->engine = io::get<bw_engine_profile>(bw_get_engine, arguments.solve.engine).name;
}

void ModelOutput::carry_over(const io::GltfModel& character) {
    if (!fbx_) return;
    if (character.fps && !arguments_.reading.fps) fbx_->fps = *character.fps;
    fbx_->polygons.insert(fbx_->polygons.end(), character.polygons.begin(), character.polygons.end());
}

void ModelOutput::carry_over(const io::Source& source) {
    if (!fbx_) return;
    if (!source.clips.empty()) fbx_->fps = source.clips.front().fps;
    size_t first_face = 0, first_vertex = 0;
    for (const io::Part& part : source.parts) {
        io::append_faces(fbx_->polygons.emplace_back(), io::view_of(source.faces), first_face, part.faces,
                         -int64_t(first_vertex));
        first_face += part.faces;
        first_vertex += part.vertices;
    }
}

void ModelOutput::write(const io::Content& glb) {
    if (!fbx_) return file_.write(glb);
    if (arguments_.keys.fps > 0) fbx_->fps = arguments_.keys.fps;
    fbx_->fps_given = arguments_.keys.fps > 0 || (arguments_.command != Command::bake && arguments_.reading.fps);
    const io::TemporaryFolder folder;
    const std::filesystem::path result = folder.path() / "result.glb";
    io::write_whole(result, glb);
    file_.write([&](std::ostream& out) {
        io::in_file(arguments_.result, [&] { io::write_fbx(out, result, *fbx_, arguments_.reading); });
    });
}

} // namespace bw::cli
