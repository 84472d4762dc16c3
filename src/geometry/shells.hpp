#pragma once

#include <cstdint>
#include <vector>

#include "core/lists.hpp"
#include "core/threads.hpp"

namespace bw {

/// The sets of points that edges connect.
struct Shells {
    std::vector<uint32_t> of_point;
    uint32_t count = 0;
};

Shells find_shells(const Lists& neighbours, Threads& threads);
Shells find_shells(const Lists& neighbours);

} // namespace bw
