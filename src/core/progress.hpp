#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>

#include "core/error.hpp"

namespace bw {

/// Tells the host how far a job is, and lets it cancel. Used on the job's own thread only.
class Progress {
public:
    /// Takes the stage's name and the fraction of the job that is done. Returns false to cancel.
    using Listener = std::function<bool(const char* stage, double done)>;

    Progress() : Progress(Listener()) {}
    explicit Progress(Listener listener) : job_(std::make_shared<Job>(Job{std::move(listener)})) {}

    /// The part of this work between two fractions of it. The name `stage` must outlive the job.
    [[nodiscard]] Progress part(double from, double to, const char* stage = nullptr) const {
        Progress part = *this;
        part.from_ = at(from);
        part.to_ = at(to);
        if (stage != nullptr) part.stage_ = stage;
        return part;
    }

    /// Throws `Cancelled` if the host says so.
    void report(double done) const {
        job_->stage = stage_;
        job_->done = std::max(job_->done, at(done));
        check();
    }

    /// Repeats the job's latest report, to give the host a chance to cancel.
    void check() const {
        if (job_->listener && !job_->listener(job_->stage, job_->done)) throw Cancelled();
    }

private:
    struct Job {
        Listener listener;
        const char* stage = "";
        double done = 0;
    };

    [[nodiscard]] double at(double fraction) const { return fraction >= 1 ? to_ : from_ + (to_ - from_) * fraction; }

    std::shared_ptr<Job> job_;
    const char* stage_ = "";
    double from_ = 0;
    double to_ = 1;
};

} // namespace bw
