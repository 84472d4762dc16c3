#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "cuda/module/nvidia.hpp"
#include "emulator.hpp"

namespace emulator {

long setting(const char* name, long otherwise) {
    const char* value = std::getenv((std::string("BW_EMULATE_") + name).c_str());
    return value == nullptr ? otherwise : std::atol(value);
}

bool fails(const char* call) {
    static std::mutex mutex;
    static std::string last;
    static long calls = 0;
    const char* value = std::getenv("BW_EMULATE_FAIL");
    const std::string wanted = value == nullptr ? "" : value, name = wanted.substr(0, wanted.rfind(':'));
    const std::scoped_lock lock(mutex);
    if (wanted != last) calls = 0;
    last = wanted;
    return (name == call || name == "*") && ++calls == std::atol(&wanted[name.size() + 1]);
}

Counts& counts() {
    static Counts all;
    return all;
}

void demand(bool condition, const char* rule) {
    if (condition) return;
    std::fprintf(stderr, "The emulated card was misused: %s\n", rule);
    std::abort();
}

} // namespace emulator

extern "C" __attribute__((visibility("default"))) const emulator::Counts* bw_emulated_counts() {
    return &emulator::counts();
}

/// This module stands for all three, unless BW_EMULATE_NO_DRIVER, _NO_CUBLAS or _NO_CUSOLVER takes one away.
bw::cuda::LibraryNames bw::cuda::library_names() {
    const auto unless = [](const char* name) { return emulator::setting(name, 0) != 0 ? "libabsent.so" : BW_OWN_NAME; };
    return {unless("NO_DRIVER"), unless("NO_CUBLAS"), unless("NO_CUSOLVER")};
}
