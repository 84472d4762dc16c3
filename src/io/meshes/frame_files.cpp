#include "io/meshes/frame_files.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iomanip>
#include <optional>

#include "io/error.hpp"
#include "io/source.hpp"

namespace bw::io {
namespace {

namespace fs = std::filesystem;

constexpr size_t most_digits = 15; // a double holds these exactly

/// One way to read the numbers in a sequence's names.
struct NumberFormat {
    size_t from_end;    ///< how many numbers follow the frame's in the name
    bool has_decimals;  ///< "1.25" is one number, and not two
    bool minus_is_sign; ///< whatever comes before it
};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Where the run of digits that ends at `end` begins.
size_t start_of_digits(std::string_view name, size_t end) {
    while (end > 0 && is_digit(name[end - 1])) --end;
    return end;
}

/// Where the minus sign of the number at `begin` starts, or else `begin`. In "cloth-002" the minus may only be a
/// separator, but not in "cloth.-002". Some programs pad before the sign, as in "cloth.00-2".
size_t start_of_sign(std::string_view name, size_t begin, bool minus_is_sign) {
    if (begin == 0 || name[begin - 1] != '-') return begin;
    const size_t sign = begin - 1;
    if (!minus_is_sign)
        return sign == 0 || std::string_view("._-").find(name[sign - 1]) != std::string_view::npos ? sign : begin;
    const size_t padding = start_of_digits(name, sign);
    return name.find_first_not_of('0', padding) == sign ? padding : sign;
}

std::optional<FrameFile> numbered(const fs::path& file, const NumberFormat& format) {
    const std::string name = file.stem().string();
    size_t begin = name.size(), end = 0, point = 0;
    for (size_t run = 0; run <= format.from_end; ++run) {
        for (end = begin; end > 0 && !is_digit(name[end - 1]);) --end;
        if (end == 0) return {};
        begin = start_of_digits(name, point = end);
        if (format.has_decimals && begin > 1 && name[begin - 1] == '.' && is_digit(name[begin - 2]))
            begin = start_of_digits(name, point = begin - 1);
    }
    const size_t sign = start_of_sign(name, begin, format.minus_is_sign), decimals = point < end ? end - point - 1 : 0;
    const std::string digits = name.substr(begin, point - begin) + name.substr(end - decimals, decimals);
    int64_t whole = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), whole).ec != std::errc() ||
        double(whole) > std::pow(10.0, most_digits))
        return {};
    const double number = double(sign < begin ? -whole : whole) / std::pow(10.0, double(decimals));
    return FrameFile{file, name.substr(0, sign), name.substr(end), number, decimals};
}

/// As many of the files, from the first on, as differ only in their numbers.
std::vector<FrameFile> alike_frames(std::span<const fs::path> files, const NumberFormat& format) {
    std::vector<FrameFile> frames;
    for (const fs::path& file : files) {
        std::optional<FrameFile> frame = numbered(file, format);
        if (!frame || (!frames.empty() && (frame->before != frames[0].before || frame->after != frames[0].after ||
                                           extension_of(file) != extension_of(frames[0].path))))
            break;
        frames.push_back(std::move(*frame));
    }
    return frames;
}

struct FrameSteps {
    double least;
    size_t first_uneven; ///< the frame after the first step that is zero or longer, or else the count of frames
};

FrameSteps steps_of(std::span<const FrameFile> frames) {
    const auto step = [&](size_t i) { return frames[i].number - frames[i - 1].number; };
    double least = frames.size() > 1 ? HUGE_VAL : 1;
    size_t decimals = frames[0].decimals;
    for (size_t i = 1; i < frames.size(); ++i) {
        least = std::min(least, step(i));
        if (least == 0) return {0, i};
        decimals = std::max(decimals, frames[i].decimals);
    }
    // Thirds are rounded, but by less than a missing file would show.
    const double rounding =
        decimals == 0 ? 0 : std::min(least / 2, std::max(1e-4, 1.01 * std::pow(0.1, double(decimals))));
    size_t uneven = 1;
    while (uneven < frames.size() && step(uneven) <= least + rounding) ++uneven;
    return {least, uneven};
}

} // namespace

std::vector<FrameFile> frames_in_order(std::span<const fs::path> files) {
    constexpr double least_likely_step = 0.04; // "take1.001" and "take2.001" are two sequences, and not sub-frames
    std::vector<FrameFile> uneven;             // the first reading that fits all the names
    size_t first_mismatch = 0;                 // the most files that agree, in any reading
    for (size_t from_end = 0; files[0].stem().string().size() > from_end; ++from_end) {
        for (const NumberFormat& format : {NumberFormat{from_end, false, false},
                                           {from_end, false, true},
                                           {from_end, true, false},
                                           {from_end, true, true}}) {
            std::vector<FrameFile> frames = alike_frames(files, format);
            if (frames.size() < files.size()) {
                if (!format.has_decimals) first_mismatch = std::max(first_mismatch, frames.size());
                continue;
            }
            std::ranges::stable_sort(frames, {}, &FrameFile::number);
            const FrameSteps steps = steps_of(frames);
            if (steps.first_uneven == frames.size() && (uneven.empty() || steps.least >= least_likely_step))
                return frames;
            if (uneven.empty() && (steps.least >= least_likely_step || !format.has_decimals))
                uneven = std::move(frames);
        }
    }
    if (!uneven.empty()) return uneven; // the frames that are used may still be even
    const std::string advice = "; pick the frames with a pattern, such as \"frame_*.obj\"";
    require(first_mismatch > 0, files[0].filename().string(), " has no frame number in its name", advice);
    throw BadInput(text(files[0].filename().string(), " and ", files[first_mismatch].filename().string(),
                        " are not of one sequence", advice));
}

double step_of_frames(std::span<const FrameFile> frames) {
    const auto [step, uneven] = steps_of(frames);
    if (uneven == frames.size())
        return frames.size() > 1 ? (frames.back().number - frames[0].number) / double(frames.size() - 1) : 1;
    const FrameFile &before = frames[uneven - 1], &after = frames[uneven];
    const std::string names = text(before.path.filename().string(), " and ", after.path.filename().string());
    require(step > 0, names, " have the same number");
    const double first = before.number + step, last = after.number - step;
    const auto exactly = std::setprecision(most_digits - 3);
    throw BadInput(
        text("there is a gap in the numbers: ",
             first + step / 2 < last ? text(exactly, first, " to ", last, " are") : text(exactly, first, " is"),
             " missing, between ", names));
}

} // namespace bw::io
