#include "evaluate/packer.hpp"

#include <algorithm>
#include <bit>
#include <string_view>
#include <utility>
#include <vector>

#include "core/unroll.hpp"

namespace bw {
namespace {

/// As `std::bit_width`, from a double's exponent. Plain x86-64 has only a slow instruction for it.
int bits_in(uint64_t number) { return int(std::bit_cast<uint64_t>(double(int64_t(2 * number + 1))) >> 52) - 1023; }

struct GolombWriter {
    static constexpr size_t most_bytes = 9;  ///< that one number adds
    static constexpr size_t spare_bytes = 8; ///< that are written beyond those

    uint8_t* next = nullptr; ///< the byte that the pending bits begin
    uint64_t pending = 0;
    int pending_count = 0;
    uint64_t recent = 0; ///< about eight times the mean of the latest zigzag-coded residuals

    void add(int32_t residual) {
        const uint64_t zigzag = uint32_t(residual) << 1 ^ uint32_t(residual >> 31);
        const int order = bits_in(recent / 16);
        const uint64_t code = zigzag + (uint64_t(1) << order);
        const int length = bits_in(code);
        int zeros = length - 1 - order;
        if (zeros + length > 56) add_bits(0, std::exchange(zeros, 0));
        add_bits(code, zeros + length);
        recent = recent - recent / 8 + std::min<uint64_t>(zigzag, 1 << 24);
    }

    /// From 1 to 56. Eight bytes are always written, since a branch on how many are complete would be mispredicted.
    void add_bits(uint64_t bits, int count) {
        pending = pending << count | bits;
        pending_count += count;
        const uint64_t word = pending << (64 - pending_count);
        BW_UNROLL
        for (int i = 0; i < 8; ++i) next[i] = uint8_t(word >> (56 - 8 * i));
        next += pending_count >> 3;
        pending_count &= 7;
    }
};

/// Appends the bytes' whole groups of three, and returns how many bytes those were.
size_t append_base64(std::span<const uint8_t> bytes, std::string& text) {
    constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const size_t groups = bytes.size() / 3;
    text.resize(text.size() + 4 * groups);
    char* out = text.data() + text.size() - 4 * groups;
    for (size_t group = 0; group < groups; ++group) {
        const uint32_t bits = uint32_t(bytes[3 * group] << 16 | bytes[3 * group + 1] << 8 | bytes[3 * group + 2]);
        for (int shift = 18; shift >= 0; shift -= 6) *out++ = alphabet[bits >> shift & 63];
    }
    return 3 * groups;
}

} // namespace

std::string pack(const NumberTable& table) {
    const size_t length = table.row_length;
    std::vector<int32_t> row(length), row_before(length), changes(table.width + length);
    std::vector<uint8_t> bytes(6 + GolombWriter::most_bytes * length + GolombWriter::spare_bytes);
    std::string text;
    GolombWriter writer{bytes.data()};
    for (size_t index = 0; index < table.rows; ++index, row.swap(row_before)) {
        table.write_row(index, row);
        int32_t* change = changes.data() + table.width;
        const int32_t* change_before = changes.data();
        std::ranges::transform(row, row_before, change, std::minus());
        for (size_t i = 0; i < length; ++i) writer.add(change[i] - change_before[i]);

        const size_t done = append_base64({bytes.data(), writer.next}, text);
        if (done > 0) writer.next = std::copy(&bytes[done], writer.next, bytes.data());
    }
    writer.add_bits(0, 23); // completes the last group
    append_base64({bytes.data(), writer.next}, text);
    return text;
}

} // namespace bw
