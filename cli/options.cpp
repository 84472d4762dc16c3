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
    for (const bw_option& option : options_of(tool))
        if (option.name == name) return option;
    throw std::logic_error(text("the library has no option ", name));
}

Options::Options(bw_tool tool)
    : handle_(io::make<io::OptionsHandle>(bw_options_create, tool)),
      structs_(io::get<bw_option_structs>(bw_options_get_structs, handle_.get())) {}

void Options::set_number(const char* name, double value) {
    io::call(bw_options_set_number, handle_.get(), name, value);
    set_.emplace_back(name);
}

void Options::set_text(const char* name, const std::string& value) {
    io::call(bw_options_set_text, handle_.get(), name, value.c_str());
    set_.emplace_back(name);
}

void Options::set_names(const char* name, std::span<const std::string> values) {
    io::call(bw_options_set_names, handle_.get(), name, io::c_strings(values).data(), values.size());
    set_.emplace_back(name);
}

void Options::check() const { io::call(bw_options_check, handle_.get()); }

bool Options::was_set(std::string_view name) const { return std::ranges::find(set_, name) != set_.end(); }

} // namespace bw::cli
