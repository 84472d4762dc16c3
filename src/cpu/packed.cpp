#include "cpu/packed.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace bw::cpu {
namespace {

constexpr size_t paths_per_task = 64;

using PoseNumbers = std::array<float, 12>;

/// The frames of a group that fall in one block.
struct BlockPart {
    size_t block;
    size_t first_lane;
    size_t end_lane;
    std::array<const Vec3f*, max_lanes> positions;
    std::array<Vec3f, max_lanes> origins;
    float scale;
};

std::vector<BlockPart> block_parts(const FrameGroup& group, const UnitSpace& space, size_t lanes) {
    std::vector<BlockPart> parts;
    for (size_t i = 0; i < group.positions.size(); ++i) {
        const size_t frame = group.first + i, lane = frame % lanes;
        if (i == 0 || lane == 0) parts.push_back({frame / lanes, lane, lane, {}, {}, space.scale});
        parts.back().positions[lane] = group.positions[i];
        parts.back().origins[lane] = space.origins[frame];
        ++parts.back().end_lane;
    }
    return parts;
}

/// Writes the part's lanes of a block, and zeros in those after them.
void pack_vertex(const BlockPart& part, uint32_t vertex, size_t lanes, float* __restrict block) {
    for (size_t lane = part.first_lane; lane < part.end_lane; ++lane) {
        const Vec3f position = (part.positions[lane][vertex] - part.origins[lane]) * part.scale;
        block[lane] = position.x;
        block[lanes + lane] = position.y;
        block[2 * lanes + lane] = position.z;
    }
    for (size_t lane = part.end_lane; lane < lanes; ++lane)
        block[lane] = block[lanes + lane] = block[2 * lanes + lane] = 0;
}

void pack_normal(const BlockPart& part, const NormalStencil& stencil, const Kernels& kernels, float* block) {
    const size_t lanes = kernels.lanes;
    alignas(max_lanes * sizeof(float)) float corners[4][3 * max_lanes];
    if (part.first_lane > 0) std::fill_n(&corners[0][0], sizeof(corners) / sizeof(float), 0.0F);
    for (size_t i = 0; i < 3; ++i) pack_vertex(part, stencil[i], lanes, corners[i]);

    float* normals = part.first_lane == 0 ? block : corners[3];
    kernels.triangle_normals(corners[0], corners[1], corners[2], normals);
    if (normals != block) // an earlier group filled the first lanes, where these normals are zero
        for (size_t i = 0; i < 3 * lanes; ++i) block[i] += normals[i];
}

} // namespace

void Floats::reserve(size_t count) {
    if (count <= capacity_) return;
    data_.reset();
    capacity_ = 0;
    data_.reset(static_cast<float*>(::operator new(count * sizeof(float), alignment)));
    capacity_ = count;
}

Paths room_for_paths(const Points& points, const Packing& packing) {
    const size_t floats = (points.size() + path_tile - 1) / path_tile * path_tile * packing.floats(3);
    Paths paths;
    paths.positions.reserve(floats);
    paths.normals.reserve(points.stencils.empty() ? 0 : floats);
    return paths;
}

Paths pack_paths(const Points& points, Frames& frames, const UnitSpace& space, const Kernels& kernels,
                 Threads& threads) {
    const size_t lanes = kernels.lanes;
    const Packing packing{frames.size(), lanes};
    const size_t blocks = packing.blocks();
    Paths paths = room_for_paths(points, packing);

    frames.for_each_group([&](const FrameGroup& group) {
        const std::vector<BlockPart> parts = block_parts(group, space, lanes);
        threads.tiles(points.size(), paths_per_task, [&](size_t begin, size_t end, unsigned) {
            for (const BlockPart& part : parts) {
                for (size_t point = begin; point < end; ++point) {
                    const size_t at = path_index(point, part.block, blocks) * 3 * lanes;
                    pack_vertex(part, points.vertices[point], lanes, paths.positions.data() + at);
                    if (!points.stencils.empty())
                        pack_normal(part, points.stencils[point], kernels, paths.normals.data() + at);
                }
            }
        });
    });
    return paths;
}

void pack_poses(const Poses& poses, const Packing& packing, float* packed) {
    std::fill_n(packed, poses.bones() * packing.floats(12), 0.0F);
    for (size_t frame = 0; frame < poses.frames; ++frame) {
        float* out = packed + packing.at(frame, 12);
        for (size_t bone = 0; bone < poses.bones(); ++bone, out += packing.floats(12)) {
            const auto numbers = std::bit_cast<PoseNumbers>(poses[bone][frame]);
            for (size_t i = 0; i < numbers.size(); ++i) out[i * packing.lanes] = numbers[i];
        }
    }
}

void unpack_poses(const float* packed, const Packing& packing, Poses& poses) {
    for (size_t frame = 0; frame < poses.frames; ++frame) {
        const float* in = packed + packing.at(frame, 12);
        for (size_t bone = 0; bone < poses.bones(); ++bone, in += packing.floats(12)) {
            PoseNumbers numbers;
            for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = in[i * packing.lanes];
            poses[bone][frame] = std::bit_cast<Affine<float>>(numbers);
        }
    }
}

void pack_amounts(const DetailAmounts& amounts, const Packing& packing, float* packed) {
    for (size_t key = 0; key < amounts.keys; ++key)
        for (size_t frame = 0; frame < packing.frames; ++frame)
            packed[packing.at(frame, amounts.keys) + key * packing.lanes] = amounts[key][frame];
}

DetailAmounts unpack_amounts(const float* packed, const Packing& packing, size_t keys) {
    DetailAmounts amounts{keys, packing.frames, std::vector<float>(keys * packing.frames)};
    for (size_t key = 0; key < keys; ++key)
        for (size_t frame = 0; frame < packing.frames; ++frame)
            amounts[key][frame] = packed[packing.at(frame, keys) + key * packing.lanes];
    return amounts;
}

} // namespace bw::cpu
