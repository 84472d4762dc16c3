#include "cuda/module/session.hpp"

#include "core/error.hpp"
#include "cuda/kernels/kernels.hpp"
#include "cuda/kernels/sorting.hpp"
#include "cuda/tasks.hpp"

namespace bw::cuda {
namespace {

constexpr size_t staging_bytes = 16 << 20;
constexpr size_t most_blocks = INT32_MAX;
constexpr size_t megabyte = 1 << 20;

void check_solver(cusolverStatus_t status, const char* what) {
    if (status != CUSOLVER_STATUS_SUCCESS)
        throw Unavailable(text("the CUDA call ", what, " failed with status ", int(status)));
}

} // namespace

Session::Session(int card) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
    stream_ = {stream, cudaStreamDestroy};
    void* staging = nullptr;
    check(cudaMallocHost(&staging, staging_bytes), "cudaMallocHost");
    staging_ = {staging, cudaFreeHost};
    make_pool(card);
    make_handles();
}

// Every result has been fetched by now, so a failure from here on harms nothing.
Session::~Session() { cudaStreamSynchronize(stream_.get()); }

/// A pool of its own keeps what a step frees for the next, and leaves the host's pools as they are.
void Session::make_pool(int card) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, card};
    cudaMemPool_t pool = nullptr;
    check(cudaMemPoolCreate(&pool, &properties), "cudaMemPoolCreate");
    pool_ = {pool, cudaMemPoolDestroy};
    uint64_t kept = UINT64_MAX;
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept), "cudaMemPoolSetAttribute");
}

/// cuBLAS's defaults are what is wanted: full single precision, and no atomics, so the same bits on every run.
void Session::make_handles() {
    cublasHandle_t blas = nullptr;
    check_blas(blas_.create(&blas), "cublasCreate");
    blas_handle_ = {blas, blas_.destroy};
    check_blas(blas_.set_stream(blas, stream_.get()), "cublasSetStream");

    cusolverDnHandle_t solver = nullptr;
    check_solver(solver_.create(&solver), "cusolverDnCreate");
    solver_handle_ = {solver, solver_.destroy};
    check_solver(solver_.set_stream(solver, stream_.get()), "cusolverDnSetStream");
}

void Session::check_blas(cublasStatus_t status, const char* what) const {
    if (status != CUBLAS_STATUS_SUCCESS)
        throw Unavailable(text("the CUDA call ", what, " failed: ", blas_.describe(status)));
}

bw_cuda_room Session::room() const {
    size_t free = 0, total = 0;
    check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
    return {free, static_cast<char*>(staging_.get()), staging_bytes};
}

void* Session::allocate(size_t bytes) {
    void* memory = nullptr;
    const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream_.get());
    if (status == cudaErrorMemoryAllocation)
        throw Unavailable(text("the card has too little memory: CUDA cannot find another ",
                               (bytes + megabyte - 1) / megabyte, " MB"));
    check(status, "cudaMallocFromPoolAsync");
    return memory;
}

void Session::release(void* memory) { check(cudaFreeAsync(memory, stream_.get()), "cudaFreeAsync"); }

void Session::zero(void* memory, size_t bytes) {
    check(cudaMemsetAsync(memory, 0, bytes, stream_.get()), "cudaMemsetAsync");
}

void Session::copy(void* to, const void* from, size_t bytes, cudaMemcpyKind direction) {
    check(cudaMemcpyAsync(to, from, bytes, direction, stream_.get()), "cudaMemcpyAsync");
}

void Session::wait() { check(cudaStreamSynchronize(stream_.get()), "cudaStreamSynchronize"); }

void Session::launch(uint32_t index, const void* task, size_t bytes, size_t count) {
    if (index >= kernels().size() || kernels()[index].task_bytes != bytes)
        throw Unavailable("the CUDA module was not built together with this library");
    const Kernel& kernel = kernels()[index];
    const size_t blocks = (count + kernel.items_in_block - 1) / kernel.items_in_block;
    if (blocks > most_blocks) throw Unavailable("the job is too large for one CUDA launch");
    void* arguments[] = {const_cast<void*>(task), &count};
    check(cudaLaunchKernel(kernel.function, dim3(unsigned(blocks)), dim3(block_size), arguments, kernel.shared_bytes,
                           stream_.get()),
          "cudaLaunchKernel");
}

uint64_t* Session::sort(const bw_cuda_keys& keys) {
    size_t bytes = 0;
    uint64_t* result = nullptr;
    check(sort_distinct(keys, nullptr, bytes, result, stream_.get()), "cub::DeviceRadixSort");
    void* scratch = allocate(bytes);
    const cudaError_t status = sort_distinct(keys, scratch, bytes, result, stream_.get());
    release(scratch);
    check(status, "cub::DeviceRadixSort");
    return result;
}

void Session::multiply(const bw_cuda_product& product) {
    const float one = 1, kept = product.add != 0 ? 1 : 0;
    check_blas(blas_.multiply(blas_handle_.get(), CUBLAS_OP_N, CUBLAS_OP_N, product.rows, product.columns,
                              product.depth, &one, product.a, product.rows, product.b, product.b_stride, &kept,
                              product.c, product.rows),
               "cublasSgemm");
}

void Session::solve(const bw_cuda_systems& systems) {
    const int size = systems.size, count = systems.count;
    check_solver(solver_.factorise(solver_handle_.get(), CUBLAS_FILL_MODE_LOWER, size, systems.matrices, size,
                                   systems.failures, count),
                 "cusolverDnSpotrfBatched");
    check_solver(solver_.substitute(solver_handle_.get(), CUBLAS_FILL_MODE_LOWER, size, 1, systems.matrices, size,
                                    systems.vectors, size, systems.failures + count, count),
                 "cusolverDnSpotrsBatched");
}

} // namespace bw::cuda
