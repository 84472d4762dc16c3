#include "evaluate/garment_clips.hpp"

#include "core/bounds.hpp"
#include "core/statistics.hpp"
#include "core/subsampling.hpp"
#include "core/units.hpp"
#include "evaluate/garment_stretch.hpp"
#include "geometry/capsule.hpp"
#include "skeleton/collider_space.hpp"
#include "skeleton/driven_garment.hpp"

namespace bw {
namespace {

constexpr double figures_fps = 24;
constexpr size_t most_frames_of_a_clip = 48;

std::vector<double> moments_in(const Clip& clip) {
    std::vector<double> moments;
    for (const uint32_t frame : spread_frames(frame_count(clip, figures_fps), most_frames_of_a_clip))
        moments.push_back(frame / figures_fps);
    return moments;
}

/// Counts the vertices that are inside the capsules by more than this fraction of the character's size, which is 20 mm
/// on a human. Vertices that the simulations had there too, as under a waistband, count like any other.
constexpr double deep_inside = 0.008;

double inside_share(const GarmentTask& task, const PosedMesh& mesh, const ModelPose& pose,
                    std::span<const Affine<double>> rests) {
    std::vector<Capsule> capsules;
    capsules.reserve(task.colliders.size());
    for (const Collider& collider : task.colliders)
        capsules.push_back(posed_capsule(collider, pose.world[collider.node] * inverse(rests[collider.node])));
    const auto is_inside = [&](uint32_t vertex) {
        return std::ranges::any_of(capsules, [position = mesh[vertex].position, &task](const Capsule& capsule) {
            return locate(capsule, position).height < -deep_inside * task.character_size;
        });
    };
    const std::vector<uint32_t> sample = garment_sample(task.problem.vertices);
    return double(std::ranges::count_if(sample, is_inside)) / double(sample.size());
}

/// What the garment feels at one moment, in the anchor's space: where the body is, how it moves, and where down is.
/// The distance between two of these is a length.
using BodyState = std::vector<Vec3f>;

std::vector<Vec3d> body_points_of(const GarmentDriver& driver, std::span<const Affine<double>> inputs) {
    constexpr size_t goals = 8;
    const auto carried = [&](int input, const bwr_vector& point) {
        return inputs[size_t(input)] * (from_runtime(driver.inverse_rests[size_t(input)]) * from_runtime(point));
    };
    std::vector<Vec3d> points;
    for (const bwr_capsule& capsule : driver.capsules)
        for (const bwr_vector& end : capsule.ends) points.push_back(carried(capsule.input, end));
    for (const uint32_t particle : spread_frames(driver.particles.size(), goals))
        points.push_back(carried(driver.particles[particle].goal.bones[0], driver.particles[particle].goal.position));
    return points;
}

BodyState body_state_at(const GarmentTask& task, const GarmentDriver& driver, const ClipMotion& motion,
                        double seconds) {
    constexpr double earlier = 0.1, tilt_length = 0.1; // seconds; of the character's size
    const std::vector<Affine<double>> inputs = motion.inputs_at(seconds);
    const Affine<double> to_anchor = inverse(inputs.front() * from_runtime(driver.inverse_rests.front()));
    const std::vector<Vec3d> now = body_points_of(driver, inputs),
                             before = body_points_of(driver, motion.inputs_at(seconds - earlier));
    const double each = 1 / std::sqrt(double(now.size()));
    BodyState state{as<float>(normalized(to_anchor.linear * task.up) * (tilt_length * task.character_size))};
    for (size_t i = 0; i < now.size(); ++i) {
        state.push_back(as<float>(to_anchor * now[i] * each));
        state.push_back(as<float>(to_anchor.linear * (now[i] - before[i]) * each));
    }
    return state;
}

struct ClipFigures {
    bool loops = false;
    double inside_share = 0;
    double stretch = 0;
    std::vector<BodyState> states;
    std::vector<float> nearest; ///< for each of those, the squared distance to the nearest that is simulated

    void compare_with(const ClipFigures& simulated) {
        nearest.resize(states.size(), INFINITY);
        for (size_t i = 0; i < states.size(); ++i) {
            for (const BodyState& other : simulated.states) {
                float sum = 0;
                for (size_t k = 0; k < other.size() && sum < nearest[i]; ++k) sum += squared(states[i][k] - other[k]);
                nearest[i] = std::min(nearest[i], sum);
            }
        }
    }

