#pragma once

#include <string>

#include "core/message.hpp"
#include "model/model.hpp"

namespace bw {

/// Flags the joints whose names contain one of `parts`, in any case. Notes each part that matches none.
std::vector<uint8_t> bones_named_like(const Model& model, std::span<const std::string> parts, Notes& notes);

/// Where a vertex's weight may go: which joints of one mesh are kept, and their parents and children. Bones between
/// that are removed or carry no vertex are skipped over.
class JointHierarchy {
public:
    /// `kept` flags the nodes that may have weight.
    JointHierarchy(const Model& model, const Mesh& mesh, std::span<const uint8_t> kept);

    /// What the usual tools give: a removed bone's weight goes to its parent (or else its child), then the
    /// `limit` heaviest bones are kept and normalised. Empty if no bone of the vertex has anywhere to go.
    [[nodiscard]] std::vector<Influence> limit_total(std::span<const Influence> original, size_t limit) const;

    /// At most `limit` kept joints: the vertex's own, heaviest first, then their parents, then their children.
    [[nodiscard]] std::vector<uint32_t> candidates(std::span<const Influence> original, size_t limit) const;

    [[nodiscard]] bool keeps(uint32_t joint) const { return kept_[joint] != 0; }

private:
    [[nodiscard]] std::vector<Influence> on_kept_joints(std::span<const Influence> original) const;

    std::vector<uint8_t> kept_;
    Lists parents_; ///< one, or none
    Lists children_;
};

} // namespace bw
