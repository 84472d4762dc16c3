// The names of new bones: PREFIX_Root, PREFIX_001, PREFIX_002 and so on, or in a chain PREFIX_Front1_01.L.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>

#include "model/model.hpp"
#include "skeleton/chain.hpp"

namespace bw {

std::string root_name(const std::string& prefix);

/// `bone` counts from zero.
std::string bone_name(const std::string& prefix, size_t bone);

/// The words that a chain's place begins with. A number follows.
inline constexpr std::array place_words{"Front", "Back", "Left", "Right", "Top", "Bottom", "Side", "Middle"};

std::string chain_name(const std::string& prefix, const Chain& chain);

/// `bone` counts from zero. The one after the last is the end node.
std::string chain_bone_name(const std::string& prefix, const Chain& chain, size_t bone);

struct ChainBoneName {
    std::string prefix;
    bool is_end;
};

/// Empty if no chain's node would have that name.
std::optional<ChainBoneName> parse_chain_bone_name(const std::string& name);

/// With "Right" for "Left", or "R" for an "L" that stands alone, in either case. Any other name stays as it is.
std::string name_on_the_right(std::string name);

/// The lowest number, from 2, that must be added to the prefix so that none of the names is taken, and no chain has it.
/// Zero if the prefix is free as it is.
size_t free_prefix_number(const std::set<std::string>& taken, const std::string& prefix, size_t bones, bool with_root);

/// The prefix for that many more bones in a model, with such a number if it needs one.
std::string free_prefix(const Model& model, const std::string& prefix, size_t bones);

} // namespace bw
