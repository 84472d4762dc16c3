// The calls of CUDA's runtime and driver that the module makes.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include "cuda/kernels/kernels.hpp"
#include "emulator.hpp"

using namespace emulator;

struct CUctx_st {};

struct CUstream_st {
    std::vector<std::function<void()>> queue;
    size_t allocations = 0;
    bool faulted = false; ///< a kernel's failure shows only at the next wait, and stays
};

struct CUmemPoolHandle_st {};

namespace {

constexpr int most_cards = 4;
constexpr size_t longest_queue = 256; // a real queue fills up too

CUctx_st contexts[most_cards];
thread_local CUcontext current = nullptr;

std::recursive_mutex card_mutex; ///< one stream at a time plays the card
std::map<const char*, size_t> pinned;

bool is_pinned(const void* memory, size_t bytes) {
    const std::scoped_lock lock(card_mutex);
    const auto* first = static_cast<const char*>(memory);
    const auto after = pinned.upper_bound(first);
    return after != pinned.begin() && first + bytes <= std::prev(after)->first + std::prev(after)->second;
}

void drain(cudaStream_t stream) {
    const std::scoped_lock lock(card_mutex);
    expose_memory(true);
    for (const std::function<void()>& work : stream->queue) work();
    stream->queue.clear();
    expose_memory(false);
}

/// What every call that needs a context begins with.
bool refused(const char* call) {
    demand_context();
    return fails(call);
}

int card_count() { return int(setting("CARDS", 1)); }

} // namespace

void emulator::demand_context() {
    demand(current >= contexts && current < contexts + most_cards, "the call needs the card's context to be current");
}

void emulator::enqueue(cudaStream_t stream, std::function<void()> work) {
    demand(stream != nullptr, "work on the default stream would wait for the host's");
    stream->queue.push_back(std::move(work));
    if (stream->queue.size() >= longest_queue) drain(stream);
}

// ---- The driver

CUresult cuInit(unsigned flags) {
    demand(flags == 0, "cuInit takes no flags");
    return fails("cuInit") ? CUDA_ERROR_UNKNOWN : card_count() == 0 ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* pctx) {
    *pctx = current;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
    current = ctx;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult /*error*/, const char** pStr) {
    *pStr = "an emulated failure";
    return CUDA_SUCCESS;
}

// ---- Cards

const char* cudaGetErrorString(cudaError_t /*error*/) { return "an emulated failure"; }

cudaError_t cudaDriverGetVersion(int* driverVersion) {
    *driverVersion = int(setting("DRIVER", CUDART_VERSION));
    return fails("cudaDriverGetVersion") ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
    *count = card_count();
    return fails("cudaGetDeviceCount") ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* prop, int device) {
    demand(device >= 0 && device < card_count(), "there is no such card");
    std::snprintf(prop->name, sizeof prop->name, "Emulated card %d", device);
    prop->totalGlobalMem = total_bytes();
    return fails("cudaGetDeviceProperties") ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
    const auto capability = int(device == 0 ? setting("CAPABILITY", 90) : 90);
    *value = attr == cudaDevAttrComputeCapabilityMajor   ? capability / 10
             : attr == cudaDevAttrComputeCapabilityMinor ? capability % 10
                                                         : int(attr == cudaDevAttrMemoryPoolsSupported);
    return fails("cudaDeviceGetAttribute") ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    demand(device >= 0 && device < std::min(card_count(), most_cards), "there is no such card");
    current = &contexts[device];
    return cudaSuccess;
}

// ---- Streams

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned /*flags*/) {
    if (refused("cudaStreamCreateWithFlags")) return cudaErrorUnknown;
    *pStream = new CUstream_st;
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    stream->faulted = refused("cudaStreamSynchronize") || stream->faulted;
    drain(stream);
    return stream->faulted ? cudaErrorLaunchFailure : cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    demand_context();
    demand(stream->queue.empty() && stream->allocations == 0,
           "a stream must end with its work done and its memory freed");
    delete stream;
    return cudaSuccess;
}

// ---- Memory

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
    *free = free_bytes();
    *total = total_bytes();
    return refused("cudaMemGetInfo") ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t cudaMallocHost(void** ptr, size_t size) {
    if (refused("cudaMallocHost")) return cudaErrorMemoryAllocation;
    const std::scoped_lock lock(card_mutex);
    char* memory = new char[size];
    pinned[memory] = size;
    *ptr = memory;
    return cudaSuccess;
}

