#include <numbers>
#include <random>

#include <catch2/catch.hpp>

#include "backend/simplex.hpp"
#include "backend/weight_step.hpp"
#include "core/statistics.hpp"
#include "cpu/candidates.hpp"
#include "model/transform.hpp"
#include "reference.hpp"
#include "skeleton/keyframes.hpp"

using namespace bw;

namespace {

class Random {
public:
    double operator()() { return normal_(engine_); }
    Eigen::MatrixXd matrix(int rows, int columns) {
        return Eigen::MatrixXd::NullaryExpr(rows, columns, [&] { return (*this)(); });
    }

private:
    std::mt19937 engine_{1};
    std::normal_distribution<double> normal_;
};

Mat3<double> from_eigen(const Eigen::Matrix3d& m) {
    return {{m(0, 0), m(1, 0), m(2, 0)}, {m(0, 1), m(1, 1), m(2, 1)}, {m(0, 2), m(1, 2), m(2, 2)}};
}

double distance(const Mat3<double>& a, const Mat3<double>& b) { return std::sqrt(dot(a - b, a - b)); }

Mat3<double> about(const Vec3d& axis, double angle) {
    const Vec3d v = axis * std::sin(angle / 2);
    return to_matrix(Quaternion<double>{v.x, v.y, v.z, std::cos(angle / 2)});
}

} // namespace

TEST_CASE("the nearest rotation is never a mirror, even for flat clusters", "[math]") {
    Random random;
    const int rank = GENERATE(2, 3);
    for (int i = 0; i < 200; ++i) {
        const Eigen::Matrix3d m = random.matrix(3, rank) * random.matrix(rank, 3);
        const Mat3<double> found = as<double>(to_matrix(nearest_rotation(as<float>(from_eigen(m)))));
        CHECK(determinant(found) == Approx(1).epsilon(1e-5));
        CHECK(distance(found, from_eigen(reference::nearest_rotation(m))) < 1e-3);
    }
}

TEST_CASE("half turns and no motion at all have a nearest rotation", "[math]") {
    for (const Vec3d& axis : {Vec3d{1, 0, 0}, Vec3d{0, 1, 0}, Vec3d{0, 0.6, 0.8}}) {
        const Mat3<double> half_turn = about(axis, std::numbers::pi);
        CHECK(distance(to_matrix(nearest_rotation(half_turn)), half_turn) < 1e-12);
        CHECK(distance(to_matrix(to_quaternion(half_turn)), half_turn) < 1e-12);
    }
    CHECK(nearest_rotation(Mat3<float>::diagonal(0)).w == 1);
}

TEST_CASE("the simplex solver on plain floats matches trying every subset", "[math]") {
    Random random;
    const int influences = GENERATE(1, 2, 4, 8);
    double found = 0, least = 0;
    for (int i = 0; i < 100; ++i) {
        const Eigen::MatrixXd gaps = random.matrix(12, 8), gram = gaps.transpose() * gaps;
        SimplexProblem<float, 8> problem{};
        Eigen::Matrix<float, 8, 8>::Map(problem.gram[0]) = gram.cast<float>();
        std::ranges::fill(problem.usable, 1);
        std::fill_n(problem.warm_start, influences, 1);
        const SimplexSolution<float, 8> solution = solve_simplex(problem, {influences, 1e-4F, 1e-9F});

        const Eigen::VectorXd weights = Eigen::VectorXf::Map(solution.weights, 8).cast<double>();
        CHECK(weights.sum() == Approx(1));
        CHECK(weights.minCoeff() >= 0);
        CHECK((weights.array() > 0).count() <= influences);
        found += weights.dot(gram * weights);
        least += reference::least_on_simplex(gram, influences);
    }
    CHECK(found ==
          Approx(least).epsilon(influences == 1 || influences == 8 ? 0.002 : 0.1)); // else the search is greedy
}

TEST_CASE("an exact blend is found among bones that repeat each other", "[math]") {
    Random random;
    Eigen::MatrixXd gaps = random.matrix(12, 4);
    gaps.col(1) = gaps.col(0);
    gaps.col(3) = -gaps.col(0) / 3;
    SimplexProblem<float, 4> problem{{}, {1, 1, 1, 1}, {1, 1, 1, 0}};
    Eigen::Matrix4f::Map(problem.gram[0]) = (gaps.transpose() * gaps).cast<float>();
    const SimplexSolution<float, 4> solution = solve_simplex(problem, {4, 1e-4F, 1e-9F});
    CHECK(solution.weights[0] + solution.weights[1] == Approx(0.25));
    CHECK(solution.weights[3] == Approx(0.75));
}

