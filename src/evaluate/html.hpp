// A report as one page that needs nothing beside it. page/ has its markup, style and scripts.
#pragma once

#include <functional>
#include <string_view>

#include "evaluate/report.hpp"

namespace bw {

struct PageOptions {
    std::string title;
    bool z_up = false;
    std::string_view json; ///< the report's own, or the host's version of it
};

/// Hands the page to `write`, piece by piece. Refuses bad JSON before it writes anything.
void write_html(const Report& report, const PageOptions& options, const std::function<void(std::string_view)>& write);

} // namespace bw
