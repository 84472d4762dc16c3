#pragma once

#include "io/meshes/mesh_file.hpp"

namespace bw::io {

/// What a sequence's later files must share with its first.
class SequenceTopology {
public:
    SequenceTopology(const MeshFile& mesh, size_t number);

    /// Refuses a frame with other vertices, or with them in another order. Its faces are read only if its
    /// edges are suspiciously long.
    void require_same_vertices(const MeshFile& next, size_t number, const std::function<Lists()>& read_faces) const;

private:
    [[nodiscard]] double edges_length(const MeshFile& mesh) const;

    size_t number_, vertices_;
    Lists faces_;
    std::vector<std::string> objects_;
    double edges_length_;
};

} // namespace bw::io
