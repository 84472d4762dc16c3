#include "solver/detail/known_keys.hpp"

#include "backend/shape_step.hpp"
#include "model/detail_keys.hpp"
#include "solver/regression/bases.hpp"

namespace bw {
namespace {

/// For each pair of keys, the sum of their offsets' products. A ridge keeps the amounts small where keys are alike in
/// their positions, and differ mostly in their normals.
Eigen::MatrixXd gram_of_keys(const Model& model, std::span<const KeyedMesh> meshes, size_t keys) {
    constexpr double ridge = 0.01;
    Eigen::MatrixXd gram = Eigen::MatrixXd::Zero(Eigen::Index(keys), Eigen::Index(keys));
    for (const auto& [mesh, places] : meshes) {
        const std::vector<Shape>& shapes = model.meshes[mesh].shapes;
        for (size_t pair = 0; pair < keys * keys; ++pair) {
            const Shape &a = shapes[places[pair / keys]], &b = shapes[places[pair % keys]];
            for (size_t i = 0; i < a.vertices.size(); ++i)
                gram(Eigen::Index(pair)) += dot(a.offsets[i], b.offset_of(a.vertices[i]));
        }
    }
    gram.diagonal().array() += ridge * gram.trace() / double(keys) + 1e-30;
    return gram;
}

/// Adds, for each key, the sum of its offsets' products with the gaps that the bones leave.
void add_projections(const Model& model, const KeyedMesh& keyed, const ModelPose& pose, const Vec3f* source,
                     double* sums) {
    const Mesh& mesh = model.meshes[keyed.mesh];
    const std::vector<Affine<double>> joints = joint_matrices(mesh, pose);
    std::vector<Vec3d> gaps(mesh.positions.size());
    for (size_t vertex = 0; vertex < gaps.size(); ++vertex) {
        Affine<double> blend = Affine<double>::zero();
        for (const auto [joint, weight] : mesh.skin[vertex]) blend = blend + joints[joint] * double(weight);
        gaps[vertex] = Unskinning<double>(blend.linear)
                           .offset(as<double>(source[vertex]) - blend * as<double>(mesh.positions[vertex]));
    }
    for (size_t key = 0; key < keyed.places.size(); ++key) {
        const Shape& shape = mesh.shapes[keyed.places[key]];
        for (size_t i = 0; i < shape.vertices.size(); ++i)
            sums[key] += dot(as<double>(shape.offsets[i]), gaps[shape.vertices[i]]);
    }
}

} // namespace

DetailAmounts solve_amounts(const Problem& problem, const Frames& frames, std::span<const uint32_t> chosen,
                            const Model& model, const Pairing& pairing, std::span<const std::string> keys,
                            Threads& threads, const Progress& progress) {
    std::vector<KeyedMesh> meshes = meshes_with_keys(model, keys);
    std::erase_if(meshes, [&](const KeyedMesh& keyed) { return std::ranges::count(pairing.meshes, keyed.mesh) == 0; });
    Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(Eigen::Index(keys.size()), Eigen::Index(chosen.size()));
    frames.subset(chosen).for_each_group([&](const FrameGroup& group) {
        progress.report(double(group.first) / double(chosen.size()));
        threads.each(group.positions.size(), 1, [&](size_t i) {
            const ModelPose pose = paired_pose(problem, model, pairing, chosen[group.first + i]);
            const Vec3f* source = group.positions[i];
            for (const uint32_t mesh : pairing.meshes) {
                if (const auto keyed = std::ranges::find(meshes, mesh, &KeyedMesh::mesh); keyed != meshes.end())
                    add_projections(model, *keyed, pose, source, &sums(0, Eigen::Index(group.first + i)));
                source += model.meshes[mesh].positions.size();
            }
        });
    });

    const Eigen::MatrixXd solved = cholesky_solve(gram_of_keys(model, meshes, keys.size()), sums);
    DetailAmounts amounts{keys.size(), chosen.size()};
    for (Eigen::Index key = 0; key < solved.rows(); ++key)
        for (Eigen::Index frame = 0; frame < solved.cols(); ++frame) // beyond these, the normals would turn over
            amounts.values.push_back(float(std::clamp(solved(key, frame), -1.0, 1.0)));
    return amounts;
}

} // namespace bw
