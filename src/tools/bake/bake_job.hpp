#pragma once

#include "core/stopwatch.hpp"
#include "geometry/bound_mesh.hpp"
#include "skeleton/baked_model.hpp"
#include "solver/motion.hpp"
#include "tools/bake/bake_inputs.hpp"
#include "tools/devices.hpp"
#include "tools/memory.hpp"

namespace bw {

/// What the stages of a bake share. Making it plans the memory, opens the device, and reads the frames once.
struct BakeJob {
    BakeJob(BakeInputs checked, bool with_report, const Machine& machine, const Progress& progress);
    BakeJob(const BakeJob&) = delete; // its members refer to each other
    BakeJob& operator=(const BakeJob&) = delete;
    ~BakeJob() = default;

    [[nodiscard]] Batches batches(const Machine& machine) const;

    /// The time since the device was opened, without fetching frames.
    [[nodiscard]] double seconds() const { return stopwatch.seconds() - (frames.fetch_seconds() - prefetch_seconds); }

    BakeInputs inputs;
    MemoryPlan memory;
    Frames frames;
    DeviceChoice device;
    Stopwatch stopwatch;
    double prefetch_seconds = frames.fetch_seconds(); ///< while a card started
    /// The frame that is the rest pose, counted over all clips. Empty for the problem's own, or else its first frame.
    std::optional<uint32_t> rest_frame;
    FrameSummary summary;

    // The stages before the solve complete these, and may change those above.
    Frames solved_frames; ///< the source's, but with its thrown vertices put back and its loops closed
    bool has_thrown_vertices = false;
    std::vector<uint32_t> keyframes; ///< the frames that are solved

    std::vector<BoundMesh> target_meshes;
    std::vector<Collider> colliders; ///< for a garment's driver
};

struct Samples;

/// A bake's model, and what its stages leave for the report.
struct BakeResult {
    BakedModel baked;
    uint32_t solved_bones = 0;                    ///< all but the rig's
    bool exact = false;                           ///< on the frames that were solved
    std::vector<size_t> target_meshes;            ///< the place of each in the model
    std::vector<Clip> unlooped;                   ///< the clips before their keyframes were made to loop
    bool hangs_from_calmest = false;              ///< as in `Decomposition`
    std::shared_ptr<const GarmentDriver> springs; ///< the same
    std::shared_ptr<const Samples> coarse_sample; ///< the same
    BakeReport details;
    double seconds = 0;
};

} // namespace bw
