#include "model/frames.hpp"

#include <algorithm>
#include <utility>

#include "core/stopwatch.hpp"

namespace bw {

Frames::Frames(std::vector<Frame> frames, size_t vertices, size_t room)
    : frames_(std::move(frames)), vertices_(vertices) {
    for (size_t frame = 0; frame < size(); ++frame) identities_.push_back(std::make_shared<char>());
    make_room(room);
}

void Frames::make_room(size_t room) {
    const auto absent = size_t(std::ranges::count(frames_, nullptr, &Frame::positions));
    streamed_ = absent > room;
    group_size_ = streamed_ ? room : size();
    fetching_ = std::make_shared<Fetching>();
    fetching_->buffers.resize(std::min(absent, room));
}

Frames Frames::subset(std::span<const uint32_t> indices) const {
    Frames subset = *this;
    subset.frames_.clear();
    subset.identities_.clear();
    for (const uint32_t index : indices) {
        subset.frames_.push_back(frames_[index]);
        subset.identities_.push_back(identities_[index]);
    }
    return subset;
}

Frames Frames::edited(std::vector<Edit> edits, size_t room) const {
    Frames changed = *this;
    for (size_t frame = 0; frame < size(); ++frame) {
        if (!edits[frame]) continue;
        changed.identities_[frame] = std::make_shared<char>();
        changed.frames_[frame] = {
            nullptr, [from = frames_[frame], edit = std::move(edits[frame]), count = vertices_](Vec3f* out) {
                if (from.positions != nullptr) std::copy_n(from.positions, count, out);
                else from.fetch(out);
                edit(out);
            }};
    }
    if (streamed_) return changed;
    changed.make_room(room);
    changed.originals_.push_back(fetching_);
    changed.prefetch();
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
        visit({first, positions, identities().subspan(first, positions.size())});
    }
}

void Frames::prefetch() {
    if (!streamed_) for_each_group([](const FrameGroup&) {});
}

Frames frames_over(std::span<const std::vector<Vec3f>> positions) {
    std::vector<Frame> frames;
    for (const std::vector<Vec3f>& frame : positions) frames.push_back({frame.data(), {}});
    return {frames, positions.front().size(), 0};
}

} // namespace bw
