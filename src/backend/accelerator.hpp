// A backend with memory of its own, such as a GPU. It keeps a copy of a job's frames and faces.
#pragma once

#include "backend/backend.hpp"

namespace bw {

struct AcceleratorUse {
    double module_seconds = 0; ///< the processor time spent in driving the device
    /// Over all pose steps: the frames whose systems a factorisation solved, and those where it failed.
    uint64_t frames_factorised = 0, frames_fallen_back = 0;
};

/// Any call to an accelerator, to its passes or to one of its fits may throw `Unavailable`. The accelerator cannot be
/// used after that.
class Accelerator : public Backend {
public:
    /// Names the faces that are worth keeping on the device, and starts the counts of frames again.
    virtual void begin_job(std::shared_ptr<const Lists> faces) = 0;

    /// How many points a fit should take at once from these frames, if each point has that many positions. It follows
    /// the free memory, so no result may depend on it.
    [[nodiscard]] virtual size_t batch_points(const Frames& frames, size_t path_length) const = 0;

    [[nodiscard]] virtual AcceleratorUse use() = 0;
};

} // namespace bw
