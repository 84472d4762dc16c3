#include "skeleton/bone_names.hpp"

#include <iomanip>

#include "core/text.hpp"

namespace bw {
namespace {

std::string numbered(const std::string& prefix, size_t number) { return number == 0 ? prefix : text(prefix, number); }

} // namespace

std::string root_name(const std::string& prefix) { return prefix + "_Root"; }

std::string bone_name(const std::string& prefix, size_t bone) {
    return text(prefix, "_", std::setfill('0'), std::setw(3), bone + 1);
}

size_t free_prefix_number(const std::set<std::string>& taken, const std::string& prefix, size_t bones, bool with_root) {
    for (size_t number = 0;; number += number == 0 ? 2 : 1) {
        const std::string tried = numbered(prefix, number);
        size_t bone = 0;
        while (bone < bones && !taken.contains(bone_name(tried, bone))) ++bone;
        if (bone == bones && !(with_root && taken.contains(root_name(tried)))) return number;
    }
}

std::string free_prefix(const Model& model, const std::string& prefix, size_t bones) {
    std::set<std::string> taken;
    for (const Node& node : model.nodes) taken.insert(node.name);
    return numbered(prefix, free_prefix_number(taken, prefix, bones, false));
}

} // namespace bw
