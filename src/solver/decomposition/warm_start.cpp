#include "solver/decomposition/warm_start.hpp"

#include "core/statistics.hpp"
#include "solver/decomposition/add_remove_bones.hpp"
#include "solver/decomposition/joint_poses.hpp"

namespace bw {
namespace {

/// Each bone has at least this many points in the sample: fewer could not show how it rotates.
constexpr size_t least_points_of_a_bone = 6;

void copy_heaviest(std::span<const Influence> from, std::span<Influence> to) {
    std::copy_n(from.begin(), std::min(from.size(), to.size()), to.begin());
    normalize(to);
}

/// A bone with little skin may have no point in a sample. Its own points then stand for their regions.
void include_every_bone(Sample& sample, const WarmStart& given, const Surface& surface) {
    std::vector<size_t> seen(given.pivots.size());
    std::vector<uint8_t> taken(sample.size());
    const auto count = [&](size_t region) {
        for (const auto [bone, weight] : given.skin[surface.vertex_of_point[sample.points[region]]])
            taken[region] |= uint8_t(weight > 0 && ++seen[bone] <= least_points_of_a_bone);
    };
    for (size_t region = 0; region < sample.size(); ++region) count(region);
    for (const uint32_t point : scattered(surface.size(), surface.size())) {
        const uint32_t region = sample.region_of_point[point];
        const auto scarce = [&](const Influence& slot) {
            return slot.weight > 0 && seen[slot.bone] < least_points_of_a_bone;
        };
        if (taken[region] != 0 || std::ranges::none_of(given.skin[surface.vertex_of_point[point]], scarce)) continue;
        sample.points[region] = point;
        count(region);
    }
}

/// For each of some points, the bone that carries it best; of equals, or with no motion to go by, the nearest.
std::vector<uint32_t> likeliest_bones(const Level& level, std::span<const uint32_t> points, const WarmStart& given) {
    const std::vector<uint32_t> all = first_indices(given.pivots.size());
    const std::vector<float> errors = given.animated
                                          ? level.fit->single_errors(points, every_bone(points.size(), all.size()))
                                          : std::vector<float>(points.size() * all.size());
    std::vector<uint32_t> bones;
    for (size_t i = 0; i < points.size(); ++i)
        bones.push_back(std::ranges::min(all, {}, [&](uint32_t bone) {
            return std::pair(std::max(errors[i * all.size() + bone], level.exact_error),
                             squared(given.pivots[bone] - level.points.rest[points[i]]));
        }));
    return bones;
}

/// A free bone with no weights, such as a helper, starts on the points around its pivot.
void seed_idle_bones(Skin& skin, const Level& level, const WarmStart& given) {
    const std::vector<uint8_t> used = used_bones(skin, given.pivots.size(), 0);
    std::vector<uint8_t> taken = level.locked;
    taken.resize(level.size());
    for (uint32_t bone = 0; bone < used.size(); ++bone) {
        if (used[bone] != 0 || level.given.fixed[bone] != 0) continue;
        size_t wanted = least_points_of_a_bone;
        for (const uint32_t point :
             ranked(level.size(), [&](uint32_t i) { return squared(level.points.rest[i] - given.pivots[bone]); })) {
            if (std::exchange(taken[point], 1) != 0) continue;
            std::ranges::fill(skin[point], Influence{});
            skin[point][0] = {bone, 1};
            if (--wanted == 0) break;
        }
    }
}

Skin first_weights(const Level& level, const WarmStart& given, size_t influences) {
    constexpr size_t batch = 256;
    Skin skin(level.size(), influences);
    std::vector<uint32_t> unweighted;
    for (uint32_t point = 0; point < level.size(); ++point) {
        const std::span<const Influence> weights = given.skin[level.points.vertices[point]];
        if (weights[0].weight > 0) copy_heaviest(weights, skin[point]);
        else unweighted.push_back(point);
    }
    for (size_t first = 0; first < unweighted.size(); first += batch) {
        const std::span points = std::span(unweighted).subspan(first, std::min(batch, unweighted.size() - first));
        const std::vector<uint32_t> bones = likeliest_bones(level, points, given);
        for (size_t i = 0; i < points.size(); ++i) skin[points[i]][0] = {bones[i], 1};
    }
    seed_idle_bones(skin, level, given);
    return skin;
}

/// The given motion, unless a rigid fit of each free bone is the better initial guess. Returns the error.
float first_poses(const Level& level, bool animated) {
    const auto error_before_a_step = [&] { return level.mean_of_frames(level.fit->solve_poses({})); };
    const float as_given = animated ? error_before_a_step() : INFINITY;
    const Poses from_given = level.fit->poses();
    fit_rigid_and_joints(level, from_given.any_joints() ? usual_chain_error : 0);
    const float rigid = error_before_a_step();
    if (as_given <= rigid) level.fit->set_poses(from_given);
    return std::min(as_given, rigid);
}

} // namespace

KeptApart locked_apart(const WarmStart* given) {
    if (given == nullptr || given->locked.empty()) return {};
    return [given](uint32_t a, uint32_t b) {
        return given->locked[a] != 0 && given->locked[b] != 0 && !std::ranges::equal(given->skin[a], given->skin[b]);
    };
}

Skin locked_weights(const WarmStart& given, const Surface& surface, size_t influences) {
    if (given.locked.empty()) return {};
    Skin locked(surface.size(), influences);
    for (size_t vertex = given.locked.size(); vertex-- > 0;)
        if (given.locked[vertex] != 0) copy_heaviest(given.skin[vertex], locked[surface.point_of_vertex[vertex]]);
    return locked;
}

void restore_locked(const WarmStart& given, Skin& skin) {
    for (size_t vertex = 0; vertex < given.locked.size(); ++vertex) {
        if (given.locked[vertex] == 0) continue;
        std::ranges::fill(skin[vertex], Influence{});
        std::copy_n(given.skin[vertex].begin(), std::min(given.skin.width, skin.width), skin[vertex].begin());
    }
}

LevelFit solve_from_warm_start(const WarmStart& given, size_t new_bones, const SolverContext& context,
                               const Progress& progress) {
    const size_t frames = context.motion.frames.size(), bones = given.pivots.size();
    include_every_bone(context.samples.fine, given, context.samples.surface);
    auto level = std::make_unique<Level>(context.samples.fine, context.samples.surface, context.motion,
                                         spread_frames(frames, frames), context.machine);
    level->fit->set_poses(level->given);
    level->fit->set_skin(Skin(level->size(), 1));
    level->fit->set_skin(first_weights(*level, given, context.options.influences));
    level->apply_locks();

    Alternation alternation(*level, context.options, context.schedule, bones, first_poses(*level, given.animated));
    converge(alternation, bones, context.schedule, progress.part(0, 0.5));
    match_neighbouring_frames(*level, alternation.pose_step());
    if (new_bones > 0 && add_bones(alternation, bones + new_bones, progress))
        converge(alternation, bones + new_bones, context.schedule, progress.part(0.5, 1));
    return {std::move(level), alternation, {}};
}

} // namespace bw
