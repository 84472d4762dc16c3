#include "solver/refit/refit.hpp"

#include <atomic>
#include <mutex>
#include <string_view>

#include <Eigen/Core>

#include "backend/objective.hpp"
#include "backend/simplex.hpp"
#include "solver/objective.hpp"

namespace bw {
namespace {

using Eigen::ArrayXf;
using Eigen::Index;

constexpr int most_candidates = 16;

/// The made-up poses together count this much against the clips. Without them the weights overfit the clips, and do
/// worse than Limit Total on others.
constexpr float random_pose_weight = 0.2F;
/// In them the reference is the original skin, which a host's own reference means to leave.
constexpr float random_pose_weight_with_reference = 0.01F;

/// The pull towards the original weights, in multiples of Limit Total's error. A helper bone's weight counts as its
/// parent's, which it plays as in a clip that has no keyframes for it.
constexpr float original_weights_pull = 0.05F;

constexpr int most_reweightings = 5;
/// In the next try, a shuffled pose whose gap was too large counts this many times more.
constexpr float shuffled_excess_factor = 4;

using Weights = Eigen::Matrix<float, most_candidates, 1>;
using Gram = Eigen::Matrix<float, most_candidates, most_candidates>;

struct HelperJoint {
    uint32_t joint;
    uint32_t parent; ///< a joint too
    Vec3f pivot;     ///< in the mesh's space
};

/// The mesh's joints and shapes over the poses, laid out for sums along them.
class PoseTables {
public:
    PoseTables(const RefitTask& task, const Model& fitted, size_t index, std::span<const ModelPose> poses)
        : mesh_(fitted.meshes[index]), poses_(poses), joints_(mesh_.joints.size()), ready_(mesh_.joints.size()) {
        const Mesh& original = task.character.meshes[index];
        helpers.resize(original.joints.size());
        for (auto joint = uint32_t(original.joints.size()); joint < mesh_.joints.size(); ++joint) {
            const uint32_t parent = *joint_of(mesh_, uint32_t(fitted.nodes[mesh_.joints[joint]].parent));
            helpers[parent].push_back({joint, parent, inverse(mesh_.inverse_binds[joint]).translation});
        }
        helper_count = mesh_.joints.size() - original.joints.size();

        amounts.resize(Index(poses.size()), Index(mesh_.shapes.size()));
        for (Index i = 0; i < amounts.rows(); ++i) {
            const ModelPose& pose = poses[size_t(i)];
            origins.push_back(pose.world[mesh_.joints[original.skin[0][0].bone]].translation);
            if (amounts.cols() == 0) continue; // a row of nothing would be an offset from a null pointer
            amounts.row(i) = Eigen::ArrayXd::Map(pose.amounts[index].data(), amounts.cols()).cast<float>().transpose();
        }
    }

    /// Poses x 12, relative to `origins`. It is made when first asked for, since a few vertices need few joints.
    const Eigen::ArrayXXf& matrices_of(uint32_t joint) {
        if (ready_[joint]) return joints_[joint];
        const std::scoped_lock lock(mutex_);
        if (ready_[joint]) return joints_[joint];
        joints_[joint].resize(Index(poses_.size()), 12);
        for (size_t i = 0; i < poses_.size(); ++i) {
            Affine<double> matrix = poses_[i].world[mesh_.joints[joint]] * as<double>(mesh_.inverse_binds[joint]);
            matrix.translation -= origins[i];
            joints_[joint].row(Index(i)) = Eigen::Array<double, 1, 12>::Map(&matrix.linear.x.x).cast<float>();
        }
        ready_[joint] = true;
        return joints_[joint];
    }

    std::vector<Vec3d> origins;                    ///< near the mesh in each pose, so that floats are exact enough
    Eigen::ArrayXXf amounts;                       ///< poses x shapes
    std::vector<std::vector<HelperJoint>> helpers; ///< that hang from each of the character's joints
    size_t helper_count = 0;

private:
    const Mesh& mesh_;
    std::span<const ModelPose> poses_;
    std::vector<Eigen::ArrayXXf> joints_;
    std::vector<std::atomic<bool>> ready_;
    std::mutex mutex_;
};

/// The mean and the largest squared gap.
struct Score {
    float mean, worst;

