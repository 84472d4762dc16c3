#include "skeleton/placement_check.hpp"

#include <algorithm>
#include <array>

namespace bw {
namespace {

struct Unit {
    double scale;         ///< that would mend it
    const char* remark;   ///< a pattern for `phrase`
    bool is_rare = false; ///< the rig is not in metres, or a wrong unit was given
};
constexpr Unit units[] = {
    {1, ""},
    {0.01, "it seems to be in [centimetres](units=cm)"},
    {0.001, "it seems to be in [millimetres](units=mm)"},
    {0.0254, "it seems to be in [inches](units=in)"},
    {1 / 0.0254, "it is about 40 times too small, so check [its unit](units) and that the rig is in metres"},
    {100, "it is about 100 times too small, so check [its unit](units) and that the rig is in metres"},
    {1000, "it is about 1000 times too small, so check [its unit](units) and that the rig is in metres"},
    {0.1, "it is about 10 times too large, so check [its unit](units) and that the rig is in metres", true},
    {10, "it is about 10 times too small, so check [its unit](units) and that the rig is in metres", true},
    {2.54, "it is about 2.5 times too small, so check [its unit](units) and that the rig is in metres", true},
    {1 / 2.54, "it is about 2.5 times too large, so check [its unit](units) and that the rig is in metres", true}};

struct UpAxis {
    Mat3<double> rotation;
    const char* remark;
};
constexpr UpAxis up_axes[] = {
    {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, ""},
    {{{1, 0, 0}, {0, 0, -1}, {0, 1, 0}}, "it seems to have [Z up](up=z)"},
    {{{1, 0, 0}, {0, 0, 1}, {0, -1, 0}}, "it lies on its side, and seems to have had [Y up](up=y)"}};

/// Below this slip a source is pinned to a bone.
constexpr double pinned_slip = 0.01;

/// Each kind of evidence has a floor, below which a smaller figure says no more: cloth has a thickness, a few vertices
/// always sink in, and frames are rounded. In a product, a kind that is the same for all placements has no say, as the
/// slip on a rig that stands still.
double misfit(const PlacementEvidence& evidence) {
    return (evidence.distance + 0.03) * (evidence.crossing + 0.05) * (evidence.slip + 0.002);
}

/// Another reading of the source's numbers.
struct Placement {
    const Unit* unit;
    const UpAxis* up;
    PlacementEvidence evidence{};

    [[nodiscard]] double cost() const {
        constexpr double rarity = 1.5;
        return misfit(evidence) * (unit->is_rare ? rarity : 1);
    }

    [[nodiscard]] Message remedy() const {
        return phrase("{}{}{}", phrase(unit->remark), *unit->remark != 0 && *up->remark != 0 ? ", and " : "",
                      phrase(up->remark));
    }
};

/// Those that bring the source near the rig or pin it to a bone, the best first.
std::vector<Placement> other_placements(const Problem& problem, const Skeleton& skeleton, const SourceSample& source) {
    constexpr double near_distance = 0.5;
    std::vector<Placement> others;
    std::vector<Mat3<double>> maps;
    for (const Unit& unit : units) {
        for (const UpAxis& up : up_axes) {
            if (&unit == units && &up == up_axes) continue;
            others.push_back({&unit, &up});
            maps.push_back(up.rotation * unit.scale);
        }
    }
    const std::vector<PlacementEvidence> evidence = measure_placements(problem, skeleton, source, maps);
    for (size_t i = 0; i < others.size(); ++i) others[i].evidence = evidence[i];
    std::erase_if(others, [](const Placement& other) {
        return !(other.evidence.distance <= near_distance || other.evidence.slip <= pinned_slip);
    });
    std::ranges::stable_sort(others, {}, &Placement::cost);
    return others;
}

/// The best placement, and the next if that is nearly as good: a cape also fits the legs, at two fifths of its size.
Message remedies(std::span<const Placement> others) {
    constexpr double nearly_as_good = 2;
    const auto next = std::ranges::find(others.subspan(1), false, [](const Placement& p) { return p.unit->is_rare; });
    if (next == others.end() || next->cost() > nearly_as_good * others[0].cost()) return others[0].remedy();
    return phrase("{}; or else {}", others[0].remedy(), next->remedy());
}

} // namespace

void check_placement(const Problem& problem, const Skeleton& skeleton, const SourceSample& source, Notes& notes) {
    constexpr double touching = 0.1, outside = 0.15, far_off = 1;
    constexpr double somewhat_better = 1.25, far_better = 6; // ratios of costs
    const PlacementEvidence given = measure_placements(problem, skeleton, source, std::array{up_axes[0].rotation})[0];
    if (given.slip <= pinned_slip && given.distance <= touching && given.crossing <= outside) return;

    const std::vector<Placement> others = other_placements(problem, skeleton, source);
    if (!others.empty() && misfit(given) > somewhat_better * others[0].cost()) {
        // A flag that is carried high would touch the body if it were a little smaller, so for the rare scales only
        // the motion is proof.
        const Placement& best = others[0];
        const bool proven =
            misfit(given) > far_better * best.cost() && (!best.unit->is_rare || best.evidence.slip < given.slip / 2);
        require(!proven, "source_off_rig", "the source does not sit on the rig: {}", remedies(others));
        notes.push_back(
            message("source_may_be_off_rig", "Check that the source sits on the rig: {}.", remedies(others)));
    } else if (given.distance >= far_off && given.slip > pinned_slip) {
        notes.push_back(message(
            "source_far_from_rig",
            "The source lies far from the rig. If it should not, check [its unit](units) and [its up axis](up)."));
    }
}

} // namespace bw
