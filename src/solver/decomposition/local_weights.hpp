// Keeps the weights on chains near their own bones. The closest fit would scatter them, and a bone that is posed by
// hand would then drag patches of cloth that lie far from it.
#pragma once

#include "solver/decomposition/level.hpp"

namespace bw {

class LocalWeights {
public:
    /// `by_place` is a layout's skin of the sample, on `given` bones and then the chains', `bones` in all. The sample
    /// must outlive this.
    LocalWeights(const Sample& sample, Skin by_place, size_t given, size_t bones, float pull);

    /// Call before a weights step, on any level. Takes off each point's weights on bones that are far from it, and
    /// moves the others `pull` of the way towards the layout's.
    void prepare(const Level& level) const;

    /// A skin of the sample, diffused over about a bone's length. Points that the layout has on a given bone alone
    /// stay.
    [[nodiscard]] Skin smoothed(Skin skin) const;

private:
    const Sample& sample_;
    Skin by_place_;
    size_t given_, bones_;
    float pull_;
    Skin near_; ///< its bones are those that a point may have, beside the given ones
};

} // namespace bw
