#pragma once

#include "backend/backend.hpp"
#include "cuda/host/face_store.hpp"
#include "cuda/host/frame_store.hpp"

namespace bw::cuda {

/// Its functions are in surface_passes.cpp, normal_passes.cpp, detail_pass.cpp and report_passes.cpp.
class CudaPasses final : public Passes {
public:
    CudaPasses(Device& device, FrameStore& frames, FaceStore& faces)
        : device_(device), frames_(frames), faces_(faces) {}

    std::vector<std::optional<Box>> boxes(const FrameGroup& group, size_t vertices) override;
    std::vector<TrajectoryFeatures> features(Frames& frames, const UnitSpace& space, std::span<const Vec3f> rest,
                                             const TimeCurves& curves) override;
    std::vector<uint8_t> separating(Frames& frames, std::span<const VertexPair> pairs, float scale,
                                    float tolerance) override;
    Lists neighbours(const Lists& faces, std::span<const uint32_t> point_of_vertex, size_t points) override;

    std::vector<Vec3f> normals(const Lists& faces, std::span<const Vec3f> positions) override;
    std::vector<Vec3f> rest_normals(Frames& frames, const Lists& faces, const Skin& skin, const Poses& poses,
                                    float scale, const Progress& progress) override;

    DetailSums detail_sums(Frames& frames, const DetailPass& pass, const Progress& progress) override;

    QuickSkin quick_skin(std::span<const Vec3f> rest, size_t bones, size_t influences) override;
    Measurements measure(Frames& frames, const MeasureRequest& request, const Progress& progress) override;

private:
    Device& device_;
    FrameStore& frames_;
    FaceStore& faces_;
};

} // namespace bw::cuda
