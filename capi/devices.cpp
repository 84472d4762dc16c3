#include "tools/devices.hpp"

#include "cpu/cpu_backend.hpp"
#include "options.hpp"

using namespace bw;
using namespace bw::capi;

bw_status bw_get_device(size_t index, const bw_run_options* run, bw_device_info* info, bw_error* error) {
    return guarded(error, [&] {
        size_of(info, "info");
        const RunOptions options = read_options(run);
        Threads threads(options.threads, options.scheduler);
        const std::unique_ptr<Backend> backend = cpu::make_backend(*options.kernels, threads);
        const std::optional<DeviceInfo> facts = describe_device(index, machine_of(options, threads, *backend));
        if (!facts) refuse("index_out_of_range", "there is no device {index}", index);

        bw_device_info found{0, bw_device(facts->kind), int32_t(facts->trouble.empty()), facts->memory, {}, {}};
        write_text(facts->name, found.name);
        write_text(facts->trouble, found.reason);
        write_struct(info, "info", found);
    });
}
