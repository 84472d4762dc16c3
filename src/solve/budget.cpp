#include "solve/budget.hpp"

#include "core/stopwatch.hpp"
#include "rig/exercise.hpp"
#include "solve/film.hpp"
#include "solve/memory.hpp"
#include "solve/refit.hpp"
#include "solve/survey.hpp"

namespace bw {
namespace {

constexpr size_t exercise_poses = 150;
constexpr double exercise_degrees = 30;

/// The gaps count as hardly changed above this share of Limit Total's.
constexpr double little_gain = 0.95;

/// The character's clips as a vertex animation, played when its frames are asked for.
Problem own_motion(const Model& model, const BudgetOptions& options, std::vector<uint32_t>& clips, Threads& threads) {
    clips = find_clips(model, options.clips, "the character");
    Problem problem;
    problem.faces = std::make_shared<Lists>();
    for (const Mesh& mesh : model.meshes) problem.vertices += mesh.positions.size();
    for (const uint32_t index : clips) {
        const Clip& clip = model.clips[index];
        SourceClip& source = problem.clips.emplace_back(
            SourceClip{clip.name, options.fps, std::vector<Frame>(frame_count(clip, options.fps))});
        double number = 0;
        for (Frame& frame : source.frames)
            frame.fetch = [&model, &clip, &threads, seconds = number++ / options.fps](Vec3f* out) {
                const ModelPose pose = pose_at(model, &clip, seconds);
                for (size_t mesh = 0; mesh < model.meshes.size(); out += model.meshes[mesh++].positions.size()) {
                    const PosedMesh posed(model, mesh, pose);
                    threads.each(posed.size(), 1024,
                                 [&](size_t vertex) { out[vertex] = as<float>(posed[vertex].position); });
                }
            };
    }
    return problem;
}

std::vector<ModelPose> clip_poses(const Model& model, const Problem& motion, std::span<const uint32_t> clips) {
    std::vector<ModelPose> poses;
    for (size_t c = 0; c < clips.size(); ++c)
        for (size_t frame = 0; frame < motion.clips[c].frames.size(); ++frame)
            poses.push_back(pose_at(model, &model.clips[clips[c]], double(frame) / motion.clips[c].fps));
    return poses;
}

/// Limit Total + Normalize. Refuses bones whose removal would leave vertices with none.
Skin limit_total(const Model& model, const Mesh& mesh, const Kinship& kinship, size_t influences) {
    Skin skin(mesh.skin.size(), influences);
    std::vector<std::string> stranded;
    size_t vertices = 0;
    for (size_t vertex = 0; vertex < skin.size(); ++vertex) {
        const std::vector<Influence> limited = kinship.limit_total(mesh.skin[vertex], influences);
        std::ranges::copy(limited, skin[vertex].begin());
        if (!limited.empty()) continue;
        ++vertices;
        const std::string& name = model.nodes[mesh.joints[mesh.skin[vertex][0].bone]].name;
        if (std::ranges::find(stranded, name) == stranded.end()) stranded.push_back(name);
    }
    require(vertices == 0, vertices, " vertices of \"", mesh.name,
            "\" have no kept parent or child to go to without these bones: ", listed(stranded));
    return skin;
}

void note_gain(Report& report, const Gaps& baseline, size_t over_limit, uint32_t influences) {
    const Gaps& gaps = report.gaps;
    if (over_limit == 0) report.notes.push_back(text("The skin already fits in ", influences, " bones per vertex."));
    else if (gaps.worst_mm >= little_gain * baseline.worst_mm && gaps.rms_mm >= little_gain * baseline.rms_mm)
        report.notes.emplace_back("There is little to gain here over Limit Total.");
}

} // namespace

Solved budget(const Model& character, const Problem* target, const BudgetOptions& options, bool with_report,
              const Machine& machine, const Progress& progress) {
    const Stopwatch stopwatch;
    std::vector<std::string> notes;
    const std::vector<uint8_t> removed = bones_named_like(character, options.remove_bones, notes);
    const std::vector<uint8_t> deforming = used_nodes(character, skinned_meshes(character));
    std::vector<uint8_t> kept(deforming.size());
    std::ranges::transform(deforming, removed, kept.begin(), std::greater());

    Model original = character;
    if (original.clips.empty() && target == nullptr && options.clips.empty())
        original.clips.push_back(range_of_motion(original, deforming, exercise_degrees, options.fps, notes));

    Pairing pairing{first_indices(original.meshes.size()), {}};
    const Problem motion = target != nullptr ? *target : own_motion(original, options, pairing.clips, machine.threads);
    motion.require_frames();
    if (target != nullptr) pairing = Pairing::find(motion, original);
    const MemoryPlan memory =
        plan_budget(JobSize::of(motion), original, target != nullptr, machine.threads.count(), machine.memory_limit);
    memory.require_fit();
    Frames frames(motion.frames(), motion.vertices, memory.frames_held);
    std::vector<const Vec3f*> targets;
    if (target != nullptr) {
        survey_frames(motion, frames, {}, machine.threads, progress.part(0, 0.05, "Reading"));
        frames.for_each_group(
            [&](const FrameGroup& all) { targets.assign(all.positions.begin(), all.positions.end()); });
    }

    std::vector<ModelPose> poses = clip_poses(original, motion, pairing.clips);
    const std::vector<ModelPose> exercise =
        random_poses(original, poses, deforming, exercise_poses, exercise_degrees, 1);
    poses.insert(poses.end(), exercise.begin(), exercise.end());

    Model fitted = original, limited = original;
    size_t over_limit = 0, improved = 0, done = 0;
    for (const uint32_t index : pairing.meshes) {
        const Mesh& mesh = original.meshes[index];
        const Progress part = progress.part(0.05, 0.5, "Fitting")
                                  .part(double(done) / double(motion.vertices),
                                        double(done + mesh.skin.size()) / double(motion.vertices));
        if (mesh.skinned) {
            const Kinship kinship(original, mesh, kept);
            limited.meshes[index].skin = limit_total(original, mesh, kinship, options.influences);
            Refit result =
                refit({original, index, kinship, options.influences, options.engine, poses, frames.size(), targets},
                      machine.threads, part);
            fitted.meshes[index].skin = std::move(result.skin);
            over_limit += result.over_limit;
            improved += result.improved;
        }
        done += mesh.skin.size();
        for (const Vec3f*& frame : targets) frame += mesh.skin.size();
    }
    const double seconds = stopwatch.seconds() - frames.fetch_seconds();

    std::optional<Report> report;
    if (with_report) {
        const Progress measuring = progress.part(0.5, 1, "Measuring");
        Gaps baseline = measure(motion, frames, limited, pairing, false, machine.threads, measuring.part(0, 0.5)).gaps;
        report = measure(motion, frames, fitted, pairing, false, machine.threads, measuring.part(0.5, 1));
        report->tool = "budget";
        report->notes = std::move(notes);
        if (target == nullptr) note_gain(*report, baseline, over_limit, options.influences);
        report->solve = {"limit total", std::move(baseline), options.engine.name,
                         "cpu",         machine.simd,        machine.threads.count(),
                         seconds};
        report->preview =
            preview_of(motion, frames, {&fitted, &limited}, pairing, *report, machine.preview_bytes, progress);
        report->budget = {over_limit, improved, {}};
        for (size_t node = 0; node < removed.size(); ++node)
            if (removed[node] != 0) report->budget->removed_bones.push_back(original.nodes[node].name);
    }
    fitted.clips.resize(character.clips.size());
    return {std::move(fitted), std::move(report)};
}

} // namespace bw