    [[nodiscard]] bool no_worse_than(const Score& other) const { return mean <= other.mean && worst <= other.worst; }
};

struct VertexFit {
    std::vector<Influence> weights; ///< none if they would do no better than Limit Total's
    float error;                    ///< the mean squared gap on the clips, of these or else of those
};

/// Fits one vertex of a mesh after another, in memory of its own.
class VertexFitter {
public:
    VertexFitter(const RefitTask& task, size_t mesh, PoseTables& tables)
        : task_(task), tables_(tables), mesh_(task.character.meshes[mesh]), hierarchy_(task.hierarchies[mesh]),
          first_vertex_(task.first_vertex(mesh)), poses_(Index(tables.origins.size())),
          frames_(Index(task.clip_frames)), has_given_reference_(task.references.size() == task.clip_frames),
          shuffled_((poses_ - frames_) / 2), position_(poses_, 3), reference_(poses_, 3), skinned_(poses_, 3),
          gaps_(3 * poses_, most_candidates), pose_weights_(poses_) {
        pose_weights_.head(frames_) = 1 / float(frames_);
        pose_weights_.tail(poses_ - frames_) =
            (has_given_reference_ ? random_pose_weight_with_reference : random_pose_weight) / float(poses_ - frames_);
    }

    VertexFit improve(size_t vertex, std::span<const Influence> limited) {
        const size_t relatives = choose_candidates(vertex);
        find_candidate_gaps(vertex);
        const ArrayXf baseline = squared_gaps(limited);
        const Weights original = dense(hierarchy_.limit_total(mesh_.skin[vertex], relatives));

        // If least squares gives up some frames for the others, those frames count for more in the next try.
        ArrayXf pose_weights = pose_weights_;
        for (int attempt = 0; attempt < most_reweightings && joints_.size() > 1; ++attempt) {
            std::vector<Influence> fitted = solve(pose_weights, original, (baseline * pose_weights_).sum());
            const ArrayXf squares = squared_gaps(fitted);
            if (acceptable(squares, baseline)) return {std::move(fitted), squares.head(frames_).mean()};
            const float worst = squares.maxCoeff() + 1e-30F;
            for (Index pose = 0; pose < poses_; ++pose)
                pose_weights[pose] *= gap_weight(squares[pose] / worst, relative_tail_weight);
            const float allowed = allowed_when_shuffled(baseline);
            for (Index pose = poses_ - shuffled_; pose < poses_; ++pose)
                if (squares[pose] > allowed) pose_weights[pose] *= shuffled_excess_factor;
        }
        return {{}, baseline.head(frames_).mean()};
    }

private:
    /// The vertex's relatives, and then the nearest helper bones that hang from those. Returns the count of the first.
    size_t choose_candidates(size_t vertex) {
        const size_t room = std::min(most_helpers, tables_.helper_count);
        joints_ = hierarchy_.candidates(mesh_.skin[vertex], most_candidates - room);
        stands_for_ = first_indices(joints_.size());
        const size_t relatives = joints_.size();

        near_.clear();
        for (const uint32_t joint : joints_)
            near_.insert(near_.end(), tables_.helpers[joint].begin(), tables_.helpers[joint].end());
        const size_t nearest = std::min(room, near_.size());
        std::ranges::partial_sort(near_, near_.begin() + ptrdiff_t(nearest), {}, [&](const HelperJoint& helper) {
            return std::pair(squared(helper.pivot - mesh_.positions[vertex]), helper.joint);
        });
        for (const HelperJoint& helper : std::span(near_).first(nearest)) {
            stands_for_.push_back(uint32_t(std::ranges::find(joints_, helper.parent) - joints_.begin()));
            joints_.push_back(helper.joint);
        }
        return relatives;
    }

    /// Leaves in `skinned_` where the joint alone takes the vertex.
    void skin_with_joint(uint32_t joint) {
        const Eigen::ArrayXXf& m = tables_.matrices_of(joint);
        for (Index axis = 0; axis < 3; ++axis)
            skinned_.col(axis) = m.col(axis) * position_.col(0) + m.col(3 + axis) * position_.col(1) +
                                 m.col(6 + axis) * position_.col(2) + m.col(9 + axis);
    }

