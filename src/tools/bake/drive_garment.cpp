#include "tools/bake/drive_garment.hpp"

#include "core/bounds.hpp"
#include "evaluate/garment_clips.hpp"
#include "evaluate/garment_stretch.hpp"
#include "skeleton/colliders.hpp"
#include "skeleton/driven_garment.hpp"

namespace bw {
namespace {

double size_of_character(const Skeleton& skeleton, const Mesh& garment) {
    std::vector<Vec3f> points;
    for (const BodyPoint& point : skeleton.body) points.push_back(as<float>(point.position));
    constexpr float least = 1e-3F; // the driver divides by lengths that are fractions of it
    return std::max({checked_box(points, "the body").diagonal(),
                     checked_box(garment.positions, "the bind mesh").diagonal(), least});
}

GarmentTask task_for(BakeJob& job, const BakedModel& baked) {
    const BakeInputs& inputs = job.inputs;
    std::vector<uint32_t> rig_bones;
    for (const Bone& bone : inputs.skeleton.bones) rig_bones.push_back(bone.node);
    return {inputs.problem,
            job.solved_frames,
            baked.model,
            baked.pairing,
            baked.first_new_node,
            baked.new_bones(),
            baked.chains,
            std::move(rig_bones),
            job.colliders,
            inputs.problem.rig.value().up,
            size_of_character(inputs.skeleton, baked.model.meshes[baked.pairing.meshes.front()]),
            baked.detail_keys};
}

/// The simulations' own rate is usually the character's too, and keyframes on the character's keep the body inside.
double other_clips_fps(const BakeInputs& inputs) {
    return inputs.keyframes.fps > 0 ? inputs.keyframes.fps : std::clamp(inputs.problem.clips.front().fps, 24.0, 60.0);
}

/// The fitted springs, with the model's bones as their outputs.
GarmentDriver springs_on(const BakedModel& baked, GarmentDriver driver) {
    const std::vector<Affine<double>> rests = pose_at(baked.model, nullptr, 0).world;
    for (size_t joint = 0; joint < driver.springs.size(); ++joint) {
        const auto node = uint32_t(baked.first_new_node + joint);
        driver.outputs.push_back(driver_bone(baked.model, node));
        driver.springs[joint].rest = for_runtime(rests[node]);
    }
    return driver;
}

} // namespace

std::vector<Collider> colliders_for(BakeJob& job, Threads& threads) {
    const BakeInputs& inputs = job.inputs;
    if (const auto& given = inputs.problem.rig.value().colliders) return *given;
    return fit_colliders(inputs.problem, inputs.skeleton,
                         sample_source(job.solved_frames, collider_frames, collider_vertices), threads);
}

bool wants_driver(const BakeInputs& inputs) {
    return inputs.problem.rig && inputs.problem.shapes.empty() && inputs.keyframes.other_clips != OtherClips::rest;
}

void drive_garment(BakeJob& job, BakeResult& result, bool with_report, Threads& threads, const Progress& progress) {
    Model& model = result.baked.model;
    if (model.nodes.size() == result.baked.first_new_node) return; // the rig's bones carry it all
    const Stopwatch stopwatch;
    const GarmentTask task = task_for(job, result.baked);
    GarmentFit fit = result.springs ? GarmentFit{springs_on(result.baked, *result.springs), {}}
                                    : fit_garment(task, threads, progress.part(0, 0.8, "Fitting the driver"));
    fit.driver.name = result.baked.prefix;
    const double fit_seconds = (result.springs ? job.stopwatch : stopwatch).seconds(); // the whole solve fits springs

    const bool follows = job.inputs.keyframes.other_clips == OtherClips::follow;
    std::vector<uint32_t> others = first_indices(model.clips.size());
    std::erase_if(others, [&](uint32_t clip) { return std::ranges::count(task.pairing.clips, clip) > 0; });
    if (follows || with_report) // the report measures the keyframes
        key_garment(model, fit.driver, others, other_clips_fps(job.inputs), threads,
                    progress.part(0.8, 0.95, "Keying"));
    if (with_report) {
        GarmentReport& report = result.details.garment.emplace(
            report_garment(task, fit, others, threads, progress.part(0.95, 1, "Measuring")));
        report.other_clips = follows ? "follow" : "driven";
        report.colliders_given = job.inputs.problem.rig.value().colliders.has_value();
        report.springs = result.springs != nullptr;
        report.fit_seconds = fit_seconds;
        note_stretch(report.others, job.inputs.notes);
    }
    if (follows) result.baked.driven_clips = others;
    else
        for (const uint32_t clip : others) remove_garment_channels(model, fit.driver, model.clips[clip]);
    if (!model.drivers) model.drivers.emplace();
    model.drivers->garments.push_back(std::make_shared<const GarmentDriver>(std::move(fit.driver)));
}

} // namespace bw
