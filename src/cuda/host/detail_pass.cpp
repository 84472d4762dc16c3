// The pass that sums what the bones miss, for detail keys.
#include "cuda/host/cuda_passes.hpp"

namespace bw::cuda {

DetailSums CudaPasses::detail_sums(Frames& frames, const DetailPass& pass, const Progress& progress) {
    const Mesh& mesh = pass.mesh;
    const size_t vertices = frames.vertices(), keys = pass.amounts.keys, joint_count = mesh.joints.size();
    const auto faces = faces_.get(*mesh.faces, vertices);
    const Buffer<uint32_t> shaded_as(device_, pass.shaded_as);
    const ListsBuffer triangles = faces->list_triangles(shaded_as.address());
    const NormalsView view = faces->normals(triangles, shaded_as.address());
    const Buffer<Vec3f> positions(device_, mesh.positions), normals(device_, vertices);
    device_.launch(UnitNormals{view, positions.address(), normals.address()}, vertices);

    const SkinBuffer skin(device_, mesh.skin);
    const Buffer<float> amounts(device_, pass.amounts.values);
    const auto offsets = Buffer<Detail<float>>::zeros(device_, vertices * keys);
    const auto sums = Buffer<MissedSums<float>>::zeros(device_, vertices);
    const size_t frame_bytes = vertices * sizeof(Detail<float>) + joint_count * sizeof(Affine<double>);
    frames_.for_each_run(frames, device_.scratch_bytes() / frame_bytes, [&](const FrameRun& run) {
        progress.report(double(run.first) / double(frames.size()));
        Buffer<Affine<double>> joints(device_, run.count * joint_count);
        for (size_t i = 0; i < run.count; ++i) joints.upload(pass.joints(run.first + i), i * joint_count);
        const Buffer<Detail<float>> missed(device_, run.count * vertices);
        device_.launch(FindMissed{run, view, positions.address(), normals.address(), skin.view(), joints.address(),
                                  joint_count, missed.address()},
                       missed.size());
        device_.launch(
            SumMissed{run, missed.address(), keys, frames.size(), amounts.address(), offsets.address(), sums.address()},
            (keys + 1) * vertices);
    });
    return {offsets.download(), sums.download()};
}

} // namespace bw::cuda
