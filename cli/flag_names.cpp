#include "flag_names.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>

#include "options.hpp"

namespace bw::cli {
namespace {

/// The flags that do not follow from their options' names. A new option needs no entry here.
const std::map<std::string_view, std::string_view>& irregular_flags() {
    static const std::map<std::string_view, std::string_view> flags{
        {"find_loop_seconds", "--find-loop"},
        {"locked_bones", "--lock-bones"},
        {"locked_vertices", "--lock-vertices"},
        {"loop_seconds", "--loop-blend"},
        {"metres_per_unit", "--units"},
        {"pins", "--pin"},
        {"preview_bytes", "--preview-size"},
        {"rest_frame", "--rest"},
        {"rest_mesh", "--rest"},
        {"targets", "--target"},
        // These are not in the table. Messages use them for how the source was read.
        {"clip_names", "--clips"},
        {"source_fps", "--fps"},
        {"target_influences", "--target-influences"},
        // These are for a host that poses the character itself, such as Blender.
        {"skinning", ""},
        {"twist_axis", ""}};
    return flags;
}

/// The row of any tool that has an option of this name.
std::optional<bw_option> find_option(std::string_view name) {
    for (const bw_tool tool : {BW_TOOL_BAKE, BW_TOOL_BUDGET, BW_TOOL_CORRECT})
        for (const bw_option& option : options_of(tool))
            if (option.name == name) return option;
    return std::nullopt;
}

/// What the user typed, or could type, to set this: "--units cm". Empty if there is no flag for it.
std::string typed_as(const bw_argument& option) {
    const std::string_view name = option.name, value = option.value;
    if (name == "target_kind") return value == "sculpts" ? "--sculpt" : "--target";
    const std::string flag = flag_of(name);
    if (flag.empty()) return {};
    const bool set_by_onto = name == "start" || (name == "keep" && value == "weights");
    return text(flag, value.empty() ? "" : " ", with_dashes(value), set_by_onto ? ", --onto" : "");
}

/// Whether the message begins with a field's own name, as "smoothness is -1" does. The flag then takes its place.
bool opens_with_field_name(std::string_view words, const bw_argument& option) {
    const std::optional<bw_option> row = find_option(option.name);
    return option.start == 0 && words == option.name && row && row->is_input == 0;
}

} // namespace

std::string with_dashes(std::string_view word) {
    std::string dashed(word);
    std::ranges::replace(dashed, '_', '-');
    return dashed;
}

std::string flag_of(std::string_view option) {
    if (const auto found = irregular_flags().find(option); found != irregular_flags().end())
        return std::string(found->second);
    const std::optional<bw_option> row = find_option(option);
    const bool on_by_default = row && row->type == BW_OPTION_SWITCH && row->default_number != 0;
    if (option.ends_with("_mm")) option.remove_suffix(std::strlen("_mm"));
    return (on_by_default ? "--no-" : "--") + with_dashes(option);
}

std::string with_flags(const bw_message& message) {
    const std::string_view whole = message.text;
    std::string worded;
    size_t copied = 0;
    for (const bw_argument& argument : std::span(message.arguments, message.argument_count)) {
        if (argument.type != BW_ARGUMENT_OPTION || argument.start < copied) continue;
        const std::string flag = typed_as(argument);
        if (flag.empty()) continue;
        const std::string_view words = whole.substr(argument.start, argument.end - argument.start);
        worded += whole.substr(copied, argument.start - copied);
        worded += opens_with_field_name(words, argument) ? flag : text(words, " (", flag, ")");
        copied = argument.end;
    }
    return worded.append(whole.substr(copied));
}

std::string with_flags(const io::Error& error) {
    const std::string_view whole = error.what();
    auto message = io::sized<bw_message>();
    if (!error.library_error || bw_error_get_message(error.library_error.get(), &message) == 0) return error.what();
    const std::string_view file_name = whole.substr(0, whole.size() - std::strlen(message.text));
    return text(file_name, with_flags(message));
}

} // namespace bw::cli
