#include "io/gltf/meshes.hpp"

#include <algorithm>
#include <set>

#include "core/faces.hpp"
#include "io/gltf/materials.hpp"
#include "io/gltf/morph_targets.hpp"
#include "io/gltf/reader.hpp"
#include "io/gltf/seams.hpp"
#include "io/gltf/vrm.hpp"

namespace bw::io {
namespace {

using Use = GlbBuilder::Use;

std::vector<Vec3f> smooth_normals_of(const bw_mesh& mesh) {
    Lists faces;
    append_faces(faces, *mesh.faces, 0, mesh.faces->count, 0);
    std::vector<Vec3f> normals(mesh.vertex_count);
    sum_normals(faces, reinterpret_cast<const Vec3f*>(mesh.positions), normals);
    for (Vec3f& normal : normals) normal = length(normal) > 0 ? normalized(normal) : Vec3f{0, 1, 0};
    return normals;
}

bool have_same_skeleton(const bw_mesh& a, const bw_mesh& b) {
    return std::ranges::equal(std::span(a.joints, a.joint_count), std::span(b.joints, b.joint_count)) &&
           std::equal(a.inverse_binds, a.inverse_binds + 12 * a.joint_count, b.inverse_binds);
}

/// Writes a new mesh as its parts, one after another.
class PartWriter {
public:
    PartWriter(GlbBuilder& glb, const bw_model* model, size_t mesh, MaterialWriter& materials)
        : glb_(glb), mesh_(get<bw_mesh>(bw_model_get_mesh, model, mesh)), shapes_(shapes_of(model, mesh)),
          materials_(materials) {
        // A host's own mesh may have no normals, and may only follow its first joint.
        if (mesh_.normals == nullptr) mesh_.normals = &(made_normals_ = smooth_normals_of(mesh_)).data()->x;
        if (mesh_.influences > 0) return;
        made_skin_.assign(mesh_.vertex_count, {0, 1});
        mesh_.skin = made_skin_.data();
        mesh_.influences = 1;
    }

    /// Returns the glTF mesh's index.
    size_t add_next(const Part& part) {
        const PartMesh own = slice_of_mesh(part);
        const std::vector<Primitive> primitives = split_at_seams(part, own);
        std::vector<uint32_t> order;
        for (const Primitive& next : primitives) order.insert(order.end(), next.vertices.begin(), next.vertices.end());
        const bool in_order = order == first_indices(part.vertices);
        require(in_order || part.vertices <= max_vertex_ids, '"', part.name, "\" has seams and more than ",
                max_vertex_ids, " vertices, which glTF cannot number");

        const bool morphs = any_changes(shapes_, first_vertex_, part.vertices);
        Json written{{"name", part.name}, {"primitives", Json::array()}};
        for (const Primitive& next : primitives) {
            Json primitive = add_primitive(part, own, next, !in_order);
            if (morphs) primitive["targets"] = add_primitive_targets(glb_, shapes_, first_vertex_, own, next);
            written["primitives"].push_back(std::move(primitive));
        }
        if (morphs) name_morph_targets(written, shapes_);
        first_vertex_ += part.vertices;
        first_face_ += part.faces;
        return glb_.add("meshes", std::move(written));
    }

private:
    static constexpr size_t max_vertex_ids = 1 << 24; // the attribute is a float, which is exact up to here

    [[nodiscard]] PartMesh slice_of_mesh(const Part& part) const {
        const auto vectors = [&](const float* all) {
            return std::span(reinterpret_cast<const Vec3f*>(all) + first_vertex_, part.vertices);
        };
        PartMesh own{vectors(mesh_.positions), vectors(mesh_.normals), {}};
        append_faces(own.faces, *mesh_.faces, first_face_, part.faces, -int64_t(first_vertex_));
        return own;
    }

    Json add_primitive(const Part& part, const PartMesh& own, const Primitive& from, bool numbered) {
        const auto add_vectors = [&](const std::vector<Vec3f>& vectors, bool with_bounds) {
            return glb_.add_accessor(std::span(&vectors[0].x, 3 * vectors.size()), 3, Use::vertices, with_bounds);
        };
        Json attributes{{"POSITION", add_vectors(gather_rows(own.positions, from.vertices, 1), true)}};
        if (!from.normals.empty()) attributes["NORMAL"] = add_vectors(from.normals, false);
        for (size_t i = 0; i < part.attributes.size(); ++i)
            attributes[part.attributes[i].name] =
                glb_.add_accessor<float>(from.attributes[i], part.attributes[i].width, Use::vertices);
        const std::span skin(mesh_.skin + first_vertex_ * mesh_.influences, part.vertices * mesh_.influences);
        attributes.update(add_weights(glb_, gather_rows(skin, from.vertices, mesh_.influences), mesh_.influences));
        if (numbered)
            attributes[vertex_id_attribute] = glb_.add_accessor<float>(
                std::vector<float>(from.vertices.begin(), from.vertices.end()), 1, Use::vertices);

        Json primitive{{"attributes", attributes}};
        if (from.triangles.empty()) primitive["mode"] = 0; // points
        else primitive["indices"] = glb_.add_accessor<uint32_t>(from.triangles, 1, Use::indices);
        if (const auto material = part.materials.empty() ? std::nullopt : materials_.add(part.materials[from.material]))
            primitive["material"] = *material;
        return primitive;
    }

