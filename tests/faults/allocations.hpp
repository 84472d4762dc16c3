// Every allocation of this program and of the static library in it is counted here, and can be made to fail.
#pragma once

#include <cstddef>

/// Blocks that have been taken and not given back.
ptrdiff_t live_allocations();

/// While one exists, an allocation made during a call of the library fails.
class Shortage {
public:
    enum class Kind { once, from_then_on };

    /// `failing` counts from zero, over all threads.
    Shortage(size_t failing, Kind kind);
    ~Shortage();
    Shortage(const Shortage&) = delete;
    Shortage& operator=(const Shortage&) = delete;

    [[nodiscard]] static bool has_struck();
};

/// Marks the time during which the library is called, so that a test's own allocations are spared.
class InLibrary {
public:
    InLibrary();
    ~InLibrary();
    InLibrary(const InLibrary&) = delete;
    InLibrary& operator=(const InLibrary&) = delete;
};
