// Every option of every tool. Validation, the defaults functions, the program's flags, Python's keywords and the
// extension's properties all come from here.
//
// To add one: put a field at the end of its struct in bonewright.h, and one in the tool's own struct; add a row that
// names both; put any conflicts in option_conflicts.cpp; and use it.
#include "option_table.hpp"

#include <algorithm>

namespace bw::capi {
namespace {

constexpr double most_mm = 1e9;

constexpr std::array<const char*, engines.size()> engine_words = [] {
    std::array<const char*, engines.size()> words{};
    std::ranges::transform(engines, words.begin(), &Engine::name);
    return words;
}();

// Each in the order of its enum in bonewright.h.
constexpr std::array quality_words{"fast", "normal", "best"};
constexpr std::array rest_words{"auto", "solve", "keep"};
constexpr std::array bone_scale_words{"none", "uniform", "axes"};
constexpr std::array skeleton_words{"auto", "free", "chains"};
constexpr std::array other_clips_words{"follow", "driven", "rest"};
constexpr std::array keep_words{"nothing", "bones", "weights"};
constexpr std::array deformer_words{"none", "delta_mush", "dual_quaternion"};
constexpr std::array smoothing_words{"simple", "length_weight"};
constexpr std::array twist_axis_words{"auto", "y"};
constexpr std::array amounts_words{"keyed", "driven"};
constexpr std::array skinning_words{"linear", "dual_quaternion"};
constexpr std::array target_kind_words{"poses", "clips", "sculpts"};
constexpr std::array device_words{"auto", "cpu", "cuda"};

// ---- Rows that several tools have ----

template <class Struct> constexpr OptionRow influences_row(const char* default_help = "the engine's, or 4") {
    return {.name = "influences",
            .type = BW_OPTION_INTEGER,
            .field = field<&Struct::influences>(),
            .least = 1,
            .most = max_influences,
            .default_help = default_help,
            .section = "Engine",
            .help = "The most bones that one vertex may follow"};
}

template <class Struct>
constexpr OptionRow
engine_row(const char* help = "Solve within this engine's bones per vertex, and round the weights as it stores them") {
    return {.name = "engine",
            .type = BW_OPTION_CHOICE,
            .field = field<&Struct::engine>(),
            .choices = engine_words,
            .default_help = "custom",
            .section = "Engine",
            .help = help};
}

template <class Struct, class Options>
constexpr OptionRow clips_row{.name = "clips",
                              .type = BW_OPTION_NAMES,
                              .field = names_field<&Struct::clips, &Struct::clip_count, &Options::clips>(),
                              .default_help = "all",
                              .section = "Poses",
                              .help = "The clips to fit on"};

template <class Struct, class Options>
constexpr OptionRow fps_row{.name = "fps",
                            .type = BW_OPTION_NUMBER,
                            .field = field<&Struct::fps, &Options::fps>(),
                            .least = 1,
                            .most = 1000,
                            .default_number = 30,
                            .default_help = "30",
                            .section = "Poses",
                            .words = "the frame rate",
                            .help = "The frame rate at which the clips are sampled"};

template <class Struct>
constexpr OptionRow unit_row{.name = "metres_per_unit",
                             .type = BW_OPTION_NUMBER,
                             .field = field<&Struct::metres_per_unit>(),
                             .least = 1e-6,
                             .most = 1e6,
                             .default_number = 1,
                             .default_help = "1",
                             .section = "Poses",
                             .help = "The length of the character's unit, so that gaps are in true millimetres"};

template <class Struct> constexpr OptionRow smoothing_row(const char* default_help = "20") {
    return {.name = "smoothing",
            .type = BW_OPTION_INTEGER,
            .field = field<&Struct::smoothing>(),
            .least = 1,
            .most = most_smoothing,
            .default_number = 20,
            .default_help = default_help,
            .section = "Deformation",
            .help = "Delta Mush's iterations of smoothing; auto suits them to the mesh",
            .automatic = field<&Struct::auto_smoothing>()};
}

template <class Struct>
constexpr OptionRow smoothing_type_row{
    .name = "smoothing_type",
    .type = BW_OPTION_CHOICE,
    .field = field<&Struct::smoothing_type>(),
    .choices = smoothing_words,
    .default_help = "simple",
    .section = "Deformation",
    .help = "How Delta Mush weights a vertex's neighbours, as in Blender's Corrective Smooth"};

template <auto member> constexpr OptionRow input_row(const char* name, const char* help) {
    return {.name = name,
            .type = BW_OPTION_SWITCH,
            .field = field<member>(),
            .default_help = "off",
            .section = "Inputs",
            .help = help};
}

constexpr OptionRow target_row = input_row<&Inputs::target>("target", "There are frames of your own to fit");

// ---- Motion to Bones ----

constexpr OptionRow bake_rows[] = {
    {.name = "bones",
     .type = BW_OPTION_INTEGER,
     .field = field<&bw_solve_options::bones>(),
     .most = 4096,
     .default_number = -1,
     .default_help = "16; with a largest gap, 256; with a start, 0",
     .section = "Solver",
     .help = "The most new bones, not counting the root"},
    influences_row<bw_solve_options>(),
    engine_row<bw_solve_options>(),
    {.name = "quality",
     .type = BW_OPTION_CHOICE,
     .field = field<&bw_solve_options::quality, &SolveOptions::quality>(),
     .choices = quality_words,
     .default_number = BW_QUALITY_NORMAL,
     .default_help = "normal",
     .section = "Solver",
     .help = "How long the solver looks for a closer fit"},
    {.name = "iterations",
     .type = BW_OPTION_INTEGER,
     .field = field<&bw_solve_options::iterations, &SolveOptions::iterations>(),
     .least = 1,
     .most = 10'000,
     .default_help = "until the gap stops shrinking",
     .section = "Solver",
     .help = "How often the solver alternates between the bones' motion and the weights"},
    {.name = "smoothness",
     .type = BW_OPTION_NUMBER,
     .field = field<&bw_solve_options::smoothness, &SolveOptions::smoothness>(),
     .most = 1000,
     .default_number = 1,
     .default_help = "1",
     .section = "Solver",
     .help = "How strongly a vertex's weights are pulled towards its neighbours'"},
    {.name = "rest",
     .type = BW_OPTION_CHOICE,
     .field = field<&bw_solve_options::rest, &SolveOptions::rest>(),
     .choices = rest_words,
     .default_help = "auto",
     .section = "Solver",
     .help = "Whether the bind mesh may move to fit closer (solve), or stays exactly as it is given (keep)"},
    {.name = "rest_frame",
     .type = BW_OPTION_INTEGER,
     .field = field<&bw_solve_options::rest_frame, &SolveOptions::rest_frame>(),
     .most = most_frames,
     .default_number = -1,
     .default_help = "the source's rest pose, or else its first frame",
     .section = "Solver",
     .words = "the rest frame",
     .help = "The frame of the first clip to take as the rest pose"},
    {.name = "max_gap_mm",
     .type = BW_OPTION_NUMBER,
     .field = field<&bw_solve_options::max_gap_mm, &SolveOptions::max_gap_mm>(),
     .most = most_mm,
     .default_help = "off",
     .unit = "mm",
     .section = "Solver",
     .words = "the largest gap",
     .help = "Use the fewest bones that keep the worst gap within this"},
    {.name = "detail_keys",
     .type = BW_OPTION_INTEGER,
     .field = field<&bw_solve_options::detail_keys, &SolveOptions::detail_keys>(),
     .most = max_detail_keys,
     .default_help = "0",
     .section = "Solver",
     .words = "the number of detail keys",
     .help = "The most shape keys to add for what the bones miss, such as folds and their lighting"},
    {.name = "bone_scale",
     .type = BW_OPTION_CHOICE,
     .field = field<&bw_solve_options::bone_scale, &SolveOptions::bone_scale>(),
     .choices = bone_scale_words,
     .default_help = "none",
     .section = "Solver",
     .help = "Let the bones scale, uniformly or along their own axes, for what inflates, squashes or shrinks away"},
    {.name = "skeleton",
     .type = BW_OPTION_CHOICE,
     .field = field<&bw_solve_options::skeleton, &SolveOptions::skeleton>(),
     .choices = skeleton_words,
     .default_help = "auto",
     .section = "Solver",
     .help = "Make free bones, or chains of connected bones that hang from where the mesh is pinned or carried. "
             "Auto is free, unless there are springs"},
    {.name = "springs",
     .type = BW_OPTION_SWITCH,
     .field = field<&bw_solve_options::springs, &SolveOptions::springs>(),
     .default_help = "off",
     .section = "Solver",
     .help = "Make chains, and fit them as VRM spring bones that an engine's own physics plays"},

    {.name = "prefix",
     .type = BW_OPTION_TEXT,
     .field = field<&bw_key_options::prefix, &KeyframeOptions::prefix>(),
     .default_text = "Bone",
     .default_help = "Bone",
     .section = "Keyframes",
     .words = "the prefix of the bones' names",
     .help = "What the new bones' names begin with"},
    {.name = "every",
     .type = BW_OPTION_INTEGER,
     .field = field<&bw_key_options::every, &KeyframeOptions::every>(),
     .least = 1,
     .most = most_frames,
     .default_number = 1,
     .default_help = "1",
     .section = "Keyframes",
     .help = "Put a keyframe on every Nth frame of each clip, and on its last"},
    {.name = "out_fps",
     .type = BW_OPTION_NUMBER,
     .field = field<&bw_key_options::fps, &KeyframeOptions::fps>(),
     .most = 1000,
     .default_help = "the source's",
     .section = "Keyframes",
     .words = "the keys' frame rate",
     .help = "Resample the keyframes at this frame rate"},
    {.name = "key_tolerance_mm",
     .type = BW_OPTION_NUMBER,
     .field = field<&bw_key_options::tolerance_mm, &KeyframeOptions::tolerance_mm>(),
     .most = most_mm,
     .default_help = "off",
     .unit = "mm",
     .section = "Keyframes",
     .words = "the key tolerance",
     .help = "Remove keyframes as long as no vertex moves by more than this"},
    {.name = "positive_amounts",
     .type = BW_OPTION_SWITCH,
     .field = field<&bw_key_options::positive_amounts, &KeyframeOptions::positive_amounts>(),
     .default_help = "off",
     .section = "Keyframes",
     .help = "Give each detail key an opposite one, so that no amount is negative, as gltfpack needs"},
    {.name = "loop",
     .type = BW_OPTION_SWITCH,
     .field = field<&bw_key_options::loop, &KeyframeOptions::loop>(),
     .default_help = "off",
     .section = "Keyframes",
     .help = "Blend the end of each clip into its beginning"},
    {.name = "loop_seconds",
     .type = BW_OPTION_NUMBER,
     .field = field<&bw_key_options::loop_seconds, &KeyframeOptions::loop_seconds>(),
     .most = 1e6,
     .default_help = "half the clip, up to 0.5",
     .unit = "seconds",
     .section = "Keyframes",
     .words = "the loop's blend",
     .help = "How long before the end the loop begins to blend"},
    {.name = "loop_clips",
     .type = BW_OPTION_NAMES,
     .field =
         names_field<&bw_key_options::loop_clips, &bw_key_options::loop_clip_count, &KeyframeOptions::loop_clips>(),
     .default_help = "none, or with a loop all",
     .section = "Keyframes",
     .help = "Loop only these clips; auto stands for those in which the character itself loops"},
    {.name = "find_loop_seconds",
     .type = BW_OPTION_NUMBER,
     .field = field<&bw_key_options::find_loop_seconds, &KeyframeOptions::find_loop_seconds>(),
     .most = 1e6,
     .default_help = "off",
     .unit = "seconds",
     .section = "Keyframes",
     .words = "the length of the loop to find",
     .help = "Keep only the stretch of at least this length that loops best, and loop it"},
    {.name = "other_clips",
     .type = BW_OPTION_CHOICE,
     .field = field<&bw_key_options::other_clips, &KeyframeOptions::other_clips>(),
     .choices = other_clips_words,
     .default_help = "follow",
     .section = "On a character",
     .help = "In a rig's clips that were not simulated, the new bones are keyed by a fitted driver (follow), are left "
             "to it at run time (driven), or hold still (rest)"},

    input_row<&Inputs::rig>("rig", "There is a character to add the bones and the mesh to"),
    input_row<&Inputs::rig_bones>("rig_bones", "The rig's bones that the mesh may follow are named"),
    input_row<&Inputs::colliders>("colliders", "The capsules that the garment stays outside of are given"),
    input_row<&Inputs::start>("start", "There are bones, and perhaps weights and motion, to go on from"),
    {.name = "keep",
     .type = BW_OPTION_CHOICE,
     .field = field<&Inputs::keep>(),
     .choices = keep_words,
     .default_help = "nothing",
     .section = "Inputs",
     .help = "What stays as the start has it, so that only the other is solved"},
    input_row<&Inputs::locked_bones>("locked_bones", "Some of the start's bones keep their motion"),
    input_row<&Inputs::locked_vertices>("locked_vertices", "Some vertices keep the start's weights"),
    input_row<&Inputs::pins>("pins", "Some vertices must follow exactly"),
    input_row<&Inputs::importance>("importance", "Some vertices count for more than others"),
    input_row<&Inputs::targets>("targets", "There are other meshes to skin to the same bones"),
    input_row<&Inputs::merge>("merge", "The meshes that the source is made of are written as one"),
    input_row<&Inputs::shapes>("shapes", "The frames are a neutral face and its shape keys"),
    input_row<&Inputs::rest_mesh>("rest_mesh", "A mesh is named as the bind pose"),
    input_row<&Inputs::clip_start>("clip_start", "The source begins with a run-up, which is skipped")};

// ---- Engine Budget ----

constexpr OptionRow budget_rows[] = {
    influences_row<bw_budget_options>(),
    engine_row<bw_budget_options>(),
    {.name = "remove_bones",
     .type = BW_OPTION_NAMES,
     .field = names_field<&bw_budget_options::remove_bones, &bw_budget_options::remove_count,
                          &BudgetOptions::remove_bones>(),
     .default_help = "none",
     .section = "Bones",
     .help = "Take the weights off the bones with any of these in their names"},
    {.name = "helper_bones",
     .type = BW_OPTION_INTEGER,
     .field = field<&bw_budget_options::helper_bones, &BudgetOptions::helper_bones>(),
     .most = 256,
     .default_help = "0",
     .section = "Bones",
     .words = "the number of helper bones",
     .help = "The most helper bones to add where they close the gap. They are keyed in every clip"},
    clips_row<bw_budget_options, BudgetOptions>,
    fps_row<bw_budget_options, BudgetOptions>,
    unit_row<bw_budget_options>,
    {.name = "deformer",
     .type = BW_OPTION_CHOICE,
     .field = field<&bw_budget_options::deformer>(),
     .choices = deformer_words,
     .default_help = "none",
     .section = "Deformation",
     .help = "A deformation to match in place of the character's own skin"},
    smoothing_row<bw_budget_options>(),
    smoothing_type_row<bw_budget_options>,
    target_row};

// ---- Correctives ----

constexpr OptionRow correct_rows[] = {
    engine_row<bw_correct_options>(
        "Solve for the skin as this engine stores it, and choose the smoothing and the number of shape keys"),
    influences_row<bw_correct_options>("the engine's, or all"),
    {.name = "max_keys",
     .type = BW_OPTION_INTEGER,
     .field = field<&bw_correct_options::max_keys, &CorrectOptions::max_keys>(),
     .least = 1,
     .most = UINT32_MAX,
     .default_help = "all; with an engine, auto",
     .section = "Shape keys",
     .help = "Keep only this many shape keys, those that help most; auto stops where more gain little",
     .automatic = field<&bw_correct_options::auto_max_keys>()},
    {.name = "skip_joints",
     .type = BW_OPTION_NAMES,
     .field =
         names_field<&bw_correct_options::skip_joints, &bw_correct_options::skip_count, &CorrectOptions::skip_joints>(),
     .default_help = "none",
     .section = "Shape keys",
     .help = "The whole names of bones that get no shape keys"},
    {.name = "skip_meshes",
     .type = BW_OPTION_NAMES,
     .field = names_field<&bw_correct_options::skip_meshes, &bw_correct_options::skip_mesh_count,
                          &CorrectOptions::skip_meshes>(),
     .default_help = "none",
     .section = "Shape keys",
     .help = "The whole names of meshes that no shape key moves"},
    {.name = "sample_every",
     .type = BW_OPTION_NUMBER,
     .field = field<&bw_correct_options::sample_every_deg, &CorrectOptions::sample_every_deg>(),
     .least = 5,
     .most = 90,
     .default_number = 30,
     .default_help = "30",
     .unit = "degrees",
     .section = "Shape keys",
     .words = "the angle between samples",
     .help = "The angle between two shape keys on one axis of a joint"},
    {.name = "skip_below_mm",
     .type = BW_OPTION_NUMBER,
     .field = field<&bw_correct_options::skip_below_mm, &CorrectOptions::skip_below_mm>(),
     .most = 1e6,
     .default_number = 0.1,
     .default_help = "0.1",
     .unit = "mm",
     .section = "Shape keys",
     .words = "the gap to skip below",
     .help = "A joint gets no shape keys if they would move nothing further than this"},
    {.name = "twist",
     .type = BW_OPTION_SWITCH,
     .field = field<&bw_correct_options::twist, &CorrectOptions::twist>(),
     .default_number = 1,
     .default_help = "on",
     .section = "Shape keys",
     .help = "Make shape keys for twist"},
    {.name = "twist_axis",
     .type = BW_OPTION_CHOICE,
     .field = field<&bw_correct_options::twist_axis, &CorrectOptions::twist_axis>(),
     .choices = twist_axis_words,
     .default_help = "auto",
     .section = "Shape keys",
     .help = "The axis that a bone twists about: along its length (auto), or its own Y"},
    {.name = "amounts",
     .type = BW_OPTION_CHOICE,
     .field = field<&bw_correct_options::amounts, &CorrectOptions::amounts>(),
     .choices = amounts_words,
     .default_help = "keyed",
     .section = "Shape keys",
     .help = "Whether the shape keys are animated in every clip, or left to a driver at run time"},
    clips_row<bw_correct_options, CorrectOptions>,
    {.name = "every",
     .type = BW_OPTION_INTEGER,
     .field = field<&bw_correct_options::every, &CorrectOptions::every>(),
     .least = 1,
     .most = most_frames,
     .default_number = 1,
     .default_help = "1",
     .section = "Poses",
     .help = "Fit on every Nth frame of each clip, and on its last"},
    {.name = "mixed_poses",
     .type = BW_OPTION_INTEGER,
     .field = field<&bw_correct_options::mixed_poses, &CorrectOptions::mixed_poses>(),
     .most = 100'000,
     .default_number = 300,
     .default_help = "300",
     .section = "Poses",
     .words = "the number of mixed poses",
     .help = "How many random poses, with every joint bent, are fitted beside the clips"},
    fps_row<bw_correct_options, CorrectOptions>,
    unit_row<bw_correct_options>,
    {.name = "skinning",
     .type = BW_OPTION_CHOICE,
     .field = field<&bw_correct_options::skinning>(),
     .choices = skinning_words,
     .default_help = "linear",
     .section = "Deformation",
     .help = "How the character will be skinned where it is played"},
    {.name = "deformer",
     .type = BW_OPTION_CHOICE,
     .field = field<&bw_correct_options::deformer>(),
     .least = BW_DEFORMER_DELTA_MUSH,
     .choices = std::span(deformer_words).subspan(BW_DEFORMER_DELTA_MUSH),
     .default_number = BW_DEFORMER_DELTA_MUSH,
     .default_help = "delta_mush",
     .section = "Deformation",
     .help = "The deformation that the shape keys are to match"},
    smoothing_row<bw_correct_options>("20; with an engine, auto"),
    smoothing_type_row<bw_correct_options>,
    {.name = "target_kind",
     .type = BW_OPTION_CHOICE,
     .field = field<&bw_correct_options::target_kind, &CorrectOptions::target_kind>(),
     .choices = target_kind_words,
     .default_help = "poses",
     .section = "Deformation",
     .help = "What a target's frames are: the listed poses, the character's clips, or sculpted poses"},
    target_row};

// ---- Every job ----

constexpr OptionRow run_rows[] = {
    {.name = "device",
     .type = BW_OPTION_CHOICE,
     .field = field<&bw_run_options::device>(),
     .choices = device_words,
     .default_help = "auto",
     .section = "Running",
     .help = "Where a bake or a measure runs"},
    {.name = "cuda_module",
     .type = BW_OPTION_TEXT,
     .field = field<&bw_run_options::cuda_module>(),
     .default_help = "the one beside the library",
     .section = "Running",
     .help = "The file of the CUDA backend"},
    {.name = "threads",
     .type = BW_OPTION_INTEGER,
     .field = field<&bw_run_options::threads>(),
     .least = 1,
     .most = 1024,
     .default_help = "all that the processor has",
     .section = "Running",
     .help = "How many threads to use. The result is the same with any number"},
    {.name = "simd",
     .type = BW_OPTION_TEXT,
     .field = field<&bw_run_options::simd>(),
     .default_help = "the best here",
     .section = "Running",
     .help = "The instruction set: avx512, avx2, sse4, sse2 or neon"},
    {.name = "max_memory",
     .type = BW_OPTION_INTEGER,
     .field = field<&bw_run_options::max_memory>(),
     .most = 0x1p64,
     .default_number = 3 * 0x1p30,
     .default_help = "3 GiB",
     .unit = "bytes",
     .section = "Running",
     .help = "The most memory to use. Above it the frames are streamed, or the job is refused"},
    {.name = "preview_bytes",
     .type = BW_OPTION_INTEGER,
     .field = field<&bw_run_options::preview_bytes>(),
     .least = 1 << 16,
     .most = 1 << 28,
     .default_help = "none",
     .unit = "bytes",
     .section = "Running",
     .words = "the preview's size in bytes",
     .help = "The most motion that the report keeps for its HTML page"},
    {.name = "fail_above_mm",
     .type = BW_OPTION_NUMBER,
     .field = field<&bw_run_options::fail_above_mm>(),
     .most = most_mm,
     .default_help = "off",
     .unit = "mm",
     .section = "Running",
     .words = "the limit on the worst gap",
     .help = "Still give the result, but report a failure, if its worst gap is larger than this"}};

constexpr bool all_complete(std::span<const OptionRow> rows) {
    return std::ranges::all_of(rows, &OptionRow::is_complete);
}
static_assert(all_complete(bake_rows) && all_complete(budget_rows) && all_complete(correct_rows) &&
                  all_complete(run_rows),
              "each row needs default_help, section and help, and a number needs its most");

} // namespace

std::span<const OptionRow> rows_of(bw_tool tool) {
    switch (tool) {
    case BW_TOOL_BAKE: return bake_rows;
    case BW_TOOL_BUDGET: return budget_rows;
    case BW_TOOL_CORRECT: return correct_rows;
    case BW_TOOL_RUN: return run_rows;
    default: refuse("index_out_of_range", "there is no tool {index}", tool);
    }
}

} // namespace bw::capi
