// The library's table of options, and one tool's values for them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/library.hpp"

namespace bw::cli {

using io::require;

/// The tool's rows of the table. Those that every job has come last.
std::vector<bw_option> options_of(bw_tool tool);

bw_option option_named(bw_tool tool, std::string_view name);

/// The library refuses a value that is out of range when it is set, and a conflict in `check`.
class Options {
public:
    explicit Options(bw_tool tool = BW_TOOL_RUN);

    void set_number(const char* name, double value);
    void set_text(const char* name, const std::string& value);
    void set_names(const char* name, std::span<const std::string> values);
    void check();

    /// Whether it has been set, even to its default.
    [[nodiscard]] bool was_set(std::string_view name) const;

    /// The structs that the jobs take. Those of other tools are null.
    [[nodiscard]] const bw_option_structs& structs() const { return structs_; }

private:
    void require_what_it_needs(const bw_option& option);

    bw_tool tool_;
    io::OptionsHandle handle_;
    bw_option_structs structs_;
    std::vector<std::string> set_;
    std::vector<bw_option> typed_defaults_; ///< those that were set to their defaults
};

} // namespace bw::cli
