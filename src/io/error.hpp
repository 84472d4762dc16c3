// What the readers and writers throw, for faults of their own and for the library's.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>

#include "bonewright/bonewright.h"
#include "core/text.hpp"

namespace bw::io {

struct Error : std::runtime_error {
    using std::runtime_error::runtime_error;
    explicit Error(const bw_error& error)
        : std::runtime_error(error.message), library_error(std::make_shared<const bw_error>(error)) {}

    /// Null unless the library raised it. It has the code and the arguments, and `what()` ends with its text.
    std::shared_ptr<const bw_error> library_error;
};

/// The user's files or options are at fault. The message names the cause.
struct BadInput : Error {
    using Error::Error;
};

/// Bad input that has been traced to its file.
struct BadFile : BadInput {
    BadFile(const std::string& file, const BadInput& cause) : BadInput(file + ": " + cause.what()) {
        library_error = cause.library_error;
    }
};

/// The job would need more memory than its limit allows.
struct OverMemoryLimit : Error {
    using Error::Error;
};

struct Cancelled : Error {
    Cancelled() : Error("cancelled") {}
};

template <class... Parts> void require(bool condition, const Parts&... message) {
    if (!condition) throw BadInput(text(message...));
}

/// Runs `body`, and puts the file's name before any complaint about the input that does not have one yet.
template <class Body> auto in_file(const std::string& file, const Body& body) {
    try {
        return body();
    } catch (const BadFile&) {
        throw;
    } catch (const BadInput& error) {
        throw BadFile(file, error);
    }
}

} // namespace bw::io
