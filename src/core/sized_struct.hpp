// The C APIs' structs that begin with `struct_size`. A caller's may be older and shorter than ours, or newer and
// longer.
#pragma once

#include <algorithm>
#include <cstring>

namespace bw {

inline bool is_struct_size(size_t size) {
    constexpr size_t absurd = 4096;
    return size > sizeof(size_t) && size < absurd;
}

/// Whether all is zero that the caller's struct has beyond ours.
template <class Struct> bool has_only_known_fields(const Struct* given) {
    const auto* bytes = reinterpret_cast<const char*>(given);
    return std::all_of(bytes + std::min(given->struct_size, sizeof(Struct)), bytes + given->struct_size,
                       [](char byte) { return byte == 0; });
}

/// The caller's fields, and `defaults` for those that it lacks.
template <class Struct> Struct struct_over(const Struct* given, Struct defaults) {
    std::memcpy(&defaults, given, std::min(given->struct_size, sizeof(Struct)));
    return defaults;
}

template <class Struct> void fill_struct(Struct* out, size_t size, Struct value) {
    value.struct_size = size;
    std::memset(out, 0, size);
    std::memcpy(out, &value, std::min(size, sizeof(Struct)));
}

} // namespace bw
