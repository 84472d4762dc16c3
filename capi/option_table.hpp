#pragma once

#include "option_values.hpp"

namespace bw::capi {

/// Without the run options, unless those are asked for.
std::span<const OptionRow> rows_of(bw_tool tool);

} // namespace bw::capi
