#include "io/gltf/reader.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <set>

#include "core/limits.hpp"
#include "core/rotation.hpp"
#include "io/driven_names.hpp"
#include "io/gltf/skin_repair.hpp"

namespace bw::io {
namespace {

using Attributes = std::map<std::string, int>;

constexpr size_t max_skin_joints = 65536; // of a skin: glTF numbers them in 16 bits

template <size_t N> void copy_if_given(const std::vector<double>& from, double (&to)[N], size_t node) {
    require(from.empty() || from.size() == N, "node ", node, " has a transform with the wrong count of numbers");
    std::ranges::copy(from, to);
}

/// glTF allows only matrices that are a scale, a rotation and a translation.
void set_matrix(bw_node& node, const std::vector<double>& m) {
    const Mat3<double> linear{{m[0], m[1], m[2]}, {m[4], m[5], m[6]}, {m[8], m[9], m[10]}};
    const double mirror = determinant(linear) < 0 ? -1 : 1;
    const auto q =
        nearest_rotation(Mat3<double>{normalized(linear.x) * mirror, normalized(linear.y), normalized(linear.z)});
    node = {node.struct_size,     node.name,
            node.parent,          {m[12], m[13], m[14]},
            {q.x, q.y, q.z, q.w}, {length(linear.x) * mirror, length(linear.y), length(linear.z)}};
}

ModelHandle read_nodes(const tinygltf::Model& gltf) {
    require(!gltf.nodes.empty(), "it has no nodes");
    std::vector<bw_node> nodes;
    for (const tinygltf::Node& from : gltf.nodes) {
        bw_node node{sizeof(bw_node), from.name.c_str(), -1, {0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}};
        copy_if_given(from.translation, node.translation, nodes.size());
        copy_if_given(from.rotation, node.rotation, nodes.size());
        copy_if_given(from.scale, node.scale, nodes.size());
        require(from.matrix.empty() || from.matrix.size() == 16, "node ", nodes.size(),
                " has a matrix that is not 4 x 4");
        if (!from.matrix.empty()) set_matrix(node, from.matrix);
        nodes.push_back(node);
    }
    for (size_t parent = 0; parent < nodes.size(); ++parent) {
        for (const int child : gltf.nodes[parent].children) {
            require(gltf_item(nodes, child, "node").parent < 0, "node ", child,
                    " has two parents: the nodes form a cycle, or no tree");
            nodes[size_t(child)].parent = int64_t(parent);
        }
    }
    return make<ModelHandle>(bw_model_create, nodes.data(), nodes.size());
}

void add_triangles(int mode, const std::vector<uint32_t>& indices, uint32_t first, std::vector<uint32_t>& corners) {
    const auto add = [&](size_t a, size_t b, size_t c) {
        corners.insert(corners.end(), {first + indices[a], first + indices[b], first + indices[c]});
    };
    for (size_t i = 2; i < indices.size(); ++i) { // points and lines have no faces
        if (mode == TINYGLTF_MODE_TRIANGLES && i % 3 == 2) add(i - 2, i - 1, i);
        if (mode == TINYGLTF_MODE_TRIANGLE_STRIP) add(i - 2 + i % 2, i - 1 - i % 2, i);
        if (mode == TINYGLTF_MODE_TRIANGLE_FAN) add(0, i - 1, i);
    }
}

/// A mesh's primitives as one.
class JoinedMesh {
public:
    JoinedMesh(const tinygltf::Model& gltf, const tinygltf::Mesh& mesh, bool welded) : gltf_(gltf), mesh_(mesh) {
        for (const tinygltf::Primitive& primitive : mesh.primitives) {
            require(primitive.attributes.contains("POSITION"), "mesh \"", mesh.name,
                    "\" has a primitive with no positions");
            counts_.push_back(gltf_item(gltf.accessors, primitive.attributes.at("POSITION"), "accessor").count);
        }
        require(stored_vertices() <= most_vertices, "mesh \"", mesh.name, "\" has more than ", most_vertices,
                " vertices");
        if (welded) weld(attribute(vertex_id_attribute, 1));
    }

