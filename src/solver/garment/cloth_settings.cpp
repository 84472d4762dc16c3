#include "solver/garment/cloth_settings.hpp"

#include "core/statistics.hpp"
#include "core/subsampling.hpp"
#include "skeleton/driven_garment.hpp"
#include "solver/garment/evolution_strategy.hpp"

namespace bw {
namespace {

constexpr double standard_gravity = 9.81, substep_seconds = 1 / double(BWR_CLOTH_RATE);

/// What most cloth is like, and the deviation of its logarithm.
struct Prior {
    double usual, deviation;
};

enum Setting {
    weight,
    compensation,
    drag,
    goal,
    goal_exponent,
    goal_damping,
    stretch,
    compression,
    bend,
    friction,
    thickness,
    setting_count
};

/// Dampings are in 1 / seconds, and stiffnesses are frequencies in radians a second.
constexpr std::array<Prior, setting_count> priors{{
    {0.65, 0.25}, // the share of gravity that it feels
    {0.6, 0.8},   // the part of that which the shape at rest has sagged by already, over the remainder
    {3.8, 0.6},   // drag
    {0.25, 0.7},  // of a particle's natural frequency
    {1.2, 0.4},   // the power by which that differs between particles
    {0.8, 1.2},   // towards the goal's velocity
    {400, 0.6},   // stretch
    {45, 0.4},    // compression. A stiff sheet stays caught over a shoulder
    {20, 1.0},    // bend
    {0.14, 0.6},  // friction
    {0.085, 0.5}, // of the length of an edge
}};

float damped_share(double rate) { return float(1 - std::exp(-rate * substep_seconds)); }

/// Of a spring in an implicit step.
float spring_share(double frequency) {
    const double squared_angle = std::pow(frequency * substep_seconds, 2);
    return float(squared_angle / (1 + squared_angle));
}

/// `point` has each setting's distance from the usual, in deviations.
void apply_settings(std::span<const double> point, std::span<const ParticleStatistics> statistics, const Vec3d& up,
                    GarmentDriver& driver) {
    const auto value = [&](Setting setting) {
        return priors[setting].usual * std::exp(point[setting] * priors[setting].deviation);
    };
    // With less of these two, a cape in a run is chaotic, and so moves in another way at each step rate.
    constexpr double least_goal_damping = 0.7;
    constexpr float bend_damping = 0.4F;
    const Vec3d gravity = up * (-standard_gravity * value(weight));
    bwr_cloth_settings& settings = driver.settings;
    settings.gravity = for_runtime(gravity);
    settings.gravity_compensation = for_runtime(gravity * (-value(compensation) / (1 + value(compensation))));
    settings.drag = damped_share(value(drag));
    settings.goal_damping = damped_share(least_goal_damping + value(goal_damping));
    settings.stretch_stiffness = spring_share(value(stretch));
    settings.compression_stiffness = spring_share(value(compression));
    settings.bend_stiffness = spring_share(value(bend));
    settings.bend_damping = bend_damping;
    settings.friction = float(value(friction));

    // Against drag a weak spring is slow, and the cloth would show for many seconds what it did before.
    constexpr double forgetting_seconds = 1;
    const double least_frequency = std::sqrt(value(drag) / forgetting_seconds);
    constexpr double loose_frequency = 7; // of a skirt's hem
    for (size_t i = 0; i < statistics.size(); ++i) {
        const double frequency =
            loose_frequency * std::pow(statistics[i].frequency / loose_frequency, value(goal_exponent));
        driver.particles[i].goal_stiffness = spring_share(std::hypot(value(goal) * frequency, least_frequency));
        driver.particles[i].goal.thickness =
            std::min(statistics[i].most_thickness, float(value(thickness)) * 2 * settings.edge_reach);
    }
}

/// A clip's steps, kept so that the cloth can run through them many times.
struct RecordedClip {
    struct Step {
        double seconds;
        std::vector<Affine<double>> inputs;
        const ExampleFrame* example;
    };
    std::vector<Step> steps;
};

/// The beginnings of some of the clips, since each setting that is tried costs their length.
std::vector<RecordedClip> record_clips(const GarmentTask& task, const GarmentExamples& examples,
                                       const GarmentDriver& driver) {
    constexpr size_t most_clips = 12;
    constexpr double all_seconds = 16, run_up_seconds = 0.75;
    const std::vector<uint32_t> chosen = spread_frames(examples.clips.size(), most_clips);
    const MotionBones bones = motion_bones(driver, task.model);
    std::vector<RecordedClip> recorded;
    for (const uint32_t index : chosen) {
        const ExampleClip& clip = examples.clips[index];
        const std::span times(clip.times.begin(),
                              std::ranges::upper_bound(clip.times, all_seconds / double(chosen.size())));
        std::vector<RecordedClip::Step>& steps = recorded.emplace_back().steps;
        ClipMotion(task.model, task.model.clips[clip.clip], bones)
            .for_each_step(times, run_up_seconds, [&](const MotionStep& step) {
                steps.push_back({step.seconds,
                                 {step.inputs.begin(), step.inputs.end()},
                                 step.moment ? &clip.frames[*step.moment] : nullptr});
            });
    }
    return recorded;
}

/// The sum over the frames of the particles' mean squared gap.
double squared_gaps(const GarmentDriver& driver, const RecordedClip& clip,
                    std::span<const ParticleStatistics> statistics) {
    GarmentPlayer player(driver);
    double sum = 0;
    for (const auto& [seconds, inputs, example] : clip.steps) {
        player.step(inputs, seconds, {});
        if (example == nullptr) continue;
        const bwr_garment_state& state = player.state();
        const Affine<double> to_world =
            inputs.front() * from_runtime(driver.inverse_rests.front()) * inverse(from_runtime(state.anchor));
        for (size_t i = 0; i < statistics.size(); ++i) {
            const Vec3d now = from_runtime(state.positions[i]), move = now - from_runtime(state.previous[i]);
            sum += statistics[i].share * squared(to_world * (now + move * (state.leftover / substep_seconds)) -
                                                 as<double>(example->particles[i]));
        }
    }
    return sum;
}

/// The cloth feels a steady speed only as far as the simulations had one. A clip that plays on the spot shows how the
/// artist wants the garment to look when the game moves the character.
void set_speeds(const GarmentTask& task, const GarmentExamples& examples, GarmentDriver& driver) {
    constexpr double usual_gust = 1.4, least_travel = 0.25; // in sizes of the character, a second
    const uint32_t anchor = driver.inputs.front().node;
    const Vec3f origin = as<float>(examples.rests[anchor].translation);
    double wind = 0;
    std::vector<float> gusts{0};
    for (const ExampleClip& clip : examples.clips) {
        const auto velocity = [&](size_t from, size_t to) {
            const Vec3f moved = clip.frames[to].motions[anchor] * origin - clip.frames[from].motions[anchor] * origin;
            return as<double>(moved) * ratio(1.0, clip.times[to] - clip.times[from]);
        };
        const Vec3d travel = velocity(0, clip.frames.size() - 1), level = travel - task.up * dot(travel, task.up);
        if (length(level) > least_travel * task.character_size) wind = std::max(wind, length(level));
        for (size_t i = 1; i < clip.frames.size(); ++i) gusts.push_back(float(length(velocity(i - 1, i) - travel)));
    }
    driver.settings.wind_speed = float(wind);
    driver.settings.gust_speed = float(std::max(usual_gust * task.character_size, 1.5 * percentile(gusts, 95)));
}

float half_a_long_edge(std::span<const bwr_edge> edges) {
    std::vector<float> lengths{0};
    for (const bwr_edge& edge : edges) lengths.push_back(edge.length);
    return float(percentile(lengths, 90) / 2);
}

} // namespace

void fit_cloth_settings(const GarmentTask& task, const GarmentExamples& examples,
                        std::span<const ParticleStatistics> statistics, GarmentDriver& driver, Threads& threads,
                        const Progress& progress) {
    set_speeds(task, examples, driver);
    driver.settings.edge_reach = half_a_long_edge(driver.edges);
    apply_settings(std::vector<double>(setting_count), statistics, task.up, driver);
    const std::vector<RecordedClip> clips = record_clips(task, examples, driver);

    constexpr size_t generations = 10;
    // A few gentle clips say little about how the garment moves in others, so the usual settings then count for more.
    const double prior_weight = 0.04 / double(clips.size());
    const auto cost = [&](std::span<const double> point) {
        GarmentDriver tried = driver;
        apply_settings(point, statistics, task.up, tried);
        double sum = 1e-20;
        for (const RecordedClip& clip : clips) sum += squared_gaps(tried, clip, statistics);
        return std::log(sum) / 2 + prior_weight * std::inner_product(point.begin(), point.end(), point.begin(), 0.0);
    };
    const std::vector<double> best = minimize(setting_count, generations, cost, threads, progress);
    apply_settings(best, statistics, task.up, driver);
}

} // namespace bw
