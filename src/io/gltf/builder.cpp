#include "io/gltf/builder.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "core/huge_pages.hpp"
#include "io/error.hpp"

namespace bw::io {
namespace {

static_assert(std::endian::native == std::endian::little, "glTF is little-endian");

size_t padded(size_t bytes) { return (bytes + 3) / 4 * 4; }

void write_number(std::ostream& out, uint64_t number) {
    const auto word = uint32_t(number);
    out.write(reinterpret_cast<const char*>(&word), sizeof word);
}

} // namespace

uint64_t GlbBuilder::append(std::span<const std::byte> bytes) {
    std::vector<char>& piece = pieces_.emplace_back();
    reserve_huge(piece, padded(bytes.size()));
    piece.assign(reinterpret_cast<const char*>(bytes.data()),
                 reinterpret_cast<const char*>(bytes.data()) + bytes.size());
    piece.resize(padded(bytes.size()));
    return std::exchange(buffer_bytes_, buffer_bytes_ + piece.size());
}

size_t GlbBuilder::add_view(std::span<const std::byte> bytes, Use use) {
    Json view{{"buffer", 0}, {"byteOffset", append(bytes)}, {"byteLength", bytes.size()}};
    if (use != Use::other) view["target"] = int(use);
    return add("bufferViews", view);
}

size_t GlbBuilder::add(const char* array, Json item) {
    json_[array].push_back(std::move(item));
    return json_[array].size() - 1;
}

template <class Number>
size_t GlbBuilder::add_accessor(std::span<const Number> numbers, size_t width, Use use, bool with_bounds) {
    Json accessor{{"bufferView", add_view(std::as_bytes(numbers), use)},
                  {"componentType", component_type<Number>()},
                  {"count", numbers.size() / width},
                  {"type", width == 1    ? "SCALAR"
                           : width == 16 ? "MAT4"
                                         : text("VEC", width)}};
    if (with_bounds) {
        std::vector<Number> low(numbers.begin(), numbers.begin() + ptrdiff_t(width)), high = low;
        for (size_t first = 0; first < numbers.size(); first += width) {
            for (size_t i = 0; i < width; ++i) {
                low[i] = std::min(low[i], numbers[first + i]);
                high[i] = std::max(high[i], numbers[first + i]);
            }
        }
        accessor["min"] = low;
        accessor["max"] = high;
    }
    return add("accessors", accessor);
}

template size_t GlbBuilder::add_accessor(std::span<const float>, size_t, Use, bool);
template size_t GlbBuilder::add_accessor(std::span<const uint32_t>, size_t, Use, bool);
template size_t GlbBuilder::add_accessor(std::span<const uint16_t>, size_t, Use, bool);

GlbBuilder::SparseIndices GlbBuilder::add_sparse_indices(std::span<const uint32_t> indices, size_t count) {
    return {count, indices.size(), indices.empty() || indices.size() == count ? 0 : add_view(std::as_bytes(indices))};
}

size_t GlbBuilder::add_sparse(const SparseIndices& indices, std::span<const float> vectors) {
    const auto [count, listed, view] = indices;
    if (listed == count) return add_accessor(vectors, 3, Use::vertices, true);
    std::array<float, 3> low{}, high{};
    for (size_t i = 0; i < vectors.size(); ++i) {
        low[i % 3] = std::min(low[i % 3], vectors[i]);
        high[i % 3] = std::max(high[i % 3], vectors[i]);
    }
    Json accessor{
        {"componentType", component_type<float>()}, {"count", count}, {"type", "VEC3"}, {"min", low}, {"max", high}};
    if (listed > 0)
        accessor["sparse"] = {{"count", listed},
                              {"indices", {{"bufferView", view}, {"componentType", component_type<uint32_t>()}}},
                              {"values", {{"bufferView", add_view(std::as_bytes(vectors))}}}};
    return add("accessors", accessor);
}

void GlbBuilder::fill_empty_accessors() {
    if (!json_.contains("accessors")) return;
    Json one_zero;
    for (size_t index = 0; index < json_["accessors"].size(); ++index) {
        if (json_["accessors"][index].contains("bufferView") || json_["accessors"][index].contains("sparse")) continue;
        constexpr std::array<std::byte, 64> zeros{}; // as long as the largest element, a matrix
        if (one_zero.is_null())
            one_zero = {
                {"count", 1},
                {"indices",
                 {{"bufferView", add_view(std::span(zeros).first(4))}, {"componentType", component_type<uint32_t>()}}},
                {"values", {{"bufferView", add_view(zeros)}}}};
        json_["accessors"][index]["sparse"] = one_zero;
    }
}

void GlbBuilder::write(std::ostream& out) {
    if (buffer_bytes_ == 0) append(std::array<std::byte, 4>{}); // glTF allows no empty buffer
    json_["buffers"][0]["byteLength"] = buffer_bytes_;
    std::string tree = json_.dump(-1, ' ', false, Json::error_handler_t::replace);
    tree.resize(padded(tree.size()), ' ');
    const uint64_t bytes = 12 + 8 + tree.size() + 8 + buffer_bytes_;
    require(bytes <= UINT32_MAX, "the result takes ", bytes, " bytes, and a .glb file holds at most 4 GB");

    out << "glTF";
    write_number(out, 2);
    write_number(out, bytes);
    write_number(out, tree.size());
    out << "JSON" << tree;
    write_number(out, buffer_bytes_);
    out << "BIN" << '\0';
    for (const std::vector<char>& piece : pieces_) out.write(piece.data(), std::streamsize(piece.size()));
}

} // namespace bw::io
