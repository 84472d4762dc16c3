// Paths and poses in the kernels' layout: blocks of one frame for each SIMD lane.
#pragma once

#include "backend/backend.hpp"
#include "core/huge_pages.hpp"
#include "core/threads.hpp"
#include "cpu/kernels.hpp"

namespace bw::cpu {

using Floats = AlignedArray<float>;

struct Packing {
    size_t frames;
    size_t lanes;

    [[nodiscard]] size_t blocks() const { return (frames + lanes - 1) / lanes; }
    /// The floats that a value of `components` numbers takes, over all frames.
    [[nodiscard]] size_t floats(size_t components) const { return blocks() * components * lanes; }
    /// Where a frame's first number is among those; the next is `lanes` further.
    [[nodiscard]] size_t at(size_t frame, size_t components) const {
        return frame / lanes * components * lanes + frame % lanes;
    }
};

struct Paths {
    Floats positions;
    Floats normals; ///< only for points with stencils
};

/// Not initialised.
Paths room_for_paths(const Points& points, const Packing& packing);

Paths pack_paths(const Points& points, Frames& frames, const UnitSpace& space, const Kernels& kernels,
                 Threads& threads);

void pack_poses(const Poses& poses, const Packing& packing, float* packed);
void unpack_poses(const float* packed, const Packing& packing, Poses& poses);

/// Leaves the lanes past the last frame as they are.
void pack_amounts(const DetailAmounts& amounts, const Packing& packing, float* packed);
DetailAmounts unpack_amounts(const float* packed, const Packing& packing, size_t keys);

} // namespace bw::cpu
