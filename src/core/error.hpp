#pragma once

#include <stdexcept>
#include <string>

#include "core/text.hpp"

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

template <class... Parts> void require(bool condition, const Parts&... message) {
    if (!condition) throw BadInput(text(message...));
}

} // namespace bw