    [[nodiscard]] size_t vertices() const { return kept_.empty() ? stored_vertices() : kept_.size(); }

    [[nodiscard]] const std::vector<uint32_t>& welds() const { return welded_; }

    [[nodiscard]] size_t morph_target_count() const {
        size_t count = 0;
        for (const tinygltf::Primitive& primitive : mesh_.primitives) count = std::max(count, primitive.targets.size());
        return count;
    }

    /// Of the mesh, or of one of its morph targets. Zero where a primitive lacks it, and empty if all do.
    template <class Number = float>
    [[nodiscard]] std::vector<Number> attribute(const std::string& name, size_t width,
                                                std::optional<size_t> morph = {}) const {
        std::vector<Number> joined;
        for (size_t i = 0, first = 0; i < counts_.size(); first += counts_[i++]) {
            const tinygltf::Primitive& primitive = mesh_.primitives[i];
            if (morph && *morph >= primitive.targets.size()) continue;
            const Attributes& attributes = morph ? primitive.targets[*morph] : primitive.attributes;
            if (accessor_named(attributes, name) < 0) continue;
            const std::vector<Number> values = read_accessor<Number>(gltf_, attributes.at(name), width);
            require(values.size() == counts_[i] * width, "mesh \"", mesh_.name, "\" has ", counts_[i],
                    " vertices, but ", values.size() / width, " of ", name,
                    morph ? text(" in morph target ", *morph) : "");
            joined.resize(first * width);
            joined.insert(joined.end(), values.begin(), values.end());
        }
        if (joined.empty()) return joined;
        joined.resize(stored_vertices() * width);
        return kept_.empty() ? joined : gather_rows<Number>(joined, kept_, width);
    }

    [[nodiscard]] std::vector<uint32_t> corners(std::vector<size_t>& primitive_faces) const {
        std::vector<uint32_t> corners;
        for (size_t i = 0, first = 0; i < counts_.size(); first += counts_[i++]) {
            const tinygltf::Primitive& primitive = mesh_.primitives[i];
            std::vector<uint32_t> indices(primitive.indices < 0 ? counts_[i] : 0);
            std::iota(indices.begin(), indices.end(), 0U);
            if (primitive.indices >= 0) indices = read_accessor<uint32_t>(gltf_, primitive.indices, 1);
            for (const uint32_t index : indices)
                require(index < counts_[i], "mesh \"", mesh_.name, "\", primitive ", i, " uses vertex ", index,
                        ", but has ", counts_[i]);
            const size_t before = corners.size();
            add_triangles(primitive.mode, indices, uint32_t(first), corners);
            primitive_faces.push_back((corners.size() - before) / 3);
        }
        for (size_t i = 0; i < corners.size() && !kept_.empty(); ++i) corners[i] = welded_[corners[i]];
        return corners;
    }

    /// Every JOINTS_n set, side by side.
    [[nodiscard]] std::vector<bw_influence> skin() const {
        size_t sets = 0;
        const auto has_set = [&](const tinygltf::Primitive& p) {
            return accessor_named(p.attributes, text("JOINTS_", sets)) >= 0;
        };
        while (std::ranges::any_of(mesh_.primitives, has_set)) ++sets;

        std::vector<bw_influence> skin(vertices() * 4 * sets);
        for (size_t set = 0; set < sets; ++set) {
            const std::vector<uint32_t> joints = attribute<uint32_t>(text("JOINTS_", set), 4);
            const std::vector<float> weights = attribute(text("WEIGHTS_", set), 4);
            require(weights.size() == joints.size(), "mesh \"", mesh_.name, "\" has JOINTS_", set,
                    " but no weights for them");
            for (size_t i = 0; i < joints.size(); ++i) skin[(i / 4 * sets + set) * 4 + i % 4] = {joints[i], weights[i]};
        }
        return skin;
    }

private:
    [[nodiscard]] size_t stored_vertices() const { return std::reduce(counts_.begin(), counts_.end()); }

