#pragma once

#include "core/message.hpp"
#include "solve/bake/footing.hpp"
#include "solve/bake/rig_motion.hpp"
#include "solve/options.hpp"

namespace bw {

/// A bake's problem and options, once they have been checked against each other and what they imply is filled in.
struct Brief {
    Brief(const Problem& given, const SolveOptions& solve_options, KeyOptions key_options);
    Brief(const Brief&) = delete; // the rig and the footing refer to the problem
    Brief& operator=(const Brief&) = delete;
    ~Brief() = default;

    /// The given one, or a copy with its clips named and cut to those of its rig or start.
    [[nodiscard]] const Problem& problem() const { return changed_ ? *changed_ : given_; }

    SolveOptions solve;
    KeyOptions keys;
    std::optional<RigMotion> rig;
    std::optional<Footing> footing;
    Notes notes;

private:
    void take_rig();
    void take_start();

    const Problem& given_;
    std::optional<Problem> changed_;
};

} // namespace bw
