#include "arm.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

using namespace bw::io;

ModelHandle arm(uint32_t rings, uint32_t sides) {
    const uint32_t vertices = rings * sides;
    std::vector<bw_node> nodes;
    for (const char* name : {"Shoulder", "Elbow", "Wrist"})
        nodes.push_back({sizeof(bw_node),
                         name,
                         int64_t(nodes.size()) - 1,
                         {0, nodes.empty() ? 0 : 0.2, 0},
                         {0, 0, 0, 1},
                         {1, 1, 1}});
    auto model = make<ModelHandle>(bw_model_create, nodes.data(), nodes.size());

    std::vector<float> positions, normals, binds;
    std::vector<bw_influence> skin;
    std::vector<uint32_t> corners, starts;
    for (uint32_t vertex = 0; vertex < vertices; ++vertex) {
        const uint32_t ring = vertex / sides, next = ring * sides + (vertex + 1) % sides;
        const float along = 12 * float(ring) / float(rings - 1); // in steps of 5 cm
        const uint32_t lower = along < 7 ? 0 : 1;
        const float angle = 2 * std::numbers::pi_v<float> * float(vertex % sides) / float(sides);
        const float fraction = std::clamp(along / 2 - 1.5F - 2 * float(lower), 0.0F, 1.0F);
        positions.insert(positions.end(), {0.05F * std::cos(angle), 0.05F * along, 0.05F * std::sin(angle)});
        normals.insert(normals.end(), {std::cos(angle), 0, std::sin(angle)});
        skin.insert(skin.end(), {{lower, 1 - fraction}, {lower + 1, fraction}});
        if (ring + 1 == rings) continue;
        starts.push_back(uint32_t(corners.size()));
        corners.insert(corners.end(), {vertex, vertex + sides, next + sides, next});
    }
    for (const float height : {0.0F, 0.2F, 0.4F}) binds.insert(binds.end(), {1, 0, 0, 0, 1, 0, 0, 0, 1, 0, -height, 0});
    const uint32_t joints[] = {0, 1, 2};
    const bw_faces faces{corners.data(), corners.size(), starts.data(), starts.size()};
    const bw_mesh mesh{sizeof mesh, "Arm",       vertices, positions.data(), normals.data(), &faces,
                       2,           skin.data(), 3,        joints,           binds.data(),   0};
    call(bw_model_add_mesh, model.get(), &mesh);

    const float times[] = {0, 1}, bend[] = {0, 0, 0, 1, 0.7071F, 0, 0, 0.7071F},
                twist[] = {0, 0, 0, 1, 0, 0.7071F, 0, 0.7071F};
    call(bw_model_add_clip, model.get(), "Flex");
    for (const auto& [node, values] : {std::pair(1U, bend), std::pair(2U, twist)}) {
        const bw_channel channel{sizeof channel, node, BW_ROTATION, BW_LINEAR, 2, times, 8, values};
        call(bw_model_add_channel, model.get(), &channel);
    }
    return model;
}

ProblemHandle smoothed_flex(const bw_model* arm, uint32_t fps) {
    const size_t vertices = get<bw_mesh>(bw_model_get_mesh, arm, size_t(0)).vertex_count;
    auto target = make<ProblemHandle>(bw_problem_create, vertices, nullptr);
    call(bw_problem_add_clip, target.get(), "Flex", double(fps));
    bw_correct_options options;
    bw_default_correct_options(&options, sizeof options);
    options.smoothing = 1;
    std::vector<float> positions(3 * vertices);
    for (uint32_t frame = 0; frame <= fps; ++frame) {
        call(bw_model_play, arm, 0, double(frame) / fps, positions.data(), nullptr);
        call(bw_delta_mush, arm, &options, nullptr, positions.data(), size_t(1), vertices);
        const bw_vectors vectors{positions.data(), vertices, 0, BW_FLOAT};
        call(bw_problem_push_frame, target.get(), &vectors);
    }
    return target;
}
