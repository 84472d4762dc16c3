#include "io/gltf/draco.hpp"

#include <draco/compression/decode.h>
#include <draco/compression/point_cloud/point_cloud_decoder.h>
#include <draco/core/varint_decoding.h>
#include <draco/metadata/metadata_decoder.h>

#include "io/error.hpp"

namespace bw::io {
namespace {

constexpr const char* damaged_draco = "its Draco data is cut off or damaged";

/// The library allocates by the counts that follow the header, whatever the size of the data.
void check_draco_counts(draco::DecoderBuffer data, size_t most_elements) {
    draco::DracoHeader header{};
    require(draco::PointCloudDecoder::DecodeHeader(&data, &header).ok(), damaged_draco);
    require(header.version_major == 2 && header.version_minor == 2 && header.encoder_type == draco::TRIANGULAR_MESH,
            "its Draco data is not a triangle mesh of version 2.2, which is all that glTF allows");
    data.set_bitstream_version(DRACO_BITSTREAM_VERSION(2, 2));
    draco::GeometryMetadata metadata;
    if ((header.flags & METADATA_FLAG_MASK) != 0)
        require(draco::MetadataDecoder().DecodeGeometryMetadata(&data, &metadata), damaged_draco);
    uint8_t traversal = 0;
    if (header.encoder_method == draco::MESH_EDGEBREAKER_ENCODING) require(data.Decode(&traversal), damaged_draco);
    for (int i = 0; i < 2; ++i) { // the vertices and the faces, in an order that depends on the method
        uint32_t count = 0;
        require(draco::DecodeVarint(&count, &data), damaged_draco);
        require(count <= most_elements, "its Draco data claims ", count,
                " vertices or faces, far more than its accessors have");
    }
}

} // namespace

DracoMesh::DracoMesh(std::span<const std::byte> bytes, size_t most_elements) : mesh_(std::make_shared<draco::Mesh>()) {
    draco::DecoderBuffer data;
    data.Init(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    check_draco_counts(data, most_elements);
    try {
        require(draco::Decoder().DecodeBufferToGeometry(&data, mesh_.get()).ok(), damaged_draco);
    } catch (const std::logic_error&) { // a size or an index that a container refused
        throw BadInput(damaged_draco);
    }
    require(mesh_->num_points() > 0 && mesh_->num_faces() > 0, damaged_draco);
}

size_t DracoMesh::vertices() const { return mesh_->num_points(); }

std::vector<uint32_t> DracoMesh::triangles() const {
    std::vector<uint32_t> corners;
    for (draco::FaceIndex face(0); face < mesh_->num_faces(); ++face)
        for (const draco::PointIndex& vertex : mesh_->face(face)) corners.push_back(vertex.value());
    return corners;
}

std::vector<double> DracoMesh::attribute(uint32_t id, size_t width, bool as_fractions) const {
    const int32_t index = mesh_->GetAttributeIdByUniqueId(id);
    require(index >= 0, "its Draco data has no attribute ", id);
    draco::PointAttribute& values = *mesh_->attribute(index);
    require(values.num_components() == width && width <= 4, "attribute ", id,
            " of its Draco data is not of its accessor's type");
    require(values.is_mapping_identity() || values.indices_map_size() >= vertices(), damaged_draco);
    values.set_normalized(as_fractions);
    std::vector<double> numbers(vertices() * width);
    for (uint32_t vertex = 0; vertex < vertices(); ++vertex) {
        const draco::AttributeValueIndex row = values.mapped_index(draco::PointIndex(vertex));
        require(row.value() < values.size() && values.ConvertValue(row, int8_t(width), &numbers[vertex * width]),
                damaged_draco);
    }
    return numbers;
}

} // namespace bw::io
