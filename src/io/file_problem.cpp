#include "io/file_problem.hpp"

#include <algorithm>
#include <utility>

#include "io/merge_parts.hpp"
#include "io/meshes/sequence.hpp"
#include "io/unit_notes.hpp"

namespace bw::io {
namespace {

void multiply(std::span<Vec3f> positions, float scale) {
    if (scale == 1) return;
    for (Vec3f& position : positions) position = position * scale;
}

bw_vectors vectors_of(const std::vector<Vec3f>& vectors) { return {vectors.data(), vectors.size(), 0, BW_FLOAT}; }

void set_rest_pose(bw_problem* problem, const Source& source, float scale) {
    std::vector<Vec3f> rest = source.rest;
    multiply(rest, scale);
    const bw_vectors positions = vectors_of(rest), normals = vectors_of(source.rest_normals);
    if (positions.count > 0) call(bw_problem_set_rest, problem, &positions, normals.count > 0 ? &normals : nullptr);
}

void require_same_mesh(const Source& source, const Source& first) {
    require(source.vertices == first.vertices, "frame 0 has ", source.vertices, " vertices, but ", first.file, " has ",
            first.vertices, "; bones cannot carry a vertex count that changes");
    require(source.faces.items == first.faces.items, "its faces are not those of ", first.file, ": it is another mesh");
}

} // namespace

FileProblem::FileProblem(std::vector<Source> sources, const SourceOptions& reading, float scale)
    : scale_(scale), vertices_(sources.front().vertices), first_frame_(reading.first_frame),
      bytes_to_hold_(reading.hold_bytes) {
    const Source& first = sources.front();
    in_file(first.file, [&] {
        const bw_faces faces = view_of(first.faces);
        problem_ = make<ProblemHandle>(bw_problem_create, first.vertices, &faces);
        set_rest_pose(get(), first, scale);
    });
    for (const Source& source : sources) {
        in_file(source.file, [&] {
            require_same_mesh(source, first);
            for (const ClipReader& reader : source.clips) add_clip(source, reader);
        });
    }
    const std::vector<const char*> shapes = c_strings(first.shapes);
    if (reading.shapes) in_file(first.file, [&] { call(bw_problem_set_shapes, get(), shapes.data(), shapes.size()); });
    source_ = std::move(sources.front());
}

std::vector<Vec3f> FileProblem::first_frame() const {
    if (const Vec3f* held = clips_.front().held.get(); held != nullptr && scale_ == 1) return {held, held + vertices_};
    const std::scoped_lock lock(reading_.mutex);
    std::vector<Vec3f> frame(source_.vertices);
    clips_.front().reader.read(first_frame_, frame);
    return frame;
}

std::vector<std::string> FileProblem::clip_names() const {
    std::vector<std::string> names(clips_.size());
    std::ranges::transform(clips_, names.begin(), [](const Clip& clip) { return clip.reader.name; });
    return names;
}

void FileProblem::set_rest(const std::string& file, const SourceOptions& reading) {
    const Source rest = open_mesh(file, reading);
    in_file(file, [&] { set_rest_pose(get(), rest, scale_); });
    note_other_unit(rest.rest, first_frame(), file, reading);
}

void FileProblem::merge() { merge_parts(source_); }

void FileProblem::add_clip(const Source& source, const ClipReader& reader) {
    require(reader.name.empty() || std::ranges::count(clip_names(), reader.name) == 0, "there are two clips named \"",
            reader.name, "\"; give each its own name with --clips");
    Clip& clip = clips_.emplace_back(Clip{reader, source.file, this, clips_.size(), {}});
    if (source.clips.size() > 1) clip.file += text(": clip \"", reader.name, '"');
    call(bw_problem_add_clip, get(), reader.name.c_str(), reader.fps);
    call(bw_problem_set_clip_start, get(), first_frame_);
    const uint64_t bytes = reader.frames * vertices_ * sizeof(Vec3f);
    if (reader.read_whole && bytes <= bytes_to_hold_) {
        bytes_to_hold_ -= bytes;
        return hold_frames(clip);
    }
    call(reader.reads_in_parallel ? bw_problem_pull_frames_in_parallel : bw_problem_pull_frames, get(), reader.frames,
         pull_frame, &clip);
}

void FileProblem::hold_frames(Clip& clip) {
    clip.held = clip.reader.read_whole();
    for (size_t frame = 0; frame < clip.reader.frames; ++frame) {
        const std::span positions(clip.held.get() + frame * vertices_, vertices_);
        multiply(positions, scale_);
        require_usable(positions, frame);
        const bw_vectors vectors{positions.data(), vertices_, 0, BW_FLOAT};
        call(bw_problem_borrow_frame, get(), &vectors);
    }
}

int32_t FileProblem::pull_frame(void* clip, size_t frame, float* numbers) {
    const Clip& from = *static_cast<const Clip*>(clip);
    Reading& reading = from.owner->reading_;
    try {
        std::unique_lock lock(reading.mutex, std::defer_lock);
        if (!from.reader.reads_in_parallel) lock.lock();
        const std::span positions(reinterpret_cast<Vec3f*>(numbers), from.owner->vertices_);
        from.reader.read(frame, positions);
        multiply(positions, from.owner->scale_);
        in_file(from.file, [&] { require_usable(positions, frame); }); // only here is its file known
        return 1;
    } catch (...) {
        const std::scoped_lock lock(reading.mutex);
        if (!reading.failure || std::pair(from.index, frame) < reading.failed_at) {
            reading.failure = std::current_exception();
            reading.failed_at = {from.index, frame};
        }
        return 0;
    }
}

void FileProblem::throw_any_failure() const {
    const std::scoped_lock lock(reading_.mutex);
    if (reading_.failure) std::rethrow_exception(std::exchange(reading_.failure, nullptr));
}

void FileProblem::run(const std::function<void()>& job) const {
    try {
        job();
    } catch (...) {
        throw_any_failure();
        throw;
    }
}

void require_clips(std::span<const Source> sources, const SourceOptions& reading) {
    for (const Source& source : sources) {
        in_file(source.file, [&] {
            require(source.names_its_clips || reading.clips.empty() || reading.clips.size() == sources.size(),
                    "a cache is one clip, so --clips takes one name for each source");
            require(!source.clips.empty(), "it has no animation",
                    is_mesh_file(source.file) ? "; for a sequence, name its folder or a pattern"
                                              : "; for shape keys, add --shapes; if its motion is in a cache, bake "
                                                "that, with this as --mesh");
        });
    }
}

void add_target_mesh(bw_problem* problem, const Source& mesh, uint32_t bones, uint32_t influences) {
    const std::string name = std::filesystem::path(mesh.file).stem().string();
    const bw_vectors positions = vectors_of(mesh.rest), normals = vectors_of(mesh.rest_normals);
    const bw_faces faces = view_of(mesh.faces);
    const bw_target target{sizeof target, name.c_str(), &positions, normals.count > 0 ? &normals : nullptr,
                           &faces,        bones,        influences};
    in_file(mesh.file, [&] { call(bw_problem_add_target, problem, &target); });
}

} // namespace bw::io
