#include "solve/measure/measure.hpp"

#include <algorithm>

#include "core/faces.hpp"
#include "solve/measure/device_measure.hpp"
#include "solve/measure/gap_sheet.hpp"
#include "solve/measure/stretch.hpp"

namespace bw {
namespace {

/// Measures one frame after another, in memory of its own.
class Gauge {
public:
    Gauge(const Problem& problem, const Model& model, const Pairing& pairing, bool with_looks)
        : problem_(problem), model_(model), pairing_(pairing), gaps_mm_(problem.vertices), worst_mm_(problem.vertices),
          played_(with_looks ? problem.vertices : 0), normals_(played_.size()) {}

    [[nodiscard]] const std::vector<float>& vertex_worst_mm() const { return worst_mm_; }

    FrameFigures measure(size_t frame, const Vec3f* source) {
        const bool with_looks = !played_.empty();
        const ModelPose pose = paired_pose(problem_, model_, pairing_, frame);
        if (with_looks) sum_normals(*problem_.faces, source, normals_);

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
                if (!with_looks) continue;
                played_[vertex] = as<float>(played.position - as<double>(source[0]));
                figures.shading.add(normals_[vertex], as<float>(played.normal));
            }
        }
        if (!std::isfinite(figures.squares)) return figures; // `gaps_of` refuses it
        if (with_looks)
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

std::vector<FrameFigures> measure_frames(Frames& frames, std::vector<Gauge>& gauges, Threads& threads,
                                         const Progress& progress) {
    constexpr size_t vertices_between_reports = 1 << 20;
    const size_t run = gauges.size() * (vertices_between_reports / frames.vertices() / gauges.size() + 1);

    std::vector<FrameFigures> figures(frames.size());
    frames.for_each_group([&](const FrameGroup& group) {
        for (size_t begin = 0; begin < group.positions.size(); begin += run) {
            progress.report(double(group.first + begin) / double(frames.size()));
            const size_t end = std::min(begin + run, group.positions.size());
            threads.run(gauges.size(), [&](size_t gauge, unsigned) {
                for (size_t i = begin + gauge; i < end; i += gauges.size())
                    figures[group.first + i] = gauges[gauge].measure(group.first + i, group.positions[i]);
            });
        }
    });
    return figures;
}

Measured measure_on(Threads& threads, const Problem& problem, Frames& frames, const Model& model,
                    const Pairing& pairing, bool with_looks, const Progress& progress) {
    std::vector<Gauge> gauges;
    while (gauges.size() < std::min(frames.size(), measure_workers(problem.vertices, threads.count())))
        gauges.emplace_back(problem, model, pairing, with_looks);
    Measured measured{measure_frames(frames, gauges, threads, progress), gauges.front().vertex_worst_mm()};
    std::vector<float>& worst = measured.vertex_worst_mm;
    for (const Gauge& gauge : gauges)
        std::ranges::transform(worst, gauge.vertex_worst_mm(), worst.begin(), std::ranges::max);
    return measured;
}

void sum_up(Measured measured, Report& report) {
    report.gaps = gaps_of(measured.frames, std::move(measured.vertex_worst_mm), report.clips);
    FrameFigures all;
    for (const FrameFigures& frame : measured.frames) all.add(frame);
    report.looks = {all.facet.degrees(), all.shading.degrees(), 1};
    report.low = all.low;
    report.high = all.high;
}

} // namespace

std::vector<uint32_t> meshes_with(const Model& model, size_t vertices) {
    for (size_t end = model.meshes.size(); end > 0; --end) {
        size_t first = end, sum = 0;
        while (first > 0 && sum < vertices) sum += model.meshes[--first].positions.size();
        if (sum != vertices) continue;
        std::vector<uint32_t> run(end - first);
        std::iota(run.begin(), run.end(), uint32_t(first));
        return run;
    }
    return {};
}

Pairing Pairing::in_order(const Problem& problem) { return {{0}, first_indices(problem.clips.size())}; }

Pairing Pairing::find(const Problem& problem, const Model& model) {
    Pairing pairing{meshes_with(model, problem.vertices), {}};
    require(!pairing.meshes.empty(), "vertex_count_mismatch",
            "the source has {vertices} vertices, but the result has {found}", problem.vertices,
            listed(model.meshes, [](const Mesh& mesh) { return mesh.positions.size(); }));
    for (const SourceClip& clip : problem.clips)
        pairing.clips.push_back(find_clip(model, clip.name, pairing.clips.size(), "the result"));
    return pairing;
}

void Pairing::prefer_nearest(const Problem& problem, Frames& frames, const Model& model) {
    std::vector<uint32_t> alike = first_indices(model.meshes.size());
    std::erase_if(alike, [&](uint32_t mesh) { return model.meshes[mesh].positions.size() != problem.vertices; });
    if (meshes.size() > 1 || alike.size() < 2) return;
    const ModelPose pose = paired_pose(problem, model, *this, 0);
    frames.subset(std::array{0U}).for_each_group([&](const FrameGroup& group) {
        constexpr double clearly_nearer = 0.5;
        double least = INFINITY;
        for (size_t i = alike.size(); i-- > 0;) {
            const PosedMesh posed(model, alike[i], pose);
            double sum = 0;
            for (size_t v = 0; v < posed.size(); ++v)
                sum += length(posed[v].position - as<double>(group.positions[0][v]));
            if (!(sum < clearly_nearer * least)) continue;
            least = sum;
            meshes = {alike[i]};
        }
    });
}

ModelPose paired_pose(const Problem& problem, const Model& model, const Pairing& pairing, size_t frame) {
    const auto [clip, index] = problem.place_of(frame);
    return pose_at(model, &model.clips[pairing.clips[clip]], double(index) / problem.clips[clip].fps);
}

void count_bones(const Model& model, std::span<const uint32_t> meshes, Report& report) {
    report.bones = uint32_t(std::ranges::count(used_nodes(model, meshes), 1));
    for (const uint32_t index : meshes) {
        const Skin& skin = model.meshes[index].skin;
        for (size_t vertex = 0; vertex < skin.size(); ++vertex)
            while (report.influences < skin.width && skin[vertex][report.influences].weight > 0) ++report.influences;
    }
}

std::vector<ClipFacts> clip_facts(const Problem& problem) {
    std::vector<ClipFacts> facts;
    for (const SourceClip& clip : problem.clips) facts.push_back({clip.name, clip.start, clip.frames.size(), clip.fps});
    return facts;
}

size_t measure_workers(size_t vertices, size_t threads) {
    constexpr size_t vertices_at_once = 6'000'000; // each takes 32 bytes
    return std::min(threads, std::max<size_t>(2, vertices_at_once / vertices));
}

Report measure(const Problem& problem, Frames& frames, const Model& model, const Pairing& pairing, bool with_looks,
               Threads& threads, const Progress& progress, Accelerator* accelerator) {
    Report report;
    report.vertices = problem.vertices;
    report.clips = clip_facts(problem);
    count_bones(model, pairing.meshes, report);

    const Progress playing = progress.part(0, with_looks ? 0.9 : 1);
    Measured measured = accelerator != nullptr
                            ? measure_on(*accelerator, problem, frames, model, pairing, with_looks, playing)
                            : measure_on(threads, problem, frames, model, pairing, with_looks, playing);
    sum_up(std::move(measured), report);
    if (!with_looks) {
        report.looks = {};
        return report;
    }

    std::vector<Vec3f> bind_mesh;
    for (const uint32_t index : pairing.meshes) {
        const Mesh& mesh = model.meshes[index];
        bind_mesh.insert(bind_mesh.end(), mesh.positions.begin(), mesh.positions.end());
        if (mesh.normals.empty()) report.looks.shading_deg.reset();
    }
    report.looks.rest_stretch = rest_stretch(problem, frames, bind_mesh, threads, accelerator);
    return report;
}

} // namespace bw
