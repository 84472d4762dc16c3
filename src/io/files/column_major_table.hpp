#pragma once

#include <functional>
#include <optional>

#include "io/files/bytes.hpp"
#include "io/files/temporary.hpp"

namespace bw::io {

/// A table that is stored column after column, to be read by rows. A large one waits in a temporary file.
class ColumnMajorTable {
public:
    /// `fill` gives the table's next bytes.
    ColumnMajorTable(uint64_t rows, uint64_t columns, size_t item_bytes,
                     const std::function<void(std::span<char>)>& fill, uint64_t tile_bytes = 8 << 20);

    std::string row(uint64_t index);

private:
    uint64_t rows_, columns_;
    size_t item_bytes_;
    uint64_t tile_columns_; ///< a tile is this many whole columns, stored row after row
    std::string tile_;      ///< the only one, or else scratch
    std::optional<TemporaryFolder> folder_;
    std::optional<BinaryFile> tiles_;
};

} // namespace bw::io
