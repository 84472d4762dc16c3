#include "io/files/column_major_table.hpp"

#include "io/files/output_file.hpp"

namespace bw::io {

ColumnMajorTable::ColumnMajorTable(uint64_t rows, uint64_t columns, size_t item_bytes,
                                   const std::function<void(std::span<char>)>& fill, uint64_t tile_bytes)
    : rows_(rows), columns_(columns), item_bytes_(item_bytes),
      tile_columns_(std::max<uint64_t>(1, tile_bytes / (rows * item_bytes))) {
    const auto read_tile = [&](uint64_t first_column) {
        const uint64_t width = std::min(tile_columns_, columns - first_column);
        std::string stored(rows * width * item_bytes, '\0');
        fill(stored);
        tile_.resize(stored.size());
        for (uint64_t row = 0; row < rows; ++row)
            for (uint64_t column = 0; column < width; ++column)
                std::copy_n(&stored[(column * rows + row) * item_bytes], item_bytes,
                            &tile_[(row * width + column) * item_bytes]);
    };
    if (columns <= tile_columns_) {
        read_tile(0);
        return;
    }
    const std::filesystem::path file = folder_.emplace().path() / "tiles";
    write_whole(file, [&](std::ostream& out) {
        for (uint64_t column = 0; column < columns && out; column += tile_columns_) {
            read_tile(column);
            out << tile_;
        }
    });
    std::string().swap(tile_);
    tiles_.emplace(file);
}

std::string ColumnMajorTable::row(uint64_t index) {
    if (!tiles_) return tile_.substr(index * columns_ * item_bytes_, columns_ * item_bytes_);
    std::string row;
    for (uint64_t column = 0; column < columns_; column += tile_columns_) {
        const uint64_t bytes = std::min(tile_columns_, columns_ - column) * item_bytes_;
        row += tiles_->bytes(column * rows_ * item_bytes_ + index * bytes, bytes);
    }
    return row;
}

} // namespace bw::io
