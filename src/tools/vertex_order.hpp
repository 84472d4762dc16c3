// Optimisers such as gltfpack put a mesh's vertices in another order. Such a result can still be measured.
#pragma once

#include <optional>

#include "core/progress.hpp"
#include "core/threads.hpp"
#include "model/pairing.hpp"

namespace bw {

/// The source, with its vertices numbered as the result's are.
struct ReorderedSource {
    Problem problem; ///< its own frames are still in the old order
    Frames frames;
};

/// If the result has other edges, or is far off, each of its vertices is matched to the source's that moves most like
/// it. Gives nothing unless that brings the two much closer.
std::optional<ReorderedSource> in_order_of_result(const Problem& problem, const Frames& frames, const Model& model,
                                                  const Pairing& pairing, Threads& threads, const Progress& progress);

} // namespace bw
