// A garment's driver in the driver table: docs/garment-driver.md. All that the runtime indexes with is checked.
#include <cstring>

#include "model/garment_driver.hpp"
#include "model/table_fields.hpp"

namespace bw {
namespace {

constexpr uint32_t garment_version = 1;

template <class Floats> constexpr size_t float_count = sizeof(Floats) / 4;

/// One of the runtime's structs or arrays that has floats alone.
template <class Floats> JsonTree floats_in(const Floats& value) {
    std::array<float, float_count<Floats>> numbers{};
    std::memcpy(numbers.data(), &value, sizeof numbers);
    return table_floats(numbers);
}

template <class Floats> void read_floats(const TableFields& fields, const char* name, Floats& value) {
    std::memcpy(&value, fields.floats(name, float_count<Floats>).data(), sizeof value);
}

JsonTree one_float(float number) { return table_floats({&number, 1}).list()->front(); }

float read_float(const TableFields& fields, const char* name, double least, double most) {
    const double number = fields.needed(fields.object.field(name).number(), name, "a number");
    require(number >= least && number <= most, "bad_driver_table",
            "{place} has {value} as \"{field}\"; it must be from {} to {}", fields.place, number, name, least, most);
    return float(number);
}

constexpr double longest_length = 1e9;

JsonTree indices_in(std::span<const int> indices) { return std::vector<int>(indices.begin(), indices.end()); }

void read_indices(const TableFields& fields, const char* name, size_t limit, std::span<int> indices) {
    const std::vector<float> numbers = fields.floats(name, indices.size());
    for (size_t i = 0; i < indices.size(); ++i) {
        require(numbers[i] >= 0 && numbers[i] < float(limit) && numbers[i] == std::floor(numbers[i]),
                "bad_driver_table", "{place} has {value} in \"{field}\"; it must be a whole number below {limit}",
                fields.place, numbers[i], name, limit);
        indices[i] = int(numbers[i]);
    }
}

template <class Item, class Write> JsonTree list_of(const std::vector<Item>& items, const Write& write) {
    JsonTree list = JsonTree::array();
    for (const Item& item : items) list.push_back(write(item));
    return list;
}

/// `read(fields, place)` gives each item.
template <class Read> auto read_list(const TableFields& garment, const char* name, const Read& read) {
    constexpr size_t most = 1U << 16; // the runtime multiplies counts as ints
    std::vector<decltype(read(garment, size_t()))> items;
    require(garment.list(name).size() <= most, "bad_driver_table", "{place} has more than {limit} \"{field}\"",
            garment.place, most, name);
    for (const JsonTree& item : garment.list(name))
        items.push_back(
            read({item, text("item ", items.size(), " in \"", name, "\" of ", garment.place)}, items.size()));
    return items;
}

std::vector<std::string> read_texts(const TableFields& garment, const char* name, const char* each) {
    return read_list(garment, name, [&](const TableFields& item, size_t) {
        return std::string(item.needed(item.object.words(), each, "text"));
    });
}

JsonTree vertex_json(const bwr_vertex& vertex) {
    return {{"position", floats_in(vertex.position)},
            {"bones", indices_in(vertex.bones)},
            {"weights", floats_in(vertex.weights)},
            {"thickness", one_float(vertex.thickness)}};
}

bwr_vertex read_vertex(const TableFields& fields, size_t bones) {
    bwr_vertex vertex{};
    read_floats(fields, "position", vertex.position);
    read_indices(fields, "bones", bones, vertex.bones);
    read_floats(fields, "weights", vertex.weights);
    vertex.thickness = read_float(fields, "thickness", -longest_length, longest_length);
    return vertex;
}

JsonTree particle_json(const bwr_particle& particle) {
    JsonTree object = vertex_json(particle.goal);
    object.update({{"goal_stiffness", one_float(particle.goal_stiffness)},
                   {"pin", particle.pin},
                   {"tether", one_float(particle.tether)},
                   {"farthest", one_float(particle.farthest)}});
    return object;
}

JsonTree edge_json(const bwr_edge& edge) {
    return {{"ends", indices_in(edge.ends)}, {"length", one_float(edge.length)}, {"longest", one_float(edge.longest)}};
}

JsonTree bend_json(const bwr_bend& bend) {
    return {{"particles", indices_in(bend.particles)}, {"at", one_float(bend.at)}, {"height", one_float(bend.height)}};
}

JsonTree limit_json(const bwr_stretch_limit& limit) {
    return {{"from", vertex_json(limit.ends[0])},
            {"to", vertex_json(limit.ends[1])},
            {"longest", one_float(limit.longest)}};
}

JsonTree capsule_json(const bwr_capsule& capsule) {
    return {{"input", capsule.input}, {"ends", floats_in(capsule.ends)}, {"radii", floats_in(capsule.radii)}};
}

struct FloatSetting {
    const char* name;
    float bwr_cloth_settings::*member;
    double most;
};

constexpr std::array<FloatSetting, 10> float_settings{{
    {"drag", &bwr_cloth_settings::drag, 1},
    {"goal_damping", &bwr_cloth_settings::goal_damping, 1},
    {"bend_damping", &bwr_cloth_settings::bend_damping, 1},
    {"stretch_stiffness", &bwr_cloth_settings::stretch_stiffness, 1},
    {"compression_stiffness", &bwr_cloth_settings::compression_stiffness, 1},
    {"bend_stiffness", &bwr_cloth_settings::bend_stiffness, 1},
    {"friction", &bwr_cloth_settings::friction, longest_length},
    {"edge_reach", &bwr_cloth_settings::edge_reach, longest_length},
    {"wind_speed", &bwr_cloth_settings::wind_speed, longest_length},
    {"gust_speed", &bwr_cloth_settings::gust_speed, longest_length},
}};

JsonTree cloth_json(const GarmentDriver& garment) {
    JsonTree cloth{{"gravity", floats_in(garment.settings.gravity)},
                   {"gravity_compensation", floats_in(garment.settings.gravity_compensation)}};
    for (const FloatSetting& setting : float_settings)
        cloth[setting.name] = one_float(garment.settings.*setting.member);
    cloth.update({{"pinned_count", garment.pinned_count},
                  {"particles", list_of(garment.particles, particle_json)},
                  {"edges", list_of(garment.edges, edge_json)},
                  {"bends", list_of(garment.bends, bend_json)},
                  {"capsules", list_of(garment.capsules, capsule_json)}});
    return cloth;
}

void read_capsules(const TableFields& owner, GarmentDriver& garment) {
    garment.capsules = read_list(owner, "capsules", [&](const TableFields& fields, size_t place) {
        require(place < BWR_MOST_CAPSULES, "bad_driver_table", "{place} has more than {limit} \"{field}\"", owner.place,
                int(BWR_MOST_CAPSULES), "capsules");
        bwr_capsule capsule{int(fields.index("input", garment.inputs.size())), {}, {}};
        read_floats(fields, "ends", capsule.ends);
        read_floats(fields, "radii", capsule.radii);
        return capsule;
    });
}

void read_cloth(const TableFields& cloth, GarmentDriver& garment) {
    read_floats(cloth, "gravity", garment.settings.gravity);
    read_floats(cloth, "gravity_compensation", garment.settings.gravity_compensation);
    for (const FloatSetting& setting : float_settings)
        garment.settings.*setting.member = read_float(cloth, setting.name, 0, setting.most);

    const size_t particles = cloth.list("particles").size(), inputs = garment.inputs.size();
    garment.pinned_count = cloth.index("pinned_count", particles + 1);
    garment.particles = read_list(cloth, "particles", [&](const TableFields& fields, size_t) {
        return bwr_particle{read_vertex(fields, inputs), read_float(fields, "goal_stiffness", 0, 1),
                            int(fields.index("pin", particles)), read_float(fields, "tether", 0, longest_length),
                            read_float(fields, "farthest", 0, longest_length)};
    });
    garment.edges = read_list(cloth, "edges", [&](const TableFields& fields, size_t) {
        bwr_edge edge{
            {}, read_float(fields, "length", 0, longest_length), read_float(fields, "longest", 0, longest_length)};
        read_indices(fields, "ends", particles, edge.ends);
        return edge;
    });
    garment.bends = read_list(cloth, "bends", [&](const TableFields& fields, size_t) {
        bwr_bend bend{{}, read_float(fields, "at", 0, 1), read_float(fields, "height", 0, longest_length)};
        read_indices(fields, "particles", particles, bend.particles);
        return bend;
    });
    read_capsules(cloth, garment);
}

JsonTree inputs_json(const GarmentDriver& garment) {
    JsonTree::List inputs = *table_bones(garment.inputs).list();
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i]["inverse_rest"] = floats_in(garment.inverse_rests[i]);
    return inputs;
}

/// What a cloth's bones and spring bones both have. One that hangs from the output before it has no `parent_input`.
template <class Output> JsonTree output_json(const Output& output, size_t inputs, bool connected) {
    JsonTree json = JsonTree::object();
    if (size_t(output.parent) < inputs) json["parent_input"] = output.parent;
    json["rest"] = floats_in(output.rest);
    if (connected) json["tail"] = floats_in(output.tail);
    return json;
}

template <class Output>
Output read_output(const TableFields& fields, size_t place, const GarmentDriver& garment, bool connected) {
    const bool follows_output = connected && place > 0 && fields.object.field("parent_input").is_null();
    const size_t inputs = garment.inputs.size(),
                 parent = follows_output ? inputs + place - 1 : fields.index("parent_input", inputs);
    require((follows_output ? garment.outputs[place - 1] : garment.inputs[parent]).bone == fields.word("parent"),
            "bad_driver_table", "{place} has another bone as \"parent\" than {}", fields.place,
            follows_output ? "the output before it" : "as \"parent_input\"");
    Output output{};
    output.parent = int(parent);
    read_floats(fields, "rest", output.rest);
    if (connected) read_floats(fields, "tail", output.tail);
    return output;
}

JsonTree outputs_json(const GarmentDriver& garment) {
    JsonTree::List outputs = *table_bones(garment.outputs).list();
    for (size_t i = 0; i < garment.bones.size(); ++i) {
        const bwr_garment_bone& bone = garment.bones[i];
        outputs[i].update(output_json(bone, garment.inputs.size(), bone.connected != 0));
        outputs[i].update({{"frame", floats_in(bone.frame)},
                           {"usual_centre", floats_in(bone.usual_centre)},
                           {"particles", indices_in(bone.particles)},
                           {"shares", floats_in(bone.shares)}});
    }
    for (size_t i = 0; i < garment.springs.size(); ++i) {
        const bwr_spring_joint& joint = garment.springs[i];
        outputs[i].update(output_json(joint, garment.inputs.size(), true));
        outputs[i].update({{"stiffness", one_float(joint.stiffness)},
                           {"gravity_power", one_float(joint.gravity_power)},
                           {"drag_force", one_float(joint.drag_force)},
                           {"hit_radius", one_float(joint.hit_radius)}});
    }
    return outputs;
}

void read_springs(const TableFields& fields, GarmentDriver& garment) {
    const TableFields springs{fields.object.field("springs"), text("the springs of ", fields.place)};
    read_floats(springs, "gravity_direction", garment.settings.gravity);
    read_capsules(springs, garment);
    garment.springs = read_list(fields, "outputs", [&](const TableFields& output, size_t place) {
        auto joint = read_output<bwr_spring_joint>(output, place, garment, true);
        joint.stiffness = read_float(output, "stiffness", 0, longest_length);
        joint.gravity_power = read_float(output, "gravity_power", 0, longest_length);
        joint.drag_force = read_float(output, "drag_force", 0, 1);
        joint.hit_radius = read_float(output, "hit_radius", 0, longest_length);
        return joint;
    });
}

bwr_garment_bone read_cloth_bone(const TableFields& fields, size_t place, const GarmentDriver& garment) {
    const bool connected = !fields.object.field("tail").is_null();
    auto bone = read_output<bwr_garment_bone>(fields, place, garment, connected);
    bone.connected = int(connected);
    read_floats(fields, "frame", bone.frame);
    read_floats(fields, "usual_centre", bone.usual_centre);
    read_indices(fields, "particles", garment.particles.size(), bone.particles);
    read_floats(fields, "shares", bone.shares);
    return bone;
}

} // namespace

