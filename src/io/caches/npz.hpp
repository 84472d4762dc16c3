// NumPy's .npz: a zip archive of .npy arrays.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "io/files/column_major_table.hpp"
#include "io/files/zip.hpp"

namespace bw::io {

/// The names of an archive's arrays.
std::vector<std::string> npz_arrays(const std::filesystem::path& file);

/// One array of numbers or of text, read in C order whatever its type, byte order and layout.
class NpyReader {
public:
    NpyReader(const std::filesystem::path& file, std::string name);

    [[nodiscard]] const std::vector<uint64_t>& shape() const { return shape_; }
    [[nodiscard]] std::string shape_text() const;
    [[nodiscard]] uint64_t size() const { return size_; }
    /// How many numbers the archive really holds: fewer than `size()` in an array that was cut off.
    [[nodiscard]] uint64_t stored() const { return stored_bytes_ / item_bytes_; }
    [[nodiscard]] bool is_integer() const { return kind_ != 'f'; }

    /// Reads from number `first` on. Going backwards unpacks the array again from its start.
    void read(uint64_t first, std::span<float> out);
    void read(uint64_t first, std::span<double> out);
    void read(uint64_t first, std::span<uint32_t> out); ///< of an array of integers

    /// All of an array of text, as UTF-8.
    std::vector<std::string> read_text();

private:
    [[nodiscard]] bool is_text() const { return kind_ == 'U' || kind_ == 'S'; }
    void read_header();
    void parse_header(const std::string& header);
    void fetch(uint64_t first, size_t count, char* out);
    void fetch_transposed(uint64_t first, size_t count, char* out);
    template <class Number> void read_as(uint64_t first, std::span<Number> out);

    ZipReader entry_;
    std::string name_;
    std::vector<uint64_t> shape_;
    uint64_t size_ = 1;
    char kind_ = 'f';
    size_t item_bytes_ = 1;
    bool swapped_ = false;
    bool fortran_ = false;

    uint64_t stored_bytes_ = 0;
    std::optional<ColumnMajorTable> rows_; ///< of an array in Fortran order, along its first axis
    std::vector<char> raw_;
};

} // namespace bw::io
