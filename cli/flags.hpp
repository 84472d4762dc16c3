// Flags that are made from the library's table of options, and the kinds of flag that are written by hand.
#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include <CLI/CLI.hpp>

#include "options.hpp"

namespace bw::cli {

/// A flag for each of the tool's own options, with the table's help, range and default. It leaves out the inputs, which
/// stand for files, and the options in `by_hand`.
void add_option_flags(CLI::App& app, Options& options, bw_tool tool, std::initializer_list<std::string_view> by_hand);

CLI::Option* add_option_flag(CLI::App& app, Options& options, const bw_option& option);

/// The flags that are added next are listed under this option's heading.
void list_beside(CLI::App& app, bw_tool tool, std::string_view option);

/// One of `words`, in any case. `set` gets its index.
CLI::Option* add_word(CLI::App& app, const std::string& flag, const std::vector<std::string>& words,
                      const std::function<void(size_t)>& set, const std::string& help);

template <class Value>
CLI::Option* add_choice(CLI::App& app, const std::string& flag, Value& value,
                        const std::vector<std::pair<std::string, Value>>& choices, const std::string& help) {
    std::vector<std::string> words(choices.size());
    std::ranges::transform(choices, words.begin(), [](const auto& choice) { return choice.first; });
    return add_word(
        app, flag, words, [choices, &value](size_t index) { value = choices[index].second; }, help);
}

/// In decimal, even with a leading zero.
CLI::Option* add_integer(CLI::App& app, const std::string& flag, const std::function<void(int64_t)>& set,
                         const std::string& help);

/// A number of bytes, with or without a unit.
CLI::Option* add_size(CLI::App& app, const std::string& flag, const std::function<void(double)>& set,
                      const std::string& help);

/// Names with commas between them. The flag may be repeated.
CLI::Option* add_names(CLI::App& app, const std::string& flag,
                       const std::function<void(const std::vector<std::string>&)>& set, const std::string& help);
CLI::Option* add_names(CLI::App& app, const std::string& flag, std::vector<std::string>& names,
                       const std::string& help);

/// A list of whole numbers, with commas between them.
CLI::Option* add_counts(CLI::App& app, const std::string& flag, std::vector<uint32_t>& counts, const std::string& help);

} // namespace bw::cli
