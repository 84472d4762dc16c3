#pragma once

#include <string>
#include <vector>

#include "geometry/deformer.hpp"
#include "model/drivers.hpp"
#include "model/engines.hpp"

namespace bw {

/// Each in the order of its enum in the C API.
enum class TargetKind { poses, clips, sculpts };
enum class TwistAxis { automatic, y };
enum class Amounts { keyed, driven };

/// As the C API documents them, with defaults filled in and checked.
struct CorrectOptions {
    std::vector<std::string> clips; ///< empty for all
    std::vector<std::string> skip_joints;
    std::vector<std::string> skip_meshes;
    std::vector<uint32_t> skip_vertices;
    Engine engine = engines[0];
    uint32_t influences = 0; ///< zero to leave the skin as it is
    double fps = 30;
    double unit_mm = 1000;
    double sample_every_deg = 30;
    double skip_below_mm = 0;
    uint32_t every = 1;
    uint32_t mixed_poses = 0;
    uint32_t max_keys = 0; ///< zero for no limit
    bool auto_max_keys = false;
    bool twist = true;
    TwistAxis twist_axis = TwistAxis::automatic;
    Amounts amounts = Amounts::keyed;
    Deformer deformer{Deformer::Kind::delta_mush};
    TargetKind target_kind = TargetKind::poses;

    /// Whether the reference is known only on the frames of a target's clips.
    [[nodiscard]] bool has_paired_target() const { return target_kind != TargetKind::poses; }
};

} // namespace bw
