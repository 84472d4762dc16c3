#include "devices.hpp"

#include <iomanip>
#include <sstream>

#include "io/library.hpp"
#include "streams.hpp"

namespace bw::cli {

void print_devices(const bw_run_options& run) {
    constexpr double gigabyte = 1 << 30;
    auto info = io::get<bw_device_info>(bw_get_device, size_t(0), &run);
    size_t index = 0;
    do {
        std::ostringstream out;
        out << (info.device == BW_DEVICE_CPU ? "cpu   " : "cuda  ") << info.name;
        if (info.memory > 0)
            out << ", " << std::fixed << std::setprecision(1) << double(info.memory) / gigabyte << " GB";
        if (info.usable == 0) out << (info.name[0] == '\0' ? "none: " : "; cannot be used: ") << info.reason;
        print_output(out.str() + "\n"); // now, since the next may take a second
    } while (bw_get_device(++index, &run, &info, nullptr) == BW_OK);
}

} // namespace bw::cli
