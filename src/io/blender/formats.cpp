#include "io/blender/formats.hpp"

#include "io/blender/session.hpp"
#include "io/caches/npz.hpp"
#include "io/caches/point_cache.hpp"
#include "io/files/bytes.hpp"
#include "io/gltf/material_library.hpp"
#include "io/gltf/reader.hpp"

namespace bw::io {
namespace {

namespace fs = std::filesystem;

/// One of the arrays that the scripts saved, `width` numbers to an item.
template <class Item, class Number = Item> std::vector<Item> saved_array(const fs::path& file, const char* name) {
    NpyReader array(file, name);
    std::vector<Item> items(array.size() * sizeof(Number) / sizeof(Item));
    array.read(0, std::span(reinterpret_cast<Number*>(items.data()), items.size() * sizeof(Item) / sizeof(Number)));
    return items;
}

Lists saved_polygons(const fs::path& file) {
    return {saved_array<uint32_t>(file, "starts"), saved_array<uint32_t>(file, "corners")};
}

/// Null if no mesh has a material.
std::shared_ptr<const MaterialLibrary> saved_materials(const BlenderReply& answer) {
    const fs::path file = answer.file("materials.glb").path;
    return fs::exists(file) ? materials_of(load_gltf(file, false)) : nullptr;
}

void add_saved_part(Source& source, const BlenderReply& answer, const nlohmann::json& mesh,
                    const std::shared_ptr<const MaterialLibrary>& materials) {
    const fs::path file = answer.file(mesh["file"]).path;
    const Lists faces = saved_polygons(file);
    append_faces(source.faces, view_of(faces), 0, faces.size(), int64_t(source.vertices));
    Part part{mesh["name"], mesh["vertices"], faces.size()};
    part.normals = saved_array<Vec3f, float>(file, "normals");
    part.smoothing_groups = saved_array<uint32_t>(file, "smoothing_groups");
    part.lost = mesh["lost"];
    for (const nlohmann::json& attribute : mesh["attributes"]) {
        const std::string array = text("attribute", part.attributes.size());
        part.attributes.push_back({attribute["name"], attribute["width"], saved_array<float>(file, array.c_str())});
    }
    for (const nlohmann::json& index : mesh["materials"])
        part.materials.push_back(index.is_null() ? Material() : Material{"", materials, index});
    if (!part.materials.empty()) part.face_materials = saved_array<uint32_t>(file, "materials");
    source.vertices += part.vertices;
    source.parts.push_back(std::move(part));
}

/// The file has the frames from `first` on.
ClipReader saved_clip(const RetainedFile& file, const std::string& name, double fps, size_t first) {
    SourceOptions timing;
    timing.fps = fps;
    // In this order, the file is closed before its folder goes.
    const auto held =
        std::make_shared<std::pair<RetainedFile, ClipReader>>(file, open_pc2(file.path, timing).clips.at(0));
    return {name, fps, first + held->second.frames, [held, first](size_t frame, std::span<Vec3f> out) {
                require(frame >= first, "frame ", frame, " is before those that were asked for");
                held->second.read(frame - first, out);
            }};
}

nlohmann::json request_for(const char* job, const SourceOptions& options) {
    return {{"job", job}, {"outside_files", options.outside_files}, {"tell_unit", options.metres_per_unit.has_value()}};
}

} // namespace

Source open_in_blender(const fs::path& file, const SourceOptions& options, SourceContent content) {
    const bool shapes = options.shapes && extension_of(file) != ".abc"; // which is a cache
    nlohmann::json request = request_for(content == SourceContent::mesh ? "mesh"
                                         : shapes                       ? "shapes"
                                                                        : "motion",
                                         options);
    request.update({{"objects", options.objects}, {"clips", options.clips}, {"first_frame", options.first_frame}});
    if (options.last_frame) request["last_frame"] = *options.last_frame;
    const BlenderReply answer = ask_blender(file, request, options);

    Source source;
    source.stated_unit = answer.json["unit"];
    source.shapes = answer.json.value("shapes", source.shapes);
    source.names_its_clips = answer.json["names_its_clips"];
    const std::shared_ptr<const MaterialLibrary> materials = saved_materials(answer);
    for (const nlohmann::json& mesh : answer.json["meshes"]) add_saved_part(source, answer, mesh, materials);
    if (answer.json["clips"].empty()) source.rest = saved_array<Vec3f, float>(answer.file("rest.npz").path, "rest");
    for (const nlohmann::json& clip : answer.json["clips"])
        source.clips.push_back(saved_clip(answer.file(clip["file"]), clip["name"],
                                          options.fps.value_or(clip["fps"].get<double>()), options.first_frame));
    return source;
}

Character character_from_blender(const fs::path& file, const SourceOptions& options, const CharacterOptions& how) {
    const BlenderReply answer = ask_blender(file, request_for("character", options), options);
    Character character = character_from_gltf(answer.file("character.glb").path, false, how);
    const double unit = answer.json["unit"];
    character.metres_per_unit = options.metres_per_unit.value_or(unit) / unit;
    character.fps = answer.json["fps"].get<double>();
    character.has_dual_quaternions = answer.json["dual_quaternions"];
    for (const nlohmann::json& name : answer.json["polygons"])
        character.polygons.push_back(saved_polygons(answer.file(name).path));
    if (!answer.json["skinned"].get<bool>()) character.body_meshes.clear();
    return character;
}

void require_blender(const SourceOptions& options) { ask_blender("-", request_for("nothing", options), options); }

std::string write_fbx(std::ostream& out, const fs::path& glb, const FbxSettings& settings,
                      const SourceOptions& options) {
    nlohmann::json request = request_for("fbx", options);
    request.update({{"fps", settings.fps},
                    {"fps_given", settings.fps_given},
                    {"engine", settings.engine},
                    {"driver_table", settings.driver_table},
                    {"polygons", nlohmann::json::array()}});
    for (const Lists& faces : settings.polygons)
        if (faces.items.size() > 3 * faces.size())
            request["polygons"].push_back({{"starts", faces.starts}, {"corners", faces.items}});
    const BlenderReply answer = ask_blender(glb, request, options);
    out << read_whole(answer.file("result.fbx").path);
    if (settings.driver_table.empty()) return {};
    const std::string table = answer.json["driver_table"];
    const auto drivers = make<DriversHandle>(bw_drivers_from_json, table.data(), table.size());
    return get<bw_drivers_info>(bw_drivers_get_info, drivers.get()).json;
}

} // namespace bw::io
