// Reading and playing a model.
#include <cmath>

#include "boundary.hpp"
#include "model/play.hpp"
#include "model/transform.hpp"

using namespace bw;
using namespace bw::capi;

namespace {

static_assert(sizeof(Influence) == sizeof(bw_influence) && sizeof(Affine<float>) == 12 * sizeof(float));

const Model& model_of(const bw_model* model) { return needed(model, "model").model; }

const float* numbers_of(const std::vector<Vec3f>& vectors) { return vectors.empty() ? nullptr : &vectors[0].x; }

const Channel& channel_of(const bw_model* model, size_t clip, size_t index) {
    return item(item(model_of(model).clips, clip, "clip").channels, index, "channel");
}

/// Writes the value's numbers, and moves on past them. Does nothing to NULL.
template <class Number, class Value> void emit(Number*& out, const Value& value) {
    if (out == nullptr) return;
    std::memcpy(out, &value, sizeof value);
    out += sizeof value / sizeof(Number); // NOLINT(bugprone-sizeof-expression)
}

} // namespace

ModelPose bw::capi::pose_of(const Model& model, int64_t clip, double seconds) {
    require(std::abs(seconds) < 1e30, "bad_argument", "the time is {value}", seconds);
    return pose_at(model, clip == BW_NO_CLIP ? nullptr : &item(model.clips, size_t(clip), "clip"), seconds);
}

bw_status bw_model_get_counts(const bw_model* model, bw_model_counts* counts, bw_error* error) {
    return guarded(error, [&] {
        const Model& m = model_of(model);
        write_struct(counts, "counts", {0, m.nodes.size(), m.meshes.size(), m.clips.size()});
    });
}

bw_status bw_model_get_node(const bw_model* model, size_t index, bw_node* node, bw_error* error) {
    return guarded(error, [&] {
        const Node& n = item(model_of(model).nodes, index, "node");
        const auto& [t, r, s] = n.rest;
        write_struct(node, "node",
                     {0, n.name.c_str(), n.parent, {t.x, t.y, t.z}, {r.x, r.y, r.z, r.w}, {s.x, s.y, s.z}});
    });
}

bw_status bw_model_get_mesh(const bw_model* model, size_t index, bw_mesh* mesh, bw_error* error) {
    return guarded(error, [&] {
        const Mesh& m = item(model_of(model).meshes, index, "mesh");
        write_struct(mesh, "mesh",
                     {0, m.name.c_str(), m.positions.size(), numbers_of(m.positions), numbers_of(m.normals),
                      &model->faces[index], m.skinned ? m.skin.width : 0,
                      reinterpret_cast<const bw_influence*>(m.skin.slots.data()), m.joints.size(), m.joints.data(),
                      &m.inverse_binds[0].linear.x.x, m.shapes.size()});
    });
}

bw_status bw_model_get_shape(const bw_model* model, size_t mesh, size_t index, bw_shape* shape, bw_error* error) {
    return guarded(error, [&] {
        const Shape& s = item(item(model_of(model).meshes, mesh, "mesh").shapes, index, "shape");
        static constexpr float none[3]{}; // NULL would mean all the vertices, or no offsets
        const bool empty = s.vertices.empty();
        write_struct(shape, "shape",
                     {0, s.name.c_str(), empty ? none : numbers_of(s.offsets), numbers_of(s.normal_offsets), s.amount,
                      empty ? reinterpret_cast<const uint32_t*>(none) : s.vertices.data(), s.vertices.size()});
    });
}

bw_status bw_model_get_clip(const bw_model* model, size_t index, bw_clip* clip, bw_error* error) {
    return guarded(error, [&] {
        const Clip& c = item(model_of(model).clips, index, "clip");
        write_struct(clip, "clip", {0, c.name.c_str(), c.duration(), c.channels.size()});
    });
}

bw_status bw_model_get_channel(const bw_model* model, size_t clip, size_t index, bw_channel* channel, bw_error* error) {
    return guarded(error, [&] {
        const Channel& c = channel_of(model, clip, index);
        write_struct(channel, "channel",
                     {0, c.target, bw_property(c.property), bw_interpolation(c.interpolation), c.times.size(),
                      c.times.data(), c.values.size(), c.values.data()});
    });
}

bw_status bw_model_get_euler(const bw_model* model, size_t clip, size_t channel, double* angles, bw_error* error) {
    return guarded(error, [&] {
        const Channel& c = channel_of(model, clip, channel);
        require(c.property == Property::rotation, "bad_argument", "channel {value} is not a rotation", channel);
        double* out = &needed(angles, "angles");
        std::vector<Quaternion<double>> rotations;
        for (size_t keyframe = 0; keyframe < c.times.size(); ++keyframe) {
            const float* q = &c.values[4 * (c.interpolation == Interpolation::cubic ? 3 * keyframe + 1 : keyframe)];
            rotations.push_back({q[0], q[1], q[2], q[3]});
        }
        for (const Vec3d& euler : continuous_euler(rotations)) emit(out, euler);
    });
}

bw_status bw_model_pose(const bw_model* model, int64_t clip, double seconds, double* local, double* world,
                        bw_error* error) {
    return guarded(error, [&] {
        const ModelPose pose = pose_of(model_of(model), clip, seconds);
        for (const Trs& trs : pose.local) emit(local, to_matrix(trs));
        for (const Affine<double>& matrix : pose.world) emit(world, matrix);
    });
}

bw_status bw_model_play(const bw_model* model, int64_t clip, double seconds, float* positions, float* normals,
                        bw_error* error) {
    return guarded(error, [&] {
        const Model& m = model_of(model);
        const ModelPose pose = pose_of(m, clip, seconds);
        for (size_t mesh = 0; mesh < m.meshes.size(); ++mesh) {
            const PosedMesh posed(m, mesh, pose);
            for (size_t vertex = 0; vertex < posed.size(); ++vertex) {
                const PlayedVertex played = posed[vertex];
                emit(positions, as<float>(played.position));
                if (normals != nullptr) emit(normals, as<float>(normalized(played.normal)));
            }
        }
    });
}
