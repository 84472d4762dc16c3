#include "io/caches/maya_description.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "io/files/tokenizer.hpp"

namespace bw::io {
namespace {

constexpr std::string_view xml_spaces = " \t\r\n";

/// All that the description says is in its tags' attributes, and Maya's names need no escapes.
struct XmlTag {
    std::string_view name;
    std::map<std::string_view, std::string_view> attributes;

    [[nodiscard]] std::string_view operator[](std::string_view key) const {
        require(attributes.contains(key), "its tag ", in_quotes(name), " has no ", key);
        return attributes.at(key);
    }

    [[nodiscard]] int32_t integer(std::string_view key) const {
        const std::string_view word = (*this)[key];
        int32_t value = 0;
        const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
        require(error == std::errc() && end == word.data() + word.size(), "its ", key, " is ", in_quotes(word),
                ", not a whole number");
        return value;
    }
};

/// Removes and returns all before the first of `stops`.
std::string_view take_until(std::string_view& xml, std::string_view stops) {
    const std::string_view taken = xml.substr(0, xml.find_first_of(stops));
    xml.remove_prefix(taken.size());
    require(!xml.empty(), "the file is cut off");
    return taken;
}

/// From just after its "<".
XmlTag take_tag(std::string_view& xml) {
    XmlTag tag{take_until(xml, " \t\r\n>"), {}};
    for (std::string_view key = take_until(xml, "\"'>"); xml[0] != '>'; key = take_until(xml, "\"'>")) {
        key.remove_prefix(std::min(key.size(), key.find_first_not_of(xml_spaces)));
        const std::string_view quote = xml.substr(0, 1);
        xml.remove_prefix(1);
        tag.attributes[key.substr(0, key.find_first_of("= \t\r\n"))] = take_until(xml, quote);
        xml.remove_prefix(1);
    }
    return tag;
}

void add_tag(MayaDescription& description, const XmlTag& tag) {
    if (tag.name == "cacheType") {
        description.file_per_frame = tag["Type"] == "OneFilePerFrame";
        description.extension = tag["Format"] == "mcx" ? ".mcx" : ".mc";
    } else if (tag.name == "cacheTimePerFrame") {
        description.ticks_per_frame = tag.integer("TimePerFrame");
    } else if (tag.name.starts_with("channel") && tag["ChannelInterpretation"] == "positions") {
        if (description.channels.empty()) description.end_time = tag.integer("EndTime");
        description.channels.emplace_back(tag["ChannelName"]);
    }
}

} // namespace

MayaDescription parse_maya_description(std::string_view xml) {
    xml = as_utf8(xml);
    require(xml.find("<Autodesk_Cache_File") != std::string_view::npos, "it does not describe a Maya cache");
    MayaDescription description;
    for (XmlTag tag; tag.name != "/Autodesk_Cache_File"; add_tag(description, tag)) {
        take_until(xml, "<");
        const bool comment = xml.starts_with("<!--");
        xml.remove_prefix(comment ? std::min(xml.size(), xml.find("-->")) : 1);
        tag = comment ? XmlTag() : take_tag(xml);
    }
    require(!description.extension.empty() && description.ticks_per_frame > 0,
            "it lacks the cacheType or the cacheTimePerFrame");
    require(!description.channels.empty(), "it has no channel of positions");
    return description;
}

} // namespace bw::io
