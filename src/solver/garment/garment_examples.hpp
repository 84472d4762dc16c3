// What a garment's driver is fitted to: some frames of the simulated clips, with the character's pose on each.
#pragma once

#include "model/collider.hpp"
#include "model/pairing.hpp"
#include "skeleton/chain.hpp"
#include "solver/garment/cloth_layout.hpp"

namespace bw {

/// A baked garment on its character.
struct GarmentTask {
    const Problem& problem;
    Frames& frames;
    const Model& model;
    const Pairing& pairing;
    size_t first_new_node; ///< the garment's bones are the nodes from there on
    size_t bones;
    std::span<const ChainNodes> chains; ///< if they are chains, whose end nodes follow them
    std::vector<uint32_t> rig_bones;    ///< that it may follow
    std::vector<Collider> colliders;
    Vec3d up;
    double character_size; ///< the diagonal of its box
    std::span<const std::string> detail_keys;

    [[nodiscard]] const Mesh& mesh() const { return model.meshes[pairing.meshes.front()]; }
};

struct ExampleFrame {
    std::vector<Affine<float>> motions;           ///< of every node, from rest
    std::vector<Vec3f> particles, probes, sample; ///< in the world, as simulated
    std::vector<float> amounts{};                 ///< of the mesh's shapes, which are its detail keys

    /// The bones of `skin` are nodes.
    [[nodiscard]] Vec3f skinned(std::span<const Influence> skin, const Vec3f& position) const {
        Vec3f sum = Vec3f::zero();
        for (const auto [node, weight] : skin) sum += motions[node] * position * weight;
        return sum;
    }

    [[nodiscard]] float scale_of(uint32_t node) const { return std::cbrt(std::abs(determinant(motions[node].linear))); }
};

struct ExampleClip {
    uint32_t clip; ///< the model's
    std::vector<double> times;
    std::vector<ExampleFrame> frames;
};

struct GarmentExamples {
    std::vector<Affine<double>> rests; ///< of every node, into the world
    std::vector<uint32_t> sample;      ///< vertices that stand for all when a gap is measured
    std::vector<ExampleClip> clips;

    template <class Visit> void for_each_frame(const Visit& visit) const {
        for (const ExampleClip& clip : clips)
            for (const ExampleFrame& frame : clip.frames) visit(frame);
    }

    /// `measure(frame)` on every frame.
    template <class Measure> [[nodiscard]] std::vector<float> on_each_frame(const Measure& measure) const {
        std::vector<float> values;
        for_each_frame([&](const ExampleFrame& frame) { values.push_back(measure(frame)); });
        return values;
    }
};

/// About how many frames are taken. The regression's memory grows with that times the garment's bones.
inline size_t most_examples(size_t bones) { return std::clamp<size_t>((size_t(1) << 16) / (bones + 1), 32, 1024); }

/// Reads the source once.
GarmentExamples gather_examples(const GarmentTask& task, const ClothLayout& layout);

/// The vertices that stand for a mesh with that many.
std::vector<uint32_t> garment_sample(size_t vertices);

} // namespace bw
