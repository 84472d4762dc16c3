#include "solver/decomposition/chain_solve.hpp"

#include <map>

#include "solver/chains/places.hpp"
#include "solver/decomposition/joint_poses.hpp"

namespace bw {
namespace {

/// The search starts with chains of this many bones, and changes their number by this factor.
constexpr double usual_chain_bones = 4, count_step = 1.35;

constexpr int layout_rounds = 4;

constexpr float pull_to_layout = 0.08F;

/// Springs collide only at their joints, and a thigh passes through a long first bone. So their bones are shorter
/// there.
constexpr float taper_of_springs = 1.7F;

/// A region is held if any of its points is, at least that firmly, and then lies at such a point.
std::vector<StrandPoint> held_points(const Level& level, const Hold& hold, Held least, const SolverContext& context) {
    std::vector<StrandPoint> points;
    for (size_t i = 0; i < level.size(); ++i)
        points.push_back({.position = level.points.rest[i],
                          .normal = level.points.rest_normals.empty() ? Vec3f::zero() : level.points.rest_normals[i],
                          .depth = INFINITY,
                          .importance = level.sample.importance[i]});
    for (size_t point = 0; point < hold.held.size(); ++point) {
        if (hold.held[point] < least) continue;
        StrandPoint& region = points[level.sample.region_of_point[point]];
        if (!region.is_held() && hold.held[level.sample.points[level.sample.region_of_point[point]]] < least)
            region.position = context.motion.rest[context.samples.surface.vertex_of_point[point]];
        region.depth = 0;
        region.bone = hold.bones[point];
    }
    return points;
}

Vec3f centre_of_held(std::span<const StrandPoint> points) {
    Vec3f centre = Vec3f::zero();
    float count = 0;
    for (const StrandPoint& point : points)
        if (point.is_held()) centre += (point.position - centre) * (1 / ++count);
    return centre;
}

/// Without a rig, the plane goes through the middle of the mesh's box. A simulation may leave more cloth close to the
/// body on one side than on the other, so it is enough if the mesh hangs alike from its pins.
std::optional<MirrorPlane> mirror_plane(std::span<const StrandPoint> points, const Level& level, const Hold& hold,
                                        const BodyAxes& axes, const SolverContext& context) {
    const MirrorPlane plane{axes.middle.value_or(Vec3f::zero()), axes.left};
    const auto hangs_alike_from_pins = [&] {
        return std::ranges::count(hold.held, Held::pinned) > 0 &&
               is_symmetric(trace_strands(held_points(level, hold, Held::pinned, context), level.sample.neighbours),
                            plane);
    };
    return axes.may_be_mirrored && (is_symmetric(points, plane) || hangs_alike_from_pins()) ? std::optional(plane)
                                                                                            : std::nullopt;
}

/// Gives the level's fit these chains, and solves it for a few rounds.
Alternation begin_chains(const Level& level, const ChainLayout& layout, const SolverContext& context,
                         const Progress& progress) {
    const Poses poses = with_chains(level.given, layout.chains);
    level.fit->set_offsets(std::vector<Vec3f>(level.size()));
    level.fit->set_skin(layout.skin);
    level.fit->set_poses(poses);
    fit_rigid_and_joints(level, usual_chain_error);
    const float error = level.mean_of_frames(level.fit->solve_poses({.effort = 0}));
    Alternation alternation(level, context.options, context.schedule, poses.bones(), error);
    alternation.keep_local(std::make_shared<LocalWeights>(context.samples.coarse, layout.skin, level.given.bones(),
                                                          poses.bones(), pull_to_layout));
    alternate(alternation, layout_rounds, progress);
    return alternation;
}

class ChainSearch {
public:
    ChainSearch(const Level& level, std::span<const StrandPoint> points, const std::optional<MirrorPlane>& plane,
                const SolverContext& context, const Progress& progress)
        : level_(level), points_(points), plane_(plane), context_(context), progress_(progress) {}

