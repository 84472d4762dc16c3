#include "solver/springs/spring_settings.hpp"

#include <bit>

#include "skeleton/bone_names.hpp"
#include "solver/garment/evolution_strategy.hpp"

namespace bw {
namespace {

/// What one trial plays and measures. Its time is in proportion to these.
constexpr size_t most_spring_steps = 1500, trial_run_up_steps = 36, most_measured_frames = 256, spring_probes = 160;

/// Each setting's logarithm is a polynomial in a joint's place along its chain, and changes from the chains on one side
/// to those on the other. With more freedom the springs would learn the simulated clips.
constexpr size_t spring_setting_count = 4, setting_terms = 5;

/// Where the search starts, and by what power of e one of its steps changes that.
struct SettingRange {
    double usual, spread;
};
constexpr SettingRange stiffness_range{0.2, 0.5}, gravity_range{0.25, 0.35}; // 0.16 would be free fall
constexpr SettingRange drag_range{0.25, 0.5};                                // of drag / (1 - drag)
constexpr SettingRange hit_radius_range{0.02, 0.28};                         // in unit space
constexpr double radius_spread = 0.08;

/// A leg that comes through the cloth looks far worse than cloth that is merely elsewhere. So a depth in the body costs
/// this many times itself, beside a squared gap, in unit space.
constexpr float cost_of_depth = 10;

/// The same for the length by which neighbouring chains have parted, beyond `usual_parting` times their distance at
/// rest.
constexpr float cost_of_parting = 0.2F, usual_parting = 1.3F;

/// Of the cost, for each squared step from the start. A setting that the clips say nothing about then stays there.
constexpr double cost_of_change = 0.002;

Affine<float> as_affine(const bwr_matrix& m) { return std::bit_cast<Affine<float>>(m); }

/// The first capsule on the same bone as this one or on its mirror image. They share one change of radius.
size_t twin_of(const GarmentDriver& driver, size_t capsule) {
    const auto name = [&](const bwr_capsule& of) { return name_on_the_right(driver.inputs[size_t(of.input)].bone); };
    return size_t(std::ranges::find(driver.capsules, name(driver.capsules[capsule]), name) - driver.capsules.begin());
}

/// For each joint, the one in another chain whose tail is nearest at rest; itself if there is one chain.
std::vector<uint32_t> joints_beside(std::span<const Chain> chains) {
    std::vector<std::pair<Vec3f, const Chain*>> tails;
    for (const Chain& chain : chains)
        for (const Vec3f& tail : std::span(chain.joints).subspan(1)) tails.emplace_back(tail, &chain);
    std::vector<uint32_t> beside = first_indices(tails.size());
    for (size_t joint = 0; joint < tails.size() && chains.size() > 1; ++joint)
        beside[joint] = uint32_t(std::ranges::min_element(tails, {},
                                                          [&](const auto& other) {
                                                              return other.second == tails[joint].second
                                                                         ? INFINITY
                                                                         : squared(other.first - tails[joint].first);
                                                          }) -
                                 tails.begin());
    return beside;
}

/// The mean length by which the joints' tails have parted from those beside them.
float mean_parting(const GarmentDriver& driver, std::span<const uint32_t> beside, const bwr_matrix* motions) {
    const auto at_rest = [&](size_t joint) { return std::bit_cast<Vec3f>(driver.springs[joint].tail); };
    const auto played = [&](size_t joint) { return as_affine(motions[driver.inputs.size() + joint]) * at_rest(joint); };
    float sum = 0;
    for (size_t joint = 0; joint < beside.size(); ++joint)
        sum += std::max(0.0F, length(played(joint) - played(beside[joint])) -
                                  usual_parting * length(at_rest(joint) - at_rest(beside[joint])));
    return sum / float(beside.size());
}

/// How far each point is inside the capsules, or zero.
std::vector<float> depths_in(std::span<const bwr_capsule> capsules, const bwr_matrix* motions,
                             std::span<const Vec3f> points) {
    std::vector<float> depths(points.size());
    for (const auto& [input, ends, radii] : capsules) {
        const Affine<float> motion = as_affine(motions[input]);
        const Vec3f start = motion * std::bit_cast<Vec3f>(ends[0]),
                    axis = motion * std::bit_cast<Vec3f>(ends[1]) - start;
        const Vec3f to_along = axis * ratio(1.0F, squared(axis));
        for (size_t i = 0; i < points.size(); ++i) {
            const float along = smaller(larger(dot(points[i] - start, to_along), 0.0F), 1.0F);
            const float distance_squared = squared(points[i] - start - axis * along);
            if (distance_squared < radii[0] * radii[0])
                depths[i] = std::max(depths[i], radii[0] - std::sqrt(distance_squared));
        }
    }
    return depths;
}

} // namespace

SpringSettings::SpringSettings(const SpringScene& scene, std::span<const Chain> chains, SkinnedPoints mesh,
                               const Motion& motion)
    : scene_(scene), chains_(chains), beside_(joints_beside(chains)), mesh_(mesh),
      given_bones_(uint32_t(motion.given.bones())), space_(motion.space),
      points_(scattered(mesh.points.size(), spring_probes)), simulated_(motion.frames.size()),
      simulated_depths_(simulated_.size()),
      found_(spring_setting_count * setting_terms + (scene.fits_radii ? scene.driver.capsules.size() : 0)) {
    std::vector<uint32_t> played;
    for (const SpringClip& clip : scene.clips) {
        const size_t last_step = clip.steps[0] + most_spring_steps / scene.clips.size();
        frames_.push_back(size_t(std::ranges::upper_bound(clip.steps, last_step) - clip.steps.begin()));
        for (size_t frame = 0; frame < frames_.back(); ++frame) played.push_back(uint32_t(clip.first_frame + frame));
    }
    std::vector<uint32_t> measured = spread_frames(played.size(), most_measured_frames);
    for (uint32_t& frame : measured) frame = played[frame];
    motion.frames.subset(measured).for_each_group([&](const FrameGroup& group) {
        for (size_t i = 0; i < group.positions.size(); ++i)
            for (const uint32_t point : points_)
                simulated_[measured[group.first + i]].push_back(group.positions[i][mesh.points.vertices[point]]);
    });
    const GarmentDriver any = driver();
    for (size_t clip = 0; clip < frames_.size(); ++clip)
        scene.play(any, scene.clips[clip], frames_[clip], 0, [&](size_t frame, const bwr_matrix* motions) {
            simulated_depths_[frame] = depths_in(any.capsules, motions, simulated_[frame]);
        });
}

GarmentDriver SpringSettings::driver_at(std::span<const double> point) const {
    GarmentDriver driver = scene_.driver;
    const auto inputs = int(driver.inputs.size());
    for (const Chain& chain : chains_) {
        const Vec3f facing = normalized(chain.facing);
        for (size_t i = 0; i < chain.bones(); ++i) {
            const double along = (2 * double(i) + 1) / double(chain.bones()) - 1;
            const std::array<double, setting_terms> terms{1, along, 2 * along * along - 0.7,
                                                          0.6 * dot(facing, scene_.axes.front()),
                                                          0.8 * (std::abs(dot(facing, scene_.axes.left)) - 0.6)};
            const auto setting = [&](size_t index, const SettingRange& range) {
                return range.usual * std::exp(range.spread * std::inner_product(terms.begin(), terms.end(),
                                                                                &point[index * setting_terms], 0.0));
            };
            const double drag = setting(2, drag_range);
            Affine<double> rest = Affine<double>::identity();
            rest.translation = space_.unplace_rest(chain.joints[i]);
            driver.springs.push_back({i == 0 ? int(chain.parent) : inputs + int(driver.springs.size()) - 1,
                                      for_runtime(rest), for_runtime(space_.unplace_rest(chain.joints[i + 1])),
                                      float(setting(0, stiffness_range)), float(setting(1, gravity_range)),
                                      float(drag / (1 + drag)), float(setting(3, hit_radius_range) / space_.scale)});
        }
    }
    for (size_t i = 0; i < driver.capsules.size() && scene_.fits_radii; ++i)
        for (float& radius : driver.capsules[i].radii)
            radius *= float(
                std::exp(radius_spread * point[spring_setting_count * setting_terms + twin_of(scene_.driver, i)]));
    return driver;
}

std::vector<SpringSettings::Probe> SpringSettings::probes() const {
    const auto given = given_bones_, inputs = uint32_t(scene_.driver.inputs.size());
    std::vector<Probe> probes;
    for (const uint32_t point : points_) {
        const Vec3f rest = mesh_.points.rest[point] + mesh_.fit.offsets()[point];
        Probe& probe = probes.emplace_back(Probe{as<float>(space_.unplace_rest(rest)), {}, mesh_.importance[point]});
        for (const auto [bone, weight] : mesh_.fit.skin()[point])
            if (weight > 0) probe.influences.push_back({bone < given ? bone : bone - given + inputs, weight});
    }
    return probes;
}

double SpringSettings::cost_of(const GarmentDriver& driver, std::span<const Probe> probes) const {
    double sum = 0, mass = 0;
    std::vector<Vec3f> played(probes.size());
    const auto measure = [&](size_t frame, const bwr_matrix* motions) {
        if (simulated_[frame].empty()) return;
        for (size_t i = 0; i < probes.size(); ++i) {
            played[i] = Vec3f::zero();
            for (const auto [bone, weight] : probes[i].influences)
                played[i] += as_affine(motions[bone]) * probes[i].rest * weight;
        }
        const std::vector<float> depths = depths_in(scene_.driver.capsules, motions, played);
        const float of_parting = cost_of_parting * mean_parting(driver, beside_, motions);
        for (size_t i = 0; i < probes.size(); ++i) {
            const float deeper = std::max(0.0F, depths[i] - simulated_depths_[frame][i]);
            sum += probes[i].importance *
                   (squared(played[i] - simulated_[frame][i]) + (cost_of_depth * deeper + of_parting) / space_.scale);
            mass += probes[i].importance;
        }
    };
    for (size_t clip = 0; clip < frames_.size(); ++clip)
        scene_.play(driver, scene_.clips[clip], frames_[clip], trial_run_up_steps, measure);
    return sum / mass;
}

void SpringSettings::improve(double reach, size_t generations, Threads& threads, const Progress& progress) {
    const std::vector<Probe> played = probes();
    const auto moved_by = [&](std::span<const double> offset) {
        std::vector<double> point = found_;
        for (size_t i = 0; i < point.size(); ++i) point[i] += reach * offset[i];
        return point;
    };
    const auto cost = [&](std::span<const double> offset) {
        const std::vector<double> point = moved_by(offset);
        return cost_of(driver_at(point), played) *
               (1 + cost_of_change * std::inner_product(point.begin(), point.end(), point.begin(), 0.0));
    };
    found_ = moved_by(minimize(found_.size(), generations, cost, threads, progress));
}

} // namespace bw
