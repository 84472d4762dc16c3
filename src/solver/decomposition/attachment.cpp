#include "solver/decomposition/attachment.hpp"

#include <map>
#include <numbers>
#include <queue>

#include "core/statistics.hpp"

namespace bw {
namespace {

constexpr size_t attachment_influences = 8;

/// The tests that compare every region with every capsule or region use this many frames.
constexpr size_t attachment_frames = 12;

/// The rig's bones alone carry a soft pin within about this gap, in unit space.
constexpr float soft_pin_gap = 0.02F;

/// How many times the weights are smoothed between the regions that keep theirs.
constexpr int passes_between_held = 24;

void hold(Attachment& attachment, size_t region, std::span<const Influence> influences) {
    attachment.held[region] = 1;
    std::ranges::fill(attachment.skin[region], Influence{});
    std::copy_n(influences.begin(), std::min(attachment_influences, influences.size()),
                attachment.skin[region].begin());
    normalize(attachment.skin[region]);
}

/// The part of the body that a region stays nearest to.
struct NearestPart {
    uint32_t part = 0;
    double height = INFINITY; ///< above it, on the frame where that is largest
    bool is_close = false;
};

std::vector<NearestPart> nearest_parts(const SampleMotion& moving, const RigBody& body) {
    constexpr double close = 0.6; // in radii
    const size_t regions = moving.positions[0].size(), parts = body.parts.size();
    std::vector<double> heights(regions * parts, -INFINITY);
    for (const uint32_t i : spread_frames(moving.frames.size(), attachment_frames)) {
        const std::vector<Capsule> capsules = body.posed(moving.frames[i]);
        for (size_t at = 0; at < heights.size(); ++at)
            heights[at] =
                larger(heights[at], locate(capsules[at % parts], as<double>(moving.positions[i][at / parts])).height);
    }
    std::vector<NearestPart> nearest(regions);
    for (size_t at = 0; at < heights.size(); ++at)
        if (heights[at] < nearest[at / parts].height)
            nearest[at / parts] = {uint32_t(at % parts), heights[at],
                                   heights[at] < close * body.parts[at % parts].at_rest.mean_radius()};
    return nearest;
}

/// Whether some loop of edges among these regions winds round a capsule's side.
bool lie_around(const Capsule& capsule, std::span<const uint32_t> regions, const Lists& neighbours,
                std::span<const Vec3f> positions) {
    constexpr double turn = 2 * std::numbers::pi;
    std::map<uint32_t, double> angles, unwound;
    for (const uint32_t region : regions) {
        const CapsulePoint point = locate(capsule, as<double>(positions[region]));
        if (point.along > 0 && point.along < 1) angles[region] = angle_around(capsule, point);
    }
    for (const auto& [first, first_angle] : angles) {
        if (!unwound.emplace(first, first_angle).second) continue;
        for (std::vector<uint32_t> open{first}; !open.empty();) {
            const uint32_t region = open.back();
            open.pop_back();
            for (const uint32_t other : neighbours[region]) {
                if (!angles.contains(other)) continue;
                const double angle = unwound[region] + std::remainder(angles[other] - angles[region], turn);
                if (unwound.emplace(other, angle).second) open.push_back(other);
                else if (std::abs(unwound[other] - angle) > turn / 2) return true;
            }
        }
    }
    return false;
}

/// Whether these regions' edges run along a capsule's surface. Those of a sheet that it pierces run in and out.
bool lie_along(const Capsule& capsule, std::span<const uint32_t> regions, const Lists& neighbours,
               std::span<const Vec3f> positions) {
    constexpr double steepest = 0.35;
    const auto height = [&](uint32_t region) { return locate(capsule, as<double>(positions[region])).height; };
    double rise = 0, way = 0;
    for (const uint32_t region : regions) {
        for (const uint32_t other : neighbours[region]) {
            rise += std::abs(height(other) - height(region));
            way += length(positions[other] - positions[region]);
        }
    }
    return rise < steepest * way;
}

/// Holds the cloth that stays close to a part which it lies around. A skirt lies around neither thigh alone, and a
/// coat's side does not lie around the arm that hangs beside it.
void hold_tubes(Attachment& attachment, const SampleMotion& moving, const RigBody& body,
                std::span<const NearestPart> nearest) {
    if (body.parts.empty()) return;
    const Shells patches = find_shells(Lists::collect(nearest.size(), [&](const auto& add) {
        for (size_t region = 0; region < nearest.size(); ++region)
            for (const uint32_t other : attachment.neighbours[region])
                if (nearest[other].part == nearest[region].part) add(region, other);
    }));
    const Lists regions = Lists::by_label(patches.of_point, patches.count);
    const size_t middle = moving.frames.size() / 2;
    const std::vector<Capsule> capsules = body.posed(moving.frames[middle]);
    for (size_t patch = 0; patch < regions.size(); ++patch) {
        const uint32_t part = nearest[regions[patch][0]].part;
        const std::optional<uint32_t> bone = body.parts[part].bone;
        std::vector<uint32_t> on_part;
        std::ranges::copy_if(regions[patch], std::back_inserter(on_part),
                             [&](uint32_t region) { return nearest[region].is_close; });
        if (bone && lie_along(capsules[part], on_part, attachment.neighbours, moving.positions[middle]) &&
            lie_around(capsules[part], regions[patch], attachment.neighbours, moving.positions[middle]))
            for (const uint32_t region : on_part) hold(attachment, region, std::array{Influence{*bone, 1}});
    }
}

/// Whether nearly all of the source stays close to the body, as a tight suit or a muscle simulation does. Of a loose
/// garment at most about two thirds do, as when a cape lies on a bent back.
bool is_skin_tight(std::span<const NearestPart> nearest) {
    constexpr double least_share = 0.75;
    return double(std::ranges::count(nearest, true, &NearestPart::is_close)) > least_share * double(nearest.size());
}

/// Holds each close region with the weights that carry it best.
void hold_on_skin(Attachment& attachment, const Sample& sample, const RigFit& rig_fit,
                  std::span<const NearestPart> nearest) {
    for (size_t region = 0; region < nearest.size(); ++region)
        if (nearest[region].is_close) hold(attachment, region, rig_fit.skin[sample.points[region]]);
}

/// The one of `others` that stays nearest to a region, if any stays beside it.
std::optional<uint32_t> region_beside(uint32_t region, std::span<const uint32_t> others, const SampleMotion& moving) {
    constexpr float beside = 0.06F; // in unit space
    const std::vector<uint32_t> frames = spread_frames(moving.frames.size(), attachment_frames);
    std::optional<uint32_t> found;
    float least = beside * beside;
    for (const uint32_t other : others) {
        float farthest = 0;
        for (size_t i = 0; i < frames.size() && farthest < least; ++i)
            farthest =
                larger(farthest, squared(moving.positions[frames[i]][other] - moving.positions[frames[i]][region]));
        if (farthest >= least) continue;
        least = farthest;
        found = other;
    }
    return found;
}

/// Gives each shell that has no held region something to hang from, the largest first: the cloth beside it, or else the
/// regions that follow a bone best. Those may be soft pins, or the shell may be falling.
class ShellAttacher {
public:
    ShellAttacher(Attachment& attachment, const Sample& sample, const RigFit& rig_fit)
        : attachment_(attachment), sample_(sample), rig_fit_(rig_fit) {}

