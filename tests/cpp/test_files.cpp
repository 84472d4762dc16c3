// The readers and the writer, mainly for the sanitizers: the Python tests cover the formats' variants.
#include <fstream>
#include <random>
#include <sstream>

#include <catch2/catch.hpp>

#include "io/glb_writer.hpp"
#include "io/library.hpp"
#include "io/output_file.hpp"
#include "motions.hpp"

using namespace bw;
using namespace bw::io;
namespace fs = std::filesystem;

namespace {

struct Folder {
    fs::path path = fs::temp_directory_path() / text("bonewright-test-", std::random_device()());

    Folder() { fs::create_directory(path); }
    ~Folder() {
        std::error_code ignored;
        fs::remove_all(path, ignored);
    }

    [[nodiscard]] fs::path save(const char* name, std::string_view bytes) const {
        std::ofstream(path / name, std::ios::binary) << bytes;
        return path / name;
    }
};

std::string baked_glb(const Cloth& cloth) {
    const bw_faces faces{cloth.triangles.data(), cloth.triangles.size(), nullptr, cloth.triangles.size() / 3};
    const auto problem = make<ProblemHandle>(bw_problem_create, cloth.vertices(), &faces);
    call(bw_problem_add_clip, problem.get(), "Wind", 30.0);
    for (const std::vector<Vec3f>& frame : cloth.frames) {
        const bw_vectors positions{frame.data(), frame.size(), 0, BW_FLOAT};
        call(bw_problem_borrow_frame, problem.get(), &positions);
    }
    bw_model* made = nullptr;
    call(bw_bake, problem.get(), nullptr, nullptr, nullptr, &made, nullptr);
    const ModelHandle model(made);
    std::ostringstream out;
    write_glb(out, made, std::vector<Part>{{"Banner", cloth.vertices(), faces.count}});
    return out.str();
}

std::vector<Vec3f> read_all(const fs::path& file) {
    const Source source = open_source(file, {});
    std::vector<Vec3f> last(source.vertices);
    for (const ClipReader& clip : source.clips)
        for (size_t frame = 0; frame < std::min<size_t>(clip.frames, 100); ++frame) clip.read(frame, last);
    return last;
}

} // namespace

TEST_CASE("a written bake plays as its source", "[files]") {
    const Cloth cloth = banner(8, 4, 6);
    const Folder folder;
    const std::vector<Vec3f> played = read_all(folder.save("banner.glb", baked_glb(cloth)));
    for (size_t vertex = 0; vertex < cloth.vertices(); ++vertex)
        CHECK(length(played[vertex] - cloth.frames.back()[vertex]) < 0.002F);
}

TEST_CASE("a damaged .glb is refused by name, or read within its bounds", "[files]") {
    const std::string whole = baked_glb(banner(4, 2, 3));
    const Folder folder;
    for (size_t length = 0; length < whole.size(); length += 97)
        CHECK_THROWS_WITH(read_all(folder.save("cut.glb", whole.substr(0, length))), Catch::Contains("cut.glb"));

    size_t refused = 0;
    for (size_t at = 20; at < whole.find("BIN"); at += 3) {
        if (whole[at] < '0' || whole[at] > '8') continue;
        std::string damaged = whole;
        damaged[at] = '9';
        try {
            read_all(folder.save("damaged.glb", damaged));
        } catch (const BadFile&) {
            ++refused;
        }
    }
    CHECK(refused > 10);
}

TEST_CASE("a cache's frames can be read in any order", "[files]") {
    const Source source = open_source(EXAMPLE, {});
    std::vector<Vec3f> first(source.vertices), again(source.vertices);
    source.clips[0].read(5, first);
    source.clips[0].read(source.clips[0].frames - 1, again);
    CHECK((again != first));
    source.clips[0].read(5, again);
    CHECK((again == first));
}

TEST_CASE("an output that fails part of the way leaves the old file, and nothing else", "[files]") {
    const Folder folder;
    const fs::path file = folder.save("out.glb", "old");
    const auto fail = [](std::ostream& out) { (out << "half of the new").setstate(std::ios::badbit); };
    CHECK_THROWS_WITH(OutputFile(file, true).write(fail), Catch::Contains("out.glb cannot be written"));
    CHECK(fs::file_size(file) == 3);
    CHECK(std::distance(fs::directory_iterator(folder.path), {}) == 1);
}
