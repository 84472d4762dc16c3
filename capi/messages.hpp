// How a message's code and arguments reach a host.
#pragma once

#include <span>
#include <string_view>

#include "bonewright/bonewright.h"
#include "core/message.hpp"

namespace bw::capi {

/// As much as fits, with a zero after it. Returns its length.
size_t write_text(std::string_view words, std::span<char> out) noexcept;

/// Takes no memory, since it also reports that there is none.
void write_error(const char* code, std::string_view words, std::span<const Argument> arguments,
                 bw_error& error) noexcept;

/// It points into the message.
bw_message view_of(const Message& note);

} // namespace bw::capi
