#include "solve/bake/assemble.hpp"

#include <algorithm>
#include <iomanip>

#include "core/faces.hpp"
#include "rig/keys.hpp"

namespace bw {
namespace {

/// Engines expect the root at the origin. It joins the mesh only where that is so many of its own sizes
/// away that keys, which are floats, would lose precision.
constexpr float far_from_origin = 100;

std::vector<Vec3f> unit_normals(const Lists& faces, std::span<const Vec3f> positions) {
    std::vector<Vec3f> normals(positions.size());
    sum_normals(faces, positions.data(), normals);
    for (Vec3f& normal : normals) normal = as<float>(normalized(as<double>(normal) * 1e18));
    return normals;
}

/// The artist's normals, turned as the surface was when the rest pose moved. Seam copies turn alike.
std::vector<Vec3f> carried_normals(std::span<const Vec3f> normals, std::span<const Vec3f> before,
                                   std::span<const Vec3f> after, std::span<const uint32_t> point_of_vertex) {
    std::vector<Vec3f> turns(normals.size());
    std::vector<float> copies(normals.size());
    for (size_t v = 0; v < normals.size(); ++v) {
        turns[point_of_vertex[v]] += cross(before[v], after[v]);
        ++copies[point_of_vertex[v]];
    }
    std::vector<Vec3f> carried;
    for (size_t v = 0; v < normals.size(); ++v)
        carried.push_back(
            normalized(small_rotation(turns[point_of_vertex[v]] * (1 / copies[point_of_vertex[v]])) * normals[v]));
    return carried;
}

} // namespace

std::vector<uint32_t> key_frames(const Problem& problem, uint32_t every) {
    std::vector<uint32_t> keys;
    uint32_t frame = 0;
    for (const SourceClip& clip : problem.clips)
        for (size_t i = 0; i < clip.frames.size(); ++i, ++frame)
            if (i % every == 0 || i + 1 == clip.frames.size()) keys.push_back(frame);
    return keys;
}

std::vector<Vec3f> moved_rest(std::vector<Vec3f> rest, std::span<const Vec3f> offsets, const UnitSpace& space) {
    for (size_t v = 0; v < offsets.size(); ++v) rest[v] += offsets[v] * (1 / space.scale);
    return rest;
}

Mesh bind_mesh(const std::shared_ptr<const Lists>& faces, Decomposition& solved, const UnitSpace& space,
               std::vector<Vec3f> rest, std::span<const Vec3f> normals) {
    const std::vector<Vec3f> before = normals.empty() ? std::vector<Vec3f>() : unit_normals(*faces, rest);
    Mesh mesh{"", moved_rest(std::move(rest), solved.offsets, space), {}, faces, std::move(solved.skin), {}, {}, {}};
    mesh.normals = solved.normals.empty() ? unit_normals(*faces, mesh.positions) : std::move(solved.normals);
    if (!normals.empty()) mesh.normals = carried_normals(normals, before, mesh.normals, solved.point_of_vertex);
    for (Vec3f& normal : mesh.normals) // a vertex with no area around it; glTF wants a unit normal there too
        if (normal == Vec3f::zero()) normal = {0, 1, 0};
    return mesh;
}

std::vector<Vec3f> pivots_of(const Mesh& mesh, size_t bones) {
    std::vector<Vec3d> sums(bones);
    std::vector<double> masses(bones);
    for (size_t v = 0; v < mesh.positions.size(); ++v) {
        for (const auto [bone, weight] : mesh.skin[v]) {
            sums[bone] += as<double>(mesh.positions[v]) * double(weight * weight);
            masses[bone] += weight * weight;
        }
    }
    std::vector<Vec3f> pivots;
    for (size_t bone = 0; bone < bones; ++bone) pivots.push_back(as<float>(sums[bone] * ratio(1.0, masses[bone])));
    return pivots;
}

std::vector<std::vector<float>> key_times(const Problem& problem, uint32_t every) {
    std::vector<std::vector<float>> times(problem.clips.size());
    for (const uint32_t key : key_frames(problem, every)) {
        const auto [clip, frame] = problem.place_of(key);
        times[clip].push_back(float(double(frame) / problem.clips[clip].fps));
    }
    return times;
}

Baked assemble(const Problem& problem, Decomposition solved, const UnitSpace& space, std::vector<Vec3f> rest,
               std::span<const Vec3f> normals, const KeyOptions& options) {
    const size_t bones = solved.poses.bones();
    Mesh mesh = bind_mesh(problem.faces, solved, space, std::move(rest), normals);
    const std::vector<Vec3f> pivots = pivots_of(mesh, bones);
    const Vec3f root = length(space.rest_origin) * space.scale > far_from_origin ? space.rest_origin : Vec3f::zero();

    // The root is joint 0, and carries no vertex.
    std::vector<Node> nodes{{options.prefix + "_Root", -1, {as<double>(root)}}};
    for (size_t bone = 0; bone < bones; ++bone)
        nodes.push_back({bone_name(options.prefix, bone), 0, {as<double>(pivots[bone] - root)}});
    Baked baked{make_skeleton(std::move(nodes)), Pairing::in_order(problem), std::vector<uint8_t>(bones + 1, 1), {}};
    baked.keyed[0] = 0;
    for (uint32_t node = 0; node <= bones; ++node) {
        baked.binding.joints.push_back(node);
        baked.binding.inverse_binds.push_back(
            {Mat3<float>::diagonal(1), Vec3f::zero() - (node == 0 ? root : pivots[node - 1])});
        if (node > 0) baked.binding.joint_of_bone.push_back(node);
    }
    baked.add_own(std::move(mesh));

    const std::vector<std::vector<float>> times = key_times(problem, options.every);
    for (size_t c = 0, first = 0; c < problem.clips.size(); first += times[c++].size()) {
        Clip& clip = baked.model.clips.emplace_back(Clip{problem.clips[c].name, {}});
        std::vector<Trs> keys(times[c].size());
        for (uint32_t bone = 0; bone < bones; ++bone) {
            for (size_t i = 0; i < keys.size(); ++i) {
                const Affine<double> pose = space.unplace(solved.poses[bone][first + i], first + i);
                keys[i] = {pose * as<double>(pivots[bone]) - as<double>(root), to_quaternion(pose.linear)};
            }
            add_keys(clip, bone + 1, times[c], keys, {false, options.fps});
        }
    }
    return baked;
}

} // namespace bw
