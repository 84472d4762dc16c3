#pragma once

#include <optional>

#include "evaluate/report.hpp"
#include "model/model.hpp"

namespace bw {

/// What every tool gives.
struct Solved {
    Model model;
    std::optional<Report> report;
};

} // namespace bw
