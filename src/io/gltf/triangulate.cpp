#include "io/gltf/triangulate.hpp"

#include <algorithm>

#include "core/faces.hpp"

namespace bw::io {
namespace {

constexpr size_t max_clipped_corners = 1000; // clipping ears takes up to their cube in time

/// Ear clipping, of a polygon that is seen along its normal.
class EarClipper {
public:
    EarClipper(std::span<const uint32_t> polygon, const Vec3f* positions)
        : polygon_(polygon), positions_(positions), remaining_(first_indices(polygon.size())) {
        for (size_t i = 2; i < polygon.size(); ++i)
            normal_ += face_normal(positions, polygon[0], polygon[i - 1], polygon[i]);
    }

    void triangulate(std::vector<uint32_t>& triangles) {
        while (remaining_.size() <= max_clipped_corners && !fan_fits() && clip_an_ear(triangles)) {
        }
        for (size_t i = 2; i < remaining_.size(); ++i)
            triangles.insert(triangles.end(), {remaining_[0], remaining_[i - 1], remaining_[i]});
    }

private:
    /// Of a triangle, up to a constant factor. Positive if its corners run anticlockwise.
    [[nodiscard]] float signed_area(uint32_t a, uint32_t b, uint32_t c) const {
        return dot(normal_, face_normal(positions_, polygon_[a], polygon_[b], polygon_[c]));
    }

    [[nodiscard]] bool fan_fits() const {
        for (size_t i = 2; i < remaining_.size(); ++i)
            if (signed_area(remaining_[0], remaining_[i - 1], remaining_[i]) < 0) return false;
        return true;
    }

    bool clip_an_ear(std::vector<uint32_t>& triangles) {
        const size_t count = remaining_.size();
        for (size_t tip = 0; tip < count; ++tip) {
            const uint32_t a = remaining_[(tip + count - 1) % count], b = remaining_[tip],
                           c = remaining_[(tip + 1) % count];
            const auto inside = [&](uint32_t p) {
                return p != a && p != b && p != c && signed_area(a, b, p) > 0 && signed_area(b, c, p) > 0 &&
                       signed_area(c, a, p) >= 0;
            };
            if (signed_area(a, b, c) <= 0 || std::ranges::any_of(remaining_, inside)) continue;
            triangles.insert(triangles.end(), {a, b, c});
            remaining_.erase(remaining_.begin() + ptrdiff_t(tip));
            return true;
        }
        return false;
    }

    std::span<const uint32_t> polygon_;
    const Vec3f* positions_;
    std::vector<uint32_t> remaining_;
    Vec3f normal_ = Vec3f::zero();
};

} // namespace

void triangulate(std::span<const uint32_t> polygon, const Vec3f* positions, std::vector<uint32_t>& triangles) {
    if (polygon.size() == 3) triangles.insert(triangles.end(), {0, 1, 2});
    else EarClipper(polygon, positions).triangulate(triangles);
}

} // namespace bw::io
