#pragma once

#include "core/message.hpp"
#include "skeleton/placement_evidence.hpp"

namespace bw {

/// Refuses a source that would sit far better on the rig in another unit or with another axis up. One that would only
/// sit somewhat better gets a note, and so does one that lies far from the rig.
void check_placement(const Problem& problem, const Skeleton& skeleton, const SourceSample& source, Notes& notes);

} // namespace bw
