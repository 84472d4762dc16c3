#pragma once

#include <map>
#include <ostream>

#include "bonewright/bonewright.h"
#include "io/source.hpp"

namespace bw::io {

class GlbBuilder;

/// Writes a bake: its skeleton and clips, and a skinned mesh for each of its source's parts.
void write_glb(std::ostream& out, const bw_model* model, std::span<const Part> parts);

/// Adds what a bake has beyond its rig, which may be null. Returns the parts' nodes.
std::vector<size_t> add_bake(GlbBuilder& glb, const bw_model* model, const bw_model* rig, std::span<const Part> parts);

/// The model's nodes, or one clip's channels, from `first` on.
void add_nodes(GlbBuilder& glb, const bw_model* model, size_t first);
void add_channels(GlbBuilder& glb, const bw_model* model, size_t clip, size_t first);

/// Returns their accessor.
size_t add_inverse_binds(GlbBuilder& glb, const bw_mesh& mesh);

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
