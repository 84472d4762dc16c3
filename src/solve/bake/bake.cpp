#include "solve/bake/bake.hpp"

#include "core/stopwatch.hpp"
#include "solve/bake/attach.hpp"
#include "solve/bake/bake_facts.hpp"
#include "solve/bake/brief.hpp"
#include "solve/bake/face.hpp"
#include "solve/bake/graft.hpp"
#include "solve/bake/quick_method.hpp"
#include "solve/bake/rig_bones.hpp"
#include "solve/bake/rig_check.hpp"
#include "solve/bake/ship.hpp"
#include "solve/bake/targets.hpp"
#include "solve/decompose/schedule.hpp"
#include "solve/devices.hpp"
#include "solve/measure/film.hpp"
#include "solve/memory.hpp"

namespace bw {
namespace {

MemoryPlan plan(const Brief& brief, const Machine& machine) {
    SolveOptions solve = brief.solve;
    if (brief.footing) solve.bones += uint32_t(brief.footing->nodes().size());
    MemoryPlan memory =
        plan_bake(JobSize::of(brief.problem()), solve, brief.keys, machine.threads.count(), machine.memory_limit);
    memory.require_fit();
    return memory;
}

// About how long the steps that a GPU can take over keep one core busy, from the benchmark's cases. This only
// decides whether a GPU is worth starting.

double measuring_seconds(const Frames& frames) { return 45e-9 * double(frames.vertices()) * double(frames.size()); }

double solving_seconds(const Frames& frames, const SolveOptions& solve, const KeyOptions& keys) {
    const size_t key_count = frames.size() / keys.every + 1;
    SolveOptions usual = solve;
    if (solve.max_gap_mm > 0) usual.bones = std::min(solve.bones, 64U); // the cap is seldom reached
    const Schedule schedule = make_schedule(usual, frames.vertices(), key_count);
    const double draft =
        double(schedule.starts.size() * schedule.draft_points * schedule.draft_frames) * (schedule.least_rounds + 30);
    const double later =
        double(key_count) * (double(schedule.polish_points) * (schedule.polish_rounds + 1) + double(frames.vertices()));
    return 10e-9 * solve.influences * (draft + later);
}

/// How much of a largest gap the bones leave to dropping keys. More would cost more keys, in bones, than it drops.
double room_for_dropping_mm(const SolveOptions& solve, const KeyOptions& keys) {
    return std::min(keys.tolerance_mm, solve.max_gap_mm / 4);
}

Report measure_placed(Placement& placement, const Problem& problem, Frames& frames, const Model& model,
                      const Pairing& pairing, bool with_looks, const Progress& progress) {
    return placement.run([&](const Machine& machine) {
        return measure(problem, frames, model, pairing, with_looks, machine.threads, progress, machine.accelerator);
    });
}

/// One bake, from its frames to its report.
class Baker {
public:
    Baker(const Brief& brief, bool with_report, const Machine& machine, const Progress& progress)
        : brief_(brief), problem_(brief.problem()), solve_(brief.solve), keys_(brief.keys), with_report_(with_report),
          memory_(plan(brief, machine)), frames_(problem_.frames(), problem_.vertices, memory_.frames_held),
          placement_(machine,
                     solving_seconds(frames_, solve_, keys_) + (with_report ? 1.5 * measuring_seconds(frames_) : 0)),
          survey_(survey_frames(problem_, frames_, start_frame(), machine.threads, progress)),
          key_frames_(key_frames(problem_, keys_.every)), notes_(brief.notes) {
        placement_.hold(frames_);
        if (brief.footing || !problem_.targets.empty()) look_at_first_frame(machine.threads);
    }

    Baked solve(const Progress& progress) {
        const size_t earlier_notes = notes_.size();
        Baked baked = placement_.run([&](const Machine& machine) {
            notes_.resize(earlier_notes);
            return solve_on(machine, progress.part(0, 0.95));
        });
        if (!problem_.shapes.empty() && !brief_.footing) hold_still_on_neutral(baked);
        if (keys_.loop && with_report_) unlooped_ = baked.model.clips;
        if (keys_.loop) close_loops(baked, problem_, keys_);
        if (keys_.tolerance_mm > 0)
            facts_.reduction =
                drop_keys(baked, problem_, within_largest_gap(), progress.part(0.95, 1, "Dropping keys"));
        seconds_ = stopwatch_.seconds() - frames_.fetch_seconds();
        return baked;
    }

