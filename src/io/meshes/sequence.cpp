#include "io/meshes/sequence.hpp"

#include <algorithm>
#include <charconv>

#include "io/files/bytes.hpp"
#include "io/library.hpp"
#include "io/meshes/mesh_file.hpp"
#include "io/meshes/sequence_topology.hpp"
#include "io/parts.hpp"

namespace bw::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view decimal_digits = "0123456789";

struct FrameFile {
    fs::path path;
    std::string before, after; ///< its name on each side of its number, without the extension
    int64_t number;
};

MeshFile read_mesh_file(const fs::path& file, Detail detail) {
    return (extension_of(file) == ".obj" ? parse_obj : parse_ply)(read_whole(file), detail);
}

Source source_of(MeshFile mesh, const fs::path& file, const std::string& name, const SourceOptions& options) {
    if (mesh.centimetres && !options.metres_per_unit)
        options.note(text(file.string(), " says that it is in centimetres, but is read as metres without --units cm."));
    Source source;
    source.vertices = mesh.positions.size();
    source.rest = std::move(mesh.positions);
    source.faces = std::move(mesh.faces);
    source.parts = std::move(mesh.parts);
    for (Part& part : source.parts)
        if (part.name.empty()) part.name = name;
    return source;
}

/// With one # for each way that programs write "the frame's number".
std::string with_number_sign(std::string pattern) {
    for (size_t at = 0; (at = pattern.find_first_of("#%$", at)) != std::string::npos; ++at) {
        const auto after = [&](size_t from, std::string_view letters) {
            return std::min(pattern.size(), pattern.find_first_not_of(letters, from));
        };
        if (pattern[at] == '#') pattern.replace(at, after(at, "#") - at, 1, '#');
        else if (pattern.compare(at, 2, "$F") == 0) pattern.replace(at, after(at + 2, decimal_digits) - at, 1, '#');
        else if (const size_t end = after(at + 1, decimal_digits); pattern[at] == '%' && pattern[end] == 'd')
            pattern.replace(at, end + 1 - at, 1, '#');
    }
    return pattern;
}

/// As `matches_pattern`, where a # stands for a number.
bool matches_numbered(std::string_view name, std::string_view pattern) {
    const size_t sign = pattern.find('#');
    if (sign == std::string_view::npos) return matches_pattern(name, pattern);
    for (size_t begin = 0; begin < name.size(); ++begin) {
        if (!matches_pattern(name.substr(0, begin), pattern.substr(0, sign))) continue;
        const size_t digits = begin + size_t(name[begin] == '-');
        const size_t end = std::min(name.size(), name.find_first_not_of(decimal_digits, digits));
        if (end > digits && matches_numbered(name.substr(end), pattern.substr(sign + 1))) return true;
    }
    return false;
}

/// `from_end` counts the runs of digits that follow the number.
std::optional<FrameFile> numbered(const fs::path& file, size_t from_end) {
    const std::string name = file.stem().string();
    size_t begin = name.size(), end = 0;
    for (size_t run = 0; run <= from_end; ++run) {
        end = begin == 0 ? 0 : name.find_last_of(decimal_digits, begin - 1) + 1;
        if (end == 0) return {};
        begin = name.find_last_not_of(decimal_digits, end - 1) + 1;
    }
    // A minus is a sign only after a separator, as in "cloth.-002"; in "cloth-002" it is the separator.
    if (begin > 1 && name[begin - 1] == '-' && (name[begin - 2] == '.' || name[begin - 2] == '_')) --begin;
    FrameFile frame{file, name.substr(0, begin), name.substr(end), 0};
    constexpr int64_t largest = 1'000'000'000'000'000; // so that differences fit
    const auto parsed = std::from_chars(name.data() + begin, name.data() + end, frame.number);
    if (parsed.ec != std::errc() || frame.number > largest || frame.number < -largest) return {};
    return frame;
}

/// The frame's number is the run of digits in which the names differ, as in "take2_0041_lod0".
std::vector<FrameFile> in_order(const std::vector<fs::path>& files) {
    size_t first_mismatch = 0; // the most files that agree, for any choice of the run
    for (size_t from_end = 0; numbered(files[0], from_end); ++from_end) {
        std::vector<FrameFile> frames;
        for (const fs::path& file : files) {
            std::optional<FrameFile> frame = numbered(file, from_end);
            const FrameFile* first = frames.empty() ? nullptr : frames.data();
            if (!frame || (first != nullptr && (frame->before != first->before || frame->after != first->after ||
                                                extension_of(file) != extension_of(first->path))))
                break;
            frames.push_back(std::move(*frame));
        }
        first_mismatch = std::max(first_mismatch, frames.size());
        if (frames.size() < files.size()) continue;
        std::ranges::stable_sort(frames, {}, &FrameFile::number);
        return frames;
    }
    const std::string advice = "; pick the frames with a pattern, such as \"frame_*.obj\"";
    require(first_mismatch > 0, files[0].filename().string(), " has no frame number in its name", advice);
    throw BadInput(text(files[0].filename().string(), " and ", files[first_mismatch].filename().string(),
                        " are not of one sequence", advice));
}

