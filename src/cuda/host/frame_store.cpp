#include "cuda/host/frame_store.hpp"

#include <algorithm>

namespace bw::cuda {
namespace {

/// The fraction of the free memory that the frames may take. The rest is for fitting and measuring.
constexpr double most_held = 0.6;

} // namespace

FrameStore::~FrameStore() {
    abandoned_ = true;
    if (copying_.valid()) copying_.wait();
}

void FrameStore::hold(Frames& frames) {
    const size_t vertices = frames.vertices();
    if (frames.streamed() ||
        double(frames.size() * vertices * sizeof(Vec3f)) > most_held * double(device_.free_bytes()))
        return;
    std::vector<const Vec3f*> distinct;
    frames.for_each_group([&](const FrameGroup& group) {
        for (const Vec3f* positions : group.positions)
            if (slots_.try_emplace(positions, uint32_t(distinct.size())).second) distinct.push_back(positions);
    });
    held_ = {device_, distinct.size() * vertices};
    copying_ = std::async(std::launch::async, [this, vertices, distinct = std::move(distinct)] {
        for (size_t slot = 0; slot < distinct.size() && !abandoned_; ++slot)
            held_.upload({distinct[slot], vertices}, slot * vertices);
    });
}

void FrameStore::wait() {
    if (copying_.valid()) copying_.get();
}

void FrameStore::for_each_run(Frames& frames, size_t most, const std::function<void(const FrameRun&)>& visit) {
    const size_t vertices = frames.vertices();
    const size_t most_temporary = std::max<size_t>(1, device_.scratch_bytes() / (vertices * sizeof(Vec3f)));
    frames.for_each_group([&](const FrameGroup& group) {
        const bool held = std::ranges::all_of(group.positions, [&](const Vec3f* at) { return slots_.contains(at); });
        const size_t run_length = std::min({most, group.positions.size(), held ? most : most_temporary});
        Buffer<Vec3f> temporary(device_, held ? 0 : run_length * vertices);
        for (size_t first = 0; first < group.positions.size(); first += run_length) {
            std::vector<uint32_t> slots(std::min(run_length, group.positions.size() - first));
            for (uint32_t i = 0; i < slots.size(); ++i) {
                slots[i] = held ? slots_.at(group.positions[first + i]) : i;
                if (!held) temporary.upload({group.positions[first + i], vertices}, i * vertices);
            }
            const Buffer<uint32_t> on_device(device_, slots);
            visit({(held ? held_ : temporary).address(), on_device.address(), vertices, group.first + first,
                   slots.size()});
        }
    });
}

} // namespace bw::cuda
