// Vertices that lie far from the bulk of the mesh: a piece that is parked below the stage to hide it, or a vertex that
// a simulation has thrown off. The solver's tolerances go with the size of the mesh, so they must not count towards it.
#pragma once

#include "geometry/shells.hpp"
#include "solver/motion.hpp"

namespace bw {

struct FarVertex {
    uint32_t vertex = 0;
    uint32_t frame = 0;
    float distance = 0; ///< from the middle of the bulk; zero if there is no such vertex
};

class FarVertices {
public:
    /// Makes the summary's boxes those of the bulk. It reads only the frames whose boxes are much larger than their
    /// probes suggest, which as a rule is none.
    FarVertices(const Problem& problem, const Frames& frames, FrameSummary& summary, Threads& threads);

    /// The frames that have far vertices, rising.
    [[nodiscard]] const std::vector<uint32_t>& frames() const { return frames_; }

    /// The farthest vertex of a whole shell that is too far away to be seen with the rest.
    [[nodiscard]] const FarVertex& parked() const { return parked_; }

    /// These take the positions of any frame, or a rest pose.
    [[nodiscard]] Box bulk_box(std::span<const Vec3f> positions) const { return bulk_of(positions).box; }
    [[nodiscard]] bool has_parked_piece(std::span<const Vec3f> positions) const;

    /// The vertices that are thrown off a shell which stays. Each is put where it would be if it moved rigidly with its
    /// surroundings from `rest`, or with no `rest` in the middle of them.
    [[nodiscard]] std::vector<Replacement> thrown_vertices(std::span<const Vec3f> positions,
                                                           std::span<const Vec3f> rest) const;

private:
    struct Bulk {
        Vec3f centre;
        float radius;
        Box box;

        [[nodiscard]] float distance(const Vec3f& position) const { return length(position - centre); }
    };

    [[nodiscard]] Bulk bulk_of(std::span<const Vec3f> positions) const;
    [[nodiscard]] std::vector<uint8_t> shells_in(const Bulk& bulk, std::span<const Vec3f> positions) const;
    [[nodiscard]] FarVertex farthest_parked(const Bulk& bulk, std::span<const Vec3f> positions) const;

    std::vector<uint32_t> probes_;
    size_t frame_count_;
    float radius_ = 0; ///< of the probes' bulk, on the frame where it is largest

    // All that follows is empty unless some frame was read.
    Lists neighbours_;
    Shells shells_;
    std::vector<uint32_t> frames_;
    std::vector<uint32_t> times_far_; ///< for each vertex; pinned ones count as always far, and so never as thrown
    FarVertex parked_;
};

} // namespace bw