/// The neutral first. It is known by its name, or else the files must be numbered.
std::vector<FrameFile> shapes_in_order(std::vector<fs::path> files, const SourceOptions& options) {
    const auto is_neutral = [](const fs::path& file) {
        return matches_pattern(file.stem().string(), "*eutral*") || matches_pattern(file.stem().string(), "*NEUTRAL*");
    };
    const bool named = std::ranges::count_if(files, is_neutral) == 1;
    require(named || numbered(files[0], 0),
            "for --shapes, number the files from the neutral on, or have \"neutral\" in the name of just one");
    if (!named) {
        std::vector<FrameFile> frames = in_order(files);
        options.note(text("The first file, ", frames[0].path.filename().string(), ", is taken as the neutral."));
        return frames;
    }
    std::stable_partition(files.begin(), files.end(), is_neutral);
    std::vector<FrameFile> frames(files.size());
    for (size_t i = 0; i < files.size(); ++i) frames[i] = {files[i], "", "", int64_t(i)};
    return frames;
}

/// Returns the step between the numbers.
int64_t check_numbers(std::span<const FrameFile> frames) {
    const auto name = [&](size_t i) { return frames[i].path.filename().string(); };
    int64_t step = frames.size() > 1 ? INT64_MAX : 1;
    for (size_t i = 1; i < frames.size(); ++i) {
        step = std::min(step, frames[i].number - frames[i - 1].number);
        require(step > 0, name(i - 1), " and ", name(i), " have the same number");
    }
    for (size_t i = 1; i < frames.size(); ++i) {
        const int64_t first = frames[i - 1].number + step, last = frames[i].number - step;
        require(first == frames[i].number, "there is a gap in the numbers: ",
                first < last ? text(first, " to ", last, " are") : text(first, " is"), " missing, between ",
                name(i - 1), " and ", name(i));
    }
    return step;
}

/// The files' common name, or else their folder's.
std::string name_of_sequence(const FrameFile& frame) {
    std::string name = frame.before.substr(0, frame.before.find_last_not_of("_-. ") + 1);
    if (!name.empty() && name != "frame") return name;
    return fs::absolute(frame.path).lexically_normal().parent_path().filename().string();
}

} // namespace

bool is_mesh_file(const fs::path& file) { return extension_of(file) == ".obj" || extension_of(file) == ".ply"; }

Source open_mesh_file(const fs::path& file, const SourceOptions& options) {
    return source_of(read_mesh_file(file, Detail::all), file, file.stem().string(), options);
}

bool names_sequence(const fs::path& name) {
    std::error_code ignored; // on Windows, a pattern is no valid name
    return fs::is_directory(name, ignored) ||
           (!fs::exists(name, ignored) &&
            with_number_sign(name.filename().string()).find_first_of("*?#") != std::string::npos);
}

std::vector<fs::path> files_of_sequence(const fs::path& name) {
    std::error_code error;
    const bool whole_folder = fs::is_directory(name, error);
    const fs::path folder = whole_folder ? name : name.has_parent_path() ? name.parent_path() : ".";
    const std::string pattern = whole_folder ? "*" : with_number_sign(name.filename().string());
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
        const std::string own = entry.path().filename().string(); // macOS leaves a hidden "._" twin of each file
        if (!own.starts_with('.') && is_mesh_file(own) && matches_numbered(own, pattern)) files.push_back(entry.path());
    }
    require(!error, "the folder ", folder.string(), " cannot be read: ", error.message());
    require(!files.empty(), whole_folder ? "this folder has no .obj or .ply files" : "no .obj or .ply file matches it");
    std::ranges::sort(files);
    return files;
}

Source open_sequence(const std::vector<fs::path>& files, const SourceOptions& options) {
    const std::vector<FrameFile> frames = options.shapes ? shapes_in_order(files, options) : in_order(files);
    const size_t last = std::min(options.last_frame.value_or(SIZE_MAX), frames.size() - 1),
                 first = std::min(options.first_frame, last);
    const fs::path& first_file = frames[first].path;
    if (const int64_t step = check_numbers(std::span(frames).subspan(first, last + 1 - first));
        step > 1 && !options.shapes)
        options.note(text("The files from ", first_file.string(), " on are numbered in steps of ", step,
                          ". Each is taken as one frame, so --fps is their own rate."));

    const std::string name = name_of_sequence(frames[first]);
    MeshFile mesh = in_file(first_file.string(), [&] { return read_mesh_file(first_file, Detail::all); });
    const auto topology = std::make_shared<const SequenceTopology>(mesh, first);
    Source source = source_of(std::move(mesh), first_file, name, options);
    source.rest.clear();
    for (size_t i = 1; i < frames.size() && options.shapes; ++i)
        source.shapes.push_back(frames[i].path.stem().string());
    const auto read = [frames, topology](size_t frame, std::span<Vec3f> out) {
        in_file(frames[frame].path.string(), [&] {
            const MeshFile next = read_mesh_file(frames[frame].path, Detail::positions);
            topology->require_same_vertices(next, frame,
                                            [&] { return read_mesh_file(frames[frame].path, Detail::all).faces; });
            std::ranges::copy(next.positions, out.begin());
            require_usable(out, frame); // only here is the frame's own file known
        });
    };
    source.clips.push_back({name, options.fps_for(first_file), frames.size(), read});
    return source;
}

} // namespace bw::io