    GlbBuilder& glb_;
    bw_mesh mesh_;
    std::vector<bw_shape> shapes_;
    MaterialWriter& materials_;
    std::vector<Vec3f> made_normals_;
    std::vector<bw_influence> made_skin_;
    size_t first_vertex_ = 0, first_face_ = 0;
};

/// Adds a number to each name that is taken. The last mesh, which is the source's, chooses first: its parts are found
/// again by their names.
void make_names_unique(std::vector<NewMesh>& meshes, const Json& nodes) {
    std::set<std::string> taken;
    for (const Json& node : nodes) taken.insert(node.value("name", ""));
    for (size_t i = 0; i < meshes.size(); ++i) {
        for (Part& part : meshes[(i + meshes.size() - 1) % meshes.size()].parts) {
            const std::string wanted = part.name;
            for (size_t attempt = 2; !taken.insert(part.name).second; ++attempt) part.name = text(wanted, attempt);
        }
    }
}

} // namespace

void add_nodes(GlbBuilder& glb, const bw_model* model, size_t first) {
    const size_t count = get<bw_model_counts>(bw_model_get_counts, model).nodes;
    for (size_t index = first; index < count; ++index) {
        const auto node = get<bw_node>(bw_model_get_node, model, index);
        glb.add("nodes", {{"name", node.name}, {"translation", node.translation}});
        if (std::ranges::count(node.rotation, 0) < 3 || node.rotation[3] != 1)
            glb.json()["nodes"].back()["rotation"] = node.rotation;
        if (std::ranges::count(node.scale, 1) < 3) glb.json()["nodes"].back()["scale"] = node.scale;
    }
    for (size_t index = first; index < count; ++index) // a parent may come after its child
        if (const int64_t parent = get<bw_node>(bw_model_get_node, model, index).parent; parent >= 0)
            glb.json()["nodes"][size_t(parent)]["children"].push_back(index);
}

Json skin_of(GlbBuilder& glb, const bw_mesh& mesh) {
    std::vector<float> matrices;
    for (size_t column = 0; column < 4 * mesh.joint_count; ++column) {
        matrices.insert(matrices.end(), mesh.inverse_binds + 3 * column, mesh.inverse_binds + 3 * column + 3);
        matrices.push_back(column % 4 == 3 ? 1 : 0);
    }
    return {{"joints", std::vector(mesh.joints, mesh.joints + mesh.joint_count)},
            {"inverseBindMatrices", glb.add_accessor<float>(matrices, 16)}};
}

std::map<std::string, size_t> add_weights(GlbBuilder& glb, std::span<const bw_influence> skin, size_t influences) {
    std::map<std::string, size_t> attributes;
    const size_t vertices = skin.size() / influences;
    for (size_t set = 0; 4 * set < influences; ++set) {
        std::vector<uint16_t> joints(4 * vertices);
        std::vector<float> weights(4 * vertices);
        for (size_t vertex = 0; vertex < vertices; ++vertex) {
            for (size_t slot = 4 * set; slot < std::min(4 * set + 4, influences); ++slot) {
                joints[4 * vertex + slot % 4] = uint16_t(skin[vertex * influences + slot].joint);
                weights[4 * vertex + slot % 4] = skin[vertex * influences + slot].weight;
            }
        }
        if (std::ranges::max(weights) == 0) break;
        attributes[text("JOINTS_", set)] = glb.add_accessor<uint16_t>(joints, 4, Use::vertices);
        attributes[text("WEIGHTS_", set)] = glb.add_accessor<float>(weights, 4, Use::vertices);
    }
    return attributes;
}

std::vector<std::vector<size_t>> add_meshes(GlbBuilder& glb, const bw_model* model, std::vector<NewMesh> meshes,
                                            MorphNodes& morph_nodes) {
    if (meshes.empty()) return {};
    make_names_unique(meshes, glb.json()["nodes"]);
    const size_t first = get<bw_model_counts>(bw_model_get_counts, model).meshes - meshes.size();
    const auto mesh_at = [&](size_t i) { return get<bw_mesh>(bw_model_get_mesh, model, first + i); };
    std::vector<std::vector<size_t>> nodes(meshes.size());
    MaterialWriter materials(glb);
    size_t skin = 0;
    for (size_t i = 0; i < meshes.size(); ++i) {
        if (i == 0 || !have_same_skeleton(mesh_at(i - 1), mesh_at(i)))
            skin = glb.add("skins", skin_of(glb, mesh_at(i)));
        PartWriter writer(glb, model, first + i, materials);
        morph_nodes.emplace_back();
        for (const Part& part : meshes[i].parts) {
            const size_t index = writer.add_next(part);
            nodes[i].push_back(glb.add("nodes", {{"name", part.name}, {"mesh", index}, {"skin", skin}}));
            if (glb.json()["meshes"][index].contains("weights")) morph_nodes.back().push_back(nodes[i].back());
        }
    }
    return nodes;
}

size_t unshare_mesh(GlbBuilder& glb, size_t node) {
    Json& nodes = glb.json()["nodes"];
    const size_t mesh = nodes[node]["mesh"];
    if (std::count_if(nodes.begin(), nodes.end(),
                      [&](const Json& other) { return other.value("mesh", SIZE_MAX) == mesh; }) == 1)
        return mesh;
    nodes[node]["mesh"] = glb.add("meshes", glb.json()["meshes"][mesh]);
    copy_vrm_mesh_settings(glb.json(), mesh, nodes[node]["mesh"]);
    return nodes[node]["mesh"];
}

} // namespace bw::io
