#pragma once

#include <cstdint>

namespace bw {

enum class Skinning { linear, dual_quaternion };

/// How the reference is made: a better deformation than the skin's own, which Engine Budget and Correctives fit.
struct Deformer {
    /// In the order of `bw_deformer`.
    enum class Kind { none, delta_mush, dual_quaternion };

    Kind kind = Kind::none;
    uint32_t smoothing = 20; ///< this and the next are Delta Mush's
    bool length_weight = false;
    Skinning skinning = Skinning::linear; ///< of the skin that it improves on

    /// As a report names it.
    [[nodiscard]] const char* name() const {
        return kind == Kind::none ? "skin" : kind == Kind::delta_mush ? "delta mush" : "dual quaternion";
    }
};

} // namespace bw
