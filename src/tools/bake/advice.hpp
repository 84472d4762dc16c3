// What a bake's report says of options that would make the result look better, or that were of no use.
#pragma once

#include "tools/bake/bake_job.hpp"

namespace bw {

void advise_detail_keys(const BakeJob& job, const BakeResult& result, Report& report);

/// If the source changes its size, this tries bones that scale on a few frames.
void advise_bone_scale(BakeJob& job, const BakeResult& result, Report& report, const Progress& progress);

} // namespace bw
