#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "backend/machine.hpp"
#include "core/progress.hpp"
#include "model/engines.hpp"
#include "skeleton/keyframe_options.hpp"

namespace bw {

enum class Quality { fast, normal, best };
enum class RestMode { automatic, solve, keep };
enum class SkeletonKind { automatic, free, chains };

/// As the C API documents them, once they are checked. capi/option_table.cpp has the ranges and the defaults.
struct SolveOptions {
    uint32_t bones = 16;
    uint32_t influences = 4;
    Engine engine = engines[0];
    Quality quality = Quality::normal;
    uint32_t iterations = 0;
    float smoothness = 1;
    RestMode rest = RestMode::automatic;
    std::optional<uint32_t> rest_frame{};
    double max_gap_mm = 0; ///< above zero, `bones` is the cap
    uint32_t detail_keys = 0;
    BoneScale bone_scale = BoneScale::none;
    SkeletonKind skeleton = SkeletonKind::automatic;
    bool springs = false;
    bool bones_given = true;       ///< else they are the default
    bool influences_given = false; ///< by their number, or by an engine
    bool of_shapes = false;        ///< each frame is a shape key

    [[nodiscard]] bool makes_chains() const { return springs || skeleton == SkeletonKind::chains; }
};

struct BakeOptions {
    SolveOptions solve;
    KeyframeOptions keyframes;
};

/// How many points the stages that visit all of them may take at once.
struct Batches {
    size_t loaded;   ///< at a time; no result depends on this
    size_t refitted; ///< in all, of those whose gaps stand out
};

} // namespace bw
