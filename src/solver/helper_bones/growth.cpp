// One helper at a time is tried at the places with the worst gaps, on a sample of the vertices and poses, and the best
// is kept. Its weights and its motion are solved by alternation, as are all helpers' at the end.
#include "solver/helper_bones/growth.hpp"

#include <array>
#include <utility>

#include "core/subsampling.hpp"
#include "skeleton/bone_names.hpp"
#include "solver/helper_bones/pose_fit.hpp"
#include "solver/helper_bones/sampled_task.hpp"

namespace bw {
namespace {

constexpr size_t least_sample = 3000, sample_per_helper = 100;
/// A trial takes the vertices as sparsely as the least sample has them, though at least this many. The sample grows
/// with the helpers, so with all of its vertices the time would grow with their square.
constexpr size_t least_trial_vertices = 200;
constexpr size_t trial_frames = 96, trial_random_poses = 48;

constexpr size_t seed_vertices = 16; ///< a new helper's first: enough to fix a rotation, yet one small patch
constexpr int most_trials = 3;       ///< for each helper
constexpr int trial_rounds = 5, last_rounds = 8;

/// A helper must take this fraction off the squared gaps, and more than the rounding of a character of this size.
constexpr double least_helper_gain = 2e-3, rounding_of_size = 1e-5;

size_t sample_size(size_t helpers) { return std::max(least_sample, sample_per_helper * helpers); }

/// At rest it plays as its parent does. `pivot` is in the parent's space.
Bone add_helper(Model& model, uint32_t parent, const Vec3f& pivot) {
    std::string name;
    for (size_t number = 0; name.empty() || std::ranges::count(model.nodes, name, &Node::name) > 0; ++number)
        name = bone_name("Helper", number);
    const uint32_t node = add_node(model, name, parent, {as<double>(pivot)});
    for (Mesh& mesh : model.meshes) {
        const std::optional<uint32_t> joint = joint_of(mesh, parent);
        if (!joint) continue;
        const Affine<float> bind = mesh.inverse_binds[*joint];
        mesh.joints.push_back(node);
        mesh.inverse_binds.push_back({bind.linear, bind.translation - pivot});
    }
    return {node, parent, BoneRole::helper, rigid_freedoms};
}

/// A vertex of the sample.
struct SampledVertex {
    uint32_t mesh, vertex;
    uint32_t main_node;                                 ///< the kept node that it has most weight on
    Vec3f place;                                        ///< in that node's space
    std::vector<uint32_t> parents;                      ///< the nodes whose helpers it can follow
    std::array<float, most_helpers> helper_distances{}; ///< squared, to the nearest of those; rising
};

/// A fit of the sample with some helpers.
struct HelperFit {
    Model model;
    std::vector<ModelPose> poses;
    std::vector<float> errors; ///< of each sampled vertex

    [[nodiscard]] double error() const { return std::accumulate(errors.begin(), errors.end(), 0.0); }
};

/// A fit with one more helper, on some of the vertices that it can reach.
struct HelperTrial {
    HelperFit fit;
    std::vector<uint32_t> left_out;
    double gain; ///< as estimated for all of them
};

class HelperGrower {
public:
    HelperGrower(const RefitTask& task, std::vector<ModelPose> poses, Threads& threads, const Progress& progress)
        : task_(task), threads_(threads), progress_(progress), best_{task.character, std::move(poses), {}},
          expected_gains_(task.character.nodes.size()) {
        for (const uint32_t mesh : task.meshes) list_vertices(mesh);
        for (Mesh& mesh : best_.model.meshes) mesh.skin = Skin(mesh.positions.size(), task.influences);
        best_.errors.resize(vertices_.size());
        fit_weights(best_, first_indices(vertices_.size()));
        for (uint32_t node = 0; node < expected_gains_.size(); ++node) expected_gains_[node] = error_at(node);
    }

    /// Returns false if no further helper is worth its keyframes.
    bool grow() {
        const double least = std::max(least_helper_gain * best_.error(), rounding_error());
        std::optional<HelperTrial> winner;
        std::vector<double> untried = expected_gains_;
        double most_gain = least;
        for (int trial = 0; trial < most_trials || !winner; ++trial) {
            const auto parent = uint32_t(std::ranges::max_element(untried) - untried.begin());
            if (!(std::exchange(untried[parent], 0) > most_gain)) break;
            HelperTrial candidate = with_helper_on(parent);
            expected_gains_[parent] = candidate.gain;
            if (expected_gains_[parent] <= most_gain) continue;
            most_gain = expected_gains_[parent];
            winner = std::move(candidate);
        }
        if (!winner) return false;
        best_ = std::move(winner->fit);
        fit_weights(best_, winner->left_out);
        const auto parent = uint32_t(best_.model.nodes.back().parent);
        expected_gains_[parent] = error_at(parent);
        for (const auto& [sampled, distance] : followers_of_last(best_.model)) {
            std::array<float, most_helpers>& distances = vertices_[sampled].helper_distances;
            distances.back() = distance;
            std::ranges::sort(distances);
        }
        return true;
    }

