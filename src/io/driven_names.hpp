// Which of a character's bones and shape keys its driver table drives, and which have lost their drivers.
#pragma once

#include <set>

#include "io/character.hpp"

namespace bw::io {

/// Null if the model has no table.
DriversHandle drivers_of(const bw_model* model);

/// The names of all the meshes' shape keys.
std::set<std::string> shapes_in(const bw_model* model);

std::vector<std::string> shapes_with_drivers(const bw_drivers* drivers);
std::vector<std::string> bones_with_drivers(const bw_model* model);

bool has_spring_bones(const bw_model* model);

/// Notes the bones that were saved with a driver which the model now lacks. If the model has a table, also notes the
/// correctives that are not in it.
void note_lost_drivers(const Character& character, const SourceOptions& options);

} // namespace bw::io
