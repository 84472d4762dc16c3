#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/huge_pages.hpp"
#include "core/math.hpp"
#include "core/threads.hpp"

namespace bw {

/// One frame of a vertex animation: in memory, or fetched when it is needed.
struct Frame {
    const Vec3f* positions = nullptr;
    std::function<void(Vec3f*)> fetch; ///< used when there are no `positions`
    bool fetches_in_parallel = false;  ///< whether any thread may call that, while others fetch other frames
};

/// Another position for one vertex.
struct Replacement {
    uint32_t vertex;
    Vec3f position;
};

/// Stands for one frame's positions, wherever they are in memory, for as long as any `Frames` has that frame. A device
/// knows its copy of the frame by this.
using FrameIdentity = std::shared_ptr<const void>;

/// A run of frames that are in memory together.
struct FrameGroup {
    size_t first;
    std::span<const Vec3f* const> positions;
    std::span<const FrameIdentity> identities;
};

/// The frames that a job works on. They are read in passes from first to last, so that they need not all
/// fit in memory.
class Frames {
public:
    /// Holds at most `room` fetched frames at a time. If that is all of them, each is fetched only once, and with
    /// `threads` several are fetched at once.
    Frames(std::vector<Frame> frames, size_t vertices, size_t room, Threads* threads = nullptr);

    [[nodiscard]] size_t size() const { return frames_.size(); }
    [[nodiscard]] size_t vertices() const { return vertices_; }
    [[nodiscard]] bool streamed() const { return streamed_; }
    [[nodiscard]] std::span<const FrameIdentity> identities() const { return identities_; }

    /// Some of these frames, in the same memory. Call it only after a first pass.
    [[nodiscard]] Frames subset(std::span<const uint32_t> indices) const;

    /// Changes one frame's positions in place.
    using Edit = std::function<void(Vec3f*)>;

    /// These frames after `edits`, which has one for each; an empty one changes nothing. The frames that change are
    /// copied, at most `room` at a time unless they are streamed anyway. Call it only after a first pass.
    [[nodiscard]] Frames edited(std::vector<Edit> edits, size_t room) const;

    /// One pass. A group's memory lasts until `visit` returns.
    void for_each_group(const std::function<void(const FrameGroup&)>& visit);

    /// Fetches now the frames that are fetched only once.
    void prefetch();

    /// `watcher` is told before each fetch, with the fraction of the pass that is done: fetching can take longer than
    /// all the rest.
    void watch(std::function<void(double done)> watcher) { fetching_->watcher = std::move(watcher); }
    [[nodiscard]] double fetch_seconds() const { return fetching_->seconds; }

private:
    struct Fetching {
        size_t room = 0;
        AlignedArray<Vec3f> positions; ///< of that many frames
        std::function<void(double)> watcher;
        double seconds = 0;
    };

    /// Fetches the frames into the memory for them, from its start.
    void fetch(std::span<const size_t> frames);
    void make_room(size_t room);

    std::vector<Frame> frames_;
    std::vector<FrameIdentity> identities_;
    size_t vertices_;
    Threads* threads_;
    bool streamed_ = false;
    size_t group_size_ = 0;
    std::shared_ptr<Fetching> fetching_;
    std::vector<std::shared_ptr<Fetching>> originals_; ///< hold the frames that `edited` did not change
};

/// They must outlive the result.
Frames frames_over(std::span<const std::vector<Vec3f>> positions);

} // namespace bw
