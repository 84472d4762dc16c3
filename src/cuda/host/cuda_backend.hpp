#pragma once

#include "backend/accelerator.hpp"
#include "core/threads.hpp"
#include "cuda/host/module.hpp"

namespace bw::cuda {

/// `threads` must outlive the backend. They are not used until it is.
std::unique_ptr<Accelerator> make_backend(const Module& module, int card, Threads& threads);

} // namespace bw::cuda
