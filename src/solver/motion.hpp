// The source's frames as a solver sees them: checked, selected, and scaled to unit size.
#pragma once

#include <optional>
#include <vector>

#include "backend/machine.hpp"
#include "core/bounds.hpp"
#include "core/progress.hpp"
#include "core/subsampling.hpp"
#include "core/threads.hpp"
#include "model/problem.hpp"

namespace bw {

constexpr size_t most_probes = 128;

/// What one pass over all frames finds out.
struct FrameSummary {
    std::vector<Box> boxes;  ///< of each frame
    std::vector<Vec3f> rest; ///< the mesh that the solve starts from
    Box rest_box;
    std::vector<Replacement> rest_replacements; ///< that only the solver sees
    std::vector<uint32_t> probes;               ///< a few scattered vertices
    std::vector<Vec3f> probe_trajectories;      ///< their positions, frame by frame
};

/// The rest mesh is `rest_frame` if there is one, else the problem's rest pose, else its first frame.
FrameSummary summarize_frames(const Problem& problem, Frames& frames, std::optional<uint32_t> rest_frame,
                              const Machine& machine, const Progress& progress);

/// In unit space, only a piece that is parked far from the rest lies or moves further than this.
constexpr float beyond_the_mesh = 10;

/// The frames that a solve fits, and how it sees them.
struct Motion {
    Frames frames;
    UnitSpace space;
    std::vector<Vec3f> rest;        ///< in unit space
    std::vector<Vec3f> probe_moves; ///< each probe's offset from its rest position, frame by frame, in unit space
    float exact_error;              ///< a squared gap below this is the input's rounding
    Poses given;                    ///< a rig's, a start's or the pins' bones: they come first in a solve, and stay
    std::vector<uint8_t> untried{}; ///< flags the given bones that the weights step is not offered; may be empty
    BoneScale bone_scale = BoneScale::none; ///< of the bones that a solve adds
};

/// Some of a motion's frames, in the same unit space.
struct FrameSubset {
    Frames frames;
    UnitSpace space;
    Poses given;
};

Poses poses_on(const Poses& poses, std::span<const uint32_t> frames);

FrameSubset subset_of(const Motion& motion, std::span<const uint32_t> frames);

/// The space in which those frames, and the rest pose, are about the origin and of about unit size.
UnitSpace unit_space_of(const FrameSummary& summary, std::span<const uint32_t> keyframes);

Motion select_motion(const FrameSummary& summary, const Frames& frames, std::span<const uint32_t> keyframes,
                     Threads& threads);

/// Reads and checks a host's own reference, and returns where each frame is. `frames` must have room for them all.
std::vector<const Vec3f*> hold_reference(const Problem& reference, Frames& frames, const Machine& machine,
                                         const Progress& progress);

} // namespace bw
