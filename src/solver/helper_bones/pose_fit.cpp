// The skin is linear in the bones' matrices, so a pose's squared gaps depend only on 4 x 4 moments of its vertices. On
// those, the helpers are fitted rigidly one after another (Le and Deng 2012), each in its parent's space.
#include "solver/helper_bones/pose_fit.hpp"

#include <map>

#include <Eigen/Core>

namespace bw {
namespace {

using Matrix34 = Eigen::Matrix<double, 3, 4>;

/// A helper is drawn to its rest pose as if by this weight on each of its vertices. It settles what they leave open,
/// such as the rotation about a row of them, and keeps a bone with light weights from swinging wide.
constexpr double rest_pull = 0.01;

constexpr int most_sweeps = 100;
constexpr double least_progress = 1e-8; ///< sweeps stop below this fraction of the first one's change

Eigen::Map<const Matrix34> as_eigen(const Affine<double>& matrix) {
    return Eigen::Map<const Matrix34>(&matrix.linear.x.x);
}

/// With `q` a vertex in a helper's own space, and `w` its weight on that helper.
struct HelperMoments {
    Matrix34 gaps = Matrix34::Zero();                 ///< the sum of `w * gap * q'`, with the gaps in the world
    Eigen::Matrix4d spread = Eigen::Matrix4d::Zero(); ///< of `q * q'`
    std::map<size_t, Eigen::Matrix4d> shared;         ///< for each helper on its vertices, of `w * its w * q * its q'`
};

Vec3d shaped_position(const Mesh& mesh, std::span<const double> amounts, size_t vertex) {
    Vec3d position = as<double>(mesh.positions[vertex]);
    for (size_t shape = 0; shape < amounts.size(); ++shape)
        if (amounts[shape] != 0) position += as<double>(mesh.shapes[shape].offset_of(vertex)) * amounts[shape];
    return position;
}

/// Plays a few vertices of a mesh, which need only a few of its joints.
class FewJoints {
public:
    FewJoints(const Mesh& mesh, std::span<const uint32_t> vertices) : mesh_(mesh), place_(mesh.joints.size(), unused) {
        for (const uint32_t vertex : vertices) {
            for (const auto [joint, weight] : mesh.skin[vertex]) {
                if (weight == 0 || place_[joint] != unused) continue;
                place_[joint] = uint32_t(joints_.size());
                joints_.push_back(joint);
            }
        }
    }

    [[nodiscard]] std::vector<Affine<double>> matrices_in(const ModelPose& pose) const {
        std::vector<Affine<double>> matrices(joints_.size());
        std::ranges::transform(joints_, matrices.begin(), [&](uint32_t joint) {
            return pose.world[mesh_.joints[joint]] * as<double>(mesh_.inverse_binds[joint]);
        });
        return matrices;
    }

    [[nodiscard]] Vec3d skin(std::span<const Affine<double>> matrices, uint32_t vertex, const Vec3d& position) const {
        Vec3d sum = Vec3d::zero();
        double weights = 0;
        for (const auto [joint, weight] : mesh_.skin[vertex]) {
            if (weight > 0) sum += matrices[place_[joint]] * position * double(weight);
            weights += weight;
        }
        return sum * (1 / weights);
    }

private:
    static constexpr uint32_t unused = UINT32_MAX;
    const Mesh& mesh_;
    std::vector<uint32_t> place_, joints_;
};

class HelperPoser {
public:
    HelperPoser(const RefitTask& task, const Model& fitted, size_t first)
        : task_(task), fitted_(fitted), first_(first), carried_(fitted.meshes.size()) {
        for (const uint32_t index : task.meshes) {
            const Mesh& mesh = fitted.meshes[index];
            for (uint32_t vertex = 0; vertex < mesh.skin.size(); ++vertex)
                if (std::ranges::any_of(mesh.skin[vertex], [&](const Influence& slot) { return moves(mesh, slot); }))
                    carried_[index].push_back(vertex);
        }
        for (size_t mesh = 0; mesh < carried_.size(); ++mesh) {
            played_.emplace_back(fitted.meshes[mesh], carried_[mesh]);
            own_.emplace_back(task.character.meshes[mesh], carried_[mesh]);
        }
    }

    void solve(ModelPose& pose, const Vec3f* reference) const {
        std::vector<HelperMoments> moments(fitted_.nodes.size() - first_);
        for (const uint32_t mesh : task_.meshes)
            if (!carried_[mesh].empty()) add_moments(mesh, pose, reference, moments);

        double first_change = 0;
        for (int sweep = 0; sweep < most_sweeps; ++sweep) {
            double change = 0;
            for (size_t helper = 0; helper < moments.size(); ++helper) change += fit(helper, moments, pose);
            if (sweep == 0) first_change = change;
            if (change <= least_progress * first_change) break;
        }
    }

private:
    [[nodiscard]] bool moves(const Mesh& mesh, const Influence& slot) const {
        return slot.weight > 0 && mesh.joints[slot.bone] >= first_;
    }

