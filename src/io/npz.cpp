#include "io/npz.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <fstream>
#include <string_view>

#include <minizip/unzip.h>

#include "core/error.hpp"

namespace bw::io {
namespace {

constexpr uint64_t most_numbers = 1ULL << 48;
constexpr uint32_t longest_header = 1 << 16;
constexpr uint64_t most_compression = 1100; // of deflate, at its best

std::unique_ptr<void, int (*)(void*)> open_archive(const std::filesystem::path& file) {
    require(std::ifstream(file).good(), "the file cannot be opened");
    std::unique_ptr<void, int (*)(void*)> archive(unzOpen64(file.string().c_str()), unzClose);
    require(archive != nullptr, "the file is cut off, or is not a .npz archive: its table of contents is missing");
    return archive;
}

/// What follows a key in the header, which is a Python dictionary.
std::string_view value_of(std::string_view header, const std::string& key) {
    const size_t found = header.find("'" + key + "'");
    const size_t start =
        found == std::string_view::npos ? found : header.find_first_not_of(": ", found + key.size() + 2);
    return start == std::string_view::npos ? "" : header.substr(start);
}

template <class Stored, class Number> void convert(const char* raw, std::span<Number> out) {
    for (size_t i = 0; i < out.size(); ++i) {
        Stored value;
        std::memcpy(&value, raw + i * sizeof value, sizeof value);
        out[i] = Number(value);
    }
}

/// Converts from whichever of `Stored` has that size.
template <class... Stored, class Number> void convert_sized(size_t bytes, const char* raw, std::span<Number> out) {
    ((sizeof(Stored) == bytes ? convert<Stored>(raw, out) : void()), ...);
}

} // namespace

std::vector<std::string> npz_arrays(const std::filesystem::path& file) {
    const auto archive = open_archive(file);
    std::vector<std::string> names;
    for (int status = unzGoToFirstFile(archive.get()); status == UNZ_OK; status = unzGoToNextFile(archive.get())) {
        std::array<char, 256> name{};
        unzGetCurrentFileInfo64(archive.get(), nullptr, name.data(), name.size() - 1, nullptr, 0, nullptr, 0);
        if (const std::string_view entry = name.data(); entry.ends_with(".npy"))
            names.emplace_back(entry.substr(0, entry.size() - 4));
    }
    return names;
}

NpyReader::NpyReader(const std::filesystem::path& file, std::string name)
    : archive_(open_archive(file)), name_(std::move(name)) {
    unz_file_info64 info{};
    require(unzLocateFile(archive_.get(), (name_ + ".npy").c_str(), 1) == UNZ_OK &&
                unzGetCurrentFileInfo64(archive_.get(), &info, nullptr, 0, nullptr, 0, nullptr, 0) == UNZ_OK,
            "there is no array \"", name_, '"');
    require(info.uncompressed_size / most_compression <= std::filesystem::file_size(file), "the archive is damaged: \"",
            name_, "\" claims more bytes than the file can hold");
    open_entry();
    stored_bytes_ = info.uncompressed_size - unztell64(archive_.get());
}

void NpyReader::open_entry() {
    require(unzOpenCurrentFile(archive_.get()) == UNZ_OK, '"', name_,
            "\" is damaged, or packed by a method other than deflate");
    std::array<char, 8> magic{};
    unpack(magic.data(), magic.size());
    require(std::string_view(magic.data(), 6) == "\x93NUMPY", '"', name_, "\" is not a NumPy array");
    std::array<uint8_t, 4> length{};
    unpack(reinterpret_cast<char*>(length.data()), magic[6] == 1 ? 2 : 4);
    const auto header_bytes = std::bit_cast<uint32_t>(length); // little-endian, as every platform of ours is
    require(header_bytes <= longest_header, '"', name_, "\" has a damaged header");

    std::string header(header_bytes, ' ');
    unpack(header.data(), header.size());
    parse_header(header);
    position_ = 0;
}

void NpyReader::parse_header(const std::string& header) {
    const std::string_view type = value_of(header, "descr"), shape = value_of(header, "shape");
    require(type.size() > 4 && shape.starts_with('(') && shape.find(')') != std::string_view::npos, '"', name_,
            "\" has a damaged header");
    kind_ = type[2];
    require(kind_ != 'O', '"', name_,
            "\" holds Python objects, which are never loaded. NumPy saves frames so when their ",
            "vertex count changes, and bones cannot carry that");
    item_bytes_ = size_t(type[3] - '0');
    const bool known = kind_ == 'f'
                           ? item_bytes_ == 4 || item_bytes_ == 8
                           : (kind_ == 'i' || kind_ == 'u') && item_bytes_ <= 8 && std::has_single_bit(item_bytes_);
    require(known && type[4] == '\'', '"', name_, "\" has the type ", type.substr(0, type.find(',')),
            "; save it as float32, float64 or an integer");
    swapped_ = type[1] == (std::endian::native == std::endian::little ? '>' : '<');
    fortran_ = value_of(header, "fortran_order").starts_with("True");

    shape_.clear();
    size_ = 1;
    for (size_t at = 0; shape[at = shape.find_first_not_of("(, L", at)] != ')';) {
        uint64_t extent = 0;
        const auto [end, error] = std::from_chars(shape.data() + at, shape.data() + shape.size(), extent);
        require(error == std::errc() && (size_ == 0 || extent <= most_numbers / size_), '"', name_,
                "\" has a shape that cannot be");
        shape_.push_back(extent);
        size_ *= extent;
        at = size_t(end - shape.data());
    }
}

std::string NpyReader::shape_text() const {
    std::string joined;
    for (const uint64_t extent : shape_) joined += text(joined.empty() ? "" : " x ", extent);
    return joined.empty() ? "a single number" : joined;
}

void NpyReader::unpack(char* out, uint64_t bytes) {
    constexpr uint64_t at_once = 1 << 30;
    for (uint64_t done = 0; done < bytes; done += at_once) {
        const auto wanted = int(std::min(at_once, bytes - done));
        require(unzReadCurrentFile(archive_.get(), out + done, unsigned(wanted)) == wanted, '"', name_,
                "\" is damaged or cut off");
    }
    position_ += bytes;
    if (position_ == stored_bytes_ && unzeof(archive_.get()) == 1)
        require(unzCloseCurrentFile(archive_.get()) == UNZ_OK, '"', name_, "\" is damaged: its checksum is wrong");
}

void NpyReader::fetch(uint64_t first, size_t count, char* out) {
    if (fortran_ && shape_.size() > 1) return fetch_transposed(first, count, out);
    const uint64_t start = first * item_bytes_, bytes = count * item_bytes_;
    if (start < position_) open_entry();
    while (position_ < start) unpack(out, std::min(bytes, start - position_));
    unpack(out, bytes);
}

void NpyReader::fetch_transposed(uint64_t first, size_t count, char* out) {
    const uint64_t columns = size_ / shape_[0];
    if (!rows_)
        rows_.emplace(shape_[0], columns, item_bytes_, [&](std::span<char> next) { unpack(next.data(), next.size()); });
    std::string row;
    for (uint64_t at = first; at < first + count; ++at, out += item_bytes_) {
        if (at == first || at % columns == 0) row = rows_->row(at / columns);
        uint64_t rest = at % columns, column = 0;
        for (size_t axis = shape_.size(); axis-- > 1; rest /= shape_[axis])
            column = column * shape_[axis] + rest % shape_[axis];
        std::memcpy(out, &row[column * item_bytes_], item_bytes_);
    }
}

template <class Number> void NpyReader::read_as(uint64_t first, std::span<Number> out) {
    require(stored() >= size_, '"', name_, "\" is cut off");
    if (out.empty()) return;
    if (is_integer() == std::is_integral_v<Number> && item_bytes_ == sizeof(Number) && !swapped_)
        return fetch(first, out.size(), reinterpret_cast<char*>(out.data()));

    raw_.resize(out.size() * item_bytes_);
    fetch(first, out.size(), raw_.data());
    for (size_t at = 0; swapped_ && at < raw_.size(); at += item_bytes_)
        std::reverse(&raw_[at], &raw_[at] + item_bytes_);
    if (kind_ == 'f') convert_sized<float, double>(item_bytes_, raw_.data(), out);
    else if (kind_ == 'i') convert_sized<int8_t, int16_t, int32_t, int64_t>(item_bytes_, raw_.data(), out);
    else convert_sized<uint8_t, uint16_t, uint32_t, uint64_t>(item_bytes_, raw_.data(), out);
}

void NpyReader::read(uint64_t first, std::span<float> out) { read_as(first, out); }
void NpyReader::read(uint64_t first, std::span<double> out) { read_as(first, out); }
void NpyReader::read(uint64_t first, std::span<uint32_t> out) { read_as(first, out); }

} // namespace bw::io
