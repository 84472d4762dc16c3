#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "geometry/shells.hpp"
#include "geometry/welding.hpp"
#include "solver/motion.hpp"

namespace bw {

/// Some of a surface's points, each standing for the region around it.
struct Sample {
    std::vector<uint32_t> points;
    std::vector<uint32_t> region_of_point; ///< for every point of the surface
    std::vector<float> importance;         ///< of each region: the sum over its points
    Lists neighbours;                      ///< the regions that touch

    [[nodiscard]] size_t size() const { return points.size(); }
};

/// Cuts a surface into ever smaller regions of points with similar trajectory features, by halving the widest.
class Sampler {
public:
    /// No region spans two of `shells`, and each shell has enough regions to show how it rotates.
    Sampler(const Surface& surface, std::span<const TrajectoryFeatures> features, const Shells& shells,
            Threads& threads);

    /// Goes on cutting until there are about `count` regions.
    Sample sample(size_t count);

private:
    struct Cell {
        uint32_t begin, end; ///< in `order_`
        TrajectoryFeatures mean;
        float spread; ///< the sum of squared distances from the mean; zero if it cannot be cut
        int widest;   ///< the axis
    };

    [[nodiscard]] Cell describe(uint32_t begin, uint32_t end) const;
    void halve(std::span<const uint32_t> cells);
    [[nodiscard]] uint32_t most_central(const Cell& cell) const;

    const Surface& surface_;
    std::span<const TrajectoryFeatures> features_;
    Threads& threads_;
    std::vector<uint32_t> order_;
    std::vector<Cell> cells_;
};

/// Every point, standing for itself.
Sample whole_sample(const Surface& surface);

/// The sample with a further region for each of `added`, which are points that it lacks. Such a region has that point
/// alone, and comes last.
Sample with_points(Sample sample, std::span<const uint32_t> added, const Surface& surface, Threads& threads);

/// A sample as a backend takes it, with normals.
Points points_of(const Sample& sample, const Surface& surface, const Motion& motion, Threads& threads);

/// Some of the surface's points, each on its own and without normals.
Points points_of(std::span<const uint32_t> some, const Surface& surface, const Motion& motion, Threads& threads);

} // namespace bw
