#include "io/meshes/obj_materials.hpp"

#include <utility>

#include "io/files/bytes.hpp"
#include "io/files/tokenizer.hpp"
#include "io/meshes/obj_textures.hpp"

namespace bw::io {
namespace {

namespace fs = std::filesystem;

struct DefinedMaterial {
    MtlMaterial statements;
    fs::path file;
};

struct Definitions {
    std::map<std::string, DefinedMaterial> materials;
    std::vector<std::string> unread; ///< each .mtl file that could not be, and why
};

/// An `mtllib` line has one name, which may have spaces, or else several.
std::vector<std::string> names_on(const std::string& line, const ObjFolder& folder) {
    std::vector<std::string> words;
    Tokenizer tokens(line);
    for (tokens.next_line(); !tokens.line_ended();) words.emplace_back(tokens.word());
    const bool are_files = std::ranges::all_of(words, [](const std::string& word) { return word.ends_with(".mtl"); });
    std::error_code missing;
    return are_files && !fs::exists(folder.path / line, missing) ? words : std::vector{line};
}

Definitions read_definitions(std::span<const std::string> lines, const fs::path& obj_file, const ObjFolder& folder) {
    Definitions found;
    const auto read = [&](const std::string& name) {
        try {
            const fs::path file = folder.find(name, folder.path);
            for (auto& [material, statements] : parse_mtl(read_whole(file)))
                found.materials.try_emplace(material, DefinedMaterial{std::move(statements), file});
        } catch (const BadInput& error) {
            found.unread.push_back(text("the materials in ", name, " (", error.what(), ")"));
        }
    };
    for (const std::string& line : lines)
        for (const std::string& name : names_on(line, folder)) read(name);
    // The mesh may name none, or, after both files have been renamed, the old name.
    std::error_code missing;
    if (const fs::path twin = fs::path(obj_file).replace_extension(".mtl");
        found.materials.empty() && fs::exists(twin, missing)) {
        const std::vector<std::string> named = std::exchange(found.unread, {});
        read(twin.filename().string());
        if (found.materials.empty()) found.unread = named;
    }
    return found;
}

/// Makes one glTF material.
class MaterialConverter {
public:
    MaterialConverter(const DefinedMaterial& from, const ObjFolder& folder, Json& tree, TextureList& textures)
        : from_(from), unused_(from.statements.textures), folder_(folder), tree_(tree), textures_(textures) {}

    /// glTF allows textures only on a mesh that has UVs.
    Json convert(const std::string& name, bool with_textures) {
        unused_.erase("map_ka"); // ambient light is the engine's, and this is mostly the colour's texture again
        if (!with_textures && !unused_.empty()) lost_.emplace_back("the textures, since it has no UVs");
        if (!with_textures) unused_.clear();
        material_ = {{"name", name}, {"pbrMetallicRoughness", Json::object()}};
        for (const std::string& cause : from_.statements.unread)
            lost_.push_back(text("a statement in ", from_.file.filename().string(), " (", cause, ")"));
        add_colour();
        add_roughness_and_metal();
        add_normals();
        add_emission();
        for (const auto& [statement, texture] : unused_)
            lost_.push_back(text("the texture ", texture.file, " (glTF's materials have no ", statement, ")"));
        return material_;
    }

    [[nodiscard]] const std::vector<std::string>& lost() const { return lost_; }

private:
    struct Texture {
        fs::path file;
        MtlTexture how;
    };

    Json& surface() { return material_["pbrMetallicRoughness"]; }

    [[nodiscard]] std::optional<double> number(const char* statement) const {
        const auto found = from_.statements.values.find(statement);
        return found == from_.statements.values.end() ? std::nullopt : std::optional(found->second[0]);
    }

    [[nodiscard]] std::array<double, 3> colour(const char* statement, double otherwise) const {
        return number(statement) ? from_.statements.values.at(statement) : std::array{otherwise, otherwise, otherwise};
    }

