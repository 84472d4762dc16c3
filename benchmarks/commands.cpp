// Whole commands, with their files and their reports.
#include <cstdio>

#include "io/files/temporary.hpp"
#include "npz_writer.hpp"
#include "suites.hpp"
#include "wardrobe.hpp"

namespace bench {
namespace {

namespace fs = std::filesystem;

class CommandTable {
public:
    explicit CommandTable(const Settings& settings) {
        std::printf("\n%-34s %9s %7s %9s %8s %8s%s\n", "", "vertices", "frames", "command s", "solve s", "peak MB",
                    settings.other_program.empty() ? "" : "   the other program: s, MB");
    }

    void add(const std::string& name, const Words& command, const Settings& settings) {
        const Json& row = rows[name] = time_program(command, folder_.path() / "result.glb", settings);
        const auto of = [&](const char* key) { return row.at(key).get<double>(); };
        std::printf("%-34s %9.0f %7.0f %9.3f %8.3f %8.0f", name.c_str(), of("vertices"), of("frames"),
                    of("command_seconds"), of("solve_seconds"), of("peak_mb"));
        if (row.contains("other"))
            std::printf(" %19.3f %7.0f", row["other"]["command_seconds"].get<double>(),
                        row["other"]["peak_mb"].get<double>());
        std::printf("\n");
        std::fflush(stdout);
    }

    /// The case as a file, which replaces any earlier one of its name.
    [[nodiscard]] std::string stored(const Case& which) const {
        const fs::path file = folder_.path() / which.file.filename();
        isolated([&] { // a program that is started later would inherit this one's peak of memory
            write_npz(load(which), file);
            return Json::object();
        });
        return file;
    }

    Json rows;

private:
    bw::io::TemporaryFolder folder_;
};

} // namespace

Json command_suite(const fs::path& data, const Settings& settings) {
    const fs::path character = data / "characters/mannequin.glb", simulations = data / "simulations";
    Settings alone = settings;
    alone.threads = 1;
    alone.other_program.clear();

    CommandTable table(settings);
    table.add("bake skirt.npz", {"bake", simulations / "skirt.npz", "--engine", "unity"}, settings);
    table.add("bake on the mannequin",
              {"bake", simulations / "skirt_walk.npz", "--rig", character, "--clips", "Walk_Loop"}, settings);
    table.add("budget, all 44 clips", {"budget", character, "--influences", "2"}, settings);
    for (const auto& [name, cuts] : {std::pair("1 million vertices", 19U), std::pair("3 million vertices", 32U)}) {
        const Words command{"bake", table.stored({simulations / "cape.npz", 16, cuts, 48}), "--bones", "16"};
        table.add(name, command, settings);
        table.add(bw::text(name, ", one thread"), command, alone);
    }
    return table.rows;
}

Json feature_suite(const fs::path& data, Settings settings) {
    settings.other_program.clear(); // it may not have these features
    CommandTable table(settings);
    for (const uint32_t cuts : {1U, 3U}) {
        const std::string size = cuts == 1 ? "" : ", subdivided";
        const Words cloth{"bake", table.stored({data / "simulations/skirt.npz", 16, cuts}), "--bones", "16"};
        table.add("bones alone" + size, cloth, settings);
        table.add("8 detail keys" + size, cloth + Words{"--detail-keys", "8"}, settings);

        const Words garment = garment_command(data, "skirt", fitted_clips.size(), [&](const fs::path& cache) {
            return table.stored({cache, 32, cuts});
        });
        table.add("garment driver" + size, garment, settings);
        table.add("chains" + size, garment + Words{"--skeleton", "chains"}, settings);
        table.add("springs" + size, garment + Words{"--springs"}, settings);
    }
    return table.rows;
}

} // namespace bench
