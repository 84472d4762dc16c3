#include <algorithm>
#include <cstdio>
#include <map>

#include "io/character.hpp"
#include "suites.hpp"

namespace bench {
namespace {

using namespace bw::io;
using bw::Vec3f;

constexpr std::array clips{"Walk_Loop", "Sword_Attack", "Crouch_Fwd_Loop", "Roll"};

struct Variant {
    const char* name;
    uint32_t cuts, meshes;
    double sample_every_deg;
    uint32_t max_keys;
};

/// Some of a mesh's triangles, subdivided. New vertices keep every bone of those that they lie between.
void add_finer(bw_model* model, bw_mesh mesh, std::vector<uint32_t> triangles, uint32_t cuts) {
    std::vector<Vec3f> positions, normals;
    std::vector<bw_influence> skin;
    for (const Mix& mix : subdivide(triangles, cuts)) {
        std::map<uint32_t, float> weights;
        positions.emplace_back();
        normals.emplace_back();
        for (const auto& [vertex, parts] : mix) {
            const float fraction = float(parts) / float(cuts);
            positions.back() += reinterpret_cast<const Vec3f*>(mesh.positions)[vertex] * fraction;
            normals.back() += reinterpret_cast<const Vec3f*>(mesh.normals)[vertex] * fraction;
            for (const auto [joint, weight] : std::span(mesh.skin + vertex * mesh.influences, mesh.influences))
                weights[joint] += weight * fraction;
        }
        for (const auto& [joint, weight] : weights) skin.push_back({joint, weight});
        skin.resize(positions.size() * 3 * mesh.influences);
    }
    const bw_faces faces{triangles.data(), triangles.size(), nullptr, triangles.size() / 3};
    mesh.vertex_count = positions.size();
    mesh.positions = &positions[0].x;
    mesh.normals = &normals[0].x;
    mesh.faces = &faces;
    mesh.influences *= 3;
    mesh.skin = skin.data();
    call(bw_model_add_mesh, model, &mesh);
}

/// With only the four clips.
ModelHandle variant_of(const bw_model* from, const Variant& variant) {
    std::vector<bw_node> nodes(get<bw_model_counts>(bw_model_get_counts, from).nodes);
    for (size_t i = 0; i < nodes.size(); ++i) nodes[i] = get<bw_node>(bw_model_get_node, from, i);
    auto model = make<ModelHandle>(bw_model_create, nodes.data(), nodes.size());

    const auto mesh = get<bw_mesh>(bw_model_get_mesh, from, size_t(0));
    const auto start = [&](size_t part) {
        return mesh.faces->corners + 3 * (mesh.faces->count * part / variant.meshes);
    };
    for (size_t part = 0; part < variant.meshes; ++part)
        add_finer(model.get(), mesh, {start(part), start(part + 1)}, variant.cuts);

    const std::vector<std::string> names = clip_names(from);
    for (const char* name : clips) {
        const auto clip = size_t(std::ranges::find(names, name) - names.begin());
        call(bw_model_add_clip, model.get(), name);
        for (size_t i = 0; i < get<bw_clip>(bw_model_get_clip, from, clip).channel_count; ++i) {
            const auto channel = get<bw_channel>(bw_model_get_channel, from, clip, i);
            call(bw_model_add_channel, model.get(), &channel);
        }
    }
    return model;
}

Json correct_once(const std::filesystem::path& file, const Variant& variant, const Settings& settings) {
    const ModelHandle character = variant_of(open_character(file, {}).model.get(), variant);
    bw_correct_options options;
    bw_default_correct_options(&options, sizeof options);
    options.sample_every_deg = variant.sample_every_deg;
    options.max_keys = variant.max_keys;
    const bw_run_options run = run_options(settings);

    Json figures = time_job([&](bw_model** model, bw_report** report) {
        call(bw_correct, character.get(), &options, &run, model, report);
    });
    figures.erase("joints");
    return figures;
}

} // namespace

Json corrective_suite(const std::filesystem::path& characters, const Settings& settings) {
    std::printf("\n%-26s %8s %6s %8s %8s %8s %9s %7s %7s\n", "mannequin, four clips", "vertices", "keys", "worst",
                "typical", "solve", "+ report", "peak MB", "planned");
    Json result;
    for (const Variant& variant : {Variant{"as it is", 1, 1, 30, 0}, Variant{"64 keys", 1, 1, 30, 64},
                                   Variant{"subdivided, three meshes", 3, 3, 20, 0}}) {
        const Json figures = result[variant.name] =
            best_of(settings.runs, [&] { return correct_once(characters / "mannequin.glb", variant, settings); });
        const auto of = [&](const char* key) { return figures.at(key).get<double>(); };
        std::printf("%-26s %8.0f %6.0f %8.2f %8.2f %8.3f %9.3f %7.0f %7.0f\n", variant.name, of("vertices"), of("keys"),
                    of("worst_mm"), of("typical_mm"), of("solve_seconds"), of("job_seconds"), of("peak_mb"),
                    of("memory_estimate") / (1 << 20));
    }
    return result;
}

} // namespace bench
