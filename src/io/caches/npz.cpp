#include "io/caches/npz.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <string_view>
#include <utility>

#include "io/error.hpp"

namespace bw::io {
namespace {

constexpr uint64_t max_array_numbers = 1ULL << 48;
constexpr uint32_t longest_header = 1 << 16;

ZipEntry entry_of_array(const std::filesystem::path& file, const std::string& name) {
    const std::vector<ZipEntry> entries = zip_entries(file);
    const auto found = std::ranges::find(entries, name + ".npy", &ZipEntry::name);
    require(found != entries.end(), "there is no array \"", name, '"');
    return *found;
}

/// What follows a key in the header, which is a Python dictionary.
std::string_view value_of(std::string_view header, const std::string& key) {
    const size_t found = header.find("'" + key + "'");
    const size_t start =
        found == std::string_view::npos ? found : header.find_first_not_of(": ", found + key.size() + 2);
    return start == std::string_view::npos ? "" : header.substr(start);
}

std::string utf8_of(std::string_view utf32, std::endian order) {
    constexpr std::array<uint32_t, 4> leads{0, 0xC0, 0xE0, 0xF0};
    std::string utf8;
    for (size_t at = 0; at < utf32.size(); at += 4) {
        const uint32_t code = std::min<uint32_t>(number_at<uint32_t>(&utf32[at], order), 0x10FFFF);
        size_t more = size_t(code >= 0x80) + size_t(code >= 0x800) + size_t(code >= 0x10000);
        utf8 += char(leads.at(more) | code >> 6 * more);
        while (more-- > 0) utf8 += char(0x80 | (code >> 6 * more & 0x3F));
    }
    return utf8;
}

template <class Stored, class Number> void convert(const char* raw, std::span<Number> out) {
    for (size_t i = 0; i < out.size(); ++i) {
        Stored value;
        std::memcpy(&value, raw + i * sizeof value, sizeof value);
        out[i] = Number(value); // NOLINT(bugprone-signed-char-misuse): it is a number, not a letter
    }
}

/// Converts from whichever of `Stored` has that size.
template <class... Stored, class Number> void convert_sized(size_t bytes, const char* raw, std::span<Number> out) {
    ((sizeof(Stored) == bytes ? convert<Stored>(raw, out) : void()), ...);
}

} // namespace

std::vector<std::string> npz_arrays(const std::filesystem::path& file) {
    std::vector<std::string> names;
    for (const ZipEntry& entry : zip_entries(file))
        if (entry.name.ends_with(".npy")) names.push_back(entry.name.substr(0, entry.name.size() - 4));
    return names;
}

NpyReader::NpyReader(const std::filesystem::path& file, std::string name)
    : entry_(file, entry_of_array(file, name)), name_(std::move(name)) {
    read_header();
}

void NpyReader::read_header() {
    const auto read_next = [&](std::span<char> out) {
        entry_.read(header_bytes_, out);
        header_bytes_ += out.size();
    };
    std::array<char, 8> magic{};
    read_next(magic);
    require(std::string_view(magic.data(), 6) == "\x93NUMPY", '"', name_, "\" is not a NumPy array");
    std::array<char, 4> length{};
    read_next(std::span(length).first(magic[6] == 1 ? 2 : 4));
    const auto header_bytes = number_at<uint32_t>(length.data(), std::endian::little);
    require(header_bytes <= longest_header, '"', name_, "\" has a damaged header");

    std::string header(header_bytes, ' ');
    read_next(header);
    parse_header(header);
}

void NpyReader::parse_header(const std::string& header) {
    const std::string_view type = value_of(header, "descr"), shape = value_of(header, "shape");
    require(type.size() > 4 && shape.starts_with('(') && shape.find(')') != std::string_view::npos, '"', name_,
            "\" has a damaged header");
    kind_ = type[2];
    require(kind_ != 'O', '"', name_, "\" holds Python objects, which are never loaded",
            name_ == "positions"
                ? ". NumPy saves frames so when their vertex count changes, and bones cannot carry that"
                : "");
    uint16_t width = 0;
    const char* after = std::from_chars(&type[3], type.data() + type.size() - 1, width).ptr;
    item_bytes_ = kind_ == 'U' ? 4 * size_t(width) : width;
    const bool known = kind_ == 'f' ? width == 4 || width == 8
                       : is_text()  ? width > 0
                                    : (kind_ == 'i' || kind_ == 'u') && width <= 8 && std::has_single_bit(width);
    require(known && *after == '\'', '"', name_, "\" has the type ", type.substr(0, type.find(',')),
            "; save it as float32, float64 or an integer");
    swapped_ = type[1] == (std::endian::native == std::endian::little ? '>' : '<');
    fortran_ = value_of(header, "fortran_order").starts_with("True");

    for (size_t at = 0; shape[at = shape.find_first_not_of("(, L", at)] != ')';) {
        uint64_t extent = 0;
        const auto [end, error] = std::from_chars(shape.data() + at, shape.data() + shape.size(), extent);
        require(error == std::errc() && (size_ == 0 || extent <= max_array_numbers / size_), '"', name_,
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

void NpyReader::fetch(uint64_t first, size_t count, char* out) {
    if (is_transposed()) return fetch_transposed(first, count, out);
    entry_.read(header_bytes_ + first * item_bytes_, {out, count * item_bytes_});
}

void NpyReader::fetch_transposed(uint64_t first, size_t count, char* out) {
    const uint64_t columns = size_ / shape_[0];
    uint64_t offset = header_bytes_;
    if (!rows_)
        rows_.emplace(shape_[0], columns, item_bytes_,
                      [&](std::span<char> next) { entry_.read(std::exchange(offset, offset + next.size()), next); });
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
    require(!is_text(), '"', name_, "\" holds text, not numbers");
    if (out.empty()) return;
    if (is_integer() == std::is_integral_v<Number> && item_bytes_ == sizeof(Number) && !swapped_)
        return fetch(first, out.size(), reinterpret_cast<char*>(out.data()));

    const size_t at_once = is_transposed() ? out.size() : 1 << 14; // numbers, which stay in the cache
    std::vector<char> raw(std::min(at_once, out.size()) * item_bytes_);
    for (size_t done = 0; done < out.size(); done += at_once) {
        const std::span<Number> part = out.subspan(done, std::min(at_once, out.size() - done));
        fetch(first + done, part.size(), raw.data());
        for (size_t at = 0; swapped_ && at < raw.size(); at += item_bytes_)
            std::reverse(&raw[at], &raw[at] + item_bytes_);
        if (kind_ == 'f') convert_sized<float, double>(item_bytes_, raw.data(), part);
        else if (kind_ == 'i') convert_sized<int8_t, int16_t, int32_t, int64_t>(item_bytes_, raw.data(), part);
        else convert_sized<uint8_t, uint16_t, uint32_t, uint64_t>(item_bytes_, raw.data(), part);
    }
}

bool NpyReader::inflates_whole(uint64_t most_packed_bytes) const {
    const ZipEntry& entry = entry_.entry();
    return !entry_.is_stored() && entry.packed_bytes <= most_packed_bytes && kind_ == 'f' && !swapped_ &&
           item_bytes_ == sizeof(float) && !is_transposed() && header_bytes_ % sizeof(float) == 0 &&
           entry.bytes == header_bytes_ + size_ * sizeof(float);
}

std::shared_ptr<float> NpyReader::inflate_whole() {
    const auto bytes = std::make_shared<AlignedArray<char>>(entry_.inflate_whole());
    return {bytes, reinterpret_cast<float*>(bytes->data() + header_bytes_)};
}

std::vector<std::string> NpyReader::read_text() {
    require(is_text() && stored() >= size_, '"', name_, "\" is not text, or is cut off");
    std::vector<std::string> items;
    for (std::string raw(item_bytes_, '\0'); items.size() < size_;) {
        fetch(items.size(), 1, raw.data());
        const std::string item = kind_ == 'U' ? utf8_of(raw, swapped_ ? std::endian::big : std::endian::little) : raw;
        items.push_back(item.substr(0, item.find('\0')));
    }
    return items;
}

void NpyReader::read(uint64_t first, std::span<float> out) { read_as(first, out); }
void NpyReader::read(uint64_t first, std::span<double> out) { read_as(first, out); }
void NpyReader::read(uint64_t first, std::span<uint32_t> out) { read_as(first, out); }

} // namespace bw::io
