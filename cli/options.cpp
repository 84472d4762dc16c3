#include "options.hpp"

#include <algorithm>

namespace bw::cli {

std::vector<bw_option> options_of(bw_tool tool) {
    std::vector<bw_option> options;
    for (auto row = io::sized<bw_option>(); bw_get_option(tool, options.size(), &row, nullptr) == BW_OK;)
        options.push_back(row);
    return options;
}

bw_option option_named(bw_tool tool, std::string_view name) {
    auto option = io::sized<bw_option>();
    for (size_t index = 0; bw_get_option(tool, index, &option, nullptr) == BW_OK; ++index)
        if (option.name == name) return option;
    throw std::logic_error(text("the library has no option ", name));
}

Options::Options(bw_tool tool)
    : tool_(tool), handle_(io::make<io::OptionsHandle>(bw_options_create, tool)),
      structs_(io::get<bw_option_structs>(bw_options_get_structs, handle_.get())) {}

void Options::set_number(const char* name, double value) {
    io::call(bw_options_set_number, handle_.get(), name, value);
    set_.emplace_back(name);
    if (const bw_option option = option_named(tool_, name); value == option.default_number)
        typed_defaults_.push_back(option);
}

void Options::set_text(const char* name, const std::string& value) {
    io::call(bw_options_set_text, handle_.get(), name, value.c_str());
    set_.emplace_back(name);
    if (const bw_option option = option_named(tool_, name);
        option.type == BW_OPTION_CHOICE && value == option.choices[size_t(option.default_number)])
        typed_defaults_.push_back(option);
}

void Options::set_names(const char* name, std::span<const std::string> values) {
    io::call(bw_options_set_names, handle_.get(), name, io::c_strings(values).data(), values.size());
    set_.emplace_back(name);
}

void Options::check() {
    io::call(bw_options_check, handle_.get());
    for (const bw_option& option : typed_defaults_)
        if (option.is_input == 0) require_what_it_needs(option);
}

// To the library an option at its default is not in use. But someone who types `--smoothing 20` expects smoothing, so
// the check is made again with another value.
void Options::require_what_it_needs(const bw_option& option) {
    const auto set = [&](double value) {
        if (option.type == BW_OPTION_CHOICE)
            io::call(bw_options_set_text, handle_.get(), option.name, option.choices[size_t(value)]);
        else io::call(bw_options_set_number, handle_.get(), option.name, value);
    };
    set(option.default_number == option.most ? option.least : option.most);
    bw_error error;
    auto message = io::sized<bw_message>();
    if (bw_options_check(handle_.get(), &error) != BW_OK && bw_error_get_message(&error, &message) != 0 &&
        message.code == std::string_view("option_needs_another") &&
        message.arguments[0].name == std::string_view(option.name))
        io::call(bw_options_check, handle_.get());
    set(option.default_number);
}

bool Options::was_set(std::string_view name) const { return std::ranges::find(set_, name) != set_.end(); }

} // namespace bw::cli
