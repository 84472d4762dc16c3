// A vertex animation in a file. Opening it reads the mesh; frames are read when they are asked for.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/part.hpp"
#include "io/rows.hpp"

namespace bw::io {

/// For a file that does not say.
constexpr double default_fps = 30;

struct ClipReader {
    std::string name;
    double fps;
    size_t frames;
    std::function<void(size_t frame, std::span<Vec3f> positions)> read; ///< fastest going forwards
    bool reads_in_parallel = false; ///< whether several threads may call that at once
    /// May be empty. Gives all the frames, one after another, faster than `read` does.
    std::function<std::shared_ptr<Vec3f>()> read_whole = {};
};

struct Source {
    std::string file; ///< as messages name it
    size_t vertices = 0;
    Lists faces;
    std::vector<Part> parts;
    std::vector<Vec3f> rest;         ///< may be empty, if there are clips
    std::vector<Vec3f> rest_normals; ///< may be empty
    std::vector<ClipReader> clips;
    std::vector<std::string> shapes; ///< their names, if they were asked for
    bool names_its_clips = false;    ///< else its one clip is named after the file
    bool is_split_at_seams = false;  ///< as glTF has its vertices
    bool was_chosen_by_name = false; ///< its parts may be only some of its file's meshes
    double stated_unit = 1;          ///< in metres: the file's own, which its reader has already applied
};

struct SourceOptions {
    std::optional<double> fps;        ///< a cache's frame rate, or the rate at which a glTF file is played
    std::vector<std::string> clips;   ///< of a file that names them; empty for all
    std::vector<std::string> objects; ///< patterns, with * and ?, for the meshes to take; empty for all
    std::string mesh;                 ///< the file that has the faces for the source's vertices
    std::string measured;             ///< the result that is to be measured against it, if that is the job
    size_t first_frame = 0;           ///< frames keep their numbers, but earlier ones cannot be read
    std::optional<size_t> last_frame;
    std::optional<double> metres_per_unit; ///< in place of the file's own unit, or else of metres
    bool shapes = false;     ///< in place of its motion, one clip: the neutral, and then each shape key in full
    uint64_t hold_bytes = 0; ///< of frames that may be read at once and held, where that is faster than pulling them
    bool z_up = false;
    bool outside_files = false; ///< a file may refer to others outside its folder
    std::string blender;        ///< the program, or a Python that has `bpy`; empty to look for one
    std::string python;         ///< one more place to look: the Python that the host runs in

    /// Takes a sentence that the user should see.
    std::function<void(const std::string&)> note = [](const std::string&) {};
    /// Called during long waits. It may throw to end them.
    std::function<void()> poll = [] {};

    /// For another file of the same job: with its unit and axes, and without the options that select from the source.
    [[nodiscard]] SourceOptions for_other_file() const;
    /// The `fps`, or else the default, with a note that `file` gave none.
    [[nodiscard]] double fps_for(const std::filesystem::path& file) const;
};

/// Refuses a frame that the library would refuse, while its file is still known: a position is not finite, or is huge.
void require_usable(std::span<const Vec3f> positions, size_t frame);

/// The name for a shape key that has none in its file.
std::string name_of_shape(size_t index);

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& file);

/// VRM is too.
bool is_gltf(const std::filesystem::path& file);

/// Alembic, USD, FBX and .blend.
bool needs_blender(const std::filesystem::path& file);

/// Chooses the reader by the file's extension. The source is in metres, with Y up. Errors name the file.
Source open_source(const std::filesystem::path& file, const SourceOptions& options);

/// One source for each file; but OBJ or PLY files, as a shell makes them of a pattern, are the frames of one.
std::vector<Source> open_sources(std::span<const std::string> files, const SourceOptions& options);

/// Only the mesh, with no clips. Its `rest` is the file's own rest pose, or else its first frame.
Source open_mesh(const std::filesystem::path& file, const SourceOptions& options);

} // namespace bw::io
