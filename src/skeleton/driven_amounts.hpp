// Writes a driver table's amounts into clips, for players that have no driver.
#pragma once

#include "core/progress.hpp"
#include "core/threads.hpp"
#include "model/drivers.hpp"
#include "model/play.hpp"

namespace bw {

/// The keyframe times for a channel that depends on these nodes' rotations and on the shapes' amounts: their own
/// keyframes, a moment just before each of their steps, and every frame.
std::vector<float> following_times(const Clip& clip, std::span<const uint32_t> nodes, double fps);

/// Gives each clip a channel of amounts for each mesh that has one of the model's driven shapes, with keyframes at
/// `fps` and on the bones' own keyframes. The mesh's other shapes play as they did.
void key_amounts(Model& corrected, double fps, Threads& threads, const Progress& progress);

/// The corrected character with another model's clips in place of its own, and their amounts. Nodes and meshes go
/// together by name; channels for those that the character lacks are left out.
Model drive(const Model& corrected, const DriverTable& table, const Model& animations,
            std::span<const std::string> clips, double fps, Threads& threads, const Progress& progress);

/// Fits a channel of amounts to a mesh with more shapes, which stay at their own amounts.
void extend_amounts(Channel& amounts, const Mesh& mesh);

} // namespace bw
