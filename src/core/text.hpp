#pragma once

#include <functional>
#include <locale>
#include <sstream>
#include <string>

namespace bw {

/// Its arguments, written one after another, the same in every locale.
template <class... Parts> std::string text(const Parts&... parts) {
    std::ostringstream out;
    out.exceptions(std::ios::badbit); // or running out of memory would only cut the text short
    out.imbue(std::locale::classic());
    (out << ... << parts);
    return out.str();
}

/// Names with commas between them, or "none".
template <class Items, class Name = std::identity> std::string listed(const Items& items, Name name = {}) {
    std::string list;
    for (const auto& item : items) list += text(list.empty() ? "" : ", ", std::invoke(name, item));
    return list.empty() ? "none" : list;
}

} // namespace bw
