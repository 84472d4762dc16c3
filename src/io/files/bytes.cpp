#include "io/files/bytes.hpp"

#include "io/error.hpp"

namespace bw::io {

BinaryFile::BinaryFile(const std::filesystem::path& file, std::endian order) : order_(order) {
    require(std::filesystem::is_regular_file(file), "there is no such file");
    stream_.open(file, std::ios::binary);
    require(stream_.good(), "the file cannot be opened");
    size_ = std::filesystem::file_size(file);
}

void BinaryFile::require_inside(uint64_t offset, uint64_t count) const {
    require(offset <= size_ && count <= size_ - offset, "the file is cut off: it ends at byte ", size_);
}

void BinaryFile::read(uint64_t offset, std::span<char> out) {
    require_inside(offset, out.size());
    stream_.seekg(std::streamoff(offset));
    require(stream_.read(out.data(), std::streamsize(out.size())).good(), "the file cannot be read at byte ", offset);
}

std::string BinaryFile::bytes(uint64_t offset, uint64_t count) {
    require_inside(offset, count);
    std::string found(count, '\0');
    read(offset, found);
    return found;
}

template <class Number> void BinaryFile::read_vectors(uint64_t offset, std::span<Vec3f> out) {
    const std::string raw = bytes(offset, out.size() * 3 * sizeof(Number));
    const auto at = [&](size_t i) { return float(number_at<Number>(&raw[i * sizeof(Number)], order_)); };
    for (size_t i = 0; i < out.size(); ++i) out[i] = {at(3 * i), at(3 * i + 1), at(3 * i + 2)};
}

template void BinaryFile::read_vectors<float>(uint64_t, std::span<Vec3f>);
template void BinaryFile::read_vectors<double>(uint64_t, std::span<Vec3f>);

std::string read_whole(const std::filesystem::path& file) {
    BinaryFile opened(file);
    return opened.bytes(0, opened.size());
}

} // namespace bw::io
