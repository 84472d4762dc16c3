#include "evaluate/record_preview.hpp"

#include <array>

#include "core/faces.hpp"

namespace bw {
namespace {

/// For each of the vertices, the other two corners of each of its triangles, in the triangle's own turn.
Lists opposite_corners(const Lists& faces, std::span<const uint32_t> vertices, size_t all_vertices) {
    std::vector<uint32_t> place_of(all_vertices, UINT32_MAX);
    for (uint32_t place = 0; place < vertices.size(); ++place) place_of[vertices[place]] = place;
    return Lists::collect(vertices.size(), [&](const auto& add) {
        for_each_triangle(faces, [&](uint32_t a, uint32_t b, uint32_t c) {
            for (const auto& [own, next, last] : {std::array{a, b, c}, std::array{b, c, a}, std::array{c, a, b}}) {
                if (place_of[own] == UINT32_MAX) continue;
                add(place_of[own], next);
                add(place_of[own], last);
            }
        });
    });
}

/// The first part of the normals' gaps: `record_model` adds the result's.
void subtract_source_normals(const Lists& opposite, const Vec3f* positions, size_t place, PreviewFrames& preview) {
    for (size_t i = 0; i < preview.vertices.size(); ++i) {
        const std::span<const uint32_t> corners = opposite[i];
        Vec3f sum = Vec3f::zero();
        for (size_t k = 0; k < corners.size(); k += 2)
            sum += face_normal(positions, preview.vertices[i], corners[k], corners[k + 1]);
        preview.normal_gaps[place * preview.vertices.size() + i] = direction_of(sum) * -1.0F;
    }
}

/// Layer 0 gets the frames' positions, and any other layer their offsets from that.
void record_frames(const Frames& frames, const Lists& faces, size_t layer, PreviewFrames& preview, Threads& threads,
                   const Progress& progress) {
    const bool with_normals = !preview.normal_gaps.empty();
    const Lists opposite = with_normals ? opposite_corners(faces, preview.vertices, frames.vertices()) : Lists();
    frames.subset(preview.frames).for_each_group([&](const FrameGroup& group) {
        progress.check();
        threads.each(group.positions.size(), 1, [&](size_t frame) {
            const Vec3f* positions = group.positions[frame];
            const size_t place = group.first + frame;
            const std::span<Vec3f> source = preview.at(0, place), out = preview.at(layer, place);
            for (size_t i = 0; i < out.size(); ++i)
                out[i] = positions[preview.vertices[i]] - (layer == 0 ? Vec3f::zero() : source[i]);
            if (with_normals) subtract_source_normals(opposite, positions, place, preview);
        });
    });
}

void record_model(const Problem& problem, const Model& model, const Pairing& pairing, size_t layer,
                  PreviewFrames& preview, Threads& threads) {
    threads.each(preview.frames.size(), 1, [&](size_t place) {
        const ModelPose pose = paired_pose(problem, model, pairing, preview.frames[place]);
        const std::span<Vec3f> source = preview.at(0, place), offsets = preview.at(layer, place);
        size_t first = 0, i = 0;
        for (const uint32_t mesh : pairing.meshes) {
            const PosedMesh posed(model, mesh, pose);
            for (; i < offsets.size() && preview.vertices[i] < first + posed.size(); ++i) {
                const PlayedVertex played = posed[preview.vertices[i] - first];
                offsets[i] = as<float>(played.position - as<double>(source[i]));
                if (layer == 1 && !preview.normal_gaps.empty())
                    preview.normal_gaps[place * offsets.size() + i] += as<float>(normalized(played.normal));
            }
            first += posed.size();
        }
    });
}

} // namespace

Lists faces_of(const Model& model, std::span<const uint32_t> meshes) {
    Lists faces;
    uint32_t first = 0;
    for (const uint32_t index : meshes) {
        const Mesh& mesh = model.meshes[index];
        for (size_t face = 0; face < mesh.faces->size(); ++face) {
            for (const uint32_t vertex : (*mesh.faces)[face]) faces.items.push_back(first + vertex);
            faces.close_list();
        }
        first += uint32_t(mesh.positions.size());
    }
    return faces;
}

std::string preview_of(const Problem& problem, const Frames& frames, const std::vector<const Model*>& models,
                       const Pairing& pairing, const Report& report, const Machine& machine, const Progress& progress,
                       double unit_mm) {
    if (machine.preview_bytes == 0) return {};
    const bool has_faces = problem.faces->size() > 0;
    const Lists model_faces = has_faces ? Lists() : faces_of(*models.front(), pairing.meshes);
    const Lists& faces = has_faces ? *problem.faces : model_faces;
    const bool has_normals = std::ranges::none_of(
        pairing.meshes, [&](uint32_t mesh) { return models.front()->meshes[mesh].normals.empty(); });
    const auto fill = [&](PreviewFrames& preview) {
        record_frames(frames, faces, 0, preview, machine.threads, progress);
        for (size_t layer = 1; layer < preview.layers.size(); ++layer)
            record_model(problem, *models[layer - 1], pairing, layer, preview, machine.threads);
    };
    return make_preview({faces, 1 + models.size(), fill, unit_mm, has_normals}, report, machine.preview_bytes,
                        machine.threads);
}

std::string preview_of(const Problem& source, const Problem& played, const Report& report, const Machine& machine,
                       const Progress& progress) {
    if (machine.preview_bytes == 0) return {};
    const auto fill = [&](PreviewFrames& preview) {
        for (size_t layer = 0; layer < preview.layers.size(); ++layer)
            record_frames(Frames((layer == 0 ? source : played).frames(), source.vertices, 1), *source.faces, layer,
                          preview, machine.threads, progress);
    };
    return make_preview({*(source.faces->size() > 0 ? source : played).faces, 2, fill}, report, machine.preview_bytes,
                        machine.threads);
}

} // namespace bw
