// The passes that describe the source before a solve.
#include "cuda/host/cuda_passes.hpp"

namespace bw::cuda {

std::vector<std::optional<Box>> CudaPasses::boxes(const FrameGroup& group, size_t vertices) {
    const size_t parts_each = blocks_for(vertices);
    const Buffer<Extent> parts(device_, group.positions.size() * parts_each);
    frames_.for_each_run(group, vertices, SIZE_MAX, [&](const FrameRun& run) {
        device_.launch(BoundFrames{run, parts.address() + (run.first - group.first) * parts_each},
                       run.count * parts_each);
    });

    const std::vector<Extent> extents = parts.download();
    std::vector<std::optional<Box>> boxes;
    for (size_t first = 0; first < extents.size(); first += parts_each) // the box of the parts' corners
        boxes.push_back(box_of(viewed_as<Vec3f>(std::span(extents).subspan(first, parts_each))));
    return boxes;
}

std::vector<TrajectoryFeatures> CudaPasses::features(Frames& frames, const UnitSpace& space,
                                                     std::span<const Vec3f> rest, const TimeCurves& curves) {
    static_assert(TimeCurves::ColsAtCompileTime == time_curves);
    const Buffer<Vec3f> places(device_, rest), origins(device_, space.origins);
    const Buffer<float> values(device_, std::span(curves.data(), size_t(curves.size())));
    const Buffer<StoredFeatures> features(device_, rest.size());
    ProjectTrajectories task{{}, frames.size(), places.address(),  origins.address(), values.address(),
                             {}, space.scale,   features.address()};
    Eigen::RowVector4f::Map(task.curve_sums) = curves.colwise().sum();
    frames_.for_each_run(frames, SIZE_MAX, [&](const FrameRun& run) {
        task.run = run;
        device_.launch(task, rest.size());
    });
    return features.download<TrajectoryFeatures>();
}

std::vector<uint8_t> CudaPasses::separating(Frames& frames, std::span<const VertexPair> pairs, float scale,
                                            float tolerance) {
    const Buffer<uint32_t> vertices(device_, viewed_as<uint32_t>(pairs));
    const auto separates = Buffer<uint8_t>::zeros(device_, pairs.size());
    frames_.for_each_run(frames, SIZE_MAX, [&](const FrameRun& run) {
        device_.launch(FlagSeparating{run, vertices.address(), scale, tolerance, separates.address()}, pairs.size());
    });
    return separates.download();
}

Lists CudaPasses::neighbours(const Lists& faces, std::span<const uint32_t> point_of_vertex, size_t points) {
    const Buffer<uint32_t> labels(device_, point_of_vertex);
    const ListsBuffer found = faces_.get(faces, point_of_vertex.size())->list_neighbours(labels.address(), points);
    Lists lists{found.starts.download(), {}};
    lists.starts.resize(points + 1);
    lists.items = found.items.download(std::min<size_t>(lists.starts.back(), found.items.size()));
    return lists;
}

} // namespace bw::cuda
