// The pass that sums what the bones miss, for detail keys.
#include <cstring>

#include <xsimd/xsimd.hpp>

#include "core/faces.hpp"
#include "cpu/cpu_passes.hpp"

namespace bw::cpu {
namespace {

/// A vertex's sums stay in the cache for this many frames.
constexpr size_t frames_at_once = 8;

/// Gives a mesh's normals on any frame, with the same for the vertices that are shaded as one.
class SeamlessNormals {
public:
    SeamlessNormals(const Lists& faces, std::span<const uint32_t> shaded_as) : faces_(faces) {
        for (uint32_t vertex = 0; vertex < shaded_as.size(); ++vertex)
            if (shaded_as[vertex] != vertex) shared_.emplace_back(vertex, shaded_as[vertex]);
    }

    /// Each is as long as the area around it.
    void sum(const Vec3f* positions, std::span<Vec3f> normals) const {
        sum_normals(faces_, positions, normals);
        for (size_t i = shared_.size(); i-- > 0;) normals[shared_[i].second] += normals[shared_[i].first];
        for (const auto& [copy, first] : shared_) normals[copy] = normals[first];
    }

private:
    const Lists& faces_;
    std::vector<std::pair<uint32_t, uint32_t>> shared_; ///< a copy, and the earlier one whose normal it has
};

/// One frame of the source, with its joints. These are moved by `-origin`, so that floats stay precise.
struct PosedFrame {
    const Vec3f* positions = nullptr;
    Vec3f origin{};
    std::vector<Affine<float>> joints;
    std::vector<Vec3f> normals;
    std::vector<float> amounts;
};

/// Each lane has one vertex. This file is compiled for the instruction set that every processor has.
using VertexLanes = xsimd::batch<float>;
constexpr size_t vertex_lanes = VertexLanes::size;

/// Copies a struct of floats into one lane of the same struct of lanes, or out of it.
template <template <class> class Struct>
void set_lane(Struct<VertexLanes>& wide, size_t lane, const Struct<float>& one) {
    for (size_t i = 0; i < sizeof one / sizeof(float); ++i)
        std::memcpy(reinterpret_cast<float*>(&wide) + i * vertex_lanes + lane, reinterpret_cast<const float*>(&one) + i,
                    sizeof(float));
}

template <template <class> class Struct> Struct<float> lane_of(const Struct<VertexLanes>& wide, size_t lane) {
    Struct<float> one{};
    for (size_t i = 0; i < sizeof one / sizeof(float); ++i)
        std::memcpy(reinterpret_cast<float*>(&one) + i, reinterpret_cast<const float*>(&wide) + i * vertex_lanes + lane,
                    sizeof(float));
    return one;
}

class DetailSummer {
public:
    explicit DetailSummer(const DetailPass& pass)
        : pass_(pass), mesh_(pass.mesh), normals_(*mesh_.faces, pass.shaded_as),
          bound_normals_(mesh_.positions.size()), result_{std::vector<Detail<float>>(bound_normals_.size() *
                                                                                     pass.amounts.keys),
                                                          std::vector<MissedSums<float>>(bound_normals_.size())} {
        normals_.sum(mesh_.positions.data(), bound_normals_);
        for (Vec3f& normal : bound_normals_) normal = direction_of(normal);
    }

    void pose(size_t frame, const Vec3f* positions, PosedFrame& posed) const {
        posed.positions = positions;
        posed.origin = positions[0];
        posed.joints.clear();
        for (const Affine<double>& joint : pass_.joints(frame))
            posed.joints.push_back(between_origins(joint, mesh_.positions[0], posed.origin));
        posed.normals.resize(bound_normals_.size());
        normals_.sum(positions, posed.normals);
        posed.amounts.clear();
        for (size_t key = 0; key < pass_.amounts.keys; ++key) posed.amounts.push_back(pass_.amounts[key][frame]);
    }

    /// For a lane's worth of vertices, from `first` on. The sums do not depend on how the frames are grouped.
    void add(size_t first, std::span<const PosedFrame> frames) {
        const size_t keys = pass_.amounts.keys, used = std::min(vertex_lanes, result_.missed.size() - first);
        const auto vertex_in = [&](size_t lane) { return first + std::min(lane, used - 1); };
        // NOLINTBEGIN(cppcoreguidelines-pro-type-member-init): every lane is set
        Detail<VertexLanes> rest;
        MissedSums<VertexLanes> sums;
        std::array<Detail<VertexLanes>, max_detail_keys> offsets;
        std::array<Detail<VertexLanes>, frames_at_once> sources;
        std::array<Affine<VertexLanes>, frames_at_once> blends;
        // NOLINTEND(cppcoreguidelines-pro-type-member-init)
        for (size_t lane = 0; lane < vertex_lanes; ++lane) {
            const size_t vertex = vertex_in(lane);
            set_lane(rest, lane, {mesh_.positions[vertex] - mesh_.positions[0], bound_normals_[vertex]});
            set_lane(sums, lane, result_.missed[vertex]);
            for (size_t key = 0; key < keys; ++key) set_lane(offsets[key], lane, result_.offsets[vertex * keys + key]);
            for (size_t i = 0; i < frames.size(); ++i) {
                set_lane(sources[i], lane, {frames[i].positions[vertex] - frames[i].origin, frames[i].normals[vertex]});
                set_lane(blends[i], lane, blend_of(mesh_.skin[vertex], frames[i].joints));
            }
        }
        for (size_t i = 0; i < frames.size(); ++i) {
            const Detail<VertexLanes> missed = missed_detail(blends[i], rest, sources[i]);
            sums.add(missed);
            for (size_t key = 0; key < keys; ++key) offsets[key] += missed * VertexLanes(frames[i].amounts[key]);
        }
        for (size_t lane = 0; lane < used; ++lane) {
            result_.missed[first + lane] = lane_of(sums, lane);
            for (size_t key = 0; key < keys; ++key)
                result_.offsets[(first + lane) * keys + key] = lane_of(offsets[key], lane);
        }
    }

    DetailSums take() { return std::move(result_); }

private:
    static Affine<float> blend_of(std::span<const Influence> slots, std::span<const Affine<float>> joints) {
        Affine<float> blend = joints[slots[0].bone] * slots[0].weight;
        for (const auto [joint, weight] : slots.subspan(1)) blend = blend + joints[joint] * weight;
        return blend;
    }

    const DetailPass& pass_;
    const Mesh& mesh_;
    SeamlessNormals normals_;
    std::vector<Vec3f> bound_normals_; ///< of the faces; the mesh's own may be an artist's, and get the same offsets
    DetailSums result_;
};

} // namespace

DetailSums CpuPasses::detail_sums(Frames& frames, const DetailPass& pass, const Progress& progress) {
    DetailSummer sums(pass);
    std::array<PosedFrame, frames_at_once> posed;
    frames.for_each_group([&](const FrameGroup& group) {
        for (size_t first = 0; first < group.positions.size(); first += frames_at_once) {
            progress.report(double(group.first + first) / double(frames.size()));
            const size_t count = std::min(frames_at_once, group.positions.size() - first);
            threads_.each(count, 1,
                          [&](size_t i) { sums.pose(group.first + first + i, group.positions[first + i], posed[i]); });
            threads_.each((frames.vertices() + vertex_lanes - 1) / vertex_lanes, 64,
                          [&](size_t block) { sums.add(block * vertex_lanes, std::span(posed).first(count)); });
        }
    });
    return sums.take();
}

} // namespace bw::cpu