    Report report(Baked& baked, const Progress& progress) {
        const Machine solved_on = placement_.machine();
        Gaps baseline = quick_gaps(progress.part(0, 0.2));
        Report report = measure_baked(baked, true, progress.part(0.2, 0.8));
        report.preview =
            preview_of(problem_, frames_, {&baked.model}, baked.pairing, report, solved_on.preview_bytes, progress);
        report.tool = "bake";
        report.solve = {"quick",          std::move(baseline), solve_.engine.name,
                        solved_on.device, solved_on.simd,      solved_on.threads.count(),
                        seconds_};
        measure_extras(baked, solved_on.threads, progress.part(0.8, 1));
        if (!problem_.shapes.empty())
            report.face =
                measure_mixes(problem_, frames_, baked.model, baked.pairing, solved_on.threads, progress.part(0.8, 1));
        report.bake = std::move(facts_);
        report.notes = std::move(notes_);
        sum_up_bake(brief_, baked, report);
        placement_.add_to(report);
        return report;
    }

private:
    void look_at_first_frame(Threads& threads) {
        frames_.subset(std::array{0U}).for_each_group([&](const FrameGroup& group) {
            const std::span frame(group.positions[0], problem_.vertices);
            if (brief_.footing) brief_.footing->check_against(frame);
            std::vector<std::span<const Vec3f>> poses{survey_.rest, frame};
            if (!problem_.rest.empty() && start_frame()) poses.emplace_back(problem_.rest);
            for (const TargetMesh& target : problem_.targets) {
                // A mesh of the start cannot be moved to the rest pose from another.
                Rider rider(target, *problem_.faces, std::span(poses).first(target.in_start ? 1 : poses.size()),
                            threads);
                if (rider.lies_on_source(notes_)) riders_.push_back(std::move(rider));
            }
        });
    }

    Baked solve_on(const Machine& machine, const Progress& progress) {
        Motion motion = select_motion(survey_, frames_, key_frames_);
        if (brief_.rig) take_rig_bones(*brief_.rig, motion, machine.threads);
        if (brief_.footing) motion.given = brief_.footing->poses(key_frames_, motion.space);
        const GivenSkin given = brief_.footing ? brief_.footing->given_skin(motion.space) : GivenSkin();
        const Guidance guidance{
            problem_.importance, problem_.pinned, brief_.footing ? &given : nullptr, [&](Decomposition solved) {
                const Baked baked = build(std::move(solved), motion.space);
                return measure(problem_, frames_, baked.model, baked.pairing, false, machine.threads,
                               progress.part(0, 0, "Adding bones"), machine.accelerator)
                    .gaps;
            }};
        SolveOptions options = solve_;
        options.max_gap_mm -= room_for_dropping_mm(solve_, keys_);

        const double targets_at = riders_.empty() ? 1 : 0.8;
        Decomposition solved = decompose(motion, *problem_.faces, options, batch_points(machine), machine,
                                         progress.part(0, targets_at), guidance);
        solved_bones_ = uint32_t(solved.poses.bones() - rig_bones_.size());
        facts_.rest_solved = !solved.offsets.empty();
        if (solve_.max_gap_mm > 0) facts_.growth = {solve_.max_gap_mm, false, solved.growth};

        const auto keeps_weights = [&](const Rider& rider) {
            return rider.target().in_start && problem_.start.value().keep == Keep::weights;
        };
        std::vector<Mesh> targets;
        for (const Rider& rider : riders_)
            targets.push_back(keeps_weights(rider)
                                  ? Mesh()
                                  : rider.skinned(solved, motion, survey_.rest, memory_.batch_points / 2 + 1, machine,
                                                  progress.part(targets_at, 1, "Skinning the targets")));
        Baked baked = build(std::move(solved), motion.space);
        target_meshes_.clear();
        for (size_t i = 0; i < targets.size(); ++i) {
            const std::optional<uint32_t> old = riders_[i].target().in_start;
            if (old && !keeps_weights(riders_[i]))
                graft_dependant(baked, brief_.footing.value(), *old, std::move(targets[i].skin));
            target_meshes_.push_back(old ? *old : baked.add_target(std::move(targets[i])));
        }
        return baked;
    }

    /// The key options, with no more tolerance than the bones have left of a largest gap.
    [[nodiscard]] KeyOptions within_largest_gap() const {
        if (!facts_.growth) return keys_;
        double room_mm = room_for_dropping_mm(solve_, keys_);
        for (const GrowthStep& step : facts_.growth->curve)
            if (step.measured && step.bones == solved_bones_)
                room_mm = std::max(room_mm, solve_.max_gap_mm - step.worst_mm);
        KeyOptions keys = keys_;
        keys.tolerance_mm = std::min(keys.tolerance_mm, room_mm);
        return keys;
    }

    void take_rig_bones(const RigMotion& rig, Motion& motion, Threads& threads) {
        const Glimpse glimpse = take_glimpse(frames_);
        check_agreement(problem_, rig, glimpse, notes_);
        rig_bones_ = choose_rig_bones(rig, problem_.rig.value().bones, glimpse, key_frames_, threads);
        motion.given = rig.poses(rig_bones_, key_frames_, motion.space);
    }

