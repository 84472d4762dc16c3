#pragma once

#include "arguments.hpp"
#include "io/character.hpp"
#include "io/file_problem.hpp"

namespace bw::cli {

/// The command's source files as one problem, with all else that its flags give a bake.
class Input {
public:
    explicit Input(const Arguments& arguments);

    [[nodiscard]] const io::FileProblem& problem() const { return *problem_; }
    /// The rig or the warm start; else it has no model.
    [[nodiscard]] const io::Character& character() const { return character_; }

    /// The character that a bake of the problem has made, which gave `model`.
    [[nodiscard]] io::Character baked(io::ModelHandle model) const;

    /// The result to measure, with its meshes and vertices as the source has them.
    [[nodiscard]] io::Character open_result(const Arguments& arguments) const;

private:
    io::Character character_;
    std::unique_ptr<io::FileProblem> problem_;
    std::vector<io::Source> target_meshes_;
};

/// The character that `budget` or `correct` works on.
io::Character open_input_character(const Arguments& arguments);

} // namespace bw::cli
