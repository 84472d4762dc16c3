#pragma once

#include "tools/bake/bake_job.hpp"

namespace bw {

/// Whether the bake is on a rig, and its new bones are to follow the rig's other clips.
bool wants_driver(const BakeInputs& inputs);

/// The user's own, or else some that are fitted to the body and the source.
std::vector<Collider> colliders_for(BakeJob& job, Threads& threads);

/// Fits a driver for the new bones and adds it to the model's table. Then gives them its keyframes in the rig's other
/// clips, or takes all keyframes from them there.
void drive_garment(BakeJob& job, BakeResult& result, bool with_report, Threads& threads, const Progress& progress);

} // namespace bw
