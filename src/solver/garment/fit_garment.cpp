#include "solver/garment/fit_garment.hpp"

#include "solver/garment/bone_frames.hpp"
#include "solver/garment/cloth_settings.hpp"
#include "solver/garment/stretch_limits.hpp"

namespace bw {

GarmentFit fit_garment(const GarmentTask& task, Threads& threads, const Progress& progress) {
    const ClothLayout layout =
        lay_out_cloth(task.model, task.pairing.meshes.front(), task.first_new_node, task.character_size);
    progress.report(0.02);
    const GarmentExamples examples = gather_examples(task, layout);

    GarmentFit fit;
    const std::vector<ParticleStatistics> statistics = build_cloth(task, layout, examples, fit.driver);
    add_bone_frames(task, layout, examples, fit.driver);
    fit_cloth_settings(task, examples, statistics, fit.driver, threads, progress.part(0.05, 0.75));
    add_stretch_limits(task, examples, fit.driver);
    fit.gaps = fit_correction(task, examples, fit.driver, threads, progress.part(0.75, 1));
    for (const uint32_t clip : task.pairing.clips) fit.driver.simulated.push_back(task.model.clips[clip].name);
    return fit;
}

} // namespace bw
