#pragma once

#include "model/drivers.hpp"
#include "model/model.hpp"
#include "solver/correctives/options.hpp"

namespace bw {

/// Refuses if the corrected character, with these animations and the amounts keyed in them, is over the memory limit.
void require_room_to_drive(const Model& corrected, const DriverTable& table, const Model& animations,
                           const CorrectOptions& options, uint64_t limit);

} // namespace bw
