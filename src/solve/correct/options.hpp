#pragma once

#include <string>
#include <vector>

#include "rig/drivers.hpp"
#include "solve/deform/deformer.hpp"

namespace bw {

/// As the C API documents them, with defaults filled in and checked.
struct CorrectOptions {
    std::vector<std::string> clips; ///< empty for all
    std::vector<std::string> skip_joints;
    double fps = 30;
    double unit_mm = 1000;
    double sample_angle = 30 * degree;
    double skip_below_mm = 0;
    uint32_t every = 1;
    uint32_t mixed_poses = 0;
    uint32_t max_keys = 0; ///< zero for no limit
    bool twist = true;
    bool twist_about_y = false;
    bool key_amounts = true;
    Deformer deformer{Deformer::Kind::delta_mush};
};

} // namespace bw
