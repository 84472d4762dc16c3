#include "cuda/host/frame_store.hpp"

#include <algorithm>

namespace bw::cuda {
namespace {

/// The fraction of the free memory that the frames may take. The rest is for fitting and measuring.
constexpr double most_held = 0.6;

/// The most bytes for each vertex that a pass needs beside the frames, to sort a triangle mesh's edges.
constexpr size_t pass_bytes = 400;

} // namespace

bool FrameStore::holds(std::span<const FrameIdentity> frames) const {
    return std::ranges::all_of(frames, [&](const FrameIdentity& frame) { return held_.contains(frame.get()); });
}

void FrameStore::forget_unused() {
    std::erase_if(held_, [&](const auto& entry) {
        const HeldFrame& frame = entry.second;
        if (!frame.identity.expired()) return false;
        if (frame.memory.use_count() == 1) held_bytes_ -= frame.memory->size() * sizeof(Vec3f);
        return true;
    });
}

void FrameStore::hold_what_fits(const FrameGroup& group, size_t vertices) {
    forget_unused();
    const auto free = double(device_.free_bytes());
    const double room = std::min(most_held * free, free - double(pass_bytes * vertices)) - double(held_bytes_);
    std::vector<size_t> added;
    for (size_t i = 0; i < group.identities.size(); ++i)
        if (!held_.contains(group.identities[i].get()) && double((added.size() + 1) * vertices * sizeof(Vec3f)) <= room)
            added.push_back(i);

    const auto memory = std::make_shared<Buffer<Vec3f>>(device_, added.size() * vertices);
    held_bytes_ += memory->size() * sizeof(Vec3f);
    for (size_t slot = 0; slot < added.size(); ++slot) {
        const FrameIdentity& identity = group.identities[added[slot]];
        memory->upload({group.positions[added[slot]], vertices}, slot * vertices);
        held_[identity.get()] = {identity, memory, memory->address() + slot * vertices};
    }
}

void FrameStore::for_each_run(Frames& frames, size_t most, const Visit& visit) {
    if (holds(frames.identities())) for_each_run({0, {}, frames.identities()}, frames.vertices(), most, visit);
    else frames.for_each_group([&](const FrameGroup& group) { for_each_run(group, frames.vertices(), most, visit); });
}

void FrameStore::for_each_run(const FrameGroup& group, size_t vertices, size_t most, const Visit& visit) {
    if (!holds(group.identities)) hold_what_fits(group, vertices);
    const bool all_held = holds(group.identities);
    const size_t frames = group.identities.size();
    if (!all_held) most = std::min(most, device_.scratch_bytes() / (vertices * sizeof(Vec3f)));
    const size_t run_length = std::clamp<size_t>(most, 1, frames);

    Buffer<Vec3f> passing(device_, all_held ? 0 : run_length * vertices);
    for (size_t first = 0; first < frames; first += run_length) {
        std::vector<In<Vec3f>> positions(std::min(run_length, frames - first));
        for (size_t i = 0; i < positions.size(); ++i) {
            const auto held = held_.find(group.identities[first + i].get());
            positions[i] = held != held_.end() ? held->second.positions : In<Vec3f>(passing.address() + i * vertices);
            if (held == held_.end()) passing.upload({group.positions[first + i], vertices}, i * vertices);
        }
        const Buffer<In<Vec3f>> on_device(device_, positions);
        visit({on_device.address(), vertices, group.first + first, positions.size()});
    }
}

} // namespace bw::cuda
