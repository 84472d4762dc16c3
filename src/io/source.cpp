#include "io/source.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/bounds.hpp"
#include "core/limits.hpp"
#include "io/blender/formats.hpp"
#include "io/caches/maya_cache.hpp"
#include "io/caches/npz_source.hpp"
#include "io/caches/point_cache.hpp"
#include "io/gltf/source.hpp"
#include "io/library.hpp"
#include "io/meshes/sequence.hpp"
#include "io/parts.hpp"

namespace bw::io {
namespace {

namespace fs = std::filesystem;

Source read_points(const fs::path& file, const SourceOptions& options) {
    const std::string extension = extension_of(file);
    if (extension == ".pc2") return open_pc2(file, options);
    if (extension == ".mdd") return open_mdd(file, options);
    if (extension == ".xml" || extension == ".mc" || extension == ".mcx") return open_maya_cache(file, options);
    throw BadInput("this kind of file cannot be read; a source is .npz, .glb, .gltf, .vrm, .obj, .ply, .pc2, .mdd, "
                   "a Maya cache, .abc, .usd, .fbx or .blend");
}

Source read_source(const fs::path& file, const SourceOptions& options, SourceContent content) {
    if (names_sequence(file)) return open_sequence(files_of_sequence(file), options);
    require(fs::is_regular_file(file), "there is no such file");
    if (is_mesh_file(file)) return open_mesh_file(file, options);
    if (is_gltf(file)) return open_gltf(file, options);
    if (needs_blender(file)) return open_in_blender(file, options, content);
    if (extension_of(file) == ".npz") return open_npz(file, options);
    Source points = read_points(file, options);
    require(!options.mesh.empty(), "it holds only the positions of ", points.vertices,
            " vertices; name the mesh that they belong to with --mesh");
    return points;
}

void keep_frames(Source& source, const SourceOptions& options) {
    for (ClipReader& clip : source.clips) {
        const size_t last = options.last_frame.value_or(options.first_frame);
        const std::string whose = source.clips.size() > 1 ? text("the frames of \"", clip.name, '"') : "its frames";
        require(last < clip.frames, "frame ", last, " was asked for, but ", whose, " are 0 to ", clip.frames - 1);
        if (options.last_frame) clip.frames = last + 1;
        if (options.last_frame || options.first_frame > 0) clip.read_whole = {};
        require(clip.frames <= most_frames, "it has ", clip.frames, " frames; the most is ", most_frames);
    }
}

/// A cache has no shape keys, and so its frames stand for them.
void keep_shapes(Source& source, const SourceOptions& options) {
    require(source.clips.size() == 1 && source.clips[0].frames > 1, "--shapes was given, but it has no shapes");
    source.clips[0].fps = options.fps.value_or(default_fps);
    while (source.shapes.size() + 1 < source.clips[0].frames)
        source.shapes.push_back(name_of_shape(source.shapes.size()));
}

void convert_axes(std::span<Vec3f> vectors, double scale, bool z_up) {
    if (scale == 1 && !z_up) return;
    for (Vec3f& v : vectors) v = as<float>(as<double>(z_up ? Vec3f{v.x, v.z, -v.y} : v) * scale);
}

void convert_source(Source& source, const SourceOptions& options) {
    const double scale = options.metres_per_unit.value_or(source.stated_unit) / source.stated_unit;
    const bool states_axes = needs_blender(source.file) && extension_of(source.file) != ".abc";
    const bool z_up = options.z_up && !states_axes;
    convert_axes(source.rest, scale, z_up);
    convert_axes(source.rest_normals, 1, z_up);
    for (ClipReader& clip : source.clips) {
        clip.read = [read = std::move(clip.read), file = source.file, scale, z_up](size_t frame,
                                                                                   std::span<Vec3f> positions) {
            in_file(file, [&] { read(frame, positions); });
            convert_axes(positions, scale, z_up);
        };
        if (!clip.read_whole) continue;
        clip.read_whole = [read = std::move(clip.read_whole), count = clip.frames * source.vertices, scale, z_up] {
            std::shared_ptr<Vec3f> positions = read();
            convert_axes({positions.get(), count}, scale, z_up);
            return positions;
        };
    }
}

/// Applies the options that hold for every format to what `read` gives.
template <class Read> Source opened(const std::string& file, const SourceOptions& options, const Read& read) {
    return in_file(file, [&] {
        Source source = read();
        source.file = file;
        source.is_split_at_seams = is_gltf(options.mesh.empty() ? file : options.mesh);
        source.was_chosen_by_name = !options.objects.empty();
        keep_frames(source, options);
        if (options.shapes) keep_shapes(source, options);
        if (!options.mesh.empty()) take_faces_from(source, open_mesh(options.mesh, options.for_other_file()), options);
        select_parts(source, options.objects);
        convert_source(source, options);
        return source;
    });
}

} // namespace

SourceOptions SourceOptions::for_other_file() const {
    SourceOptions other = *this;
    other.clips.clear();
    other.objects.clear();
    other.mesh.clear();
    other.measured.clear();
    other.shapes = false;
    other.first_frame = 0;
    other.last_frame.reset();
    return other;
}

double SourceOptions::fps_for(const fs::path& file) const {
    if (!fps && !shapes)
        note(text(file.string(), " gives no frame rate, so ", default_fps, " is used; --fps sets another."));
    return fps.value_or(default_fps);
}

void require_usable(std::span<const Vec3f> positions, size_t frame) {
    if (box_of(positions)) return;
    const auto bad = std::ranges::find_if_not(positions, usable);
    const bool finite = std::isfinite(bad->x) && std::isfinite(bad->y) && std::isfinite(bad->z);
    throw BadInput(text("frame ", frame, ", vertex ", bad - positions.begin(), ": (", bad->x, ", ", bad->y, ", ",
                        bad->z, ") ",
                        finite ? text("is beyond ", largest_coordinate, "; has a simulation blown up?")
                               : "is not finite (NaN or infinity)"));
}

std::string name_of_shape(size_t index) { return text("shape_", index); }

std::string extension_of(const fs::path& file) {
    std::string extension = file.extension().string();
    for (char& letter : extension) letter = std::tolower(letter, std::locale::classic());
    return extension;
}

bool is_gltf(const fs::path& file) {
    return std::ranges::count(std::array{".glb", ".gltf", ".vrm"}, extension_of(file)) > 0;
}

bool needs_blender(const fs::path& file) {
    constexpr std::array extensions{".abc", ".usd", ".usda", ".usdc", ".usdz", ".fbx", ".blend"};
    return std::ranges::count(extensions, extension_of(file)) > 0;
}

Source open_source(const fs::path& file, const SourceOptions& options) {
    return opened(file.string(), options, [&] { return read_source(file, options, SourceContent::motion); });
}

std::vector<Source> open_sources(std::span<const std::string> files, const SourceOptions& options) {
    const auto is_frame = [](const fs::path& file) { return is_mesh_file(file) && !names_sequence(file); };
    if (files.size() > 1 && std::ranges::all_of(files, is_frame)) {
        const auto read = [&] { return open_sequence({files.begin(), files.end()}, options); };
        return {opened(text(files.front(), " and the files after it"), options, read)};
    }
    require(files.size() == 1 || !options.shapes, "--shapes takes one source, and ", files.size(), " were given");
    std::vector<Source> sources;
    sources.reserve(files.size());
    for (const std::string& file : files) sources.push_back(open_source(file, options));
    return sources;
}

Source open_mesh(const fs::path& file, const SourceOptions& options) {
    SourceOptions still = options.for_other_file();
    still.fps = default_fps; // it plays no part, and so a file need not give one
    still.note = [](const std::string&) {};
    Source source = opened(file.string(), still, [&] { return read_source(file, still, SourceContent::mesh); });
    if (source.parts.size() > 1) in_file(source.file, [&] { select_parts(source, options.objects); });
    if (source.rest.empty()) {
        source.rest.resize(source.vertices);
        source.clips.front().read(0, source.rest);
    }
    source.clips.clear();
    return source;
}

} // namespace bw::io
