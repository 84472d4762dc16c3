// A backend with memory of its own, such as a GPU. It keeps a copy of a job's frames, and can also measure the gaps.
#pragma once

#include "backend/backend.hpp"
#include "backend/frame_figures.hpp"
#include "core/progress.hpp"

namespace bw {

/// What is needed to play a model back and measure it. The meshes' vertices, one mesh after another, match the frames'.
struct Playback {
    struct Shape {
        std::span<const uint32_t> vertices; ///< the vertex of each offset
        std::span<const Vec3f> offsets;
        std::span<const Vec3f> normal_offsets; ///< may be empty
    };
    struct Mesh {
        std::span<const Vec3f> positions;
        std::span<const Vec3f> normals; ///< may be empty
        const Skin* skin;
        size_t joints;
        std::vector<Shape> shapes;
    };
    /// Each list holds the values of the first mesh, then those of the second, and so on.
    struct Pose {
        std::vector<Affine<double>> joints; ///< from bind space to the world
        std::vector<double> amounts;
    };

    std::vector<Mesh> meshes;
    std::function<Pose(size_t frame)> pose;
    const Lists* faces = nullptr; ///< if given, the angles between normals are measured too
};

/// The least and the greatest squared length, over the frames, of the edge that ends at each face corner.
struct SideRanges {
    std::vector<float> shortest;
    std::vector<float> longest;
};

/// Any call to an accelerator or to one of its fits may throw `Unavailable`. The accelerator cannot be used after that.
class Accelerator : public Backend {
public:
    /// Begins to copy the frames to the device, if there is room. Otherwise every use copies them again. The frames
    /// must have been read once already, and must outlive the accelerator.
    virtual void hold(Frames& frames) = 0;

    /// How many points a fit on that many frames should take at once.
    [[nodiscard]] virtual size_t batch_points(size_t frames) const = 0;

    [[nodiscard]] virtual Measured measure(const Playback& playback, Frames& frames, const Progress& progress) = 0;
    [[nodiscard]] virtual SideRanges side_ranges(const Lists& faces, Frames& frames) = 0;
};

} // namespace bw
