#include "io/files/tokenizer.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#ifdef __APPLE__
#include <xlocale.h>
#endif

namespace bw::io {
namespace {

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\f' || letter == '\v'; }
bool ends_line(char letter) { return letter == '\n' || letter == '\r'; }

template <class Number> bool parse_whole(std::string_view word, Number& value) {
    if (word.starts_with('+')) word.remove_prefix(1);
#ifdef __APPLE__ // whose from_chars reads only integers
    if constexpr (std::is_floating_point_v<Number>) {
        const std::string own(word);
        char* stop = nullptr;
        value = strtod_l(own.c_str(), &stop, nullptr); // in the "C" locale, whichever the host has set
        return !own.empty() && stop == own.c_str() + own.size();
    } else
#endif
    {
        const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
        return error == std::errc() && end == word.data() + word.size();
    }
}

} // namespace

std::string_view as_utf8(std::string_view text) {
    require(!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF") &&
                text.substr(0, 2).find('\0') == std::string_view::npos,
            "it is UTF-16, or not text at all; save it as UTF-8");
    while (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    return text;
}

void Tokenizer::skip_line_end() {
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<size_t>(1, rest_.size()));
    ++line_;
}

void Tokenizer::skip_blanks() {
    while (!rest_.empty()) {
        const bool joins = rest_.size() > 1 && rest_[0] == '\\' && ends_line(rest_[1]);
        if (!joins && !is_blank(rest_[0])) return;
        rest_.remove_prefix(1);
        if (joins) skip_line_end();
    }
}

bool Tokenizer::line_ended() const { return rest_.empty() || ends_line(rest_[0]) || rest_[0] == '#'; }

std::string_view Tokenizer::after_line() {
    rest_.remove_prefix(size_t(std::ranges::find_if(rest_, ends_line) - rest_.begin()));
    skip_line_end();
    return rest_;
}

bool Tokenizer::next_line() {
    do {
        if (line_ == 0) line_ = 1;
        else after_line();
        skip_blanks();
    } while (line_ended() && !rest_.empty());
    return !rest_.empty();
}

std::string_view Tokenizer::word() {
    if (line_ended()) return {};
    const auto end = std::ranges::find_if(rest_, [](char letter) { return is_blank(letter) || ends_line(letter); });
    std::string_view found = rest_.substr(0, size_t(end - rest_.begin()));
    if (const size_t sign = found.find('#'); sign != std::string_view::npos && found[sign - 1] != '.')
        found = found.substr(0, sign);
    else if (found.size() > 1 && found.back() == '\\' && end != rest_.end() && ends_line(*end)) found.remove_suffix(1);
    rest_.remove_prefix(found.size());
    skip_blanks();
    return found;
}

std::string_view Tokenizer::remainder() {
    std::string_view found = rest_.substr(0, size_t(std::ranges::find_if(rest_, ends_line) - rest_.begin()));
    rest_.remove_prefix(found.size());
    while (!found.empty() && is_blank(found.back())) found.remove_suffix(1);
    return found;
}

double Tokenizer::number(std::string_view word) const {
    double value = 0;
    if (parse_whole(word, value)) return value;
    if (word.find("1.#") != std::string_view::npos) return NAN; // as Windows programs print it: -1.#IND
    require(!word.empty(), "a number is missing; is the file cut off?");
    require(false, in_quotes(word), " is not a number",
            word.find(',') == std::string_view::npos ? "" : "; export it with decimal points and no commas");
    return value;
}

int64_t Tokenizer::integer(std::string_view word) const {
    int64_t value = 0;
    if (parse_whole(word, value)) return value;
    require(!word.empty(), "a number is missing; is the file cut off?");
    require(false, in_quotes(word), " is not a whole number");
    return value;
}

std::string in_quotes(std::string_view word) {
    constexpr size_t longest = 40;
    std::string shown(word.substr(0, longest));
    std::ranges::replace_if(
        shown, [](char letter) { return uint8_t(letter) < ' ' || uint8_t(letter) > '~'; }, '?');
    return text('"', shown, word.size() > longest ? "..." : "", '"');
}

} // namespace bw::io
