#include "cpu/packed.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace bw::cpu {
namespace {

constexpr size_t paths_per_task = 8 * path_tile;

using PoseNumbers = std::array<float, 12>;

/// The frames of a group that fall in one block.
struct BlockPart {
    size_t block;
    size_t first_lane;
    size_t end_lane;
    FrameBlock frames;
    float origins[3][max_lanes];
};

std::vector<BlockPart> block_parts(const FrameGroup& group, size_t vertices, const UnitSpace& space, size_t lanes) {
    std::vector<BlockPart> parts;
    for (size_t i = 0; i < group.positions.size(); ++i) {
        const size_t frame = group.first + i, lane = frame % lanes;
        if (i == 0 || lane == 0) {
            parts.push_back({frame / lanes, lane, lane, {{}, vertices}, {}});
            std::ranges::fill(parts.back().frames.positions, group.positions[i]);
        }
        BlockPart& part = parts.back();
        part.frames.positions[lane] = group.positions[i];
        part.origins[0][lane] = space.origins[frame].x;
        part.origins[1][lane] = space.origins[frame].y;
        part.origins[2][lane] = space.origins[frame].z;
        ++part.end_lane;
    }
    return parts;
}

} // namespace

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
    const bool with_normals = !points.stencils.empty();
    Paths paths = room_for_paths(points, packing);

    frames.for_each_group([&](const FrameGroup& group) {
        const std::vector<BlockPart> parts = block_parts(group, frames.vertices(), space, lanes);
        threads.tiles(points.size(), paths_per_task, [&](size_t begin, size_t end, unsigned) {
            for (const BlockPart& part : parts) {
                for (size_t point = begin; point < end; point += path_tile) {
                    const size_t at = path_index(point, part.block, blocks) * 3 * lanes;
                    kernels.pack_paths({part.frames, part.origins, space.scale, part.first_lane, part.end_lane,
                                        &points.vertices[point], with_normals ? points.stencils[point].data() : nullptr,
                                        std::min(path_tile, end - point), paths.positions.data() + at,
                                        with_normals ? paths.normals.data() + at : nullptr});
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
