#include "model/frames.hpp"

#include <algorithm>
#include <utility>

#include "core/stopwatch.hpp"

namespace bw {

Frames::Frames(std::vector<Frame> frames, size_t vertices, size_t room, Threads* threads)
    : frames_(std::move(frames)), vertices_(vertices), threads_(threads) {
    for (size_t frame = 0; frame < size(); ++frame) identities_.push_back(std::make_shared<char>());
    make_room(room);
}

void Frames::make_room(size_t room) {
    const auto absent = size_t(std::ranges::count(frames_, nullptr, &Frame::positions));
    streamed_ = absent > room;
    group_size_ = streamed_ ? room : size();
    fetching_ = std::make_shared<Fetching>();
    fetching_->room = std::min(absent, room);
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

void Frames::fetch(std::span<const size_t> frames) {
    if (frames.empty()) return;
    // A reader may hold its frame's file, which is many times the frame's size. A streamed job has no room for two.
    constexpr size_t vertices_at_once = 1 << 20;
    const bool in_parallel = threads_ != nullptr && !streamed_ && std::ranges::all_of(frames, [&](size_t frame) {
                                 return frames_[frame].fetches_in_parallel;
                             });
    const size_t at_once =
        in_parallel ? std::max<size_t>(2, std::min<size_t>(vertices_at_once / vertices_, 4 * size_t(threads_->count())))
                    : 1;
    fetching_->positions.reserve(fetching_->room * vertices_);

    std::vector<std::exception_ptr> failures(at_once); // so that the earliest frame's is the one that is thrown
    for (size_t first = 0; first < frames.size(); first += at_once) {
        if (fetching_->watcher) fetching_->watcher(double(frames[first]) / double(size()));
        const Stopwatch stopwatch;
        const auto fetch_one = [&](size_t i, unsigned) {
            try {
                frames_[frames[first + i]].fetch(fetching_->positions.data() + (first + i) * vertices_);
            } catch (...) {
                failures[i] = std::current_exception();
            }
        };
        if (in_parallel) threads_->run(std::min(at_once, frames.size() - first), fetch_one);
        else fetch_one(0, 0);
        fetching_->seconds += stopwatch.seconds();
        for (const std::exception_ptr& failure : failures)
            if (failure) std::rethrow_exception(failure);
    }
}

void Frames::for_each_group(const std::function<void(const FrameGroup&)>& visit) {
    std::vector<const Vec3f*> positions;
    std::vector<size_t> absent;
    for (size_t first = 0; first < size(); first += group_size_) {
        positions.clear();
        absent.clear();
        for (size_t frame = first; frame < std::min(first + group_size_, size()); ++frame) {
            positions.push_back(frames_[frame].positions);
            if (positions.back() == nullptr) absent.push_back(frame);
        }
        fetch(absent);
        for (size_t i = 0; i < absent.size(); ++i) {
            positions[absent[i] - first] = fetching_->positions.data() + i * vertices_;
            if (!streamed_) frames_[absent[i]].positions = positions[absent[i] - first];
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