    void attach(const SampleMotion& moving) {
        const Shells shells = find_shells(sample_.neighbours);
        const Lists regions = Lists::by_label(shells.of_point, shells.count);
        const auto held_then_largest = [&](uint32_t shell) {
            return std::pair(!has_held(regions[shell]), -std::ssize(regions[shell]));
        };
        std::vector<uint32_t> worn;
        for (const uint32_t index : ranked(shells.count, held_then_largest)) {
            const std::span<const uint32_t> shell = regions[index];
            if (!has_held(shell) && !link(shell, worn, moving)) {
                hold_steadiest(shell);
                if (least_slip(shell) > soft_pin_gap) continue;
            }
            worn.insert(worn.end(), shell.begin(), shell.end());
        }
        attachment_.hangs = flags_for(worn, sample_.size());
        add_links();
    }

private:
    [[nodiscard]] float slip(uint32_t region) const { return std::sqrt(rig_fit_.worst[sample_.points[region]]); }

    [[nodiscard]] float least_slip(std::span<const uint32_t> shell) const {
        return slip(std::ranges::min(shell, {}, [&](uint32_t region) { return slip(region); }));
    }

    [[nodiscard]] bool has_held(std::span<const uint32_t> shell) const {
        return std::ranges::any_of(shell, [&](uint32_t region) { return attachment_.held[region] != 0; });
    }

    /// They are at least as many as a collar has, since cloth that hung from one point would swing aside.
    void hold_steadiest(std::span<const uint32_t> shell) {
        std::vector<float> slips(shell.size());
        std::ranges::transform(shell, slips.begin(), [&](uint32_t region) { return slip(region); });
        const float steady = std::max(1.5F * least_slip(shell), float(percentile(slips, 4)));
        for (const uint32_t region : shell)
            if (!(slip(region) > steady)) hold(attachment_, region, rig_fit_.skin[sample_.points[region]].first(1));
    }

    bool link(std::span<const uint32_t> shell, std::span<const uint32_t> worn, const SampleMotion& moving) {
        const size_t before = links_.size();
        for (const uint32_t region : shell)
            if (const auto other = region_beside(region, worn, moving)) links_.emplace_back(region, *other);
        return links_.size() > before;
    }

    void add_links() {
        attachment_.neighbours = Lists::collect(sample_.size(), [&](const auto& add) {
            for (uint32_t region = 0; region < sample_.size(); ++region)
                for (const uint32_t other : sample_.neighbours[region])
                    if (other != region) add(region, other);
            for (const auto& [region, other] : links_) {
                add(region, other);
                add(other, region);
            }
        });
    }

