#pragma once

#include "backend/machine.hpp"
#include "core/progress.hpp"
#include "evaluate/report.hpp"
#include "model/model.hpp"

namespace bw {

/// Plays any model on the frames of a problem, and compares.
Report measure_model(const Problem& given, const Model& model, const Machine& machine, const Progress& progress);

} // namespace bw
