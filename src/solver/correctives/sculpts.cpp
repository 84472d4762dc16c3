// As in pose space deformation (Lewis et al. 2000), the shapes interpolate the examples exactly. Each connected region
// of a sculpt is driven by one angle of one joint, so that it does not come back in part when another joint bends.
#include "solver/correctives/sculpts.hpp"

#include <set>

#include "geometry/shells.hpp"

namespace bw {
namespace {

/// Poses whose angles are nearer than this cannot be told apart.
constexpr double least_difference = 2 * degree;

/// A joint and an axis.
using Angle = std::pair<uint32_t, uint32_t>;

/// The sets of sculpted points that edges connect.
Lists sculpted_regions(const Lists& neighbours, std::span<const Vec3f> gaps, float least_gap) {
    const auto sculpted = [&](size_t point) { return squared(gaps[point]) > least_gap * least_gap; };
    const Shells shells = find_shells(Lists::collect(gaps.size(), [&](const auto& add) {
        for (uint32_t point = 0; point < gaps.size(); ++point)
            for (const uint32_t other : neighbours[point])
                if (sculpted(point) && sculpted(other)) add(point, other);
    }));
    return Lists::collect(shells.count, [&](const auto& add) {
        for (uint32_t point = 0; point < gaps.size(); ++point)
            if (sculpted(point)) add(shells.of_point[point], point);
    });
}

class DriverChoice {
public:
    DriverChoice(const WeldedMesh& body, const TrainingSet& training, std::span<const uint8_t> skipped, bool twist)
        : skipped_(skipped), twist_(twist) {
        const Skinner bound(body, training.bound, Skinning::linear);
        rest_ = bound.applied_to(body.positions);
        for (const DriverJoint& joint : training.joints)
            heads_.push_back(as<float>(training.bound.world[joint.node].translation - bound.origin()));
        for (size_t frame = 0; frame < training.frames(); ++frame)
            angles_.push_back(training.angles_in(training.pose(frame)));
    }

    /// The angle that sets this sculpt apart best, for how near its joint is to the region. It must differ from rest.
    /// If it also differs in all the other sculpts, it alone can meet them all.
    [[nodiscard]] std::optional<Angle> driver_of(size_t sculpt, std::span<const uint32_t> region) const {
        std::optional<Angle> best;
        double best_score = 0;
        for (uint32_t joint = 0; joint < heads_.size(); ++joint) {
            if (skipped_[joint] != 0) continue;
            double squared_distances = 0;
            for (const uint32_t point : region) squared_distances += squared(rest_[point] - heads_[joint]);
            for (uint32_t axis = 0; axis < axis_names.size(); ++axis) {
                const double angle = std::abs(angles_[sculpt][joint][axis]);
                if (angle < least_difference || (axis == twist_axis && !twist_)) continue;
                const double score = (is_shared(sculpt, {joint, axis}) ? least_difference : angle) / squared_distances;
                if (!(score > best_score)) continue;
                best_score = score;
                best = {joint, axis};
            }
        }
        return best;
    }

    /// One at each angle that a sculpt has there, on each side from rest outwards.
    void add_series(std::vector<ShapeKeyAngle>& shape_keys, Angle driver) const {
        const auto [joint, axis] = driver;
        for (const double side : {-1.0, 1.0}) {
            std::set<double> angles;
            for (const std::vector<SwingTwist>& pose : angles_) angles.insert(side * pose[joint][axis]);
            double last = 0;
            for (const double angle : angles) {
                if (std::min(angle, last_angle) < last + least_difference) continue;
                last = std::min(angle, last_angle);
                shape_keys.push_back({joint, axis, side * last, last});
            }
        }
    }

private:
    /// Whether an earlier sculpt has the same angle.
    [[nodiscard]] bool is_shared(size_t sculpt, Angle angle) const {
        const auto [joint, axis] = angle;
        for (size_t other = 0; other < sculpt; ++other)
            if (std::abs(angles_[other][joint][axis] - angles_[sculpt][joint][axis]) < least_difference) return true;
        return false;
    }

    std::span<const uint8_t> skipped_;
    bool twist_;
    std::vector<Vec3f> rest_, heads_;             ///< of the points and the joints, in the bind pose
    std::vector<std::vector<SwingTwist>> angles_; ///< of each sculpt
};

} // namespace

SculptKeys shape_keys_for_sculpts(const WeldedMesh& body, const TrainingSet& training, const Reference& reference,
                                  std::span<const uint8_t> skipped, bool twist, float least_gap,
                                  const Progress& progress) {
    const DriverChoice choice(body, training, skipped, twist);
    const Lists neighbours = body.neighbours();
    std::vector<std::vector<std::pair<Angle, std::vector<uint32_t>>>> driven(training.frames());
    reference.for_each(training.ordered_frames, progress, [&](const ReferencePose& posed, size_t) {
        const Lists regions = sculpted_regions(neighbours, posed.gaps, least_gap);
        for (size_t i = 0; i < regions.size(); ++i)
            if (const auto driver = regions[i].empty() ? std::nullopt : choice.driver_of(posed.pose, regions[i]))
                driven[posed.pose].emplace_back(*driver, std::vector(regions[i].begin(), regions[i].end()));
    });

    std::set<Angle> drivers;
    SculptKeys keys{{}, Lists::collect(body.size(), [&](const auto& add) {
                        for (const auto& regions : driven) {
                            for (const auto& [driver, points] : regions) {
                                drivers.insert(driver);
                                for (const uint32_t point : points) add(point, driver.first);
                            }
                        }
                    })};
    keys.reach.sort_each(training.joints.size());
    for (const Angle& driver : drivers) choice.add_series(keys.shape_keys, driver);
    return keys;
}

} // namespace bw
