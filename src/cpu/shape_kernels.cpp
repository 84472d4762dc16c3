// The offsets of corrective keys, by conjugate gradients with a point in each lane.
//
// The gap is measured in the pose, through the point's own blended matrix, which is never inverted: it is nearly
// singular where skin collapses. Elsewhere it is nearly a rotation, so one inverse preconditions all the points.
#include "backend/objective.hpp"
#include "cpu/corrective_kernels.hpp"
#include "cpu/lanes.hpp"

namespace bw::cpu::BW_SIMD {
namespace {

constexpr int most_steps = 12;
constexpr float enough = 1e-4F; // of the squared error that there was to remove

class ShapeFit {
public:
    explicit ShapeFit(const ShapeTask& task)
        : task_(task), matrices_(reinterpret_cast<const Mat*>(task.matrices)),
          gaps_(reinterpret_cast<const Vec*>(task.gaps)), offsets_(reinterpret_cast<Vec*>(task.offsets)),
          slope_(reinterpret_cast<Vec*>(task.scratch)), direction_(slope_ + task.shape_keys),
          image_(direction_ + task.shape_keys), weights_(reinterpret_cast<Lanes*>(image_ + task.shape_keys)),
          damping_(weights_ + task.poses) {}

    void run() {
        for (size_t shape_key = 0; shape_key < task_.shape_keys; ++shape_key) offsets_[shape_key] = Vec::zero();
        for (size_t pose = 0; pose < task_.poses; ++pose) {
            weights_[pose] = Lanes(task_.weights[pose]);
            damping_[pose] = larger(Lanes(0), task_.least_volume - abs(determinant(matrices_[pose])));
        }
        descend();
        for (int stage = 0; stage < 2; ++stage)
            for (int round = 0; round < task_.rounds && raise_weights(stage == 0 ? task_.aims : task_.limits); ++round)
                descend();
    }

private:
    [[nodiscard]] BW_INLINE Vec blend(const Vec* offsets, size_t pose) const {
        Vec sum = Vec::zero();
        for (uint32_t i = task_.amount_starts[pose]; i < task_.amount_starts[pose + 1]; ++i)
            sum += offsets[task_.amounts[i].shape_key] * Lanes(task_.amounts[i].amount);
        return sum;
    }

    BW_INLINE void hand_back(const Vec& posed, const Vec& unposed, size_t pose, Vec* sums) const {
        const Vec pull = (transposed(matrices_[pose]) * posed + unposed * damping_[pose]) * weights_[pose];
        for (uint32_t i = task_.amount_starts[pose]; i < task_.amount_starts[pose + 1]; ++i)
            sums[task_.amounts[i].shape_key] += pull * Lanes(task_.amounts[i].amount);
    }

    /// Lawson's rule, for the gaps above their bounds alone. Returns whether there are any.
    bool raise_weights(const float* bounds) {
        bool raised = false;
        for (size_t pose = 0; pose < task_.poses; ++pose) {
            Lanes bound(bounds[pose] * bounds[pose]);
            if (pose >= task_.firm_poses) bound = larger(bound, squared(gaps_[pose]));
            const Lanes excess = ratio(squared(gaps_[pose] - matrices_[pose] * blend(offsets_, pose)), bound);
            weights_[pose] *= lawson_factor(excess);
            raised = raised || any(excess > Lanes(1));
        }
        return raised;
    }

    /// Returns the weighted squared error.
    Lanes find_slope() {
        for (size_t shape_key = 0; shape_key < task_.shape_keys; ++shape_key)
            slope_[shape_key] = offsets_[shape_key] * Lanes(-task_.ridge);
        Lanes error(0);
        for (size_t pose = 0; pose < task_.poses; ++pose) {
            const Vec offset = blend(offsets_, pose), left = gaps_[pose] - matrices_[pose] * offset;
            hand_back(left, offset * Lanes(-1), pose, slope_);
            error += squared(left) * weights_[pose];
        }
        return error;
    }

    /// Writes the preconditioned slope to the image, and returns their product.
    Lanes precondition() {
        Lanes product(0);
        for (size_t row = 0; row < task_.shape_keys; ++row) {
            Vec sum = Vec::zero();
            for (size_t shape_key = 0; shape_key < task_.shape_keys; ++shape_key)
                sum += slope_[shape_key] * Lanes(task_.inverse[row * task_.shape_keys + shape_key]);
            image_[row] = sum;
            product += dot(sum, slope_[row]);
        }
        return product;
    }

    /// Writes the normal equations times the direction to the image, and returns their product.
    Lanes curve() {
        for (size_t shape_key = 0; shape_key < task_.shape_keys; ++shape_key)
            image_[shape_key] = direction_[shape_key] * Lanes(task_.ridge);
        for (size_t pose = 0; pose < task_.poses; ++pose) {
            const Vec offset = blend(direction_, pose);
            hand_back(matrices_[pose] * offset, offset, pose, image_);
        }
        Lanes product(0);
        for (size_t shape_key = 0; shape_key < task_.shape_keys; ++shape_key)
            product += dot(image_[shape_key], direction_[shape_key]);
        return product;
    }

    void descend() {
        const Lanes error = find_slope();
        Lanes last_gain(0);
        for (size_t shape_key = 0; shape_key < task_.shape_keys; ++shape_key) direction_[shape_key] = Vec::zero();
        for (int step = 0; step < most_steps; ++step) {
            const Lanes gain = precondition(), kept = ratio(gain, last_gain);
            if (!any(gain > error * enough)) return;
            for (size_t shape_key = 0; shape_key < task_.shape_keys; ++shape_key)
                direction_[shape_key] = image_[shape_key] + direction_[shape_key] * kept;
            const Lanes stride = ratio(gain, curve());
            for (size_t shape_key = 0; shape_key < task_.shape_keys; ++shape_key) {
                offsets_[shape_key] += direction_[shape_key] * stride;
                slope_[shape_key] -= image_[shape_key] * stride;
            }
            last_gain = gain;
        }
    }

    const ShapeTask& task_;
    const Mat* matrices_;
    const Vec* gaps_;
    Vec *offsets_, *slope_, *direction_, *image_;
    Lanes *weights_, *damping_;
};

} // namespace

void fit_shapes(const ShapeTask& task) { ShapeFit(task).run(); }

} // namespace bw::cpu::BW_SIMD
