// How many iterations of Delta Mush suit a mesh.
#pragma once

#include "core/message.hpp"
#include "geometry/deformer.hpp"
#include "geometry/welded_mesh.hpp"

namespace bw {

/// The deformer, with its smoothing chosen if that is automatic. A given smoothing that is far from the choice gets a
/// note.
Deformer suited_to(const WeldedMesh& body, Deformer deformer, Notes& notes);

} // namespace bw
