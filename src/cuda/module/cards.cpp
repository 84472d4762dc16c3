#include "cuda/module/cards.hpp"

#include <cstring>

#include "core/error.hpp"

namespace bw::cuda {
namespace {

/// Compute capability 7.5, from 2018: the oldest that CUDA 13 builds for.
constexpr int least_capability = 75;

void check(const Driver& driver, CUresult status, const char* what) {
    if (status == CUDA_SUCCESS) return;
    const char* words = nullptr;
    if (driver.describe(status, &words) != CUDA_SUCCESS) words = "unknown";
    throw Unavailable(text("the CUDA call ", what, " failed with status ", int(status), " (", words, ")"));
}

int attribute(cudaDeviceAttr which, int card) {
    int value = 0;
    cuda::check(cudaDeviceGetAttribute(&value, which, card), "cudaDeviceGetAttribute");
    return value;
}

std::string release_name(int version) { return text(version / 1000, ".", version % 1000 / 10); }

} // namespace

void check(cudaError_t status, const char* what) {
    if (status != cudaSuccess) throw Unavailable(text("the CUDA call ", what, " failed: ", cudaGetErrorString(status)));
}

int count_cards() {
    const Driver driver;
    const CUresult started = driver.start(0);
    if (started == CUDA_ERROR_NO_DEVICE) throw Unavailable("the NVIDIA driver finds no card for CUDA");
    check(driver, started, "cuInit");

    int version = 0, count = 0;
    check(cudaDriverGetVersion(&version), "cudaDriverGetVersion");
    if (version / 1000 < CUDART_VERSION / 1000)
        throw Unavailable(text("the NVIDIA driver is for CUDA ", release_name(version), ", and CUDA ",
                               CUDART_VERSION / 1000, " is needed; update the driver"));
    check(cudaGetDeviceCount(&count), "cudaGetDeviceCount"); // an error where there is none
    return count;
}

bw_cuda_card describe_card(int card) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, card), "cudaGetDeviceProperties");
    bw_cuda_card facts{{}, properties.totalGlobalMem};
    static_assert(sizeof facts.name <= sizeof properties.name);
    std::memcpy(facts.name, properties.name, sizeof facts.name - 1);
    return facts;
}

void require_suitable(int card) {
    const int major = attribute(cudaDevAttrComputeCapabilityMajor, card);
    const int minor = attribute(cudaDevAttrComputeCapabilityMinor, card);
    if (10 * major + minor < least_capability)
        throw Unavailable(text("the card's CUDA compute capability is ", major, ".", minor, ", and ",
                               least_capability / 10.0, " is needed"));
    if (attribute(cudaDevAttrMemoryPoolsSupported, card) == 0)
        throw Unavailable("the card's driver has no CUDA memory pools");
}

ContextGuard::ContextGuard(const Driver& driver, int card) : driver_(driver) {
    check(driver, driver.get_context(&before_), "cuCtxGetCurrent");
    const cudaError_t status = cudaSetDevice(card);
    if (status != cudaSuccess) driver.set_context(before_);
    check(status, "cudaSetDevice");
}

ContextGuard::~ContextGuard() {
    if (!restored_) driver_.set_context(before_);
}

void ContextGuard::restore() {
    restored_ = true;
    check(driver_, driver_.set_context(before_), "cuCtxSetCurrent");
}

} // namespace bw::cuda
