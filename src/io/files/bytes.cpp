#include "io/files/bytes.hpp"

#ifndef _WIN32
#include <unistd.h>
#endif

#include "io/error.hpp"

namespace bw::io {
namespace {

#ifdef _WIN32
std::FILE* open_to_read(const std::filesystem::path& file) { return _wfopen(file.c_str(), L"rbN"); }

bool read_at(std::FILE* file, uint64_t offset, std::span<char> out) {
    _lock_file(file);
    const bool is_read =
        _fseeki64(file, int64_t(offset), SEEK_SET) == 0 && std::fread(out.data(), 1, out.size(), file) == out.size();
    _unlock_file(file);
    return is_read;
}
#else
std::FILE* open_to_read(const std::filesystem::path& file) { return std::fopen(file.c_str(), "rbe"); }

/// It does not use the file's position, which a host's forked processes would share.
bool read_at(std::FILE* file, uint64_t offset, std::span<char> out) {
    constexpr size_t most_at_once = size_t(1) << 30; // macOS refuses 2 GB
    for (size_t done = 0; done < out.size();) {
        const ssize_t count =
            pread(fileno(file), &out[done], std::min(out.size() - done, most_at_once), off_t(offset + done));
        if (count <= 0) return false;
        done += size_t(count);
    }
    return true;
}
#endif

} // namespace

BinaryFile::BinaryFile(const std::filesystem::path& file, std::endian order)
    : file_(nullptr, std::fclose), order_(order) {
    require(std::filesystem::is_regular_file(file), "there is no such file");
    file_.reset(open_to_read(file));
    require(file_ != nullptr, "the file cannot be opened");
    size_ = std::filesystem::file_size(file);
}

void BinaryFile::require_inside(uint64_t offset, uint64_t count) const {
    require(offset <= size_ && count <= size_ - offset, "the file is cut off: it ends at byte ", size_);
}

void BinaryFile::read(uint64_t offset, std::span<char> out) {
    require_inside(offset, out.size());
    require(read_at(file_.get(), offset, out), "the file cannot be read at byte ", offset);
}

std::string BinaryFile::bytes(uint64_t offset, uint64_t count) {
    require_inside(offset, count);
    std::string found(count, '\0');
    read(offset, found);
    return found;
}

template <class Number> void BinaryFile::read_vectors(uint64_t offset, std::span<Vec3f> out) {
    if (std::is_same_v<Number, float> && order_ == std::endian::native)
        return read(offset, {reinterpret_cast<char*>(out.data()), out.size_bytes()});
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
