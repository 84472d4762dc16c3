// The arguments of each kernel. The library fills these in, and kernels/ has a function `run` for each.
//
// A task runs either one thread for each *item*, or, if it has `per_block`, one thread block for each unit of work. Its
// comment says what the items or the blocks are.
#pragma once

#include <tuple>

#include "cuda/tasks/fit.hpp"
#include "cuda/tasks/mesh.hpp"
#include "cuda/tasks/report.hpp"

namespace bw::cuda {

using Tasks =
    std::tuple<GatherPaths, Upsample, SingleErrors, SolveWeights<8>, SolveWeights<12>, SolveWeights<16>, SolveRest,
               SumBoneMasses, SumCouplings, FillSkinningMatrix, WeighGaps, FitRigid, BuildSystems, MoveBones,
               SolveDetailOffsets, SubtractDetail, SumDetailAmounts, BoundFrames, ProjectTrajectories, FlagSeparating,
               SplitFaces, KeySides, KeyTriangles, SplitKeys, UnitNormals, SumRestNormals, FindMissed, SumMissed,
               OfferBone, NormalizeWeights, RadixHistogram, RadixSelect, PlayVertices, CompareFacets, SumFigures,
               KeepWorst, TrackEdgeLengths, SumEdgeLengths, FindStretch>;

template <class Task, uint32_t place = 0> constexpr uint32_t kernel_of() {
    if constexpr (std::is_same_v<Task, std::tuple_element_t<place, Tasks>>) return place;
    else return kernel_of<Task, place + 1>();
}

} // namespace bw::cuda
