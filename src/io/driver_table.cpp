#include "io/driver_table.hpp"

#include "io/driven_names.hpp"
#include "io/files/bytes.hpp"

namespace bw::io {

std::filesystem::path driver_table_by_full_name(const std::filesystem::path& character_file) {
    return std::filesystem::path(character_file) += ".drivers.json";
}

std::filesystem::path driver_table_beside(const std::filesystem::path& character_file) {
    std::error_code too_long;
    std::filesystem::path full = driver_table_by_full_name(character_file);
    if (std::filesystem::exists(full, too_long)) return full;
    return std::filesystem::path(character_file).replace_extension(".drivers.json");
}

DriversHandle read_driver_table(const std::filesystem::path& file) {
    const std::string json = read_whole(file);
    return make<DriversHandle>(bw_drivers_from_json, json.data(), json.size());
}

void load_drivers(Character& character, const std::filesystem::path& table_file) {
    in_file(table_file.string(), [&] {
        require(std::filesystem::is_regular_file(table_file),
                "there is no such driver table; `correct`, `bake --rig` and `budget --helper-bones` write it beside "
                "their output, and --drivers names another");
        const DriversHandle drivers = read_driver_table(table_file);
        const std::set<std::string> shapes = shapes_in(character.model.get());
        for (const std::string& shape : shapes_with_drivers(drivers.get()))
            require(shapes.contains(shape), "the character has no shape \"", shape,
                    "\", which the driver table sets: the table is of another character, or of another fit");
        call(bw_model_set_drivers, character.model.get(), drivers.get());
        character.driver_table = table_file;
    });
}

void load_any_drivers(Character& character, const std::string& named_table, const SourceOptions& options) {
    if (!named_table.empty()) return load_drivers(character, named_table);
    std::error_code unreadable;
    const std::filesystem::path beside = driver_table_beside(character.file);
    if (!std::filesystem::is_regular_file(beside, unreadable)) return;
    try {
        load_drivers(character, beside);
    } catch (const BadInput& error) {
        options.note(text("The driver table beside ", character.file.string(), " is ignored. ", error.what(), '.'));
    }
}

} // namespace bw::io
