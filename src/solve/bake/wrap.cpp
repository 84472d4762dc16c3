#include "solve/bake/wrap.hpp"

#include <unsupported/Eigen/BVH>

#include "core/faces.hpp"

namespace bw {
namespace {

using Triangle = std::array<uint32_t, 3>;

Eigen::Vector3f for_eigen(const Vec3f& v) { return {v.x, v.y, v.z}; }

Vec3f at_shares(const Triangle& corners, const Vec3f& shares, const Vec3f* mesh) {
    const Vec3f& a = mesh[corners[0]];
    return a + (mesh[corners[1]] - a) * shares.y + (mesh[corners[2]] - a) * shares.z;
}

/// Of the triangle's point that is nearest to `point`.
Vec3f nearest_shares(const Triangle& corners, const Vec3f& point, const Vec3f* mesh) {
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
struct Nearest {
    using Scalar = float;
    Vec3f point;
    const Vec3f* mesh;
    Anchor best{};
    float least = INFINITY;

    // NOLINTBEGIN(readability-identifier-naming)
    [[nodiscard]] float minimumOnVolume(const Eigen::AlignedBox3f& box) const {
        return box.squaredExteriorDistance(for_eigen(point));
    }

    float minimumOnObject(const Triangle& corners) {
        const Vec3f shares = nearest_shares(corners, point, mesh), offset = point - at_shares(corners, shares, mesh);
        if (squared(offset) < least) {
            least = squared(offset);
            best = {corners, shares, offset};
        }
        return squared(offset);
    }
    // NOLINTEND(readability-identifier-naming)
};

} // namespace

Mat3<float> Anchor::axes(const Vec3f* mesh) const {
    const Vec3d edge = as<double>(mesh[corners[1]] - mesh[corners[0]]);
    const Vec3d along = normalized(edge),
                up = normalized(cross(along, as<double>(mesh[corners[2]] - mesh[corners[0]])));
    return as<float>(Mat3<double>{along, cross(up, along), up});
}

Vec3f Anchor::on(const Vec3f* mesh) const { return at_shares(corners, shares, mesh) + axes(mesh) * offset; }

std::vector<Anchor> anchor_points(std::span<const Vec3f> points, const Lists& faces, std::span<const Vec3f> mesh,
                                  Threads& threads) {
    constexpr double sliver = 1e-6; // of the squared ratio of height to length: its normal would be noise
    std::vector<Triangle> triangles;
    std::vector<Eigen::AlignedBox3f> boxes;
    for_each_triangle(faces, [&](uint32_t a, uint32_t b, uint32_t c) {
        const Vec3d u = as<double>(mesh[b] - mesh[a]), v = as<double>(mesh[c] - mesh[a]);
        if (const double size = squared(u) + squared(v); squared(cross(u, v)) <= sliver * size * size) return;
        triangles.push_back({a, b, c});
        boxes.emplace_back(for_eigen(mesh[a])).extend(for_eigen(mesh[b])).extend(for_eigen(mesh[c]));
    });
    if (triangles.empty()) return {};

    const Eigen::KdBVH<float, 3, Triangle> tree(triangles.begin(), triangles.end(), boxes.begin(), boxes.end());
    std::vector<Anchor> anchors(points.size());
    threads.each(points.size(), 256, [&](size_t i) {
        Nearest query{points[i], mesh.data()};
        Eigen::BVMinimize(tree, query);
        anchors[i] = query.best;
        anchors[i].offset = transposed(query.best.axes(mesh.data())) * query.best.offset;
    });
    return anchors;
}

} // namespace bw
