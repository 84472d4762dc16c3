#include <cmath>

#include "core/json_tree.hpp"
#include "evaluate/report.hpp"

namespace bw {
namespace {

using Json = JsonTree;

/// Raised only when a field changes its meaning or goes. New fields may appear at any time.
constexpr int format_version = 1;

double rounded(double value) { return std::round(value * 1e6) / 1e6; }

Json if_known(std::optional<double> value) { return value ? Json(rounded(*value)) : Json(); }

Json gaps_json(const Gaps& gaps, const Report& report) {
    return {{"worst_mm", rounded(gaps.worst_mm)},
            {"worst_frame", gaps.worst_frame},
            {"worst_clip", report.clips[gaps.worst_clip].name},
            {"worst_vertex", gaps.worst_vertex},
            {"typical_mm", rounded(gaps.typical_mm)},
            {"rms_mm", rounded(gaps.rms_mm)}};
}

Json frames_json(const Gaps& gaps, size_t first, size_t count) {
    Json worst = Json::array(), typical = Json::array();
    for (size_t frame = first; frame < first + count; ++frame) {
        worst.push_back(rounded(gaps.frame_worst_mm[frame]));
        typical.push_back(rounded(gaps.frame_typical_mm[frame]));
    }
    return {{"frame_worst_mm", worst}, {"frame_typical_mm", typical}};
}

Json clips_json(const Report& report) {
    Json clips = Json::array();
    size_t first = 0;
    for (const ClipInfo& clip : report.clips) {
        Json json{{"name", clip.name}, {"first_frame", clip.first_frame}, {"frames", clip.frames}, {"fps", clip.fps}};
        if (clip.loops) json["looped"] = true;
        json.update(frames_json(report.gaps, first, clip.frames));
        if (report.solve) json["baseline"] = frames_json(report.solve->baseline, first, clip.frames);
        clips.push_back(json);
        first += clip.frames;
    }
    return clips;
}

Json correct_json(const CorrectReport& correct, const Report& report) {
    Json joints = Json::array(), moved;
    for (const JointReport& joint : correct.joints)
        joints.push_back({{"name", joint.name},
                          {"node", joint.node},
                          {"gap_mm", rounded(joint.gap_mm)},
                          {"keys", joint.shape_keys}});
    if (correct.moved) {
        moved = gaps_json(correct.moved->gaps, report);
        moved.update({{"vertices", correct.moved->vertices}, {"baseline", gaps_json(correct.moved->baseline, report)}});
    }
    return {{"target", correct.target},
            {"keys", correct.shape_keys},
            {"frames_worse", correct.frames_worse},
            {"moved", moved},
            {"memory_estimate", correct.memory_estimate},
            {"joints", joints}};
}

Json key_cost_json(const KeyCost& cost) {
    Json curve = Json::array();
    for (const KeyStep& step : cost.curve)
        curve.push_back({{"keys", step.shape_keys},
                         {"typical_mm", rounded(step.typical_mm)},
                         {"rms_mm", rounded(step.rms_mm)},
                         {"measured", step.measured}});
    return {{"bytes",
             {{"file", cost.shape_bytes + cost.animation_bytes},
              {"shapes", cost.shape_bytes},
              {"animation", cost.animation_bytes},
              {"memory", cost.memory_bytes}}},
            {"active_keys", {{"mean", rounded(cost.mean_active)}, {"most", cost.most_active}}},
            {"key_curve", curve}};
}

Json growth_json(const GrowthReport& growth) {
    Json curve = Json::array();
    for (const GrowthStep& step : growth.curve)
        curve.push_back({{"bones", step.bones}, {"worst_mm", rounded(step.worst_mm)}, {"measured", step.measured}});
    return {{"limit_mm", growth.limit_mm}, {"met", growth.met}, {"curve", curve}};
}

Json mixes_json(const FaceReport& face) {
    Json worst = Json::array();
    for (const auto& [shape, amount] : face.worst_mix) worst.push_back({{"shape", shape}, {"amount", rounded(amount)}});
    const Gaps& gaps = face.mixes;
    return {{"count", gaps.frame_worst_mm.size()},    {"worst_mm", rounded(gaps.worst_mm)},
            {"worst_vertex", gaps.worst_vertex},      {"worst_mix", worst},
            {"typical_mm", rounded(gaps.typical_mm)}, {"rms_mm", rounded(gaps.rms_mm)}};
}

/// As a file of colliders has them.
Json colliders_json(std::span<const ColliderReport> colliders) {
    const auto point = [](const Vec3d& v) { return Json{rounded(v.x), rounded(v.y), rounded(v.z)}; };
    Json list = Json::array();
    for (const auto& [bone, capsule] : colliders)
        list.push_back({{"bone", bone},
                        {"ends", {point(capsule.ends[0]), point(capsule.ends[1])}},
                        {"radii", {rounded(capsule.radii[0]), rounded(capsule.radii[1])}}});
    return list;
}

Json garment_report_json(const GarmentReport& garment) {
    Json simulated = Json::array(), others = Json::array();
    for (const SimulatedClipReport& clip : garment.simulated)
        simulated.push_back({{"name", clip.name},
                             {"driven_rms_mm", rounded(clip.driven_rms_mm)},
                             {"left_out_rms_mm", if_known(clip.left_out_rms_mm)}});
    for (const OtherClipReport& clip : garment.others)
        others.push_back({{"name", clip.name},
                          {"novelty", rounded(clip.novelty)},
                          {"inside_pct", rounded(clip.inside_pct)},
                          {"stretch", rounded(clip.stretch)},
                          {"loops", clip.loops}});
    return {{"springs", garment.springs},
            {"other_clips", garment.other_clips},
            {"anchor", garment.anchor},
            {"expected_rms_mm", if_known(garment.expected_rms_mm)},
            {"inside_pct", rounded(garment.inside_pct)},
            {"simulate_next", garment.simulate_next},
            {"simulated", simulated},
            {"others", others},
            {"colliders_given", garment.colliders_given},
            {"colliders", colliders_json(garment.colliders)},
            {"fit_seconds", rounded(garment.fit_seconds)}};
}

Json bake_json(const BakeReport& bake, const Report& report) {
    Json json{{"bones_requested", bake.bones_requested},
              {"rig_bones", bake.rig_bones},
              {"rest_pose", bake.rest_solved ? "solved" : "kept"},
              {"detail_keys", bake.cost.detail_keys},
              {"detail_keys_would_help", bake.detail_keys_would_help},
              {"bytes",
               {{"mesh", bake.cost.mesh_bytes},
                {"detail_keys", bake.cost.detail_bytes},
                {"animation", bake.cost.animation_bytes}}}};
    if (bake.growth) json["max_gap"] = growth_json(*bake.growth);
    for (const TargetMeshReport& target : bake.targets) {
        Json one{{"name", target.name},
                 {"vertices", target.gaps.vertex_worst_mm.size()},
                 {"bones", target.bones},
                 {"influences", target.influences}};
        one.update(gaps_json(target.gaps, report));
        json["targets"].push_back(one);
    }
    if (const auto& unlooped = bake.unlooped)
        json["loop"] = {{"cost_mm", rounded(report.loop_cost_mm())}, {"unlooped", gaps_json(*unlooped, report)}};
    if (const auto& reduction = bake.reduction)
        json["key_reduction"] = {{"tolerance_mm", reduction->tolerance_mm},
                                 {"keys", reduction->keyframes},
                                 {"keys_before", reduction->keyframes_before}};
    if (const auto& pins = bake.pins)
        json["pinned"] = {{"vertices", pins->vertices}, {"worst_mm", rounded(pins->worst_mm)}};
    if (const auto& start = bake.start)
        json["start"] = {
            {"keep", start->keep}, {"locked_bones", start->locked_bones}, {"locked_vertices", start->locked_vertices}};
    for (const ChainNodes& chain : bake.chains)
        json["chains"].push_back(
            {{"name", chain.name}, {"bones", chain.bones}, {"first_node", chain.first}, {"end_node", chain.end}});
    if (bake.garment) json["garment"] = garment_report_json(*bake.garment);
    return json;
}

/// Arguments that name an option are left out, because each host has its own names for options.
Json note_json(const Message& note) {
    Json arguments = Json::object();
    for (const auto& [type, name, start, end, value, number] : note.arguments) {
        if (type == Argument::Type::number) arguments[name] = rounded(number);
        if (type == Argument::Type::text) arguments[name] = note.text.substr(start, end - start);
    }
    return {{"code", note.code}, {"arguments", arguments}};
}

Json solve_json(const SolveReport& solve, const Report& report) {
    Json baseline{{"method", solve.baseline_method}};
    baseline.update(gaps_json(solve.baseline, report));
    return {{"engine", solve.engine}, {"baseline", baseline},     {"device", solve.device},
            {"simd", solve.simd},     {"threads", solve.threads}, {"solve_seconds", rounded(solve.seconds)}};
}

} // namespace

std::string to_json(const Report& report) {
    const auto triple = [](const Vec3d& v) { return Json{v.x, v.y, v.z}; };
    Json json{{"format", "bonewright-report"}, {"version", format_version}, {"tool", report.tool}};
    json.update(gaps_json(report.gaps, report));
    json["facet_deg"] = if_known(report.surface.facet_deg);
    json["shading_deg"] = if_known(report.surface.shading_deg);
    json["rest_stretch"] = if_known(report.surface.rest_stretch);
    json["vertices"] = report.vertices;
    json["frames"] = report.gaps.frame_worst_mm.size();
    json["bones"] = report.bones;
    json["influences"] = report.influences;
    json["bounds"] = {{"min", triple(report.low)}, {"max", triple(report.high)}};
    if (report.bake) json.update(bake_json(*report.bake, report));
    if (report.face) json.update({{"shapes", report.face->shapes}, {"mixes", mixes_json(*report.face)}});
    if (const auto& budget = report.budget)
        json.update({{"vertices_over_limit", budget->vertices_over_limit},
                     {"vertices_improved", budget->vertices_improved},
                     {"removed_bones", budget->removed_bones},
                     {"helper_bones", budget->helper_bones},
                     {"target", budget->target}});
    if (report.budget && report.budget->driven) json["driven"] = gaps_json(*report.budget->driven, report);
    if (report.correct) json.update(correct_json(*report.correct, report));
    if (report.correct && report.correct->cost) json.update(key_cost_json(*report.correct->cost));
    if (report.correct || report.budget) json["smoothing"] = report.smoothing ? Json(*report.smoothing) : Json();
    if (report.solve) json.update(solve_json(*report.solve, report));
    if (const auto& gpu = report.gpu)
        json["gpu"] = {{"name", gpu->name},
                       {"startup_seconds", rounded(gpu->startup_seconds)},
                       {"host_seconds", rounded(gpu->host_seconds)},
                       {"frames_factorised", gpu->frames_factorised},
                       {"frames_fallen_back", gpu->frames_fallen_back}};
    json.update({{"notes", Json::array()}, {"note_details", Json::array()}});
    for (const Message& note : report.notes) {
        json["notes"].push_back(note.text);
        json["note_details"].push_back(note_json(note));
    }
    json["clips"] = clips_json(report);
    return json.dump(2) + "\n";
}

} // namespace bw
