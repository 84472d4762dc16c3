// What an engine plays: a skeleton, meshes bound to it, and clips of local keyframes. A bake's result is one, and so is
// a character. Numbers are stored as floats, as files store them, so that what is measured is what is written.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/lists.hpp"
#include "core/rotation.hpp"
#include "model/drivers.hpp"
#include "model/skin.hpp"

namespace bw {

/// Scale, then rotation, then translation.
struct Trs {
    Vec3d translation{0, 0, 0};
    Quaternion<double> rotation{0, 0, 0, 1};
    Vec3d scale{1, 1, 1};
};

struct Node {
    std::string name;
    int32_t parent = -1;
    Trs rest;
};

/// A shape key, or morph target. It lists only the vertices that it changes.
struct Shape {
    std::string name;
    std::vector<uint32_t> vertices; ///< rising
    std::vector<Vec3f> offsets;
    std::vector<Vec3f> normal_offsets; ///< may be empty
    float amount = 0;                  ///< where no clip says otherwise

    [[nodiscard]] Vec3f offset_of(size_t vertex) const {
        const auto found = std::ranges::lower_bound(vertices, vertex);
        return found != vertices.end() && *found == vertex ? offsets[size_t(found - vertices.begin())] : Vec3f::zero();
    }
};

struct Mesh {
    std::string name;
    std::vector<Vec3f> positions;
    std::vector<Vec3f> normals; ///< may be empty
    std::shared_ptr<const Lists> faces;
    Skin skin;                    ///< its bones index `joints`
    std::vector<uint32_t> joints; ///< nodes
    std::vector<Affine<float>> inverse_binds;
    std::vector<Shape> shapes;
    bool skinned = true; ///< else it only follows its one joint
};

enum class Property { translation, rotation, scale, amounts };
enum class Interpolation { linear, step, cubic };

struct Channel {
    Property property;
    uint32_t target; ///< a node; for amounts, a mesh
    Interpolation interpolation = Interpolation::linear;
    std::vector<float> times;
    std::vector<float> values; ///< for each keyframe; a cubic one has in-tangent, value and out-tangent

    /// The numbers in one value.
    [[nodiscard]] size_t width() const {
        return values.size() / times.size() / (interpolation == Interpolation::cubic ? 3 : 1);
    }
};

struct Clip {
    std::string name;
    std::vector<Channel> channels;

    [[nodiscard]] double duration() const {
        double last = 0;
        for (const Channel& channel : channels) last = larger(last, double(channel.times.back()));
        return last;
    }
};

struct Model {
    std::vector<Node> nodes;
    std::vector<uint32_t> parents_first; ///< the nodes, each after its parent
    std::vector<Mesh> meshes;
    std::vector<Clip> clips;
    std::optional<DriverTable> drivers{}; ///< of those shapes whose amounts follow the bones
};

/// A model with these nodes and nothing else. Refuses parents that do not exist or that form a cycle.
Model model_of_nodes(std::vector<Node> nodes);

/// Adds a node last, and returns its place.
uint32_t add_node(Model& model, std::string name, uint32_t parent, const Trs& rest);

/// The first node above this one that is flagged.
std::optional<uint32_t> nearest_ancestor(const Model& model, uint32_t node, std::span<const uint8_t> flags);

/// For each node, how many of the flagged ones are it or lie below it.
std::vector<size_t> flagged_below(const Model& model, std::span<const uint8_t> flags);

/// Flags the nodes that carry a vertex of these meshes.
std::vector<uint8_t> used_nodes(const Model& model, std::span<const uint32_t> meshes);

/// The meshes that are bound to bones. Refuses a character with none.
std::vector<uint32_t> skinned_meshes(const Model& character);

/// The clip with that name, or for an empty one the clip at `place`. `owner` names the model in an error.
uint32_t find_clip(const Model& model, const std::string& name, size_t place, const char* owner);

/// The clips with these names; with none, all.
std::vector<uint32_t> find_clips(const Model& model, std::span<const std::string> names, const char* owner);

} // namespace bw
