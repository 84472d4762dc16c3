#pragma once

#include "geometry/reference.hpp"

namespace bw {

/// A character's vertices in the world, as a deformer leaves them in some poses.
class DeformedFrames {
public:
    DeformedFrames(const Model& character, const Deformer& deformer, const cpu::Kernels& kernels, Threads& threads)
        : body_(character), deformer_(deformer), kernels_(kernels), threads_(threads) {}

    /// A frame for each pose, mesh after mesh. They last until the next call.
    std::vector<const Vec3f*> in(std::span<const ModelPose> poses, const Progress& progress);

    /// The memory that it needs beside its frames.
    static double working_bytes(const Model& character, size_t lanes, size_t threads);

private:
    WeldedMesh body_;
    Deformer deformer_;
    const cpu::Kernels& kernels_;
    Threads& threads_;
    std::vector<Vec3f> positions_;
};

} // namespace bw
