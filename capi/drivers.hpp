// The handle of a driver table.
#pragma once

#include "boundary.hpp"
#include "model/drivers.hpp"

namespace bw::capi {

/// The lists that a `bw_bone_driver` points to. The names themselves are in the table.
struct BoneDriverLists {
    const char* name;
    std::vector<const char*> inputs{}, outputs{}, simulated{}, detail_keys{};
    std::vector<size_t> input_nodes{}, output_nodes{};
    std::vector<bw_spring_joint> springs{};
    std::vector<bw_spring_collider> spring_colliders{};
};

} // namespace bw::capi

struct bw_drivers {
    explicit bw_drivers(bw::DriverTable from);

    bw::DriverTable table;
    std::string json;
    std::vector<bw::capi::BoneDriverLists> garments, helpers;
};

namespace bw::capi {

inline const DriverTable& table_of(const bw_drivers* drivers) { return needed(drivers, "drivers").table; }

} // namespace bw::capi