    /// A tenth of the character's size is about as far as a walk is from a crouch.
    [[nodiscard]] double novelty(double character_size) const {
        const double rms = std::sqrt(std::accumulate(nearest.begin(), nearest.end(), 0.0) / double(nearest.size()));
        return std::isfinite(rms) ? rms / (0.1 * character_size) : 0;
    }
};

std::vector<ClipFigures> measure_clips(const GarmentTask& task, const GarmentDriver& driver, Threads& threads) {
    const std::vector<Affine<double>> rests = pose_at(task.model, nullptr, 0).world;
    const MotionBones bones = motion_bones(driver, task.model);
    const StretchGauge gauge(task, bones.inputs.front());
    std::vector<ClipFigures> figures(task.model.clips.size());
    threads.each(figures.size(), 1, [&](size_t index) {
        const Clip& clip = task.model.clips[index];
        const ClipMotion motion(task.model, clip, bones);
        const std::vector<double> moments = moments_in(clip);
        std::vector<float> stretches;
        for (const double seconds : moments) {
            const ModelPose pose = pose_at(task.model, &clip, seconds);
            const PosedMesh mesh(task.model, task.pairing.meshes.front(), pose);
            figures[index].inside_share += inside_share(task, mesh, pose, rests) / double(moments.size());
            gauge.add_stretches(mesh, pose, stretches);
            BodyState state = body_state_at(task, driver, motion, seconds);
            if (box_of(state)) figures[index].states.push_back(std::move(state)); // not at a scale of zero
        }
        figures[index].loops = motion.loop().has_value();
        figures[index].stretch = clip_stretch(stretches);
    });
    return figures;
}

/// Each is the most novel once those before it count as simulated.
std::vector<std::string> clips_to_simulate(const GarmentTask& task, std::vector<ClipFigures>& figures,
                                           std::span<const uint32_t> others) {
    constexpr size_t most = 3;
    constexpr double worth_it = 0.2;
    const auto novelty = [&](uint32_t clip) { return figures[clip].novelty(task.character_size); };
    std::vector<std::string> names;
    while (names.size() < std::min(most, others.size())) {
        const uint32_t next = std::ranges::max(others, {}, novelty);
        if (novelty(next) < worth_it) break;
        names.push_back(task.model.clips[next].name);
        for (const uint32_t clip : others) figures[clip].compare_with(figures[next]);
    }
    return names;
}

void report_simulated(const GarmentFit& fit, GarmentReport& report) {
    const auto rms_mm = [](double mean_square) { return std::sqrt(mean_square) * mm_per_unit; };
    double squares = 0, frames = 0;
    for (const auto& [count, fitted, left_out] : fit.gaps) {
        report.simulated.push_back({fit.driver.simulated[report.simulated.size()], rms_mm(fitted), {}});
        if (!left_out) continue;
        report.simulated.back().left_out_rms_mm = rms_mm(*left_out);
        squares += *left_out * double(count);
        frames += double(count);
    }
    if (frames > 0) report.expected_rms_mm = rms_mm(squares / frames);
}

} // namespace

GarmentReport report_garment(const GarmentTask& task, const GarmentFit& fit, std::span<const uint32_t> others,
                             Threads& threads, const Progress& progress) {
    GarmentReport report;
    report.anchor = fit.driver.inputs.front().bone;
    for (const Collider& collider : task.colliders)
        report.colliders.push_back(
            {task.model.nodes[collider.node].name, in_bind_space(task.problem.rig.value(), collider)});
    report_simulated(fit, report);

    std::vector<ClipFigures> figures = measure_clips(task, fit.driver, threads);
    progress.report(0.7);
    threads.each(others.size(), 1, [&](size_t i) {
        for (const uint32_t simulated : task.pairing.clips) figures[others[i]].compare_with(figures[simulated]);
    });
    for (const uint32_t clip : others)
        report.others.push_back({task.model.clips[clip].name, figures[clip].novelty(task.character_size),
                                 100 * figures[clip].inside_share, figures[clip].stretch, figures[clip].loops});
    std::ranges::stable_sort(report.others, std::greater(), &OtherClipReport::novelty);

    const std::span<const uint32_t> counted = others.empty() ? task.pairing.clips : others;
    for (const uint32_t clip : counted) report.inside_pct += 100 * figures[clip].inside_share / double(counted.size());
    report.simulate_next = clips_to_simulate(task, figures, others);
    return report;
}

} // namespace bw
