// bw_error can never grow, and the library has no global state. So an error's details are kept in its own buffer, after
// the zero that ends its text:
//
//   text 0   details_mark   code 0   the count of arguments, as a byte   and for each:  PackedArgument  name 0  value 0
#include "messages.hpp"

#include <algorithm>
#include <cstring>

#include "boundary.hpp"

namespace bw::capi {
namespace {

constexpr char details_mark = '\x1e';

/// The details may take this much, and the text has the rest.
constexpr size_t most_detail_bytes = 512;

struct PackedArgument {
    double number;
    uint16_t start, end;
    bw_argument_type type;
};

size_t packed_size(const Argument& argument) {
    return sizeof(PackedArgument) + argument.name.size() + argument.value.size() + 2;
}

/// Takes fields off the front of a buffer, and never goes past its end, whatever it holds.
struct DetailReader {
    std::string_view left;
    bool failed = false;

    const char* take_bytes(size_t count) {
        static constexpr char zeros[sizeof(PackedArgument)]{};
        failed = failed || count > left.size();
        if (failed) return zeros;
        const char* taken = left.data();
        left.remove_prefix(count);
        return taken;
    }

    const char* take_text() { return take_bytes(std::min(left.find('\0'), left.size()) + 1); }
};

} // namespace

size_t write_text(std::string_view words, std::span<char> out) noexcept {
    size_t length = std::min(words.size(), out.size() - 1);
    while (length > 0 && length < words.size() && (words[length] & 0xC0) == 0x80) --length; // keep UTF-8 whole
    std::copy_n(words.begin(), length, out.begin());
    out[length] = '\0';
    return length;
}

void write_error(const char* code, std::string_view words, std::span<const Argument> arguments,
                 bw_error& error) noexcept {
    size_t count = 0, detail_bytes = std::strlen(code) + 3;
    while (count < std::min<size_t>(arguments.size(), BW_MAX_ARGUMENTS) &&
           detail_bytes + packed_size(arguments[count]) <= most_detail_bytes)
        detail_bytes += packed_size(arguments[count++]);

    const size_t length = write_text(words, {error.message, sizeof error.message - detail_bytes});
    char* out = error.message + length + 1;
    const auto put = [&](const void* bytes, size_t size) {
        out = std::copy_n(static_cast<const char*>(bytes), size, out);
    };
    *out++ = details_mark;
    put(code, std::strlen(code) + 1);
    *out++ = char(count);
    for (const auto& [type, name, start, end, value, number] : arguments.first(count)) {
        const PackedArgument packed{number, uint16_t(std::min(start, length)), uint16_t(std::min(end, length)),
                                    bw_argument_type(type)};
        put(&packed, sizeof packed);
        put(name.c_str(), name.size() + 1);
        put(value.c_str(), value.size() + 1);
    }
}

bw_message view_of(const Message& note) {
    bw_message view{0, note.code, note.text.c_str(), std::min<size_t>(note.arguments.size(), BW_MAX_ARGUMENTS), {}};
    for (size_t i = 0; i < view.argument_count; ++i) {
        const auto& [type, name, start, end, value, number] = note.arguments[i];
        view.arguments[i] = {bw_argument_type(type), uint32_t(start), uint32_t(end), 0,
                             name.c_str(),           value.c_str(),   number};
    }
    return view;
}

} // namespace bw::capi

int32_t bw_error_get_message(const bw_error* error, bw_message* message) {
    using namespace bw::capi;
    if (error == nullptr || error->message[0] == '\0' || message == nullptr ||
        !bw::is_struct_size(message->struct_size))
        return 0;

    DetailReader reader{{error->message, sizeof error->message}};
    bw_message read{};
    read.text = reader.take_text();
    if (*reader.take_bytes(1) != details_mark) return 0;
    read.code = reader.take_text();
    read.argument_count = uint8_t(*reader.take_bytes(1));
    if (read.argument_count > BW_MAX_ARGUMENTS) return 0;
    for (bw_argument& argument : std::span(read.arguments, read.argument_count)) {
        PackedArgument packed{};
        std::memcpy(&packed, reader.take_bytes(sizeof packed), sizeof packed);
        if (packed.start > packed.end || packed.end > std::strlen(read.text)) return 0;
        argument = {packed.type, packed.start, packed.end, 0, reader.take_text(), reader.take_text(), packed.number};
    }
    if (reader.failed) return 0;
    bw::fill_struct(message, message->struct_size, read);
    return 1;
}
