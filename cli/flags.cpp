#include "flags.hpp"

#include <charconv>
#include <cmath>
#include <map>

#include "flag_names.hpp"

namespace bw::cli {
namespace {

template <class Number>
Number whole_number(const std::string& flag, const std::string& word, const char* or_else = "") {
    Number value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    require(error == std::errc() && *end == '\0', flag, " is \"", word, "\"; it must be a whole number",
            std::is_signed_v<Number> ? "" : ", from zero up", or_else);
    return value;
}

bool zero_is_off(const bw_option& option) {
    return option.type == BW_OPTION_NUMBER && option.default_number == 0 && option.default_help != text(0);
}

/// For the help, such as " (1 to 12)". A limit that only guards against overflow is left out.
std::string range_text(const bw_option& option) {
    constexpr double huge = 1e6;
    if (option.most < huge)
        return zero_is_off(option) ? text(" (up to ", option.most, ")")
                                   : text(" (", option.least, " to ", option.most, ")");
    return option.least > 0 ? text(" (", option.least, " or more)") : "";
}

/// The library reads some values as "off" or "automatic". Someone who types `--max-gap 0` does not mean that.
void refuse_placeholder(const bw_option& option, const std::string& flag, double value) {
    if (value != option.default_number) return;
    require(value >= option.least, flag, " is ", value, "; it must be at least ", option.least);
    require(!zero_is_off(option), flag, " is 0; it must be above zero");
}

CLI::Option* add_number_flag(CLI::App& app, Options& options, const bw_option& option, const std::string& flag) {
    const auto set = [option, flag, &options](auto value) {
        refuse_placeholder(option, flag, double(value));
        options.set_number(option.name, double(value));
    };
    const std::string unit = option.unit;
    const std::string help =
        text(option.help, unit == "bytes" ? "" : range_text(option), " [", option.default_help, "]");
    if (unit == "bytes") return add_size(app, flag, set, help);
    if (option.can_be_auto != 0) {
        const auto parse = [=, name = option.name, &options](const std::string& word) {
            if (CLI::detail::to_lower(word) == "auto") options.set_text(name, "auto");
            else set(whole_number<int64_t>(flag, word, ", or auto"));
        };
        return app.add_option_function<std::string>(flag, parse, help)->type_name("N|auto");
    }
    if (option.type == BW_OPTION_INTEGER) return add_integer(app, flag, set, help);
    std::string value_name = unit.empty() ? "X" : unit;
    for (char& letter : value_name) letter = std::toupper(letter, std::locale::classic());
    return app.add_option_function<double>(flag, set, help)->type_name(value_name);
}

CLI::Option* add_flag_of_type(CLI::App& app, Options& options, const bw_option& option, const std::string& flag) {
    const std::string help = text(option.help, " [", option.default_help, "]");
    const char* name = option.name;
    switch (option.type) {
    case BW_OPTION_SWITCH: {
        const bool on_by_default = option.default_number != 0;
        const auto set = [=, &options] { options.set_number(name, on_by_default ? 0 : 1); };
        return app.add_flag_callback(flag, set, text(on_by_default ? "Turn off this default: " : "", option.help));
    }
    case BW_OPTION_CHOICE: {
        std::vector<std::string> words(option.choice_count);
        std::ranges::transform(std::span(option.choices, option.choice_count), words.begin(), with_dashes);
        const auto set = [option, &options](size_t index) { options.set_text(option.name, option.choices[index]); };
        return add_word(app, flag, words, set, text(option.help, " [", with_dashes(option.default_help), "]"));
    }
    case BW_OPTION_TEXT: {
        const auto set = [name, &options](const std::string& value) { options.set_text(name, value); };
        return app.add_option_function<std::string>(flag, set, help)->type_name("TEXT");
    }
    case BW_OPTION_NAMES: {
        const auto set = [name, &options](const std::vector<std::string>& names) { options.set_names(name, names); };
        return add_names(app, flag, set, help);
    }
    default: return add_number_flag(app, options, option, flag);
    }
}

} // namespace

void add_option_flags(CLI::App& app, Options& options, bw_tool tool, std::initializer_list<std::string_view> by_hand) {
    for (const bw_option& option : options_of(tool))
        if (option.tool == tool && option.is_input == 0 && std::ranges::count(by_hand, option.name) == 0 &&
            !flag_of(option.name).empty())
            add_option_flag(app, options, option)->group(option.section);
}

CLI::Option* add_option_flag(CLI::App& app, Options& options, const bw_option& option) {
    return add_flag_of_type(app, options, option, flag_of(option.name));
}

void list_beside(CLI::App& app, bw_tool tool, std::string_view option) {
    app.option_defaults()->group(option_named(tool, option).section);
}

CLI::Option* add_word(CLI::App& app, const std::string& flag, const std::vector<std::string>& words,
                      const std::function<void(size_t)>& set, const std::string& help) {
    const std::string all = CLI::detail::join(words, "|");
    const auto choose = [=](const std::string& word) {
        const auto found = std::ranges::find(words, CLI::detail::to_lower(word));
        require(found != words.end(), flag, " is \"", word, "\"; it must be one of ", all);
        set(size_t(found - words.begin()));
    };
    return app.add_option_function<std::string>(flag, choose, help)->type_name(all);
}

CLI::Option* add_integer(CLI::App& app, const std::string& flag, const std::function<void(int64_t)>& set,
                         const std::string& help) {
    const auto parse = [=](const std::string& word) { set(whole_number<int64_t>(flag, word)); };
    return app.add_option_function<std::string>(flag, parse, help)->type_name("N");
}

CLI::Option* add_counts(CLI::App& app, const std::string& flag, std::vector<uint32_t>& counts,
                        const std::string& help) {
    const auto parse = [flag, &counts](const std::vector<std::string>& words) {
        for (const std::string& word : words) counts.push_back(whole_number<uint32_t>(flag, word));
    };
    return add_names(app, flag, parse, help)->type_name("N,N");
}

CLI::Option* add_size(CLI::App& app, const std::string& flag, const std::function<void(double)>& set,
                      const std::string& help) {
    std::map<std::string, double> units{{"b", 1}};
    double bytes = 1;
    for (const std::string letter : {"k", "m", "g", "t"})
        units[letter] = units[letter + "b"] = units[letter + "ib"] = bytes *= 1024;
    const auto round_down = [set](double size) { set(std::floor(size)); };
    return app.add_option_function<double>(flag, round_down, help)
        ->transform(CLI::AsNumberWithUnit(units).description(""))
        ->type_name("SIZE");
}

CLI::Option* add_names(CLI::App& app, const std::string& flag,
                       const std::function<void(const std::vector<std::string>&)>& set, const std::string& help) {
    return app.add_option_function<std::vector<std::string>>(flag, set, help)
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("A,B");
}

CLI::Option* add_names(CLI::App& app, const std::string& flag, std::vector<std::string>& names,
                       const std::string& help) {
    return add_names(
        app, flag, [&names](const std::vector<std::string>& given) { names = given; }, help);
}

} // namespace bw::cli
