#include "solve/bake/bake_facts.hpp"

#include <iomanip>

#include "solve/bake/jumps.hpp"

namespace bw {
namespace {

/// What no viewer would see.
constexpr double exact_pin_mm = 0.1;

MessageValue in_mm(double mm) { return {mm, text(std::setprecision(3), mm < 1000 ? mm : std::round(mm), " mm")}; }

bool skips_frames(const KeyOptions& keys) { return keys.every > 1 || keys.fps > 0; }

/// Returns how many of the bones that carry a vertex are new.
uint32_t sort_bones(const Brief& brief, const Baked& baked, BakeFacts& facts) {
    const size_t old = brief.rig       ? brief.rig->model().nodes.size()
                       : brief.footing ? brief.footing->model().nodes.size()
                                       : 0;
    const std::vector<uint8_t> used = used_nodes(baked.model, baked.pairing.meshes);
    for (size_t node = 0; node < old && brief.rig; ++node)
        if (used[node] != 0) facts.rig_bones.push_back(baked.model.nodes[node].name);
    return uint32_t(std::ranges::count(std::span(used).subspan(old), 1));
}

PinFacts pin_facts(const Brief& brief, Report& report) {
    const std::vector<uint32_t>& pinned = brief.problem().pinned;
    const auto worst_of = [&](const Gaps& gaps) {
        double worst = 0;
        for (const uint32_t vertex : pinned) worst = std::max<double>(worst, gaps.vertex_worst_mm[vertex]);
        return worst;
    };
    const PinFacts facts{pinned.size(), worst_of(report.gaps)};
    const bool by_loop = worst_of(report.bake.value().unlooped.value_or(report.gaps)) < facts.worst_mm - exact_pin_mm;
    const Message cause =
        by_loop     ? phrase("the loop blends them too.")
        : brief.rig ? phrase("they follow [the rig's nearest bones](rig_bones), and the source's do not quite.")
        : skips_frames(brief.keys) || brief.keys.tolerance_mm > 0
            ? phrase("not every frame has a key.")
            : phrase("they bend, and half of the bones could not follow that exactly.");
    if (facts.worst_mm > exact_pin_mm)
        report.notes.push_back(message("pins_not_exact", "The pinned vertices stray by up to {worst_mm}: {}",
                                       in_mm(facts.worst_mm), cause));
    return facts;
}

} // namespace

void sum_up_bake(const Brief& brief, const Baked& baked, Report& report) {
    BakeFacts& facts = report.bake.value();
    const uint32_t asked = facts.bones_requested = brief.solve.bones, added = sort_bones(brief, baked, facts);
    report.bones -= uint32_t(facts.rig_bones.size());
    if (brief.footing) facts.start = brief.footing->facts();
    note_jumps(brief, baked, report);
    if (!brief.problem().pinned.empty()) facts.pins = pin_facts(brief, report);

    if (!facts.growth) {
        if (added < asked && !(facts.pins && facts.pins->vertices == report.vertices))
            report.notes.push_back(message(
                "unused_bones", "Used {bones} of the {cap} bones: more would bring it no closer.", added, asked));
        return;
    }
    const double limit = facts.growth->limit_mm, worst = facts.unlooped.value_or(report.gaps).worst_mm;
    facts.growth->met = worst <= limit;
    if (facts.reduction && facts.reduction->tolerance_mm < brief.keys.tolerance_mm)
        report.notes.push_back(
            message("key_tolerance_reduced",
                    "Keys were dropped within {tolerance_mm}, which is what the bones left of the largest gap.",
                    in_mm(facts.reduction->tolerance_mm)));
    if (worst > limit)
        report.notes.push_back(message("max_gap_not_met",
                                       "The largest gap of {limit_mm} was not met within the cap of {cap} "
                                       "[bones](bones). This is the closest result: {worst_mm}, with {bones}.{}",
                                       in_mm(limit), asked, in_mm(worst), added,
                                       skips_frames(brief.keys)
                                           ? phrase(" Bones cannot close a gap between two keys: try without [skipping "
                                                    "frames](every) and without [another frame rate](out_fps).")
                                           : Message()));
    else if (report.gaps.worst_mm > limit)
        report.notes.push_back(message("max_gap_met_outside_loop",
                                       "The largest gap of {limit_mm} is met, except where the loop blends.",
                                       in_mm(limit)));
}

} // namespace bw
