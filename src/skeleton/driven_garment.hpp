// Writes what a garment's driver does into clips, for players that have no driver.
#pragma once

#include "core/progress.hpp"
#include "core/threads.hpp"
#include "model/garment_driver.hpp"
#include "skeleton/clip_motion.hpp"

namespace bw {

/// How long a loop plays before it is recorded, so that the garment has forgotten how it started.
constexpr double loop_run_up_seconds = 3;

MotionBones motion_bones(const GarmentDriver& garment, const Model& model);

/// Replaces the channels of the garment's bones and detail keys in these clips, with keyframes at `fps` and on each
/// clip's end. Where the character loops, so does the garment.
void key_garment(Model& model, const GarmentDriver& garment, std::span<const uint32_t> clips, double fps,
                 Threads& threads, const Progress& progress);

/// Takes away the channels of the garment's bones and detail keys in a clip.
void remove_garment_channels(const Model& model, const GarmentDriver& garment, Clip& clip);

/// The scale at rest, for each of the garment's bones that some clip scales: it would keep that in the next clip.
std::vector<Channel> scales_at_rest(const Model& model, const GarmentDriver& garment);

} // namespace bw
