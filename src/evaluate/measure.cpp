#include "evaluate/measure.hpp"

#include <algorithm>

#include "core/faces.hpp"
#include "evaluate/device_measure.hpp"
#include "evaluate/gaps.hpp"
#include "evaluate/rest_stretch.hpp"

namespace bw {
namespace {

/// Measures one frame after another. Each thread has its own, with its own memory.
class FrameMeasurer {
public:
    FrameMeasurer(const Problem& problem, const Model& model, const Pairing& pairing, bool with_surface)
        : problem_(problem), model_(model), pairing_(pairing), gaps_mm_(problem.vertices), worst_mm_(problem.vertices),
          played_(with_surface ? problem.vertices : 0), normals_(played_.size()) {}

    [[nodiscard]] const std::vector<float>& vertex_worst_mm() const { return worst_mm_; }

    FrameFigures measure(size_t frame, const Vec3f* source) {
        const bool with_surface = !played_.empty();
        const ModelPose pose = paired_pose(problem_, model_, pairing_, frame);
        if (with_surface) sum_normals(*problem_.faces, source, normals_);

        FrameFigures figures;
        size_t vertex = 0;
        for (const uint32_t mesh : pairing_.meshes) {
            const PosedMesh posed(model_, mesh, pose);
            for (size_t i = 0; i < posed.size(); ++i, ++vertex) {
                const PlayedVertex played = posed[i];
                const double square = squared((played.position - as<double>(source[vertex])) * mm_per_unit);
                figures.squares += square;
                figures.low = smaller(figures.low, played.position);
                figures.high = larger(figures.high, played.position);
                gaps_mm_[vertex] = std::sqrt(float(square));
                if (!with_surface) continue;
                played_[vertex] = as<float>(played.position - as<double>(source[0]));
                figures.shading.add(normals_[vertex], as<float>(played.normal));
            }
        }
        if (!std::isfinite(figures.squares)) return figures; // `gaps_of` refuses it
        if (with_surface)
            for_each_triangle(*problem_.faces, [&](uint32_t a, uint32_t b, uint32_t c) {
                figures.facet.add(face_normal(source, a, b, c), face_normal(played_.data(), a, b, c));
            });

        rank_gaps(gaps_mm_, worst_mm_, figures);
        return figures;
    }

private:
    const Problem& problem_;
    const Model& model_;
    const Pairing& pairing_;
    std::vector<float> gaps_mm_, worst_mm_;
    std::vector<Vec3f> played_, normals_;
};

std::vector<FrameFigures> measure_frames(Frames& frames, std::vector<FrameMeasurer>& measurers, Threads& threads,
                                         const Progress& progress) {
    constexpr size_t vertices_between_reports = 1 << 20;
    const size_t run = measurers.size() * (vertices_between_reports / frames.vertices() / measurers.size() + 1);

    std::vector<FrameFigures> figures(frames.size());
    frames.for_each_group([&](const FrameGroup& group) {
        for (size_t begin = 0; begin < group.positions.size(); begin += run) {
            progress.report(double(group.first + begin) / double(frames.size()));
            const size_t end = std::min(begin + run, group.positions.size());
            threads.run(measurers.size(), [&](size_t measurer, unsigned) {
                for (size_t i = begin + measurer; i < end; i += measurers.size())
                    figures[group.first + i] = measurers[measurer].measure(group.first + i, group.positions[i]);
            });
        }
    });
    return figures;
}

Measured measure_on(Threads& threads, const Problem& problem, Frames& frames, const Model& model,
                    const Pairing& pairing, bool with_surface, const Progress& progress) {
    std::vector<FrameMeasurer> measurers;
    while (measurers.size() < std::min(frames.size(), measure_workers(problem.vertices, threads.count())))
        measurers.emplace_back(problem, model, pairing, with_surface);
    Measured measured{measure_frames(frames, measurers, threads, progress), measurers.front().vertex_worst_mm()};
    std::vector<float>& worst = measured.vertex_worst_mm;
    for (const FrameMeasurer& measurer : measurers)
        std::ranges::transform(worst, measurer.vertex_worst_mm(), worst.begin(), std::ranges::max);
    return measured;
}

void sum_up(Measured measured, Report& report) {
    report.gaps = gaps_of(measured.frames, std::move(measured.vertex_worst_mm), report.clips);
    FrameFigures all;
    for (const FrameFigures& frame : measured.frames) all.add(frame);
    report.surface = {all.facet.degrees(), all.shading.degrees(), 1};
    report.low = all.low;
    report.high = all.high;
}

} // namespace

void count_bones(const Model& model, std::span<const uint32_t> meshes, Report& report) {
    report.bones = uint32_t(std::ranges::count(used_nodes(model, meshes), 1));
    for (const uint32_t index : meshes) {
        const Skin& skin = model.meshes[index].skin;
        for (size_t vertex = 0; vertex < skin.size(); ++vertex)
            while (report.influences < skin.width && skin[vertex][report.influences].weight > 0) ++report.influences;
    }
}

size_t measure_workers(size_t vertices, size_t threads) {
    constexpr size_t vertices_at_once = 6'000'000; // each takes 32 bytes
    return std::min(threads, std::max<size_t>(2, vertices_at_once / vertices));
}

Report measure(const Problem& problem, Frames& frames, const Model& model, const Pairing& pairing, bool with_surface,
               Threads& threads, const Progress& progress, Accelerator* accelerator) {
    Report report;
    report.vertices = problem.vertices;
    report.clips = clip_infos(problem);
    count_bones(model, pairing.meshes, report);

    const Progress playing = progress.part(0, with_surface ? 0.9 : 1);
    Measured measured = accelerator != nullptr
                            ? measure_on(*accelerator, problem, frames, model, pairing, with_surface, playing)
                            : measure_on(threads, problem, frames, model, pairing, with_surface, playing);
    sum_up(std::move(measured), report);
    if (!with_surface) {
        report.surface = {};
        return report;
    }

    std::vector<Vec3f> bind_mesh;
    for (const uint32_t index : pairing.meshes) {
        const Mesh& mesh = model.meshes[index];
        bind_mesh.insert(bind_mesh.end(), mesh.positions.begin(), mesh.positions.end());
        if (mesh.normals.empty()) report.surface.shading_deg.reset();
    }
    report.surface.rest_stretch = rest_stretch(problem, frames, bind_mesh, threads, accelerator);
    return report;
}

} // namespace bw
