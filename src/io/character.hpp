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

/// For each mesh, its parts with their UVs and materials.
using MeshParts = std::vector<std::vector<Part>>;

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
    MeshParts new_meshes{};                         ///< the model's last meshes, which that file lacks
    /// A bake added the new meshes as target meshes, and its source's mesh was in the file already.
    bool new_meshes_are_target_meshes = false;
    /// The shape keys that a bake turned into bones. The model's first clip has the neutral, and then one on each
    /// frame.
    std::vector<std::string> baked_shapes{};
    /// The model's clips came from another file. Each replaces the whole clip of its name, and the others stay.
    bool clips_are_imported = false;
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

/// The result of a bake, which gave `model`. `base` is its rig or its warm start, or else an empty character.
Character baked_character(Character base, ModelHandle model, std::span<const Source> target_meshes,
                          const Source& source);

} // namespace bw::io
