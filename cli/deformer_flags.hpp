// The flags that choose a deformer, for the commands that can aim at one.
#pragma once

#include "bonewright/bonewright.h"
#include "flags.hpp"

namespace bw::cli {

/// `options` have their defaults; a command whose default is no deformer offers that too.
template <class Options> void add_deformer(CLI::App& app, Options& options, const std::string& help) {
    Choices<bw_deformer> deformers{{"delta-mush", BW_DEFORMER_DELTA_MUSH},
                                   {"dual-quaternion", BW_DEFORMER_DUAL_QUATERNION}};
    if (options.deformer == BW_DEFORMER_NONE) deformers.emplace(deformers.begin(), "none", BW_DEFORMER_NONE);
    app.option_defaults()->group("Target");
    add_choice(app, "--deformer", options.deformer, deformers, text(help, " [", deformers.front().first, "]"));
    add_count(app, "--smoothing", options.smoothing, text("Delta Mush's iterations [", options.smoothing, "]"));
    add_choice(app, "--smoothing-type", options.smoothing_type,
               {{"simple", BW_SMOOTHING_SIMPLE}, {"length-weight", BW_SMOOTHING_LENGTH_WEIGHT}}, "[simple]");
}

/// Call when the command line has been parsed.
inline void check_deformer(const CLI::App& app, bw_deformer deformer) {
    for (const char* flag : {"--smoothing", "--smoothing-type"})
        require(deformer == BW_DEFORMER_DELTA_MUSH || app.count(flag) == 0, flag,
                " is Delta Mush's, and --deformer does not name that");
}

} // namespace bw::cli
