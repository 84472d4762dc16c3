// The options that contradict each other, and those that need another.
#pragma once

#include "option_values.hpp"

namespace bw::capi {

/// One side of a conflict. As a rule it holds when the option is not at its default.
struct Condition {
    const char* words; ///< a pattern of core/message.hpp
    const char* option = nullptr;
    bool (*holds)(const OptionValues&) = nullptr; ///< in place of that rule
};

struct Conflict {
    enum class Kind {
        excludes, ///< both must not hold
        needs     ///< the first must not hold without the second
    };

    Condition first;
    Kind kind;
    Condition second;
    const char* reason;
    CheckedBy checked_by = CheckedBy::both;
};

std::span<const Conflict> conflicts_of(bw_tool tool);

} // namespace bw::capi
