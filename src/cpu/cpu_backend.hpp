#pragma once

#include <memory>

#include "backend/backend.hpp"
#include "core/threads.hpp"
#include "cpu/kernels.hpp"

namespace bw::cpu {

/// `kernels` and `threads` must outlive the backend and its fits.
std::unique_ptr<Backend> make_backend(const Kernels& kernels, Threads& threads);

} // namespace bw::cpu
