#pragma once

#include <unordered_map>

#include "cuda/host/buffer.hpp"
#include "model/frames.hpp"

namespace bw::cuda {

/// Brings frames to the device. It keeps each from its first use on, while there is room. The others are uploaded again
/// for each pass.
class FrameStore {
public:
    using Visit = std::function<void(const FrameRun&)>;

    explicit FrameStore(Device& device) : device_(device) {}

    [[nodiscard]] size_t held_bytes() const { return held_bytes_; }
    [[nodiscard]] bool holds(std::span<const FrameIdentity> frames) const;

    /// Visits every frame once, in runs of at most `most` frames. If all are held, none is fetched on the host.
    void for_each_run(Frames& frames, size_t most, const Visit& visit);
    void for_each_run(const FrameGroup& group, size_t vertices, size_t most, const Visit& visit);

private:
    struct HeldFrame {
        std::weak_ptr<const void> identity;    ///< also keeps any other frame from getting its address
        std::shared_ptr<Buffer<Vec3f>> memory; ///< shared by the frames that came together
        In<Vec3f> positions;
    };

    void forget_unused();
    void hold_what_fits(const FrameGroup& group, size_t vertices);

    Device& device_;
    size_t held_bytes_ = 0;
    std::unordered_map<const void*, HeldFrame> held_;
};

} // namespace bw::cuda
