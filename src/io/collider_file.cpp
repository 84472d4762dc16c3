#include "io/collider_file.hpp"

#include <nlohmann/json.hpp>

#include "io/error.hpp"
#include "io/files/bytes.hpp"

namespace bw::io {
namespace {

constexpr const char* colliders_format = "bonewright-colliders";
constexpr int colliders_version = 1;

bool is_list_of_numbers(const nlohmann::json& list, size_t count) {
    return list.is_array() && list.size() == count &&
           std::all_of(list.begin(), list.end(), [](const nlohmann::json& item) { return item.is_number(); });
}

NamedCollider collider_from(nlohmann::json& object, size_t index) {
    require(object.is_object(), "collider ", index, " must be an object with a bone, ends and radii");
    const nlohmann::json &bone = object["bone"], &ends = object["ends"], &radii = object["radii"];
    require(bone.is_string(), "collider ", index, " needs \"bone\", as a name");
    require(ends.is_array() && ends.size() == 2 && is_list_of_numbers(ends[0], 3) && is_list_of_numbers(ends[1], 3),
            "collider ", index, " needs \"ends\", as two lists of three numbers");
    require(is_list_of_numbers(radii, 2), "collider ", index, " needs \"radii\", as a list of two numbers");
    return {bone.get<std::string>(), ends.get<std::array<std::array<double, 3>, 2>>(),
            radii.get<std::array<double, 2>>()};
}

/// Either may be left out.
void check_format_and_version(nlohmann::json& object) {
    require(object["format"].is_null() || object["format"] == colliders_format, "its \"format\" must be \"",
            colliders_format, '"');
    const nlohmann::json& version = object["version"];
    if (version.is_null()) return;
    require(version.is_number(), "its \"version\" must be a number");
    require(version == colliders_version, "it has version ", version.get<double>(), ", and this Bonewright reads ",
            colliders_version);
}

/// A bare list is of version 1.
nlohmann::json& list_of_colliders(nlohmann::json& tree) {
    if (tree.is_array()) return tree;
    if (tree.is_object()) check_format_and_version(tree);
    require(tree.is_object() && tree["colliders"].is_array(),
            "it must be a list of colliders, or an object with such a list as \"colliders\"");
    return tree["colliders"];
}

} // namespace

std::vector<NamedCollider> read_colliders(const std::filesystem::path& file) {
    nlohmann::json tree;
    try {
        tree = nlohmann::json::parse(read_whole(file), nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
    } catch (const nlohmann::json::exception& error) {
        const std::string_view cause = error.what();
        throw BadInput(text("it is not JSON in UTF-8: ", cause.substr(cause.find(' ') + 1))); // without its code
    }
    std::vector<NamedCollider> colliders;
    for (nlohmann::json& object : list_of_colliders(tree)) colliders.push_back(collider_from(object, colliders.size()));
    return colliders;
}

} // namespace bw::io