    /// The sample's model, after all its helpers have been solved together.
    Model finish() {
        for (int round = 0; round < last_rounds; ++round) {
            pose_helpers(task_, best_.model, task_.character.nodes.size(), best_.poses, threads_);
            fit_weights(best_, first_indices(vertices_.size()));
        }
        return std::move(best_.model);
    }

private:
    void list_vertices(uint32_t index) {
        const Mesh& mesh = task_.character.meshes[index];
        for (uint32_t vertex = 0; vertex < mesh.positions.size(); ++vertex) {
            std::vector<uint32_t> parents = task_.hierarchies[index].candidates(mesh.skin[vertex], max_influences);
            const Vec3f place = mesh.inverse_binds[parents.front()] * mesh.positions[vertex];
            for (uint32_t& joint : parents) joint = mesh.joints[joint];
            vertices_.push_back({index, vertex, parents.front(), place, parents});
            vertices_.back().helper_distances.fill(INFINITY);
        }
    }

    template <class Test> [[nodiscard]] std::vector<uint32_t> vertices_where(const Test& test) const {
        std::vector<uint32_t> found = first_indices(vertices_.size());
        std::erase_if(found, [&](uint32_t sampled) { return !test(vertices_[sampled]); });
        return found;
    }

    /// The vertices that have the last helper among their nearest, and their squared distances to it. No other's
    /// weights can change with it, so a trial costs less as the helpers get denser.
    [[nodiscard]] std::vector<std::pair<uint32_t, float>> followers_of_last(const Model& model) const {
        const auto parent = uint32_t(model.nodes.back().parent);
        std::vector<Vec3f> pivots(model.meshes.size());
        for (const uint32_t mesh : task_.meshes)
            pivots[mesh] = inverse(model.meshes[mesh].inverse_binds.back()).translation;
        std::vector<std::pair<uint32_t, float>> followers;
        for (uint32_t index = 0; index < vertices_.size(); ++index) {
            const SampledVertex& sampled = vertices_[index];
            const float distance = squared(pivots[sampled.mesh] - model.meshes[sampled.mesh].positions[sampled.vertex]);
            if (distance < sampled.helper_distances.back() && std::ranges::count(sampled.parents, parent) > 0)
                followers.emplace_back(index, distance);
        }
        return followers;
    }

    [[nodiscard]] double error_at(uint32_t node) const {
        double sum = 0;
        for (size_t sampled = 0; sampled < vertices_.size(); ++sampled)
            sum += vertices_[sampled].main_node == node ? best_.errors[sampled] : 0;
        return sum;
    }

    [[nodiscard]] double rounding_error() const {
        double sum = 0;
        for (const SampledVertex& sampled : vertices_) {
            const Affine<double>& main_node = best_.poses.front().world[sampled.main_node];
            sum += squared(main_node.translation) + squared(main_node.linear * as<double>(sampled.place));
        }
        return sum * rounding_of_size * rounding_of_size;
    }

    void fit_weights(HelperFit& candidate, std::span<const uint32_t> indices) const {
        progress_.check();
        for (const uint32_t mesh : task_.meshes) {
            std::vector<uint32_t> vertices;
            for (const uint32_t sampled : indices)
                if (vertices_[sampled].mesh == mesh) vertices.push_back(vertices_[sampled].vertex);
            const Refit result = refit(task_, candidate.poses, candidate.model, mesh, vertices, threads_, Progress());
            const size_t first_index = task_.first_vertex(mesh);
            for (size_t i = 0; i < vertices.size(); ++i) candidate.errors[first_index + vertices[i]] = result.errors[i];
        }
    }

