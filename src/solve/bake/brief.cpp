#include "solve/bake/brief.hpp"

#include <iterator>

#include "solve/bake/rig_check.hpp"

namespace bw {
namespace {

struct Asked {
    bool on;
    const char* words;
};

void refuse_together(const Asked& one, std::initializer_list<Asked> others, const char* reason) {
    for (const Asked& other : others)
        require(!one.on || !other.on, one.words, " cannot go with ", other.words, ": ", reason);
}

void refuse_contradictions(const Problem& problem, const SolveOptions& solve, const KeyOptions& keys) {
    const Start none, &given = problem.start ? *problem.start : none;
    const Asked rig{problem.rig.has_value(), "a rig (--rig)"},
        start{problem.start.has_value(), "a start (--start, --onto)"},
        kept_bones{given.keep == Keep::bones, "keeping the bones (--keep bones)"},
        kept_weights{given.keep == Keep::weights, "keeping the weights (--keep weights, --onto)"},
        new_bones{solve.bones_given && solve.bones > 0, "new bones (--bones)"},
        max_gap{solve.max_gap_mm > 0, "a largest gap (--max-gap)"}, pins{!problem.pinned.empty(), "pins (--pin)"},
        shapes{!problem.shapes.empty(), "shapes (--shapes)"}, loop{keys.loop, "a loop (--loop)"},
        tolerance{keys.tolerance_mm > 0, "dropping keys (--key-tolerance)"},
        every{keys.every > 1, "skipping frames (--every)"}, rate{keys.fps > 0, "another frame rate (--out-fps)"},
        other_rest{solve.rest == RestMode::solve || solve.rest_frame.value_or(0) > 0, "another rest pose (--rest)"};

    refuse_together(start, {rig}, "a start brings its own skeleton");
    refuse_together(start, {other_rest, {solve.rest_frame.has_value(), other_rest.words}},
                    "its mesh stays as it was bound");
    refuse_together(start, {pins}, "lock those vertices instead");
    refuse_together(kept_weights, {new_bones, max_gap}, "a new bone would carry nothing");
    refuse_together(kept_weights, {{!given.locked_vertices.empty(), "locking vertices (--lock-vertices)"}},
                    "all are locked already");
    refuse_together(kept_bones, {{!given.locked_bones.empty(), "locking bones (--lock-bones)"}},
                    "all are locked already");
    if (!new_bones.on && !max_gap.on)
        refuse_together(kept_bones, {loop, tolerance, rate}, "their keys stay as they are");
    refuse_together(shapes, {loop, tolerance, every, rate}, "each frame is a shape of its own");
    refuse_together(shapes, {other_rest}, "the neutral is the rest pose");
    refuse_together(shapes, {rig}, "they are no clip of the rig's");
    refuse_together(pins, {{!rig.on && solve.bones < 2, "a single bone (--bones)"}}, "they need one of their own");
    refuse_together(max_gap, {{keys.tolerance_mm >= solve.max_gap_mm, "as large a key tolerance (--key-tolerance)"}},
                    "dropped keys may take only a part of it");
    require(keys.loop || keys.loop_seconds == 0, "a blend's length (--loop-blend) needs a loop (--loop)");
    require(start.on || solve.bones > 0, "bones is 0; without a start (--start) it must be at least 1");
    require(!rig.on || solve.rest != RestMode::keep || (!solve.rest_frame && !problem.rest.empty()),
            "a frame cannot be kept as the rest pose (--rest) with a rig (--rig), whose own rest pose the mesh is "
            "bound in; give a mesh in that pose, or let it be solved");
}

void check_frames(const Problem& problem, const SolveOptions& solve) {
    problem.require_frames();
    for (const SourceClip& clip : problem.clips)
        require(clip.name.empty() || std::ranges::count(problem.clips, clip.name, &SourceClip::name) == 1,
                "there are two clips named \"", clip.name, "\"; give each its own name");
    const size_t first = problem.clips[0].start, frames = problem.clips[0].frames.size();
    const size_t rest_frame = solve.rest_frame.value_or(first);
    require(rest_frame >= first && rest_frame < first + frames, "the rest frame is ", rest_frame,
            ", but the source's frames are ", first, " to ", first + frames - 1);
    problem.require_shapes();
}

void check_frames_left(const Problem& problem, const SolveOptions& solve) {
    try {
        check_frames(problem, solve);
    } catch (const BadInput& error) {
        throw BadInput(text("the source is cut to the length of the character's clip, and then ", error.what()));
    }
}

} // namespace

Brief::Brief(const Problem& given, const SolveOptions& solve_options, KeyOptions key_options)
    : solve(solve_options), keys(std::move(key_options)), given_(given) {
    refuse_contradictions(given, solve, keys);
    check_frames(given, solve);
    if (given.rig) take_rig();
    if (given.start) take_start();
    if (changed_) check_frames_left(*changed_, solve);
    if (!given.shapes.empty()) {
        solve.of_shapes = true;
        solve.rest = RestMode::keep;
        if (!given.start) solve.rest_frame = 0;
    }
}

void Brief::take_rig() {
    Problem& problem = changed_.emplace(given_);
    const RigMotion& motion = rig.emplace(problem);
    for (size_t c = 0; c < problem.clips.size(); ++c)
        problem.clips[c].name = motion.model().clips[motion.clips()[c]].name;
    match_lengths(problem, motion.model(), motion.clips(), notes);
}

void Brief::take_start() {
    Problem& problem = changed_.emplace(given_);
    const Footing& given = footing.emplace(problem, notes);
    const std::vector<uint32_t>& clips = given.pairing().clips;
    for (size_t c = 0; c < clips.size(); ++c) problem.clips[c].name = given.model().clips[clips[c]].name;
    if (given.locked() > 0) match_lengths(problem, given.model(), clips, notes);
    if (!given.pairing().meshes.empty()) {
        problem.rest = given.rest();
        problem.rest_normals.clear();
    }

    solve.rest = RestMode::keep;
    if (!solve.bones_given && solve.max_gap_mm == 0) solve.bones = 0;
    const uint32_t locked = given.locked_influences();
    require(locked <= (solve.influences_given ? solve.influences : max_influences),
            "the weights that must stay (--keep, --onto, --lock-vertices) have ", locked,
            " bones on a vertex, which is over the limit (--influences, --engine)");
    if (!solve.influences_given)
        solve.influences = std::clamp(given.influences(), solve.influences, uint32_t(max_influences));
    if (!given.locked_weights_suit(solve.engine))
        notes.push_back(text("The weights that must stay were not solved for ", solve.engine.name,
                             ", which will round them: it will play a little otherwise than is measured here."));
    std::ranges::move(given.dependants(solve.influences), std::back_inserter(problem.targets));
}

} // namespace bw
