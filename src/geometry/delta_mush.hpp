#pragma once

#include "cpu/corrective_kernels.hpp"
#include "cpu/packed.hpp"
#include "geometry/skinner.hpp"

namespace bw {

/// Delta Mush (Mancewicz et al. 2014): smooths a posed body, and puts back the detail that the same smoothing takes
/// from it at rest.
class DeltaMush {
public:
    /// One thread's memory, for as many poses as the kernels have lanes.
    class Batch {
    public:
        Batch(size_t points, size_t lanes);
        void set_pose(size_t lane, std::span<const Vec3f> positions);
        /// The offset from each skinned point to its place after Delta Mush.
        void get_offsets(size_t lane, std::span<Vec3f> moves) const;

    private:
        friend DeltaMush;
        size_t lanes_;
        cpu::Floats posed_, moves_, scratch_;
    };

    DeltaMush(const WeldedMesh& body, const Deformer& deformer, const cpu::Kernels& kernels);

    void run(Batch& batch) const;

private:
    [[nodiscard]] cpu::MushTask task_for(Batch& batch) const;

    Deformer deformer_;
    const cpu::Kernels& kernels_;
    Lists neighbours_;
    std::vector<uint32_t> last_neighbours_, corner_starts_;
    std::vector<cpu::Corner> corners_;
    std::vector<Vec3f> detail_;
    std::vector<uint32_t> collapsed_; ///< points of small loose parts, which stay as they are skinned
};

} // namespace bw
