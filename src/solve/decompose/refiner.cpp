#include "solve/decompose/refiner.hpp"

#include <algorithm>
#include <numeric>

#include "solve/statistics.hpp"

namespace bw {
namespace {

constexpr size_t trial_bones = 15;
constexpr uint32_t new_trials_each_round = 2;

/// Alternating creeps along shallow valleys; going on by this share of the last step crosses them faster.
constexpr float momentum = 0.8F;

// These two are in multiples of the current error.
constexpr float smoothness = 0.3F;  // without it the surface turns bumpy
constexpr float rest_stiffness = 3; // without it the bind mesh crumples

/// A gap as large as a point's usual worst counts this much more than a small one.
constexpr float tail_at_usual_worst = 0.4F;
constexpr float most_stress = 100;

/// How much more the normals count where they were to be solved, but the rest pose is kept.
constexpr float kept_normals = 6;

/// A solved rest pose is a compromise between the frames, and spoils those that were rigid copies of the
/// given one. If they are many (cloth that falls flat for a while), it is better kept.
bool often_rigid(std::vector<float> frame_errors) {
    const double mean = std::accumulate(frame_errors.begin(), frame_errors.end(), 0.0) / double(frame_errors.size());
    return percentile(frame_errors, 40) <= 0.02 * mean;
}

} // namespace

Refiner::Refiner(const Level& level, const SolveOptions& options, const Schedule& schedule, size_t bones, float error)
    : level_(&level), options_(&options), schedule_(&schedule), error_(error) {
    set_bones(bones);
    const bool spoils = often_rigid(solve_poses(false)) || exact();
    solves_rest_ = options.rest == RestMode::solve || (options.rest == RestMode::automatic && !spoils);
    solve_weights();
}

void Refiner::move_to(const Level& level) {
    level_ = &level;
    tail_weight_ = 0;
}

void Refiner::set_bones(size_t bones) { similar_bones_ = bw::similar_bones(*level_, bones, trial_bones); }

float Refiner::normals_unit() const { return error_ * (schedule_->solves_normals && !solves_rest_ ? kept_normals : 1); }

std::vector<float> Refiner::solve_poses(bool ahead) {
    PoseStep step;
    step.normal_weight = schedule_->pose_normals * normals_unit();
    step.tail_weight = tail_weight_;
    step.momentum = ahead && !error_rose_ ? momentum : 0;
    return level_->fit->solve_poses(step);
}

WeightStep Refiner::weight_step(bool rounded) const {
    WeightStep step;
    step.influences = int(options_->influences);
    step.least_weight = options_->engine.least_weight;
    step.rounding = rounded ? options_->engine.rounding : 0;
    step.least_gain = 0.25F * level_->exact_error;
    step.smoothness = smoothness * options_->smoothness * error_;
    step.normal_weight = schedule_->weight_normals * normals_unit();
    step.tail_weight = tail_weight_;
    step.trial_bones = &similar_bones_;
    step.first_trial = rounds_ * new_trials_each_round;
    step.solve_rest = solves_rest_;
    step.rest_stiffness = rest_stiffness * error_;
    return step;
}

void Refiner::solve_weights(const WeightStep& step) {
    gaps_ = level_->fit->solve_weights(step);
    ++rounds_;
    const float error = level_->mean(gaps_.error);
    error_rose_ = error > error_;
    error_ = error;
}

void Refiner::stress_worst() {
    const float usual = level_->mean(gaps_.worst) + level_->exact_error;
    tail_weight_ = tail_at_usual_worst / (usual * usual);
    // A step that is just as stiff as its worst points swings their gaps to and fro, by about a tenth. That gains a
    // little on average, but a search for a largest gap could not tell it from what its bones did.
    const float caution = options_->max_gap_mm > 0 ? 1.7F : 1;
    std::vector<float> stress;
    for (const float worst : gaps_.worst)
        stress.push_back(std::min(most_stress, 1 + caution * tail_weight_ * worst * worst));
    level_->fit->set_stress(std::move(stress));
}

void alternate(Refiner& refiner, int rounds, const Progress& progress) {
    for (int round = 0; round < rounds && !refiner.exact(); ++round) {
        progress.check();
        refiner.solve_poses(true);
        refiner.solve_weights();
    }
}

} // namespace bw
