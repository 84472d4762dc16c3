// A problem's start, sorted out for a solve: which meshes, bones and clips take part, and how they were bound.
#pragma once

#include "core/backend.hpp"
#include "core/engines.hpp"
#include "core/message.hpp"
#include "rig/play.hpp"
#include "solve/decompose/guidance.hpp"
#include "solve/measure/measure.hpp"

namespace bw {

class Footing {
public:
    /// `problem` has a start, and outlives this.
    Footing(const Problem& problem, Notes& notes);

    /// The start's, with an empty clip for each of the problem's that it lacks.
    [[nodiscard]] const Model& model() const { return model_; }
    /// With no meshes if the start has none like the problem's.
    [[nodiscard]] const Pairing& pairing() const { return pairing_; }

    /// The node of each of the solve's given bones. The locked ones come first.
    [[nodiscard]] const std::vector<uint32_t>& nodes() const { return nodes_; }
    [[nodiscard]] size_t locked() const { return locked_; }

    /// Each node's matrix into the world in which the solve's rest pose lies, and each paired mesh's.
    [[nodiscard]] const std::vector<Affine<double>>& binds() const { return binds_; }
    [[nodiscard]] const std::vector<Affine<double>>& placements() const { return placements_; }

    /// The paired meshes, in that world.
    [[nodiscard]] std::vector<Vec3f> rest() const;

    /// What takes one of the start's other meshes to that world.
    [[nodiscard]] Affine<double> placement_of(const Mesh& other) const;

    /// The start's other meshes that a solve bears on: on bones that it moves, or with more than `influences`.
    [[nodiscard]] std::vector<TargetMesh> dependants(uint32_t influences) const;

    /// The most bones on a vertex; and on one whose weights must stay.
    [[nodiscard]] uint32_t influences() const;
    [[nodiscard]] uint32_t locked_influences() const;

    /// Whether the engine stores the weights that must stay as they are.
    [[nodiscard]] bool locked_weights_suit(const Engine& engine) const;

    [[nodiscard]] Poses poses(std::span<const uint32_t> keys, const UnitSpace& space) const;
    [[nodiscard]] GivenSkin given_skin(const UnitSpace& space) const;
    [[nodiscard]] StartFacts facts() const;

    /// Refuses a start whose mesh is not this frame's: another unit, or another order of vertices.
    void check_against(std::span<const Vec3f> frame) const;

private:
    void find_meshes(Notes& notes);
    void note_old_keys(const Clip& clip, Notes& notes) const;
    void find_bones();
    void find_clips();
    void find_binds();
    [[nodiscard]] std::vector<uint8_t> locked_vertices() const;

    const Problem& problem_;
    const Start& start_;
    Model model_;
    Pairing pairing_;
    std::vector<uint32_t> weighted_; ///< the paired meshes that have a skin
    std::vector<uint32_t> nodes_;
    size_t locked_ = 0;
    std::vector<Affine<double>> binds_, placements_;
};

} // namespace bw
