#pragma once

#include <map>
#include <ostream>

#include "bonewright/bonewright.h"
#include "io/glb_builder.hpp"
#include "io/source.hpp"

namespace bw::io {

/// The parts of each of a model's last meshes: a bake's targets, and then its source.
using NewMeshes = std::vector<std::vector<Part>>;

/// Writes a bake: its skeleton and clips, and a skinned mesh for each part.
void write_glb(std::ostream& out, const bw_model* model, NewMeshes meshes);

/// They share one skin. A part whose name is taken gets a number. Returns the parts' nodes.
std::vector<size_t> add_meshes(GlbBuilder& glb, const bw_model* model, NewMeshes meshes);

/// The model's nodes from `first` on.
void add_nodes(GlbBuilder& glb, const bw_model* model, size_t first);

/// The mesh's joints and inverse binds, as an item of "skins".
Json skin_of(GlbBuilder& glb, const bw_mesh& mesh);

/// As glTF calls it.
const char* path_of(bw_property property);

/// Returns a primitive's JOINTS_n and WEIGHTS_n attributes by name: four bones to a set, and no set of zeros.
std::map<std::string, size_t> add_weights(GlbBuilder& glb, std::span<const bw_influence> skin, size_t influences);

/// Adds channels to one of a file's animations. Those that follow each other with the same times share them.
class ChannelWriter {
public:
    ChannelWriter(GlbBuilder& glb, size_t clip) : glb_(glb), clip_(clip) {}

    /// A channel of amounts takes the place of the one that the node has. Its numbers must outlive the writer.
    void add(const bw_channel& channel, size_t node);

private:
    GlbBuilder& glb_;
    size_t clip_;
    std::span<const float> times_;
    size_t times_accessor_ = 0;
};

} // namespace bw::io
