// The jobs: Motion to Bones, and measuring a model against its source.
#pragma once

#include "core/problem.hpp"
#include "report/report.hpp"
#include "rig/model.hpp"
#include "solve/options.hpp"

namespace bw {

struct Solved {
    Model model;
    std::optional<Report> report;
};

Solved bake(const Problem& problem, const SolveOptions& solve, const KeyOptions& keys, bool with_report,
            const Machine& machine, const Progress& progress);

Report measure_model(const Problem& problem, const Model& model, const Machine& machine, const Progress& progress);

} // namespace bw
