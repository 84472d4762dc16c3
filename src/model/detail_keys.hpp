// Detail keys in a model: the shapes PREFIX_Detail_1, PREFIX_Detail_2 and so on. Every mesh that has them plays the
// same amounts. A key may have an *opposite*, which plays its negative amounts for it.
#pragma once

#include "model/model.hpp"

namespace bw {

/// Names that no shape of the model has. If need be, a number is added to the prefix.
std::vector<std::string> new_detail_key_names(const Model& model, const std::string& prefix, size_t count);

inline std::string opposite_name(const std::string& key) { return key + "_Negative"; }

/// Those among a mesh's shapes, without their opposites.
std::vector<std::string> detail_key_names(const Mesh& mesh);

/// With their opposites.
size_t count_detail_shapes(const Mesh& mesh);

struct KeyedMesh {
    uint32_t mesh;
    std::vector<size_t> places; ///< of each key among its shapes
};

/// The meshes that have all these keys; with no keys, none.
std::vector<KeyedMesh> meshes_with_keys(const Model& model, std::span<const std::string> keys);

/// Whether it is the channel of amounts of one of these meshes.
bool has_amounts_of(const Channel& channel, std::span<const KeyedMesh> meshes);

/// A mesh's linear channel for a clip. `amounts` has one for each key, time after time. Their opposites are off, and
/// its other shapes play as they do in the clip now.
Channel detail_channel(const Model& model, const Clip& clip, const KeyedMesh& keyed, std::span<const float> times,
                       std::span<const float> amounts);

/// Adds the channel, in place of any that the clip has for that mesh's amounts.
void replace_amounts(Clip& clip, Channel amounts);

/// In every clip, hands each key's negative amounts to its opposite, if it has one. The model plays as before.
void key_opposites(Model& model);

} // namespace bw