cudaError_t cudaFreeHost(void* ptr) {
    const std::scoped_lock lock(card_mutex);
    demand(pinned.erase(static_cast<char*>(ptr)) == 1, "only pinned memory can be unpinned");
    delete[] static_cast<char*>(ptr);
    return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* memPool, const cudaMemPoolProps* poolProps) {
    if (refused("cudaMemPoolCreate")) return cudaErrorUnknown;
    demand(poolProps->allocType == cudaMemAllocationTypePinned &&
               poolProps->location.type == cudaMemLocationTypeDevice && &contexts[poolProps->location.id] == current,
           "a pool must be on the current card");
    *memPool = new CUmemPoolHandle_st;
    return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*memPool*/, cudaMemPoolAttr /*attr*/, void* /*value*/) {
    return refused("cudaMemPoolSetAttribute") ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t memPool) {
    delete memPool;
    return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void** ptr, size_t size, cudaMemPool_t memPool, cudaStream_t stream) {
    demand(size > 0 && memPool != nullptr, "an allocation needs a size and a pool");
    if (refused("cudaMallocFromPoolAsync")) return cudaErrorMemoryAllocation;
    if (size > free_bytes()) drain(stream); // a pool reuses what its stream has freed, even before that has happened
    const std::scoped_lock lock(card_mutex);
    *ptr = allocate(size);
    stream->allocations += size_t(*ptr != nullptr);
    return *ptr == nullptr ? cudaErrorMemoryAllocation : cudaSuccess;
}

/// Even when it reports a failure, so that the check for leaks holds.
cudaError_t cudaFreeAsync(void* devPtr, cudaStream_t hStream) {
    --hStream->allocations;
    enqueue(hStream, [=] { release(devPtr); });
    return refused("cudaFreeAsync") ? cudaErrorUnknown : cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, size_t count, cudaStream_t stream) {
    if (refused("cudaMemsetAsync")) return cudaErrorUnknown;
    enqueue(stream, [=] {
        demand(on_device(devPtr, count), "a fill must stay within one allocation");
        std::memset(devPtr, value, count);
    });
    return cudaSuccess;
}

/// BW_EMULATE_GARBLE_UP and _DOWN name a size in bytes. A copy of that size arrives with its floats half as large.
cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind, cudaStream_t stream) {
    if (refused("cudaMemcpyAsync")) return cudaErrorUnknown;
    const bool up = kind == cudaMemcpyHostToDevice;
    demand(up || kind == cudaMemcpyDeviceToHost, "a copy must say which way it goes");
    const bool garbled = long(count) == setting(up ? "GARBLE_UP" : "GARBLE_DOWN", 0);
    enqueue(stream, [=] {
        demand(on_device(up ? dst : src, count), "a copy must stay within one allocation on the device");
        demand(is_pinned(up ? src : dst, count), "a queued copy needs pinned memory on the host");
        std::memcpy(dst, src, count);
        counts().uploaded_bytes += up ? count : 0;
        if (garbled)
            for (float& value : std::span(static_cast<float*>(dst), count / sizeof(float))) value /= 2;
    });
    return cudaSuccess;
}

// ---- Kernels

cudaError_t cudaLaunchKernel(const void* func, dim3 gridDim, dim3 blockDim, void** args, size_t sharedMem,
                             cudaStream_t stream) {
    constexpr size_t most_threads = 1024, most_argument_bytes = 4096;
    const std::span<const bw::cuda::Kernel> kernels = bw::cuda::kernels();
    const auto kernel = std::ranges::find(kernels, func, &bw::cuda::Kernel::function);
    demand(kernel != kernels.end() && kernels.size() <= Counts::most_kernels, "there is no such kernel");
    demand(gridDim.x >= 1 && gridDim.x <= INT32_MAX && gridDim.y * gridDim.z == 1, "the grid's size is out of range");
    demand(blockDim.x >= 1 && blockDim.x <= most_threads && blockDim.y * blockDim.z == 1,
           "the block's size is out of range");
    demand(sharedMem <= most_shared_bytes, "a block has 48 KB of shared memory");
    demand(kernel->task_bytes + sizeof(size_t) <= most_argument_bytes, "a kernel's arguments have 4 KB");
    if (refused("cudaLaunchKernel")) return cudaErrorLaunchOutOfResources;

    const auto function = reinterpret_cast<void (*)(const void*, size_t)>(const_cast<void*>(func));
    const auto* first = static_cast<const char*>(args[0]);
    enqueue(stream, [=, task = std::vector(first, first + kernel->task_bytes), count = *static_cast<size_t*>(args[1])] {
        ++counts().launches[kernel - kernels.begin()];
        run_grid(gridDim.x, blockDim.x, sharedMem, [&] { function(task.data(), count); });
    });
    return cudaSuccess;
}
