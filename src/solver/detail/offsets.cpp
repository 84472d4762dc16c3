#include "solver/detail/offsets.hpp"

#include <numeric>

#include <Eigen/Core>

#include "core/faces.hpp"

namespace bw {
namespace {

/// A vertex's sums stay in the cache for this many frames.
constexpr size_t frames_at_once = 8;

/// Gives a mesh's normals on any frame. The copies at a seam share theirs, unless the edge there is sharp.
class SeamlessNormals {
public:
    SeamlessNormals(const Mesh& mesh, std::span<const uint32_t> point_of_vertex) : faces_(*mesh.faces) {
        constexpr float smooth_cosine = 0.7F;
        const Lists copies = Lists::by_label(point_of_vertex, size_t(std::ranges::max(point_of_vertex)) + 1);
        for (size_t point = 0; point < copies.size(); ++point) {
            for (const uint32_t vertex : copies[point]) {
                const auto first = std::ranges::find_if(copies[point], [&](uint32_t other) {
                    return other == vertex || dot(mesh.normals[vertex], mesh.normals[other]) > smooth_cosine;
                });
                if (*first != vertex) shared_.emplace_back(vertex, *first);
            }
        }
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

/// An `Affine` and a `Detail` as plain arrays, which are summed in SIMD registers.
using Entries = Eigen::Array<float, 12, 1>;
using Row = Eigen::Array<float, 8, 1>;

/// A vertex's sums over the frames, beside its offsets.
struct MissedSums {
    Vec3f normal{};
    float position_squares = 0, normal_squares = 0;
};

class OffsetSums {
public:
    OffsetSums(const DetailSource& source, const DetailAmounts& amounts)
        : source_(source), mesh_(source.mesh), amounts_(amounts), normals_(mesh_, source.point_of_vertex),
          bound_normals_(mesh_.positions.size()),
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

    void add(size_t vertex, std::span<const PosedFrame> frames) {
        const std::span<const Influence> slots = mesh_.skin[vertex];
        const Detail<float> rest{mesh_.positions[vertex] - mesh_.positions[0], bound_normals_[vertex]};
        MissedSums sums = sums_[vertex];
        std::array<Row, frames_at_once> rows;
        for (size_t i = 0; i < frames.size(); ++i) {
            const PosedFrame& frame = frames[i];
            Entries sum = Entries::Map(&frame.joints[slots[0].bone].linear.x.x) * slots[0].weight;
            for (const auto [joint, weight] : slots.subspan(1))
                sum += Entries::Map(&frame.joints[joint].linear.x.x) * weight;
            Affine<float> blend; // NOLINT(cppcoreguidelines-pro-type-member-init)
            Entries::Map(&blend.linear.x.x) = sum;
            const auto [position, normal] =
                missed_detail(blend, rest, {frame.positions[vertex] - frame.origin, frame.normals[vertex]});
            sums.normal += normal;
            sums.position_squares += squared(position);
            sums.normal_squares += squared(normal);
            rows[i] << position.x, position.y, position.z, 0, normal.x, normal.y, normal.z, 0;
        }
        sums_[vertex] = sums;
        for (size_t key = 0; key < amounts_.keys; ++key) {
            Row sum = Row::Zero();
            for (size_t i = 0; i < frames.size(); ++i) sum += rows[i] * frames[i].amounts[key];
            result_[vertex][key] += {{sum[0], sum[1], sum[2]}, {sum[4], sum[5], sum[6]}};
        }
    }

    DetailOffsets finish(std::span<Vec3f> bind_normals) {
        std::vector<float> totals(amounts_.keys);
        for (size_t key = 0; key < totals.size(); ++key)
            totals[key] = std::accumulate(amounts_[key].begin(), amounts_[key].end(), 0.0F);
        for (size_t vertex = 0; vertex < sums_.size(); ++vertex) {
            const MissedSums& sums = sums_[vertex];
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
    std::vector<MissedSums> sums_;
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
            threads.each(source.mesh.positions.size(), 256,
                         [&](size_t vertex) { sums.add(vertex, std::span(posed).first(count)); });
        }
    });
    return sums.finish(bind_normals);
}

} // namespace bw