TEST_CASE("rounded weights are whole steps that sum to one, even when rounded down", "[math]") {
    Random random;
    const uint32_t steps = GENERATE(255U, 65535U);
    for (int i = 0; i < 500; ++i) {
        std::vector<Influence> influences;
        for (uint32_t bone = 0; bone < 8; ++bone) influences.push_back({bone, float(std::pow(random(), 4))});
        normalize(influences);
        sort_by_weight(influences);
        round_weights(influences, steps);
        uint32_t sum = 0;
        for (const Influence& influence : influences) sum += uint32_t(double(influence.weight) * steps);
        CHECK(sum == steps);
    }
}

TEST_CASE("keys stay continuous through many turns and through gimbal lock", "[math]") {
    const Vec3d axis = GENERATE(Vec3d{0, 1, 0}, Vec3d{1, 0, 0}, Vec3d{0.6, 0, 0.8});
    constexpr double step = std::numbers::pi / 20;
    std::vector<Trs> keys;
    std::vector<Quaternion<double>> rotations;
    for (int i = 0; i < 100; ++i) {
        rotations.push_back(to_quaternion(about(axis, i * step)));
        keys.push_back({{}, rotations.back()});
    }
    Clip clip;
    add_keyframes(clip, 0, std::vector<float>(keys.size()), keys, rigid_freedoms);
    const std::vector<float>& q = clip.channels.at(1).values;
    const std::vector<Vec3d> euler = continuous_euler(rotations);
    for (size_t i = 1; i < keys.size(); ++i) {
        CHECK(Eigen::Vector4f::Map(&q[4 * i]).dot(Eigen::Vector4f::Map(&q[4 * i - 4])) > 0.99);
        CHECK(length(euler[i] - euler[i - 1]) < 6 * step);
        const Mat3<double> played =
            about({0, 0, 1}, euler[i].z) * about({0, 1, 0}, euler[i].y) * about({1, 0, 0}, euler[i].x);
        CHECK(distance(played, to_matrix(rotations[i])) < 1e-6);
    }
}

TEST_CASE("selecting a rank finds what sorting does, also among equal values and in sorted ones", "[math]") {
    const size_t count = GENERATE(1U, 17U, 1000U);
    const double steps = GENERATE(0.0, 2.0, 1e6);
    Random random;
    std::vector<float> values(count);
    for (float& value : values) value = float(std::round(steps * random()));
    std::vector<float> sorted = values;
    std::ranges::sort(sorted);
    for (const size_t rank : {size_t(0), count / 2, count * 19 / 20, count - 1}) {
        for (std::vector<float> selected : {values, sorted}) {
            select_rank(selected, rank);
            CHECK(selected[rank] == sorted[rank]);
            CHECK(std::ranges::max(std::span(selected).first(rank + 1)) == sorted[rank]);
            CHECK(std::ranges::is_permutation(selected, values));
        }
    }
}

TEST_CASE("the CPU chooses a point's candidate bones as a card does", "[math]") {
    constexpr uint32_t bones = 20, points = 300;
    const int influences = GENERATE(1, 2, 4, 8);
    std::mt19937 random(1);
    std::vector<uint32_t> order = first_indices(bones);
    Skin skin(points, size_t(influences));
    for (uint32_t point = 0; point < points; ++point) {
        std::ranges::shuffle(order, random);
        for (size_t k = 0, used = 1 + random() % skin[point].size(); k < used; ++k)
            skin[point][k] = {order[k], float(1 + random() % 100000) / 131072};
        sort_by_weight(skin[point]);
    }
    const Lists trials = Lists::collect(bones, [](const auto& add) {
        for (uint32_t i = 0; i < 5 * bones; ++i) add(i / 5, (7 * i) % bones);
    });
    cpu::CandidateChooser chooser;
    chooser.make_room(bones);
    for (uint32_t point = 2; point < points; ++point) {
        const std::array neighbours{point - 1, point - 2};
        std::vector<Influence> mean;
        for (uint32_t bone = 0; bone < bones; ++bone) {
            float sum = 0;
            for (const uint32_t neighbour : neighbours)
                for (const Influence& slot : skin[neighbour]) sum += slot.bone == bone ? slot.weight : 0;
            if (sum > 0) mean.push_back({bone, sum / 2});
        }
        sort_by_weight(mean);
        const Candidates expected = choose_candidates({skin[point].data(), skin[point].size(), mean.data(), mean.size(),
                                                       trials[skin[point][0].bone].data(), 5, point},
                                                      influences, candidate_count(influences));
        Candidates found{};
        chooser.choose(skin, point, neighbours,
                       {.influences = influences, .trial_bones = &trials, .first_trial = point}, found);
        REQUIRE(std::pair(found.count, found.own) == std::pair(expected.count, expected.own));
        const auto count = size_t(found.count);
        REQUIRE(std::ranges::equal(std::span(found.bones, count), std::span(expected.bones, count)));
        REQUIRE(std::ranges::equal(found.weights, expected.weights));
        REQUIRE(std::ranges::equal(found.prior, expected.prior));
    }
}
