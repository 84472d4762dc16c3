#include "io/meshes/sequence_topology.hpp"

#include <algorithm>

#include "io/error.hpp"

namespace bw::io {

SequenceTopology::SequenceTopology(const MeshFile& mesh, size_t number)
    : number_(number), vertices_(mesh.positions.size()), faces_(mesh.faces), objects_(mesh.objects),
      edges_length_(edges_length(mesh)) {}

double SequenceTopology::edges_length(const MeshFile& mesh) const {
    constexpr size_t enough_faces = 1000;
    double sum = 0;
    for (size_t face = 0; face < faces_.size(); face += 1 + faces_.size() / enough_faces) {
        const std::span<const uint32_t> corners = faces_[face];
        for (size_t i = 0; i < corners.size(); ++i)
            sum += length(mesh.positions[corners[i]] - mesh.positions[corners[(i + 1) % corners.size()]]);
    }
    return sum;
}

void SequenceTopology::require_same_vertices(const MeshFile& next, size_t number,
                                             const std::function<Lists()>& read_faces) const {
    require(next.positions.size() == vertices_, "frame ", number, " has ", next.positions.size(),
            " vertices, but frame ", number_, " has ", vertices_, "; bones cannot carry a vertex count that changes");
    require(next.face_count == faces_.size() || next.face_count == 0, "frame ", number, " has ", next.face_count,
            " faces, but frame ", number_, " has ", faces_.size(), ": it is cut off, or is another mesh");
    require(next.objects == objects_ || !std::ranges::is_permutation(next.objects, objects_), "frame ", number,
            " has its objects in another order than frame ", number_, ": export all frames alike");

    // Other faces alone are no fault: an exporter may cut each frame's quads its own way.
    constexpr double suspect_stretch = 1.5;
    require(next.face_count == 0 || !(edges_length(next) > suspect_stretch * edges_length_) ||
                read_faces().items == faces_.items,
            "frame ", number, " numbers its vertices otherwise than frame ", number_,
            ": export all frames with the vertex order kept");
}

} // namespace bw::io
