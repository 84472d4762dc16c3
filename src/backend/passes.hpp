// A backend's passes over the whole mesh, most of them on every frame. They prepare a solve, finish its mesh and
// measure the result. The steps of the solve itself are in backend/backend.hpp.
#pragma once

#include <optional>

#include "backend/features.hpp"
#include "backend/measuring.hpp"
#include "backend/shape_step.hpp"
#include "backend/unit_space.hpp"
#include "core/bounds.hpp"
#include "core/progress.hpp"
#include "model/frames.hpp"

namespace bw {

struct Poses;
struct DetailAmounts;

struct VertexPair {
    uint32_t vertex;
    uint32_t original;
};

/// The quick method's bones, and the weights on them.
struct QuickSkin {
    std::vector<uint32_t> bone_vertices;
    Skin skin;
};

/// A skinned mesh on the frames that have amounts of detail keys.
struct DetailPass {
    const Mesh& mesh;
    /// For each vertex, the first one whose normal it shares: itself, unless it is a copy at a smooth seam.
    std::span<const uint32_t> shaded_as;
    const DetailAmounts& amounts; ///< orthonormal
    /// On a frame, each joint's matrix from the bind pose into the world.
    std::function<std::vector<Affine<double>>(size_t frame)> joints;
};

/// The sums over the frames of what the bones miss.
struct DetailSums {
    std::vector<Detail<float>> offsets; ///< [vertex][key]: weighted by the key's amounts
    std::vector<MissedSums<float>> missed;
};

class Passes {
public:
    virtual ~Passes() = default;

    /// As `box_of`, for each frame.
    [[nodiscard]] virtual std::vector<std::optional<Box>> boxes(const FrameGroup& group, size_t vertices) = 0;

    /// Of each vertex. `rest` is in unit space.
    [[nodiscard]] virtual std::vector<TrajectoryFeatures>
    features(Frames& frames, const UnitSpace& space, std::span<const Vec3f> rest, const TimeCurves& curves) = 0;

    /// Flags the pairs whose distance, times `scale`, is above `tolerance` on some frame.
    [[nodiscard]] virtual std::vector<uint8_t> separating(Frames& frames, std::span<const VertexPair> pairs,
                                                          float scale, float tolerance) = 0;

    /// For each of that many points, the others with which it shares an edge of a face, in any order.
    [[nodiscard]] virtual Lists neighbours(const Lists& faces, std::span<const uint32_t> point_of_vertex,
                                           size_t points) = 0;

    /// As `unit_normals`.
    [[nodiscard]] virtual std::vector<Vec3f> normals(const Lists& faces, std::span<const Vec3f> positions) = 0;

    /// The rest normals that, skinned, come closest to the frames'. An engine rotates a normal with the bones alone,
    /// and misses the tilt that changing weights give the surface; these carry that tilt's mean.
    [[nodiscard]] virtual std::vector<Vec3f> rest_normals(Frames& frames, const Lists& faces, const Skin& skin,
                                                          const Poses& poses, float scale,
                                                          const Progress& progress) = 0;

    /// By the arithmetic of backend/shape_step.hpp, with each normal taken from all the faces around its vertex.
    [[nodiscard]] virtual DetailSums detail_sums(Frames& frames, const DetailPass& pass, const Progress& progress) = 0;

    /// Farthest-point sampling: picks a vertex for each bone, as far as can be from those before, while any is left.
    /// Each vertex is weighted to its nearest bones, by inverse squared distance.
    [[nodiscard]] virtual QuickSkin quick_skin(std::span<const Vec3f> rest, size_t bones, size_t influences) = 0;

    [[nodiscard]] virtual Measurements measure(Frames& frames, const MeasureRequest& request,
                                               const Progress& progress) = 0;
};

} // namespace bw
