// The flags that take a bake from a fit to an asset: its largest gap, its keys, and what the artist decides.
#pragma once

#include "arguments.hpp"
#include "flags.hpp"

namespace bw::cli {

/// After the bake's other flags, some of which these exclude.
void add_guidance(CLI::App& app, Arguments& arguments);

} // namespace bw::cli
