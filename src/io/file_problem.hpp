// Source files as one problem, whose frames the library pulls from them, unless they are few enough to hold.
#pragma once

#include <deque>
#include <exception>
#include <mutex>

#include "io/library.hpp"
#include "io/source.hpp"

namespace bw::io {

class FileProblem {
public:
    /// Each of the sources' clips is added under its own name, from `reading.first_frame` on. They must have one mesh.
    /// All positions are multiplied by `scale`.
    FileProblem(std::vector<Source> sources, const SourceOptions& reading, float scale = 1);

    [[nodiscard]] bw_problem* get() const { return problem_.get(); }
    /// The first one.
    [[nodiscard]] const Source& source() const { return source_; }
    [[nodiscard]] std::vector<std::string> clip_names() const;
    /// Reads it, as its file gives it.
    [[nodiscard]] std::vector<Vec3f> first_frame() const;

    /// Takes the rest pose from a mesh's file.
    void set_rest(const std::string& file, const SourceOptions& reading);
    /// As `merge_parts`.
    void merge();
    /// Frees the source's faces, of which the problem has a copy. A result needs them only to be written by Blender.
    void release_faces() { source_.faces = {}; }

    /// If a job could not read a frame, throws the reader's own error, which says more than the job's. It does so once.
    void throw_any_failure() const;
    /// Runs a job on the problem, with that error in place of the job's.
    void run(const std::function<void()>& job) const;

private:
    /// Several jobs may pull frames at once, and most readers have one place in their file.
    struct Reading {
        std::mutex mutex;
        std::exception_ptr failure;
        std::pair<size_t, size_t> failed_at; ///< the clip and the frame: of several failures, the earliest counts
    };

    struct Clip {
        ClipReader reader;
        std::string file;
        const FileProblem* owner;
        size_t index;
        std::shared_ptr<Vec3f> held; ///< all its frames, if they are not pulled
    };

    void add_clip(const Source& source, const ClipReader& reader);
    void hold_frames(Clip& clip);
    static int32_t pull_frame(void* clip, size_t frame, float* numbers);

    ProblemHandle problem_;
    Source source_;
    float scale_;
    size_t vertices_;
    size_t first_frame_;
    uint64_t bytes_to_hold_; ///< that are left
    std::deque<Clip> clips_; ///< the library holds their addresses
    mutable Reading reading_;
};

/// Refuses a source that does not move, and a list of `reading.clips` that does not suit caches.
void require_clips(std::span<const Source> sources, const SourceOptions& reading);

/// Adds a mesh from `open_mesh` for a bake to skin too. `bones` and `influences` are as in `bw_target`.
void add_target_mesh(bw_problem* problem, const Source& mesh, uint32_t bones, uint32_t influences);

} // namespace bw::io
