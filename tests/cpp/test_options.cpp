// The table of options, and the codes and arguments of messages, as a C host sees them.
#include <cstring>
#include <map>
#include <memory>
#include <span>
#include <string>

#include <algorithm>
#include <catch2/catch.hpp>
#include <cctype>
#include <cmath>
#include <stdexcept>

#include "bonewright/bonewright.h"

namespace {

using OptionsHandle = std::unique_ptr<bw_options, decltype(&bw_options_destroy)>;

OptionsHandle options_for(bw_tool tool) {
    bw_options* options = nullptr;
    REQUIRE(bw_options_create(tool, &options, nullptr) == BW_OK);
    return {options, bw_options_destroy};
}

bw_option_structs structs_of(const OptionsHandle& options) {
    bw_option_structs structs{};
    structs.struct_size = sizeof structs;
    REQUIRE(bw_options_get_structs(options.get(), &structs, nullptr) == BW_OK);
    return structs;
}

std::map<std::string, bw_option> table_of(bw_tool tool) {
    std::map<std::string, bw_option> table;
    bw_option option{};
    option.struct_size = sizeof option;
    for (size_t i = 0; bw_get_option(tool, i, &option, nullptr) == BW_OK; ++i)
        REQUIRE(table.emplace(option.name, option).second);
    return table;
}

bw_message message_in(const bw_error& error) {
    bw_message read{};
    read.struct_size = sizeof read;
    REQUIRE(bw_error_get_message(&error, &read) == 1);
    return read;
}

/// As a host would word it, if its name for each option were the table's.
std::string with_option_names(const bw_message& read) {
    std::string words = read.text;
    for (size_t i = read.argument_count; i-- > 0;)
        if (const bw_argument& argument = read.arguments[i]; argument.type == BW_ARGUMENT_OPTION)
            words.insert(argument.end,
                         std::string(" <") + argument.name + (*argument.value != 0 ? "=" : "") + argument.value + ">");
    return words;
}

bw_argument argument_named(const bw_message& read, const std::string& name) {
    for (const bw_argument& argument : std::span(read.arguments, read.argument_count))
        if (argument.name == name) return argument;
    throw std::runtime_error("there is no argument " + name);
}

} // namespace

TEST_CASE("every number in the table is taken within its range and refused outside it", "[options]") {
    const auto tool = GENERATE(as<bw_tool>(), BW_TOOL_BAKE, BW_TOOL_BUDGET, BW_TOOL_CORRECT, BW_TOOL_RUN);
    const OptionsHandle options = options_for(tool);
    CHECK(bw_options_check(options.get(), nullptr) == BW_OK);
    CHECK(table_of(tool).contains("threads"));

    for (const auto& entry : table_of(tool)) {
        const bw_option& option = entry.second;
        CAPTURE(option.name);
        CHECK(std::strlen(option.help) > 10);
        CHECK(std::strlen(option.section) > 0);
        if (option.type == BW_OPTION_CHOICE)
            CHECK(option.default_help == std::string(option.choices[size_t(option.default_number)]));
        if (option.type != BW_OPTION_INTEGER && option.type != BW_OPTION_NUMBER) continue;
        const double below = std::min(option.least, option.default_number) - 1;
        if (std::isdigit(option.default_help[0]) != 0 && option.default_number >= option.least &&
            option.unit != std::string("bytes"))
            CHECK(std::stod(option.default_help) == option.default_number);
        for (const double value : {option.least, option.most, option.default_number})
            CHECK(bw_options_set_number(options.get(), option.name, value, nullptr) == BW_OK);
        for (const double value : {below, 2 * std::abs(option.most) + 1, double(NAN),
                                   option.type == BW_OPTION_INTEGER ? option.least + 0.5 : below + 0.5}) {
            bw_error error;
            CHECK(bw_options_set_number(options.get(), option.name, value, &error) == BW_BAD_INPUT);
            CHECK(message_in(error).code == std::string("option_out_of_range"));
            CHECK(argument_named(message_in(error), option.name).type == BW_ARGUMENT_OPTION);
            CHECK(argument_named(message_in(error), "most").number == option.most);
        }
    }
}

