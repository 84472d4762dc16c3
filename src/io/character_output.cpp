#include "io/character_output.hpp"

#include <algorithm>
#include <map>

#include "io/blender/formats.hpp"
#include "io/driven_names.hpp"
#include "io/driver_table.hpp"
#include "io/files/temporary.hpp"
#include "io/gltf/reader.hpp"
#include "io/gltf/writer.hpp"

namespace bw::io {
namespace {

void note_what_is_lost(std::span<const NewMesh> meshes, const SourceOptions& options) {
    std::map<std::string, std::vector<std::string>> meshes_that_lose;
    for (const NewMesh& mesh : meshes)
        for (const Part& part : mesh.parts)
            for (const std::string& lost : part.lost)
                meshes_that_lose[lost].push_back(part.name.empty() ? "a mesh with no name" : text('"', part.name, '"'));
    constexpr size_t most_named = 3;
    for (const auto& [lost, names] : meshes_that_lose)
        options.note(text("Not carried over from ", listed(std::span(names).first(std::min(names.size(), most_named))),
                          names.size() > most_named ? text(" and ", names.size() - most_named, " more") : "", ": ",
                          lost, '.'));
}

size_t most_influences(const bw_model* model) {
    size_t most = 0;
    for (size_t index = 0; index < get<bw_model_counts>(bw_model_get_counts, model).meshes; ++index) {
        const auto mesh = get<bw_mesh>(bw_model_get_mesh, model, index);
        for (size_t vertex = 0; vertex < mesh.vertex_count; ++vertex) {
            const std::span own(mesh.skin + vertex * mesh.influences, mesh.influences);
            most = std::max(most, size_t(std::ranges::count_if(own, [](bw_influence i) { return i.weight > 0; })));
        }
    }
    return most;
}

/// glTFast and UnityGLTF read only JOINTS_0 and WEIGHTS_0.
void note_influences_that_unity_drops(const bw_model* model, const SourceOptions& options) {
    constexpr size_t most_played = 4;
    if (const size_t most = most_influences(model); most > most_played)
        options.note(text("Unity's glTF importers play only ", most_played, " bones per vertex, and the result has ",
                          most, ", so it will play less close than the figures say. Write an FBX file for Unity."));
}

void note_unplayed_springs(const Character& character, bool is_fbx, const SourceOptions& options) {
    if (!has_spring_bones(character.model.get())) return;
    if (is_fbx)
        options.note("FBX cannot hold springs. Their settings are in the driver table, and their motion in the keys.");
    else if (character.original && character.original->is_vrm_0)
        options.note("The character is a VRM 0.x, whose players do not read the springs of VRM 1.0 that were added. "
                     "Convert it to VRM 1.0, and bake onto that.");
}

/// Empty if there is none to write.
std::string driver_table_of(const bw_model* model, TableRole role) {
    const DriversHandle drivers = drivers_of(model);
    if (!drivers) return {};
    const auto info = get<bw_drivers_info>(bw_drivers_get_info, drivers.get());
    return role == TableRole::main_output || info.keys + info.garments + info.helpers > 0 ? info.json : "";
}

void note_leftover_table(const std::filesystem::path& table, const SourceOptions& options) {
    if (std::error_code too_long; std::filesystem::exists(table, too_long))
        options.note(
            text("The result has no drivers. ", table.string(), " is from another run, and is left as it is."));
}

} // namespace

CharacterOutput::CharacterOutput(const std::filesystem::path& file, const SaveOptions& options, SourceOptions reading)
    : path_(file), options_(options), reading_(std::move(reading)), file_(file, options.replace) {
    require(extension_of(file) == ".glb" || extension_of(file) == ".vrm" || is_fbx(), file.string(),
            ": the output must be a .glb, a .vrm or an .fbx file");
}

void CharacterOutput::check_blender() const {
    if (is_fbx()) in_file(path_.string(), [&] { require_blender(reading_); });
}

void CharacterOutput::check_character(const Character& character) {
    if (options_.table_role == TableRole::main_output && !driver_table_)
        driver_table_.emplace(path_, character, options_.table_role, options_.replace);
    in_file(path_.string(), [&] {
        require(
            extension_of(path_) != ".vrm" || (character.original && character.original->is_vrm),
            "only a character that was a VRM can be saved as one, and a bake only if it is added to one with --rig; "
            "name a .glb file instead");
    });
}

void CharacterOutput::write(const Character& character) {
    check_character(character);
    if (character.original && character.original->file->was_compressed && !is_fbx())
        reading_.note(text(path_.string(), " is saved without the compression of ",
                           character.original->file->path.string(), '.'));
    if (character.original && character.original->is_vrm && is_fbx())
        reading_.note("FBX cannot hold the VRM data, such as the humanoid, expressions and springs.");
    note_unplayed_springs(character, is_fbx(), reading_);
    note_what_is_lost(character.new_meshes, reading_);
    const Content glb = [&](std::ostream& out) { write_glb(out, character); };
    note_lost_drivers(character, reading_);
    std::string table = driver_table_of(character.model.get(), options_.table_role);
    if (!table.empty() && !driver_table_)
        driver_table_.emplace(path_, character, options_.table_role, options_.replace);
    if (is_fbx()) {
        const TemporaryFolder folder;
        const std::filesystem::path converted = folder.path() / "result.glb";
        write_whole(converted, glb);
        const FbxSettings settings{options_.fps.value_or(character.fps.value_or(default_fps)), options_.fps.has_value(),
                                   get<bw_engine_profile>(bw_get_engine, options_.engine).name, character.polygons,
                                   table};
        file_.write([&](std::ostream& out) {
            in_file(path_.string(), [&] { table = write_fbx(out, converted, settings, reading_); });
        });
    } else {
        if (options_.engine == BW_ENGINE_UNITY) note_influences_that_unity_drops(character.model.get(), reading_);
        file_.write(glb);
    }
    if (driver_table_) driver_table_->write(table);
    else note_leftover_table(driver_table_beside(path_), reading_);
}

void CharacterOutput::commit() {
    file_.commit();
    if (driver_table_) driver_table_->commit(reading_);
}

} // namespace bw::io