    /// Finds the vertex's gap to its reference under each candidate alone, in every pose.
    void find_candidate_gaps(size_t vertex) {
        const auto row = [](const Vec3f& v) { return Eigen::Array<float, 1, 3>(v.x, v.y, v.z); };
        position_.rowwise() = row(mesh_.positions[vertex]);
        for (size_t shape = 0; shape < mesh_.shapes.size(); ++shape)
            if (const Vec3f offset = mesh_.shapes[shape].offset_of(vertex); offset != Vec3f::zero())
                for (Index axis = 0; axis < 3; ++axis)
                    position_.col(axis) += tables_.amounts.col(Index(shape)) * row(offset)[axis];

        std::vector<Influence> own(mesh_.skin[vertex].begin(), mesh_.skin[vertex].end());
        std::ranges::sort(own, {}, &Influence::bone); // the same sums for copies at a seam
        normalize(own);
        reference_.setZero();
        for (const auto [joint, weight] : own) {
            if (weight == 0) continue;
            skin_with_joint(joint);
            reference_ += skinned_ * weight;
        }
        for (size_t i = 0; i < task_.references.size(); ++i)
            reference_.row(Index(i)) =
                row(as<float>(as<double>(task_.references[i][first_vertex_ + vertex]) - tables_.origins[i]));

        for (size_t c = 0; c < joints_.size(); ++c) {
            skin_with_joint(joints_[c]);
            Eigen::ArrayX3f::Map(gaps_.col(Index(c)).data(), poses_, 3) = skinned_ - reference_;
        }
    }

    [[nodiscard]] Weights dense(std::span<const Influence> influences) const {
        Weights weights = Weights::Zero();
        for (const auto [joint, weight] : influences)
            weights[std::ranges::find(joints_, joint) - joints_.begin()] += weight;
        return weights;
    }

    ArrayXf squared_gaps(std::span<const Influence> influences) {
        const Weights weights = dense(influences);
        skinned_.setZero();
        for (Index c = 0; c < most_candidates; ++c)
            if (weights[c] > 0) skinned_ += Eigen::ArrayX3f::Map(gaps_.col(c).data(), poses_, 3) * weights[c];
        return skinned_.col(0).square() + skinned_.col(1).square() + skinned_.col(2).square();
    }

    /// No worse than Limit Total, on average or at worst, on the clips or in the random poses. The shuffled poses show
    /// weights that are right only while two joints move together as in the clips, so there a large gap must not grow.
    /// Neither says anything against a host's own reference, which the original skin misses on purpose.
    [[nodiscard]] bool acceptable(const ArrayXf& squares, const ArrayXf& baseline) const {
        const auto no_worse = [&](Index first, Index count) {
            const auto score = [&](const ArrayXf& all) {
                return Score{all.segment(first, count).mean(), all.segment(first, count).maxCoeff()};
            };
            return score(squares).no_worse_than(score(baseline));
        };
        if (!no_worse(0, frames_) || squares.head(frames_).sqrt().sum() > baseline.head(frames_).sqrt().sum())
            return false;
        return (has_given_reference_ || no_worse(frames_, poses_ - frames_ - shuffled_)) &&
               squares.tail(shuffled_).maxCoeff() <= allowed_when_shuffled(baseline);
    }

    /// The largest squared gap.
    [[nodiscard]] float allowed_when_shuffled(const ArrayXf& baseline) const {
        if (has_given_reference_) return INFINITY;
        return std::max(baseline.tail(shuffled_).maxCoeff(), task_.small_gap * task_.small_gap);
    }

