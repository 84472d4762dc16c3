#include "solve/measure/film.hpp"

namespace bw {
namespace {

/// Take 0 gets the frames' positions, and any other their offsets from that.
void film_frames(const Frames& frames, size_t take, Reel& reel, const Progress& progress) {
    frames.subset(reel.frames).for_each_group([&](const FrameGroup& group) {
        progress.check();
        for (size_t frame = 0; frame < group.positions.size(); ++frame) {
            const std::span<Vec3f> source = reel.at(0, group.first + frame), out = reel.at(take, group.first + frame);
            for (size_t i = 0; i < out.size(); ++i)
                out[i] = group.positions[frame][reel.vertices[i]] - (take == 0 ? Vec3f::zero() : source[i]);
        }
    });
}

void film_model(const Problem& problem, const Model& model, const Pairing& pairing, size_t take, Reel& reel) {
    for (size_t place = 0; place < reel.frames.size(); ++place) {
        const ModelPose pose = paired_pose(problem, model, pairing, reel.frames[place]);
        const std::span<Vec3f> source = reel.at(0, place), offsets = reel.at(take, place);
        size_t first = 0, i = 0;
        for (const uint32_t mesh : pairing.meshes) {
            const PosedMesh posed(model, mesh, pose);
            for (; i < offsets.size() && reel.vertices[i] < first + posed.size(); ++i)
                offsets[i] = as<float>(posed[reel.vertices[i] - first].position - as<double>(source[i]));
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
    const auto fill = [&](Reel& reel) {
        film_frames(frames, 0, reel, progress);
        for (size_t take = 1; take < reel.takes.size(); ++take)
            film_model(problem, *models[take - 1], pairing, take, reel);
    };
    return make_preview({has_faces ? *problem.faces : model_faces, 1 + models.size(), fill, unit_mm}, report, bytes);
}

std::string preview_of(const Problem& source, const Problem& played, const Report& report, uint64_t bytes,
                       const Progress& progress) {
    if (bytes == 0) return {};
    const auto fill = [&](Reel& reel) {
        for (size_t take = 0; take < reel.takes.size(); ++take)
            film_frames(Frames((take == 0 ? source : played).frames(), source.vertices, 1), take, reel, progress);
    };
    return make_preview({*(source.faces->size() > 0 ? source : played).faces, 2, fill}, report, bytes);
}

} // namespace bw
