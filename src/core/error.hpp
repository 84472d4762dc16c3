// The library's exceptions. The C API turns each kind into a status.
#pragma once

#include <exception>
#include <memory>
#include <string>

#include "core/message.hpp"

namespace bw {

class Error : public std::exception {
public:
    explicit Error(Message cause) : message_(std::make_shared<const Message>(std::move(cause))) {}

    [[nodiscard]] const Message& message() const { return *message_; }
    [[nodiscard]] const char* what() const noexcept override { return message_->text.c_str(); }

private:
    std::shared_ptr<const Message> message_; ///< shared, so that copying an exception cannot fail
};

/// The caller's data or options are at fault.
struct BadInput : Error {
    using Error::Error;
};

/// The job would need more memory than its limit allows.
struct OverMemoryLimit : Error {
    using Error::Error;
};

/// The device that was asked for cannot be used.
struct Unavailable : Error {
    explicit Unavailable(std::string reason) : Error(Message{"device_unavailable", std::move(reason), {}}) {}
};

struct Cancelled : Error {
    Cancelled() : Error(Message{"cancelled", "cancelled", {}}) {}
};

/// Throws `BadInput`, with a code and a pattern as core/message.hpp describes them.
template <class... Values> [[noreturn]] void refuse(const char* code, const char* pattern, const Values&... values) {
    throw BadInput(message(code, pattern, values...));
}

template <class... Values>
void require(bool condition, const char* code, const char* pattern, const Values&... values) {
    if (!condition) refuse(code, pattern, values...);
}

} // namespace bw