    Attachment& attachment_;
    const Sample& sample_;
    const RigFit& rig_fit_;
    std::vector<std::pair<uint32_t, uint32_t>> links_;
};

/// Gives each region its distance from the nearest held one along the cloth, and that one's weights (Dijkstra 1959).
void spread_from_held(Attachment& attachment, std::span<const Vec3f> positions) {
    using Visit = std::pair<float, uint32_t>;
    std::priority_queue<Visit, std::vector<Visit>, std::greater<>> queue;
    std::vector<float>& distance = attachment.distance;
    for (uint32_t region = 0; region < positions.size(); ++region) {
        distance.push_back(attachment.held[region] != 0 ? 0 : INFINITY);
        if (attachment.held[region] != 0) queue.emplace(0, region);
    }
    while (!queue.empty()) {
        const auto [reached, region] = queue.top();
        queue.pop();
        if (reached > distance[region]) continue;
        for (const uint32_t other : attachment.neighbours[region]) {
            const float further = reached + length(positions[other] - positions[region]);
            if (!(further < distance[other])) continue;
            distance[other] = further;
            std::ranges::copy(attachment.skin[region], attachment.skin[other].begin());
            queue.emplace(further, other);
        }
    }
}

/// Evens out the weights of the regions that are not `fixed`, so that taking the pose out does not tear the garment.
void smooth_weights(Attachment& attachment, std::span<const uint8_t> fixed, int passes, size_t bones) {
    Skin& skin = attachment.skin;
    WeightTally tally(bones);
    for (int pass = 0; pass < passes; ++pass) {
        for (size_t region = 0; region < skin.size(); ++region) {
            if (fixed[region] != 0) continue;
            tally.add(skin[region], 1);
            for (const uint32_t other : attachment.neighbours[region]) tally.add(skin[other], 1);
            tally.take_into(skin[region]);
        }
    }
}

/// The weights of a skin-tight source were fitted point by point, and are noisy. They are smoothed a little everywhere,
/// and widely where the rig follows the source badly.
void smooth_tight_weights(Attachment& attachment, const Sample& sample, const RigFit& rig_fit, const Pins& pins,
                          size_t bones) {
    constexpr int passes_everywhere = 2;
    std::vector<uint8_t> followed = attachment.held, pinned(sample.size());
    for (size_t region = 0; region < sample.size(); ++region)
        if (rig_fit.worst[sample.points[region]] > soft_pin_gap * soft_pin_gap) followed[region] = 0;
    for (const uint32_t point : pins.points) pinned[sample.region_of_point[point]] = 1;
    smooth_weights(attachment, followed, passes_between_held, bones);
    smooth_weights(attachment, pinned, passes_everywhere, bones);
}

std::vector<uint8_t> unrelated_bones(const Attachment& attachment, const RigBody& body,
                                     std::span<const NearestPart> nearest, size_t bones) {
    constexpr float least_weight = 0.1F;
    const size_t least_regions = nearest.size() / 20;
    std::vector<uint8_t> unrelated(bones, 1);
    std::vector<size_t> regions_on(bones);
    for (size_t region = 0; region < nearest.size(); ++region) {
        for (const auto [bone, weight] : attachment.skin[region])
            if (attachment.held[region] != 0 && weight >= least_weight) unrelated[bone] = 0;
        if (!nearest[region].is_close) continue;
        if (const auto bone = body.parts[nearest[region].part].bone; bone && ++regions_on[*bone] > least_regions)
            unrelated[*bone] = 0;
    }
    return unrelated;
}

} // namespace

Attachment find_attachment(const Sample& sample, const SampleMotion& moving, const RigFit& rig_fit, const Pins& pins,
                           const RigBody& body, size_t bones) {
    Attachment attachment{
        sample.neighbours, std::vector<uint8_t>(sample.size()), {}, {}, Skin(sample.size(), attachment_influences)};
    const std::vector<NearestPart> nearest = nearest_parts(moving, body);
    const bool tight = is_skin_tight(nearest);
    if (tight) hold_on_skin(attachment, sample, rig_fit, nearest);
    hold_tubes(attachment, moving, body, nearest);
    for (size_t i = 0; i < pins.points.size(); ++i) {
        const uint32_t region = sample.region_of_point[pins.points[i]];
        if (attachment.held[region] == 0 || sample.points[region] == pins.points[i])
            hold(attachment, region, pins.skin[i]);
    }
    ShellAttacher(attachment, sample, rig_fit).attach(moving);
    spread_from_held(attachment, moving.positions[moving.frames.size() / 2]);
    if (tight) {
        smooth_tight_weights(attachment, sample, rig_fit, pins, bones);
    } else {
        smooth_weights(attachment, attachment.held, passes_between_held, bones);
        attachment.unrelated_bones = unrelated_bones(attachment, body, nearest, bones);
    }
    return attachment;
}

} // namespace bw
