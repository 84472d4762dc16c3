#pragma once

#include <chrono>
#include <ctime>

namespace bw {

class Stopwatch {
public:
    [[nodiscard]] double seconds() const {
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// A stopwatch of the processor time of all the process's threads. Windows gives the time that has passed instead.
class ProcessorTime {
public:
    [[nodiscard]] double seconds() const { return double(std::clock() - start_) / CLOCKS_PER_SEC; }

private:
    std::clock_t start_ = std::clock();
};

} // namespace bw
