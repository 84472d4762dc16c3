// Smoothing spreads as diffusion does: n iterations reach about the square root of n edges. A joint looks right when
// they reach as far as the limb is thick, so n goes with the square of its radius over an edge's length.
#include "geometry/smoothing.hpp"

#include <map>

#include "geometry/skinner.hpp"
#include "model/bind_pose.hpp"

namespace bw {
namespace {

/// Set by eye, on elbows and knees of coarse and of dense characters.
constexpr double iterations_per_squared_edges = 0.46;

/// A given smoothing is far off if it is more than this many times the choice, or less than its inverse.
constexpr uint32_t far_factor = 3;

/// The edges on which the heaviest bone changes from one to another. They circle a limb at its joint.
struct JointRing {
    size_t edges = 0;
    double length = 0;
    Vec3d middles = Vec3d::zero(); ///< this and the next are sums, weighted by the edges' lengths
    double squared_middles = 0;

    void add(const Vec3d& from, const Vec3d& to) {
        const Vec3d middle = (from + to) * 0.5;
        const double own = bw::length(to - from);
        ++edges;
        length += own;
        middles += middle * own;
        squared_middles += squared(middle) * own;
    }

    [[nodiscard]] double squared_radius() const {
        return std::max(0.0, ratio(squared_middles - ratio(squared(middles), length), length));
    }
};

/// Empty if no edge joins the skin of two bones.
std::optional<uint32_t> suitable_smoothing(const WeldedMesh& body) {
    const std::vector<Vec3f> rest = Skinner(body, bind_pose(body.model), Skinning::linear).applied_to(body.positions);
    const auto node_of = [&](uint32_t point) { return body.bones[body.skin[point][0].bone].node; };
    const Lists neighbours = body.neighbours();
    std::map<std::pair<uint32_t, uint32_t>, JointRing> rings;
    double all_lengths = 0;
    for (uint32_t point = 0; point < body.size(); ++point) {
        for (const uint32_t other : neighbours[point]) {
            all_lengths += length(rest[other] - rest[point]);
            if (node_of(point) < node_of(other))
                rings[{node_of(point), node_of(other)}].add(as<double>(rest[point]), as<double>(rest[other]));
        }
    }

    // The edges at a joint count as much as the whole mesh's, which tell of the skin beyond it. Large joints count
    // most, so that fingers and a face's bones do not decide.
    const double mesh_edge = ratio(all_lengths, double(neighbours.items.size()));
    double sum = 0, weights = 0;
    for (const auto& [nodes, ring] : rings) {
        const double weight = ring.length * std::sqrt(ring.squared_radius());
        sum += weight * ratio(ring.squared_radius(), mesh_edge * ring.length / double(ring.edges));
        weights += weight;
    }
    if (!(weights > 0) || !std::isfinite(sum)) return std::nullopt;
    return uint32_t(std::clamp<double>(std::round(iterations_per_squared_edges * sum / weights), 1, most_smoothing));
}

} // namespace

Deformer suited_to(const WeldedMesh& body, Deformer deformer, Notes& notes) {
    if (deformer.kind != Deformer::Kind::delta_mush) return deformer;
    const uint32_t given = deformer.smoothing, suitable = suitable_smoothing(body).value_or(given);
    if (deformer.auto_smoothing) deformer.smoothing = suitable;
    else if (std::max(given, suitable) > far_factor * std::min(given, suitable))
        notes.push_back(message("smoothing_does_not_suit",
                                "The smoothing is {smoothing}, but about {suitable} suits this mesh, so its joints {}. "
                                "Try [automatic smoothing](smoothing=auto).",
                                given, suitable, given > suitable ? "may look too soft" : "will gain little"));
    deformer.auto_smoothing = false;
    return deformer;
}

} // namespace bw
