#include "cuda/host/device.hpp"

#include <cstring>

namespace bw::cuda {

void Device::wait() {
    ask(&bw_cuda_table::wait);
    staged_ = 0;
}

char* Device::stage(size_t bytes) {
    constexpr size_t alignment = 256;
    if (staged_ + bytes > room_.staging_bytes) wait();
    char* place = room_.staging + staged_;
    staged_ += (bytes + alignment - 1) / alignment * alignment;
    return place;
}

/// One core copies several times more slowly than the bus does.
void Device::copy(char* to, const char* from, size_t bytes) {
    constexpr size_t tile = 128 << 10;
    threads_.tiles(bytes, tile,
                   [&](size_t begin, size_t end, unsigned) { std::memcpy(to + begin, from + begin, end - begin); });
}

void Device::upload(void* to, const void* from, size_t bytes) {
    const size_t chunk = room_.staging_bytes / 8; // so that the host fills one while the last is on its way
    for (size_t done = 0; done < bytes; done += chunk) {
        const size_t size = std::min(chunk, bytes - done);
        char* staged = stage(size);
        copy(staged, static_cast<const char*>(from) + done, size);
        ask(&bw_cuda_table::upload, static_cast<char*>(to) + done, staged, size);
    }
}

void Device::download(void* to, const void* from, size_t bytes) {
    for (size_t done = 0; done < bytes; done += room_.staging_bytes) {
        const size_t size = std::min(room_.staging_bytes, bytes - done);
        char* staged = stage(size);
        ask(&bw_cuda_table::download, staged, static_cast<const char*>(from) + done, size);
        wait();
        copy(static_cast<char*>(to) + done, staged, size);
    }
}

} // namespace bw::cuda
