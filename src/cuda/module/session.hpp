#pragma once

#include <functional>
#include <memory>

#include "cuda/module/cards.hpp"

namespace bw::cuda {

/// One job's stream, memory pool and handles, so that jobs have only the card in common. Its functions are those of
/// `bw_cuda_table`. It must be made, used and destroyed under a `ContextGuard` for its card.
class Session {
public:
    explicit Session(int card);
    ~Session();
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    [[nodiscard]] bw_cuda_room room() const;

    void* allocate(size_t bytes);
    void release(void* memory);
    void zero(void* memory, size_t bytes);
    void copy(void* to, const void* from, size_t bytes, cudaMemcpyKind direction);
    void wait();

    void launch(uint32_t index, const void* task, size_t bytes, size_t count);
    uint64_t* sort(const bw_cuda_keys& keys);
    void multiply(const bw_cuda_product& product);
    void solve(const bw_cuda_systems& systems);

private:
    template <class Handle> using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, std::function<void(Handle)>>;

    void make_pool(int card);
    void make_handles();
    void check_blas(cublasStatus_t status, const char* what) const;

    Blas blas_;
    Solver solver_;
    Owned<cudaStream_t> stream_;
    Owned<cudaMemPool_t> pool_;
    Owned<void*> staging_; ///< pinned, so that a copy is queued and the host goes on
    Owned<cublasHandle_t> blas_handle_;
    Owned<cusolverDnHandle_t> solver_handle_;
};

} // namespace bw::cuda
