#pragma once

#include "backend/accelerator.hpp"
#include "cuda/host/module.hpp"

namespace bw::cuda {

std::unique_ptr<Accelerator> make_backend(const Module& module, int card);

} // namespace bw::cuda
