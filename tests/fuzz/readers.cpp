// fuzz_readers --reader=NAME: whatever the bytes, a reader refuses them as bad input, or gives a source that can be
// played and written.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <sstream>
#include <string_view>

#include "glb_mutation.hpp"
#include "io/caches/maya_cache.hpp"
#include "io/caches/point_cache.hpp"
#include "io/character.hpp"
#include "io/collider_file.hpp"
#include "io/files/output_file.hpp"
#include "io/files/temporary.hpp"
#include "io/gltf/materials.hpp"
#include "io/gltf/seams.hpp"
#include "io/gltf/writer.hpp"
#include "io/meshes/sequence.hpp"
#include "io/parts.hpp"
#include "io/vertex_lists.hpp"

using namespace bw;
using namespace bw::io;
namespace fs = std::filesystem;

namespace {

fs::path saved(const char* name, std::string_view bytes) {
    static const TemporaryFolder folder;
    write_whole(folder.path() / name, [&](std::ostream& out) { out << bytes; });
    return folder.path() / name;
}

void write_parts(const Source& source, std::span<const Vec3f> positions) {
    GlbBuilder glb;
    MaterialWriter materials(glb);
    size_t first_vertex = 0, first_face = 0;
    for (const Part& part : source.parts) {
        const std::span<const Vec3f> own = positions.subspan(first_vertex, part.vertices);
        PartMesh mesh{own, own, {}};
        append_faces(mesh.faces, view_of(source.faces), first_face, part.faces, -int64_t(first_vertex));
        if (std::ranges::any_of(mesh.faces.items, [&](uint32_t vertex) { return vertex >= part.vertices; }))
            std::abort();
        split_at_seams(part, mesh);
        for (const Material& material : part.materials) materials.add(material);
        first_vertex += part.vertices;
        first_face += part.faces;
    }
    if (first_vertex != source.vertices || first_face != source.faces.size()) std::abort();
}

void use(const Source& source) {
    std::vector<Vec3f> positions = source.rest;
    positions.resize(source.vertices);
    for (const ClipReader& clip : source.clips)
        for (const size_t frame : {clip.frames - 1, size_t(0)}) clip.read(frame, positions);
    write_parts(source, positions);
}

/// Either may be refused.
void read_shapes_and_motion(const fs::path& file) {
    SourceOptions options;
    options.shapes = true;
    try {
        use(open_source(file, options));
    } catch (const BadInput&) {
    }
    use(open_source(file, {}));
}

/// Parsing takes most of the time, so an input is read in only one of the four ways, which its hash picks.
void read_gltf(std::string_view bytes) {
    const fs::path file = saved("model.glb", bytes);
    const size_t way = std::hash<std::string_view>()(bytes) % 4;
    if (way < 2) {
        SourceOptions options;
        options.shapes = way == 1;
        use(open_source(file, options));
    } else if (way == 2) {
        open_character(file, {}, {.welded = true, .parts = std::vector<Part>{{"Body", 5}}});
    } else {
        std::ostringstream saved_again;
        write_glb(saved_again, open_character(file, {}, {.needs_mesh = false}));
    }
}

/// The materials, a zero, and a texture.
void read_mtl(std::string_view bytes) {
    const size_t zero = std::min(bytes.size(), bytes.find('\0'));
    saved("a.mtl", bytes.substr(0, zero));
    saved("a.png", bytes.substr(std::min(bytes.size(), zero + 1)));
    use(open_source(saved("a.obj", "mtllib a.mtl\nusemtl a\nv 0 0 0\nvt 0 0\nf 1/1 1/1 1/1\n"), {}));
}

/// The description, a zero, and the data.
void read_maya(std::string_view bytes) {
    const size_t zero = std::min(bytes.size(), bytes.find('\0'));
    for (const char* name : {"cache.mc", "cache.mcx", "cacheFrame1.mc"})
        saved(name, bytes.substr(std::min(bytes.size(), zero + 1)));
    use(open_maya_cache(saved("cache.xml", bytes.substr(0, zero)), {}));
}

/// A pattern, and then a file's name on each line. The files do not exist.
void read_names(std::string_view bytes) {
    constexpr size_t longest_name = 200;
    static const fs::path folder = saved("none", "").parent_path() / "absent";
    std::istringstream lines{std::string(bytes)};
    std::string pattern;
    std::vector<fs::path> files;
    for (std::string name; std::getline(lines, name);) {
        std::erase_if(name, [](char letter) { return letter == '/' || letter == '\0'; });
        name = name.substr(0, longest_name);
        if (pattern.empty()) pattern = name;
        else if (matches_pattern(name, pattern)) files.push_back(folder / name);
    }
    if (names_sequence(folder / pattern) && !files.empty()) open_sequence(files, {});
}

/// As values and as a list. Either may be refused.
void read_list(std::string_view bytes) {
    constexpr size_t vertices = 1000;
    const fs::path file = saved("list.txt", bytes);
    try {
        read_vertex_values(file);
    } catch (const BadInput&) {
    }
    const std::vector<uint32_t> list = read_vertex_list(file, vertices);
    if (!std::ranges::is_sorted(list) || list.back() >= vertices) std::abort();
}

using Reader = void (*)(std::string_view);
Reader reader = nullptr;

} // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
    const std::map<std::string_view, Reader> readers{
        {"--reader=obj", [](std::string_view bytes) { use(open_source(saved("mesh.obj", bytes), {})); }},
        {"--reader=mtl", read_mtl},
        {"--reader=ply", [](std::string_view bytes) { use(open_source(saved("mesh.ply", bytes), {})); }},
        {"--reader=npz", [](std::string_view bytes) { read_shapes_and_motion(saved("cache.npz", bytes)); }},
        {"--reader=pc2", [](std::string_view bytes) { use(open_pc2(saved("cache.pc2", bytes), {})); }},
        {"--reader=mdd", [](std::string_view bytes) { use(open_mdd(saved("cache.mdd", bytes), {})); }},
        {"--reader=gltf", read_gltf},
        {"--reader=maya", read_maya},
        {"--reader=colliders", [](std::string_view bytes) { read_colliders(saved("colliders.json", bytes)); }},
        {"--reader=names", read_names},
        {"--reader=list", read_list}};
    for (const char* word : std::span(*words, size_t(*count)))
        if (readers.contains(word)) reader = readers.at(word);
    if (reader != nullptr) return 0;
    std::puts(text("name one of ", listed(readers, &std::pair<const std::string_view, Reader>::first)).c_str());
    std::exit(2);
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
    const std::optional<std::string> glb = GlbMutator(seed).mutated({reinterpret_cast<const char*>(data), size});
    if (!glb || glb->size() > max_size) return LLVMFuzzerMutate(data, size, max_size);
    std::ranges::copy(*glb, data);
    return glb->size();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    try {
        reader({reinterpret_cast<const char*>(data), size});
    } catch (const BadInput&) { // any other exception ends the run
    }
    return 0;
}
