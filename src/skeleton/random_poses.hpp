// Poses made up to show how a skin behaves beyond its clips.
#pragma once

#include "core/message.hpp"
#include "model/play.hpp"

namespace bw {

/// `count` poses, each one of `bases` with every flagged joint rotated at random, by up to `degrees` about each axis.
std::vector<ModelPose> random_poses(const Model& model, std::span<const ModelPose> bases,
                                    std::span<const uint8_t> joints, size_t count, double degrees, uint32_t seed);

/// `count` poses in which each node is as in one of `bases`, drawn for that node alone, and half of the time rotated as
/// far the other way from rest. So each joint keeps its range, and no two move together.
std::vector<ModelPose> shuffled_poses(const Model& model, std::span<const ModelPose> bases, size_t count);

/// A clip of random poses, for a character that has none, and a note of that.
Clip range_of_motion(const Model& character, std::span<const uint8_t> joints, double degrees, double fps, Notes& notes);

/// A clip that shows the poses, one a frame.
Clip clip_of(std::string name, std::span<const ModelPose> poses, double fps);

} // namespace bw
