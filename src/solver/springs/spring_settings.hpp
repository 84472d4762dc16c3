// Finds the springs' settings and their colliders' radii, for a skin that stays as it is.
#pragma once

#include "core/progress.hpp"
#include "skeleton/chain.hpp"
#include "solver/motion.hpp"
#include "solver/springs/spring_scene.hpp"

namespace bw {

/// Points of the mesh with a skin on the motion's given bones, and then on the chains'.
struct SkinnedPoints {
    const Points& points;
    std::span<const float> importance;
    Fit& fit;
};

class SpringSettings {
public:
    /// Reads a few of the points on some frames. All but `motion` must outlive this.
    SpringSettings(const SpringScene& scene, std::span<const Chain> chains, SkinnedPoints mesh, const Motion& motion);

    /// Searches around the settings so far, for the points' skin and rest pose as they are now. `reach` is how far, and
    /// one is wide enough for a first search.
    void improve(double reach, size_t generations, Threads& threads, const Progress& progress);

    [[nodiscard]] GarmentDriver driver() const { return driver_at(found_); }

private:
    /// A point as the search plays it, in the world.
    struct Probe {
        Vec3f rest;
        std::vector<Influence> influences; ///< of the driver's inputs and springs
        float importance;
    };

    [[nodiscard]] GarmentDriver driver_at(std::span<const double> point) const;
    [[nodiscard]] std::vector<Probe> probes() const;
    [[nodiscard]] double cost_of(const GarmentDriver& driver, std::span<const Probe> probes) const;

    const SpringScene& scene_;
    std::span<const Chain> chains_;
    std::vector<uint32_t> beside_; ///< for each joint, the nearest in another chain
    SkinnedPoints mesh_;
    uint32_t given_bones_;
    UnitSpace space_;
    std::vector<uint32_t> points_;              ///< of the mesh's
    std::vector<size_t> frames_;                ///< how many of each clip are played
    std::vector<std::vector<Vec3f>> simulated_; ///< those points on each of the motion's frames; empty if it is skipped
    std::vector<std::vector<float>> simulated_depths_; ///< how far those are inside the capsules
    std::vector<double> found_;                        ///< the search's coordinates
};

} // namespace bw
