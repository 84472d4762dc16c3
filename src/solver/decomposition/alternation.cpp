#include "solver/decomposition/alternation.hpp"

#include <numeric>

#include "core/statistics.hpp"
#include "solver/decomposition/joint_poses.hpp"
#include "solver/detail/amounts.hpp"

namespace bw {
namespace {

constexpr size_t trial_bones = 15;
constexpr uint32_t new_trials_each_round = 2;

/// Alternating creeps along shallow valleys; going on by this fraction of the last step crosses them faster.
constexpr float momentum = 0.8F;

/// A solved rest pose is a compromise between the frames, and spoils those that were rigid copies of the
/// given one. If they are many (cloth that falls flat for a while), it is better kept.
bool often_rigid(std::vector<float> frame_errors) {
    const double mean = std::accumulate(frame_errors.begin(), frame_errors.end(), 0.0) / double(frame_errors.size());
    return percentile(frame_errors, 40) <= 0.02 * mean;
}

} // namespace

Alternation::Alternation(const Level& level, const SolveOptions& options, const Schedule& schedule, size_t bones,
                         float error)
    : level_(&level), options_(&options), objective_{options.smoothness, schedule.normals}, error_(error) {
    set_bones(bones);
    const bool keep_rest = often_rigid(solve_poses(false)) || exact();
    objective_.solves_rest = options.rest == RestMode::solve || (options.rest == RestMode::automatic && !keep_rest);
    solve_weights();
}

void Alternation::move_to(const Level& level) {
    level_ = &level;
    objective_.tail_weight = 0;
}

void Alternation::set_bones(size_t bones) {
    std::vector<uint8_t> untried = level_->untried;
    if (has_chains()) {
        untried.resize(level_->given.bones());
        untried.resize(bones, 1);
    }
    similar_bones_ = bw::similar_bones(*level_, bones, trial_bones, untried);
}

PoseStep Alternation::pose_step() const {
    PoseStep step;
    objective_.set_terms(step, std::max(error_, least_pose_error_));
    step.stiffness = chain_stiffness(*level_, bones(), error_);
    return step;
}

std::vector<float> Alternation::solve_poses(bool with_momentum) {
    PoseStep step = pose_step();
    step.momentum = with_momentum && !error_rose_ ? momentum : 0;
    return level_->fit->solve_poses(step);
}

WeightStep Alternation::weight_step(bool rounded) const {
    WeightStep step;
    step.influences = int(options_->influences);
    step.least_weight = options_->engine.least_weight;
    step.rounding = rounded ? options_->engine.rounding : 0;
    step.least_gain = 0.25F * level_->exact_error;

    step.trial_bones = &similar_bones_;
    step.first_trial = rounds_ * new_trials_each_round;
    objective_.set_terms(step, error_);
    return step;
}

void Alternation::add_detail_keys(size_t keys) {
    constexpr int first_iterations = 3;
    // Keys cannot correct the normals of a bone that has gone flat, so the normals' term must hold it open more firmly.
    if (options_->bone_scale == BoneScale::axes) least_pose_error_ = 10 * error_;
    amounts_ = random_amounts(keys, level_->frames);
    for (int i = 0; i < first_iterations; ++i) solve_shapes();
}

void Alternation::solve_shapes() {
    ShapeStep step{amounts_};
    objective_.set_terms(step, error_ + level_->exact_error);
    amounts_ = orthonormal(level_->fit->solve_shapes(step));
}

void Alternation::solve_weights(const WeightStep& step) {
    if (amounts_.keys > 0) solve_shapes();
    if (local_) local_->prepare(*level_);
    gaps_ = level_->fit->solve_weights(step);
    ++rounds_;
    const float error = level_->mean(gaps_.error);
    error_rose_ = error > error_;
    error_ = error;
}

void Alternation::weight_worst_gaps() {
    objective_.add_tail(level_->mean(gaps_.worst) + level_->exact_error);
    level_->fit->set_weight_caps(objective_.weight_caps(gaps_.worst));
}

void alternate(Alternation& alternation, int rounds, const Progress& progress) {
    for (int round = 0; round < rounds && !alternation.exact(); ++round) {
        progress.check();
        alternation.solve_poses(true);
        alternation.solve_weights();
    }
}

} // namespace bw