    /// The new helper starts by carrying the parent's worst vertex and those nearest to it.
    [[nodiscard]] HelperTrial with_helper_on(uint32_t parent) const {
        std::vector<uint32_t> seed =
            vertices_where([&](const SampledVertex& sampled) { return sampled.main_node == parent; });
        const Vec3f pivot =
            vertices_[std::ranges::max(seed, {}, [&](uint32_t sampled) { return best_.errors[sampled]; })].place;
        std::ranges::stable_sort(seed, {}, [&](uint32_t sampled) { return squared(vertices_[sampled].place - pivot); });
        seed.resize(std::min(seed.size(), seed_vertices));

        HelperFit candidate = best_;
        add_helper(candidate.model, parent, pivot);
        extend_poses(candidate.model, candidate.poses);
        for (const uint32_t sampled : seed) {
            Mesh& mesh = candidate.model.meshes[vertices_[sampled].mesh];
            const std::span<Influence> slots = mesh.skin[vertices_[sampled].vertex];
            std::ranges::fill(slots, Influence{});
            slots.front() = {uint32_t(mesh.joints.size() - 1), 1};
        }
        std::vector<uint32_t> followers;
        for (const auto& [sampled, distance] : followers_of_last(candidate.model))
            if (std::ranges::count(seed, sampled) == 0) followers.push_back(sampled);
        const size_t wanted = std::max(least_trial_vertices, followers.size() * least_sample / vertices_.size());
        const std::vector<uint8_t> chosen = flags_for(scattered(followers.size(), wanted), followers.size());
        std::vector<uint32_t> tried = seed, left_out;
        for (size_t i = 0; i < followers.size(); ++i) (chosen[i] != 0 ? tried : left_out).push_back(followers[i]);

        for (int round = 0; round < trial_rounds; ++round) {
            pose_helpers(task_, candidate.model, best_.model.nodes.size(), candidate.poses, threads_);
            fit_weights(candidate, tried);
        }
        const double stands_for = ratio(double(followers.size()), double(followers.size() - left_out.size()));
        double gain = 0;
        for (size_t i = 0; i < tried.size(); ++i)
            gain += (best_.errors[tried[i]] - candidate.errors[tried[i]]) * (i < seed.size() ? 1 : stands_for);
        return {std::move(candidate), std::move(left_out), gain};
    }

    const RefitTask& task_;
    Threads& threads_;
    const Progress& progress_;
    std::vector<SampledVertex> vertices_; ///< mesh after mesh
    HelperFit best_;
    std::vector<double> expected_gains_; ///< for each node, the last gain of a helper on it, or an upper bound
};

/// Evenly spread among the clips' frames, and then among the made-up poses.
std::vector<uint32_t> trial_poses(size_t clip_frames, size_t poses) {
    std::vector<uint32_t> chosen = spread_frames(clip_frames, trial_frames);
    for (const uint32_t pose : spread_frames(poses - clip_frames, trial_random_poses))
        chosen.push_back(uint32_t(clip_frames + pose));
    return chosen;
}

/// The centre of a helper's skin, in its parent's space. Keyframes interpolate a rotation about it, which keeps that
/// skin on its path.
Vec3f centre_of_skin(const Model& model, uint32_t node) {
    Vec3d sum{};
    double mass = 0;
    for (const Mesh& mesh : model.meshes) {
        for (size_t vertex = 0; vertex < mesh.positions.size(); ++vertex) {
            for (const auto [joint, weight] : mesh.skin[vertex]) {
                if (mesh.joints[joint] != node) continue;
                sum += as<double>(mesh.inverse_binds[joint] * mesh.positions[vertex]) * double(weight * weight);
                mass += weight * weight;
            }
        }
    }
    return as<float>(model.nodes[node].rest.translation + sum * ratio(1.0, mass));
}

} // namespace

std::vector<Bone> add_helpers(const RefitTask& task, size_t count, Model& fitted, std::span<ModelPose> poses,
                              Threads& threads, const Progress& progress) {
    const SampledTask sample(task, sample_size(count));
    std::vector<ModelPose> few_poses;
    std::vector<const Vec3f*> few_references;
    for (const uint32_t pose : trial_poses(task.clip_frames, poses.size())) {
        few_poses.push_back(poses[pose]);
        if (pose < task.references.size()) few_references.push_back(sample.task().references[pose]);
    }
    RefitTask trials = sample.task();
    trials.clip_frames = std::min(task.clip_frames, trial_frames);
    trials.references = few_references;

    HelperGrower grower(trials, std::move(few_poses), threads, progress);
    size_t added = 0;
    while (added < count && grower.grow()) progress.report(0.8 * double(++added) / double(count));
    if (added == 0) return {};
    const Model grown = grower.finish();

    Model centred = sample.task().character;
    std::vector<Bone> helpers;
    for (auto node = uint32_t(task.character.nodes.size()); node < grown.nodes.size(); ++node) {
        const auto parent = uint32_t(grown.nodes[node].parent);
        const Vec3f pivot = centre_of_skin(grown, node);
        add_helper(centred, parent, pivot);
        helpers.push_back(add_helper(fitted, parent, pivot));
    }
    for (size_t mesh = 0; mesh < grown.meshes.size(); ++mesh) centred.meshes[mesh].skin = grown.meshes[mesh].skin;
    extend_poses(fitted, poses);
    pose_helpers(sample.task(), centred, task.character.nodes.size(), poses, threads);
    return helpers;
}

double helper_bytes(const Model& character, size_t count, size_t poses) {
    if (count == 0) return 0;
    constexpr double node_bytes = sizeof(Trs) + sizeof(Affine<double>), fits_held = 3;
    const double trial_nodes = double(character.nodes.size() + count) * (trial_frames + trial_random_poses);
    return (fits_held * trial_nodes + 2 * double(count * poses)) * node_bytes +
           double(sample_size(count)) * (1000 + 12 * double(poses));
}

} // namespace bw
