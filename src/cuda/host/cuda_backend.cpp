#include "cuda/host/cuda_backend.hpp"

#include "cuda/host/cuda_passes.hpp"
#include "cuda/host/fit.hpp"

namespace bw::cuda {
namespace {

class CudaBackend final : public Accelerator {
public:
    CudaBackend(const Module& module, int card, Threads& threads) : device_(module, card, threads) {}

    [[nodiscard]] bool fits_side_by_side() const override { return false; }

    std::unique_ptr<Fit> load(const Points& points, Frames& frames, const UnitSpace& space) override {
        return load_fit(device_, frames_, factorisations_.address(), points, frames, space);
    }

    Passes& passes() override { return passes_; }

    void begin_job(std::shared_ptr<const Lists> faces) override {
        faces_.keep(std::move(faces));
        factorisations_.zero();
    }

    /// If the frames are not held on the card, every batch uploads them again, so batches are as large as they can be.
    /// Otherwise a batch only needs to keep the card busy, and the host's allocator can reuse the memory of smaller
    /// ones.
    [[nodiscard]] size_t batch_points(const Frames& frames, size_t path_length) const override {
        constexpr size_t enough = 256 << 10, point_bytes = 256; // for each point, apart from its path
        const size_t room = (device_.free_bytes() - frames_.held_bytes()) / 3;
        const size_t most = std::max<size_t>(block_size, room / (path_length * sizeof(Vec3f) + point_bytes));
        return frames_.holds(frames.identities()) ? std::min(most, enough) : most;
    }

    AcceleratorUse use() override {
        const Factorisations counts = factorisations_.download()[0];
        return {device_.module_seconds(), counts.solved, counts.failed};
    }

private:
    Device device_;
    FrameStore frames_{device_};
    FaceStore faces_{device_};
    CudaPasses passes_{device_, frames_, faces_};
    Buffer<Factorisations> factorisations_ = Buffer<Factorisations>::zeros(device_, 1);
};

} // namespace

std::unique_ptr<Accelerator> make_backend(const Module& module, int card, Threads& threads) {
    return std::make_unique<CudaBackend>(module, card, threads);
}

} // namespace bw::cuda
