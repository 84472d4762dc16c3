#pragma once

#include "arguments.hpp"
#include "io/character.hpp"
#include "io/file_problem.hpp"

namespace bw::cli {

/// What `correct` reads besides the character: its targets, and the vertices to skip.
class CorrectInputs {
public:
    CorrectInputs(const io::Character& character, const Arguments& arguments);

    /// The command's options, with these inputs. They last as long as this does.
    [[nodiscard]] bw_correct_options options() const;

    /// As `FileProblem::run`. If the job refuses the targets, the error names the flags that say how they are read.
    void run(const std::function<void()>& job) const;

private:
    void read_targets(const io::Character& character);

    const Arguments& arguments_;
    std::vector<uint32_t> skipped_;
    std::unique_ptr<io::FileProblem> target_; ///< null if the target is a deformer
};

} // namespace bw::cli
