// The offsets in the records are those of PKWARE's APPNOTE, section 4.3.
#include "io/files/zip.hpp"

#include <libdeflate.h>
#include <zlib.h>

#include "io/files/tokenizer.hpp"

namespace bw::io {
namespace {

constexpr uint64_t max_compression_ratio = 1100; // of deflate, at its best
constexpr size_t unpacked_at_once = 1 << 18;     // bytes, which stay in the cache for their checksum
constexpr uint16_t zip_stored = 0;
constexpr const char* zip_cut_off = "the archive is damaged: its table of contents is cut off";
constexpr const char* zip_damaged = " is damaged or cut off";

template <class Number> Number zip_field(std::string_view record, size_t offset) {
    require(offset + sizeof(Number) <= record.size(), zip_cut_off);
    return number_at<Number>(&record[offset], std::endian::little);
}

std::string table_of_contents(BinaryFile& file) {
    constexpr uint64_t longest_end = 22 + 65535, locator_bytes = 20; // the end record may have a comment
    const uint64_t tail_bytes = std::min(file.size(), longest_end + locator_bytes);
    const std::string tail = file.bytes(file.size() - tail_bytes, tail_bytes);
    const size_t end = tail.rfind("PK\5\6");
    require(end != std::string::npos && end + 22 <= tail.size(),
            "the file is cut off, or is not a .npz archive: its table of contents is missing");
    if (end < locator_bytes || tail.compare(end - locator_bytes, 4, "PK\6\7") != 0)
        return file.bytes(zip_field<uint32_t>(tail, end + 16), zip_field<uint32_t>(tail, end + 12));
    const std::string wide = file.bytes(zip_field<uint64_t>(tail, end - locator_bytes + 8), 56);
    return file.bytes(zip_field<uint64_t>(wide, 48), zip_field<uint64_t>(wide, 40));
}

/// Numbers that do not fit their fields stand in one of the extras.
void read_zip64_fields(ZipEntry& entry, std::string_view extras) {
    for (size_t at = 0; at + 4 <= extras.size(); at += 4 + size_t(zip_field<uint16_t>(extras, at + 2))) {
        if (zip_field<uint16_t>(extras, at) != 1) continue;
        size_t next = at + 4;
        for (uint64_t* number : {&entry.bytes, &entry.packed_bytes, &entry.header}) {
            if (*number != UINT32_MAX) continue;
            *number = zip_field<uint64_t>(extras, next);
            next += 8;
        }
    }
}

void end_inflating(z_stream* stream) {
    inflateEnd(stream);
    delete stream;
}

} // namespace

std::vector<ZipEntry> zip_entries(const std::filesystem::path& file) {
    constexpr size_t fixed_bytes = 46;
    BinaryFile opened(file);
    const std::string table = table_of_contents(opened);
    std::vector<ZipEntry> entries;
    for (std::string_view record = table; record.starts_with("PK\1\2");) {
        const size_t name = zip_field<uint16_t>(record, 28), extras = zip_field<uint16_t>(record, 30),
                     whole = fixed_bytes + name + extras + zip_field<uint16_t>(record, 32);
        require(whole <= record.size(), zip_cut_off);
        entries.push_back({std::string(record.substr(fixed_bytes, name)), zip_field<uint16_t>(record, 10),
                           zip_field<uint32_t>(record, 16), zip_field<uint32_t>(record, 24),
                           zip_field<uint32_t>(record, 20), zip_field<uint32_t>(record, 42)});
        read_zip64_fields(entries.back(), record.substr(fixed_bytes + name, extras));
        record.remove_prefix(whole);
    }
    return entries;
}

ZipReader::ZipReader(const std::filesystem::path& file, ZipEntry entry)
    : file_(file), entry_(std::move(entry)), stream_(new z_stream{}, end_inflating) {
    const std::string header = file_.bytes(entry_.header, 30), name = in_quotes(entry_.name);
    require(header.starts_with("PK\3\4"), "the archive is damaged: ", name, " is not where its table says");
    require((entry_.method == zip_stored || entry_.method == Z_DEFLATED) && (header[6] & 1) == 0, name,
            " is encrypted, or packed by a method other than deflate");
    require(entry_.packed_bytes <= file_.size() &&
                entry_.bytes / (entry_.method == zip_stored ? 1 : max_compression_ratio) <= entry_.packed_bytes,
            "the archive is damaged: ", name, " claims more bytes than the file can hold");
    begin_ = entry_.header + header.size() + zip_field<uint16_t>(header, 26) + zip_field<uint16_t>(header, 28);
    if (inflateInit2(stream_.get(), -MAX_WBITS) != Z_OK) throw std::bad_alloc();
}

bool ZipReader::is_stored() const { return entry_.method == zip_stored; }

void ZipReader::read(uint64_t offset, std::span<char> out) {
    require(offset <= entry_.bytes && out.size() <= entry_.bytes - offset, in_quotes(entry_.name), " is cut off");
    if (out.empty()) return;
    const bool reaches_end = offset + out.size() == entry_.bytes;
    if (is_stored()) {
        const Piece piece = read_stored(offset, out);
        const std::scoped_lock lock(mutex_);
        pieces_[offset] = piece;
        if (reaches_end) require_checksum(stored_checksum());
        return;
    }

    if (offset < inflated_.bytes) {
        inflated_ = {};
        packed_done_ = stream_->avail_in = 0;
        inflateReset(stream_.get());
    }
    while (inflated_.bytes < offset)
        inflate_next(out.first(std::min<uint64_t>({out.size(), unpacked_at_once, offset - inflated_.bytes})));
    for (size_t at = 0; at < out.size(); at += unpacked_at_once)
        inflate_next(out.subspan(at, std::min(out.size() - at, unpacked_at_once)));
    if (reaches_end) require_checksum(inflated_.checksum);
}

ZipReader::Piece ZipReader::read_stored(uint64_t offset, std::span<char> out) {
    uint32_t checksum = 0;
    for (size_t at = 0; at < out.size(); at += unpacked_at_once) {
        const std::span<char> part = out.subspan(at, std::min(out.size() - at, unpacked_at_once));
        file_.read(begin_ + offset + at, part);
        checksum = libdeflate_crc32(checksum, part.data(), part.size());
    }
    return {out.size(), checksum};
}

/// Joins the pieces' checksums, and reads what lies between them.
uint32_t ZipReader::stored_checksum() {
    uLong checksum = 0;
    std::string between;
    for (uint64_t at = 0; at < entry_.bytes;) {
        auto next = pieces_.lower_bound(at);
        if (next == pieces_.end() || next->first > at) {
            between.resize(
                std::min<uint64_t>(unpacked_at_once, (next == pieces_.end() ? entry_.bytes : next->first) - at));
            next = pieces_.emplace(at, read_stored(at, between)).first;
        }
        checksum = crc32_combine(checksum, next->second.checksum, z_off_t(next->second.bytes));
        at += next->second.bytes;
    }
    return uint32_t(checksum);
}

void ZipReader::inflate_next(std::span<char> out) {
    stream_->next_out = reinterpret_cast<Bytef*>(out.data());
    stream_->avail_out = uInt(out.size());
    while (stream_->avail_out > 0) {
        if (stream_->avail_in == 0) {
            packed_.resize(std::min<uint64_t>(unpacked_at_once, entry_.packed_bytes - packed_done_));
            file_.read(begin_ + packed_done_, packed_);
            packed_done_ += packed_.size();
            stream_->next_in = reinterpret_cast<Bytef*>(packed_.data());
            stream_->avail_in = uInt(packed_.size());
        }
        const int status = inflate(stream_.get(), Z_NO_FLUSH);
        if (status == Z_MEM_ERROR) throw std::bad_alloc();
        if (status != Z_OK && (status != Z_STREAM_END || stream_->avail_out > 0))
            throw BadInput(text(in_quotes(entry_.name), zip_damaged));
    }
    inflated_ = {inflated_.bytes + out.size(), libdeflate_crc32(inflated_.checksum, out.data(), out.size())};
}

AlignedArray<char> ZipReader::inflate_whole() {
    // Once glibc has freed a block of up to 32 MB, it keeps all smaller ones on its heap, which raises the job's peak
    // of memory. Pages that are not touched cost nothing.
    constexpr uint64_t least_room = 34 << 20;
    AlignedArray<char> packed, whole;
    packed.reserve(std::max(entry_.packed_bytes, least_room));
    whole.reserve(entry_.bytes);
    file_.read(begin_, {packed.data(), entry_.packed_bytes});
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!inflater) throw std::bad_alloc();
    require(libdeflate_deflate_decompress(inflater.get(), packed.data(), entry_.packed_bytes, whole.data(),
                                          entry_.bytes, nullptr) == LIBDEFLATE_SUCCESS,
            in_quotes(entry_.name), zip_damaged);
    require_checksum(libdeflate_crc32(0, whole.data(), entry_.bytes));
    return whole;
}

void ZipReader::require_checksum(uint32_t found) const {
    require(found == entry_.checksum, in_quotes(entry_.name), " is damaged: its checksum is wrong");
}

} // namespace bw::io
