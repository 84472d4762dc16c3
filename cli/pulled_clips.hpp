#pragma once

#include <deque>
#include <exception>

#include "io/library.hpp"
#include "io/source.hpp"

namespace bw::cli {

/// A problem with the source's mesh and any rest pose, and no clips yet. Its positions are multiplied by `scale`.
io::ProblemHandle problem_of(const io::Source& source, float scale = 1);

void set_rest(bw_problem* problem, const io::Source& source, float scale = 1);

/// Refuses a source that has another mesh than the first.
void require_same_mesh(const io::Source& source, const io::Source& first);

/// Clips whose frames the library pulls from their files.
class PulledClips {
public:
    /// Adds one of a source's clips to a problem, from its `first_frame` on. Refuses a name that it has already.
    void add(bw_problem* problem, const io::Source& source, const io::ClipReader& reader, size_t first_frame,
             float scale = 1);

    [[nodiscard]] size_t size() const { return clips_.size(); }

    /// Runs a job on that problem. If a frame could not be read, its own error is thrown in place of the job's.
    void run(const std::function<void()>& job) const;

private:
    struct Clip {
        io::ClipReader reader;
        std::string file;
        size_t vertices;
        float scale;
        std::exception_ptr failure;
    };

    std::deque<Clip> clips_; ///< the library holds their addresses
};

} // namespace bw::cli
