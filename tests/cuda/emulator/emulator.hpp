// A CUDA card, played by the host, for the tests. It is stricter than a real one:
//
// - Its memory cannot be touched by the host, comes filled with NaNs, and is checked at every copy and free.
// - A stream does nothing until it is waited for, so a buffer that is reused or read too soon holds the wrong data.
// - Each thread of a block is a fiber with a stack of its own, which TSan takes for a thread. Two blocks run at once.
// - A breach of CUDA's rules ends the process, where a fallback to the CPU cannot hide it.
//
// The environment sets it up, as the functions here say.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include <cuda_runtime_api.h>

#include "counts.hpp"

namespace emulator {

/// BW_EMULATE_<name>, or the default.
long setting(const char* name, long otherwise);

/// Whether this call is to fail. BW_EMULATE_FAIL=NAME:N fails the Nth call of that name, and `*` stands for any.
/// The count starts when the variable changes.
bool fails(const char* call);

void demand(bool condition, const char* rule);

/// There are BW_EMULATE_CARDS of them, with BW_EMULATE_DRIVER. The first has BW_EMULATE_CAPABILITY.
void demand_context();

void enqueue(cudaStream_t stream, std::function<void()> work);

/// Only for work that a stream runs, which has the card to itself.
Counts& counts();

// ---- Memory: BW_EMULATE_MEGABYTES of it

size_t free_bytes();
size_t total_bytes();

/// Null if there is no room.
void* allocate(size_t bytes);
void release(void* memory);

/// Whether all of it lies in one allocation.
bool on_device(const void* memory, size_t bytes);

/// Lets the host touch the device's memory, while it plays the device.
void expose_memory(bool exposed);

// ---- Threads

/// Runs `thread()` for each thread of each block. With BW_EMULATE_BACKWARDS, the last ones go first.
void run_grid(unsigned blocks, unsigned threads, size_t shared_bytes, const std::function<void()>& thread);

constexpr size_t most_shared_bytes = 48 << 10;

} // namespace emulator
