#pragma once

#include <functional>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

namespace bw {

/// The caller's data or options are at fault. The message names the cause.
struct BadInput : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The job would need more memory than its limit allows.
struct OverMemoryLimit : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The device that was asked for cannot be used.
struct Unavailable : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Cancelled : std::runtime_error {
    Cancelled() : std::runtime_error("cancelled") {}
};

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

template <class... Parts> void require(bool condition, const Parts&... message) {
    if (!condition) throw BadInput(text(message...));
}

} // namespace bw
