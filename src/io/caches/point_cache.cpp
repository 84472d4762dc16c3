#include "io/caches/point_cache.hpp"

#include <cmath>

#include "core/limits.hpp"
#include "io/error.hpp"
#include "io/files/bytes.hpp"

namespace bw::io {
namespace {

struct PointLayout {
    int64_t frames;
    int64_t vertices;
    uint64_t offset; ///< of the first frame
};

/// Its clip has no frame rate yet.
Source points_in(const std::shared_ptr<BinaryFile>& data, const PointLayout& layout, const std::string& name) {
    require(layout.frames >= 1 && layout.frames <= int64_t(most_frames), "its header claims ", layout.frames,
            " frames; there may be 1 to ", most_frames);
    require(layout.vertices >= 1 && layout.vertices <= int64_t(most_vertices), "its header claims ", layout.vertices,
            " vertices; there may be 1 to ", most_vertices);
    const auto frames = uint64_t(layout.frames), vertices = uint64_t(layout.vertices);
    const uint64_t stored = (data->size() - std::min(data->size(), layout.offset)) / sizeof(Vec3f);
    require(stored >= frames * vertices, "the file is cut off at frame ", stored / vertices, ", vertex ",
            stored % vertices, "; it should have ", frames, " frames of ", vertices, " vertices");

    Source source;
    source.vertices = vertices;
    source.parts.push_back({name, vertices});
    const auto read = [data, offset = layout.offset](size_t frame, std::span<Vec3f> out) {
        data->read_vectors<float>(offset + frame * out.size_bytes(), out);
    };
    source.clips.push_back({name, 0, frames, read, true});
    return source;
}

/// Nothing if the times are all zero, or count frames instead of seconds, as some exporters leave them.
std::optional<double> rate_of_mdd(BinaryFile& data, size_t frames) {
    const std::string times = data.bytes(8, 4 * frames);
    const auto time = [&](size_t frame) { return double(number_at<float>(&times[4 * frame], std::endian::big)); };
    const double step = frames > 1 ? (time(frames - 1) - time(0)) / double(frames - 1) : 0;
    if (step == 0 || step == 1) return {};
    for (size_t frame = 1; frame < frames; ++frame)
        require(std::abs(time(frame) - time(frame - 1) - step) < step / 4, "its times are uneven: frame ", frame - 1,
                " is at ", time(frame - 1), " s and frame ", frame, " at ", time(frame),
                " s; --fps plays them evenly all the same");
    return std::round(1000 / step) / 1000; // the times are only floats
}

} // namespace

Source open_pc2(const std::filesystem::path& file, const SourceOptions& options) {
    const auto data = std::make_shared<BinaryFile>(file);
    require(data->bytes(0, 11) == "POINTCACHE2", "it is not a PC2 file");
    Source source = points_in(data, {data->number<int32_t>(28), data->number<int32_t>(16), 32}, file.stem().string());
    const auto frames_per_sample = data->number<float>(24);
    require(frames_per_sample > 0, "its header has the sample rate ", frames_per_sample);
    source.clips[0].fps = options.fps_for(file) / frames_per_sample;
    return source;
}

Source open_mdd(const std::filesystem::path& file, const SourceOptions& options) {
    const auto data = std::make_shared<BinaryFile>(file, std::endian::big);
    const auto frames = data->number<uint32_t>(0);
    Source source = points_in(data, {frames, data->number<int32_t>(4), 8 + 4 * uint64_t(frames)}, file.stem().string());
    const std::optional<double> own = options.fps || options.shapes ? options.fps : rate_of_mdd(*data, frames);
    source.clips[0].fps = own ? *own : options.fps_for(file);
    return source;
}

} // namespace bw::io
