#pragma once

#include <deque>
#include <exception>

#include "arguments.hpp"
#include "io/gltf_model.hpp"

namespace bw::cli {

/// The command's source files as one problem, whose frames the library pulls from them.
class Input {
public:
    explicit Input(const Arguments& arguments);

    [[nodiscard]] const bw_problem* problem() const { return problem_.get(); }
    [[nodiscard]] std::span<const io::Part> parts() const { return source_.parts; }
    /// The first, as it was opened.
    [[nodiscard]] const io::Source& source() const { return source_; }
    /// The rig, or the start.
    [[nodiscard]] const std::optional<io::GltfModel>& character() const { return character_; }
    [[nodiscard]] const std::vector<io::Source>& targets() const { return targets_; }

    /// The result to measure, with its meshes and vertices as the source has them.
    [[nodiscard]] io::GltfModel open_result(const Arguments& arguments) const;

    /// Runs a job on the problem. If a frame could not be read, its own error is thrown in place of the job's.
    void run(const std::function<void()>& job);

private:
    struct Clip {
        io::ClipReader reader;
        std::string file;
        size_t vertices;
        std::exception_ptr failure;
    };

    void add_clips(const io::Source& source, size_t all_clips, const Arguments& arguments);
    [[nodiscard]] std::string clip_name(const io::Source& source, const std::string& own, size_t all_clips,
                                        const Arguments& arguments) const;

    io::ProblemHandle problem_;
    std::optional<io::GltfModel> character_;
    std::vector<io::Source> targets_;
    io::Source source_;
    std::deque<Clip> clips_; ///< the library holds their addresses
};

/// The character that `budget` or `correct` works on.
io::GltfModel open_subject(const Arguments& arguments);

} // namespace bw::cli
