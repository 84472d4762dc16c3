// The kinds of flag that the commands share.
#pragma once

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include <CLI/CLI.hpp>

#include "arguments.hpp"

namespace bw::cli {

template <class Value> using Choices = std::vector<std::pair<std::string, Value>>;

template <class Value>
void add_choice(CLI::App& app, const std::string& flag, Value& value, const Choices<Value>& choices,
                const std::string& help) {
    std::string names;
    for (const auto& choice : choices) names += (names.empty() ? "" : "|") + choice.first;
    const auto choose = [=, &value](const std::string& word) {
        const auto found = std::ranges::find(choices, CLI::detail::to_lower(word), &Choices<Value>::value_type::first);
        require(found != choices.end(), flag, " is \"", word, "\"; it must be one of ", names);
        value = found->second;
    };
    app.add_option_function<std::string>(flag, choose, help)->type_name(names);
}

/// In decimal, and as a rule from one: to the library, zero would mean its default.
template <class Number>
void add_count(CLI::App& app, const std::string& flag, Number& value, const std::string& help, unsigned least = 1) {
    const auto parse = [=, &value](const std::string& word) {
        const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
        require(error == std::errc() && *end == '\0' && std::cmp_greater_equal(value, least), flag, " is \"", word,
                "\"; it must be a whole number from ", least);
    };
    app.add_option_function<std::string>(flag, parse, help)->type_name("N");
}

/// A number of bytes, with or without a unit.
template <class Size>
void add_size(CLI::App& app, const std::string& flag, Size& value, const std::string& help, double least = 1) {
    std::map<std::string, double> units{{"b", 1}};
    double bytes = 1;
    for (const std::string letter : {"k", "m", "g", "t"})
        units[letter] = units[letter + "b"] = units[letter + "ib"] = bytes *= 1024;
    const auto set = [=, &value](double size) {
        require(size >= least && size<1e19, flag, " must be a size", least> 0 ? " above zero" : "",
                ", such as 20M or 3G");
        value = uint64_t(size);
    };
    app.add_option_function<double>(flag, set, help)
        ->transform(CLI::AsNumberWithUnit(units).description(""))
        ->type_name("SIZE");
}

inline void add_names(CLI::App& app, const std::string& flag, std::vector<std::string>& names,
                      const std::string& help) {
    app.add_option(flag, names, help)->delimiter(',')->allow_extra_args(false)->type_name("A,B");
}

} // namespace bw::cli
