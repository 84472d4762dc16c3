// What an engine asks of a model beyond its weights per vertex.
#pragma once

#include "core/message.hpp"
#include "model/engines.hpp"
#include "model/model.hpp"

namespace bw {

/// For an engine that allows no weight on a root bone, gives that weight to a new child that follows the root exactly,
/// in the meshes from `first_mesh` on. Notes that, and each of the engine's rules that the model still breaks.
void apply_engine_rules(const Engine& engine, Model& model, size_t first_mesh, Notes& notes);

} // namespace bw