    /// Goes on towards fewer chains, and then towards more, until two tries in a row have come no closer.
    size_t best_count() {
        const size_t bones = context_.options.bones;
        if (bones == 0) return 0;
        if (context_.options.springs) return count_for_springs();
        const size_t first = std::max<size_t>(1, size_t(double(bones) / usual_chain_bones));
        size_t best = first;
        for (const double factor : {1 / count_step, count_step}) {
            for (size_t count = first, misses = 0; misses < 2;) {
                const auto scaled =
                    size_t(factor > 1 ? std::ceil(double(count) * factor) : double(count) * factor + 0.4);
                if (scaled < 1 || scaled > bones || scaled == std::exchange(count, scaled)) break;
                misses = cost_of(count) < cost_of(best) ? 0 : misses + 1;
                if (misses == 0) best = count;
            }
        }
        return best;
    }

    [[nodiscard]] ChainLayout layout_of(size_t count) const {
        const SolveOptions& options = context_.options;
        return lay_out_chains(
            points_, {count, options.bones, level_.given.bones(), options.springs ? taper_of_springs : 1}, plane_);
    }

private:
    /// Springs collide only at their joints, so those should lie as far apart across the chains as along them. But long
    /// springs whip about and stretch the cloth, so they are made shorter unless the chains would then crowd each
    /// other.
    [[nodiscard]] size_t count_for_springs() const {
        constexpr size_t most_bones_each = 6;
        constexpr float even = 1.15F, crowded = 4;
        const size_t bones = context_.options.bones;
        for (size_t count = 1;;) {
            progress_.check();
            const size_t next = count + 1 + count / 16;
            if (2 * next > bones) return count;
            const float aspect = length_over_spacing(layout_of(next).chains);
            if (aspect > crowded) return count;
            count = next;
            if (aspect >= even && count * most_bones_each >= bones) return count;
        }
    }

    /// Long chains must be clearly closer: the more joints a turn passes through, the worse it blends.
    double cost_of(size_t count) {
        if (!costs_.contains(count)) {
            const double bones_each = std::max(usual_chain_bones, double(context_.options.bones) / double(count));
            costs_[count] =
                begin_chains(level_, layout_of(count), context_, progress_).error() * std::pow(bones_each, 0.7);
        }
        return costs_[count];
    }

    const Level& level_;
    std::span<const StrandPoint> points_;
    std::optional<MirrorPlane> plane_;
    const SolverContext& context_;
    const Progress& progress_;
    std::map<size_t, double> costs_; ///< of the numbers of chains that were tried
};

} // namespace

ChainFit solve_chains(const Hold& hold, const BodyAxes& axes, const SolverContext& context, const Progress& progress) {
    const auto& [motion, samples, options, schedule, batch_points, machine] = context;
    const auto level_on = [&context](size_t frames) {
        return std::make_unique<Level>(context.samples.coarse, context.samples.surface, context.motion,
                                       spread_frames(context.motion.frames.size(), frames), context.machine);
    };
    std::unique_ptr<Level> level = level_on(schedule.coarse_frames);
    const std::vector<StrandPoint> points =
        trace_strands(held_points(*level, hold, Held::closely, context), level->sample.neighbours);

    ChainSearch search(*level, points, mirror_plane(points, *level, hold, axes, context), context, progress);
    ChainLayout layout = search.layout_of(search.best_count());
    progress.report(0.6);
    name_places(layout.chains, axes.middle.value_or(centre_of_held(points)), axes);
    if (!options.springs && level->frames < motion.frames.size()) {
        level.reset();
        level = level_on(schedule.most_coarse_frames);
    }
    Alternation alternation = begin_chains(*level, layout, context, progress);
    for (int half = 0; half < 2 && !options.springs; ++half) {
        match_neighbouring_frames(*level, alternation.pose_step());
        alternate(alternation, (schedule.least_rounds + half) / 2, progress);
    }
    ChainFit solved{{std::move(level), alternation, {}}, std::move(layout)};
    pose_every_frame(solved.fit, samples.surface, motion, machine);
    return solved;
}

} // namespace bw
