// Engine Budget: a character's skins, refitted to an engine's bones per vertex.
#pragma once

#include "backend/machine.hpp"
#include "core/progress.hpp"
#include "geometry/deformer.hpp"
#include "model/engines.hpp"
#include "tools/solved.hpp"

namespace bw {

struct BudgetOptions {
    uint32_t influences = 4;
    Engine engine = engines[0];
    std::vector<std::string> clips; ///< empty for all
    std::vector<std::string> remove_bones;
    double fps = 30;
    double unit_mm = 1000;
    uint32_t helper_bones = 0;
    Deformer deformer;
};

/// `reference`, if there is one, holds the frames to fit in place of the character's own skin. There is no deformer
/// then.
Solved budget(const Model& character, const Problem* reference, const BudgetOptions& options, bool with_report,
              const Machine& machine, const Progress& progress);

} // namespace bw
