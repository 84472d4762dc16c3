#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace bw {

/// Writes rows of whole numbers in few bits, as base 64. page/unpack.js reads them.
///
/// Each number is predicted from the one before it and from the row before. The residual is written in an exponential
/// Golomb code whose order adapts to the latest residuals.
class Packer {
public:
    /// Each row has `width` numbers for each of its items. All are within 2^28 of zero.
    void add_rows(std::span<const int32_t> numbers, size_t row_length, size_t width) {
        const auto change = [&](size_t i) {
            return int64_t(numbers[i]) - (i < row_length ? 0 : numbers[i - row_length]);
        };
        for (size_t i = 0; i < numbers.size(); ++i) add(change(i) - (i % row_length < width ? 0 : change(i - width)));
    }

    [[nodiscard]] std::string finish() {
        add_bits(0, (letter_bits - pending_count_) % letter_bits);
        while (letters_.size() % 4 != 0) add_bits(0, letter_bits);
        return std::move(letters_);
    }

private:
    static constexpr int letter_bits = 6;

    void add(int64_t residual) {
        const auto zigzag = uint64_t(residual < 0 ? -2 * residual - 1 : 2 * residual);
        const auto order = int(std::bit_width(recent_ / 16));
        const uint64_t code = zigzag + (uint64_t(1) << order);
        const auto length = int(std::bit_width(code));
        add_bits(0, length - 1 - order);
        add_bits(code, length);
        recent_ = recent_ - recent_ / 8 + std::min<uint64_t>(zigzag, 1 << 24);
    }

    void add_bits(uint64_t bits, int count) {
        constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
        pending_ = pending_ << count | bits;
        for (pending_count_ += count; pending_count_ >= letter_bits; pending_count_ -= letter_bits)
            letters_ += alphabet[pending_ >> (pending_count_ - letter_bits) & 63];
    }

    std::string letters_;
    uint64_t pending_ = 0;
    int pending_count_ = 0;
    uint64_t recent_ = 0; ///< about eight times the mean of the latest zigzag-coded residuals
};

} // namespace bw
