#include "evaluate/html.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/json_tree.hpp"

namespace bw {
namespace {

constexpr unsigned char page_bytes[] = {
#include "page_bytes.inc"
};
constexpr std::string_view data_mark = "@DATA@";

/// A chart gains nothing from more points. With more frames, each point is the largest of several.
constexpr size_t most_chart_points = 20'000;

/// Leaves one number for every `step` frames in a clip's lists of gaps, or in its baseline's.
JsonTree with_chart_points(JsonTree owner, size_t step) {
    for (const char* name : {"frame_worst_mm", "frame_typical_mm"}) {
        const JsonTree::List* gaps = owner.field(name).list();
        require(gaps != nullptr && !gaps->empty(), "bad_page_json", "the page's JSON has a clip with no {field}", name);
        std::vector<double> points((gaps->size() + step - 1) / step);
        for (size_t frame = 0; frame < gaps->size(); ++frame)
            points[frame / step] = std::max(points[frame / step], (*gaps)[frame].number().value_or(0));
        owner[name] = points;
    }
    return owner;
}

JsonTree figures_for_page(std::string_view json, const Report& report, size_t step) {
    JsonTree figures = JsonTree::parse(json, "the page's JSON");
    const JsonTree::List* given = figures.field("clips").list();
    const auto same_length = [](const JsonTree& clip, const ClipInfo& info) {
        return clip.field("frames").number() == double(info.frames);
    };
    require(given != nullptr && std::ranges::equal(*given, report.clips, same_length), "bad_page_json",
            "the page's JSON must have the report's clips, with as many frames");

    JsonTree clips = JsonTree::array();
    for (const JsonTree& clip : *given) {
        JsonTree charted = with_chart_points(clip, step);
        if (const JsonTree& baseline = clip.field("baseline"); baseline.field("frame_worst_mm").list() != nullptr)
            charted["baseline"] = with_chart_points(baseline, step);
        clips.push_back(std::move(charted));
    }
    figures["clips"] = std::move(clips);
    return figures;
}

/// Writes JSON with no `<` in it, so that no name can end the element that holds it. That character occurs only within
/// strings, where it can be escaped.
std::string json_for_page(const JsonTree& tree) {
    std::string safe;
    for (const char letter : tree.dump()) {
        if (letter == '<') safe += "\\u003c";
        else safe += letter;
    }
    return safe;
}

} // namespace

void write_html(const Report& report, const PageOptions& options, const std::function<void(std::string_view)>& write) {
    const size_t step = (report.gaps.frame_worst_mm.size() + most_chart_points - 1) / most_chart_points;
    JsonTree data{{"title", options.title}, {"z_up", options.z_up}, {"frames_per_point", step}};
    data["report"] = figures_for_page(options.json, report, step);

    const std::string_view page(reinterpret_cast<const char*>(page_bytes), sizeof page_bytes);
    const size_t first = page.find(data_mark), second = page.find(data_mark, first + 1);
    write(page.substr(0, first));
    write(json_for_page(data));
    write(page.substr(0, second).substr(first + data_mark.size()));
    write(report.preview.empty() ? std::string_view("null") : report.preview);
    write(page.substr(second + data_mark.size()));
}

} // namespace bw
