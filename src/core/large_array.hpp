// Arrays with something for each vertex of a large mesh. See core/huge_pages.hpp for why they need care.
#pragma once

#include <span>
#include <vector>

#include "core/threads.hpp"

namespace bw {

/// Has the system map new memory now, on all the threads, and in huge pages where it can. It overwrites some bytes.
void map_pages(void* memory, size_t bytes, Threads& threads);

/// An empty array with mapped room for that many elements.
template <class T> std::vector<T> large_room(size_t size, Threads& threads) {
    std::vector<T> array;
    array.reserve(size);
    map_pages(array.data(), size * sizeof(T), threads);
    return array;
}

/// As `std::vector<T>(size)`.
template <class T> std::vector<T> large_array(size_t size, Threads& threads) {
    std::vector<T> array = large_room<T>(size, threads);
    array.resize(size);
    return array;
}

template <class T> std::vector<T> large_copy(std::span<const T> values, Threads& threads) {
    std::vector<T> array = large_room<T>(values.size(), threads);
    array.assign(values.begin(), values.end());
    return array;
}

} // namespace bw
