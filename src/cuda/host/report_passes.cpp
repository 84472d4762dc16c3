// The passes for a report: the quick method's skin, the gaps and angles, and the rest stretch.
#include <bit>

#include "backend/quick_weights.hpp"
#include "core/statistics.hpp"
#include "cuda/host/cuda_passes.hpp"

namespace bw::cuda {
namespace {

/// The numbers on either side of a percentile, in each of some rows.
struct Percentiles {
    Buffer<RankSearch> searches; ///< two for each row
    double between;              ///< the fraction that interpolates them

    Percentiles(Device& device, In<float> rows, size_t row_count, size_t row_length, double percent) {
        const double rank = rank_of_percentile(row_length, percent);
        between = rank - std::floor(rank);
        std::vector<RankSearch> wanted;
        for (size_t row = 0; row < row_count; ++row)
            wanted.insert(wanted.end(),
                          {{uint32_t(rank), 0}, {std::min(uint32_t(rank) + 1, uint32_t(row_length - 1)), 0}});
        searches = {device, wanted};
        const auto counts = Buffer<uint32_t>::zeros(device, wanted.size() * byte_values);
        for (const int shift : {24, 16, 8, 0}) {
            device.launch(RadixHistogram{rows, row_length, searches.address(), shift, counts.address()},
                          wanted.size() * blocks_for(row_length));
            device.launch(RadixSelect{searches.address(), shift, counts.address()}, wanted.size());
        }
    }
};

/// Calls `visit(vertex, offset)` for each offset of each shape.
template <class Visit> void for_each_offset(const Mesh& mesh, const Visit& visit) {
    for (uint32_t index = 0; index < mesh.shapes.size(); ++index) {
        const Shape& shape = mesh.shapes[index];
        for (size_t i = 0; i < shape.offsets.size(); ++i)
            visit(shape.vertices[i],
                  ShapeOffset{index, shape.offsets[i],
                              shape.normal_offsets.empty() ? Vec3f::zero() : shape.normal_offsets[i]});
    }
}

struct DeviceMesh {
    Buffer<Vec3f> positions, normals;
    SkinBuffer skin;
    Buffer<uint32_t> shape_starts;
    Buffer<ShapeOffset> shape_offsets;

    DeviceMesh(Device& device, const Mesh& mesh)
        : positions(device, mesh.positions), normals(device, mesh.normals), skin(device, mesh.skin) {
        if (mesh.shapes.empty()) return;
        std::vector<uint32_t> starts(mesh.positions.size() + 2);
        size_t count = 0;
        for_each_offset(mesh, [&](size_t vertex, const ShapeOffset&) { ++starts[vertex + 2], ++count; });
        if (count > UINT32_MAX) throw Unavailable("the shapes have too many offsets for a GPU");
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        std::vector<ShapeOffset> offsets(count);
        for_each_offset(mesh,
                        [&](size_t vertex, const ShapeOffset& offset) { offsets[starts[vertex + 1]++] = offset; });
        shape_starts = {device, starts};
        shape_offsets = {device, offsets};
    }
};

/// Measures one run of frames after another.
class Measurer {
public:
    /// With no `faces`, it measures no angles.
    Measurer(Device& device, const Playback& playback, const Frames& frames, std::shared_ptr<const DeviceFaces> faces)
        : device_(device), playback_(playback), faces_(std::move(faces)),
          figures_(Buffer<FrameFigures>::zeros(device, frames.size())), worst_mm_(device, frames.vertices()) {
        for (const uint32_t index : playback.meshes) {
            const Mesh& mesh = playback.model.meshes[index];
            meshes_.emplace_back(device, mesh);
            vertex_blocks_ += blocks_for(mesh.positions.size());
            joints_ += mesh.joints.size();
            amounts_ += mesh.shapes.size();
        }
    }

    /// The most frames in one run. A run's poses are held in the host's memory too, so they have a small limit.
    [[nodiscard]] size_t longest_run() const {
        constexpr size_t pose_room = 4 << 20;
        const size_t frame_bytes =
            worst_mm_.size() * (sizeof(float) + sizeof(Vec3f)) + 2 * byte_values * sizeof(uint32_t);
        const size_t pose_bytes = joints_ * sizeof(Affine<double>) + amounts_ * sizeof(double);
        return std::min(device_.scratch_bytes() / frame_bytes, pose_room / pose_bytes);
    }

    void measure(const FrameRun& run) {
        const size_t triangles = faces_ ? faces_->triangle_count() : 0;
        const size_t parts_each = vertex_blocks_ + blocks_for(triangles);
        const Buffer<float> gaps_mm(device_, run.count * run.vertices);
        // Zeroed so that the padding bytes are initialised.
        const auto parts = Buffer<FrameFigures>::zeros(device_, run.count * parts_each);
        const Buffer<Vec3f> played(device_, faces_ ? gaps_mm.size() : 0);
        const MeasureView view{run,        gaps_mm.address(), parts.address(),
                               parts_each, played.address(),  faces_ ? faces_->normals() : NormalsView(),
                               triangles};
        play(view);
        device_.launch(CompareFacets{view, vertex_blocks_}, run.count * blocks_for(triangles));
        device_.launch(KeepWorst{view, worst_mm_.address()}, run.vertices);

        const Percentiles typical(device_, gaps_mm.address(), run.count, run.vertices, typical_percent);
        device_.launch(SumFigures{view, typical.searches.address(), typical.between, figures_.address()}, run.count);
    }

