#pragma once

#include "arguments.hpp"
#include "io/character_output.hpp"

namespace bw::cli {

/// The files that a command writes. They are opened before the job, so that a bad name costs no time.
struct Outputs {
    std::optional<io::CharacterOutput> character;
    std::optional<io::OutputFile> report; ///< as JSON
    std::optional<io::OutputFile> page;

    explicit Outputs(const Arguments& arguments);

    void write_report(const bw_report* figures, const Arguments& arguments);
    void commit();
};

} // namespace bw::cli
