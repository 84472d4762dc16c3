#pragma once

#include <string_view>

#include "option_row.hpp"

namespace bw::capi {

/// All tools' public structs, at the table's defaults.
PublicStructs default_structs() noexcept;

/// The tool's options, and then the run options. Null past the last.
const OptionRow* row_at(bw_tool tool, size_t index);

/// Refuses a value that is outside the row's range, and is not its default.
void check_range(const OptionRow& row, const OptionValue& value);

/// Who refuses a conflict.
enum class CheckedBy {
    both,
    hosts, ///< only bw_options_check, since programs written for the first release may pass the pair to a job
    jobs   ///< only a job, since a host cannot tell before it has read the source
};

/// The value of each of one tool's options.
class OptionValues {
public:
    explicit OptionValues(bw_tool tool) : tool_(tool) {}

    template <class Struct> [[nodiscard]] Struct& get() { return std::get<Struct>(structs_); }
    template <class Struct> [[nodiscard]] const Struct& get() const { return std::get<Struct>(structs_); }

    /// Takes a caller's struct, which may be null for the defaults, or of another release's size.
    template <class Struct> void read(const Struct* given, const char* name) {
        if (given != nullptr) get<Struct>() = read_struct(given, name, get<Struct>());
    }

    [[nodiscard]] bw_tool tool() const { return tool_; }
    /// Refuses a name that the tool lacks.
    [[nodiscard]] const OptionRow& row(std::string_view name) const;
    void set(const OptionRow& row, const OptionValue& value) noexcept { row.field.set(structs_, value); }
    void set_auto_mode(const OptionRow& row, bw_auto mode) noexcept { row.automatic.set(structs_, {double(mode)}); }

    [[nodiscard]] double number(std::string_view name) const { return row(name).field.get(structs_).number; }
    /// BW_AUTO_DEFAULT for an option that cannot be automatic.
    [[nodiscard]] bw_auto auto_mode(const OptionRow& row) const {
        return row.can_be_auto() ? bw_auto(row.automatic.get(structs_).number) : BW_AUTO_DEFAULT;
    }
    /// Whether the job chooses its number.
    [[nodiscard]] bool is_auto(std::string_view name) const;
    /// Whether a number, a switch or a choice is not at its default.
    [[nodiscard]] bool is_set(std::string_view name) const {
        const OptionValue value = row(name).field.get(structs_);
        return value.number != row(name).default_number || value.name_count > 0 || auto_mode(row(name)) == BW_AUTO_ON;
    }

    /// Checks every range and the engine's limit, and gives the tools' structs with the values that the table passes
    /// on.
    [[nodiscard]] ToolOptions checked() const;

    void check_conflicts(CheckedBy checker) const;

private:
    bw_tool tool_;
    PublicStructs structs_ = default_structs();
};

} // namespace bw::capi
