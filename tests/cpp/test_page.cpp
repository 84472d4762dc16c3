// What a browser cannot see of the report's page. tests/python/test_page.py has the rest.
#include <algorithm>
#include <random>

#include <catch2/catch.hpp>

#include "arm.hpp"
#include "evaluate/thinning.hpp"

using namespace bw;

TEST_CASE("thinned frames fit their room, and hold the worst", "[page]") {
    std::mt19937 random(1);
    for (int trial = 0; trial < 300; ++trial) {
        Report report;
        std::vector<float>& gaps = report.gaps.frame_worst_mm;
        for (size_t clips = 1 + random() % 6; clips > 0; --clips) {
            report.clips.push_back({"", 0, 1 + random() % 90, double(1 + random() % 120)});
            for (size_t frame = 0; frame < report.clips.back().frames; ++frame) gaps.push_back(float(random() % 50));
        }
        const size_t room = 1 + random() % (gaps.size() + 20);
        const std::vector<uint32_t> frames = thin_frames(report, room);

        CAPTURE(trial);
        REQUIRE(frames.size() <= room);
        REQUIRE(std::ranges::adjacent_find(frames, std::greater_equal()) == frames.end());
        REQUIRE(std::ranges::count(frames, std::ranges::max_element(gaps) - gaps.begin()) == 1);
        REQUIRE(frames.back() < gaps.size());
        if (room >= gaps.size()) REQUIRE(frames.size() == gaps.size());
    }
}

TEST_CASE("a page is the same at any thread count, and stops when its callback fails", "[page]") {
    const io::ModelHandle character = arm(60, 24); // too many vertices for this preview
    std::vector<std::string> previews;
    for (const uint32_t threads : {1U, 3U}) {
        bw_run_options run;
        bw_default_run_options(&run, sizeof run);
        run.threads = threads;
        run.preview_bytes = 1 << 16;
        bw_correct_options options;
        bw_default_correct_options(&options, sizeof options);
        options.mixed_poses = 0;
        options.smoothing = 2;
        bw_model* made = nullptr;
        bw_report* measured = nullptr;
        io::call(bw_correct, character.get(), &options, &run, &made, &measured);
        const io::ModelHandle model(made);
        const io::ReportHandle report(measured);

        std::string page;
        const bw_write_callback append = [](void* user, const void* bytes, size_t count) {
            static_cast<std::string*>(user)->append(static_cast<const char*>(bytes), count);
            return 1;
        };
        io::call(bw_report_write_html, report.get(), nullptr, append, &page);
        CHECK_THAT(page, Catch::Contains(R"("whole_mesh":false)") && Catch::Contains("</html>"));
        previews.push_back(page.substr(page.find(R"(id="preview")")));

        const bw_write_callback refuse = [](void*, const void*, size_t) { return 0; };
        CHECK(bw_report_write_html(report.get(), nullptr, refuse, nullptr, nullptr) == BW_FAILED);
        CHECK(bw_report_write_html(report.get(), nullptr, nullptr, nullptr, nullptr) == BW_BAD_INPUT);
    }
    CHECK(previews[0] == previews[1]);
}
