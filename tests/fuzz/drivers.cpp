// Whatever the text, it is refused as a driver table, or gives one that is written and read again as the same, and
// whose amounts are from 0 to 1.
#include <cstdlib>
#include <cstring>

#include "io/library.hpp"

using namespace bw::io;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    DriversHandle table;
    try {
        table = make<DriversHandle>(bw_drivers_from_json, reinterpret_cast<const char*>(data), size);
    } catch (const BadInput&) {
        return 0;
    }
    const auto info = get<bw_drivers_info>(bw_drivers_get_info, table.get());
    const auto again = make<DriversHandle>(bw_drivers_from_json, info.json, std::strlen(info.json));
    if (std::strcmp(info.json, get<bw_drivers_info>(bw_drivers_get_info, again.get()).json) != 0) std::abort();

    std::vector<double> rotations(4 * info.joints);
    for (size_t i = 0; i < rotations.size(); ++i) rotations[i] = data[i % size] - 99.5;
    std::vector<float> amounts(info.keys);
    call(bw_drivers_evaluate, table.get(), rotations.data(), amounts.data());
    for (const float amount : amounts)
        if (!(amount >= 0 && amount <= 1)) std::abort();
    return 0;
}
