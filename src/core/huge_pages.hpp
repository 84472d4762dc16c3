// The system maps new memory a page at a time when it is first touched, which takes several times as long as filling
// it. With huge pages it does so 512 times less often.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace bw {

constexpr size_t huge_page = 2 << 20;

/// Asks for the whole huge pages that lie within some memory, where the system has them.
inline void advise_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] size_t bytes) {
#ifdef __linux__
    if (std::align(huge_page, huge_page, memory, bytes) != nullptr)
        madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE); // only advice, so a failure is no matter
#endif
}

/// As `reserve`, with huge pages.
template <class Item> void reserve_huge(std::vector<Item>& array, size_t count) {
    array.reserve(count);
    advise_huge_pages(array.data(), count * sizeof(Item));
}

/// Numbers, or structs of them, that are not initialised. They are aligned for any instruction set, and if they are
/// many, for huge pages.
template <class Item> class AlignedArray {
public:
    /// Makes room for `count`. What was there may be lost.
    void reserve(size_t count) {
        if (count <= capacity_) return;
        data_.reset();
        capacity_ = 0;
        const size_t needed = count * sizeof(Item), rounded = (needed + huge_page / 4) / huge_page * huge_page;
        const size_t bytes = std::max(needed, rounded); // a last huge page that is mostly used is taken whole
        const std::align_val_t alignment{bytes < huge_page ? 64 : huge_page};
        data_ = {static_cast<Item*>(::operator new(bytes, alignment)), Free{alignment}};
        capacity_ = count;
        advise_huge_pages(data(), bytes);
    }

    [[nodiscard]] Item* data() const { return data_.get(); }

private:
    struct Free {
        std::align_val_t alignment;
        void operator()(Item* data) const { ::operator delete(data, alignment); }
    };
    std::unique_ptr<Item, Free> data_;
    size_t capacity_ = 0;
};

} // namespace bw
