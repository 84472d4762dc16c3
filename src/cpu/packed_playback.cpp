#include "cpu/packed_playback.hpp"

#include <array>
#include <bit>

namespace bw::cpu {
namespace {

void gather_weights(std::span<const Influence> slots, uint32_t first_joint, std::vector<JointWeight>& weights) {
    double sum = 0;
    for (const Influence& slot : slots) sum += slot.weight;
    const double scale = 1 / sum;
    for (const Influence& slot : slots)
        if (slot.weight != 0 || &slot == slots.data())
            weights.push_back({first_joint + slot.bone, slot.weight * scale});
}

} // namespace

PackedPlayback::PackedPlayback(const Playback& playback, size_t lanes) : playback_(playback), lanes_(lanes) {
    size_t vertices = 0;
    for (const uint32_t index : playback.meshes) {
        const Mesh& mesh = playback.model.meshes[index];
        parts_.push_back({mesh, uint32_t(vertices), uint32_t(joint_count_), uint32_t(shape_is_on_.size())});
        vertices += mesh.positions.size();
        joint_count_ += mesh.joints.size();
        shape_is_on_.resize(shape_is_on_.size() + mesh.shapes.size());
    }
}

void PackedPlayback::pose(size_t first_frame, size_t frames, Threads& threads) {
    const Packing packing{frames, lanes_};
    const size_t shapes = shape_is_on_.size();
    joints_.reserve(packing.floats(12 * joint_count_));
    amounts_.reserve(packing.floats(shapes));
    threads.each(packing.blocks(), 1, [&](size_t block) {
        ModelPose pose;
        for (size_t lane = 0, frame = block * lanes_; lane < lanes_; ++lane, ++frame) {
            if (frame < frames) pose = playback_.pose(first_frame + frame);
            store_pose(pose, block, lane);
        }
    });
    std::ranges::fill(shape_is_on_, 0);
    for (size_t i = 0; i < packing.floats(shapes); ++i)
        if (amounts_.data()[i] != 0) shape_is_on_[i / lanes_ % shapes] = 1;
}

void PackedPlayback::store_pose(const ModelPose& pose, size_t block, size_t lane) {
    const size_t half = lanes_ / 2;
    double* joint = joints_.data() + block * joint_count_ * 12 * lanes_ + lane / half * 12 * half + lane % half;
    size_t amount = block * shape_is_on_.size() * lanes_ + lane;
    for (const uint32_t mesh : playback_.meshes) {
        for (const Affine<double>& matrix : joint_matrices(playback_.model.meshes[mesh], pose)) {
            const auto numbers = std::bit_cast<std::array<double, 12>>(matrix);
            for (size_t i = 0; i < numbers.size(); ++i) joint[i * half] = numbers[i];
            joint += 12 * lanes_;
        }
        for (const double value : pose.amounts[mesh])
            amounts_.data()[std::exchange(amount, amount + lanes_)] = float(value);
    }
}

TileMesh PackedPlayback::gather(std::span<const uint32_t> vertices, TileMeshArrays& arrays) const {
    auto& [positions, normals, weight_starts, weights, offsets] = arrays;
    positions.resize(vertices.size());
    normals.resize(vertices.size());
    weight_starts.resize(vertices.size() + 1);
    weights.clear();
    offsets.clear();
    for (size_t first = 0, end = 0; first < vertices.size(); first = end) { // each rising run within one mesh
        const Part& part = *(std::ranges::upper_bound(parts_, vertices[first], {}, &Part::first_vertex) - 1);
        const Mesh& mesh = part.mesh;
        do {
            const size_t vertex = vertices[end] - part.first_vertex;
            positions[end] = mesh.positions[vertex];
            normals[end] = mesh.normals.empty() ? Vec3f::zero() : mesh.normals[vertex];
            gather_weights(mesh.skin[vertex], part.first_joint, weights);
            weight_starts[++end] = uint32_t(weights.size());
        } while (end < vertices.size() && vertices[end] > vertices[end - 1] &&
                 vertices[end] - part.first_vertex < mesh.positions.size());
        gather_shapes(part, vertices.first(end), first, arrays);
    }
    return {vertices.size(), positions.data(), normals.data(), weight_starts.data(),
            weights.data(),  offsets.data(),   offsets.size()};
}

/// Intersects the vertices from `first` on with each shape's. Both rise, so each list skips ahead to the other's next.
void PackedPlayback::gather_shapes(const Part& part, std::span<const uint32_t> vertices, size_t first,
                                   TileMeshArrays& arrays) const {
    for (uint32_t index = 0; index < part.mesh.shapes.size(); ++index) {
        if (shape_is_on_[part.first_shape + index] == 0) continue;
        const Shape& shape = part.mesh.shapes[index];
        auto wanted = vertices.begin() + ptrdiff_t(first);
        for (auto moved = shape.vertices.begin(); wanted != vertices.end() && moved != shape.vertices.end();) {
            if (*moved + part.first_vertex < *wanted) {
                moved = std::lower_bound(moved, shape.vertices.end(), *wanted - part.first_vertex);
            } else if (*moved + part.first_vertex > *wanted) {
                wanted = std::lower_bound(wanted, vertices.end(), *moved + part.first_vertex);
            } else {
                const auto i = size_t(moved++ - shape.vertices.begin());
                arrays.offsets.push_back({uint32_t(wanted++ - vertices.begin()), part.first_shape + index,
                                          shape.offsets[i],
                                          shape.normal_offsets.empty() ? Vec3f::zero() : shape.normal_offsets[i]});
            }
        }
    }
}

} // namespace bw::cpu