    [[nodiscard]] Measured result() const { return {figures_.download(), worst_mm_.download()}; }

private:
    void play(const MeasureView& view) {
        std::vector<Affine<double>> all_joints; // [frame][mesh][joint]
        std::vector<double> all_amounts;
        for (size_t frame = 0; frame < view.run.count; ++frame) {
            const ModelPose pose = playback_.pose(view.run.first + frame);
            for (const uint32_t mesh : playback_.meshes) {
                std::ranges::copy(joint_matrices(playback_.model.meshes[mesh], pose), std::back_inserter(all_joints));
                std::ranges::copy(pose.amounts[mesh], std::back_inserter(all_amounts));
            }
        }
        const Buffer<Affine<double>> joints(device_, all_joints);
        const Buffer<double> amounts(device_, all_amounts);

        size_t vertex = 0, part = 0, joint = 0, amount = 0;
        for (size_t i = 0; i < meshes_.size(); ++i) {
            const DeviceMesh& mesh = meshes_[i];
            const size_t vertices = mesh.positions.size();
            device_.launch(PlayVertices{view, vertex, vertices, part, mesh.positions.address(), mesh.normals.address(),
                                        mesh.skin.view(), mesh.shape_starts.address(), mesh.shape_offsets.address(),
                                        joints.address() + joint, amounts.address() + amount, joints_, amounts_},
                           view.run.count * blocks_for(vertices));
            vertex += vertices;
            part += blocks_for(vertices);
            joint += playback_.model.meshes[playback_.meshes[i]].joints.size();
            amount += playback_.model.meshes[playback_.meshes[i]].shapes.size();
        }
    }

    Device& device_;
    const Playback& playback_;
    std::shared_ptr<const DeviceFaces> faces_;
    std::vector<DeviceMesh> meshes_;
    size_t vertex_blocks_ = 0, joints_ = 0, amounts_ = 0; ///< of all meshes
    Buffer<FrameFigures> figures_;
    Buffer<float> worst_mm_;
};

/// The range of each edge's length over the frames.
class EdgeLengths {
public:
    EdgeLengths(Device& device, const SidesView& sides) : device_(device), sides_(sides), ranges_(device, sides.count) {
        sides_.ranges = ranges_.address();
    }

    void widen(const FrameRun& run) { device_.launch(TrackEdgeLengths{run, sides_}, sides_.count); }

    /// Call after the last run.
    double rest_stretch(const MeasureRequest& request) {
        if (!request.rest.empty()) {
            const Buffer<Vec3f> places(device_, request.rest);
            const Buffer<In<Vec3f>> one_more(device_, std::array{In<Vec3f>(places.address())});
            widen({one_more.address(), places.size(), 1, 1}); // any frame but the first, which begins the ranges
        }
        const Buffer<double> parts(device_, blocks_for(sides_.count));
        device_.launch(SumEdgeLengths{sides_, parts.address()}, parts.size());
        const std::vector<double> sums = parts.download();
        const float least = least_squared_length(std::accumulate(sums.begin(), sums.end(), 0.0), sides_.count);

        std::vector<Vec3f> joined;
        const Buffer<Vec3f> bound(device_, bind_positions(request.result, joined));
        const Buffer<float> factors(device_, sides_.count);
        device_.launch(FindStretch{sides_, bound.address(), least, factors.address()}, sides_.count);
        const Percentiles stretch(device_, factors.address(), 1, sides_.count, stretch_percent);
        const std::vector<RankSearch> found = stretch.searches.download();
        return std::lerp(double(std::bit_cast<float>(found[0].bits)), double(std::bit_cast<float>(found[1].bits)),
                         stretch.between);
    }

private:
    Device& device_;
    SidesView sides_;
    Buffer<SquaredRange> ranges_;
};

} // namespace

QuickSkin CudaPasses::quick_skin(std::span<const Vec3f> rest, size_t bones, size_t influences) {
    bones = std::min(bones, rest.size());
    const Buffer<Vec3f> places(device_, rest);
    const auto skin = Buffer<Influence>::zeros(device_, rest.size() * influences);
    auto chosen = Buffer<FarVertex>::zeros(device_, bones + 1);
    chosen.upload(std::array{far_vertex(0, 0)});
    for (uint32_t bone = 0; bone < bones; ++bone)
        device_.launch(OfferBone{places.address(), rest.size(), bone, chosen.address(), skin.address(), influences},
                       blocks_for(rest.size()));
    device_.launch(NormalizeWeights{skin.address(), influences}, rest.size());

    QuickSkin quick{{}, Skin(0, influences)};
    quick.skin.slots = skin.download();
    for (const FarVertex far : chosen.download(bones))
        if (!lies_on_a_bone(std::bit_cast<float>(weight_bits_of(far)))) quick.bone_vertices.push_back(vertex_of(far));
    return quick;
}

Measurements CudaPasses::measure(Frames& frames, const MeasureRequest& request, const Progress& progress) {
    const auto faces = request.faces != nullptr ? faces_.get(*request.faces, frames.vertices()) : nullptr;
    Measurer result(device_, request.result, frames, faces);
    std::optional<Measurer> baseline;
    if (request.baseline != nullptr) baseline.emplace(device_, *request.baseline, frames, nullptr);
    std::optional<EdgeLengths> edges;
    if (faces && request.faces->size() > 0) edges.emplace(device_, faces->sides());

    const size_t longest_run = std::min(result.longest_run(), baseline ? baseline->longest_run() : SIZE_MAX);
    frames_.for_each_run(frames, longest_run, [&](const FrameRun& run) {
        progress.report(double(run.first) / double(frames.size()));
        result.measure(run);
        if (baseline) baseline->measure(run);
        if (edges) edges->widen(run);
    });
    return {result.result(), baseline ? baseline->result() : Measured(), edges ? edges->rest_stretch(request) : 1};
}

} // namespace bw::cuda