    static double fraction(double value) { return std::clamp(value, 0.0, 1.0); }

    /// Runs `use`, and returns whether it could use the texture.
    bool attempt(const std::string& name, const std::function<void()>& use) {
        try {
            use();
            return true;
        } catch (const BadInput& error) {
            lost_.push_back(text("the texture ", name, " (", error.what(), ")"));
            return false;
        }
    }

    /// The first of these statements whose file is there, and is whole.
    std::optional<Texture> take(std::initializer_list<const char*> statements) {
        std::optional<Texture> first;
        for (const char* statement : statements)
            if (const auto entry = unused_.extract(statement); entry && !first)
                attempt(entry.mapped().file, [&] {
                    const fs::path file = folder_.find(entry.mapped().file, from_.file.parent_path());
                    check_image(read_whole(file));
                    first = {file, entry.mapped()};
                });
        return first;
    }

    static Image decoded(const Texture& texture) { return decode_image(read_whole(texture.file)); }

    bool set_texture(Json& owner, const char* field, const std::optional<Texture>& texture) {
        return texture &&
               attempt(texture->how.file, [&] { owner[field] = textures_.add_file(texture->file, texture->how); });
    }

    /// glTF has the opacity in the colour's texture. A texture takes the place of its number.
    void add_colour() {
        const std::optional<Texture> texture = take({"map_kd"}), opacity = take({"map_d"});
        const auto with_opacity = [&] {
            Image image = texture ? decoded(*texture) : Image();
            const Image mask = decoded(*opacity);
            copy_channel(image, 3, mask, has_alpha(mask) ? 3 : 0);
            return image;
        };
        const bool has_mask =
            opacity && attempt(opacity->how.file, [&] {
                const bool is_its_alpha = texture && texture->file == opacity->file && has_alpha(decoded(*texture));
                const Texture& main = texture ? *texture : *opacity;
                surface()["baseColorTexture"] = is_its_alpha
                                                    ? textures_.add_file(main.file, main.how)
                                                    : textures_.add_image({texture ? texture->file : "", opacity->file},
                                                                          "opacity", with_opacity, main.how);
            });
        const bool has_colours = has_mask ? texture.has_value() : set_texture(surface(), "baseColorTexture", texture);

        constexpr double default_grey = 0.8;
        const auto [red, green, blue] = has_colours ? std::array{1.0, 1.0, 1.0} : colour("kd", default_grey);
        const double transparency = number("tr").value_or(0); // some programs write 1 for an opaque material
        const double alpha = has_mask ? 1 : fraction(number("d").value_or(transparency < 1 ? 1 - transparency : 1));
        surface()["baseColorFactor"] = {fraction(red), fraction(green), fraction(blue), alpha};
        if (has_mask || alpha < 1) material_["alphaMode"] = "BLEND";
    }

    /// glTF has them in the green and the blue of one texture.
    void add_roughness_and_metal() {
        const std::optional<Texture> rough = take({"map_pr", "map_ns"}), metal = take({"map_pm", "map_refl"});
        const auto packed = [&] {
            Image image;
            if (rough) copy_channel(image, 1, decoded(*rough), 0);
            if (metal) copy_channel(image, 2, decoded(*metal), 0);
            return image;
        };
        const std::optional<Texture>& main = rough ? rough : metal;
        const bool has_texture = main && attempt(main->how.file, [&] {
                                     surface()["metallicRoughnessTexture"] =
                                         textures_.add_image({rough ? rough->file : "", metal ? metal->file : ""},
                                                             "metallicRoughness", packed, main->how);
                                 });

        constexpr double shiniest = 1000, reflecting = 3, reflecting_and_clear = 6;
        const double roughness = number("pr").value_or(1 - std::sqrt(fraction(number("ns").value_or(0) / shiniest)));
        const bool reflects = number("illum") == reflecting || number("illum") == reflecting_and_clear;
        const double metallic = number("pm").value_or(reflects ? number("ka").value_or(1) : 0);
        surface()["roughnessFactor"] = has_texture && rough ? 1 : fraction(roughness);
        surface()["metallicFactor"] = has_texture && metal ? 1 : fraction(metallic);
    }

