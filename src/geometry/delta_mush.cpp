#include "geometry/delta_mush.hpp"

#include <utility>

#include "core/bounds.hpp"
#include "geometry/shells.hpp"
#include "model/bind_pose.hpp"

namespace bw {
namespace {

/// A shell that smoothing shrinks below this fraction of the body has corners whose axes are only rounding errors.
constexpr float least_shell = 2e-4F;

std::vector<uint32_t> collapsed_points(const Lists& neighbours, std::span<const Vec3f> smooth) {
    const Shells shells = find_shells(neighbours);
    std::vector<Box> boxes(shells.count);
    float size = 0;
    for (size_t point = 0; point < smooth.size(); ++point) {
        Box& box = boxes[shells.of_point[point]];
        box = {smaller(box.low, smooth[point]), larger(box.high, smooth[point])};
        size = larger(size, length(smooth[point]));
    }
    std::vector<uint32_t> points = first_indices(smooth.size());
    std::erase_if(points,
                  [&](uint32_t point) { return boxes[shells.of_point[point]].diagonal() > least_shell * size; });
    return points;
}

} // namespace

DeltaMush::Batch::Batch(size_t points, size_t lanes) : lanes_(lanes) {
    for (cpu::Floats* floats : {&posed_, &moves_, &scratch_}) floats->reserve(3 * points * lanes);
    std::fill_n(posed_.data(), 3 * points * lanes, 0.0F);
}

void DeltaMush::Batch::set_pose(size_t lane, std::span<const Vec3f> positions) {
    const auto* numbers = reinterpret_cast<const float*>(positions.data());
    for (size_t i = 0; i < 3 * positions.size(); ++i) posed_.data()[i * lanes_ + lane] = numbers[i];
}

void DeltaMush::Batch::get_offsets(size_t lane, std::span<Vec3f> moves) const {
    auto* numbers = reinterpret_cast<float*>(moves.data());
    for (size_t i = 0; i < 3 * moves.size(); ++i) numbers[i] = moves_.data()[i * lanes_ + lane];
}

DeltaMush::DeltaMush(const WeldedMesh& body, const Deformer& deformer, const cpu::Kernels& kernels)
    : deformer_(deformer), kernels_(kernels) {
    neighbours_ = Lists::collect(body.size(), [&](const auto& add) {
        for (size_t face = 0; face < body.faces.size(); ++face) {
            const std::span<const uint32_t> points = body.faces[face];
            for (size_t i = 0; i < points.size(); ++i) {
                add(points[i], points[(i + points.size() - 1) % points.size()]);
                add(points[i], points[(i + 1) % points.size()]);
            }
        }
    });
    for (const uint32_t start : neighbours_.starts) corner_starts_.push_back(start / 2);
    for (size_t i = 0; i < neighbours_.items.size(); i += 2)
        corners_.push_back({neighbours_.items[i], neighbours_.items[i + 1]});
    neighbours_.drop_repeats(body.size());
    last_neighbours_ = first_indices(body.size());
    for (uint32_t& last : last_neighbours_)
        for (const uint32_t neighbour : neighbours_[last]) last = std::max(last, neighbour);

    std::vector<Vec3f> rest = Skinner(body, bind_pose(body.model), Skinning::linear).applied_to(body.positions);
    Batch batch(body.size(), kernels.lanes);
    batch.set_pose(0, rest);
    detail_.resize(corners_.size() + 1); // never null
    cpu::MushTask task = task_for(batch);
    task.new_detail = detail_.data();
    kernels.delta_mush(task);

    std::swap(batch.moves_, batch.scratch_);
    batch.get_offsets(0, rest);
    collapsed_ = collapsed_points(neighbours_, rest);
}

void DeltaMush::run(Batch& batch) const {
    kernels_.delta_mush(task_for(batch));
    for (const size_t point : collapsed_)
        std::fill_n(batch.moves_.data() + 3 * point * batch.lanes_, 3 * batch.lanes_, 0.0F);
}

cpu::MushTask DeltaMush::task_for(Batch& batch) const {
    return {neighbours_.size(),       neighbours_.starts.data(),
            neighbours_.items.data(), last_neighbours_.data(),
            corner_starts_.data(),    corners_.data(),
            deformer_.smoothing,      deformer_.length_weight,
            detail_.data(),           nullptr,
            batch.posed_.data(),      batch.moves_.data(),
            batch.scratch_.data()};
}

} // namespace bw
