#include "solve/bake/brief.hpp"

#include <iterator>

#include "solve/bake/rig_check.hpp"

namespace bw {
namespace {

void check_frames(const Problem& problem, const SolveOptions& solve) {
    problem.require_frames();
    for (const SourceClip& clip : problem.clips)
        require(clip.name.empty() || std::ranges::count(problem.clips, clip.name, &SourceClip::name) == 1,
                "duplicate_clip", "there are two clips named \"{clip}\"; give each its own name", clip.name);
    const size_t first = problem.clips[0].start, frames = problem.clips[0].frames.size();
    const size_t rest_frame = solve.rest_frame.value_or(first);
    require(rest_frame >= first && rest_frame < first + frames, "rest_frame_out_of_range",
            "[the rest frame](rest_frame) is {frame}, but the source's frames are {first} to {last}", rest_frame, first,
            first + frames - 1);
    problem.require_shapes();
}

void check_frames_left(const Problem& problem, const SolveOptions& solve) {
    try {
        check_frames(problem, solve);
    } catch (const BadInput& error) {
        refuse(error.message().code, "the source is cut to the length of the character's clip, and then {}",
               error.message());
    }
}

} // namespace

Brief::Brief(const Problem& given, const SolveOptions& solve_options, KeyOptions key_options)
    : solve(solve_options), keys(std::move(key_options)), given_(given) {
    require(!given.rig || solve.rest != RestMode::keep || !given.rest.empty(), "conflicting_options",
            "a frame cannot be kept as [the rest pose](rest) with [a rig](rig), whose own rest pose the mesh is bound "
            "in; give a mesh in that pose, or let it be solved");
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
    require(locked <= (solve.influences_given ? solve.influences : max_influences), "locked_weights_over_limit",
            "the weights that are [kept](keep=weights) or [locked](locked_vertices) have {influences} bones on a "
            "vertex, which is over [the limit](influences)",
            locked);
    if (!solve.influences_given)
        solve.influences = std::clamp(given.influences(), solve.influences, uint32_t(max_influences));
    if (!given.locked_weights_suit(solve.engine))
        notes.push_back(message("locked_weights_rounded",
                                "The weights that must stay were not solved for {engine}, which will round them: it "
                                "will play a little otherwise than is measured here.",
                                solve.engine.name));
    std::ranges::move(given.dependants(solve.influences), std::back_inserter(problem.targets));
}

} // namespace bw
