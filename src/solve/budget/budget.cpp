#include "solve/budget/budget.hpp"

#include "core/figures.hpp"
#include "core/stopwatch.hpp"
#include "cpu/dispatch.hpp"
#include "rig/exercise.hpp"
#include "solve/clip_frames.hpp"
#include "solve/helpers/grow.hpp"
#include "solve/helpers/keying.hpp"
#include "solve/measure/film.hpp"
#include "solve/memory.hpp"

namespace bw {
namespace {

constexpr size_t exercise_poses = 150;
constexpr double exercise_degrees = 30;

/// The gaps count as hardly changed above this share of Limit Total's.
constexpr double little_gain = 0.95;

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
    require(vertices == 0, "removed_bones_needed",
            "{vertices} vertices of \"{mesh}\" have no kept parent or child to go to without these bones: {bones}",
            vertices, mesh.name, listed(stranded));
    return skin;
}

/// `measure` takes a unit for a metre.
void rescale(Gaps& gaps, double unit_mm) {
    const double factor = unit_mm / mm_per_unit;
    for (double* figure : {&gaps.worst_mm, &gaps.typical_mm, &gaps.rms_mm}) *figure *= factor;
    for (std::vector<float>* list : {&gaps.frame_worst_mm, &gaps.frame_typical_mm, &gaps.vertex_worst_mm})
        for (float& gap : *list) gap *= float(factor);
}

class Budgeter {
public:
    Budgeter(const Model& character, const Problem* target, const BudgetOptions& options, const Machine& machine)
        : options_(options), machine_(machine), given_(target), original_(character),
          removed_(bones_named_like(character, options.remove_bones, notes_)),
          deforming_(used_nodes(character, skinned_meshes(character))) {
        require(options.helper_bones == 0 || !character.clips.empty(), "helper_bones_need_clips",
                "[helper bones](helper_bones) move only by their keys, and the character has no clip to key them in");
        if (character.clips.empty() && target == nullptr && options.clips.empty())
            original_.clips.push_back(range_of_motion(character, deforming_, exercise_degrees, options.fps, notes_));

        if (target != nullptr) target->require_frames();
        pairing_ = target != nullptr ? Pairing::find(*target, original_)
                                     : Pairing{first_indices(original_.meshes.size()),
                                               find_clips(original_, options.clips, "the character")};
        motion_ = target != nullptr ? *target : played_clips(original_, pairing_.clips, options.fps, machine.threads);
        frames_.emplace(motion_.frames(), motion_.vertices, plan_memory().frames_held);
        limit();
    }

    /// Finds the poses to fit on, and the target in them.
    void pose(const Progress& progress) {
        poses_ = poses_at_frames(motion_, original_, pairing_.clips);
        const std::vector<ModelPose> exercise =
            random_poses(original_, poses_, deforming_, exercise_poses, exercise_degrees, 1);
        poses_.insert(poses_.end(), exercise.begin(), exercise.end());

        if (given_ != nullptr) targets_ = hold_target(motion_, *frames_, machine_.threads, progress);
        if (!has_deformer()) return;
        targets_ = new_deformer(deformed_).in(poses_, progress);
        std::vector<Frame> frames(frames_->size());
        for (size_t frame = 0; frame < frames.size(); ++frame) frames[frame].positions = targets_[frame];
        frames_.emplace(std::move(frames), motion_.vertices, 0);
    }

    Model fit(const Progress& progress) {
        const RefitTask task{original_,       pairing_.meshes, kinships_, options_.influences,
                             options_.engine, frames_->size(), targets_};
        Model fitted = limited_;
        if (options_.helper_bones == 0) {
            fit_weights(task, fitted, progress.part(0, 1, "Fitting"));
            return fitted;
        }
        add_helpers(task, options_.helper_bones, fitted, poses_, machine_.threads,
                    progress.part(0, 0.7, "Adding bones"));
        fit_weights(task, fitted, progress.part(0.7, 0.9, "Fitting"));
        if (fitted.nodes.size() == original_.nodes.size()) return fitted;

        std::optional<DeformedFrames> deformed; // the fit's own frames are still to be measured against
        const HelperAim aim{given_, pairing_.clips, has_deformer() ? &new_deformer(deformed) : nullptr, options_.fps};
        key_helpers(task, aim, fitted, machine_.threads, progress.part(0.9, 1, "Keying"));
        return fitted;
    }

    Report report(const Model& fitted, const Progress& progress) {
        const double seconds = stopwatch_.seconds() - frames_->fetch_seconds();
        Threads& threads = machine_.threads;
        Gaps baseline = measure(motion_, *frames_, limited_, pairing_, false, threads, progress.part(0, 0.5)).gaps;
        Report report = measure(motion_, *frames_, fitted, pairing_, false, threads, progress.part(0.5, 1));
        for (Gaps* gaps : {&report.gaps, &baseline}) rescale(*gaps, options_.unit_mm);

        for (size_t node = 0; node < fitted.nodes.size(); ++node) {
            if (node >= removed_.size()) facts_.helper_bones.push_back(fitted.nodes[node].name);
            else if (removed_[node] != 0) facts_.removed_bones.push_back(fitted.nodes[node].name);
        }
        facts_.target = given_ != nullptr ? "given" : options_.deformer.name();
        note_gain(report.gaps, baseline);
        report.tool = "budget";
        report.notes = notes_;
        report.budget = facts_;
        report.solve = {"limit total", std::move(baseline), options_.engine.name, "cpu", machine_.simd, threads.count(),
                        seconds};
        report.preview = preview_of(motion_, *frames_, {&fitted, &limited_}, pairing_, report, machine_.preview_bytes,
                                    progress, options_.unit_mm);
        return report;
    }

private:
    [[nodiscard]] bool has_deformer() const { return options_.deformer.kind != Deformer::Kind::none; }

