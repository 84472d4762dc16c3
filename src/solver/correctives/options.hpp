#pragma once

#include <string>
#include <vector>

#include "geometry/deformer.hpp"
#include "model/drivers.hpp"

namespace bw {

/// Both in the order of their enums in the C API.
enum class TwistAxis { automatic, y };
enum class Amounts { keyed, driven };

/// As the C API documents them, with defaults filled in and checked.
struct CorrectOptions {
    std::vector<std::string> clips; ///< empty for all
    std::vector<std::string> skip_joints;
    double fps = 30;
    double unit_mm = 1000;
    double sample_every_deg = 30;
    double skip_below_mm = 0;
    uint32_t every = 1;
    uint32_t mixed_poses = 0;
    uint32_t max_keys = 0; ///< zero for no limit
    bool twist = true;
    TwistAxis twist_axis = TwistAxis::automatic;
    Amounts amounts = Amounts::keyed;
    Deformer deformer{Deformer::Kind::delta_mush};
};

} // namespace bw
