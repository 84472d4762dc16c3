#include <cmath>

#include "boundary.hpp"
#include "evaluate/gaps.hpp"

using namespace bw;
using namespace bw::capi;

namespace {

void write_gaps(const Gaps& g, bw_gaps* out) {
    write_struct(out, "gaps",
                 {0, g.worst_mm, g.typical_mm, g.rms_mm, g.worst_clip, g.worst_frame, g.worst_vertex,
                  g.frame_worst_mm.size(), g.frame_worst_mm.data(), g.frame_typical_mm.data(), g.vertex_worst_mm.size(),
                  g.vertex_worst_mm.data()});
}

const BakeReport& bake_of(const bw_report* report) {
    static const BakeReport none;
    const std::optional<BakeReport>& bake = needed(report, "report").report.bake;
    return bake ? *bake : none;
}

const GarmentReport& garment_of(const bw_report* report) {
    const std::optional<GarmentReport>& garment = bake_of(report).garment;
    if (!garment) refuse("not_in_report", "this report is not of a bake that fitted a driver");
    return *garment;
}

const KeyCost& key_cost_of(const bw_report* report) {
    const std::optional<CorrectReport>& correct = needed(report, "report").report.correct;
    if (!correct || !correct->cost) refuse("not_in_report", "this report is not of corrective keys");
    return *correct->cost;
}

} // namespace

bw_report::bw_report(Report from) : report(std::move(from)), json(to_json(report)) {
    for (const Message& note : report.notes) notes += note.text + "\n";
}

bw_status bw_report_get_gaps(const bw_report* report, bw_gaps* gaps, bw_error* error) {
    return guarded(error, [&] { write_gaps(needed(report, "report").report.gaps, gaps); });
}

bw_status bw_report_get_baseline(const bw_report* report, bw_gaps* gaps, bw_error* error) {
    return guarded(error, [&] {
        const std::optional<SolveReport>& solve = needed(report, "report").report.solve;
        if (!solve) refuse("not_in_report", "a report that only measures has no baseline");
        write_gaps(solve->baseline, gaps);
    });
}

bw_status bw_report_get_moved(const bw_report* report, bw_gaps* gaps, bw_gaps* baseline, bw_error* error) {
    return guarded(error, [&] {
        const std::optional<CorrectReport>& correct = needed(report, "report").report.correct;
        if (!correct || !correct->moved) refuse("not_in_report", "no key moves a vertex in this report");
        write_gaps(correct->moved->gaps, gaps);
        write_gaps(correct->moved->baseline, baseline);
    });
}

bw_status bw_report_get_joint(const bw_report* report, size_t index, bw_joint* joint, bw_error* error) {
    return guarded(error, [&] {
        const std::optional<CorrectReport>& correct = needed(report, "report").report.correct;
        if (!correct) refuse("not_in_report", "only a report of Correctives has joints");
        const JointReport& facts = item(correct->joints, index, "joint");
        write_struct(joint, "joint", {0, facts.name.c_str(), facts.node, facts.gap_mm, facts.shape_keys});
    });
}

bw_status bw_report_get_key_cost(const bw_report* report, bw_key_cost* cost, bw_error* error) {
    return guarded(error, [&] {
        const KeyCost& c = key_cost_of(report);
        write_struct(cost, "cost", {0, c.shape_bytes, c.animation_bytes, c.memory_bytes, c.mean_active, c.most_active});
    });
}

bw_status bw_report_get_key_step(const bw_report* report, size_t index, bw_key_step* step, bw_error* error) {
    return guarded(error, [&] {
        const KeyStep& point = item(key_cost_of(report).curve, index, "step");
        write_struct(step, "step", {0, point.shape_keys, point.typical_mm, point.rms_mm, size_t(point.measured)});
    });
}

bw_status bw_report_get_growth(const bw_report* report, size_t index, bw_growth_step* step, bw_error* error) {
    return guarded(error, [&] {
        const std::optional<GrowthReport>& growth = bake_of(report).growth;
        if (!growth) refuse("not_in_report", "only a bake with a largest gap has a curve");
        const GrowthStep& point = item(growth->curve, index, "step");
        write_struct(step, "step", {0, point.worst_mm, point.bones, uint32_t(point.measured)});
    });
}

bw_status bw_report_get_target(const bw_report* report, size_t index, bw_gaps* gaps, bw_error* error) {
    return guarded(error, [&] { write_gaps(item(bake_of(report).targets, index, "target").gaps, gaps); });
}

bw_status bw_report_get_unlooped(const bw_report* report, bw_gaps* gaps, bw_error* error) {
    return guarded(error, [&] {
        const std::optional<Gaps>& unlooped = bake_of(report).unlooped;
        if (!unlooped) refuse("not_in_report", "this report is not of a loop");
        write_gaps(*unlooped, gaps);
    });
}

bw_status bw_report_get_driven(const bw_report* report, bw_gaps* gaps, bw_error* error) {
    return guarded(error, [&] {
        const std::optional<BudgetReport>& budget = needed(report, "report").report.budget;
        if (!budget || !budget->driven) refuse("not_in_report", "this report is not of helper bones");
        write_gaps(*budget->driven, gaps);
    });
}

bw_status bw_report_get_mixes(const bw_report* report, bw_gaps* gaps, bw_error* error) {
    return guarded(error, [&] {
        const std::optional<FaceReport>& face = needed(report, "report").report.face;
        if (!face) refuse("not_in_report", "this report is not of shapes");
        write_gaps(face->mixes, gaps);
    });
}

