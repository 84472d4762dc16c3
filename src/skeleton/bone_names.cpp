#include "skeleton/bone_names.hpp"

#include <cctype>
#include <iomanip>

#include "core/text.hpp"

namespace bw {
namespace {

std::string numbered(const std::string& prefix, size_t number) { return number == 0 ? prefix : text(prefix, number); }

const char* side_suffix(Side side) { return side == Side::left ? ".L" : side == Side::right ? ".R" : ""; }

bool remove_suffix(std::string_view& name, std::string_view suffix) {
    if (!name.ends_with(suffix)) return false;
    name.remove_suffix(suffix.size());
    return true;
}

bool remove_number(std::string_view& name) {
    const size_t digits = name.size() - (name.find_last_not_of("0123456789") + 1);
    name.remove_suffix(digits);
    return digits > 0;
}

bool is_letter_at(const std::string& name, size_t place) {
    return place < name.size() && std::isalpha(static_cast<unsigned char>(name[place])) != 0;
}

} // namespace

std::string root_name(const std::string& prefix) { return prefix + "_Root"; }

std::string bone_name(const std::string& prefix, size_t bone) {
    return text(prefix, "_", std::setfill('0'), std::setw(3), bone + 1);
}

std::string chain_name(const std::string& prefix, const Chain& chain) {
    return text(prefix, "_", chain.place, side_suffix(chain.side));
}

std::string chain_bone_name(const std::string& prefix, const Chain& chain, size_t bone) {
    const std::string step = bone < chain.bones() ? text(std::setfill('0'), std::setw(2), bone + 1) : "End";
    return text(prefix, "_", chain.place, "_", step, side_suffix(chain.side));
}

std::optional<ChainBoneName> parse_chain_bone_name(const std::string& name) {
    std::string_view rest = name;
    if (!remove_suffix(rest, side_suffix(Side::left))) remove_suffix(rest, side_suffix(Side::right));
    const bool is_end = remove_suffix(rest, "End");
    const auto remove_word = [&](const char* word) { return remove_suffix(rest, text("_", word)); };
    if (!(is_end || remove_number(rest)) || !remove_suffix(rest, "_") || !remove_number(rest) ||
        std::ranges::none_of(place_words, remove_word))
        return std::nullopt;
    return ChainBoneName{std::string(rest), is_end};
}

std::string name_on_the_right(std::string name) {
    for (const auto& [left, right] : {std::pair{"Left", "Right"}, {"left", "right"}, {"LEFT", "RIGHT"}})
        if (const size_t at = name.find(left); at != std::string::npos)
            return name.replace(at, std::string_view(left).size(), right);
    for (size_t at = 0; at < name.size(); ++at)
        if ((name[at] == 'L' || name[at] == 'l') && !is_letter_at(name, at - 1) && !is_letter_at(name, at + 1))
            name[at] = name[at] == 'L' ? 'R' : 'r';
    return name;
}

size_t free_prefix_number(const std::set<std::string>& taken, const std::string& prefix, size_t bones, bool with_root) {
    std::set<std::string> of_chains;
    for (const std::string& name : taken)
        if (const auto parsed = parse_chain_bone_name(name)) of_chains.insert(parsed->prefix);
    for (size_t number = 0;; number += number == 0 ? 2 : 1) {
        const std::string tried = numbered(prefix, number);
        size_t bone = 0;
        while (bone < bones && !taken.contains(bone_name(tried, bone))) ++bone;
        if (bone == bones && !of_chains.contains(tried) && !(with_root && taken.contains(root_name(tried))))
            return number;
    }
}

std::string free_prefix(const Model& model, const std::string& prefix, size_t bones) {
    std::set<std::string> taken;
    for (const Node& node : model.nodes) taken.insert(node.name);
    return numbered(prefix, free_prefix_number(taken, prefix, bones, false));
}

} // namespace bw
