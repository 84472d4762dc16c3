#include "solve/correct/correct.hpp"

#include "core/bounds.hpp"
#include "core/stopwatch.hpp"
#include "cpu/dispatch.hpp"
#include "rig/drive.hpp"
#include "rig/exercise.hpp"
#include "solve/clip_frames.hpp"
#include "solve/correct/assess.hpp"
#include "solve/correct/joints.hpp"
#include "solve/correct/memory.hpp"
#include "solve/correct/prune.hpp"
#include "solve/measure/gap_sheet.hpp"

namespace bw {
namespace {

/// A gap under this share of the mesh's size is rounding.
constexpr float rounding_share = 1e-5F;

void require_no_correctives(const Model& character) {
    for (const Mesh& mesh : character.meshes)
        for (const Shape& shape : mesh.shapes)
            require(
                !is_corrective_name(shape.name), "already_corrected",
                "mesh \"{mesh}\" already has correctives, such as \"{shape}\"; start from the character without them",
                mesh.name, shape.name);
}

class Corrector {
public:
    /// With `fitting` false, only the joints are looked for.
    Corrector(const Model& character, const Problem* target, const CorrectOptions& options, bool fitting,
              const Machine& machine, const Progress& progress)
        : options_(options), machine_(machine), kernels_(cpu::choose_kernels(machine.simd)), body_(character),
          syllabus_(make_syllabus(body_, options, notes_)),
          skipped_(joints_named(character, syllabus_.joints, options.skip_joints)),
          patches_(fitting ? make_patches(body_, syllabus_, skipped_, kernels_.lanes) : std::vector<Patch>()),
          memory_(require_room(
              {body_, syllabus_, patches_, options, target != nullptr, kernels_.lanes, machine.threads.count()},
              machine.memory_limit)),
          reference_(body_, syllabus_.poses, read_target(target, progress), options.deformer, kernels_,
                     machine.threads) {}

    /// Finds the gaps in the poses that the keys are fitted on, and each joint's largest when it alone is bent.
    void survey(const Progress& progress) {
        std::vector<uint32_t> poses = patches_.empty() ? std::vector<uint32_t>() : syllabus_.shared;
        for (size_t key = 0; key < syllabus_.keys.size(); ++key) poses.push_back(syllabus_.bend_of(key));
        for (Patch& patch : patches_) patch.gaps.reserve(patch.gap_count(kernels_.lanes));

        worst_gaps_.resize(syllabus_.poses.size());
        reference_.for_each(poses, progress, [&](const ReferencePose& posed, size_t) {
            keep_gaps(patches_, posed, kernels_.lanes);
            float largest = 0, sum = 0;
            for (const Vec3f& gap : posed.gaps) {
                largest = larger(largest, squared(gap));
                sum += squared(gap);
            }
            require_finite_pose(sum);
            worst_gaps_[posed.pose] = std::sqrt(largest);
        });

        joint_gaps_.assign(syllabus_.joints.size(), 0);
        for (size_t key = 0; key < syllabus_.keys.size(); ++key)
            joint_gaps_[syllabus_.keys[key].joint] =
                larger(joint_gaps_[syllabus_.keys[key].joint], worst_gaps_[syllabus_.bend_of(key)]);
    }

    std::vector<Corrective> fit(const Progress& progress) {
        std::vector<KeyAngle> keys = syllabus_.keys;
        const float least = std::max(least_gap(), float(options_.skip_below_mm / options_.unit_mm));
        std::erase_if(keys,
                      [&](const KeyAngle& key) { return skipped_[key.joint] != 0 || joint_gaps_[key.joint] <= least; });

        const bool too_many = options_.max_keys > 0 && keys.size() > options_.max_keys;
        if (too_many)
            keys = best_keys(keys, fit_keys(task(), keys, true, progress.part(0, 0.5)), options_.max_keys,
                             progress.part(0.5, 0.7));
        const std::vector<PatchFit> fits = fit_keys(task(), keys, false, progress.part(too_many ? 0.7 : 0, 1));
        for (Patch& patch : patches_) patch.gaps = {};

        std::vector<Corrective> correctives = gather_correctives(task(), keys, fits);
        drop_idle(correctives, least);
        if (correctives.empty())
            notes_.push_back(message("no_correctives_needed",
                                     "No joint needs a key: none that is left bends the skin enough in these clips."));
        return correctives;
    }

    Model build(std::span<const Corrective> correctives, const Progress& progress) {
        Model model = with_shapes(task(), correctives, table_for(correctives, syllabus_.joints));
        if (options_.amounts == Amounts::keyed) key_amounts(model, options_.fps, progress);
        return model;
    }

