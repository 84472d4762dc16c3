#include "bake_inputs.hpp"

#include <algorithm>

#include "io/collider_file.hpp"
#include "io/file_problem.hpp"
#include "io/merge_parts.hpp"
#include "io/source_mesh.hpp"
#include "io/vertex_lists.hpp"

namespace bw::cli {
namespace {

using io::call;
using io::get;
using io::in_file;

std::vector<uint32_t> nodes_named(const bw_model* model, std::span<const std::string> names) {
    std::vector<std::string> all(get<bw_model_counts>(bw_model_get_counts, model).nodes);
    for (size_t node = 0; node < all.size(); ++node) all[node] = get<bw_node>(bw_model_get_node, model, node).name;
    std::vector<uint32_t> nodes;
    for (const std::string& name : names) {
        nodes.push_back(uint32_t(std::ranges::find(all, name) - all.begin()));
        require(nodes.back() < all.size(), "there is no bone \"", name, "\"; it has ", listed(all));
    }
    return nodes;
}

std::vector<uint32_t> vertices_in(const std::string& file, size_t vertices) {
    if (file.empty()) return {};
    return in_file(file, [&] { return io::read_vertex_list(file, vertices); });
}

void set_colliders(bw_problem* problem, const bw_model* rig, const std::string& file) {
    std::vector<bw_collider> colliders;
    const std::vector<io::NamedCollider> named = io::read_colliders(file);
    for (const auto& [bone, ends, radii] : named) {
        const auto& [a, b] = ends;
        colliders.push_back({.struct_size = sizeof(bw_collider),
                             .bone = bone.c_str(),
                             .node = nodes_named(rig, {&bone, 1})[0],
                             .ends = {a[0], a[1], a[2], b[0], b[1], b[2]},
                             .radii = {radii[0], radii[1]}});
    }
    call(bw_problem_set_colliders, problem, colliders.data(), colliders.size());
}

} // namespace

void set_rig(bw_problem* problem, const io::Character& rig, size_t source_clips, const Arguments& arguments) {
    const bw_model* model = rig.model.get();
    require(!rig.body_meshes.empty(), "it has no skin: none of its meshes is bound to bones");
    const std::vector<std::string> clips = io::clip_names(model), &asked = arguments.reading.clips;
    require((asked.empty() ? clips : asked).size() == source_clips,
            "name one of its clips with --clips for each of the source's ", source_clips, "; it has ", listed(clips));
    for (const std::string& name : asked)
        require(std::ranges::count(clips, name) > 0, "there is no clip \"", name, "\"; it has ", listed(clips));

    const std::vector<uint32_t> bones = nodes_named(model, arguments.bake.rig_bones);
    const bw_rig given{.struct_size = sizeof given,
                       .model = model,
                       .bones = bones.data(),
                       .bone_count = bones.size(),
                       .meshes = rig.body_meshes.data(),
                       .mesh_count = rig.body_meshes.size(),
                       .up = {0, 1, 0}};
    call(bw_problem_set_rig, problem, &given);
    if (const std::string& file = arguments.bake.colliders; !file.empty())
        in_file(file, [&] { set_colliders(problem, model, file); });
}

void set_warm_start(bw_problem* problem, const io::Character& warm_start, const io::Source& source,
                    const Arguments& arguments) {
    const BakeInputs& inputs = arguments.bake;
    const bw_model* model = warm_start.model.get();
    const std::vector<uint32_t> meshes = io::meshes_named(model, source.parts),
                                bones = nodes_named(model, inputs.locked_bones),
                                vertices = vertices_in(inputs.locked_vertices, source.vertices);
    const bw_start given{sizeof given, inputs.keep,  model,           meshes.data(),  meshes.size(), nullptr, 0,
                         bones.data(), bones.size(), vertices.data(), vertices.size()};
    call(bw_problem_set_start, problem, &given);
}

void set_pins_and_importance(bw_problem* problem, size_t vertices, const Arguments& arguments) {
    const std::vector<uint32_t> pins = vertices_in(arguments.bake.pins, vertices);
    call(bw_problem_set_pins, problem, pins.data(), pins.size());
    if (const std::string& file = arguments.bake.importance; !file.empty())
        in_file(file, [&] {
            const std::vector<float> values = io::read_vertex_values(file);
            call(bw_problem_set_importance, problem, values.data(), values.size());
        });
}

std::vector<io::Source> add_target_meshes(bw_problem* problem, const Arguments& arguments) {
    std::vector<io::Source> target_meshes;
    for (const std::string& file : arguments.bake.target_meshes) {
        const auto own = [place = target_meshes.size()](std::span<const uint32_t> counts) {
            return counts.empty() ? 0 : counts[place];
        };
        io::Source& mesh = target_meshes.emplace_back(io::open_mesh(file, arguments.reading.for_other_file()));
        if (arguments.bake.merge) io::merge_parts(mesh);
        io::add_target_mesh(problem, mesh, own(arguments.bake.target_bones), own(arguments.bake.target_influences));
    }
    return target_meshes;
}

} // namespace bw::cli