    DeformedFrames& new_deformer(std::optional<DeformedFrames>& place) const {
        return place.emplace(original_, options_.deformer, cpu::choose_kernels(machine_.simd), machine_.threads);
    }

    /// A deformer's frames are held whole, as a host's are.
    [[nodiscard]] MemoryPlan plan_memory() const {
        const JobSize size = JobSize::of(motion_);
        const unsigned threads = machine_.threads.count();
        MemoryPlan plan = plan_budget(size, original_, given_ != nullptr || has_deformer(), threads, UINT64_MAX);
        double more = helper_bytes(original_, options_.helper_bones, size.frames + exercise_poses);
        if (has_deformer())
            more += (options_.helper_bones > 0 ? 2 : 1) *
                    (double(exercise_poses * size.vertices * sizeof(Vec3f)) +
                     DeformedFrames::working_bytes(original_, cpu::choose_kernels(machine_.simd).lanes, threads));
        plan.bytes += uint64_t(more);
        refuse_if_over(plan, machine_.memory_limit, "fit on fewer clips");
        plan.require_fit();
        return plan;
    }

    void limit() {
        std::vector<uint8_t> kept(deforming_.size());
        std::ranges::transform(deforming_, removed_, kept.begin(), std::greater());
        for (const Mesh& mesh : original_.meshes) kinships_.emplace_back(original_, mesh, kept);
        limited_ = original_;
        for (const uint32_t mesh : pairing_.meshes)
            if (original_.meshes[mesh].skinned)
                limited_.meshes[mesh].skin =
                    limit_total(original_, original_.meshes[mesh], kinships_[mesh], options_.influences);
    }

    void fit_weights(const RefitTask& task, Model& fitted, const Progress& progress) {
        for (const uint32_t mesh : pairing_.meshes) {
            if (!original_.meshes[mesh].skinned) continue;
            const std::vector<uint32_t> vertices = first_indices(original_.meshes[mesh].positions.size());
            const auto first = double(task.first_vertex(mesh)), all = double(motion_.vertices);
            const Progress part = progress.part(first / all, (first + double(vertices.size())) / all);
            facts_.vertices_improved += refit(task, poses_, fitted, mesh, vertices, machine_.threads, part).improved;
            for (const uint32_t vertex : vertices) facts_.vertices_over_limit += size_t(task.over_limit(mesh, vertex));
        }
    }

    void note_gain(const Gaps& gaps, const Gaps& baseline) {
        if (const size_t added = facts_.helper_bones.size(); added < options_.helper_bones)
            notes_.push_back(
                added == 0
                    ? message("no_helper_bones", "No helper bone was added: none would close the gap.")
                    : message("unused_helper_bones",
                              "Only {bones} of the {cap} helper bones would close the gap; the others were not added.",
                              added, options_.helper_bones));
        if (given_ != nullptr) return;
        if (facts_.vertices_over_limit == 0 && !has_deformer())
            notes_.push_back(message("already_within_budget", "The skin already fits in {influences} bones per vertex.",
                                     options_.influences));
        else if (gaps.worst_mm >= little_gain * baseline.worst_mm && gaps.rms_mm >= little_gain * baseline.rms_mm)
            notes_.push_back(message("little_gain", "There is little to gain here over Limit Total."));
    }

    Stopwatch stopwatch_;
    const BudgetOptions& options_;
    const Machine& machine_;
    const Problem* given_;
    Notes notes_;
    Model original_; ///< with a range of motion, if it needs one
    Model limited_;  ///< by Limit Total
    std::vector<uint8_t> removed_, deforming_;
    std::vector<Kinship> kinships_;
    Pairing pairing_;
    Problem motion_;
    std::optional<Frames> frames_; ///< that the result is measured against
    std::optional<DeformedFrames> deformed_;
    std::vector<ModelPose> poses_;
    std::vector<const Vec3f*> targets_;
    BudgetFacts facts_;
};

} // namespace

Solved budget(const Model& character, const Problem* target, const BudgetOptions& options, bool with_report,
              const Machine& machine, const Progress& progress) {
    Budgeter budgeter(character, target, options, machine);
    const double fitted_at = options.helper_bones > 0 ? 0.85 : 0.55;
    budgeter.pose(progress.part(0, 0.1, target != nullptr ? "Reading" : "Posing"));
    Solved solved{budgeter.fit(progress.part(0.1, fitted_at)), {}};
    if (with_report) solved.report = budgeter.report(solved.model, progress.part(fitted_at, 1, "Measuring"));
    solved.model.clips.resize(character.clips.size());
    return solved;
}

} // namespace bw
