#include "io/character_output.hpp"

#include <map>

#include "io/blender/formats.hpp"
#include "io/gltf/reader.hpp"
#include "io/gltf/writer.hpp"

namespace bw::io {
namespace {

void note_what_is_lost(const MeshParts& meshes, const SourceOptions& options) {
    std::map<std::string, std::vector<std::string>> meshes_that_lose;
    for (const std::vector<Part>& parts : meshes)
        for (const Part& part : parts)
            for (const std::string& lost : part.lost) meshes_that_lose[lost].push_back(text('"', part.name, '"'));
    constexpr size_t most_named = 3;
    for (const auto& [lost, names] : meshes_that_lose)
        options.note(text("Not carried over from ", listed(std::span(names).first(std::min(names.size(), most_named))),
                          names.size() > most_named ? text(" and ", names.size() - most_named, " more") : "", ": ",
                          lost, '.'));
}

} // namespace

CharacterOutput::CharacterOutput(const std::filesystem::path& file, const SaveOptions& options, SourceOptions reading)
    : path_(file), options_(options), reading_(std::move(reading)), file_(file, options.replace) {
    require(extension_of(file) == ".glb" || extension_of(file) == ".vrm" || is_fbx(), file.string(),
            ": the output must be a .glb, a .vrm or an .fbx file");
    if (options.with_drivers) driver_table_.emplace(driver_table_beside(file), options.replace);
}

void CharacterOutput::check_blender() const {
    if (is_fbx()) in_file(path_.string(), [&] { require_blender(reading_); });
}

void CharacterOutput::check_character(const Character& character) const {
    in_file(path_.string(), [&] {
        require(
            extension_of(path_) != ".vrm" || (character.original && character.original->is_vrm),
            "only a character that was a VRM can be saved as one, and a bake only if it is added to one with --rig; "
            "name a .glb file instead");
    });
}

void CharacterOutput::write(const Character& character) {
    check_character(character);
    if (character.original && character.original->was_compressed && !is_fbx())
        reading_.note(
            text(path_.string(), " is saved without the compression of ", character.original->file.path.string(), '.'));
    if (character.original && character.original->is_vrm && is_fbx())
        reading_.note("FBX cannot hold the VRM data, such as the humanoid, expressions and springs.");
    note_what_is_lost(character.new_meshes, reading_);
    const Content glb = [&](std::ostream& out) { write_glb(out, character); };
    if (is_fbx()) {
        const TemporaryFolder folder;
        const std::filesystem::path converted = folder.path() / "result.glb";
        write_whole(converted, glb);
        const FbxSettings settings{options_.fps.value_or(character.fps.value_or(default_fps)), options_.fps.has_value(),
                                   get<bw_engine_profile>(bw_get_engine, options_.engine).name, character.polygons};
        file_.write([&](std::ostream& out) {
            in_file(path_.string(), [&] { write_fbx(out, converted, settings, reading_); });
        });
    } else {
        file_.write(glb);
    }

    if (!driver_table_) return;
    const auto drivers = make<DriversHandle>(bw_model_get_drivers, character.model.get());
    driver_table_->write(
        [&](std::ostream& out) { out << get<bw_drivers_info>(bw_drivers_get_info, drivers.get()).json; });
}

void CharacterOutput::commit() {
    file_.commit();
    if (driver_table_) driver_table_->commit();
}

} // namespace bw::io
