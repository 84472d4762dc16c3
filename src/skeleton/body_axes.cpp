#include "skeleton/body_axes.hpp"

#include <map>

#include "skeleton/bone_names.hpp"
#include "skeleton/rig.hpp"

namespace bw {
namespace {

/// A few bones, such as a weapon's, need no mirror image.
bool are_mirrored(std::span<const Vec3d> joints, const Vec3d& middle, const Vec3d& left) {
    constexpr double tolerance = 0.02, least_share = 0.8;
    double reach = 0;
    for (const Vec3d& joint : joints) reach = std::max(reach, length(joint - middle));
    const auto has_image = [&](const Vec3d& joint) {
        const Vec3d image = joint - left * (2 * dot(joint - middle, left));
        return std::ranges::any_of(joints,
                                   [&](const Vec3d& other) { return length(other - image) <= tolerance * reach; });
    };
    return double(std::ranges::count_if(joints, has_image)) >= least_share * double(joints.size());
}

} // namespace

BodyAxes body_axes(const Problem& problem, const Skeleton& skeleton, const UnitSpace& space) {
    const Vec3d up = problem.rig ? problem.rig->up : problem.up;
    const auto levelled = [&](const Vec3d& v) { return normalized(v - up * dot(v, up)); };
    const Vec3d usual_left = levelled(std::abs(up.x) < 0.9 ? Vec3d{1, 0, 0} : Vec3d{0, 0, 1});
    if (!problem.rig) return {as<float>(usual_left), as<float>(up)};

    const std::vector<uint8_t> deforming = deforming_nodes(*problem.rig);
    std::vector<Vec3d> joints;
    std::map<std::string, Vec3d> by_name;
    for (size_t node = 0; node < deforming.size(); ++node) {
        if (deforming[node] == 0) continue;
        joints.push_back(skeleton.binds[node].translation);
        by_name[skeleton.model->nodes[node].name] = joints.back();
    }
    Vec3d across = Vec3d::zero();
    std::vector<Vec3d> middles;
    for (const auto& [name, position] : by_name) {
        const auto right = by_name.find(name_on_the_right(name));
        if (right == by_name.end() || right->first == name) continue;
        across += position - right->second;
        middles.push_back((position + right->second) * 0.5);
    }
    if (middles.empty()) middles = joints;
    const Vec3d middle =
        std::accumulate(middles.begin(), middles.end(), Vec3d::zero()) * ratio(1.0, double(middles.size()));
    const Vec3d left = levelled(across) == Vec3d::zero() ? usual_left : levelled(across);
    return {as<float>(left), as<float>(up), space.place_rest(as<float>(middle)), are_mirrored(joints, middle, left)};
}

} // namespace bw
