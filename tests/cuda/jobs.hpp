// Whole jobs for the CUDA tests, below the C API, where they can choose their backend.
#pragma once

#include "../cpp/motions.hpp"
#include "tools/bake/bake.hpp"

struct Job {
    bw::Problem problem;
    bw::SolveOptions options;
    bw::KeyframeOptions keyframes;
    unsigned threads = 1;
    uint64_t memory_limit = 3ULL << 30;
    double least_cpu_seconds = 0; ///< so that `automatic` takes the card for these small jobs
    bw::Progress::Listener listener;

    /// It borrows the frames.
    Job(const std::vector<std::vector<bw::Vec3f>>& frames, const std::vector<uint32_t>& triangles, uint32_t bones);
    Job(const Cloth& cloth, uint32_t bones) : Job(cloth.frames, cloth.triangles, bones) {}

    [[nodiscard]] bw::Solved bake(bw::DeviceKind device) const;
    [[nodiscard]] bw::Report measure(const bw::Model& model, bw::DeviceKind device) const;

    /// On the card, but from the clusters that the CPU finds. Rounding can tip those either way, and all else follows.
    [[nodiscard]] bw::Solved bake_from_same_clusters() const;
};

bool same_bits(const bw::Solved& a, const bw::Solved& b);
