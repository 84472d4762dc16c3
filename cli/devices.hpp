#pragma once

#include "bonewright/bonewright.h"

namespace bw::cli {

/// A line for each device: what it is, or why it cannot be used.
void print_devices(const bw_run_options& run);

} // namespace bw::cli