    Report report(const char* tool, std::span<const Corrective> correctives, const DriverTable& table,
                  const Progress& progress) {
        const double seconds = stopwatch_.seconds() - (frames_ ? frames_->fetch_seconds() : 0);
        Assessment assessment = assess(task(), reference_, correctives, table, options_.unit_mm, progress);
        Report report;
        report.tool = tool;
        report.vertices = body_.vertices();
        report.clips = syllabus_.clips;
        report.notes = notes_;
        report.low = assessment.low;
        report.high = assessment.high;
        count_bones(body_.model, skinned_meshes(body_.model), report);
        report.correct = {frames_ ? "given" : options_.deformer.name(),
                          correctives.size(),
                          count_worse_frames(assessment.after.frame_worst_mm, assessment.before.frame_worst_mm),
                          memory_,
                          joint_facts(correctives),
                          std::move(assessment.moved)};
        report.gaps = std::move(assessment.after);
        report.solve = {"plain skinning", std::move(assessment.before), "custom", "cpu",
                        machine_.simd,    machine_.threads.count(),     seconds};
        report.preview = preview_of(task(), reference_, correctives, table, options_.unit_mm, report,
                                    machine_.preview_bytes, progress);
        return report;
    }

private:
    [[nodiscard]] FitTask task() const {
        return {body_,
                syllabus_,
                patches_,
                options_.deformer.skinning,
                std::max(std::ranges::max(std::span(worst_gaps_).first(syllabus_.frames)), least_gap()),
                worst_gaps_,
                kernels_,
                machine_.threads};
    }

    [[nodiscard]] float least_gap() const {
        const float scale = scale_of(Skinner(body_, syllabus_.bound, Skinning::linear), body_.anchor);
        return rounding_share * scale * checked_box(body_.positions, "the character").diagonal();
    }

    std::vector<const Vec3f*> read_target(const Problem* target, const Progress& progress) {
        if (target == nullptr) return {};
        const std::vector<Frame> frames = target->frames();
        require(target->vertices == body_.vertices(), "vertex_count_mismatch",
                "the target has {found} vertices, but the character has {vertices}", target->vertices,
                body_.vertices());
        require(frames.size() == syllabus_.poses.size(), "frame_count_mismatch",
                "the target has {found} frames, but with these options {frames} poses are listed", frames.size(),
                syllabus_.poses.size());
        return hold_target(*target, frames_.emplace(frames, target->vertices, frames.size()), machine_.threads,
                           progress);
    }

    /// Those that bend skin, the largest gap first.
    [[nodiscard]] std::vector<JointFacts> joint_facts(std::span<const Corrective> correctives) const {
        std::vector<JointFacts> facts;
        const float least = least_gap();
        for (uint32_t joint = 0; joint < syllabus_.joints.size(); ++joint) {
            const auto keys =
                std::ranges::count(correctives, joint, [](const Corrective& one) { return one.key.joint; });
            if (joint_gaps_[joint] > least)
                facts.push_back({syllabus_.joints[joint].bone, syllabus_.joints[joint].node,
                                 joint_gaps_[joint] * options_.unit_mm, size_t(keys)});
        }
        std::ranges::stable_sort(facts, std::greater(), &JointFacts::gap_mm);
        return facts;
    }

    Stopwatch stopwatch_;
    const CorrectOptions& options_;
    const Machine& machine_;
    const cpu::Kernels& kernels_;
    Notes notes_;
    std::optional<Frames> frames_; ///< of the host's own target
    WeldedMesh body_;
    Syllabus syllabus_;
    std::vector<uint8_t> skipped_;
    std::vector<Patch> patches_;
    uint64_t memory_;
    Reference reference_;
    std::vector<float> joint_gaps_;
    std::vector<float> worst_gaps_; ///< of plain skinning, in each pose that was surveyed
};

} // namespace

Solved correct(const Model& character, const Problem* target, const CorrectOptions& options, bool with_report,
               const Machine& machine, const Progress& progress) {
    require_no_correctives(character);
    require_room_for_poses(character, options, machine.memory_limit);
    Corrector corrector(character, target, options, true, machine, progress.part(0, 0.02, "Reading"));
    corrector.survey(progress.part(0.02, 0.4, "Posing"));
    const std::vector<Corrective> correctives = corrector.fit(progress.part(0.4, 0.8, "Fitting"));
    Solved solved{corrector.build(correctives, progress.part(0.8, 0.85, "Keying")), {}};
    if (with_report)
        solved.report =
            corrector.report("correct", correctives, solved.model.drivers.value(), progress.part(0.85, 1, "Measuring"));
    return solved;
}

Report find_joints(const Model& character, const Problem* target, const CorrectOptions& options, const Machine& machine,
                   const Progress& progress) {
    require_no_correctives(character);
    require_room_for_poses(character, options, machine.memory_limit);
    Corrector corrector(character, target, options, false, machine, progress.part(0, 0.02, "Reading"));
    corrector.survey(progress.part(0.02, 0.6, "Posing"));
    return corrector.report("joints", {}, {}, progress.part(0.6, 1, "Measuring"));
}

Model list_poses(const Model& character, const CorrectOptions& options, uint64_t memory_limit) {
    require_no_correctives(character);
    require_room_for_poses(character, options, memory_limit);
    Notes notes;
    const Syllabus syllabus = make_syllabus(WeldedMesh(character), options, notes);
    return {character.nodes, character.parents_first, character.meshes, {clip_of("Poses", syllabus.poses, 1)}};
}

} // namespace bw
