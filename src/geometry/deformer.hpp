#pragma once

#include <cstdint>
#include <optional>

namespace bw {

constexpr uint32_t most_smoothing = 1000;

enum class Skinning { linear, dual_quaternion };

/// How the reference is made: a better deformation than the skin's own, which Engine Budget and Correctives fit.
struct Deformer {
    /// In the order of `bw_deformer`.
    enum class Kind { none, delta_mush, dual_quaternion };

    Kind kind = Kind::none;
    uint32_t smoothing = 20; ///< this and the next two are Delta Mush's
    bool length_weight = false;
    bool auto_smoothing = false;          ///< `suited_to` has yet to choose it
    Skinning skinning = Skinning::linear; ///< of the skin that it improves on

    [[nodiscard]] std::optional<uint32_t> iterations() const {
        return kind == Kind::delta_mush ? std::optional(smoothing) : std::nullopt;
    }

    /// As a report names it.
    [[nodiscard]] const char* name() const {
        return kind == Kind::none ? "skin" : kind == Kind::delta_mush ? "delta mush" : "dual quaternion";
    }
};

} // namespace bw
