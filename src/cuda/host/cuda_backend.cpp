#include "cuda/host/cuda_backend.hpp"

#include "cuda/host/fit.hpp"
#include "cuda/host/measure.hpp"

namespace bw::cuda {
namespace {

class CudaBackend final : public Accelerator {
public:
    CudaBackend(const Module& module, int card) : device_(module, card) {}

    [[nodiscard]] bool fits_side_by_side() const override { return false; }

    void hold(Frames& frames) override { store_.hold(frames); }

    /// If the frames are not held on the card, every batch uploads them again, so batches are as large as they can be.
    /// Otherwise a batch only needs to keep the card busy, and the host's allocator can reuse the memory of smaller
    /// ones.
    [[nodiscard]] size_t batch_points(size_t frames) const override {
        constexpr size_t enough = 128 << 10, point_bytes = 256; // for each point, apart from its path
        const size_t room = (device_.free_bytes() - store_.held_bytes()) / 3;
        const size_t most = std::max<size_t>(block_size, room / (frames * sizeof(Vec3f) + point_bytes));
        return store_.held_bytes() > 0 ? std::min(most, enough) : most;
    }

    std::unique_ptr<Fit> load(const Points& points, Frames& frames, const UnitSpace& space) override {
        store_.wait();
        return load_fit(device_, store_, points, frames, space);
    }

    Measured measure(const Playback& playback, Frames& frames, const Progress& progress) override {
        store_.wait();
        return cuda::measure(device_, store_, playback, frames, progress);
    }

    SideRanges side_ranges(const Lists& faces, Frames& frames) override {
        store_.wait();
        return cuda::side_ranges(device_, store_, faces, frames);
    }

private:
    Device device_;
    FrameStore store_{device_};
};

} // namespace

std::unique_ptr<Accelerator> make_backend(const Module& module, int card) {
    return std::make_unique<CudaBackend>(module, card);
}

} // namespace bw::cuda