    void add_moments(size_t index, const ModelPose& pose, const Vec3f* reference,
                     std::span<HelperMoments> moments) const {
        const Mesh& mesh = fitted_.meshes[index];
        const std::vector<Affine<double>> played = played_[index].matrices_in(pose),
                                          own = own_[index].matrices_in(pose);
        const size_t first_vertex = task_.first_vertex(index);
        std::vector<std::pair<size_t, Eigen::Vector4d>> weighted;
        for (const uint32_t vertex : carried_[index]) {
            const Vec3d place = shaped_position(mesh, pose.amounts[index], vertex);
            const Vec3d wanted_position = reference != nullptr ? as<double>(reference[first_vertex + vertex])
                                                               : own_[index].skin(own, vertex, place);
            const Vec3d gap = wanted_position - played_[index].skin(played, vertex, place);
            weighted.clear();
            for (const Influence& slot : mesh.skin[vertex]) {
                if (!moves(mesh, slot)) continue;
                const Vec3d bound = as<double>(mesh.inverse_binds[slot.bone]) * place;
                const Eigen::Vector4d q(bound.x, bound.y, bound.z, 1);
                const size_t helper = weighted.emplace_back(mesh.joints[slot.bone] - first_, q * slot.weight).first;
                moments[helper].spread += q * q.transpose();
            }
            for (const auto& [helper, q] : weighted) {
                moments[helper].gaps += Eigen::Vector3d(gap.x, gap.y, gap.z) * q.transpose();
                for (const auto& [other, its_q] : weighted)
                    moments[helper].shared.try_emplace(other, Eigen::Matrix4d::Zero()).first->second +=
                        q * its_q.transpose();
            }
        }
    }

    /// Moves one helper to its best place, with the others held. Returns how far that moved the skin, squared.
    double fit(size_t helper, std::span<HelperMoments> all, ModelPose& pose) const {
        const HelperMoments& moments = all[helper];
        const size_t node = first_ + helper;
        const Affine<double>& parent = pose.world[size_t(fitted_.nodes[node].parent)];
        const Affine<double> into_parent = inverse(parent); // there is none where a clip scales the parent to nothing
        if (moments.shared.empty() || !std::isfinite(dot(into_parent, into_parent))) return 0;

        const Eigen::Matrix4d &own = moments.shared.at(helper), pull = moments.spread * (rest_pull * rest_pull);
        const Eigen::Matrix4d mass = own + pull;
        const Matrix34 wanted = as_eigen(into_parent).leftCols<3>() * moments.gaps +
                                as_eigen(to_matrix(pose.local[node])) * own +
                                as_eigen(to_matrix(fitted_.nodes[node].rest)) * pull;
        const Eigen::Vector3d from = mass.col(3).head<3>() / mass(3, 3), to = wanted.col(3) / mass(3, 3);
        Mat3<double> covariance{};
        Eigen::Matrix3d::Map(&covariance.x.x) = wanted.leftCols<3>() - wanted.col(3) * from.transpose();

        Trs& local = pose.local[node];
        local.rotation = nearest_rotation(covariance);
        local.translation =
            Vec3d{to.x(), to.y(), to.z()} - to_matrix(local.rotation) * Vec3d{from.x(), from.y(), from.z()};

        const Affine<double> world = parent * to_matrix(local);
        const Matrix34 step = as_eigen(world) - as_eigen(pose.world[node]);
        pose.world[node] = world;
        for (const auto& [other, shared] : moments.shared) all[other].gaps -= step * shared;
        return (step * own).cwiseProduct(step).sum();
    }

    const RefitTask& task_;
    const Model& fitted_;
    size_t first_;
    std::vector<std::vector<uint32_t>> carried_; ///< of each mesh, the vertices that these helpers move
    std::vector<FewJoints> played_, own_;        ///< those vertices with the fitted weights, and with the character's
};

} // namespace

void pose_helpers(const RefitTask& task, const Model& fitted, size_t first, std::span<ModelPose> poses,
                  Threads& threads) {
    const HelperPoser poser(task, fitted, first);
    threads.each(poses.size(), 1, [&](size_t pose) {
        poser.solve(poses[pose], pose < task.references.size() ? task.references[pose] : nullptr);
    });
}

void extend_poses(const Model& fitted, std::span<ModelPose> poses) {
    for (ModelPose& pose : poses) {
        for (const Node& node : std::span(fitted.nodes).subspan(pose.local.size())) {
            pose.local.push_back(node.rest);
            pose.world.push_back(pose.world[size_t(node.parent)] * to_matrix(node.rest));
        }
    }
}

} // namespace bw
