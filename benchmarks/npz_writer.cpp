// The records are those of PKWARE's APPNOTE, section 4.3, around NumPy's format 1.0.
#include "npz_writer.hpp"

#include <fstream>
#include <span>

#include <libdeflate.h>

#include "io/error.hpp"

namespace bench {
namespace {

/// Each number takes as many bytes as its type, on a little-endian machine.
template <class... Numbers> std::string fields(Numbers... numbers) {
    return (std::string(reinterpret_cast<const char*>(&numbers), sizeof numbers) + ...);
}

struct Array {
    std::string name, type, shape;
    std::span<const std::byte> data;

    [[nodiscard]] std::string header() const {
        constexpr uint16_t text_bytes = 118; // so that the data begins at a multiple of 64
        std::string text = bw::text("{'descr': '", type, "', 'fortran_order': False, 'shape': (", shape, "), }");
        text.resize(text_bytes - 1, ' ');
        return "\x93NUMPY" + fields(uint16_t(1), text_bytes) + text + "\n";
    }
};

} // namespace

void write_npz(const Cache& cache, const std::filesystem::path& file) {
    const std::array arrays{Array{"positions.npy", "<f4", bw::text(cache.frames(), ", ", cache.vertices, ", 3"),
                                  std::as_bytes(std::span(cache.positions))},
                            Array{"triangles.npy", "<i4", bw::text(cache.triangles.size() / 3, ", 3"),
                                  std::as_bytes(std::span(cache.triangles))},
                            Array{"fps.npy", "<f8", "", std::as_bytes(std::span(&cache.fps, 1))}};
    constexpr uint16_t version = 20, none = 0;
    std::ofstream out(file, std::ios::binary);
    std::string table;
    for (const Array& array : arrays) {
        const std::string header = array.header();
        const uint32_t checksum =
            libdeflate_crc32(libdeflate_crc32(0, header.data(), header.size()), array.data.data(), array.data.size());
        const auto bytes = uint32_t(header.size() + array.data.size());
        const std::string entry =
            fields(version, none, none, none, none, checksum, bytes, bytes, uint16_t(array.name.size()), none);
        table += "PK\1\2" + fields(version) + entry + fields(none, none, none, 0U, uint32_t(out.tellp())) + array.name;
        out << "PK\3\4" << entry << array.name << header;
        out.write(reinterpret_cast<const char*>(array.data.data()), std::streamsize(array.data.size()));
    }
    const std::streamoff end = out.tellp();
    const auto count = uint16_t(arrays.size());
    out << table << "PK\5\6" << fields(none, none, count, count, uint32_t(table.size()), uint32_t(end), none)
        << std::flush;
    bw::io::require(out.good() && end <= UINT32_MAX, file.string(), " cannot be written");
}

} // namespace bench
