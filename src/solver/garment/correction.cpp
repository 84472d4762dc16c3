#include "solver/garment/correction.hpp"

#include <cstring>

#include "skeleton/driven_garment.hpp"
#include "solver/regression/fit_regression.hpp"

namespace bw {
namespace {

/// What the cloth alone gave on one frame, and what was solved there.
struct ClothRow {
    uint32_t clip; ///< among the examples
    const ExampleFrame* example;
    std::vector<float> features, cloth_frames, solved_frames;
};

std::vector<float> numbers_in(const bwr_vector* vectors, size_t count) {
    return {&vectors->x, &vectors->x + 3 * count};
}

/// As the runtime has them: offsets from rest, in the anchor's space.
std::vector<float> solved_frames_of(const GarmentDriver& driver, const ExampleFrame& example) {
    const Affine<double> to_anchor = inverse(as<double>(example.motions[driver.inputs.front().node]));
    std::vector<bwr_vector> frames;
    for (size_t bone = 0; bone < driver.bones.size(); ++bone) {
        const Affine<double> motion = to_anchor * as<double>(example.motions[driver.outputs[bone].node]);
        for (int part = 0; part < BWR_FRAME_VECTORS; ++part) {
            const Vec3d rest = from_runtime(driver.bones[bone].frame[part]);
            frames.push_back(for_runtime((part == 0 ? motion * rest : motion.linear * rest) - rest));
        }
    }
    return numbers_in(frames.data(), frames.size());
}

/// Plays the driver as it is through the simulated clips.
std::vector<ClothRow> play_examples(const GarmentTask& task, const GarmentExamples& examples,
                                    const GarmentDriver& driver, Threads& threads) {
    const bwr_garment view = driver.view();
    const MotionBones bones = motion_bones(driver, task.model);
    std::vector<std::vector<ClothRow>> of_clips(examples.clips.size());
    threads.each(of_clips.size(), 1, [&](size_t index) {
        const ExampleClip& clip = examples.clips[index];
        GarmentPlayer player(driver);
        std::vector<Trs> poses(driver.bones.size());
        ClipMotion(task.model, task.model.clips[clip.clip], bones)
            .for_each_step(clip.times, loop_run_up_seconds, [&](const MotionStep& step) {
                player.step(step.inputs, step.seconds, poses);
                if (!step.moment) return;
                const ExampleFrame& example = clip.frames[*step.moment];
                of_clips[index].push_back(
                    {uint32_t(index), &example,
                     numbers_in(player.state().features, size_t(bwr_garment_feature_count(&view))),
                     numbers_in(player.state().frames, BWR_FRAME_VECTORS * poses.size()),
                     solved_frames_of(driver, example)});
            });
    });
    std::vector<ClothRow> rows;
    for (std::vector<ClothRow>& of_clip : of_clips) std::ranges::move(of_clip, std::back_inserter(rows));
    return rows;
}

/// How much each feature counts in the distance between two frames. Each group counts the same for any number of bones
/// and capsules.
std::vector<float> feature_scales(const GarmentTask& task, const GarmentDriver& driver) {
    std::vector<float> scales;
    const auto add_group = [&](size_t vectors, double weight) {
        if (vectors > 0) scales.insert(scales.end(), 3 * vectors, float(weight / std::sqrt(double(vectors))));
    };
    add_group(driver.bones.size(), 2);
    add_group(2 * driver.capsules.size(), 1);
    add_group(driver.bones.size(), 2);
    add_group(2 * driver.capsules.size(), 1.4);
    add_group(1, 0.12 * task.character_size); // gravity's direction
    return scales;
}

/// With no outputs yet.
RegressionExamples inputs_of(std::span<const ClothRow> rows, std::span<const float> scales, size_t output_count) {
    RegressionExamples examples{scales.size(), output_count};
    for (const ClothRow& row : rows) {
        for (size_t i = 0; i < examples.input_count; ++i) examples.inputs.push_back(row.features[i] * scales[i]);
        examples.groups.push_back(row.clip);
    }
    return examples;
}

RegressionFit fit_with_share(std::span<const ClothRow> rows, std::span<const float> scales, float cloth_share,
                             double slack, Threads& threads, const Progress& progress) {
    RegressionExamples examples = inputs_of(rows, scales, rows.front().solved_frames.size());
    for (const ClothRow& row : rows)
        for (size_t i = 0; i < examples.output_count; ++i)
            examples.outputs.push_back(row.solved_frames[i] - cloth_share * row.cloth_frames[i]);
    return fit_regression(examples, {.components = 16, .centres = 64, .output_components = 24, .slack = slack}, threads,
                          progress);
}

/// The share of the cloth's own frames with which the left-out gaps are least. Where a simulation is chaotic, the cloth
/// is so in another way, and a share below one averages that out.
float best_cloth_share(std::span<const ClothRow> rows, std::span<const float> scales, Threads& threads,
                       const Progress& progress) {
    const std::vector<float> without = fit_with_share(rows, scales, 0, 0, threads, progress.part(0, 0.5)).left_out;
    const std::vector<float> with = fit_with_share(rows, scales, 1, 0, threads, progress.part(0.5, 1)).left_out;
    double along = 0, squares = 0;
    size_t at = 0;
    for (const ClothRow& row : rows) {
        for (size_t i = 0; i < row.solved_frames.size(); ++i, ++at) {
            const double change = with[at] + row.cloth_frames[i] - without[at];
            along += change * (row.solved_frames[i] - without[at]);
            squares += change * change;
        }
    }
    return float(std::clamp(ratio(along, squares), 0.0, 1.0));
}

/// Gives the regression of the scaled features an encoder that takes them as they are.
Regression for_unscaled_features(Regression regression, std::span<const float> scales) {
    for (size_t i = 0; i < scales.size() * regression.component_count; ++i)
        regression.encoder[i] *= scales[i / regression.component_count];
    return regression;
}

/// From the same features to the detail keys' amounts. It has no slack, since a wrong fold looks worse than none.
Regression fit_detail(std::span<const ClothRow> rows, std::span<const float> scales, Threads& threads,
                      const Progress& progress) {
    RegressionExamples examples = inputs_of(rows, scales, rows.front().example->amounts.size());
    for (const ClothRow& row : rows)
        examples.outputs.insert(examples.outputs.end(), row.example->amounts.begin(), row.example->amounts.end());
    const RegressionLimits limits{.components = 16, .centres = 64, .output_components = examples.output_count};
    return for_unscaled_features(fit_regression(examples, limits, threads, progress).regression, scales);
}

/// The cloth's usual centres, and how far it strayed from them.
struct UsualShape {
    std::vector<float> centres;
    float farthest = 0;

