// Reading a zip archive's entries, with zlib. Debian's minizip misreads zip64, which NumPy writes from 2 GB on.
#pragma once

#include <memory>
#include <vector>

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

/// Unpacks an entry from its start, and checks its checksum on reaching its end.
class ZipReader {
public:
    /// Refuses an entry that claims more bytes than the file can hold.
    ZipReader(const std::filesystem::path& file, ZipEntry entry);

    /// How many bytes have not been read.
    [[nodiscard]] uint64_t left() const { return entry_.bytes - done_; }

    void read(std::span<char> out);
    void rewind();

private:
    void unpack(std::span<char> out);

    BinaryFile file_;
    ZipEntry entry_;
    uint64_t begin_; ///< of its packed bytes
    uint64_t packed_done_ = 0, done_ = 0;
    uint32_t checksum_ = 0;
    std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> stream_;
    std::string packed_;
};

} // namespace bw::io
