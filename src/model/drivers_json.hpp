// The driver table as a file: docs/driver-table.md.
#pragma once

#include <string_view>

#include "model/drivers.hpp"

namespace bw {

std::string to_json(const DriverTable& table);
DriverTable drivers_from_json(std::string_view json);

} // namespace bw
