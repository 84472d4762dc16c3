#pragma once

#include <optional>
#include <vector>

#include "core/backend.hpp"
#include "core/bounds.hpp"
#include "core/problem.hpp"
#include "core/progress.hpp"
#include "core/threads.hpp"

namespace bw {

constexpr size_t most_probes = 128;

/// What one pass over all frames finds out.
struct Survey {
    std::vector<Box> boxes;         ///< of each frame
    std::vector<Vec3f> rest;        ///< the mesh that the solve starts from
    std::vector<uint32_t> probes;   ///< a few scattered vertices
    std::vector<Vec3f> probe_paths; ///< their positions, frame by frame
};

/// The rest mesh is `rest_frame` if there is one, else the problem's rest pose, else its first frame.
Survey survey_frames(const Problem& problem, Frames& frames, std::optional<uint32_t> rest_frame, Threads& threads,
                     const Progress& progress);

/// The frames that a solve fits, and how it sees them.
struct Motion {
    Frames frames;
    UnitSpace space;
    std::vector<Vec3f> rest;        ///< in unit space
    std::vector<Vec3f> probe_moves; ///< each probe's offset from its rest position, frame by frame, in unit space
    float exact_error;              ///< a squared gap below this is the input's rounding
    Poses given;                    ///< a rig's, a start's or the pins' bones: they come first in a solve, and stay
};

/// Some of a motion's frames, in the same unit space.
struct Excerpt {
    Frames frames;
    UnitSpace space;
    Poses given;
};

Excerpt excerpt_of(const Motion& motion, std::span<const uint32_t> frames);

/// They must outlive the result.
Frames frames_over(std::span<const std::vector<Vec3f>> positions);

/// At most `count` of the numbers below `vertices`, in an order that falls into step with no grid.
std::vector<uint32_t> scattered(size_t vertices, size_t count);

/// At most `count` of the numbers below `frames`, evenly spread.
std::vector<uint32_t> spread_frames(size_t frames, size_t count);

Motion select_motion(const Survey& survey, const Frames& frames, std::span<const uint32_t> keys);

} // namespace bw