    /// `bump` was made for heights, but most programs now put a normal map there.
    void add_normals() {
        const std::optional<Texture> texture = take({"norm", "map_bump", "bump"});
        const auto check = [&] {
            const std::string bytes = read_whole(texture->file);
            require(is_jpeg(bytes) || !is_grey(decode_image(bytes)), "it has heights, and glTF takes only normals");
        };
        if (!texture || !attempt(texture->how.file, check) || !set_texture(material_, "normalTexture", texture)) return;
        if (texture->how.strength != 1) material_["normalTexture"]["scale"] = texture->how.strength;
    }

    void add_emission() {
        const bool has_texture = set_texture(material_, "emissiveTexture", take({"map_ke"}));
        std::array<double, 3> light = has_texture ? std::array{1.0, 1.0, 1.0} : colour("ke", 0);
        const double brightest = std::ranges::max(light);
        if (brightest <= 0) return;
        for (double& channel : light) channel = fraction(channel / std::max(brightest, 1.0));
        material_["emissiveFactor"] = light;
        if (brightest <= 1) return;
        constexpr const char* strength = "KHR_materials_emissive_strength";
        use_extension(tree_, strength);
        material_["extensions"][strength] = {{"emissiveStrength", brightest}};
    }

    const DefinedMaterial& from_;
    std::map<std::string, MtlTexture> unused_;
    const ObjFolder& folder_;
    Json& tree_;
    TextureList& textures_;
    Json material_;
    std::vector<std::string> lost_;
};

void add_once(std::vector<std::string>& list, std::span<const std::string> items) {
    for (const std::string& item : items)
        if (std::ranges::count(list, item) == 0) list.push_back(item);
}

} // namespace

void add_obj_materials(MeshFile& mesh, const fs::path& obj_file, bool outside_files) {
    const auto is_named = [](const Material& material) { return !material.name.empty(); };
    if (std::ranges::none_of(mesh.parts,
                             [&](const Part& part) { return std::ranges::any_of(part.materials, is_named); }))
        return;
    const ObjFolder folder{fs::canonical(fs::absolute(obj_file).parent_path()), outside_files};
    const Definitions defined = read_definitions(mesh.material_files, obj_file, folder);
    const auto library = std::make_shared<MaterialLibrary>(MaterialLibrary{obj_file.string(), "", {}});
    Json tree = Json::object();
    TextureList textures(tree, library->images);

    struct Converted {
        size_t index;
        std::vector<std::string> lost;
    };
    std::map<std::pair<std::string, bool>, Converted> converted;
    for (Part& part : mesh.parts) {
        const bool has_uvs = std::ranges::count(part.attributes, "TEXCOORD_0", &Attribute::name) > 0;
        for (Material& material : part.materials) {
            const auto found = defined.materials.find(material.name);
            if (found == defined.materials.end()) {
                const std::vector absent{text("the material ", material.name, " (no .mtl file defines it)")};
                if (is_named(material) && !mesh.material_files.empty())
                    add_once(part.lost, defined.unread.empty() ? absent : defined.unread);
                continue;
            }
            const std::pair key(material.name, has_uvs || found->second.statements.textures.empty());
            if (!converted.contains(key)) {
                MaterialConverter converter(found->second, folder, tree, textures);
                const Json made = converter.convert(material.name, key.second);
                tree["materials"].push_back(made);
                converted[key] = {tree["materials"].size() - 1, converter.lost()};
            }
            material = {material.name, library, converted[key].index};
            add_once(part.lost, converted[key].lost);
        }
    }
    library->json = tree.dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace bw::io
