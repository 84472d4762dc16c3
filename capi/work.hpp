// Running a job: on the caller's thread, or on one of its own.
#pragma once

#include "options.hpp"

namespace bw::capi {

struct Results {
    std::optional<Model> model{};
    std::optional<Report> report{};
};

/// Sets those of the two outputs that are not NULL to NULL, which is what a call that fails leaves there.
void clear_outputs(bw_model** model, bw_report** report);

/// It is run once. It holds its own copy of any problem, which shares the frames.
using Work = std::function<Results(const Machine&, const Progress&)>;

/// Either output may be NULL.
void perform(const Work& work, const bw_run_options* options, bw_model** model, bw_report** report);
bw_job* start(Work work, const bw_run_options* options);

} // namespace bw::capi
