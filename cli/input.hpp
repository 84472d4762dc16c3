#pragma once

#include "arguments.hpp"
#include "io/character.hpp"
#include "pulled_clips.hpp"

namespace bw::cli {

/// The command's source files as one problem, whose frames the library pulls from them.
class Input {
public:
    explicit Input(const Arguments& arguments);

    [[nodiscard]] const bw_problem* problem() const { return problem_.get(); }
    [[nodiscard]] std::span<const io::Part> parts() const { return source_.parts; }
    /// The first source.
    [[nodiscard]] const io::Source& source() const { return source_; }
    /// The rig or the warm start; else it has no model.
    [[nodiscard]] const io::Character& character() const { return character_; }
    [[nodiscard]] const std::vector<io::Source>& target_meshes() const { return target_meshes_; }

    /// The result to measure, with its meshes and vertices as the source has them.
    [[nodiscard]] io::Character open_result(const Arguments& arguments) const;

    /// As `PulledClips::run`.
    void run(const std::function<void()>& job) const { clips_.run(job); }

private:
    void add_clips(const io::Source& source, size_t all_clips, const Arguments& arguments);
    [[nodiscard]] std::string clip_name(const io::Source& source, const std::string& own, size_t all_clips,
                                        const Arguments& arguments) const;

    io::ProblemHandle problem_;
    io::Character character_;
    std::vector<io::Source> target_meshes_;
    io::Source source_;
    PulledClips clips_;
};

/// The character that `budget` or `correct` works on.
io::Character open_input_character(const Arguments& arguments);

} // namespace bw::cli
