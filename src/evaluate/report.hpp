// The figures, as docs/report.md defines them. Lengths are millimetres, with one unit taken as a metre.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/math.hpp"
#include "core/message.hpp"
#include "evaluate/asset_cost.hpp"
#include "evaluate/garment_report.hpp"
#include "model/problem.hpp"
#include "skeleton/baked_clips.hpp"
#include "skeleton/chain.hpp"
#include "solver/growth_step.hpp"

namespace bw {

struct Gaps {
    double worst_mm = 0;
    uint32_t worst_clip = 0;
    uint32_t worst_frame = 0; ///< within that clip
    uint32_t worst_vertex = 0;
    double typical_mm = 0;
    double rms_mm = 0;

    std::vector<float> frame_worst_mm; ///< over all clips, one after another
    std::vector<float> frame_typical_mm;
    std::vector<float> vertex_worst_mm;
};

/// How the surface looks, beyond where it is. A refit has none of these, and shading needs normals.
struct SurfaceFigures {
    std::optional<double> facet_deg;
    std::optional<double> shading_deg;
    std::optional<double> rest_stretch;
};

struct SolveReport {
    std::string baseline_method;
    Gaps baseline;
    std::string engine;
    std::string device;
    std::string simd;
    uint32_t threads = 0;
    double seconds = 0;
};

struct GpuReport {
    std::string name;
    double startup_seconds = 0; ///< loading NVIDIA's libraries, making a context and checking the card
    double host_seconds = 0;    ///< the job's processor time outside the CUDA module
    uint64_t frames_factorised = 0, frames_fallen_back = 0; ///< as in `AcceleratorUse`
};

struct GrowthReport {
    double limit_mm = 0;
    bool met = false;
    std::vector<GrowthStep> curve; ///< by rising bones
};

struct TargetMeshReport {
    std::string name;
    Gaps gaps; ///< against the mesh as the source's surface carries it
    uint32_t bones, influences;
};

struct PinReport {
    size_t vertices;
    double worst_mm;
};

struct StartReport {
    std::string keep;
    std::vector<std::string> locked_bones;
    size_t locked_vertices;
};

struct FaceReport {
    std::vector<std::string> shapes;
    Gaps mixes; ///< each mix counts as a frame
    std::vector<std::pair<std::string, double>> worst_mix;
};

struct BakeReport {
    uint32_t bones_requested = 0;
    bool rest_solved = false;
    std::vector<std::string> rig_bones; ///< that carry a vertex, beside the new ones
    std::optional<GrowthReport> growth;
    std::vector<TargetMeshReport> targets;
    std::optional<Gaps> unlooped; ///< the fit alone: from the frames that were solved, whose loops are closed
    std::optional<ReductionReport> reduction;
    std::optional<PinReport> pins;
    std::optional<StartReport> start;
    std::optional<GarmentReport> garment;
    std::vector<ChainNodes> chains;
    AssetCost cost;
    bool detail_keys_would_help = false;
};

struct BudgetReport {
    size_t vertices_over_limit = 0;
    size_t vertices_improved = 0;
    std::vector<std::string> removed_bones;
    std::vector<std::string> helper_bones;
    std::optional<Gaps> driven; ///< with those keyed by their drivers
    std::string target;
};

struct JointReport {
    std::string name;
    uint32_t node;
    double gap_mm; ///< the largest of plain skinning, with only this joint rotated
    size_t shape_keys;
};

/// Over the vertices that a shape key moves.
struct MovedVerticesReport {
    size_t vertices;
    Gaps gaps, baseline;
};

struct CorrectReport {
    std::string target;
    size_t shape_keys;
    size_t frames_worse;
    uint64_t memory_estimate;
    std::vector<JointReport> joints;
    std::optional<MovedVerticesReport> moved;
    std::optional<KeyCost> cost{}; ///< empty if only the joints were looked for
};

struct Report {
    std::string tool = "measure";
    Gaps gaps;
    SurfaceFigures surface;
    Vec3d low{}, high{}; ///< the result's bounds over all frames, in its own units
    size_t vertices = 0;
    uint32_t bones = 0;      ///< that carry a vertex
    uint32_t influences = 0; ///< the most on one vertex
    std::vector<ClipInfo> clips;
    Notes notes;
    std::optional<uint32_t> smoothing; ///< the iterations of Delta Mush, if the job had it
    std::optional<SolveReport> solve;
    std::optional<GpuReport> gpu;
    std::optional<BakeReport> bake;
    std::optional<FaceReport> face;
    std::optional<BudgetReport> budget;
    std::optional<CorrectReport> correct;
    std::string preview; ///< from `make_preview`, if one was asked for

    /// What a bake's loops add to the worst gap of the clips that loop.
    [[nodiscard]] double loop_cost_mm() const {
        if (!bake || !bake->unlooped) return 0;
        float with_loops = 0, without = 0;
        for (size_t clip = 0, first = 0; clip < clips.size(); first += clips[clip++].frames) {
            for (size_t frame = first; frame < first + clips[clip].frames && clips[clip].loops; ++frame) {
                with_loops = std::max(with_loops, float(gaps.frame_worst_mm[frame]));
                without = std::max(without, float(bake->unlooped->frame_worst_mm[frame]));
            }
        }
        return std::max(0.0, double(with_loops) - without);
    }
};

std::string to_json(const Report& report);

} // namespace bw
