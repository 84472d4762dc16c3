#include "evaluate/record_preview.hpp"

#include "core/faces.hpp"

namespace bw {
namespace {

/// The first part of the normals' gaps: `record_model` adds the result's.
void subtract_source_normals(const Lists& faces, std::span<const Vec3f> positions, size_t place,
                             PreviewFrames& preview) {
    const std::vector<Vec3f> normals = unit_normals(faces, positions);
    for (size_t i = 0; i < preview.vertices.size(); ++i)
        preview.normal_gaps[place * preview.vertices.size() + i] = normals[preview.vertices[i]] * -1.0F;
}

/// Layer 0 gets the frames' positions, and any other layer their offsets from that.
void record_frames(const Frames& frames, const Lists& faces, size_t layer, PreviewFrames& preview,
                   const Progress& progress) {
    frames.subset(preview.frames).for_each_group([&](const FrameGroup& group) {
        progress.check();
        for (size_t frame = 0; frame < group.positions.size(); ++frame) {
            const std::span<Vec3f> source = preview.at(0, group.first + frame),
                                   out = preview.at(layer, group.first + frame);
            for (size_t i = 0; i < out.size(); ++i)
                out[i] = group.positions[frame][preview.vertices[i]] - (layer == 0 ? Vec3f::zero() : source[i]);
            if (!preview.normal_gaps.empty())
                subtract_source_normals(faces, {group.positions[frame], frames.vertices()}, group.first + frame,
                                        preview);
        }
    });
}

void record_model(const Problem& problem, const Model& model, const Pairing& pairing, size_t layer,
                  PreviewFrames& preview) {
    for (size_t place = 0; place < preview.frames.size(); ++place) {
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
    }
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
                       const Pairing& pairing, const Report& report, uint64_t bytes, const Progress& progress,
                       double unit_mm) {
    if (bytes == 0) return {};
    const bool has_faces = problem.faces->size() > 0;
    const Lists model_faces = has_faces ? Lists() : faces_of(*models.front(), pairing.meshes);
    const Lists& faces = has_faces ? *problem.faces : model_faces;
    const bool has_normals = std::ranges::none_of(
        pairing.meshes, [&](uint32_t mesh) { return models.front()->meshes[mesh].normals.empty(); });
    const auto fill = [&](PreviewFrames& preview) {
        record_frames(frames, faces, 0, preview, progress);
        for (size_t layer = 1; layer < preview.layers.size(); ++layer)
            record_model(problem, *models[layer - 1], pairing, layer, preview);
    };
    return make_preview({faces, 1 + models.size(), fill, unit_mm, has_normals}, report, bytes);
}

std::string preview_of(const Problem& source, const Problem& played, const Report& report, uint64_t bytes,
                       const Progress& progress) {
    if (bytes == 0) return {};
    const auto fill = [&](PreviewFrames& preview) {
        for (size_t layer = 0; layer < preview.layers.size(); ++layer)
            record_frames(Frames((layer == 0 ? source : played).frames(), source.vertices, 1), *source.faces, layer,
                          preview, progress);
    };
    return make_preview({*(source.faces->size() > 0 ? source : played).faces, 2, fill}, report, bytes);
}

} // namespace bw
