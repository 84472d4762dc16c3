#include "io/driven_names.hpp"

namespace bw::io {
namespace {

std::vector<std::string> correctives_in(const bw_model* model) {
    constexpr std::string_view corrective_prefix = "BW_";
    std::vector<std::string> names;
    for (const std::string& shape : shapes_in(model))
        if (shape.starts_with(corrective_prefix)) names.push_back(shape);
    return names;
}

void note_undriven(const char* kind, std::vector<std::string> names, std::span<const std::string> driven,
                   const Character& character, const SourceOptions& options) {
    std::erase_if(names, [&](const std::string& name) { return std::ranges::count(driven, name) > 0; });
    if (names.empty()) return;
    const std::string others = names.size() > 1 ? text(" and ", names.size() - 1, " more") : "";
    const std::string cause = character.driver_table.empty() ? "the character has no driver table"
                                                             : character.driver_table.string() + " lacks the driver";
    options.note(text("Nothing drives the ", kind, " \"", names.front(), '"', others, ": ", cause,
                      ". Name the table that it was saved with, using --drivers."));
}

} // namespace

DriversHandle drivers_of(const bw_model* model) {
    try {
        return make<DriversHandle>(bw_model_get_drivers, model);
    } catch (const BadInput&) {
        return nullptr;
    }
}

std::set<std::string> shapes_in(const bw_model* model) {
    std::set<std::string> names;
    for (size_t mesh = 0; mesh < get<bw_model_counts>(bw_model_get_counts, model).meshes; ++mesh)
        for (size_t i = 0, count = get<bw_mesh>(bw_model_get_mesh, model, mesh).shape_count; i < count; ++i)
            names.insert(get<bw_shape>(bw_model_get_shape, model, mesh, i).name);
    return names;
}

std::vector<std::string> shapes_with_drivers(const bw_drivers* drivers) {
    std::vector<std::string> names(get<bw_drivers_info>(bw_drivers_get_info, drivers).keys);
    for (size_t key = 0; key < names.size(); ++key)
        names[key] = get<bw_driver_key>(bw_drivers_get_key, drivers, key).shape;
    return names;
}

std::vector<std::string> bones_with_drivers(const bw_model* model) {
    const DriversHandle drivers = drivers_of(model);
    if (!drivers) return {};
    const auto info = get<bw_drivers_info>(bw_drivers_get_info, drivers.get());
    std::vector<std::string> names;
    const auto add = [&](auto getter, size_t count) {
        for (size_t i = 0; i < count; ++i) {
            const auto driver = get<bw_bone_driver>(getter, drivers.get(), i);
            names.insert(names.end(), driver.outputs, driver.outputs + driver.output_count);
        }
    };
    add(bw_drivers_get_helper, info.helpers);
    add(bw_drivers_get_garment, info.garments);
    return names;
}

bool has_spring_bones(const bw_model* model) {
    const DriversHandle drivers = drivers_of(model);
    for (size_t i = 0; drivers && i < get<bw_drivers_info>(bw_drivers_get_info, drivers.get()).garments; ++i)
        if (get<bw_bone_driver>(bw_drivers_get_garment, drivers.get(), i).springs != nullptr) return true;
    return false;
}

void note_lost_drivers(const Character& character, const SourceOptions& options) {
    const bw_model* model = character.model.get();
    note_undriven("bone", character.driven_bones, bones_with_drivers(model), character, options);
    if (const DriversHandle drivers = drivers_of(model))
        note_undriven("shape key", correctives_in(model), shapes_with_drivers(drivers.get()), character, options);
}

} // namespace bw::io
