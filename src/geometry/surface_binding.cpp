#include "geometry/surface_binding.hpp"

#include <queue>
#include <utility>

#include <unsupported/Eigen/BVH>

#include "core/faces.hpp"
#include "core/statistics.hpp"

namespace bw {
namespace {

using Triangle = std::array<uint32_t, 3>;

Eigen::Vector3f for_eigen(const Vec3f& v) { return {v.x, v.y, v.z}; }

Vec3f at_barycentric(const Triangle& corners, const Vec3f& barycentric, const Vec3f* mesh) {
    const Vec3f& a = mesh[corners[0]];
    return a + (mesh[corners[1]] - a) * barycentric.y + (mesh[corners[2]] - a) * barycentric.z;
}

/// The barycentric coordinates of the triangle's point that is nearest to `point`.
Vec3f nearest_barycentric(const Triangle& corners, const Vec3f& point, const Vec3f* mesh) {
    const Vec3d a = as<double>(mesh[corners[0]] - point), b = as<double>(mesh[corners[1]] - point),
                c = as<double>(mesh[corners[2]] - point), normal = cross(b - a, c - a);
    const Vec3d areas{dot(cross(b, c), normal), dot(cross(c, a), normal), dot(cross(a, b), normal)};
    if (std::min({areas.x, areas.y, areas.z}) >= 0) return as<float>(areas * (1 / squared(normal)));

    const auto along = [](const Vec3d& from, const Vec3d& to) {
        return std::clamp(dot(from, from - to) / squared(to - from), 0.0, 1.0);
    };
    const double ab = along(a, b), bc = along(b, c), ca = along(c, a);
    const auto distance = [&](const Vec3d& s) { return squared(a * s.x + b * s.y + c * s.z); };
    const std::array on_edges{Vec3d{1 - ab, ab, 0}, Vec3d{0, 1 - bc, bc}, Vec3d{ca, 0, 1 - ca}};
    return as<float>(*std::ranges::min_element(on_edges, {}, distance));
}

/// A query, as Eigen's tree takes it.
struct NearestTriangle {
    using Scalar = float;
    Vec3f point;
    const Vec3f* mesh;
    SurfacePoint best{};
    float least = INFINITY;

    // NOLINTBEGIN(readability-identifier-naming)
    [[nodiscard]] float minimumOnVolume(const Eigen::AlignedBox3f& box) const {
        return box.squaredExteriorDistance(for_eigen(point));
    }

    float minimumOnObject(const Triangle& corners) {
        const Vec3f barycentric = nearest_barycentric(corners, point, mesh),
                    offset = point - at_barycentric(corners, barycentric, mesh);
        if (squared(offset) < least) {
            least = squared(offset);
            best = {corners, barycentric, offset};
        }
        return squared(offset);
    }
    // NOLINTEND(readability-identifier-naming)

    [[nodiscard]] SurfacePoint binding() const {
        return {best.corners, best.barycentric, transposed(best.axes(mesh)) * best.offset};
    }
};

std::vector<Triangle> triangles_with_area(const Lists& faces, std::span<const Vec3f> mesh) {
    constexpr double sliver = 1e-6; // of the squared ratio of height to length: its normal would be noise
    std::vector<Triangle> triangles;
    for_each_triangle(faces, [&](uint32_t a, uint32_t b, uint32_t c) {
        const Vec3d u = as<double>(mesh[b] - mesh[a]), v = as<double>(mesh[c] - mesh[a]);
        if (const double size = squared(u) + squared(v); squared(cross(u, v)) > sliver * size * size)
            triangles.push_back({a, b, c});
    });
    return triangles;
}

/// Finds a point's binding by a local search that never leaves the mesh's surface.
class SurfaceSearch {
public:
    SurfaceSearch(const Lists& faces, std::span<const Vec3f> mesh)
        : mesh_(mesh), triangles_(triangles_with_area(faces, mesh)),
          around_(Lists::collect(mesh.size(), [&](const auto& add) {
              for (uint32_t i = 0; i < triangles_.size(); ++i)
                  for (const uint32_t corner : triangles_[i]) add(corner, i);
          })) {}

