// Weights that glTF forbids, but that exporters write and importers accept.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "bonewright/bonewright.h"

namespace bw::io {

/// A weight that is slightly below zero becomes zero. A vertex with no weight follows the first joint that it names, as
/// in Blender and three.js. Returns a phrase for each kind of change that it made.
std::vector<std::string> repair_skin(std::span<bw_influence> skin, size_t influences, size_t joints);

} // namespace bw::io
