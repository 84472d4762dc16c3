// The readers and the writer, mainly for the sanitizers: the Python tests cover the formats' variants.
#include <csignal>
#include <fstream>
#include <sstream>
#include <string_view>

#ifdef __linux__
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <catch2/catch.hpp>

#include "io/character_output.hpp"
#include "io/files/column_major_table.hpp"
#include "io/files/output_file.hpp"
#include "io/gltf/writer.hpp"
#include "io/library.hpp"
#include "motions.hpp"

using namespace bw;
using namespace bw::io;
namespace fs = std::filesystem;

namespace {

struct Folder {
    TemporaryFolder held;
    fs::path path = held.path();

    [[nodiscard]] fs::path save(const char* name, std::string_view bytes) const {
        std::ofstream(path / name, std::ios::binary) << bytes;
        return path / name;
    }
};

Character baked(const Cloth& cloth) {
    const bw_faces faces{cloth.triangles.data(), cloth.triangles.size(), nullptr, cloth.triangles.size() / 3};
    const auto problem = make<ProblemHandle>(bw_problem_create, cloth.vertices(), &faces);
    call(bw_problem_add_clip, problem.get(), "Wind", 30.0);
    for (const std::vector<Vec3f>& frame : cloth.frames) {
        const bw_vectors positions{frame.data(), frame.size(), 0, BW_FLOAT};
        call(bw_problem_borrow_frame, problem.get(), &positions);
    }
    bw_model* made = nullptr;
    call(bw_bake, problem.get(), nullptr, nullptr, nullptr, &made, nullptr);
    return character_of_model(ModelHandle(made));
}

std::string as_glb(const Character& character) {
    std::ostringstream out;
    write_glb(out, character);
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

TEST_CASE("a written bake plays as its model", "[files]") {
    const Cloth cloth = banner(8, 4, 6);
    const Folder folder;
    const Character character = baked(cloth);
    std::vector<Vec3f> last(cloth.vertices());
    call(bw_model_play, character.model.get(), 0, 5 / 30.0, &last[0].x, nullptr);
    const std::vector<Vec3f> played = read_all(folder.save("banner.glb", as_glb(character)));
    for (size_t vertex = 0; vertex < cloth.vertices(); ++vertex) CHECK(length(played[vertex] - last[vertex]) < 1e-6F);
    CHECK(length(played.back() - cloth.frames.back().back()) < 0.01F);
}

TEST_CASE("a character that is opened and saved with no change gives the same file", "[files]") {
    const Folder folder;
    const std::string bytes = as_glb(baked(banner(8, 4, 6)));
    CharacterOutput output(folder.path / "again.glb", {}, {});
    output.write(open_character(folder.save("banner.glb", bytes), {}));
    CHECK(!fs::exists(folder.path / "again.glb"));
    output.commit();
    CHECK((read_whole(folder.path / "again.glb") == bytes));
}

TEST_CASE("an error of the library's keeps its code when a file's name is put before it", "[files]") {
    try {
        in_file("mesh.obj", [] { make<ProblemHandle>(bw_problem_create, size_t(0), nullptr); });
        FAIL("a problem with no vertices was accepted");
    } catch (const BadFile& error) {
        auto message = sized<bw_message>();
        REQUIRE(bw_error_get_message(error.library_error.get(), &message) != 0);
        CHECK(error.what() == text("mesh.obj: ", message.text));
    }
}

TEST_CASE("a damaged .glb is refused by name, or read within its bounds", "[files]") {
    const Cloth cloth = banner(4, 2, 3);
    const std::string whole = as_glb(baked(cloth));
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

#ifdef __linux__
TEST_CASE("a kill during writing leaves the old file, and nothing else", "[files]") {
    const Folder folder;
    const fs::path file = folder.save("out.glb", "old");
    const pid_t child = fork();
    if (child == 0)
        OutputFile(file, true).write([](std::ostream& out) {
            out << "half of the new" << std::flush;
            std::raise(SIGKILL);
        });
    int how = 0;
    waitpid(child, &how, 0);
    CHECK(WTERMSIG(how) == SIGKILL);
    CHECK(read_whole(file) == "old");
    CHECK(std::distance(fs::directory_iterator(folder.path), {}) == 1);
}
#endif

TEST_CASE("a table of columns gives its rows, from memory or from tiles on disk", "[files]") {
    const uint64_t tile_bytes = GENERATE(1U, 12U, 100U);
    std::istringstream columns("a0b0c0a1b1c1a2b2c2a3b3c3a4b4c4");
    const auto fill = [&](std::span<char> next) { columns.read(next.data(), std::streamsize(next.size())); };
    ColumnMajorTable table(3, 5, 2, fill, tile_bytes);
    CHECK(table.row(2) == "c0c1c2c3c4");
    CHECK(table.row(0) == "a0a1a2a3a4");
}
