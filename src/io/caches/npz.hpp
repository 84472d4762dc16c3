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
    [[nodiscard]] uint64_t stored() const { return (entry_.entry().bytes - header_bytes_) / item_bytes_; }
    [[nodiscard]] bool is_integer() const { return kind_ != 'f'; }

    [[nodiscard]] bool reads_in_parallel() const { return entry_.is_stored() && !is_transposed(); }
    /// Whether it is deflated floats that need no converting, in at most that many packed bytes.
    [[nodiscard]] bool inflates_whole(uint64_t most_packed_bytes) const;
    /// Only if so: all its numbers, faster than `read` gives them.
    std::shared_ptr<float> inflate_whole();

    /// Reads from number `first` on. In a deflated array, going backwards inflates it again from its start.
    void read(uint64_t first, std::span<float> out);
    void read(uint64_t first, std::span<double> out);
    void read(uint64_t first, std::span<uint32_t> out); ///< of an array of integers

    /// All of an array of text, as UTF-8.
    std::vector<std::string> read_text();

private:
    [[nodiscard]] bool is_text() const { return kind_ == 'U' || kind_ == 'S'; }
    [[nodiscard]] bool is_transposed() const { return fortran_ && shape_.size() > 1; }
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

    uint64_t header_bytes_ = 0;
    std::optional<ColumnMajorTable> rows_; ///< of an array in Fortran order, along its first axis
};

} // namespace bw::io
