// Errors and notes, each with a code and arguments beside its text. docs/messages.md lists the codes.
//
// The text is made from a pattern, in which
//   {name}                  is the next value, recorded as the argument `name`;
//   {}                      is the next value, with no record but for the arguments of a `phrase`;
//   [words](option)         are words that speak of an option, so that a host can add its own name for it;
//   [words](option=value)   speak of one value of it.
// A pattern is always a literal. A user's text is only ever a value, and is never parsed.
#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.hpp"

namespace bw {

struct Argument {
    /// In the order of `bw_argument_type`.
    enum class Type { text, number, option };

    Type type;
    std::string name;
    size_t start, end; ///< in the message's text
    std::string value; ///< of an option
    double number = 0;
};

struct Message {
    const char* code = "";
    std::string text;
    std::vector<Argument> arguments;
};

using Notes = std::vector<Message>;

/// What fills one `{}` of a pattern.
class MessageValue {
public:
    MessageValue(const char* words) : words_(words) {}
    MessageValue(std::string words) : words_(std::move(words)) {}
    MessageValue(Message phrase) : words_(std::move(phrase.text)), nested_(std::move(phrase.arguments)) {}
    template <class Number>
    requires std::is_arithmetic_v<Number> MessageValue(Number number) : MessageValue(double(number), text(number)) {}
    /// A number that is written in a way of its own, such as rounded or with its unit.
    MessageValue(double number, std::string words)
        : type_(Argument::Type::number), words_(std::move(words)), number_(number) {}

    void append_to(Message& message, std::string_view name) const;

private:
    Argument::Type type_ = Argument::Type::text;
    std::string words_;
    double number_ = 0;
    std::vector<Argument> nested_;
};

Message format_message(const char* code, std::string_view pattern, std::initializer_list<MessageValue> values);

template <class... Values> Message message(const char* code, const char* pattern, const Values&... values) {
    return format_message(code, pattern, {MessageValue(values)...});
}

/// A part of a sentence, to be a value of another pattern.
template <class... Values> Message phrase(const char* pattern, const Values&... values) {
    return message("", pattern, values...);
}

/// The phrase `[words](option=value)`, where those are not known until run time.
Message option_phrase(std::string words, std::string option, std::string value = {});

} // namespace bw
