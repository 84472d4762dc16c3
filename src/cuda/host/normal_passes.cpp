// The passes that give the bind mesh its normals.
#include "cuda/host/cuda_passes.hpp"

namespace bw::cuda {

std::vector<Vec3f> CudaPasses::normals(const Lists& faces, std::span<const Vec3f> positions) {
    const auto mesh = faces_.get(faces, positions.size());
    const Buffer<Vec3f> places(device_, positions), normals(device_, positions.size());
    device_.launch(UnitNormals{mesh->normals(), places.address(), normals.address()}, positions.size());
    return normals.download();
}

std::vector<Vec3f> CudaPasses::rest_normals(Frames& frames, const Lists& faces, const Skin& skin, const Poses& poses,
                                            float scale, const Progress& progress) {
    const auto mesh = faces_.get(faces, frames.vertices());
    const SkinBuffer weights(device_, skin);
    const Buffer<StoredPose> transforms(device_, viewed_as<StoredPose>(poses.transforms));
    const auto sums = Buffer<Vec3f>::zeros(device_, frames.vertices());
    frames_.for_each_run(frames, SIZE_MAX, [&](const FrameRun& run) {
        progress.check();
        device_.launch(SumRestNormals{run, frames.size(), mesh->normals(), weights.view(), transforms.address(),
                                      scale * scale, sums.address()},
                       run.vertices);
    });
    return sums.download();
}

} // namespace bw::cuda
