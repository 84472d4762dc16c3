// A character, whatever its file's format: open one, replace its model with a job's result, and save it.
#pragma once

#include <memory>
#include <optional>

#include "io/library.hpp"
#include "io/source.hpp"

namespace bw::io {

/// What a file held when it was read. Only the writer looks into it, to keep all that the model does not describe,
/// such as materials, cameras and extensions.
struct OriginalFile;

/// What the file is told of a mesh that it lacks.
enum class MeshRole {
    own,         ///< it is the character's first bake, or a host made it
    added,       ///< a bake added it to a character
    late_target, ///< as a target mesh, and that bake's source was among the character's meshes already
};

struct NewMesh {
    std::vector<Part> parts; ///< with their UVs and materials
    MeshRole role = MeshRole::own;
};

struct Character {
    std::shared_ptr<bw_model> model; ///< the nodes, meshes, clips and drivers, with their names
    double metres_per_unit = 1;
    std::optional<double> fps{};             ///< the frame rate of what it was read or baked from, if that has one
    std::vector<uint32_t> body_meshes{};     ///< the skinned meshes that no bake added
    std::vector<Lists> polygons{};           ///< of those meshes whose faces are known from before triangulation
    bool has_dual_quaternions = false;       ///< its file plays all its skins so, though the model cannot
    std::filesystem::path file{};            ///< that it was opened from, if any
    std::filesystem::path driver_table{};    ///< the file that the model's drivers were read from, if any
    std::vector<std::string> driven_bones{}; ///< the bones that its file marks as having a driver

    std::shared_ptr<const OriginalFile> original{}; ///< null for a new character
    std::vector<NewMesh> new_meshes{};              ///< the model's last meshes, which that file lacks
    /// The shape keys that a bake turned into bones. The model's first clip has the neutral, and then one on each
    /// frame.
    std::vector<std::string> baked_shapes{};
    /// The models that it had before each time that clips from another file were driven. Each of those replaces the
    /// whole clip of its name, and the others stay.
    std::vector<std::shared_ptr<bw_model>> before_driving{};
};

struct CharacterOptions {
    bool needs_mesh = true;
    /// Joins the copies of a vertex that were made at seams, and puts the vertices in their first order, if the file
    /// records that.
    bool welded = false;
    /// If the file has a mesh with each part's name and size, only those are read, in this order.
    std::span<const Part> parts{};
};

/// From glTF, or through Blender from FBX, USD or .blend. Errors name the file.
Character open_character(const std::filesystem::path& file, const SourceOptions& options,
                         const CharacterOptions& how = {});

/// A character that no file has: each of the model's meshes is one part, with no UVs and no material.
Character character_of_model(std::shared_ptr<bw_model> model);

/// The result of a bake, which gave `model`. `base` is its rig or its warm start, or else an empty character. The
/// source and any of the target meshes may be null, if they were not read from files.
Character baked_character(Character base, std::shared_ptr<bw_model> model, const Source* source,
                          std::span<const Source* const> target_meshes);

/// The result of `bw_drive`, which gave `model`.
Character driven_character(Character base, std::shared_ptr<bw_model> model);

} // namespace bw::io
