// Engine Budget: a character's skins, refitted to an engine's bones per vertex.
#pragma once

#include "solve/bake/bake.hpp"
#include "solve/deform/deformer.hpp"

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

/// `target`, if there is one, holds the frames to fit in place of the character's own skin. There is no deformer then.
Solved budget(const Model& character, const Problem* target, const BudgetOptions& options, bool with_report,
              const Machine& machine, const Progress& progress);

} // namespace bw
