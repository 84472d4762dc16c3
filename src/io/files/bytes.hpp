// Reading a file's bytes, and the numbers in them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "core/math.hpp"

namespace bw::io {

template <class Number> Number number_at(const char* bytes, std::endian order) {
    std::array<char, sizeof(Number)> own{};
    if (order == std::endian::native) std::copy_n(bytes, own.size(), own.begin());
    else std::reverse_copy(bytes, bytes + own.size(), own.begin());
    return std::bit_cast<Number>(own);
}

/// A file that is read at any place, by any threads. Reading past its end is bad input, and takes no memory.
class BinaryFile {
public:
    explicit BinaryFile(const std::filesystem::path& file, std::endian order = std::endian::little);

    [[nodiscard]] uint64_t size() const { return size_; }

    void read(uint64_t offset, std::span<char> out);
    std::string bytes(uint64_t offset, uint64_t count);

    template <class Number> Number number(uint64_t offset) {
        return number_at<Number>(bytes(offset, sizeof(Number)).data(), order_);
    }

    /// Each is stored as three of `Number`, which is float or double.
    template <class Number> void read_vectors(uint64_t offset, std::span<Vec3f> out);

private:
    void require_inside(uint64_t offset, uint64_t count) const;

    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
    uint64_t size_ = 0;
    std::endian order_;
};

std::string read_whole(const std::filesystem::path& file);

} // namespace bw::io
