#pragma once

#include "cuda/host/buffer.hpp"

namespace bw::cuda {

/// A mesh's faces on the device, and the lists that follow from them.
class DeviceFaces {
public:
    DeviceFaces(Device& device, const Lists& faces, size_t vertices);

    /// Their `ranges` are left null.
    [[nodiscard]] SidesView sides() const { return {before_.address(), corners_.address(), corners_.size(), {}}; }
    [[nodiscard]] size_t triangle_count() const { return triangles_.size(); }

    [[nodiscard]] NormalsView normals() const { return normals(triangles_of_vertex_, {}); }
    [[nodiscard]] NormalsView normals(const ListsBuffer& triangles_of_vertex, In<uint32_t> shaded_as) const {
        return {triangles_.address(), triangles_of_vertex.view(), shaded_as};
    }

    /// For each vertex, rising, its triangles and those of the others that are shaded as it.
    [[nodiscard]] ListsBuffer list_triangles(In<uint32_t> shaded_as) const;

    /// For each point, rising, the others with which it shares a side.
    [[nodiscard]] ListsBuffer list_neighbours(In<uint32_t> point_of_vertex, size_t points) const;

private:
    Device& device_;
    size_t vertices_;
    Buffer<uint32_t> corners_, before_;
    Buffer<Triangle> triangles_;
    ListsBuffer triangles_of_vertex_;
};

/// Brings faces to the device. It keeps the source's for the whole job.
class FaceStore {
public:
    explicit FaceStore(Device& device) : device_(device) {}

    void keep(std::shared_ptr<const Lists> faces) {
        kept_ = std::move(faces);
        on_device_.reset();
    }

    [[nodiscard]] std::shared_ptr<const DeviceFaces> get(const Lists& faces, size_t vertices) {
        if (&faces != kept_.get()) return std::make_shared<DeviceFaces>(device_, faces, vertices);
        if (!on_device_) on_device_ = std::make_shared<DeviceFaces>(device_, faces, vertices);
        return on_device_;
    }

private:
    Device& device_;
    std::shared_ptr<const Lists> kept_;
    std::shared_ptr<const DeviceFaces> on_device_;
};

} // namespace bw::cuda
