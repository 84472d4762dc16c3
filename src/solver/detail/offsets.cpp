#include "solver/detail/offsets.hpp"

#include <numeric>

#include "geometry/normals.hpp"

namespace bw {
namespace {

/// A bind normal has unit length, so its offsets are scaled with it.
void move_normal(Vec3f& normal, const Vec3f& by, std::span<Detail<float>> offsets) {
    constexpr float least_length = 0.2F; // a normal whose mean is shorter points every way
    const float size = length(normal + by);
    if (size < 1e-3F) return;
    normal = (normal + by) * (1 / size);
    for (Detail<float>& offset : offsets) offset.normal = offset.normal * (1 / std::max(size, least_length));
}

} // namespace

DetailOffsets solve_offsets(DetailSource& source, const DetailAmounts& amounts, std::span<Vec3f> bind_normals,
                            Passes& passes, const Progress& progress) {
    // The copies at a seam share their normal, unless the edge there is sharp.
    constexpr float smooth_cosine = 0.7F; // between the normals of the faces on a seam's two sides
    const std::vector<uint32_t> shaded_as = shaded_as_one(
        source.mesh.normals, source.point_of_vertex, source.has_artists_normals ? same_normal_cosine : smooth_cosine);
    DetailSums sums = passes.detail_sums(source.frames, {source.mesh, shaded_as, amounts, source.joints}, progress);

    std::vector<float> totals(amounts.keys);
    for (size_t key = 0; key < totals.size(); ++key)
        totals[key] = std::accumulate(amounts[key].begin(), amounts[key].end(), 0.0F);
    DetailOffsets result{amounts.keys, std::move(sums.offsets)};
    for (size_t vertex = 0; vertex < result.vertices(); ++vertex) {
        const MissedSums<float>& missed = sums.missed[vertex];
        const Vec3f mean = bind_normals.empty() ? Vec3f::zero() : missed.normal * (1 / float(amounts.frames));
        result.position_error += missed.position_squares;
        result.normal_error += missed.normal_squares - dot(mean, missed.normal);
        for (size_t key = 0; key < totals.size(); ++key) {
            Detail<float>& offset = result[vertex][key];
            offset.normal -= mean * totals[key];
            result.position_error -= squared(offset.position);
            result.normal_error -= squared(offset.normal);
        }
        if (!bind_normals.empty()) move_normal(bind_normals[vertex], mean, result[vertex]);
    }
    return result;
}

} // namespace bw
