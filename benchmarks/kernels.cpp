// Times the three hottest kernels on one thread, on a fit of the usual size, and counts their arithmetic.
#include <chrono>
#include <cstdio>
#include <numeric>
#include <random>

#include "cpu/couplings.hpp"
#include "cpu/dispatch.hpp"
#include "cpu/packed.hpp"
#include "spin.hpp"
#include "suites.hpp"

namespace bench {
namespace {

using namespace bw;
using namespace bw::cpu;

constexpr size_t points = 1760, frames = 96, bones = 16;
constexpr int influences = 4, candidates = 8;

// Operations for one point on one frame. A fused multiply and add counts as two.
constexpr double transform = 18 + 3; // and take the target away
constexpr double blend = 24 * influences - 12;
constexpr double weights_work = candidates * transform + 3 * candidates * (candidates + 1);
constexpr double moments_work =
    blend + transform + 18 + 5 + 7 + 7 + 27 + 24 * influences; // normal, square, weight, scaling, products, sums
constexpr double residual_work = blend + transform + 7 + 3 * 18;

template <class Work> double best_seconds(const Work& work) {
    double best = INFINITY;
    for (int run = 0; run < 200; ++run) {
        const auto start = std::chrono::steady_clock::now();
        work();
        best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    return best;
}

Floats noise(size_t count) {
    std::minstd_rand random{unsigned(count)};
    Floats floats;
    floats.reserve(count);
    std::generate_n(floats.data(), count, [&] { return std::uniform_real_distribution<float>(-1, 1)(random); });
    return floats;
}

} // namespace

Json kernel_suite(const Settings& settings) {
    const Kernels& kernels = choose_kernels(settings.simd);
    const Packing packing{frames, kernels.lanes};
    const Floats paths = noise(points * packing.floats(3)), normals = noise(points * packing.floats(3) + 1);
    const Floats poses = noise(bones * packing.floats(12)), sums = noise((bones * 12 + 1) * kernels.lanes);
    const std::vector<Vec3f> rest(points, {0.1F, 0.2F, 0.3F});
    const std::vector<float> ones(points, 1);
    const std::vector<BoneMass> bone_masses(bones);
    Skin skin(points, influences);
    std::vector<Candidates> choices(points, {{}, {}, {}, candidates, influences});
    for (size_t point = 0; point < points; ++point) {
        for (size_t i = 0; i < candidates; ++i)
            choices[point].bones[i] = uint32_t((point * bones / points + i) % bones);
        for (size_t i = 0; i < influences; ++i) skin[point][i] = {choices[point].bones[i], 1.0F / influences};
    }
    std::vector<uint32_t> all(points);
    std::iota(all.begin(), all.end(), 0U);
    const FitView fit{frames,      packing.blocks(), bones,       paths.data(), normals.data(),    poses.data(),
                      rest.data(), rest.data(),      ones.data(), ones.data(),  skin.slots.data(), influences,
                      nullptr};

    double operations = 0;
    const double seconds = best_seconds([&] { operations = spin(sums.data()); });
    const double peak = operations / seconds / 1e9;
    std::printf("\nOne thread does %.1f GFLOP/s of multiplies and adds alone. With %s:\n", peak, kernels.name);

    Json result{{"simd", kernels.name}, {"peak_gflops", peak}};
    const auto measure = [&](const char* name, double work, const auto& run) {
        const double gflops = work * points * frames / best_seconds(run) / 1e9;
        std::printf("%-10s %4.0f operations a point and frame, %5.1f GFLOP/s, %2.0f%% of that\n", name, work, gflops,
                    100 * gflops / peak);
        result[name] = {{"operations", work}, {"gflops", gflops}};
    };
    measure("weights", weights_work, [&] {
        Influence out[max_lanes][max_candidates];
        for (size_t first = 0; first < points; first += kernels.lanes)
            kernels.solve_weights(fit, {&all[first],
                                        kernels.lanes,
                                        &choices[first],
                                        candidates,
                                        {influences, 1e-4F, 1e-12F},
                                        0,
                                        0,
                                        0,
                                        false,
                                        out});
    });
    const BoneInfluences of_bones(skin, bones);
    std::vector<uint32_t> places(bones);
    measure("moments", moments_work, [&] {
        for (size_t block = 0; block < fit.blocks; ++block)
            kernels.sum_moments(fit, {block, 0, points, of_bones.items.data(), of_bones.starts.data(), 1, 1,
                                      bone_masses.data(), sums.data(), places.data()});
    });
    measure("residual", residual_work, [&] {
        for (size_t point = 0; point < points; ++point) kernels.residual(fit, point, true);
    });
    return result;
}

} // namespace bench
