#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace bw {

/// A table of whole numbers, each within 2^28 of zero.
struct NumberTable {
    size_t rows;
    size_t row_length;
    size_t width; ///< a row has this many numbers for each of its items
    std::function<void(size_t row, std::span<int32_t> numbers)> write_row;
};

/// The table in few bits, as base 64. page/unpack.js reads it.
///
/// Each number is predicted from the item before it and from the row before. The residual is written in an exponential
/// Golomb code whose order adapts to the latest residuals.
std::string pack(const NumberTable& table);

} // namespace bw
