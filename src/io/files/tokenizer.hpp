// Text files as lines of words, read the same in every locale.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/error.hpp"

namespace bw::io {

/// Without a byte order mark. Text in UTF-16 is bad input.
std::string_view as_utf8(std::string_view text);

/// Lines end in LF, CRLF or CR. A backslash before the end joins two, and a # ends one, unless it follows a point.
class Tokenizer {
public:
    explicit Tokenizer(std::string_view text) : rest_(as_utf8(text)) {}

    /// Goes to the next line that has a word; call it before the first too. Returns false at the end of the text.
    bool next_line();
    /// Empty at the end of the line.
    std::string_view word();
    /// All that is left of the line, as for a name with spaces in it.
    std::string_view remainder();
    /// What follows this line.
    std::string_view after_line();
    [[nodiscard]] bool line_ended() const;

    [[nodiscard]] double number(std::string_view word) const;
    [[nodiscard]] int64_t integer(std::string_view word) const;

    /// As `io::require`, with the line's number.
    template <class... Parts> void require(bool condition, const Parts&... message) const {
        if (!condition) throw BadInput(text("line ", line_, ": ", message...));
    }

private:
    void skip_blanks();
    void skip_line_end();

    std::string_view rest_;
    size_t line_ = 0;
};

/// A word from a file, made safe for a message: in quotes, cut short, and without control characters.
std::string in_quotes(std::string_view word);

} // namespace bw::io
