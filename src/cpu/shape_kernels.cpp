// Solves the offsets of corrective shape keys by preconditioned conjugate gradients, with a point in each lane.
//
// The gap is measured in the pose, through the point's own blended matrix. That matrix is never inverted, because it is
// nearly singular where the skin collapses. Elsewhere it is nearly a rotation, so one preconditioner serves all points.
#include "backend/objective.hpp"
#include "cpu/corrective_kernels.hpp"
#include "cpu/lanes.hpp"

namespace bw::cpu::BW_SIMD {
namespace {

constexpr int most_iterations = 12;
constexpr float relative_tolerance = 1e-4F; // of the squared error before the solve

class ShapeFit {
public:
    explicit ShapeFit(const ShapeTask& task)
        : task_(task), matrices_(reinterpret_cast<const Mat*>(task.matrices)),
          gaps_(reinterpret_cast<const Vec*>(task.gaps)), offsets_(reinterpret_cast<Vec*>(task.offsets)),
          residual_(reinterpret_cast<Vec*>(task.scratch)), direction_(residual_ + task.shape_keys),
          product_(direction_ + task.shape_keys), weights_(reinterpret_cast<Lanes*>(product_ + task.shape_keys)),
          damping_(weights_ + task.poses) {}

    void run() {
        for (size_t shape_key = 0; shape_key < task_.shape_keys; ++shape_key) offsets_[shape_key] = Vec::zero();
        for (size_t pose = 0; pose < task_.poses; ++pose) {
            weights_[pose] = Lanes(task_.weights[pose]);
            damping_[pose] = larger(Lanes(0), task_.least_volume - abs(determinant(matrices_[pose])));
        }
        conjugate_gradients();
        for (int round = 0; round < task_.rounds && raise_weights(); ++round) conjugate_gradients();
    }

private:
    [[nodiscard]] BW_INLINE Vec blend(const Vec* offsets, size_t pose) const {
        Vec sum = Vec::zero();
        for (uint32_t i = task_.amount_starts[pose]; i < task_.amount_starts[pose + 1]; ++i)
            sum += offsets[task_.amounts[i].shape_key] * Lanes(task_.amounts[i].amount);
        return sum;
    }

    BW_INLINE void add_transposed(const Vec& posed, const Vec& unposed, size_t pose, Vec* sums) const {
        const Vec term = (transposed(matrices_[pose]) * posed + unposed * damping_[pose]) * weights_[pose];
        for (uint32_t i = task_.amount_starts[pose]; i < task_.amount_starts[pose + 1]; ++i)
            sums[task_.amounts[i].shape_key] += term * Lanes(task_.amounts[i].amount);
    }

    /// Applies Lawson's reweighting to the gaps that are above their goals. Returns whether there are any.
    bool raise_weights() {
        bool raised = false;
        for (size_t pose = 0; pose < task_.poses; ++pose) {
            Lanes bound(task_.goals[pose] * task_.goals[pose]);
            if (pose >= task_.firm_poses) bound = larger(bound, squared(gaps_[pose]));
            const Lanes excess = ratio(squared(gaps_[pose] - matrices_[pose] * blend(offsets_, pose)), bound);
            weights_[pose] *= lawson_factor(excess);
            raised = raised || any(excess > Lanes(1));
        }
        return raised;
    }

    /// Sets `residual_` to the residual of the normal equations, and returns the weighted squared error.
    Lanes find_residual() {
        for (size_t shape_key = 0; shape_key < task_.shape_keys; ++shape_key)
            residual_[shape_key] = offsets_[shape_key] * Lanes(-task_.ridge);
        Lanes error(0);
        for (size_t pose = 0; pose < task_.poses; ++pose) {
            const Vec offset = blend(offsets_, pose), gap = gaps_[pose] - matrices_[pose] * offset;
            add_transposed(gap, offset * Lanes(-1), pose, residual_);
            error += squared(gap) * weights_[pose];
        }
        return error;
    }

    /// Sets `product_` to the preconditioner times `residual_`, and returns the dot product of those two vectors.
    Lanes precondition() {
        Lanes inner_product(0);
        for (size_t row = 0; row < task_.shape_keys; ++row) {
            Vec sum = Vec::zero();
            for (size_t shape_key = 0; shape_key < task_.shape_keys; ++shape_key)
                sum += residual_[shape_key] * Lanes(task_.inverse[row * task_.shape_keys + shape_key]);
            product_[row] = sum;
            inner_product += dot(sum, residual_[row]);
        }
        return inner_product;
    }

    /// Sets `product_` to the system's matrix times `direction_`, and returns the dot product of those two vectors.
    Lanes multiply_direction() {
        for (size_t shape_key = 0; shape_key < task_.shape_keys; ++shape_key)
            product_[shape_key] = direction_[shape_key] * Lanes(task_.ridge);
        for (size_t pose = 0; pose < task_.poses; ++pose) {
            const Vec offset = blend(direction_, pose);
            add_transposed(matrices_[pose] * offset, offset, pose, product_);
        }
        Lanes inner_product(0);
        for (size_t shape_key = 0; shape_key < task_.shape_keys; ++shape_key)
            inner_product += dot(product_[shape_key], direction_[shape_key]);
        return inner_product;
    }

    void conjugate_gradients() {
        const Lanes error = find_residual();
        Lanes last_rho(0);
        for (size_t shape_key = 0; shape_key < task_.shape_keys; ++shape_key) direction_[shape_key] = Vec::zero();
        for (int iteration = 0; iteration < most_iterations; ++iteration) {
            const Lanes rho = precondition(), beta = ratio(rho, last_rho);
            if (!any(rho > error * relative_tolerance)) return;
            for (size_t shape_key = 0; shape_key < task_.shape_keys; ++shape_key)
                direction_[shape_key] = product_[shape_key] + direction_[shape_key] * beta;
            const Lanes alpha = ratio(rho, multiply_direction());
            for (size_t shape_key = 0; shape_key < task_.shape_keys; ++shape_key) {
                offsets_[shape_key] += direction_[shape_key] * alpha;
                residual_[shape_key] -= product_[shape_key] * alpha;
            }
            last_rho = rho;
        }
    }

    const ShapeTask& task_;
    const Mat* matrices_;
    const Vec* gaps_;
    Vec *offsets_, *residual_, *direction_, *product_;
    Lanes *weights_, *damping_;
};

} // namespace

void fit_shapes(const ShapeTask& task) { ShapeFit(task).run(); }

} // namespace bw::cpu::BW_SIMD
