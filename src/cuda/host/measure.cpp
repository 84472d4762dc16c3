#include "cuda/host/measure.hpp"

#include <algorithm>

#include "core/faces.hpp"

namespace bw::cuda {
namespace {

/// Calls `visit(vertex, offset)` for each offset of each shape.
template <class Visit> void for_each_offset(const Playback::Mesh& mesh, const Visit& visit) {
    for (uint32_t index = 0; index < mesh.shapes.size(); ++index) {
        const Playback::Shape& shape = mesh.shapes[index];
        for (size_t i = 0; i < shape.offsets.size(); ++i)
            visit(shape.vertices[i],
                  ShapeOffset{index, shape.offsets[i],
                              shape.normal_offsets.empty() ? Vec3f::zero() : shape.normal_offsets[i]});
    }
}

/// For each corner, the vertex of the one before it in its face.
std::vector<uint32_t> corners_before(const Lists& faces) {
    std::vector<uint32_t> before(faces.items.size());
    for (size_t face = 0; face < faces.size(); ++face)
        std::ranges::rotate_copy(faces[face], faces[face].end() - 1, &before[faces.starts[face]]);
    return before;
}

struct DeviceMesh {
    Buffer<Vec3f> positions, normals;
    Buffer<Influence> skin;
    Buffer<uint32_t> shape_starts;
    Buffer<ShapeOffset> shape_offsets;

