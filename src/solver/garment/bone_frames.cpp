#include "solver/garment/bone_frames.hpp"

#include "solver/garment/runtime_vertex.hpp"

namespace bw {
namespace {

/// For each of the garment's bones, how much of its skin is in each particle's cell. Some of that goes to the
/// particle's neighbours, so that a small bone has enough particles to show how it turns.
std::vector<std::vector<float>> skin_by_particle(const GarmentTask& task, const ClothLayout& layout) {
    constexpr float spread = 0.25F;
    const Mesh& mesh = task.mesh();
    std::vector masses(task.bones, std::vector<float>(layout.particles.size()));
    for (size_t vertex = 0; vertex < mesh.positions.size(); ++vertex)
        for (const auto [joint, weight] : mesh.skin[vertex])
            if (weight > 0 && mesh.joints[joint] >= task.first_new_node)
                masses[mesh.joints[joint] - task.first_new_node][layout.particle_of_vertex[vertex]] += weight * weight;
    for (std::vector<float>& of_bone : masses) {
        const std::vector<float> own = of_bone;
        for (const auto [a, b] : layout.edges) {
            of_bone[a] += spread * own[b];
            of_bone[b] += spread * own[a];
        }
    }
    return masses;
}

/// The heaviest particles, as influences that sum to one.
std::vector<Influence> supports_of(std::span<const float> masses) {
    std::vector<Influence> supports;
    for (uint32_t particle = 0; particle < masses.size(); ++particle)
        supports.push_back({particle, masses[particle] + 1e-20F});
    sort_by_weight(supports);
    supports.resize(BWR_SUPPORTS);
    normalize(supports);
    return supports;
}

/// The direction in which points with that covariance spread most, among those perpendicular to `other`.
Vec3d widest_direction(const Mat3<double>& covariance, const Vec3d& other) {
    constexpr int iterations = 32;
    // No mesh is likely to be modelled across either of these.
    const Vec3d start = other == Vec3d::zero() ? Vec3d{0.48, 0.61, 0.63} : cross(other, {0.83, -0.53, 0.17});
    const auto across = [&](const Vec3d& v) { return normalized(v - other * dot(v, other)); };
    const Mat3<double> shifted = covariance * ratio(1.0, trace(covariance)) + Mat3<double>::diagonal(1e-3);
    Vec3d direction = across(start);
    for (int i = 0; i < iterations; ++i) direction = across(shifted * direction);
    return direction;
}

/// An axis is as long as the particles' standard deviation along it. Where they are nearly in a line or at one point,
/// it is longer, and so partly stays as it was in the anchor's space.
void set_frame(bwr_garment_bone& bone, std::span<const Influence> supports, std::span<const bwr_particle> particles,
               double least_extent) {
    const auto position = [&](uint32_t particle) { return from_runtime(particles[particle].goal.position); };
    Vec3d centre = Vec3d::zero();
    Mat3<double> covariance = Mat3<double>::diagonal(0);
    for (const auto [particle, weight] : supports) centre += position(particle) * double(weight);
    for (const auto [particle, weight] : supports)
        covariance = covariance + outer(position(particle) - centre, position(particle) - centre) * double(weight);

    const Vec3d u = widest_direction(covariance, Vec3d::zero()), v = widest_direction(covariance, u);
    const double u_extent = std::max(std::sqrt(dot(u, covariance * u)), least_extent);
    const double v_extent = std::max(std::sqrt(std::abs(dot(v, covariance * v))), least_extent);
    bone.frame[0] = for_runtime(centre);
    bone.frame[1] = for_runtime(u * u_extent);
    bone.frame[2] = for_runtime(v * v_extent);
    float* share = bone.shares;
    for (size_t i = 0; i < supports.size(); ++i) {
        const auto [particle, weight] = supports[i];
        bone.particles[i] = int(particle);
        *share++ = weight;
        *share++ = float(weight * dot(position(particle) - centre, u) / u_extent);
        *share++ = float(weight * dot(position(particle) - centre, v) / v_extent);
    }
}

} // namespace

void add_bone_frames(const GarmentTask& task, const ClothLayout& layout, const GarmentExamples& examples,
                     GarmentDriver& driver) {
    const double least_extent = std::max(0.2 * layout.spacing, 1e-3 * task.character_size);
    auto node = uint32_t(task.first_new_node);
    for (const std::vector<float>& masses : skin_by_particle(task, layout)) {
        bwr_garment_bone bone{};
        bone.parent = runtime_bone(driver, uint32_t(task.model.nodes[node].parent));
        bone.rest = for_runtime(examples.rests[node++]);
        set_frame(bone, supports_of(masses), driver.particles, least_extent);
        driver.bones.push_back(bone);
    }
    for (const ChainNodes& chain : task.chains) {
        for (uint32_t i = 0; i < chain.bones; ++i) {
            bwr_garment_bone& bone = driver.bones[chain.first + i - task.first_new_node];
            bone.connected = 1;
            bone.tail = for_runtime(examples.rests[i + 1 < chain.bones ? chain.first + i + 1 : chain.end].translation);
        }
    }
}

} // namespace bw
