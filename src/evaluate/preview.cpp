#include "evaluate/preview.hpp"

#include <cmath>

#include "core/json_tree.hpp"
#include "core/large_array.hpp"
#include "evaluate/packer.hpp"
#include "evaluate/thinning.hpp"

namespace bw {
namespace {

/// About what a vertex takes in one layer on one frame. If it turns out to be more, fewer frames are kept.
constexpr size_t bytes_per_vertex = 2, bytes_per_normal = 1;

/// What a frame takes beside its vertices: its number and its origin.
constexpr size_t bytes_per_frame = 40;

/// A picture a few hundred pixels wide gains nothing from more vertices than the first number. Frames are left out
/// before a mesh is thinned below the second.
constexpr size_t most_preview_vertices = 100'000, ample_preview_vertices = 25'000;

/// Positions are rounded to this fraction of the mesh's radius: a tenth of a millimetre on a person.
constexpr double position_fraction = 1.0 / 8192;

/// And the normals' gaps to this, which is about a degree and a half.
constexpr double normal_step = 1.0 / 40;

PreviewFrames record(const PreviewSource& source, std::vector<uint32_t> frames, std::vector<uint32_t> vertices,
                     size_t layers, Threads& threads) {
    PreviewFrames preview{std::move(frames), std::move(vertices), {}};
    const size_t count = preview.frames.size() * preview.vertices.size();
    while (preview.layers.size() < layers) preview.layers.push_back(large_array<Vec3f>(count, threads));
    if (source.has_normals && layers > 1) preview.normal_gaps = large_array<Vec3f>(count, threads);
    source.fill(preview);
    return preview;
}

ThinMesh preview_mesh(const PreviewSource& source, const Report& report, size_t most, Threads& threads) {
    const PreviewFrames worst_frame =
        record(source, thin_frames(report, 1), first_indices(report.vertices), 1, threads);
    return thin_mesh(source.faces, worst_frame.layers[0], report.gaps.vertex_worst_mm, most);
}

/// Moves each frame of the source to its centroid, and returns those in micrometres.
JsonTree centre_frames(PreviewFrames& preview, double unit_mm) {
    JsonTree origins;
    for (size_t place = 0; place < preview.frames.size(); ++place) {
        const std::span<Vec3f> positions = preview.at(0, place);
        Vec3d sum = Vec3d::zero();
        for (const Vec3f& position : positions) sum += as<double>(position);
        const Vec3d origin = sum * (1.0 / double(positions.size())), um = origin * (1000 * unit_mm);
        for (Vec3f& position : positions) position = as<float>(as<double>(position) - origin);
        origins.push_back({std::llround(um.x), std::llround(um.y), std::llround(um.z)});
    }
    return origins;
}

double longest_of(std::span<const Vec3f> vectors) {
    double longest = 0;
    for (const Vec3f& vector : vectors) longest = larger(longest, squared(as<double>(vector)));
    return std::sqrt(longest);
}

const Gaps* baseline_of(const PreviewFrames& preview, const Report& report) {
    return preview.layers.size() > 2 && report.solve ? &report.solve->baseline : nullptr;
}

/// Fine enough to show the typical gap and the worst, and not so fine that any number is too large to pack.
double gap_step_mm(const PreviewFrames& preview, const Report& report) {
    constexpr double least_mm = 1e-6, most_steps = 1e6;
    const Gaps &gaps = report.gaps, *baseline = baseline_of(preview, report);
    return std::max({least_mm, std::clamp(gaps.typical_mm / 30, gaps.worst_mm / 4000, gaps.worst_mm / 500),
                     baseline != nullptr ? baseline->worst_mm / most_steps : 0});
}

NumberTable table_of(std::span<const uint32_t> list, size_t width) {
    return {1, list.size(), width, [list](size_t, std::span<int32_t> row) { std::ranges::copy(list, row.begin()); }};
}

NumberTable worst_gaps_of(const Gaps& gaps, std::span<const uint32_t> vertices, double step_mm) {
    return {1, vertices.size(), 1, [&gaps, vertices, step_mm](size_t, std::span<int32_t> row) {
                for (size_t i = 0; i < row.size(); ++i)
                    row[i] = int32_t(std::lround(gaps.vertex_worst_mm[vertices[i]] / step_mm));
            }};
}

/// A row for each frame, in whole steps.
NumberTable table_of(std::span<const Vec3f> vectors, size_t vertices, double step) {
    return {vectors.size() / vertices, 3 * vertices, 3, [=](size_t frame, std::span<int32_t> row) {
                const float* numbers = &vectors[frame * vertices].x;
                const double per_step = 1 / step;
                for (size_t i = 0; i < row.size(); ++i)
                    row[i] = int32_t(numbers[i] * per_step + std::copysign(0.5, numbers[i]));
            }};
}

std::string preview_json(const ThinMesh& mesh, PreviewFrames preview, const Report& report, double unit_mm,
                         Threads& threads) {
    JsonTree origins = centre_frames(preview, unit_mm);
    const double position_step = std::max(1e-9, longest_of(preview.layers[0]) * unit_mm * position_fraction),
                 gap_step = gap_step_mm(preview, report);

    const size_t vertices = mesh.vertices.size();
    std::vector<NumberTable> tables;
    tables.push_back(table_of(preview.frames, 1));
    tables.push_back(table_of(mesh.vertices, 1));
    tables.push_back(table_of(mesh.triangles, 3));
    for (const Gaps* gaps : {&report.gaps, baseline_of(preview, report)})
        if (gaps != nullptr) tables.push_back(worst_gaps_of(*gaps, mesh.vertices, gap_step));
    for (size_t layer = 0; layer < preview.layers.size(); ++layer)
        tables.push_back(table_of(preview.layers[layer], vertices, (layer == 0 ? position_step : gap_step) / unit_mm));
    tables.push_back(table_of(preview.normal_gaps, vertices, normal_step));
    std::vector<std::string> packed(tables.size());
    threads.each(tables.size(), 1, [&](size_t table) { packed[table] = pack(tables[table]); });

    JsonTree json{{"takes", preview.layers.size()},         {"vertices", vertices},
                  {"triangles", mesh.triangles.size() / 3}, {"whole_mesh", mesh.whole},
                  {"position_step_mm", position_step},      {"gap_step_mm", gap_step}};
    json["normal_step"] = preview.normal_gaps.empty() ? 0 : normal_step;
    json["origins_um"] = std::move(origins);
    preview = {};
    std::string text = json.dump(); // base 64 needs no escapes, and looking for them takes as long as packing
    text.back() = ',';
    text += R"("packed":[)";
    for (const std::string& table : packed) text.append("\"").append(table).append("\",");
    text.back() = ']';
    text += '}';
    return text;
}

} // namespace

std::string make_preview(const PreviewSource& source, const Report& report, uint64_t bytes, Threads& threads) {
    constexpr size_t least_frames = 10; // however small the preview is to be
    const size_t vertex_bytes = bytes_per_vertex * source.layers + (source.has_normals ? bytes_per_normal : 0);
    const size_t samples = size_t(bytes) / vertex_bytes;
    size_t vertex_limit =
        std::min(std::clamp(samples / frames_to_follow(report), ample_preview_vertices, most_preview_vertices),
                 samples / least_frames);
    for (;; vertex_limit /= 2) {
        const ThinMesh mesh = preview_mesh(source, report, vertex_limit, threads);
        for (size_t room = size_t(bytes) / (mesh.vertices.size() * vertex_bytes + bytes_per_frame); room > 0;) {
            const std::vector<uint32_t> frames = thin_frames(report, room);
            std::string json = preview_json(mesh, record(source, frames, mesh.vertices, source.layers, threads), report,
                                            source.unit_mm, threads);
            if (json.size() <= bytes) return json;
            room = size_t(0.95 * double(frames.size()) * double(bytes) / double(json.size()));
        }
    }
}

} // namespace bw
