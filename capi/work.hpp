// Running a job: on the caller's thread, or on one of its own.
#pragma once

#include "options.hpp"

namespace bw::capi {

struct Results {
    std::unique_ptr<bw_model> model;
    std::unique_ptr<bw_report> report;

    void hand_over(bw_model** to_model, bw_report** to_report) {
        if (to_model != nullptr) *to_model = model.release();
        if (to_report != nullptr) *to_report = report.release();
    }
};

/// It is run once. It holds its own copy of any problem, which shares the frames.
using Work = std::function<Results(const Machine&, const Progress&)>;

/// Either output may be NULL.
void perform(const Work& work, const bw_run_options* options, bw_model** model, bw_report** report);
bw_job* start(Work work, const bw_run_options* options);

} // namespace bw::capi
