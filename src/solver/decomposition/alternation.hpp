#pragma once

#include "solver/decomposition/local_weights.hpp"
#include "solver/decomposition/schedule.hpp"

namespace bw {

/// Improves a level's fit by alternating its steps, and holds what carries over from round to round.
class Alternation {
public:
    /// Starts from rigid clusters with that error, and decides whether to solve the rest pose.
    Alternation(const Level& level, const SolveOptions& options, const Schedule& schedule, size_t bones, float error);

    [[nodiscard]] const Level& level() const { return *level_; }
    [[nodiscard]] size_t bones() const { return similar_bones_.size(); }
    [[nodiscard]] const Lists& similar_bones() const { return similar_bones_; }
    /// A chain's bones are neither added nor removed, and a point tries only those that are around it.
    [[nodiscard]] bool has_chains() const { return options_->makes_chains(); }
    [[nodiscard]] bool solves_rest() const { return objective_.solves_rest; }

    /// As the last weights step left them.
    [[nodiscard]] const PointGaps& gaps() const { return gaps_; }
    [[nodiscard]] float error() const { return error_; }
    [[nodiscard]] bool exact() const { return error_ <= level_->exact_error; }

    /// Goes on with another level, whose fit has a warm start from this one's.
    void move_to(const Level& level);

    /// Call when bones were added or removed, or have moved far.
    void set_bones(size_t bones);

    /// With momentum the poses go on past the solution, the way the rounds are heading. Only a weights step may follow
    /// that.
    std::vector<float> solve_poses(bool with_momentum);
    void solve_weights(const WeightStep& step);
    void solve_weights() { solve_weights(weight_step(false)); }

    /// From now on each weights step begins by solving that many detail keys, and the bones follow what those leave.
    /// The level must have every frame.
    void add_detail_keys(size_t keys);
    /// Of no keys, until then.
    [[nodiscard]] const DetailAmounts& amounts() const { return amounts_; }

    /// From now on the largest gaps count for more in the poses.
    void weight_worst_gaps();

    /// Call before that, to have the gaps that are near this squared gap count for much more.
    void aim_below(float limit) { objective_.limit = limit; }

    /// From now on each weights step is prepared by this. Null for none.
    void keep_local(std::shared_ptr<const LocalWeights> local) { local_ = std::move(local); }

    /// In place of the options'.
    void set_smoothness(float smoothness) { objective_.smoothness = smoothness; }

    [[nodiscard]] PoseStep pose_step() const;

    /// `rounded` rounds the weights as the engine will store them.
    [[nodiscard]] WeightStep weight_step(bool rounded) const;

private:
    void solve_shapes();

    const Level* level_;
    const SolveOptions* options_;
    Objective objective_;
    Lists similar_bones_;
    DetailAmounts amounts_;
    std::shared_ptr<const LocalWeights> local_;

    PointGaps gaps_;
    float error_;
    float least_pose_error_ = 0; ///< the pose step's terms are sized for at least this error
    bool error_rose_ = false;
    uint32_t rounds_ = 0;
};

/// All that is needed to come back to a state of the solve.
class Snapshot {
public:
    explicit Snapshot(const Alternation& alternation)
        : alternation_(alternation), skin_(fit().skin()), offsets_(fit().offsets()), poses_(fit().poses()) {}

    [[nodiscard]] float error() const { return alternation_.error(); }

    [[nodiscard]] Alternation restore() const {
        fit().set_skin(skin_);
        fit().set_offsets(offsets_);
        fit().set_poses(poses_);
        return alternation_;
    }

private:
    [[nodiscard]] Fit& fit() const { return *alternation_.level().fit; }

    Alternation alternation_;
    Skin skin_;
    std::vector<Vec3f> offsets_;
    Poses poses_;
};

/// Rounds of both steps, with momentum.
void alternate(Alternation& alternation, int rounds, const Progress& progress);

} // namespace bw
