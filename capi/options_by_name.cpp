// The table of options, as hosts read it and set values by it.
#include <list>

#include "arrays.hpp"
#include "option_table.hpp"

using namespace bw;
using namespace bw::capi;

struct bw_options {
    OptionValues values;
    // What the structs point to. An item of a list stays where it is.
    std::list<std::string> texts;
    std::list<std::vector<const char*>> name_lists;
};

namespace {

const OptionRow& row_of_type(const bw_options* options, const char* name, std::initializer_list<bw_option_type> types,
                             const char* given) {
    const OptionRow& row = needed(options, "options").values.row(name_from(name));
    require(std::ranges::count(types, row.type) > 0, "option_type_mismatch", "{} cannot be set to {}",
            option_phrase(row.name, row.name), given);
    return row;
}

void set_checked(bw_options& options, const OptionRow& row, const OptionValue& value) {
    check_range(row, value);
    options.values.set(row, value);
    if (row.can_be_auto()) options.values.set_auto_mode(row, BW_AUTO_OFF);
}

void set_auto(bw_options& options, const OptionRow& row, const std::string& word) {
    require(word == "auto", "unknown_choice", "{} is \"{value}\"; it must be {choices}",
            option_phrase(row.name, row.name), word, "a whole number, or auto");
    options.values.set_auto_mode(row, BW_AUTO_ON);
}

double value_of_choice(const OptionRow& row, const std::string& word) {
    const auto found = std::ranges::find(row.choices, word);
    require(found != row.choices.end(), "unknown_choice", "{} is \"{value}\"; it must be one of {choices}",
            option_phrase(row.name, row.name), word, listed(row.choices));
    return row.least + double(found - row.choices.begin());
}

template <class Struct> Struct* struct_for(OptionValues& values, bw_tool tool) {
    if (tool != values.tool()) return nullptr;
    values.get<Struct>().struct_size = sizeof(Struct);
    return &values.get<Struct>();
}

} // namespace

bw_status bw_get_option(bw_tool tool, size_t index, bw_option* option, bw_error* error) {
    bool is_past_end = false; // as every listing is at last, and an exception is slow beside a small job
    const bw_status status = guarded(error, [&] {
        const OptionRow* row = row_at(tool, index);
        is_past_end = row == nullptr;
        if (is_past_end && error == nullptr) return;
        if (is_past_end) refuse("index_out_of_range", "there is no option {index}", index);
        // A host knows a choice only by its place among the words.
        const double first = row->type == BW_OPTION_CHOICE ? row->least : 0;
        write_struct(option, "option",
                     {0, row->name, index < rows_of(tool).size() ? tool : bw_tool(BW_TOOL_RUN), row->type,
                      int32_t(row->field.is_input), 0, row->help, row->section, row->unit, row->least - first,
                      row->largest() - first, row->default_number - first,
                      row->default_text != nullptr ? row->default_text : "", row->default_help, row->choices.data(),
                      row->choices.size(), size_t(row->can_be_auto())});
    });
    return is_past_end ? BW_BAD_INPUT : status;
}

bw_status bw_options_create(bw_tool tool, bw_options** options, bw_error* error) {
    return guarded(error, [&] {
        needed(options, "options") = nullptr;
        rows_of(tool); // refuses a number that is no tool
        *options = new bw_options{OptionValues(tool), {}, {}};
    });
}

void bw_options_destroy(bw_options* options) { delete options; }

bw_status bw_options_set_number(bw_options* options, const char* name, double value, bw_error* error) {
    return guarded(error, [&] {
        const OptionRow& row =
            row_of_type(options, name, {BW_OPTION_INTEGER, BW_OPTION_NUMBER, BW_OPTION_SWITCH}, "a number");
        set_checked(*options, row, {row.type == BW_OPTION_SWITCH ? double(value != 0) : value});
    });
}

bw_status bw_options_set_text(bw_options* options, const char* name, const char* value, bw_error* error) {
    return guarded(error, [&] {
        if (const OptionRow& row = needed(options, "options").values.row(name_from(name)); row.can_be_auto())
            return set_auto(*options, row, name_from(value));
        const OptionRow& row = row_of_type(options, name, {BW_OPTION_CHOICE, BW_OPTION_TEXT}, "text");
        if (row.type == BW_OPTION_CHOICE) set_checked(*options, row, {value_of_choice(row, name_from(value))});
        else set_checked(*options, row, {0, options->texts.emplace_back(name_from(value)).c_str()});
    });
}

bw_status bw_options_set_names(bw_options* options, const char* name, const char* const* values, size_t count,
                               bw_error* error) {
    return guarded(error, [&] {
        const OptionRow& row = row_of_type(options, name, {BW_OPTION_NAMES}, "a list of names");
        std::vector<const char*>& names = options->name_lists.emplace_back();
        for (std::string& copy : read_names(values, count, "values"))
            names.push_back(options->texts.emplace_back(std::move(copy)).c_str());
        set_checked(*options, row, {0, nullptr, names.data(), names.size()});
    });
}

bw_status bw_options_check(const bw_options* options, bw_error* error) {
    return guarded(error, [&] {
        const OptionValues& values = needed(options, "options").values;
        (void)values.checked(); // a host may have written to the structs itself
        values.check_conflicts(CheckedBy::hosts);
    });
}

bw_status bw_options_get_structs(bw_options* options, bw_option_structs* structs, bw_error* error) {
    return guarded(error, [&] {
        OptionValues& values = needed(options, "options").values;
        write_struct(structs, "structs",
                     {0, struct_for<bw_solve_options>(values, BW_TOOL_BAKE),
                      struct_for<bw_key_options>(values, BW_TOOL_BAKE),
                      struct_for<bw_budget_options>(values, BW_TOOL_BUDGET),
                      struct_for<bw_correct_options>(values, BW_TOOL_CORRECT),
                      struct_for<bw_run_options>(values, values.tool())});
    });
}