    /// Goes from triangle to triangle, for as long as that comes nearer.
    [[nodiscard]] SurfacePoint towards(const Vec3f& point, Triangle from) const {
        NearestTriangle query{point, mesh_.data()};
        query.minimumOnObject(from);
        do {
            from = query.best.corners;
            for (const uint32_t corner : from)
                for (const uint32_t next : around_[corner]) query.minimumOnObject(triangles_[next]);
        } while (query.best.corners != from);
        return query.binding();
    }

private:
    std::span<const Vec3f> mesh_;
    std::vector<Triangle> triangles_;
    Lists around_; ///< the triangles at each vertex
};

/// The signed distance from the triangle: below zero behind it.
float height_of(const SurfacePoint& binding) { return std::copysign(length(binding.offset), binding.offset.z); }

} // namespace

Mat3<float> SurfacePoint::axes(const Vec3f* mesh) const {
    const Vec3d edge = as<double>(mesh[corners[1]] - mesh[corners[0]]);
    const Vec3d along = normalized(edge),
                up = normalized(cross(along, as<double>(mesh[corners[2]] - mesh[corners[0]])));
    return as<float>(Mat3<double>{along, cross(up, along), up});
}

Vec3f SurfacePoint::on(const Vec3f* mesh) const {
    return at_barycentric(corners, barycentric, mesh) + axes(mesh) * offset;
}

std::vector<SurfacePoint> bind_to_surface(std::span<const Vec3f> points, const Lists& faces,
                                          std::span<const Vec3f> mesh, Threads& threads) {
    const std::vector<Triangle> triangles = triangles_with_area(faces, mesh);
    if (triangles.empty()) return {};
    std::vector<Eigen::AlignedBox3f> boxes;
    for (const auto [a, b, c] : triangles)
        boxes.emplace_back(for_eigen(mesh[a])).extend(for_eigen(mesh[b])).extend(for_eigen(mesh[c]));

    const Eigen::KdBVH<float, 3, Triangle> tree(triangles.begin(), triangles.end(), boxes.begin(), boxes.end());
    std::vector<SurfacePoint> bindings(points.size());
    threads.each(points.size(), 256, [&](size_t i) {
        NearestTriangle query{points[i], mesh.data()};
        Eigen::BVMinimize(tree, query);
        bindings[i] = query.binding();
    });
    return bindings;
}

// The points are settled one by one, each with the binding that a settled neighbour reaches with the least change of
// height. So the doubtful places come last, when they are surrounded. A point that none reaches keeps its nearest.
void keep_to_one_fold(std::span<SurfacePoint> bindings, std::span<const Vec3f> points, const Lists& neighbours,
                      const Lists& faces, std::span<const Vec3f> mesh) {
    std::vector<float> nearest(bindings.size());
    std::ranges::transform(bindings, nearest.begin(),
                           [](const SurfacePoint& binding) { return length(binding.offset); });
    std::vector<float> sorted = nearest;
    const auto usual = float(percentile(sorted, 75)), most_detour = 1.5F * usual;

    const SurfaceSearch search(faces, mesh);
    std::vector<float> changes(bindings.size(), INFINITY);
    std::vector<uint8_t> settled(bindings.size());
    using QueuedPoint = std::pair<float, uint32_t>;
    std::priority_queue<QueuedPoint, std::vector<QueuedPoint>, std::greater<>> queue;
    for (const uint32_t seed : ranked(bindings.size(), [&](uint32_t i) { return std::abs(nearest[i] - usual); })) {
        for (queue.emplace(0, seed); !queue.empty();) {
            const uint32_t point = queue.top().second;
            queue.pop();
            if (std::exchange(settled[point], 1) != 0) continue;
            for (const uint32_t next : neighbours[point]) {
                if (settled[next] != 0) continue;
                const SurfacePoint reached = search.towards(points[next], bindings[point].corners);
                const float change = std::abs(height_of(reached) - height_of(bindings[point]));
                if (length(reached.offset) > nearest[next] + most_detour || change >= changes[next]) continue;
                bindings[next] = reached;
                queue.emplace(changes[next] = change, next);
            }
        }
    }
}

} // namespace bw
