#include "io/gltf/meshopt.hpp"

#include <meshoptimizer.h>

#include "io/error.hpp"

namespace bw::io {
namespace {

constexpr const char* too_new_meshopt =
    ", which needs a later meshoptimizer than this program was built with; save it with EXT_meshopt_compression";

/// The library takes these on trust.
bool has_valid_layout(const MeshoptView& view) {
    const size_t stride = view.stride;
    if (view.mode == "TRIANGLES" || view.mode == "INDICES")
        return (stride == 2 || stride == 4) && view.filter == "NONE" && (view.mode == "INDICES" || view.count % 3 == 0);
    if (view.mode != "ATTRIBUTES" || stride == 0 || stride % 4 != 0 || stride > 256) return false;
    if (view.filter == "OCTAHEDRAL" || view.filter == "COLOR") return stride <= 8;
    if (view.filter == "QUATERNION") return stride == 8;
    return view.filter == "NONE" || view.filter == "EXPONENTIAL";
}

void apply_meshopt_filter(const MeshoptView& view, std::byte* data) {
    if (view.filter == "OCTAHEDRAL") meshopt_decodeFilterOct(data, view.count, view.stride);
    if (view.filter == "QUATERNION") meshopt_decodeFilterQuat(data, view.count, view.stride);
    if (view.filter == "EXPONENTIAL") meshopt_decodeFilterExp(data, view.count, view.stride);
#if MESHOPTIMIZER_VERSION >= 250
    if (view.filter == "COLOR") meshopt_decodeFilterColor(data, view.count, view.stride);
#else
    require(view.filter != "COLOR", "it uses the colour filter of KHR_meshopt_compression", too_new_meshopt);
#endif
}

} // namespace

std::vector<std::byte> decode_meshopt(const MeshoptView& view) {
    require(view.count > 0 && has_valid_layout(view), "its meshopt mode, filter, stride and count do not go together");
    int (*decode)(void*, size_t, size_t, const unsigned char*, size_t) = meshopt_decodeVertexBuffer;
    if (view.mode == "TRIANGLES") decode = meshopt_decodeIndexBuffer;
    if (view.mode == "INDICES") decode = meshopt_decodeIndexSequence;
    const auto* bytes = reinterpret_cast<const unsigned char*>(view.bytes.data());
    std::vector<std::byte> decoded(view.count * view.stride);
    const int status = decode(decoded.data(), view.count, view.stride, bytes, view.bytes.size());
    constexpr int unknown_header = -1;
    constexpr unsigned char attributes_version_1 = 0xA1;
    require(status != unknown_header || view.mode != "ATTRIBUTES" || bytes[0] != attributes_version_1,
            "it uses version 1 of the attribute encoding of KHR_meshopt_compression", too_new_meshopt);
    require(status == 0, "its meshopt data is cut off or damaged");
    apply_meshopt_filter(view, decoded.data());
    return decoded;
}

} // namespace bw::io
