// From detail keys' offsets on every vertex to the shapes that an engine stores.
#pragma once

#include "model/engines.hpp"
#include "solver/detail/offsets.hpp"

namespace bw {

/// Mixes the keys with each other so that each gathers in as few places as it can (a quartimax rotation), with the
/// largest first. They play as before.
void localize_keys(DetailOffsets& offsets, DetailAmounts& amounts, Threads& threads);

/// The amount of each key that is farthest from zero. Divided by that, its amounts lie between -1 and 1.
std::vector<float> peak_amounts(const DetailAmounts& amounts);

/// A shape for each key, at its peak amount. Each leaves out the vertices that it hardly changes.
std::vector<Shape> sparse_shapes(const DetailOffsets& offsets, const DetailAmounts& amounts, const DetailSource& source,
                                 const Engine& engine, Threads& threads);

/// The shape that plays as this one of the mesh does with a negative amount.
Shape opposite_shape(Shape shape, const Mesh& mesh, const Engine& engine);

} // namespace bw
