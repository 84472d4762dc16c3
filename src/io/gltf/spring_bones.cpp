#include "io/gltf/spring_bones.hpp"

#include <optional>

#include "io/driven_names.hpp"

namespace bw::io {
namespace {

constexpr const char* spring_extension = "VRMC_springBone";

int64_t parent_node(const bw_model* model, size_t node) { return get<bw_node>(bw_model_get_node, model, node).parent; }

/// Springs that feel a character run through the world fly out behind it, as the simulations on the spot never did. So
/// their centre is the top of the skeleton, unless a clip moves that.
std::optional<size_t> center_above(const bw_model* model, size_t node) {
    for (int64_t above = 0; (above = parent_node(model, node)) >= 0;) node = size_t(above);
    for (size_t clip = 0; clip < get<bw_model_counts>(bw_model_get_counts, model).clips; ++clip) {
        for (const bw_channel& channel : channels_of(model, clip)) {
            const std::span values(channel.values, channel.value_count);
            if (channel.property == BW_AMOUNTS || channel.target != node) continue;
            if (!std::equal(values.begin() + ptrdiff_t(values.size() / channel.key_count), values.end(),
                            values.begin()))
                return std::nullopt;
        }
    }
    return node;
}

/// Returns the group's index.
size_t add_collider_group(Json& extension, const bw_bone_driver& driver) {
    Json group{{"name", driver.name}, {"colliders", Json::array()}};
    for (const auto& [input, ends, radius] : std::span(driver.spring_colliders, driver.spring_collider_count)) {
        const Json capsule{
            {"offset", {ends[0], ends[1], ends[2]}}, {"radius", radius}, {"tail", {ends[3], ends[4], ends[5]}}};
        group["colliders"].push_back(extension["colliders"].size());
        extension["colliders"].push_back({{"node", driver.input_nodes[input]}, {"shape", {{"capsule", capsule}}}});
    }
    extension["colliderGroups"].push_back(group);
    return extension["colliderGroups"].size() - 1;
}

void add_springs_of(Json& tree, const bw_model* model, const bw_bone_driver& driver) {
    Json extension = tree.value("extensions", Json::object()).value(spring_extension, Json{{"specVersion", "1.0"}});
    Json shared = Json::object();
    if (driver.spring_collider_count > 0) shared["colliderGroups"] = {add_collider_group(extension, driver)};
    if (const auto center = center_above(model, driver.output_nodes[0])) shared["center"] = *center;

    Json joints = Json::array();
    for (size_t i = 0; i < driver.output_count; ++i) {
        const bw_spring_joint& joint = driver.springs[i];
        const size_t node = driver.output_nodes[i];
        joints.push_back({{"node", node},
                          {"hitRadius", joint.hit_radius},
                          {"stiffness", joint.stiffness},
                          {"gravityPower", joint.gravity_power},
                          {"gravityDir", joint.gravity_direction},
                          {"dragForce", joint.drag_force}});
        if (i + 1 < driver.output_count && parent_node(model, driver.output_nodes[i + 1]) == int64_t(node)) continue;
        joints.push_back({{"node", tree["nodes"][node]["children"][0]}});
        Json spring{{"name", driver.outputs[i + 2 - joints.size()]}, {"joints", joints}};
        spring.update(shared);
        extension["springs"].push_back(spring);
        joints.clear();
    }
    tree["extensions"][spring_extension] = extension;
    Json& used = tree["extensionsUsed"];
    if (std::find(used.begin(), used.end(), spring_extension) == used.end()) used.push_back(spring_extension);
}

} // namespace

void add_spring_bones(Json& tree, const bw_model* model, size_t first_new_node) {
    const DriversHandle drivers = drivers_of(model);
    for (size_t i = 0; drivers && i < get<bw_drivers_info>(bw_drivers_get_info, drivers.get()).garments; ++i)
        if (const auto driver = get<bw_bone_driver>(bw_drivers_get_garment, drivers.get(), i);
            driver.springs != nullptr && driver.output_nodes[0] >= first_new_node)
            add_springs_of(tree, model, driver);
}

} // namespace bw::io
