#include "core/message.hpp"

#include <algorithm>
#include <stdexcept>

namespace bw {
namespace {

/// Takes the pattern's text up to `end` off it, and that character too.
std::string_view take_until(std::string_view& pattern, char end) {
    const std::string_view taken = pattern.substr(0, pattern.find(end));
    pattern.remove_prefix(std::min(taken.size() + 1, pattern.size()));
    return taken;
}

/// `pattern` begins after the bracket of `[words](option=value)`.
Message take_option(std::string_view& pattern) {
    const std::string_view words = take_until(pattern, ']');
    take_until(pattern, '(');
    std::string_view value = take_until(pattern, ')');
    const std::string_view option = take_until(value, '=');
    return option_phrase(std::string(words), std::string(option), std::string(value));
}

} // namespace

void MessageValue::append_to(Message& message, std::string_view name) const {
    const size_t start = message.text.size();
    message.text += words_;
    if (!name.empty()) message.arguments.push_back({type_, std::string(name), start, message.text.size(), {}, number_});
    for (Argument argument : nested_) {
        argument.start += start;
        argument.end += start;
        message.arguments.push_back(std::move(argument));
    }
}

Message format_message(const char* code, std::string_view pattern, std::initializer_list<MessageValue> values) {
    Message formatted{code, {}, {}};
    const MessageValue* value = values.begin();
    while (!pattern.empty()) {
        const char letter = pattern.front();
        pattern.remove_prefix(1);
        if (letter == '[') MessageValue(take_option(pattern)).append_to(formatted, {});
        else if (letter != '{') formatted.text += letter;
        else if (value != values.end()) (value++)->append_to(formatted, take_until(pattern, '}'));
        else throw std::logic_error(text("the message ", code, " lacks a value"));
    }
    return formatted;
}

Message option_phrase(std::string words, std::string option, std::string value) {
    Message result{"", std::move(words), {}};
    result.arguments.push_back({Argument::Type::option, std::move(option), 0, result.text.size(), std::move(value)});
    return result;
}

} // namespace bw
