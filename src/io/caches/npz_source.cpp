#include "io/caches/npz_source.hpp"

#include <algorithm>
#include <iomanip>

#include "core/limits.hpp"
#include "io/caches/npz.hpp"
#include "io/error.hpp"

namespace bw::io {
namespace {

std::span<float> numbers_of(std::span<Vec3f> vectors) { return {&vectors.data()->x, 3 * vectors.size()}; }

/// "positions" or "shapes".
std::shared_ptr<NpyReader> open_frames(const std::filesystem::path& file, const char* name) {
    auto array = std::make_shared<NpyReader>(file, name);
    const std::vector<uint64_t>& shape = array->shape();
    require(shape.size() == 3 && shape[2] == 3 && array->size() > 0, '"', name, "\" is ", array->shape_text(),
            "; it must be frames x vertices x 3, with at least one of each");
    require(shape[0] <= most_frames && shape[1] <= most_vertices, '"', name, "\" is ", array->shape_text(),
            "; there may be up to ", most_frames, " frames of ", most_vertices, " vertices");
    const uint64_t whole_vertices = array->stored() / 3;
    require(array->stored() >= array->size(), '"', name, "\" is cut off at frame ", whole_vertices / shape[1],
            ", vertex ", whole_vertices % shape[1], "; it should have ", shape[0], " frames of ", shape[1],
            " vertices");
    return array;
}

std::vector<Vec3f> read_rest(const std::filesystem::path& file) {
    NpyReader array(file, "rest");
    require(array.shape().size() == 2 && array.shape()[1] == 3 && array.size() > 0, "\"rest\" is ", array.shape_text(),
            "; it must be vertices x 3");
    require(array.stored() >= array.size(), "\"rest\" is cut off at vertex ", array.stored() / 3);
    require(array.shape()[0] <= most_vertices, "\"rest\" has more than ", most_vertices, " vertices");
    std::vector<Vec3f> rest(array.shape()[0]);
    array.read(0, numbers_of(rest));
    return rest;
}

Lists read_triangles(const std::filesystem::path& file, size_t vertices) {
    constexpr size_t at_once = 1 << 14, most_reserved = 1 << 25; // a damaged file may claim far more than it has
    NpyReader array(file, "triangles");
    require(array.size() == 0 || (array.shape().size() == 2 && array.shape()[1] == 3), "\"triangles\" is ",
            array.shape_text(), "; it must be triangles x 3");
    require(array.stored() >= array.size(), "\"triangles\" is cut off at triangle ", array.stored() / 3);
    require(array.size() <= most_corners, "\"triangles\" has more than ", most_corners, " corners");

    Lists faces;
    std::vector<uint32_t>& corners = faces.items;
    reserve_huge(corners, std::min<uint64_t>(array.size(), most_reserved));
    for (std::vector<double> indices; corners.size() < array.size();) {
        const size_t first = corners.size();
        indices.resize(std::min<uint64_t>(at_once, array.size() - first));
        array.read(first, indices);
        corners.resize(first + indices.size());
        for (size_t i = 0; i < indices.size(); ++i) {
            const double index = indices[i];
            corners[first + i] = index >= 0 && index < double(vertices) ? uint32_t(index) : 0;
            if (corners[first + i] != index)
                throw BadInput(text("triangle ", (first + i) / 3, " uses vertex ", std::setprecision(15), index,
                                    ", but the vertices are 0 to ", vertices - 1));
        }
    }
    faces.starts = first_indices(corners.size() / 3 + 1);
    for (uint32_t& start : faces.starts) start *= 3;
    return faces;
}

void add_offsets_as_clip(Source& source, const std::filesystem::path& file, bool named) {
    const std::shared_ptr<NpyReader> offsets = open_frames(file, "shapes");
    const uint64_t count = offsets->shape()[0];
    require(offsets->shape()[1] == source.vertices, "\"shapes\" has ", offsets->shape()[1],
            " vertices, but \"rest\" has ", source.vertices);
    if (named) {
        NpyReader names(file, "names");
        require(names.size() == count, "there are ", count, " shapes, but ", names.size(), " names");
        source.shapes = names.read_text();
    }
    source.clips.push_back({file.stem().string(), default_fps, count + 1,
                            [offsets, rest = source.rest](size_t frame, std::span<Vec3f> out) {
                                std::ranges::fill(out, Vec3f::zero());
                                if (frame > 0) offsets->read((frame - 1) * 3 * out.size(), numbers_of(out));
                                for (size_t vertex = 0; vertex < out.size(); ++vertex) out[vertex] += rest[vertex];
                            }});
}

ClipReader clip_of(const std::shared_ptr<NpyReader>& positions, const std::string& name, double fps) {
    const auto read = [positions](size_t frame, std::span<Vec3f> out) {
        positions->read(frame * 3 * out.size(), numbers_of(out));
    };
    ClipReader clip{name, fps, positions->shape()[0], read, positions->reads_in_parallel()};
    // No more than a job takes afterwards beside its frames, so that the peak of memory stays where it is.
    const uint64_t most_packed_bytes = (8 << 20) + 160 * positions->shape()[1];
    if (positions->inflates_whole(most_packed_bytes))
        clip.read_whole = [positions] { return std::reinterpret_pointer_cast<Vec3f>(positions->inflate_whole()); };
    return clip;
}

double read_fps(const std::filesystem::path& file) {
    NpyReader array(file, "fps");
    require(array.size() == 1, "\"fps\" is ", array.shape_text(), "; it must be one number");
    double fps = 0;
    array.read(0, std::span(&fps, 1));
    return fps;
}

} // namespace

Source open_npz(const std::filesystem::path& file, const SourceOptions& options) {
    const std::vector<std::string> arrays = npz_arrays(file);
    const auto has = [&](const char* name) { return std::ranges::find(arrays, name) != arrays.end(); };
    require((has("positions") || has("rest")) && (has("triangles") || !options.mesh.empty()),
            R"(a cache needs the arrays "positions" and "triangles", but this has )", listed(arrays));

    Source source;
    if (has("rest")) source.rest = read_rest(file);
    source.vertices = source.rest.size();
    if (options.shapes && has("shapes")) {
        add_offsets_as_clip(source, file, has("names"));
    } else if (has("positions")) {
        const std::shared_ptr<NpyReader> positions = open_frames(file, "positions");
        source.vertices = positions->shape()[1];
        require(source.rest.empty() || source.rest.size() == source.vertices, "frame 0 has ", source.vertices,
                " vertices, but \"rest\" has ", source.rest.size(), "; bones cannot carry a vertex count that changes");
        require(options.fps || options.shapes || has("fps"),
                "there is no array \"fps\"; give the frame rate with --fps");
        source.clips.push_back(clip_of(positions, file.stem().string(),
                                       options.fps || options.shapes ? options.fps_for(file) : read_fps(file)));
    }
    if (has("triangles")) source.faces = read_triangles(file, source.vertices);
    source.parts.push_back({file.stem().string(), source.vertices, source.faces.size()});
    return source;
}

} // namespace bw::io
