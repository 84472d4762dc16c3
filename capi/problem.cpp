#include <cmath>

#include "arrays.hpp"
#include "core/bounds.hpp"

using namespace bw;
using namespace bw::capi;

namespace {

size_t packed_stride(const bw_vectors& vectors) { return vectors.type == BW_FLOAT ? sizeof(Vec3f) : sizeof(Vec3d); }

/// With its stride filled in.
bw_vectors checked(const bw_vectors* given, size_t vertices, const std::string& what) {
    bw_vectors vectors = needed(given, what.c_str());
    require(vectors.count == vertices, "vertex_count_mismatch",
            "{place} has {found} vertices, but the mesh has {vertices}; bones cannot carry a vertex count that changes",
            what, vectors.count, vertices);
    require(vectors.data != nullptr, "bad_vectors", "{place} has no data", what);
    require(vectors.type == BW_FLOAT || vectors.type == BW_DOUBLE, "bad_vectors",
            "{place} has the unknown number type {value}", what, vectors.type);
    if (vectors.stride == 0) vectors.stride = packed_stride(vectors);
    require(vectors.stride >= packed_stride(vectors), "bad_vectors",
            "{place} has a stride of {stride} bytes, less than one vertex", what, vectors.stride);
    return vectors;
}

template <class Stored> void convert(const bw_vectors& vectors, Vec3f* out) {
    for (size_t i = 0; i < vectors.count; ++i) {
        Stored value;
        std::memcpy(&value, static_cast<const char*>(vectors.data) + i * vectors.stride, sizeof value);
        out[i] = as<float>(value);
    }
}

void convert(const bw_vectors& vectors, Vec3f* out) {
    (vectors.type == BW_FLOAT ? convert<Vec3f> : convert<Vec3d>)(vectors, out);
}

std::vector<Vec3f> copied(const bw_vectors& vectors) {
    std::vector<Vec3f> copy(vectors.count);
    convert(vectors, copy.data());
    return copy;
}

SourceClip& open_clip(bw_problem& handle, size_t more_frames) {
    require(!handle.problem.clips.empty(), "wrong_call_order", "add a clip before its frames");
    require(more_frames <= most_frames - handle.frames, "too_many_frames", "there are more than {limit} frames",
            most_frames);
    return handle.problem.clips.back();
}

bw_vectors next_frame(bw_problem& handle, const bw_vectors* positions) {
    return checked(positions, handle.problem.vertices,
                   text("frame ", handle.run_up + open_clip(handle, 1).frames.size()));
}

void add_frame(bw_problem& handle, Frame frame) {
    SourceClip& clip = handle.problem.clips.back();
    if (handle.run_up < clip.first_frame) ++handle.run_up;
    else clip.frames.push_back(std::move(frame));
    ++handle.frames;
}

void add_pulled_frames(bw_problem& handle, size_t count, bw_frame_callback callback, void* user, bool in_parallel) {
    SourceClip& clip = open_clip(handle, count);
    require(callback != nullptr, "null_argument", "{argument} is NULL", "callback");
    std::vector<Frame> frames(count, {nullptr, {}, in_parallel});
    for (size_t frame = 0; frame < count; ++frame)
        frames[frame].fetch = [=](Vec3f* out) {
            if (callback(user, frame, &out->x) == 0)
                throw Error(message("callback_failed", "frame {frame} could not be read", frame));
        };
    const size_t skipped = std::min(count, clip.first_frame - handle.run_up);
    // A copy could run out of memory after the clip's own frames were moved, and so lose those.
    clip.frames.insert(clip.frames.end(), std::make_move_iterator(frames.begin() + ptrdiff_t(skipped)),
                       std::make_move_iterator(frames.end()));
    handle.run_up += skipped;
    handle.frames += count;
}

} // namespace

std::vector<Vec3f> bw::capi::read_vectors(const bw_vectors* given, size_t vertices, const char* what) {
    std::vector<Vec3f> copy = copied(checked(given, vertices, what));
    checked_box(copy, what);
    return copy;
}

