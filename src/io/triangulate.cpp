#include "io/triangulate.hpp"

#include <algorithm>

#include "core/faces.hpp"

namespace bw::io {
namespace {

constexpr size_t most_clipped_corners = 1000; // clipping ears takes up to their cube in time

/// A polygon, seen along its normal, as its ears are cut off.
class Outline {
public:
    Outline(std::span<const uint32_t> polygon, const Vec3f* positions)
        : polygon_(polygon), positions_(positions), left_(first_indices(polygon.size())) {
        for (size_t i = 2; i < polygon.size(); ++i)
            normal_ += face_normal(positions, polygon[0], polygon[i - 1], polygon[i]);
    }

    void cut_up(std::vector<uint32_t>& places) {
        while (left_.size() <= most_clipped_corners && !fan_fits() && clip_an_ear(places)) {
        }
        for (size_t i = 2; i < left_.size(); ++i) places.insert(places.end(), {left_[0], left_[i - 1], left_[i]});
    }

private:
    /// Positive for a turn to the left.
    [[nodiscard]] float turn(uint32_t a, uint32_t b, uint32_t c) const {
        return dot(normal_, face_normal(positions_, polygon_[a], polygon_[b], polygon_[c]));
    }

    [[nodiscard]] bool fan_fits() const {
        for (size_t i = 2; i < left_.size(); ++i)
            if (turn(left_[0], left_[i - 1], left_[i]) < 0) return false;
        return true;
    }

    bool clip_an_ear(std::vector<uint32_t>& places) {
        const size_t count = left_.size();
        for (size_t tip = 0; tip < count; ++tip) {
            const uint32_t a = left_[(tip + count - 1) % count], b = left_[tip], c = left_[(tip + 1) % count];
            const auto inside = [&](uint32_t p) {
                return p != a && p != b && p != c && turn(a, b, p) > 0 && turn(b, c, p) > 0 && turn(c, a, p) >= 0;
            };
            if (turn(a, b, c) <= 0 || std::ranges::any_of(left_, inside)) continue;
            places.insert(places.end(), {a, b, c});
            left_.erase(left_.begin() + ptrdiff_t(tip));
            return true;
        }
        return false;
    }

    std::span<const uint32_t> polygon_;
    const Vec3f* positions_;
    std::vector<uint32_t> left_;
    Vec3f normal_ = Vec3f::zero();
};

} // namespace

void triangulate(std::span<const uint32_t> polygon, const Vec3f* positions, std::vector<uint32_t>& places) {
    if (polygon.size() == 3) places.insert(places.end(), {0, 1, 2});
    else Outline(polygon, positions).cut_up(places);
}

} // namespace bw::io
