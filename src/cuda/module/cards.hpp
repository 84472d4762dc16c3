// Finding cards, and making one current. What fails here throws `Unavailable`.
#pragma once

#include <cuda_runtime_api.h>

#include "cuda/module/nvidia.hpp"
#include "cuda/table.h"

namespace bw::cuda {

/// `what` names the call.
void check(cudaError_t status, const char* what);

/// At least one.
int count_cards();
bw_cuda_card describe_card(int card);

/// Refuses a card that the kernels cannot run on.
void require_suitable(int card);

/// Makes a card's context current on this thread. The host may use CUDA too, so `restore` makes its own current again.
class ContextGuard {
public:
    ContextGuard(const Driver& driver, int card);
    ~ContextGuard();
    ContextGuard(const ContextGuard&) = delete;
    ContextGuard& operator=(const ContextGuard&) = delete;

    /// The destructor does the same, but cannot report a failure.
    void restore();

private:
    const Driver& driver_;
    CUcontext before_ = nullptr;
    bool restored_ = false;
};

} // namespace bw::cuda