bw_status bw_problem_create(size_t vertex_count, const bw_faces* faces, bw_problem** problem, bw_error* error) {
    return guarded(error, [&] {
        needed(problem, "problem") = nullptr;
        require(vertex_count >= 1 && vertex_count <= most_vertices, "count_out_of_range",
                "the mesh has {count} vertices; it may have 1 to {limit}", vertex_count, most_vertices);
        auto handle = std::make_unique<bw_problem>();
        handle->problem.vertices = vertex_count;
        handle->problem.faces = std::make_shared<const Lists>(read_faces(faces, vertex_count));
        *problem = handle.release();
    });
}

void bw_problem_destroy(bw_problem* problem) { delete problem; }

bw_status bw_problem_set_rest(bw_problem* problem, const bw_vectors* positions, const bw_vectors* normals,
                              bw_error* error) {
    return guarded(error, [&] {
        Problem& target = needed(problem, "problem").problem;
        std::vector<Vec3f> rest = read_vectors(positions, target.vertices, "the rest pose");
        target.rest_normals =
            normals == nullptr ? std::vector<Vec3f>() : read_vectors(normals, target.vertices, "the array of normals");
        target.rest = std::move(rest);
    });
}

bw_status bw_problem_add_clip(bw_problem* problem, const char* name, double fps, bw_error* error) {
    return guarded(error, [&] {
        require(fps >= 1e-3 && fps <= 1e6, "bad_frame_rate",
                "[the frame rate](source_fps) is {value}; it must be from 0.001 to 1000000", fps);
        needed(problem, "problem").problem.clips.push_back({name_from(name), fps, {}});
        problem->run_up = 0;
    });
}

bw_status bw_problem_set_clip_start(bw_problem* problem, size_t frame, bw_error* error) {
    return guarded(error, [&] {
        SourceClip& clip = open_clip(needed(problem, "problem"), 0);
        require(clip.frames.empty() && problem->run_up == 0, "wrong_call_order",
                "set a clip's start before adding its frames");
        clip.first_frame = frame;
    });
}

bw_status bw_problem_set_clip_name(bw_problem* problem, size_t clip, const char* name, bw_error* error) {
    return guarded(error, [&] { item(needed(problem, "problem").problem.clips, clip, "clip").name = name_from(name); });
}

bw_status bw_problem_push_frame(bw_problem* problem, const bw_vectors* positions, bw_error* error) {
    return guarded(error, [&] {
        bw_problem& handle = needed(problem, "problem");
        handle.pushed.push_back(std::make_shared<const std::vector<Vec3f>>(copied(next_frame(handle, positions))));
        add_frame(handle, {handle.pushed.back()->data(), {}});
    });
}

bw_status bw_problem_borrow_frame(bw_problem* problem, const bw_vectors* positions, bw_error* error) {
    return guarded(error, [&] {
        bw_problem& handle = needed(problem, "problem");
        const bw_vectors vectors = next_frame(handle, positions);
        const bool aligned = reinterpret_cast<uintptr_t>(vectors.data) % alignof(float) == 0;
        if (vectors.type == BW_FLOAT && vectors.stride == sizeof(Vec3f) && aligned)
            add_frame(handle, {static_cast<const Vec3f*>(vectors.data), {}});
        else add_frame(handle, {nullptr, [vectors](Vec3f* out) { convert(vectors, out); }});
    });
}

bw_status bw_problem_pull_frames(bw_problem* problem, size_t count, bw_frame_callback callback, void* user,
                                 bw_error* error) {
    return guarded(error, [&] { add_pulled_frames(needed(problem, "problem"), count, callback, user, false); });
}

bw_status bw_problem_pull_frames_in_parallel(bw_problem* problem, size_t count, bw_frame_callback callback, void* user,
                                             bw_error* error) {
    return guarded(error, [&] { add_pulled_frames(needed(problem, "problem"), count, callback, user, true); });
}
