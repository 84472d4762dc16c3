#include "option_conflicts.hpp"

namespace bw::capi {
namespace {

constexpr auto excludes = Conflict::Kind::excludes, needs = Conflict::Kind::needs;

// ---- Motion to Bones ----

bool keeps_bones(const OptionValues& given) { return given.number("keep") == double(BW_KEEP_BONES); }
bool keeps_weights(const OptionValues& given) { return given.number("keep") == double(BW_KEEP_WEIGHTS); }
bool has_rest(const OptionValues& given, bw_rest rest) { return given.number("rest") == rest; }
bool limit_is_below(const OptionValues& given, const char* option) {
    return given.is_set("fail_above_mm") && given.number("fail_above_mm") < given.number(option);
}

constexpr Condition with_rig{"[a rig](rig)", "rig"}, with_start{"[a start](start)", "start"};
constexpr Condition with_pins{"[pins](pins)", "pins"}, with_shapes{"[shapes](shapes)", "shapes"};
constexpr Condition with_max_gap{"[a largest gap](max_gap_mm)", "max_gap_mm"}, with_loop{"[a loop](loop)", "loop"};
constexpr Condition with_tolerance{"[dropping keys](key_tolerance_mm)", "key_tolerance_mm"};
constexpr Condition with_out_fps{"[another frame rate](out_fps)", "out_fps"};
constexpr Condition with_locked_bones{"[locking bones](locked_bones)", "locked_bones"};
constexpr Condition with_locked_vertices{"[locking vertices](locked_vertices)", "locked_vertices"};
constexpr Condition with_rest_mesh{"[another rest pose](rest_mesh)", "rest_mesh"};
constexpr Condition with_kept_bones{.words = "[keeping the bones](keep=bones)", .holds = keeps_bones};
constexpr Condition with_kept_weights{.words = "[keeping the weights](keep=weights)", .holds = keeps_weights};
constexpr Condition with_only_kept_bones{.words = with_kept_bones.words, .holds = [](const OptionValues& given) {
                                             return keeps_bones(given) && given.number("bones") <= 0 &&
                                                    !given.is_set("max_gap_mm");
                                         }};
constexpr Condition with_solved_rest{.words = "[another rest pose](rest)",
                                     .holds = [](const OptionValues& given) { return has_rest(given, BW_REST_SOLVE); }};
constexpr Condition with_new_bones{.words = "[new bones](bones)",
                                   .holds = [](const OptionValues& given) { return given.number("bones") > 0; }};
constexpr Condition with_no_bones{.words = "asking for 0 [bones](bones)",
                                  .holds = [](const OptionValues& given) { return given.number("bones") == 0; }};
constexpr Condition with_later_rest_frame{
    .words = "[another rest pose](rest_frame)",
    .holds = [](const OptionValues& given) { return given.number("rest_frame") > 0; }};
constexpr Condition with_kept_frame{
    .words = "keeping a frame as [the rest pose](rest_frame)",
    .holds = [](const OptionValues& given) { return has_rest(given, BW_REST_KEEP) && given.is_set("rest_frame"); }};
constexpr Condition with_kept_rest_on_rig{
    .words = "keeping [the rest pose](rest) with [a rig](rig)",
    .holds = [](const OptionValues& given) { return has_rest(given, BW_REST_KEEP) && given.is_set("rig"); }};
constexpr Condition with_one_bone_and_no_rig{.words = "[a single bone](bones)", .holds = [](const OptionValues& given) {
                                                 return !given.is_set("rig") && given.is_set("bones") &&
                                                        given.number("bones") < 2;
                                             }};
constexpr Condition with_tolerance_as_large{
    .words = "as large [a key tolerance](key_tolerance_mm)",
    .holds = [](const OptionValues& given) { return given.number("key_tolerance_mm") >= given.number("max_gap_mm"); }};
constexpr Condition with_lower_limit_than_max_gap{
    .words = "a lower [limit on the worst gap](fail_above_mm)",
    .holds = [](const OptionValues& given) { return limit_is_below(given, "max_gap_mm"); }};
constexpr Condition with_lower_limit_than_tolerance{
    .words = with_lower_limit_than_max_gap.words,
    .holds = [](const OptionValues& given) { return limit_is_below(given, "key_tolerance_mm"); }};
constexpr Condition with_colliders{"[giving colliders](colliders)", "colliders"};
constexpr Condition with_others_at_rest{
    .words = "[leaving the other clips at rest](other_clips=rest)",
    .holds = [](const OptionValues& given) { return given.number("other_clips") == double(BW_OTHER_CLIPS_REST); }};

constexpr Condition with_loop_clips{"[clips to loop](loop_clips)", "loop_clips"};
constexpr Condition with_found_loop{"[finding a loop](find_loop_seconds)", "find_loop_seconds"};
constexpr Condition with_blend_length{"[a blend's length](loop_seconds)", "loop_seconds"};
constexpr Condition with_some_loop{.words = with_loop.words, .holds = [](const OptionValues& given) {
                                       return given.is_set("loop") || given.is_set("loop_clips");
                                   }};
constexpr Condition with_detail_keys{"[detail keys](detail_keys)", "detail_keys"};
constexpr Condition with_bone_scale{"[bones that scale](bone_scale)", "bone_scale"};
constexpr Condition with_roblox{.words = "[Roblox](engine=roblox)", .holds = [](const OptionValues& given) {
                                    return given.number("engine") == double(BW_ENGINE_ROBLOX);
                                }};

bool has_skeleton(const OptionValues& given, bw_skeleton skeleton) { return given.number("skeleton") == skeleton; }

constexpr Condition with_springs{"[springs](springs)", "springs"};
constexpr Condition with_chains{.words = "[chains](skeleton=chains)", .holds = [](const OptionValues& given) {
                                    return has_skeleton(given, BW_SKELETON_CHAINS);
                                }};
constexpr Condition with_free_bones{.words = "[free bones](skeleton=free)", .holds = [](const OptionValues& given) {
                                        return has_skeleton(given, BW_SKELETON_FREE);
                                    }};

constexpr Conflict bake_conflicts[] = {
    {{"[keeping bones or weights](keep)", "keep"}, needs, with_start, ""},
    {with_locked_bones, needs, with_start, ""},
    {with_locked_vertices, needs, with_start, ""},
    {{"[naming the rig's bones](rig_bones)", "rig_bones"}, needs, with_rig, ""},
    {{"[a choice for the other clips](other_clips)", "other_clips"}, needs, with_rig, ""},
    {with_colliders, needs, with_rig, ""},
    {with_colliders, excludes, with_others_at_rest, "only a driver uses them, and none is fitted"},
    {with_start, excludes, with_rig, "a start brings its own skeleton"},
    {with_start, excludes, with_solved_rest, "its mesh stays as it was bound"},
    {with_start, excludes, {"[another rest pose](rest_frame)", "rest_frame"}, "its mesh stays as it was bound"},
    {with_start, excludes, with_rest_mesh, "its mesh stays as it was bound", CheckedBy::hosts},
    {with_start, excludes, {"[merging the meshes](merge)", "merge"}, "its meshes stay as they are", CheckedBy::hosts},
    {with_start, excludes, with_pins, "lock those vertices instead"},
    {with_kept_weights, excludes, with_new_bones, "a new bone would carry nothing"},
    {with_kept_weights, excludes, with_max_gap, "a new bone would carry nothing"},
    {with_kept_weights, excludes, with_locked_vertices, "all are locked already"},
    {with_kept_bones, excludes, with_locked_bones, "all are locked already"},
    {with_only_kept_bones, excludes, with_loop, "their keys stay as they are"},
    {with_only_kept_bones, excludes, with_loop_clips, "their keys stay as they are"},
    {with_only_kept_bones, excludes, with_bone_scale, "their keys stay as they are"},
    {with_only_kept_bones, excludes, with_tolerance, "their keys stay as they are"},
    {with_only_kept_bones, excludes, with_out_fps, "their keys stay as they are"},
    {with_shapes, excludes, with_loop, "each frame is a shape of its own"},
    {with_shapes, excludes, with_loop_clips, "each frame is a shape of its own"},
    {with_shapes, excludes, with_found_loop, "each frame is a shape of its own"},
    {with_shapes, excludes, with_detail_keys, "keep those shapes as they are instead"},
    {with_shapes, excludes, with_tolerance, "each frame is a shape of its own"},
    {with_shapes, excludes, {"[skipping frames](every)", "every"}, "each frame is a shape of its own"},
    {with_shapes, excludes, with_out_fps, "each frame is a shape of its own"},
    {with_shapes, excludes, {"[a run-up](clip_start)", "clip_start"}, "they are the whole of one source"},
    {with_shapes, excludes, with_solved_rest, "the neutral is the rest pose"},
    {with_shapes, excludes, with_later_rest_frame, "the neutral is the rest pose"},
    {with_shapes, excludes, with_rest_mesh, "the neutral is the rest pose", CheckedBy::hosts},
    {with_shapes, excludes, with_rig, "they are no clip of the rig's"},
    {with_pins, excludes, with_one_bone_and_no_rig, "they need one of their own"},
    {with_max_gap, excludes, with_tolerance_as_large, "dropped keys may take only a part of it"},
    {with_max_gap, excludes, with_lower_limit_than_max_gap, "the bake would stop adding bones before it met the limit"},
    {with_tolerance, excludes, with_lower_limit_than_tolerance, "the dropped keys alone may exceed the limit"},
    {with_blend_length, excludes, with_found_loop, "a found loop blends over its whole length"},
    {with_blend_length, needs, with_some_loop, ""},
    {with_found_loop, excludes, with_rig, "the character's motion sets each clip's length"},
    {with_found_loop, excludes, with_kept_bones, "their motion sets each clip's length"},
    {with_found_loop, excludes, with_locked_bones, "their motion sets each clip's length"},
    {with_detail_keys, excludes, with_start, "its mesh keeps the shape keys that it has"},
    {{"[positive amounts](positive_amounts)", "positive_amounts"}, needs, with_detail_keys, ""},
    {with_detail_keys, excludes, with_roblox, "it plays no morph targets"},
    {with_bone_scale, excludes, with_roblox, "it needs every bone's scale to be 1"},
    {with_start,
     excludes,
     {"[a kind of skeleton](skeleton)", "skeleton"},
     "it brings its own, and its chains stay chains"},
    {with_chains, excludes, with_bone_scale, "a chain's bones only rotate"},
    {with_chains, excludes, with_shapes, "a face does not hang from anything"},
    {with_chains, excludes, with_one_bone_and_no_rig, "they need another to hang from"},
    {with_springs, excludes, with_start, "they are fitted with new chains on a rig"},
    {with_springs, needs, with_rig, "they swing from a character's bones"},
    {with_springs, excludes, with_free_bones, "springs are chains"},
    {with_springs, excludes, with_bone_scale, "a chain's bones only rotate"},
    {with_springs, excludes, with_max_gap, "more bones do not bring springs closer"},
    {with_springs, excludes, with_detail_keys, "an engine's springs cannot set them"},
    {with_springs, excludes, with_others_at_rest, "springs move in every clip"},
    {with_no_bones, needs, with_start, "without one, bones must be at least 1"},
    {with_kept_frame, excludes, with_rig,
     "the mesh is bound in the rig's own rest pose; give a mesh in that pose, or let it be solved"},
    {with_kept_rest_on_rig,
     needs,
     {"a mesh in the rig's rest pose", "rest_mesh"},
     "a frame cannot be kept, so give such a mesh, or let it be solved",
     CheckedBy::jobs}};

// ---- Engine Budget ----

bool has_deformer(const OptionValues& given, bw_deformer deformer) { return given.number("deformer") == deformer; }

constexpr Condition with_smoothing{"[smoothing](smoothing)", "smoothing"};
constexpr Condition with_smoothing_type{"[a type of smoothing](smoothing_type)", "smoothing_type"};
constexpr Condition with_delta_mush{
    .words = "Delta Mush as [the deformer](deformer)",
    .holds = [](const OptionValues& given) { return has_deformer(given, BW_DEFORMER_DELTA_MUSH); }};

constexpr Conflict budget_conflicts[] = {
    {{"[a target](target)", "target"}, excludes, {"[a deformer](deformer)", "deformer"}, "give one of them"},
    {with_smoothing, needs, with_delta_mush, ""},
    {with_smoothing_type, needs, with_delta_mush, ""}};

// ---- Correctives ----

constexpr Condition with_dual_quaternion_deformer{
    .words = "the same as [the deformer](deformer)",
    .holds = [](const OptionValues& given) { return has_deformer(given, BW_DEFORMER_DUAL_QUATERNION); }};

constexpr Condition with_target{"[a target](target)", "target"};
constexpr Condition with_paired_target{with_target.words, "target_kind"};
constexpr Condition with_sculpts{.words = "[sculpts](target_kind=sculpts)", .holds = [](const OptionValues& given) {
                                     return given.number("target_kind") == double(BW_TARGET_KIND_SCULPTS);
                                 }};

constexpr Conflict correct_conflicts[] = {
    {{"dual quaternions as [the skinning](skinning)", "skinning"},
     excludes,
     with_dual_quaternion_deformer,
     "that leaves nothing to correct"},
    {with_smoothing, needs, with_delta_mush, "", CheckedBy::hosts},
    {with_smoothing_type, needs, with_delta_mush, "", CheckedBy::hosts},
    {with_roblox, excludes, {"correctives", "engine"}, "it plays no morph targets"},
    {{"[a kind of target](target_kind)", "target_kind"}, needs, with_target, ""},
    {with_paired_target, excludes, {"[a deformer](deformer)", "deformer"}, "give one of them"},
    {with_paired_target, excludes, with_smoothing, "only Delta Mush smooths"},
    {with_paired_target, excludes, with_smoothing_type, "only Delta Mush smooths"},
    {with_paired_target, excludes, {"[mixed poses](mixed_poses)", "mixed_poses"}, "it has no frames for them"},
    {with_paired_target, excludes, {"[naming clips](clips)", "clips"}, "its own clips name them", CheckedBy::jobs},
    {with_sculpts, excludes, {"[skipping frames](every)", "every"}, "each frame is a sculpt of its own"},
    {with_sculpts, excludes, {"[an angle between samples](sample_every)", "sample_every"}, "the poses set the angles"}};

} // namespace

std::span<const Conflict> conflicts_of(bw_tool tool) {
    switch (tool) {
    case BW_TOOL_BAKE: return bake_conflicts;
    case BW_TOOL_BUDGET: return budget_conflicts;
    case BW_TOOL_CORRECT: return correct_conflicts;
    default: return {};
    }
}

} // namespace bw::capi