    DeviceMesh(Device& device, const Playback::Mesh& mesh)
        : positions(device, mesh.positions), normals(device, mesh.normals), skin(device, mesh.skin->slots) {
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
    Measurer(Device& device, const Playback& playback, const Frames& frames)
        : device_(device), playback_(playback), figures_(Buffer<FrameFigures>::zeros(device, frames.size())),
          worst_mm_(device, frames.vertices()) {
        for (const Playback::Mesh& mesh : playback.meshes) {
            meshes_.emplace_back(device, mesh);
            vertex_blocks_ += blocks_for(mesh.positions.size());
            joints_ += mesh.joints;
            amounts_ += mesh.shapes.size();
        }
        if (playback.faces != nullptr) upload_faces(*playback.faces);
    }

    /// The most frames in one run. A run's poses are held in the host's memory too, so they have a small limit.
    [[nodiscard]] size_t longest_run() const {
        constexpr size_t pose_room = 4 << 20;
        const size_t frame_bytes =
            worst_mm_.size() * (sizeof(float) + sizeof(Vec3f)) + 2 * byte_values * sizeof(uint32_t);
        const size_t pose_bytes = joints_ * sizeof(Affine<double>) + amounts_ * sizeof(double);
        return std::max<size_t>(1, std::min(device_.scratch_bytes() / frame_bytes, pose_room / pose_bytes));
    }

    void measure(const FrameRun& run) {
        const size_t parts_each = vertex_blocks_ + blocks_for(triangles_.size());
        const Buffer<float> gaps_mm(device_, run.count * run.vertices);
        // Zeroed so that the padding bytes are initialised.
        const auto parts = Buffer<FrameFigures>::zeros(device_, run.count * parts_each);
        const Buffer<Vec3f> played(device_, playback_.faces != nullptr ? gaps_mm.size() : 0);
        const MeasureView view{run,
                               gaps_mm.address(),
                               parts.address(),
                               parts_each,
                               played.address(),
                               triangles_.address(),
                               triangles_.size(),
                               triangles_of_vertex_.view()};
        play(view);
        device_.launch(CompareFacets{view, vertex_blocks_}, run.count * blocks_for(triangles_.size()));
        device_.launch(KeepWorst{view, worst_mm_.address()}, run.vertices);

        const double rank = double(run.vertices - 1) * typical_percent / 100;
        const Buffer<RankSearch> searches = find_ranks(view, uint32_t(rank));
        device_.launch(SumFigures{view, searches.address(), rank - std::floor(rank), figures_.address()}, run.count);
    }

    [[nodiscard]] Measured result() const { return {figures_.download(), worst_mm_.download()}; }

private:
    void upload_faces(const Lists& faces) {
        std::vector<Triangle> triangles;
        triangles.reserve(faces.items.size() - 2 * faces.size());
        for_each_triangle(faces, [&](uint32_t a, uint32_t b, uint32_t c) { triangles.push_back({a, b, c}); });
        if (3 * triangles.size() > UINT32_MAX) throw Unavailable("the mesh has too many triangles for a GPU");
        triangles_ = {device_, triangles};
        triangles_of_vertex_ = {device_, Lists::collect(worst_mm_.size(), [&](const auto& add) {
                                    for (uint32_t i = 0; i < triangles.size(); ++i)
                                        for (const uint32_t vertex : {triangles[i].a, triangles[i].b, triangles[i].c})
                                            add(vertex, i);
                                })};
    }

    void play(const MeasureView& view) {
        Playback::Pose poses;
        for (size_t frame = 0; frame < view.run.count; ++frame) {
            const Playback::Pose pose = playback_.pose(view.run.first + frame);
            poses.joints.insert(poses.joints.end(), pose.joints.begin(), pose.joints.end());
            poses.amounts.insert(poses.amounts.end(), pose.amounts.begin(), pose.amounts.end());
        }
        const Buffer<Affine<double>> joints(device_, poses.joints);
        const Buffer<double> amounts(device_, poses.amounts);

        size_t vertex = 0, part = 0, joint = 0, amount = 0;
        for (size_t i = 0; i < meshes_.size(); ++i) {
            const DeviceMesh& mesh = meshes_[i];
            const size_t vertices = mesh.positions.size();
            device_.launch(PlayVertices{view, vertex, vertices, part, mesh.positions.address(), mesh.normals.address(),
                                        mesh.skin.address(), playback_.meshes[i].skin->width,
                                        mesh.shape_starts.address(), mesh.shape_offsets.address(),
                                        joints.address() + joint, amounts.address() + amount, joints_, amounts_},
                           view.run.count * blocks_for(vertices));
            vertex += vertices;
            part += blocks_for(vertices);
            joint += playback_.meshes[i].joints;
            amount += playback_.meshes[i].shapes.size();
        }
    }

    /// Finds each frame's gap of that rank, and its gap of the next rank.
    Buffer<RankSearch> find_ranks(const MeasureView& view, uint32_t rank) {
        const auto last = uint32_t(view.run.vertices - 1);
        std::vector<RankSearch> wanted;
        for (size_t frame = 0; frame < view.run.count; ++frame)
            wanted.insert(wanted.end(), {{rank, 0}, {std::min(rank + 1, last), 0}});
        Buffer<RankSearch> searches(device_, wanted);
        const auto counts = Buffer<uint32_t>::zeros(device_, wanted.size() * byte_values);
        for (const int shift : {24, 16, 8, 0}) {
            device_.launch(RadixHistogram{view, searches.address(), shift, counts.address()},
                           wanted.size() * blocks_for(view.run.vertices));
            device_.launch(RadixSelect{searches.address(), shift, counts.address()}, wanted.size());
        }
        return searches;
    }

    Device& device_;
    const Playback& playback_;
    std::vector<DeviceMesh> meshes_;
    size_t vertex_blocks_ = 0, joints_ = 0, amounts_ = 0; ///< of all meshes
    Buffer<Triangle> triangles_;
    ListsBuffer triangles_of_vertex_;
    Buffer<FrameFigures> figures_;
    Buffer<float> worst_mm_;
};

} // namespace

Measured measure(Device& device, FrameStore& store, const Playback& playback, Frames& frames,
                 const Progress& progress) {
    Measurer measurer(device, playback, frames);
    store.for_each_run(frames, measurer.longest_run(), [&](const FrameRun& run) {
        progress.report(double(run.first) / double(frames.size()));
        measurer.measure(run);
    });
    return measurer.result();
}

SideRanges side_ranges(Device& device, FrameStore& store, const Lists& faces, Frames& frames) {
    const Buffer<uint32_t> from(device, corners_before(faces)), to(device, faces.items);
    const Buffer<float> shortest(device, to.size()), longest(device, to.size());
    store.for_each_run(frames, frames.size(), [&](const FrameRun& run) {
        device.launch(TrackEdgeLengths{run, from.address(), to.address(), shortest.address(), longest.address()},
                      to.size());
    });
    return {shortest.download(), longest.download()};
}

} // namespace bw::cuda
