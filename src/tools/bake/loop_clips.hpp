// A bake's loops before the solve: which clips, which of their frames, and what the solver sees of them.
#pragma once

#include "tools/bake/bake_job.hpp"

namespace bw {

/// Marks the clips that are to loop. Unless the skeleton has only a root, it must be complete.
void choose_looping_clips(BakeJob& job);

/// Cuts each of those to its best stretch, if the options ask for that. The rest pose stays as it was.
void find_loops(BakeJob& job, const Progress& progress);

/// Closes their seams in the frames that are solved.
void make_source_periodic(BakeJob& job);

} // namespace bw