JsonTree to_json(const GarmentDriver& garment) {
    JsonTree json{{"version", garment_version},
                  {"name", garment.name},
                  {"simulated", garment.simulated},
                  {"inputs", inputs_json(garment)},
                  {"outputs", outputs_json(garment)}};
    if (!garment.springs.empty()) {
        json["springs"] = {{"gravity_direction", floats_in(garment.settings.gravity)},
                           {"capsules", list_of(garment.capsules, capsule_json)}};
        return json;
    }
    json.update({{"cloth", cloth_json(garment)},
                 {"cloth_share", one_float(garment.cloth_share)},
                 {"trusted_distance", one_float(garment.trusted_distance)},
                 {"regression", to_json(garment.regression)},
                 {"probes", list_of(garment.probes, vertex_json)},
                 {"stretch_limits", list_of(garment.limits, limit_json)}});
    if (!garment.detail_keys.empty())
        json.update({{"detail_keys", garment.detail_keys}, {"detail", to_json(garment.detail)}});
    return json;
}

GarmentDriver read_garment(const TableFields& fields) {
    const uint32_t version = fields.index("version", UINT32_MAX);
    require(version == garment_version, "driver_table_version",
            "{place} has version {version}, and this Bonewright reads {supported}{}", fields.place, version,
            garment_version, version > garment_version ? "; update it" : "");
    GarmentDriver garment;
    garment.name = fields.word("name");
    garment.simulated = read_texts(fields, "simulated", "a clip's name");
    garment.inputs = fields.bones("inputs");
    garment.outputs = fields.bones("outputs");
    require(!garment.inputs.empty() && !garment.outputs.empty(), "bad_driver_table",
            "{place} needs an input and an output", fields.place);
    garment.inverse_rests = read_list(fields, "inputs", [](const TableFields& input, size_t) {
        bwr_matrix matrix{};
        read_floats(input, "inverse_rest", matrix);
        return matrix;
    });
    if (!fields.object.field("springs").is_null()) {
        read_springs(fields, garment);
        return garment;
    }
    read_cloth({fields.object.field("cloth"), text("the cloth of ", fields.place)}, garment);
    garment.bones = read_list(fields, "outputs", [&](const TableFields& output, size_t place) {
        return read_cloth_bone(output, place, garment);
    });
    garment.probes = read_list(fields, "probes", [&](const TableFields& probe, size_t) {
        return read_vertex(probe, garment.inputs.size() + garment.outputs.size());
    });
    garment.limits = read_list(fields, "stretch_limits", [&](const TableFields& limit, size_t) {
        const auto end = [&](const char* name) {
            return read_vertex({limit.object.field(name), limit.place}, garment.inputs.size() + garment.outputs.size());
        };
        return bwr_stretch_limit{{end("from"), end("to")}, read_float(limit, "longest", 0, longest_length)};
    });

    garment.cloth_share = read_float(fields, "cloth_share", 0, 1);
    garment.trusted_distance = read_float(fields, "trusted_distance", 0, longest_length);
    const bwr_garment view = garment.view();
    garment.regression = read_regression(fields, "regression", 3 * size_t(bwr_garment_feature_count(&view)),
                                         3 * size_t(BWR_FRAME_VECTORS) * garment.outputs.size());
    if (fields.object.field("detail_keys").is_null()) return garment;
    garment.detail_keys = read_texts(fields, "detail_keys", "a shape's name");
    garment.detail = read_regression(fields, "detail", garment.regression.input_count, garment.detail_keys.size());
    return garment;
}

} // namespace bw
