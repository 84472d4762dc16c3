// A backend with memory of its own: it keeps a copy of a job's frames, and measures there too.
#pragma once

#include "backend/backend.hpp"
#include "backend/frame_figures.hpp"
#include "core/progress.hpp"

namespace bw {

/// A model's meshes, as a measure plays them. Their vertices, one mesh after another, are the frames'.
struct Playback {
    struct Shape {
        std::span<const uint32_t> vertices; ///< that the offsets belong to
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
    /// Both lists run through one mesh after another.
    struct Pose {
        std::vector<Affine<double>> joints; ///< from bind space to the world
        std::vector<double> amounts;
    };

    std::vector<Mesh> meshes;
    std::function<Pose(size_t frame)> pose;
    const Lists* faces = nullptr; ///< to measure the angles too
};

/// For the side that ends at each corner of the faces: the least and the greatest of its squared lengths.
struct SideRanges {
    std::vector<float> shortest;
    std::vector<float> longest;
};

/// Any of its calls, or of its fits', may throw `Unavailable`. It is of no further use then.
class Accelerator : public Backend {
public:
    /// Starts to copy frames that have had their first pass, if there is room; else each use copies them again.
    /// They must outlive the accelerator.
    virtual void hold(Frames& frames) = 0;

    /// How many points a fit on that many frames should take at once.
    [[nodiscard]] virtual size_t batch_points(size_t frames) const = 0;

    [[nodiscard]] virtual Measured measure(const Playback& playback, Frames& frames, const Progress& progress) = 0;
    [[nodiscard]] virtual SideRanges side_ranges(const Lists& faces, Frames& frames) = 0;
};

} // namespace bw