TEST_CASE("options that are set by name arrive in the structs", "[options]") {
    const OptionsHandle bake = options_for(BW_TOOL_BAKE), budget = options_for(BW_TOOL_BUDGET);
    std::string prefix = "Skirt", clip = "Walk";
    const char* const clips[] = {clip.c_str(), "Run"};
    CHECK(bw_options_set_number(bake.get(), "bones", 24, nullptr) == BW_OK);
    CHECK(bw_options_set_number(bake.get(), "out_fps", 29.97, nullptr) == BW_OK);
    CHECK(bw_options_set_number(bake.get(), "max_memory", 0x1p64, nullptr) == BW_OK);
    CHECK(bw_options_set_text(bake.get(), "engine", "godot", nullptr) == BW_OK);
    CHECK(bw_options_set_text(bake.get(), "prefix", prefix.c_str(), nullptr) == BW_OK);
    CHECK(bw_options_set_names(budget.get(), "clips", clips, 2, nullptr) == BW_OK);
    prefix[0] = clip[0] = '?';

    const bw_option_structs baking = structs_of(bake), budgeting = structs_of(budget);
    CHECK(baking.solve->bones == 24);
    CHECK(baking.solve->engine == BW_ENGINE_GODOT);
    CHECK(baking.solve->smoothness == 1);
    CHECK(baking.keys->fps == 29.97);
    CHECK(baking.keys->prefix == std::string("Skirt"));
    CHECK(baking.run->max_memory == UINT64_MAX);
    CHECK(baking.budget == nullptr);
    REQUIRE(budgeting.budget->clip_count == 2);
    CHECK(budgeting.budget->clips[0] == std::string("Walk"));

    bw_error error;
    const auto refused_as = [&](bw_status status) {
        return std::string(status == BW_BAD_INPUT ? message_in(error).code : "");
    };
    CHECK(refused_as(bw_options_set_number(budget.get(), "bones", 3, &error)) == "unknown_option");
    CHECK(refused_as(bw_options_set_number(bake.get(), "engine", 1, &error)) == "option_type_mismatch");
    CHECK(refused_as(bw_options_set_text(bake.get(), "engine", "quake", &error)) == "unknown_choice");
    CHECK(refused_as(bw_options_set_text(bake.get(), "prefix", "", &error)) == "empty_name");
    CHECK(baking.keys->prefix == std::string("Skirt"));

    const OptionsHandle correct = options_for(BW_TOOL_CORRECT);
    const bw_option deformer = table_of(BW_TOOL_CORRECT).at("deformer");
    CHECK(deformer.choices[size_t(deformer.default_number)] == std::string("delta_mush"));
    CHECK(refused_as(bw_options_set_text(correct.get(), "deformer", "none", &error)) == "unknown_choice");
    CHECK(bw_options_set_text(correct.get(), "deformer", "dual_quaternion", nullptr) == BW_OK);
    CHECK(structs_of(correct).correct->deformer == BW_DEFORMER_DUAL_QUATERNION);
    structs_of(correct).correct->deformer = BW_DEFORMER_NONE;
    CHECK(refused_as(bw_options_check(correct.get(), &error)) == "option_out_of_range");
}

TEST_CASE("a conflict names both options, for a host to word in its own way", "[options]") {
    const OptionsHandle options = options_for(BW_TOOL_BAKE);
    bw_error error;
    bw_options_set_text(options.get(), "keep", "weights", nullptr);
    CHECK(bw_options_check(options.get(), &error) == BW_BAD_INPUT);
    CHECK(message_in(error).code == std::string("option_needs_another"));
    CHECK(with_option_names(message_in(error)) == "keeping bones or weights <keep> needs a start <start>");

    bw_options_set_number(options.get(), "start", 1, nullptr);
    CHECK(bw_options_check(options.get(), &error) == BW_OK);
    bw_message none{};
    none.struct_size = sizeof none;
    CHECK(bw_error_get_message(&error, &none) == 0);

    bw_options_set_number(options.get(), "bones", 4, nullptr);
    CHECK(bw_options_check(options.get(), &error) == BW_BAD_INPUT);
    const bw_error copy = error;
    std::memset(&error, 0, sizeof error);
    CHECK(message_in(copy).code == std::string("conflicting_options"));
    CHECK(copy.message == std::string("keeping the weights cannot go with new bones: a new bone would carry nothing"));
    CHECK(with_option_names(message_in(copy)) ==
          "keeping the weights <keep=weights> cannot go with new bones <bones>: a new bone would carry nothing");
}

TEST_CASE("a user's text stays text in a message, however long", "[options]") {
    const OptionsHandle options = options_for(BW_TOOL_BAKE);
    bw_error error;
    const std::string word = "{value} [a](rig) --bones";
    bw_options_set_text(options.get(), "quality", word.c_str(), &error);
    const bw_message read = message_in(error);
    const bw_argument value = argument_named(read, "value");
    CHECK(read.argument_count == 3);
    CHECK(std::string(read.text + value.start, read.text + value.end) == word);

    std::string accents;
    while (accents.size() < 3000) accents += "\xc3\xa9";
    bw_options_set_text(options.get(), "quality", accents.c_str(), &error);
    const bw_message cut = message_in(error);
    CHECK(cut.code == std::string("unknown_choice"));
    CHECK(std::strlen(cut.text) > 800);
    CHECK(std::string(cut.text).ends_with("\xc3\xa9"));
    CHECK(argument_named(cut, "choices").end == std::strlen(cut.text));
}

TEST_CASE("an error that a host wrote or damaged is never read past its end", "[options]") {
    bw_message read{};
    read.struct_size = sizeof read;
    const auto error = std::make_unique<bw_error>();
    std::strcpy(error->message, "the host's own words");
    CHECK(bw_error_get_message(error.get(), &read) == 0);
    std::memset(error->message, 'x', sizeof error->message);
    CHECK(bw_error_get_message(error.get(), &read) == 0);

    bw_error whole{};
    bw_options_set_number(options_for(BW_TOOL_BAKE).get(), "bones", -7, &whole);
    const int filling = GENERATE(0x01, 0xFF);
    for (size_t from = 0; from < sizeof whole.message; ++from) {
        *error = whole;
        std::memset(error->message + from, filling, sizeof whole.message - from);
        if (bw_error_get_message(error.get(), &read) == 1)
            CHECK(with_option_names(read) == with_option_names(message_in(whole)));
    }
}

TEST_CASE("a host can ask for a free prefix, and for the frames that got worse", "[options]") {
    const char* const taken[] = {"Cape_002", "Cape2_Root", "Skirt_009"};
    const auto number_for = [&](const char* prefix, size_t bones) {
        size_t number = 99;
        CHECK(bw_find_free_prefix(prefix, bones, taken, 3, &number, nullptr) == BW_OK);
        return number;
    };
    CHECK(number_for("Skirt", 8) == 0);
    CHECK(number_for("Skirt", 9) == 2);
    CHECK(number_for("Cape", 4) == 3);

    const float worst[] = {0.004F, 2, 1}, baseline[] = {0, 1, 2};
    size_t count = 0;
    CHECK(bw_count_worse_frames(worst, baseline, 3, &count, nullptr) == BW_OK);
    CHECK(count == 1);
}
