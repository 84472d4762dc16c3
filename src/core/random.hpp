#pragma once

#include <cstdint>
#include <random>

namespace bw {

/// The same seed gives the same numbers everywhere, which the standard library's distributions do not.
class Random {
public:
    explicit Random(uint32_t seed) : engine_(seed) {}
    double between(double low, double high) { return low + (high - low) * double(engine_()) / std::mt19937::max(); }
    size_t below(size_t count) { return engine_() % count; }

private:
    std::mt19937 engine_;
};

} // namespace bw
