#include "core/large_array.hpp"

#include "core/huge_pages.hpp"

namespace bw {

void map_pages(void* memory, size_t bytes, Threads& threads) {
    constexpr size_t page = 4096;
    if (bytes < 2 * huge_page) return; // the allocator has such memory to hand, as a rule
    advise_huge_pages(memory, bytes);
    threads.each(bytes / page, huge_page / page, [&](size_t i) { static_cast<volatile char*>(memory)[i * page] = 0; });
}

} // namespace bw
