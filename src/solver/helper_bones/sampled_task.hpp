#pragma once

#include "solver/refit/refit.hpp"

namespace bw {

/// Some of a task's vertices as a task of their own, on which many fits can be tried.
class SampledTask {
public:
    /// At most `count` of those that may have a gap.
    SampledTask(const RefitTask& whole, size_t count);
    SampledTask(const SampledTask&) = delete;
    SampledTask& operator=(const SampledTask&) = delete;

    /// In all the whole task's poses.
    [[nodiscard]] const RefitTask& task() const { return task_; }

private:
    Model character_;
    std::vector<Vec3f> positions_;
    std::vector<const Vec3f*> references_;
    RefitTask task_;
};

} // namespace bw