    [[nodiscard]] Baked build(Decomposition solved, const UnitSpace& space) const {
        const std::span<const Vec3f> normals = start_frame() ? std::span<const Vec3f>() : problem_.rest_normals;
        if (brief_.rig)
            return attach(problem_, *brief_.rig, rig_bones_, std::move(solved), space, survey_.rest, normals, keys_);
        if (brief_.footing)
            return graft(problem_, *brief_.footing, std::move(solved), space, survey_.rest, normals, keys_);
        return assemble(problem_, std::move(solved), space, survey_.rest, normals, keys_);
    }

    [[nodiscard]] size_t batch_points(const Machine& machine) const {
        if (machine.accelerator == nullptr) return memory_.batch_points;
        return std::min(batch_without_paths(memory_, solve_, machine.memory_limit),
                        machine.accelerator->batch_points(key_frames_.size() + rig_stills));
    }

    /// Empty to start from the problem's rest pose. On a rig that counts only where it is to be kept.
    [[nodiscard]] std::optional<uint32_t> start_frame() const {
        if (solve_.rest_frame) return *solve_.rest_frame - uint32_t(problem_.clips[0].start);
        return brief_.rig && solve_.rest != RestMode::keep ? std::optional(0U) : std::nullopt;
    }

    Report measure_baked(const Baked& baked, bool with_looks, const Progress& progress) {
        return measure_placed(placement_, problem_, frames_, baked.model, baked.pairing, with_looks, progress);
    }

    /// With the bones that were asked for; where their number was left to the solve, with as many as it took.
    Gaps quick_gaps(const Progress& progress) {
        SolveOptions options = solve_;
        if (brief_.footing || solve_.max_gap_mm > 0) options.bones = std::max(1U, solved_bones_);
        const Baked quick = [&] {
            Motion motion = select_motion(survey_, frames_, key_frames_);
            return assemble(problem_, quick_method(motion, options, placement_.machine().threads), motion.space,
                            std::move(survey_.rest), {}, keys_);
        }();
        return measure_baked(quick, false, progress).gaps;
    }

    void measure_extras(Baked& baked, Threads& threads, const Progress& progress) {
        if (keys_.loop) {
            baked.model.clips.swap(unlooped_);
            facts_.unlooped = measure_baked(baked, false, progress).gaps;
            baked.model.clips.swap(unlooped_);
        }
        for (size_t i = 0; i < riders_.size(); ++i) {
            facts_.targets.push_back(
                riders_[i].measure(problem_, frames_, baked, target_meshes_[i], threads, progress));
            riders_[i].note_tears(frames_, notes_);
        }
    }

    const Brief& brief_;
    const Problem& problem_;
    const SolveOptions& solve_;
    const KeyOptions& keys_;
    bool with_report_;
    MemoryPlan memory_;
    Frames frames_;
    Placement placement_; ///< after the frames, which it reads until it ends
    Stopwatch stopwatch_;
    Survey survey_;
    std::vector<uint32_t> key_frames_;
    Notes notes_;
    std::vector<Rider> riders_;

    // What the solve leaves for the report.
    std::vector<uint32_t> rig_bones_;
    std::vector<size_t> target_meshes_;
    std::vector<Clip> unlooped_;
    BakeFacts facts_;
    uint32_t solved_bones_ = 0;
    double seconds_ = 0;
};

} // namespace

Solved bake(const Problem& problem, const SolveOptions& solve, const KeyOptions& keys, bool with_report,
            const Machine& machine, const Progress& progress) {
    const Brief brief(problem, solve, keys);
    const double solved_at = with_report ? 0.6 : 1;
    Baker baker(brief, with_report, machine, progress.part(0, 0.02, "Reading"));
    Baked baked = baker.solve(progress.part(0.02, solved_at));
    std::optional<Report> report;
    if (with_report) report = baker.report(baked, progress.part(solved_at, 1, "Measuring"));
    return {std::move(baked.model), std::move(report)};
}

Report measure_model(const Problem& problem, const Model& model, const Machine& machine, const Progress& progress) {
    problem.require_frames();
    problem.require_shapes();
    Pairing pairing = Pairing::find(problem, model);
    const MemoryPlan memory = plan_measure(JobSize::of(problem), machine.threads.count(), machine.memory_limit);
    memory.require_fit();
    Frames frames(problem.frames(), problem.vertices, memory.frames_held);
    Placement placement(machine, measuring_seconds(frames));
    survey_frames(problem, frames, {}, machine.threads, progress.part(0, 0.05, "Reading"));
    pairing.prefer_nearest(problem, frames, model);
    placement.hold(frames);
    Report report =
        measure_placed(placement, problem, frames, model, pairing, true, progress.part(0.05, 1, "Measuring"));
    report.preview = preview_of(problem, frames, {&model}, pairing, report, machine.preview_bytes, progress);
    if (!problem.shapes.empty())
        report.face = measure_mixes(problem, frames, model, pairing, machine.threads, progress.part(1, 1, "Measuring"));
    placement.add_to(report);
    return report;
}

} // namespace bw