    void weld(const std::vector<float>& ids) {
        require(std::ranges::all_of(ids, [](float id) { return id >= 0; }), "mesh \"", mesh_.name, "\" has an ",
                vertex_id_attribute, " that is no vertex's number");
        std::vector<uint32_t> order = first_indices(ids.size());
        std::ranges::stable_sort(order, {}, [&](uint32_t vertex) { return ids[vertex]; });
        welded_.resize(ids.size());
        for (const uint32_t vertex : order) {
            if (kept_.empty() || ids[kept_.back()] != ids[vertex]) kept_.push_back(vertex);
            welded_[vertex] = uint32_t(kept_.size() - 1);
        }
    }

    const tinygltf::Model& gltf_;
    const tinygltf::Mesh& mesh_;
    std::vector<size_t> counts_;
    std::vector<uint32_t> kept_;   ///< the stored vertex of each welded one; empty if they are not welded
    std::vector<uint32_t> welded_; ///< the reverse
};

struct Joints {
    std::vector<uint32_t> nodes;
    std::vector<float> inverse_binds;
};

Joints read_joints(const tinygltf::Model& gltf, int index) {
    const tinygltf::Skin& skin = gltf_item(gltf.skins, index, "skin");
    require(skin.joints.size() <= max_skin_joints, "skin ", index, " has more than ", max_skin_joints, " joints");
    Joints joints{{skin.joints.begin(), skin.joints.end()}, {}};
    if (skin.inverseBindMatrices < 0) return joints;
    const std::vector<float> matrices = read_accessor<float>(gltf, skin.inverseBindMatrices, 16);
    require(matrices.size() >= 16 * joints.nodes.size(), "skin ", index,
            " has fewer inverse bind matrices than joints");
    for (size_t i = 0; i < matrices.size(); ++i)
        if (i % 4 != 3) joints.inverse_binds.push_back(matrices[i]);
    return joints;
}

const float* data_or_null(const std::vector<float>& numbers) { return numbers.empty() ? nullptr : numbers.data(); }

/// glTF has no field for a morph target's name. Tools keep it in the extras of the mesh, or of its primitives.
std::string shape_name(const tinygltf::Mesh& mesh, size_t morph) {
    const auto name_in = [&](const tinygltf::Value& extras) {
        if (!extras.Has("targetNames")) return std::string();
        const tinygltf::Value& names = extras.Get("targetNames");
        return morph < names.ArrayLen() ? names.Get(int(morph)).Get<std::string>() : std::string();
    };
    std::string name = name_in(mesh.extras);
    for (const tinygltf::Primitive& primitive : mesh.primitives)
        if (name.empty()) name = name_in(primitive.extras);
    return name;
}

void add_shapes(const tinygltf::Mesh& from, const JoinedMesh& joined, const std::vector<double>& amounts, size_t mesh,
                bw_model* model) {
    for (size_t morph = 0; morph < joined.morph_target_count(); ++morph) {
        std::vector<float> offsets = joined.attribute("POSITION", 3, morph);
        offsets.resize(3 * joined.vertices());
        const std::vector<float> normals = joined.attribute("NORMAL", 3, morph);
        const std::string name = shape_name(from, morph);
        const bw_shape shape{sizeof(bw_shape),
                             name.c_str(),
                             offsets.data(),
                             data_or_null(normals),
                             morph < amounts.size() ? amounts[morph] : 0,
                             nullptr,
                             0};
        call(bw_model_add_shape, model, mesh, &shape);
    }
}

const std::string& name_of_mesh(const tinygltf::Model& gltf, const tinygltf::Node& node) {
    return node.name.empty() ? gltf_item(gltf.meshes, node.mesh, "mesh").name : node.name;
}

/// The nodes whose meshes are to be read.
std::vector<uint32_t> nodes_with_meshes(const tinygltf::Model& gltf, const CharacterOptions& how) {
    std::vector<uint32_t> all = first_indices(gltf.nodes.size()), named;
    std::erase_if(all, [&](uint32_t node) { return gltf.nodes[node].mesh < 0; });
    std::stable_partition(all.begin(), all.end(), [&](uint32_t node) {
        const tinygltf::Value& extras = gltf.nodes[node].extras;
        return extras.Has(added_mark) && extras.Get(added_mark).Has(target_mesh_mark);
    });
    for (const Part& part : how.parts) {
        const auto found = std::ranges::find_if(all, [&](uint32_t index) {
            const tinygltf::Node& node = gltf.nodes[index];
            return name_of_mesh(gltf, node) == part.name && std::ranges::count(named, index) == 0 &&
                   JoinedMesh(gltf, gltf.meshes[size_t(node.mesh)], how.welded).vertices() == part.vertices;
        });
        if (found == all.end()) return all;
        named.push_back(*found);
    }
    return named.empty() ? all : named;
}

void add_mesh(const tinygltf::Model& gltf, uint32_t index, bool welded, GltfModel& to) {
    const tinygltf::Node& node = gltf.nodes[index];
    const tinygltf::Mesh& from = gltf_item(gltf.meshes, node.mesh, "mesh");
    const JoinedMesh joined(gltf, from, welded);
    const std::vector<float> positions = joined.attribute("POSITION", 3), normals = joined.attribute("NORMAL", 3);
    std::vector<size_t> primitive_faces;
    const std::vector<uint32_t> corners = joined.corners(primitive_faces);
    std::vector<bw_influence> skin = node.skin < 0 ? std::vector<bw_influence>() : joined.skin();
    const Joints joints = skin.empty() ? Joints{{index}, {}} : read_joints(gltf, node.skin);
    const size_t influences = skin.empty() ? 0 : skin.size() / joined.vertices();
    const std::vector<std::string> repairs = repair_skin(skin, influences, joints.nodes.size());
    for (const std::string& repair : repairs)
        to.notes.push_back(
            text("In mesh \"", name_of_mesh(gltf, node), "\" of ", to.file->path.string(), ", ", repair, '.'));

    const bw_faces faces{corners.data(), corners.size(), nullptr, corners.size() / 3};
    const bw_mesh mesh{sizeof(bw_mesh),
                       name_of_mesh(gltf, node).c_str(),
                       joined.vertices(),
                       positions.data(),
                       data_or_null(normals),
                       &faces,
                       influences,
                       skin.data(),
                       joints.nodes.size(),
                       joints.nodes.data(),
                       data_or_null(joints.inverse_binds),
                       0};
    call(bw_model_add_mesh, to.model.get(), &mesh);
    add_shapes(from, joined, node.weights.empty() ? from.weights : node.weights, to.meshes.size(), to.model.get());
    const bool is_body = !skin.empty() && !node.extras.Has(added_mark);
    to.meshes.push_back({index, is_body, !repairs.empty(), std::move(primitive_faces), joined.welds()});
}

void add_channels(const tinygltf::Model& gltf, const tinygltf::Animation& animation,
                  const std::map<int, size_t>& mesh_of_node, bw_model* model) {
    const std::map<std::string, std::pair<bw_property, size_t>> properties{{"translation", {BW_TRANSLATION, 3}},
                                                                           {"rotation", {BW_ROTATION, 4}},
                                                                           {"scale", {BW_SCALE, 3}},
                                                                           {"weights", {BW_AMOUNTS, 1}}};
    const std::map<std::string, bw_interpolation> interpolations{
        {"LINEAR", BW_LINEAR}, {"STEP", BW_STEP}, {"CUBICSPLINE", BW_CUBIC}};

    for (const tinygltf::AnimationChannel& from : animation.channels) {
        if (!properties.contains(from.target_path) || from.target_node < 0)
            continue; // an extension's: a material, a light
        const auto [property, width] = properties.at(from.target_path);
        if (property == BW_AMOUNTS && !mesh_of_node.contains(from.target_node)) continue;
        const tinygltf::AnimationSampler& sampler = gltf_item(animation.samplers, from.sampler, "sampler");
        require(interpolations.contains(sampler.interpolation), "the interpolation ", sampler.interpolation,
                " is not part of glTF");

        const std::vector<float> times = read_accessor<float>(gltf, sampler.input, 1);
        const std::vector<float> values = read_accessor<float>(gltf, sampler.output, width);
        const bw_channel channel{
            sizeof(bw_channel), property == BW_AMOUNTS ? mesh_of_node.at(from.target_node) : size_t(from.target_node),
            property,           interpolations.at(sampler.interpolation),
            times.size(),       times.data(),
            values.size(),      values.data()};
        call(bw_model_add_channel, model, &channel);
    }
}

GltfModel model_of_file(const std::shared_ptr<const GltfFile>& file, const CharacterOptions& how) {
    const tinygltf::Model& gltf = file->model;
    GltfModel result{read_nodes(gltf), file};
    result.is_vrm_0 = gltf.extensions.contains("VRM") && !gltf.extensions.contains("VRMC_vrm");
    result.is_vrm = is_vrm(gltf) || extension_of(file->path) == ".vrm";
    if (std::ranges::count(gltf.extensionsUsed, "VRMC_node_constraint") > 0)
        result.notes.push_back(
            text("The VRM constraints in ", file->path.string(), " are not played: only the clips move its bones."));
    for (const char* extension : {"KHR_animation_pointer", "EXT_mesh_gpu_instancing", "MSFT_lod"})
        if (std::ranges::count(gltf.extensionsUsed, extension) > 0) result.ignored_features.emplace_back(extension);
    if (gltf.scenes.size() > 1) result.ignored_features.emplace_back("several scenes");
    for (const tinygltf::Node& node : gltf.nodes)
        if (node.extras.Has(added_mark) && node.extras.Get(added_mark).Has(driven_bone_mark))
            result.driven_bones.push_back(node.name);
    std::map<int, size_t> mesh_of_node;
    for (const uint32_t node : nodes_with_meshes(gltf, how)) {
        mesh_of_node[int(node)] = result.meshes.size();
        add_mesh(gltf, node, how.welded, result);
    }
    require(!how.needs_mesh || !result.meshes.empty(), "it has no mesh");

    // A clip with no name is known by its number, and so is the second of two with one name.
    std::set<std::string> names;
    for (const tinygltf::Animation& animation : gltf.animations) {
        std::string name = animation.name.empty() ? text(names.size()) : animation.name;
        while (!names.insert(name).second) name += text(".", names.size());
        call(bw_model_add_clip, result.model.get(), name.c_str());
        add_channels(gltf, animation, mesh_of_node, result.model.get());
    }
    return result;
}

void read_into(Character& character, const std::shared_ptr<const GltfFile>& file, const CharacterOptions& how) {
    character.original = std::make_shared<const OriginalFile>(OriginalFile{model_of_file(file, how)});
    character.model = character.original->model;
    character.driven_bones = character.original->driven_bones;
    character.body_meshes.clear();
    for (uint32_t mesh = 0; mesh < character.original->meshes.size(); ++mesh)
        if (character.original->meshes[mesh].is_body) character.body_meshes.push_back(mesh);
}

} // namespace

GltfModel read_gltf_model(GltfFile file) {
    return model_of_file(std::make_shared<const GltfFile>(std::move(file)), {});
}

Character character_from_gltf(const std::filesystem::path& file, bool outside_files, const CharacterOptions& how) {
    Character character;
    read_into(character, std::make_shared<const GltfFile>(load_gltf(file, outside_files)), how);
    return character;
}

Character read_again(Character character, const CharacterOptions& how) {
    const DriversHandle drivers = drivers_of(character.model.get());
    read_into(character, std::shared_ptr(character.original->file), how);
    if (drivers) call(bw_model_set_drivers, character.model.get(), drivers.get());
    return character;
}

} // namespace bw::io
