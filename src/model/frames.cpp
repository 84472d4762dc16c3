#include "model/frames.hpp"

#include <algorithm>
#include <utility>

#include "core/stopwatch.hpp"

namespace bw {

Frames::Frames(std::vector<Frame> frames, size_t vertices, size_t room)
    : frames_(std::move(frames)), vertices_(vertices) {
    const auto absent = size_t(std::ranges::count(frames_, nullptr, &Frame::positions));
    streamed_ = absent > room;
    group_size_ = streamed_ ? room : size();
    fetching_->buffers.resize(std::min(absent, room));
}

Frames Frames::subset(std::span<const uint32_t> indices) const {
    Frames subset = *this;
    subset.frames_.clear();
    for (const uint32_t index : indices) subset.frames_.push_back(frames_[index]);
    return subset;
}

Frames Frames::edited(std::vector<Edit> edits, size_t room) const {
    Frames changed = *this;
    for (size_t frame = 0; frame < size(); ++frame) {
        if (!edits[frame]) continue;
        changed.frames_[frame] = {
            nullptr, [from = frames_[frame], edit = std::move(edits[frame]), count = vertices_](Vec3f* out) {
                if (from.positions != nullptr) std::copy_n(from.positions, count, out);
                else from.fetch(out);
                edit(out);
            }};
    }
    if (streamed_) return changed;
    changed = Frames(std::move(changed.frames_), vertices_, room);
    changed.originals_ = originals_;
    changed.originals_.push_back(fetching_);
    changed.for_each_group([](const FrameGroup&) {});
    return changed;
}

const Vec3f* Frames::fetch(size_t frame, size_t buffer) {
    if (fetching_->watcher) fetching_->watcher(double(frame) / double(size()));
    const Stopwatch stopwatch;
    std::vector<Vec3f>& positions = fetching_->buffers[buffer];
    positions.resize(vertices_);
    frames_[frame].fetch(positions.data());
    fetching_->seconds += stopwatch.seconds();
    if (!streamed()) frames_[frame].positions = positions.data();
    return positions.data();
}

void Frames::for_each_group(const std::function<void(const FrameGroup&)>& visit) {
    std::vector<const Vec3f*> positions;
    for (size_t first = 0; first < size(); first += group_size_) {
        positions.clear();
        size_t buffers_used = 0;
        for (size_t frame = first; frame < std::min(first + group_size_, size()); ++frame) {
            const Vec3f* held = frames_[frame].positions;
            positions.push_back(held != nullptr ? held : fetch(frame, buffers_used++));
        }
        visit({first, positions});
    }
}

} // namespace bw
