// New bones in a skeleton that exists: their names, their parents, and local keys for a motion in the world.
#pragma once

#include "solve/bake/assemble.hpp"

namespace bw {

/// The bone among the first that would leave this one the least to do, with a preference for those near it.
/// `distances` are to each of those; all is in unit space.
size_t best_parent(const Poses& poses, size_t bone, const Vec3f& pivot, std::span<const double> distances);

/// Adds a node at the pivot, with its parent's axes, and the next of `binds`: each node's world matrix when bound.
uint32_t add_node(Model& model, std::vector<Affine<double>>& binds, uint32_t parent, const Vec3f& pivot,
                  std::string name);

/// Gives the baked model's keyed nodes new channels in its paired clips, so that they move as their bones' poses do.
/// Nodes from `first_new` on get their rest pose in all other clips.
void key_nodes(Baked& baked, const Problem& problem, const Poses& poses, const UnitSpace& space,
               std::span<const uint32_t> nodes_of_bones, std::span<const Affine<double>> binds, size_t first_new,
               const KeyOptions& options);

} // namespace bw
