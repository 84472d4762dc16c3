#include "solver/detail/amounts.hpp"

#include <Eigen/Core>

#include "core/random.hpp"

namespace bw {

DetailAmounts random_amounts(size_t keys, size_t frames) {
    DetailAmounts amounts{std::min(keys, frames), frames};
    Random random(1);
    while (amounts.values.size() < amounts.keys * frames) amounts.values.push_back(float(random.between(-1, 1)));
    return orthonormal(std::move(amounts));
}

DetailAmounts orthonormal(DetailAmounts amounts) {
    Eigen::Map<Eigen::MatrixXf> stored(amounts.values.data(), Eigen::Index(amounts.frames), Eigen::Index(amounts.keys));
    Eigen::MatrixXd keys = stored.cast<double>();
    for (Eigen::Index key = 0; key < keys.cols(); ++key) {
        const double before = keys.col(key).norm();
        for (Eigen::Index other = 0; other < key; ++other)
            keys.col(key) -= keys.col(other) * keys.col(other).dot(keys.col(key));
        const double left = keys.col(key).norm();
        keys.col(key) *= left > 1e-9 * before ? 1 / left : 0;
    }
    stored = keys.cast<float>();
    return amounts;
}

} // namespace bw
