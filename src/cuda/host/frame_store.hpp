#pragma once

#include <atomic>
#include <future>
#include <unordered_map>

#include "cuda/host/device.hpp"
#include "model/frames.hpp"

namespace bw::cuda {

/// Brings frames to the device: once for the whole job if they fit, else for each pass over them.
class FrameStore {
public:
    explicit FrameStore(Device& device) : device_(device) {}
    ~FrameStore();
    FrameStore(const FrameStore&) = delete;
    FrameStore& operator=(const FrameStore&) = delete;

    /// Copies them on a thread of its own, while the host samples the mesh. Call `wait` before using the device.
    void hold(Frames& frames);
    void wait();

    [[nodiscard]] size_t held_bytes() const { return held_.size() * sizeof(Vec3f); }

    /// Visits every frame once, in runs of at most `most` frames.
    void for_each_run(Frames& frames, size_t most, const std::function<void(const FrameRun&)>& visit);

private:
    Device& device_;
    Buffer<Vec3f> held_;
    std::unordered_map<const Vec3f*, uint32_t> slots_; ///< from a frame's host address to its index in `held_`
    std::atomic<bool> abandoned_{false};
    std::future<void> copying_;
};

} // namespace bw::cuda