bw_status bw_report_get_bake(const bw_report* report, bw_bake_figures* figures, bw_error* error) {
    return guarded(error, [&] {
        const BakeReport& bake = bake_of(report);
        const ReductionReport reduction = bake.reduction.value_or(ReductionReport{0, 0, 0});
        const std::optional<FaceReport>& face = report->report.face;
        write_struct(figures, "figures",
                     {0, bake.growth ? bake.growth->curve.size() : 0, uint32_t(bake.growth && bake.growth->met),
                      uint32_t(bake.unlooped.has_value()), bake.targets.size(), face ? face->shapes.size() : 0,
                      reduction.keyframes, reduction.keyframes_before, bake.pins ? bake.pins->worst_mm : NAN,
                      size_t(bake.garment.has_value()), report->report.loop_cost_mm(), bake.cost.detail_keys,
                      size_t(bake.detail_keys_would_help), bake.cost.mesh_bytes, bake.cost.detail_bytes,
                      bake.cost.animation_bytes, report->report.clips.size(), bake.chains.size()});
    });
}

bw_status bw_report_get_chain(const bw_report* report, size_t index, bw_chain* chain, bw_error* error) {
    return guarded(error, [&] {
        const auto& [name, first, bones, end] = item(bake_of(report).chains, index, "chain");
        write_struct(chain, "chain", {0, name.c_str(), first, bones, end});
    });
}

bw_status bw_report_get_clip(const bw_report* report, size_t index, bw_report_clip* clip, bw_error* error) {
    return guarded(error, [&] {
        const ClipInfo& info = item(needed(report, "report").report.clips, index, "clip");
        write_struct(clip, "clip", {0, info.name.c_str(), info.first_frame, info.frames, size_t(info.loops)});
    });
}

bw_status bw_report_get_garment(const bw_report* report, bw_garment_figures* figures, bw_error* error) {
    return guarded(error, [&] {
        const GarmentReport& g = garment_of(report);
        write_struct(figures, "figures",
                     {0, g.anchor.c_str(), g.expected_rms_mm.value_or(NAN), g.inside_pct, g.fit_seconds,
                      g.simulated.size(), g.others.size(), g.colliders.size(), size_t(g.colliders_given),
                      size_t(g.springs)});
    });
}

bw_status bw_report_get_simulated_clip(const bw_report* report, size_t index, bw_simulated_clip* clip,
                                       bw_error* error) {
    return guarded(error, [&] {
        const SimulatedClipReport& c = item(garment_of(report).simulated, index, "clip");
        write_struct(clip, "clip", {0, c.name.c_str(), c.driven_rms_mm, c.left_out_rms_mm.value_or(NAN)});
    });
}

bw_status bw_report_get_other_clip(const bw_report* report, size_t index, bw_other_clip* clip, bw_error* error) {
    return guarded(error, [&] {
        const OtherClipReport& c = item(garment_of(report).others, index, "clip");
        const std::vector<std::string>& next = garment_of(report).simulate_next;
        const auto found = std::ranges::find(next, c.name);
        const auto place = uint32_t(found == next.end() ? 0 : found - next.begin() + 1);
        write_struct(clip, "clip", {0, c.name.c_str(), c.novelty, c.inside_pct, c.stretch, uint32_t(c.loops), place});
    });
}

bw_status bw_report_get_collider(const bw_report* report, size_t index, bw_collider* collider, bw_error* error) {
    return guarded(error, [&] {
        const auto& [bone, capsule] = item(garment_of(report).colliders, index, "collider");
        const auto& [a, b] = capsule.ends;
        write_struct(
            collider, "collider",
            {0, bone.c_str(), capsule.node, {a.x, a.y, a.z, b.x, b.y, b.z}, {capsule.radii[0], capsule.radii[1]}});
    });
}

bw_status bw_report_get_figures(const bw_report* report, bw_figures* figures, bw_error* error) {
    return guarded(error, [&] {
        const Report& r = needed(report, "report").report;
        write_struct(figures, "figures",
                     {0,
                      r.surface.facet_deg.value_or(NAN),
                      r.surface.shading_deg.value_or(NAN),
                      r.surface.rest_stretch.value_or(NAN),
                      {r.low.x, r.low.y, r.low.z},
                      {r.high.x, r.high.y, r.high.z},
                      r.bones,
                      r.influences,
                      r.solve ? r.solve->seconds : 0,
                      report->notes.c_str(),
                      r.correct ? r.correct->joints.size() : 0,
                      r.correct ? r.correct->shape_keys : 0,
                      r.correct ? r.correct->frames_worse : 0,
                      r.correct && r.correct->moved ? r.correct->moved->vertices : 0,
                      r.notes.size(),
                      r.smoothing.value_or(0),
                      r.correct && r.correct->cost ? r.correct->cost->curve.size() : 0});
    });
}

bw_status bw_report_get_note(const bw_report* report, size_t index, bw_message* note, bw_error* error) {
    return guarded(error, [&] {
        write_struct(note, "note", view_of(item(needed(report, "report").report.notes, index, "note")));
    });
}

bw_status bw_count_worse_frames(const float* worst_mm, const float* baseline_worst_mm, size_t frame_count,
                                size_t* count, bw_error* error) {
    return guarded(error, [&] {
        needed(count, "count") = 0;
        if (frame_count == 0) return;
        *count = count_worse_frames({&needed(worst_mm, "worst_mm"), frame_count},
                                    {&needed(baseline_worst_mm, "baseline_worst_mm"), frame_count});
    });
}

bw_status bw_report_get_json(const bw_report* report, const char** json, bw_error* error) {
    return guarded(error, [&] { needed(json, "json") = needed(report, "report").json.c_str(); });
}

void bw_report_destroy(bw_report* report) { delete report; }
