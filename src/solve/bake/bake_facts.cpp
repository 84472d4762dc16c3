#include "solve/bake/bake_facts.hpp"

#include <iomanip>

#include "solve/bake/jumps.hpp"

namespace bw {
namespace {

/// What no viewer would see.
constexpr double exact_pin_mm = 0.1;

std::string in_mm(double mm) { return text(std::setprecision(3), mm < 1000 ? mm : std::round(mm), " mm"); }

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
    const char* cause = by_loop ? "the loop blends them too."
                        : brief.rig
                            ? "they follow the rig's nearest bones (--rig-bones), and the source's do not quite."
                        : skips_frames(brief.keys) || brief.keys.tolerance_mm > 0
                            ? "not every frame has a key."
                            : "they bend, and half of the bones could not follow that exactly.";
    if (facts.worst_mm > exact_pin_mm)
        report.notes.push_back(text("The pinned vertices stray by up to ", in_mm(facts.worst_mm), ": ", cause));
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
            report.notes.push_back(text("Used ", added, " of the ", asked, " bones: more would bring it no closer."));
        return;
    }
    const double limit = facts.growth->limit_mm, worst = facts.unlooped.value_or(report.gaps).worst_mm;
    facts.growth->met = worst <= limit;
    if (facts.reduction && facts.reduction->tolerance_mm < brief.keys.tolerance_mm)
        report.notes.push_back(text("Keys were dropped within ", in_mm(facts.reduction->tolerance_mm),
                                    ", which is what the bones left of the largest gap."));
    if (worst > limit)
        report.notes.push_back(text(
            "The largest gap of ", in_mm(limit), " was not met within the cap of ", asked,
            " bones (--bones). This is the closest result: ", in_mm(worst), ", with ", added, ".",
            skips_frames(brief.keys) ? " Bones cannot close a gap between two keys: try without --every and --out-fps."
                                     : ""));
    else if (report.gaps.worst_mm > limit)
        report.notes.push_back(text("The largest gap of ", in_mm(limit), " is met, except where the loop blends."));
}

} // namespace bw
