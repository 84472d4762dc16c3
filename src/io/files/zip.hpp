// Reading a zip archive's entries. libdeflate is the faster, but only zlib inflates a piece at a time. Debian's minizip
// misreads zip64, which NumPy writes from 2 GB on.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/huge_pages.hpp"
#include "io/files/bytes.hpp"

struct z_stream_s;

namespace bw::io {

struct ZipEntry {
    std::string name;
    uint16_t method;
    uint32_t checksum;
    uint64_t bytes; ///< unpacked
    uint64_t packed_bytes;
    uint64_t header; ///< where it is in the file
};

std::vector<ZipEntry> zip_entries(const std::filesystem::path& file);

/// Reads an entry, and checks its checksum on reaching its end.
class ZipReader {
public:
    /// Refuses an entry that claims more bytes than the file can hold.
    ZipReader(const std::filesystem::path& file, ZipEntry entry);

    [[nodiscard]] const ZipEntry& entry() const { return entry_; }
    /// A stored entry can be read by several threads at once. A deflated one can not, and going backwards in it
    /// inflates it again from its start.
    [[nodiscard]] bool is_stored() const;

    void read(uint64_t offset, std::span<char> out);

    /// All of a deflated entry. This is more than twice as fast as `read`, but holds all its packed bytes meanwhile.
    AlignedArray<char> inflate_whole();

private:
    struct Piece {
        uint64_t bytes;
        uint32_t checksum;
    };

    Piece read_stored(uint64_t offset, std::span<char> out);
    uint32_t stored_checksum();
    void inflate_next(std::span<char> out);
    void require_checksum(uint32_t found) const;

    BinaryFile file_;
    ZipEntry entry_;
    uint64_t begin_; ///< of its packed bytes

    std::mutex mutex_;
    std::map<uint64_t, Piece> pieces_; ///< what was read of a stored entry, by offset

    std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> stream_;
    std::string packed_;
    uint64_t packed_done_ = 0;
    Piece inflated_{};
};

} // namespace bw::io
