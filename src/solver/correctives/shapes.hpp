// From the fit to shape keys: sparse, named, and with normals.
#pragma once

#include <string_view>

#include "solver/correctives/fit.hpp"

namespace bw {

struct Corrective {
    ShapeKeyAngle shape_key;
    ShapeKeyDriver driver; ///< with no name, and on the training set's joint
    std::vector<uint32_t> points;
    std::vector<Vec3f> offsets; ///< in their meshes' own spaces
    float largest = 0;          ///< at the world's scale
};

/// One for each shape key. Offsets no longer than `least_offset` in the world are left out.
std::vector<Corrective> gather_correctives(const FitTask& task, std::span<const ShapeKeyAngle> shape_keys,
                                           std::span<const PatchFit> fits, float least_offset);

/// Drops the joints whose shape keys move nothing further than `least`, and the shape keys that move nothing.
void drop_idle(std::vector<Corrective>& correctives, float least);

/// Flags the points that they move.
std::vector<uint8_t> moved_points(std::span<const Corrective> correctives, size_t points);

/// How far they move each point in a pose, with the amounts that their drivers give there.
std::vector<Vec3f> corrective_moves(const TrainingSet& training, std::span<const Corrective> correctives,
                                    const ReferencePose& posed);

/// Whether a shape is named as those of `table_for` are.
bool is_corrective_name(std::string_view name);

/// One shape key for each corrective, and only the joints that have one.
DriverTable table_for(std::span<const Corrective> correctives, std::span<const DriverJoint> joints);

/// The character with a shape for each corrective, on each mesh that it moves, and the table added to its drivers.
Model with_shapes(const FitTask& task, std::span<const Corrective> correctives, const DriverTable& table,
                  const Engine& engine);

} // namespace bw
