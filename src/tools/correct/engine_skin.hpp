// Correctives are solved for the skin that the engine will play.
#pragma once

#include "geometry/welded_mesh.hpp"
#include "solver/correctives/options.hpp"

#include "core/message.hpp"

namespace bw {

/// The character with its weights limited and rounded as the engine stores them; empty if that changes none. Vertices
/// that lose bones to the limit get a note.
std::optional<Model> with_engine_skin(const Model& character, const CorrectOptions& options, Notes& notes);

/// The character's own weights for the points of `body`, which is made of what `with_engine_skin` gave.
Skin full_skin_of(const Model& character, const WeldedMesh& body);

} // namespace bw