    std::vector<Influence> solve(const ArrayXf& pose_weights, const Weights& original, float baseline_error) {
        SimplexProblem<float, most_candidates> problem{};
        for (size_t i = 0; i < joints_.size(); ++i) {
            skinned_ = Eigen::ArrayX3f::Map(gaps_.col(Index(i)).data(), poses_, 3).colwise() * pose_weights;
            for (size_t j = 0; j <= i; ++j) {
                const Index a = stands_for_[i], b = stands_for_[j];
                const float from_original = float(a == b) + original.squaredNorm() - original[a] - original[b];
                problem.gram[i][j] = Eigen::VectorXf::Map(skinned_.data(), 3 * poses_).dot(gaps_.col(Index(j))) +
                                     original_weights_pull * baseline_error * from_original;
            }
            problem.usable[i] = 1;
            problem.warm_start[i] = float(i < task_.influences && original[Index(i)] > 0);
        }
        const auto solution =
            solve_simplex(problem, {int(task_.influences), task_.engine.least_weight, 1e-4F * baseline_error + 1e-20F});

        std::vector<Influence> fitted;
        for (size_t i = 0; i < joints_.size(); ++i)
            if (solution.weights[i] > 0) fitted.push_back({joints_[i], solution.weights[i]});
        store_as(task_.engine, fitted);
        return fitted;
    }

    const RefitTask& task_;
    PoseTables& tables_;
    const Mesh& mesh_;
    const JointHierarchy& hierarchy_;
    size_t first_vertex_;
    Index poses_, frames_;
    bool has_given_reference_;
    Index shuffled_;                   ///< the count of the shuffled poses, which come last
    std::vector<uint32_t> joints_;     ///< the candidates
    std::vector<uint32_t> stands_for_; ///< of each, its own place among them, or for a helper bone its parent's
    std::vector<HelperJoint> near_;
    Eigen::ArrayX3f position_, reference_, skinned_;
    Eigen::MatrixXf gaps_; ///< a column for each candidate: all poses' X, then Y, then Z
    ArrayXf pose_weights_;
};

} // namespace

size_t RefitTask::first_vertex(size_t mesh) const {
    size_t first = 0;
    for (const uint32_t earlier : meshes) first += earlier < mesh ? character.meshes[earlier].positions.size() : 0;
    return first;
}

bool RefitTask::over_limit(size_t mesh, size_t vertex) const {
    const std::span<const Influence> original = character.meshes[mesh].skin[vertex];
    const auto used = [](const Influence& slot) { return slot.weight > 0; };
    return std::ranges::count_if(original, used) > influences ||
           std::ranges::any_of(
               original, [&](const Influence& slot) { return used(slot) && !hierarchies[mesh].keeps(slot.bone); });
}

std::optional<uint32_t> joint_of(const Mesh& mesh, uint32_t node) {
    const auto found = std::ranges::find(mesh.joints, node);
    if (!mesh.skinned || found == mesh.joints.end()) return std::nullopt;
    return uint32_t(found - mesh.joints.begin());
}

Refit refit(const RefitTask& task, std::span<const ModelPose> poses, Model& fitted, size_t mesh,
            std::span<const uint32_t> vertices, Threads& threads, const Progress& progress) {
    constexpr size_t between_reports = 2048;
    if (vertices.empty()) return {};
    PoseTables tables(task, fitted, mesh, poses);
    std::vector<VertexFitter> fitters(threads.count(), VertexFitter(task, mesh, tables));
    std::vector<float> errors(vertices.size());
    std::atomic<size_t> improved = 0;

    const auto fit = [&](size_t i, VertexFitter& fitter) {
        const uint32_t vertex = vertices[i];
        std::vector<Influence> limited =
            task.hierarchies[mesh].limit_total(task.character.meshes[mesh].skin[vertex], task.influences);
        const VertexFit found = task.has_gap(mesh, vertex) ? fitter.improve(vertex, limited) : VertexFit{};
        if (task.engine.name != std::string_view(engines[0].name)) store_as(task.engine, limited);
        const std::span<Influence> slots = fitted.meshes[mesh].skin[vertex];
        std::fill(std::ranges::copy(found.weights.empty() ? limited : found.weights, slots.begin()).out, slots.end(),
                  Influence{});
        errors[i] = found.error;
        improved += size_t(!found.weights.empty());
    };
    for (size_t first = 0; first < vertices.size(); first += between_reports) {
        progress.report(double(first) / double(vertices.size()));
        threads.tiles(std::min(between_reports, vertices.size() - first), 16,
                      [&](size_t begin, size_t end, unsigned worker) {
                          for (size_t i = first + begin; i < first + end; ++i) fit(i, fitters[worker]);
                      });
    }
    return {std::move(errors), improved};
}

} // namespace bw
