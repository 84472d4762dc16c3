// What a row of the table of options is. The rows themselves are in option_table.cpp.
#pragma once

#include <cmath>
#include <limits>
#include <span>
#include <tuple>

#include "boundary.hpp"
#include "solver/correctives/options.hpp"
#include "solver/options.hpp"
#include "tools/budget/budget.hpp"

namespace bw::capi {

/// What a problem has, as flags, for the conflicts that involve it. They are options only in name.
struct Inputs {
    int32_t rig, rig_bones, start, locked_bones, locked_vertices, pins, importance, targets, shapes, rest_mesh;
    int32_t clip_start, target, colliders, merge;
    bw_keep keep;
};

/// Every option as a caller gives it.
using PublicStructs =
    std::tuple<bw_solve_options, bw_key_options, bw_budget_options, bw_correct_options, bw_run_options, Inputs>;

/// And as the tools take it.
using ToolOptions = std::tuple<SolveOptions, KeyframeOptions, BudgetOptions, CorrectOptions>;

/// The option's type says which member counts.
struct OptionValue {
    double number = 0;
    const char* text = nullptr;
    const char* const* names = nullptr;
    size_t name_count = 0;
};

/// Where an option is kept.
struct Field {
    OptionValue (*get)(const PublicStructs&);
    void (*set)(PublicStructs&, const OptionValue&);
    void (*pass_on)(const OptionValue&, ToolOptions&); ///< null if options.cpp works out the tool's value
    bool is_input;
};

/// As `bw_option` documents them.
struct OptionRow {
    const char* name;
    bw_option_type type;
    Field field;
    double least = 0;
    double most = 0;                        ///< of an integer or a number
    std::span<const char* const> choices{}; ///< the words of the enum's values from `least` on
    double default_number = 0;
    const char* default_text = nullptr;
    const char* default_help = nullptr;
    const char* unit = "";
    const char* section = nullptr;
    const char* words = nullptr; ///< what a message calls it, if not by its name
    const char* help = nullptr;
    Field automatic{}; ///< its `bw_auto`, if it has one

    [[nodiscard]] constexpr bool can_be_auto() const { return automatic.get != nullptr; }

    /// `most`, or what follows from the type.
    [[nodiscard]] constexpr double largest() const {
        if (type == BW_OPTION_CHOICE) return least + double(choices.size()) - 1;
        return type == BW_OPTION_INTEGER || type == BW_OPTION_NUMBER ? most : 1;
    }

    [[nodiscard]] constexpr bool is_complete() const {
        return default_help != nullptr && section != nullptr && help != nullptr && largest() > least;
    }
};

namespace detail {

template <class Struct, class Member> Struct owner_of(Member Struct::*);

template <auto member, class Structs> auto& member_in(Structs& structs) {
    return std::get<decltype(owner_of(member))>(structs).*member;
}

template <class Number> OptionValue to_value(Number number) { return {double(number)}; }
inline OptionValue to_value(const char* text) { return {0, text}; }

/// The value has been checked against its range.
template <class Member> void assign(Member& member, const OptionValue& value) {
    if constexpr (std::is_enum_v<Member>) member = Member(int(value.number));
    else if constexpr (std::is_same_v<Member, bool>) member = value.number != 0;
    else if constexpr (std::is_same_v<Member, uint64_t>)
        member = value.number < 0x1p64 ? uint64_t(value.number) : UINT64_MAX;
    else member = Member(value.number);
}
inline void assign(const char*& member, const OptionValue& value) { member = value.text; }
inline void assign(std::string& member, const OptionValue& value) { member = name_from(value.text); }
inline void assign(std::optional<uint32_t>& member, const OptionValue& value) {
    if (value.number >= 0) member = uint32_t(value.number);
}
inline void assign(std::vector<std::string>& member, const OptionValue& value) {
    for (const char* name : std::span(value.names, value.name_count)) member.push_back(name_from(name));
}

template <auto member> void pass_on(const OptionValue& value, ToolOptions& options) {
    assign(member_in<member>(options), value);
}

} // namespace detail

/// A member of a public struct, and the member of the tool's struct that gets its value.
template <auto in_public, auto in_tool = nullptr> constexpr Field field() {
    Field result{
        [](const PublicStructs& from) { return detail::to_value(detail::member_in<in_public>(from)); },
        [](PublicStructs& to, const OptionValue& value) { detail::assign(detail::member_in<in_public>(to), value); },
        nullptr, std::is_same_v<decltype(detail::owner_of(in_public)), Inputs>};
    if constexpr (!std::is_null_pointer_v<decltype(in_tool)>) result.pass_on = detail::pass_on<in_tool>;
    return result;
}

/// The same for a list of names, which a public struct has as a pointer and a count.
template <auto names, auto count, auto in_tool> constexpr Field names_field() {
    return {[](const PublicStructs& from) {
                return OptionValue{0, nullptr, detail::member_in<names>(from), detail::member_in<count>(from)};
            },
            [](PublicStructs& to, const OptionValue& value) {
                detail::member_in<names>(to) = value.names;
                detail::member_in<count>(to) = value.name_count;
            },
            detail::pass_on<in_tool>, false};
}

} // namespace bw::capi
