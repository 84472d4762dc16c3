// The names of new bones: PREFIX_Root, PREFIX_001, PREFIX_002 and so on.
#pragma once

#include <set>
#include <string>

#include "model/model.hpp"

namespace bw {

std::string root_name(const std::string& prefix);

/// `bone` counts from zero.
std::string bone_name(const std::string& prefix, size_t bone);

/// The lowest number, from 2, that must be added to the prefix so that none of the names is taken. Zero if the prefix
/// is free as it is.
size_t free_prefix_number(const std::set<std::string>& taken, const std::string& prefix, size_t bones, bool with_root);

/// The prefix for that many more bones in a model, with such a number if it needs one.
std::string free_prefix(const Model& model, const std::string& prefix, size_t bones);

} // namespace bw