    UsualShape(std::span<const ClothRow> rows, size_t bones, std::optional<uint32_t> left_out) : centres(3 * bones) {
        float count = 0;
        for (const ClothRow& row : rows) {
            if (row.clip == left_out) continue;
            ++count;
            for (size_t i = 0; i < centres.size(); ++i) centres[i] += (row.features[i] - centres[i]) / count;
        }
        for (const ClothRow& row : rows)
            if (row.clip != left_out) farthest = std::max(farthest, distance_of(row));
    }

    [[nodiscard]] float distance_of(const ClothRow& row) const {
        float squares = 0;
        for (size_t i = 0; i < centres.size(); ++i)
            squares += (row.features[i] - centres[i]) * (row.features[i] - centres[i]);
        return std::sqrt(3 * squares / float(centres.size()));
    }
};

/// The mean squared gap of the sample's vertices, with the bones on these frames and not yet pushed out of the body. It
/// leaves out the detail keys.
double squared_gap_with(const GarmentTask& task, const GarmentExamples& examples, const GarmentDriver& driver,
                        const ExampleFrame& example, std::span<const float> frames) {
    std::vector<Affine<float>> motions = example.motions;
    for (size_t bone = 0; bone < driver.bones.size(); ++bone) {
        std::array<bwr_vector, BWR_FRAME_VECTORS> frame{};
        std::memcpy(frame.data(), &frames[3 * frame.size() * bone], sizeof frame);
        motions[driver.outputs[bone].node] =
            example.motions[driver.inputs.front().node] *
            as<float>(from_runtime(bwr_garment_bone_motion(&driver.bones[bone], frame.data())));
    }
    const Mesh& mesh = task.mesh();
    double sum = 0;
    for (size_t i = 0; i < examples.sample.size(); ++i) {
        Vec3f gap = example.sample[i];
        for (const auto [joint, weight] : mesh.skin[examples.sample[i]])
            gap -= motions[mesh.joints[joint]] * mesh.positions[examples.sample[i]] * weight;
        sum += squared(gap);
    }
    return sum / double(examples.sample.size());
}

std::vector<DrivenGaps> measure_correction(const GarmentTask& task, const GarmentExamples& examples,
                                           const GarmentDriver& driver, std::span<const ClothRow> rows,
                                           std::span<const float> left_out) {
    const auto gap_with = [&](const ClothRow& row, std::span<const float> corrections, float trust) {
        std::vector<float> frames = row.cloth_frames;
        for (size_t i = 0; i < frames.size(); ++i)
            frames[i] += trust * (corrections[i] + (driver.cloth_share - 1) * frames[i]);
        return squared_gap_with(task, examples, driver, *row.example, frames);
    };
    std::vector<DrivenGaps> gaps;
    size_t at = 0;
    for (uint32_t clip = 0; clip < examples.clips.size(); ++clip) {
        const size_t frames = examples.clips[clip].frames.size();
        const UsualShape others(rows, driver.bones.size(), clip);
        double fitted = 0, unseen = 0;
        for (const size_t end = at + frames; at < end; ++at) {
            const ClothRow& row = rows[at];
            fitted += gap_with(row, driver.regression.evaluate(row.features), 1) / double(frames);
            unseen += gap_with(row, left_out.subspan(at * row.cloth_frames.size()),
                               bwr_garment_trust(others.distance_of(row), others.farthest)) /
                      double(frames);
        }
        gaps.push_back({frames, fitted, examples.clips.size() > 1 ? std::optional(unseen) : std::nullopt});
    }
    return gaps;
}

} // namespace

std::vector<DrivenGaps> fit_correction(const GarmentTask& task, const GarmentExamples& examples, GarmentDriver& driver,
                                       Threads& threads, const Progress& progress) {
    constexpr double slack = 0.05;
    const std::vector<ClothRow> rows = play_examples(task, examples, driver, threads);
    const std::vector<float> scales = feature_scales(task, driver);
    driver.cloth_share = best_cloth_share(rows, scales, threads, progress.part(0.1, 0.7));
    RegressionFit fit = fit_with_share(rows, scales, driver.cloth_share, slack, threads, progress.part(0.7, 1));

    driver.regression = for_unscaled_features(std::move(fit.regression), scales);
    driver.detail_keys.assign(task.detail_keys.begin(), task.detail_keys.end());
    if (!driver.detail_keys.empty()) driver.detail = fit_detail(rows, scales, threads, progress.part(1, 1));
    const UsualShape usual(rows, driver.bones.size(), std::nullopt);
    for (size_t i = 0; i < usual.centres.size(); i += 3)
        driver.bones[i / 3].usual_centre = {usual.centres[i], usual.centres[i + 1], usual.centres[i + 2]};
    driver.trusted_distance = usual.farthest;
    return measure_correction(task, examples, driver, rows, fit.left_out);
}

} // namespace bw
