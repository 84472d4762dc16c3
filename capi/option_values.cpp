// Checks options against their table.
#include "option_values.hpp"

#include <iomanip>

#include "option_conflicts.hpp"
#include "option_table.hpp"

namespace bw::capi {
namespace {

/// With no exponent, and no zeros after its last decimal.
MessageValue written_out(double number) {
    std::string digits = text(std::fixed, std::setprecision(6), number);
    digits.erase(digits.find_last_not_of('0') + 1);
    if (digits.back() == '.') digits.pop_back();
    return {number, digits};
}

bool holds(const Condition& condition, const OptionValues& given) {
    return condition.holds != nullptr ? condition.holds(given) : given.is_set(condition.option);
}

void check_conflict(const Conflict& conflict, const OptionValues& given) {
    const auto& [first, kind, second, reason, checked_by] = conflict;
    const bool excludes = kind == Conflict::Kind::excludes;
    if (!holds(first, given) || holds(second, given) != excludes) return;
    if (excludes)
        refuse("conflicting_options", "{} cannot go with {}: {}", phrase(first.words), phrase(second.words), reason);
    refuse("option_needs_another", "{} needs {}{}{}", phrase(first.words), phrase(second.words),
           *reason != 0 ? ": " : "", reason);
}

/// This conflict's limit is in the table of engines.
void check_engine_limit(const OptionValues& given) {
    const Engine& engine = engines.at(size_t(given.number("engine")));
    require(given.number("influences") <= engine.most_influences, "conflicting_options",
            "[influences](influences) is {influences}, but [the engine](engine) {engine} plays at most {most}",
            given.number("influences"), engine.name, engine.most_influences);
}

} // namespace

PublicStructs default_structs() noexcept {
    PublicStructs structs{};
    for (const bw_tool tool : {BW_TOOL_BAKE, BW_TOOL_BUDGET, BW_TOOL_CORRECT, BW_TOOL_RUN})
        for (const OptionRow& row : rows_of(tool)) row.field.set(structs, {row.default_number, row.default_text});
    return structs;
}

const OptionRow* row_at(bw_tool tool, size_t index) {
    const std::span<const OptionRow> own = rows_of(tool), run = rows_of(BW_TOOL_RUN);
    if (index < own.size()) return &own[index];
    return tool != BW_TOOL_RUN && index - own.size() < run.size() ? &run[index - own.size()] : nullptr;
}

void check_range(const OptionRow& row, const OptionValue& value) {
    const auto subject = [&] { return option_phrase(row.words != nullptr ? row.words : row.name, row.name); };
    if (row.type == BW_OPTION_NAMES && value.name_count > 0) needed(value.names, row.name);
    if (row.type == BW_OPTION_TEXT && row.default_text != nullptr && name_from(value.text).empty())
        refuse("empty_name", "{} is empty", subject());
    if (row.type == BW_OPTION_NAMES || row.type == BW_OPTION_TEXT || row.type == BW_OPTION_SWITCH) return;

    const double most = row.largest(), number = value.number;
    if (number == row.default_number) return;
    const bool whole = number == std::floor(number);
    if (number >= row.least && number <= most && (whole || row.type == BW_OPTION_NUMBER)) return;
    refuse("option_out_of_range", "{} is {value}; it must be {}from {least} to {most}", subject(),
           whole && std::abs(number) < 1e20 ? written_out(number) : MessageValue(number),
           whole || row.type == BW_OPTION_NUMBER ? "" : "a whole number ", written_out(row.least), written_out(most));
}

const OptionRow& OptionValues::row(std::string_view name) const {
    for (size_t i = 0; const OptionRow* found = row_at(tool_, i); ++i)
        if (found->name == name) return *found;
    refuse("unknown_option", "there is no option named \"{name}\"", std::string(name));
}

bool OptionValues::is_auto(std::string_view name) const {
    const bw_auto mode = auto_mode(row(name));
    if (mode != BW_AUTO_DEFAULT) return mode == BW_AUTO_ON;
    return tool_ == BW_TOOL_CORRECT && is_set("engine") && !is_set(name);
}

ToolOptions OptionValues::checked() const {
    ToolOptions options;
    for (const OptionRow& option : rows_of(tool_)) {
        const OptionValue value = option.field.get(structs_);
        check_range(option, value);
        const bw_auto mode = auto_mode(option);
        require(mode >= BW_AUTO_DEFAULT && mode <= BW_AUTO_OFF, "bad_argument",
                "auto_{option} is {value}, which is no bw_auto", option.name, mode);
        if (option.field.pass_on != nullptr) option.field.pass_on(value, options);
    }
    if (tool_ != BW_TOOL_RUN) check_engine_limit(*this);
    return options;
}

void OptionValues::check_conflicts(CheckedBy checker) const {
    for (const Conflict& conflict : conflicts_of(tool_))
        if (conflict.checked_by == checker || conflict.checked_by == CheckedBy::both) check_conflict(conflict, *this);
}

} // namespace bw::capi
