// The amounts of detail keys that a mesh has already, for a clip that comes later.
#pragma once

#include "backend/backend.hpp"
#include "core/progress.hpp"
#include "core/threads.hpp"
#include "model/pairing.hpp"

namespace bw {

/// By least squares on each of these frames of the problem, with the bones as the model has them. Each paired mesh has
/// the `keys`, or none of them.
DetailAmounts solve_amounts(const Problem& problem, const Frames& frames, std::span<const uint32_t> chosen,
                            const Model& model, const Pairing& pairing, std::span<const std::string> keys,
                            Threads& threads, const Progress& progress);

} // namespace bw
