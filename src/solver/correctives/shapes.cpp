#include "solver/correctives/shapes.hpp"

#include <set>
#include <string_view>

#include "geometry/shape_normals.hpp"
#include "skeleton/driven_amounts.hpp"

namespace bw {
namespace {

constexpr std::string_view shape_name_prefix = "BW_";

/// The most bytes of a bone's name in a shape key's name. Blender cuts the whole name at 63.
constexpr size_t longest_bone_bytes = 40;

/// Godot addresses a shape key by a path, in which ':' and '/' are separators. A control character can end a name.
bool breaks_a_path(char letter) { return letter == ':' || letter == '/' || uint8_t(letter) < uint8_t(' '); }

/// As "BW_forearm.L_swing_x_p60". `taken` keeps the names of bones that are alike, or made alike, apart.
std::string shape_name(const DriverJoint& joint, const ShapeKeyAngle& shape_key, std::set<std::string>& taken) {
    size_t bytes = std::min(joint.bone.size(), longest_bone_bytes);
    while (bytes > 0 && (joint.bone[bytes] & 0xC0) == 0x80) --bytes; // not inside a character of UTF-8
    std::string stem = text(shape_name_prefix, bytes == 0 ? text(joint.node) : joint.bone.substr(0, bytes), "_",
                            axis_names[shape_key.axis], shape_key.angle < 0 ? "_n" : "_p",
                            std::lround(std::abs(shape_key.angle) / degree));
    std::ranges::replace_if(stem, breaks_a_path, '_');
    std::string name = stem;
    for (size_t attempt = 2; !taken.insert(name).second; ++attempt) name = text(stem, "_", attempt);
    return name;
}

/// A shape for each mesh that the corrective moves.
MeshShapes shapes_of(const WeldedMesh& body, const Corrective& corrective) {
    std::vector<std::pair<uint32_t, Vec3f>> vertex_offsets;
    for (size_t i = 0; i < corrective.points.size(); ++i)
        for (const uint32_t vertex : body.copies[corrective.points[i]])
            vertex_offsets.emplace_back(vertex, corrective.offsets[i]);
    std::ranges::sort(vertex_offsets, {}, [](const auto& entry) { return entry.first; });

    MeshShapes shapes;
    for (const auto& [vertex, offset] : vertex_offsets) {
        const size_t mesh = body.mesh_of(vertex);
        shapes[mesh].vertices.push_back(vertex - body.first_vertex[mesh]);
        shapes[mesh].offsets.push_back(offset);
    }
    return shapes;
}

/// Each normal with its offset gets a length of one, so that an engine which stores directions changes nothing.
void make_unit_normals(Shape& shape, const Mesh& mesh) {
    for (size_t i = 0; i < shape.normal_offsets.size(); ++i) {
        const Vec3f& normal = mesh.normals[shape.vertices[i]];
        shape.normal_offsets[i] = normalized(normal + shape.normal_offsets[i]) - normal;
    }
}

/// The new correctives' table, and after it what the character's own still drives.
DriverTable with_earlier_drivers(DriverTable table, const Model& character) {
    if (!character.drivers) return table;
    const DriverTable& earlier = *character.drivers;
    table.garments = earlier.garments;
    table.helpers = earlier.helpers;
    const auto first_joint = uint32_t(table.joints.size());
    for (ShapeKeyDriver shape_key : earlier.shape_keys) {
        const auto has_it = [&](const Mesh& mesh) {
            return std::ranges::count(mesh.shapes, shape_key.shape, &Shape::name) > 0;
        };
        if (std::ranges::none_of(character.meshes, has_it)) continue;
        if (table.joints.size() == first_joint)
            table.joints.insert(table.joints.end(), earlier.joints.begin(), earlier.joints.end());
        shape_key.joint += first_joint;
        table.shape_keys.push_back(std::move(shape_key));
    }
    return table;
}

} // namespace

std::vector<Corrective> gather_correctives(const FitTask& task, std::span<const ShapeKeyAngle> shape_keys,
                                           std::span<const PatchFit> fits, float least_offset) {
    const Skinner bound(task.body, task.training.bound, Skinning::linear);
    std::vector<Corrective> correctives;
    for (const ShapeKeyDriver& ramp : ramps_of(shape_keys))
        correctives.push_back({shape_keys[correctives.size()], ramp, {}, {}});
    for (const PatchFit& fit : fits) {
        const Vec3f* offset = fit.offsets.data();
        for (const uint32_t point : fit.points) {
            const float shrink = ratio(1.0F, scale_of(bound, point));
            for (const uint32_t shape_key : fit.shape_keys) {
                Corrective& corrective = correctives[shape_key];
                if (const float distance = length(*offset); distance > least_offset) {
                    corrective.points.push_back(point);
                    corrective.offsets.push_back(*offset * shrink);
                    corrective.largest = std::max(corrective.largest, distance);
                }
                ++offset;
            }
        }
    }
    return correctives;
}

void drop_idle(std::vector<Corrective>& correctives, float least) {
    std::set<uint32_t> active_joints;
    for (const Corrective& corrective : correctives)
        if (corrective.largest > least) active_joints.insert(corrective.shape_key.joint);
    std::erase_if(correctives, [&](const Corrective& one) {
        return one.points.empty() || !active_joints.contains(one.shape_key.joint);
    });
}

std::vector<uint8_t> moved_points(std::span<const Corrective> correctives, size_t points) {
    std::vector<uint8_t> moved(points);
    for (const Corrective& corrective : correctives)
        for (const uint32_t point : corrective.points) moved[point] = 1;
    return moved;
}

std::vector<Vec3f> corrective_moves(const TrainingSet& training, std::span<const Corrective> correctives,
                                    const ReferencePose& posed) {
    const std::vector<SwingTwist> angles = training.angles_in(posed.model_pose);
    std::vector<Vec3f> moves(posed.gaps.size());
    for (const Corrective& corrective : correctives) {
        const float amount = corrective.driver.amount(angles[corrective.driver.joint]);
        for (size_t i = 0; amount > 0 && i < corrective.points.size(); ++i)
            moves[corrective.points[i]] += corrective.offsets[i] * amount;
    }
    for (size_t point = 0; point < moves.size(); ++point)
        if (moves[point] != Vec3f::zero()) moves[point] = posed.skinner[point].linear * moves[point];
    return moves;
}

bool is_corrective_name(std::string_view name) {
    const auto has_side = [&](const char* axis, const char* side) {
        const std::string mark = text("_", axis, side);
        const size_t at = name.rfind(mark);
        return at != std::string_view::npos && name.find_first_of("0123456789", at) == at + mark.size();
    };
    return name.starts_with(shape_name_prefix) && std::ranges::any_of(axis_names, [&](const char* axis) {
               return has_side(axis, "_n") || has_side(axis, "_p");
           });
}

DriverTable table_for(std::span<const Corrective> correctives, std::span<const DriverJoint> joints) {
    DriverTable table;
    std::set<std::string> names;
    for (const Corrective& corrective : correctives) {
        const DriverJoint& joint = joints[corrective.shape_key.joint];
        if (table.joints.empty() || table.joints.back().node != joint.node) table.joints.push_back(joint);
        table.shape_keys.push_back({shape_name(joint, corrective.shape_key, names), uint32_t(table.joints.size() - 1),
                                    corrective.shape_key.axis, corrective.driver.angles});
    }
    return table;
}

Model with_shapes(const FitTask& task, std::span<const Corrective> correctives, const DriverTable& table,
                  const Engine& engine) {
    const ShapeNormals normals(task.body);
    std::vector<MeshShapes> shapes(correctives.size());
    task.threads.run(shapes.size(), [&](size_t i, unsigned) {
        shapes[i] = shapes_of(task.body, correctives[i]);
        const Skinner bent(task.body, task.training.single_joint_pose(correctives[i].shape_key), task.skinning);
        normals.add_to(shapes[i], bent);
    });

    Model model = task.body.model;
    model.drivers = with_earlier_drivers(table, model);
    const std::vector<float> amounts =
        table.amounts(table.nodes_in(model, "the character"), pose_at(model, nullptr, 0));
    for (size_t shape_key = 0; shape_key < shapes.size(); ++shape_key) {
        for (auto& [mesh, shape] : shapes[shape_key]) {
            shape.name = table.shape_keys[shape_key].shape;
            shape.amount = amounts[shape_key];
            if (engine.unit_morph_normals) make_unit_normals(shape, model.meshes[mesh]);
            model.meshes[mesh].shapes.push_back(std::move(shape));
        }
    }
    for (Clip& clip : model.clips)
        for (Channel& channel : clip.channels)
            if (channel.property == Property::amounts) extend_amounts(channel, model.meshes[channel.target]);
    return model;
}

} // namespace bw
