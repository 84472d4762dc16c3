#include "solver/detail/offsets.hpp"

#include <cstring>
#include <numeric>

#include <xsimd/xsimd.hpp>

#include "core/faces.hpp"
#include "geometry/normals.hpp"

namespace bw {
namespace {

/// A vertex's sums stay in the cache for this many frames.
constexpr size_t frames_at_once = 8;

/// Gives a mesh's normals on any frame. The copies at a seam share theirs, unless the edge there is sharp.
class SeamlessNormals {
public:
    SeamlessNormals(const Mesh& mesh, std::span<const uint32_t> point_of_vertex, bool has_artists_normals)
        : faces_(*mesh.faces) {
        constexpr float smooth_cosine = 0.7F; // between the normals of the faces on a seam's two sides
        const std::vector<uint32_t> firsts =
            shaded_as_one(mesh.normals, point_of_vertex, has_artists_normals ? same_normal_cosine : smooth_cosine);
        for (uint32_t vertex = 0; vertex < firsts.size(); ++vertex)
            if (firsts[vertex] != vertex) shared_.emplace_back(vertex, firsts[vertex]);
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

/// A vertex's sums over the frames, beside its offsets.
template <class T> struct MissedSums {
    Vec3<T> normal;
    T position_squares, normal_squares;
};

class OffsetSums {
public:
    OffsetSums(const DetailSource& source, const DetailAmounts& amounts)
        : source_(source), mesh_(source.mesh), amounts_(amounts),
          normals_(mesh_, source.point_of_vertex, source.has_artists_normals), bound_normals_(mesh_.positions.size()),
          sums_(mesh_.positions.size()), result_{amounts.keys,
                                                 std::vector<Detail<float>>(sums_.size() * amounts.keys)} {
        normals_.sum(mesh_.positions.data(), bound_normals_);
        for (Vec3f& normal : bound_normals_) normal = direction_of(normal);
    }

    void pose(size_t frame, const Vec3f* positions, PosedFrame& posed) const {
        posed.positions = positions;
        posed.origin = positions[0];
        posed.joints.clear();
        for (const Affine<double>& joint : source_.joints(frame))
            posed.joints.push_back(as<float>(
                Affine<double>{joint.linear, joint * as<double>(mesh_.positions[0]) - as<double>(posed.origin)}));
        posed.normals.resize(sums_.size());
        normals_.sum(positions, posed.normals);
        posed.amounts.clear();
        for (size_t key = 0; key < amounts_.keys; ++key) posed.amounts.push_back(amounts_[key][frame]);
    }

    /// For a lane's worth of vertices, from `first` on. The sums do not depend on how the frames are grouped.
    void add(size_t first, std::span<const PosedFrame> frames) {
        const size_t used = std::min(vertex_lanes, sums_.size() - first);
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
            set_lane(sums, lane, sums_[vertex]);
            for (size_t key = 0; key < amounts_.keys; ++key) set_lane(offsets[key], lane, result_[vertex][key]);
            for (size_t i = 0; i < frames.size(); ++i) {
                set_lane(sources[i], lane, {frames[i].positions[vertex] - frames[i].origin, frames[i].normals[vertex]});
                set_lane(blends[i], lane, blend_of(mesh_.skin[vertex], frames[i].joints));
            }
        }
        for (size_t i = 0; i < frames.size(); ++i) {
            const Detail<VertexLanes> missed = missed_detail(blends[i], rest, sources[i]);
            sums.normal += missed.normal;
            sums.position_squares += squared(missed.position);
            sums.normal_squares += squared(missed.normal);
            for (size_t key = 0; key < amounts_.keys; ++key)
                offsets[key] += missed * VertexLanes(frames[i].amounts[key]);
        }
        for (size_t lane = 0; lane < used; ++lane) {
            sums_[first + lane] = lane_of(sums, lane);
            for (size_t key = 0; key < amounts_.keys; ++key) result_[first + lane][key] = lane_of(offsets[key], lane);
        }
    }

    DetailOffsets finish(std::span<Vec3f> bind_normals) {
        std::vector<float> totals(amounts_.keys);
        for (size_t key = 0; key < totals.size(); ++key)
            totals[key] = std::accumulate(amounts_[key].begin(), amounts_[key].end(), 0.0F);
        for (size_t vertex = 0; vertex < sums_.size(); ++vertex) {
            const MissedSums<float>& sums = sums_[vertex];
            const Vec3f mean = bind_normals.empty() ? Vec3f::zero() : sums.normal * (1 / float(amounts_.frames));
            result_.position_error += sums.position_squares;
            result_.normal_error += sums.normal_squares - dot(mean, sums.normal);
            for (size_t key = 0; key < totals.size(); ++key) {
                Detail<float>& offset = result_[vertex][key];
                offset.normal -= mean * totals[key];
                result_.position_error -= squared(offset.position);
                result_.normal_error -= squared(offset.normal);
            }
            if (!bind_normals.empty()) move_normal(bind_normals[vertex], mean, result_[vertex]);
        }
        return std::move(result_);
    }

private:
    static Affine<float> blend_of(std::span<const Influence> slots, std::span<const Affine<float>> joints) {
        Affine<float> blend = joints[slots[0].bone] * slots[0].weight;
        for (const auto [joint, weight] : slots.subspan(1)) blend = blend + joints[joint] * weight;
        return blend;
    }

    static Vec3f direction_of(const Vec3f& normal) { return as<float>(normalized(as<double>(normal) * 1e18)); }

    /// A bind normal has unit length, so its offsets are scaled with it.
    static void move_normal(Vec3f& normal, const Vec3f& by, std::span<Detail<float>> offsets) {
        constexpr float least_length = 0.2F; // a normal whose mean is shorter points every way
        const float size = length(normal + by);
        if (size < 1e-3F) return;
        normal = (normal + by) * (1 / size);
        for (Detail<float>& offset : offsets) offset.normal = offset.normal * (1 / std::max(size, least_length));
    }

    const DetailSource& source_;
    const Mesh& mesh_;
    const DetailAmounts& amounts_;
    SeamlessNormals normals_;
    std::vector<Vec3f> bound_normals_; ///< of the faces; the mesh's own may be an artist's, and get the same offsets
    std::vector<MissedSums<float>> sums_;
    DetailOffsets result_;
};

} // namespace

DetailOffsets solve_offsets(DetailSource& source, const DetailAmounts& amounts, std::span<Vec3f> bind_normals,
                            Threads& threads, const Progress& progress) {
    OffsetSums sums(source, amounts);
    std::array<PosedFrame, frames_at_once> posed;
    source.frames.for_each_group([&](const FrameGroup& group) {
        for (size_t first = 0; first < group.positions.size(); first += frames_at_once) {
            progress.report(double(group.first + first) / double(amounts.frames));
            const size_t count = std::min(frames_at_once, group.positions.size() - first);
            threads.each(count, 1,
                         [&](size_t i) { sums.pose(group.first + first + i, group.positions[first + i], posed[i]); });
            threads.each((source.mesh.positions.size() + vertex_lanes - 1) / vertex_lanes, 64,
                         [&](size_t block) { sums.add(block * vertex_lanes, std::span(posed).first(count)); });
        }
    });
    return sums.finish(bind_normals);
}

} // namespace bw
