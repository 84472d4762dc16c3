#include "io/meshes/sequence.hpp"

#include <algorithm>
#include <cmath>

#include "io/files/bytes.hpp"
#include "io/library.hpp"
#include "io/meshes/frame_files.hpp"
#include "io/meshes/mesh_file.hpp"
#include "io/meshes/obj_materials.hpp"
#include "io/meshes/sequence_topology.hpp"
#include "io/parts.hpp"

namespace bw::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view decimal_digits = "0123456789";

MeshFile read_mesh_file(const fs::path& file, Detail detail) {
    return (extension_of(file) == ".obj" ? parse_obj : parse_ply)(read_whole(file), detail);
}

Source source_of(MeshFile mesh, const fs::path& file, const std::string& name, const SourceOptions& options) {
    add_obj_materials(mesh, file, options.outside_files);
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
        else if (pattern.compare(at, 3, "$FF") == 0) pattern.replace(at, 3, 1, '*'); // Houdini's sub-frames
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
        const size_t padding = std::min(name.size() - 1, name.find_first_not_of('0', begin)); // as in "00-2"
        for (const size_t digits : {begin, name[padding] == '-' ? padding + 1 : name.size()}) {
            const size_t end = std::min(name.size(), name.find_first_not_of(decimal_digits, digits));
            if (end > digits && matches_numbered(name.substr(end), pattern.substr(sign + 1))) return true;
        }
    }
    return false;
}

/// The neutral first. It is known by its name, or else the files must be numbered.
std::vector<FrameFile> shapes_in_order(std::vector<fs::path> files, const SourceOptions& options) {
    const auto is_neutral = [](const fs::path& file) {
        return matches_pattern(file.stem().string(), "*eutral*") || matches_pattern(file.stem().string(), "*NEUTRAL*");
    };
    const bool named = std::ranges::count_if(files, is_neutral) == 1;
    require(named || files[0].stem().string().find_first_of(decimal_digits) != std::string::npos,
            "for --shapes, number the files from the neutral on, or have \"neutral\" in the name of just one");
    if (!named) {
        std::vector<FrameFile> frames = frames_in_order(files);
        options.note(text("The first file, ", frames[0].path.filename().string(), ", is taken as the neutral."));
        return frames;
    }
    std::stable_partition(files.begin(), files.end(), is_neutral);
    std::vector<FrameFile> frames(files.size());
    for (size_t i = 0; i < files.size(); ++i) frames[i] = {files[i], "", "", double(i)};
    return frames;
}

/// Sub-frames are all kept, at a multiple of the frame rate.
double rate_of_files(std::span<const FrameFile> frames, const SourceOptions& options) {
    const double step = step_of_frames(frames), fps = options.fps_for(frames[0].path);
    if (step == 1 || options.shapes) return fps;
    constexpr double rounded = 0.04; // as 0.33 is from a third
    const double per_frame = std::abs(std::round(1 / step) * step - 1) < rounded ? std::round(1 / step) : 1 / step;
    options.note(
        text("The files from ", frames[0].path.string(), " on are numbered in steps of ", step, ". ",
             step > 1 ? "Each is taken as one frame, so --fps is their own rate."
                      : text("They are taken as sub-frames, and all are kept, at ", fps * per_frame, " a second.")));
    return step > 1 ? fps : fps * per_frame;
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
    const std::vector<FrameFile> frames = options.shapes ? shapes_in_order(files, options) : frames_in_order(files);
    const size_t last = std::min(options.last_frame.value_or(SIZE_MAX), frames.size() - 1),
                 first = std::min(options.first_frame, last);
    const fs::path& first_file = frames[first].path;
    const double fps = rate_of_files(std::span(frames).subspan(first, last + 1 - first), options);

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
    source.clips.push_back({name, fps, frames.size(), read, true});
    return source;
}

} // namespace bw::io
