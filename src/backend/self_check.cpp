#include "backend/self_check.hpp"

#include <array>
#include <cstring>

#include "backend/ribbon.hpp"

namespace bw {
namespace {

/// Fractions of the expected values' norm. Rounding causes differences of a few millionths, and in a step a different
/// choice of bones causes a few thousandths.
constexpr double pass_tolerance = 1e-3, step_tolerance = 0.02;

using Numbers = std::vector<float>;

/// Of values that consist of floats.
template <class Value> Numbers numbers_in(const std::vector<Value>& values) {
    Numbers numbers(values.size() * (sizeof(Value) / sizeof(float)));
    std::memcpy(numbers.data(), static_cast<const void*>(values.data()), numbers.size() * sizeof(float));
    return numbers;
}

/// One object of each backend.
template <class Type> struct Twins {
    Type &cpu, &card;
    double tolerance;

    template <class Find> void compare(const char* what, const Find& find) const {
        const Numbers expected = find(cpu), found = find(card);
        double size = 0, difference = expected.size() == found.size() ? 0 : INFINITY;
        for (size_t i = 0; i < std::min(expected.size(), found.size()); ++i) {
            size += std::pow(expected[i], 2);
            difference += std::pow(expected[i] - found[i], 2);
        }
        if (!(difference <= tolerance * tolerance * size))
            throw Unavailable(text("the card failed the CUDA self-check: its ", what, " differ from the CPU's"));
    }
};

/// Each step begins from the CPU's result of the one before, so that their differences do not add up.
void check_steps(const Twins<Fit>& fits, const Ribbon& ribbon, const JobShape& job) {
    const std::vector<uint32_t> all = first_indices(ribbon.points.size());
    const Lists trials = Lists::collect(ribbon.bones, [&](const auto& add) {
        for (size_t bone = 0; bone < ribbon.bones; ++bone)
            for (size_t next = 1; next < std::min<size_t>(ribbon.bones, max_candidates); ++next)
                add(bone, uint32_t((bone + next) % ribbon.bones));
    });
    const WeightStep step{.influences = job.influences,
                          .least_gain = 1e-10F,
                          .smoothness = 1e-5F,
                          .trial_bones = &trials,
                          .solve_rest = true,
                          .rest_stiffness = 1e-3F};
    fits.compare("rigid fits", [&](Fit& fit) {
        fit.set_skin(ribbon.skin);
        fit.set_poses(Poses(ribbon.bones, Ribbon::frame_count));
        fit.fit_rigid(1e-4F);
        return fit.single_errors(std::span(all).first(ribbon.bones), trials);
    });
    fits.compare("rigid fits", [&](Fit& fit) { return measure_points(fit, step).error; });

    const Poses rigid = fits.cpu.poses();
    const std::vector<Vec3f> no_offsets(all.size());
    fits.compare("weights", [&](Fit& fit) {
        fit.set_poses(rigid);
        fit.upsample({ribbon.points.neighbours, ribbon.points.rest, ribbon.skin, no_offsets, ribbon.bones}, all);
        return fit.solve_weights(step).error;
    });
    fits.compare("rest offsets", [&](Fit& fit) { return measure_points(fit, step).error; });

    const PointSkin solved{fits.cpu.skin(), fits.cpu.offsets()};
    const auto start_from = [&](Fit& fit, const Poses& poses) {
        fit.set_skin(solved.skin);
        fit.set_offsets(solved.offsets);
        fit.set_poses(poses);
    };
    for (const Poses& poses : {rigid, with_freedoms(rigid, BoneScale::axes, false, ribbon),
                               with_freedoms(rigid, BoneScale::none, true, ribbon)}) {
        fits.compare("poses", [&](Fit& fit) {
            start_from(fit, poses);
            fit.solve_poses({.normal_weight = 1e-4F, .damping = 0.05F, .effort = 30});
            return measure_points(fit, step).error;
        });
    }
    if (job.detail_keys == 0) return;
    const DetailAmounts amounts = Ribbon::amounts(job.detail_keys);
    fits.compare("detail keys", [&](Fit& fit) {
        start_from(fit, rigid);
        return fit.solve_shapes({amounts, 1e-4F, true}).values;
    });
    fits.compare("detail keys", [&](Fit& fit) { return measure_points(fit, step).error; });
}

void check_measuring(const Twins<Passes>& passes, const Ribbon& ribbon, Frames& frames) {
    passes.compare("bounds", [&](Passes& pass) {
        std::vector<Box> boxes;
        frames.for_each_group([&](const FrameGroup& group) {
            for (const std::optional<Box>& box : pass.boxes(group, frames.vertices()))
                boxes.push_back(box.value_or(Box()));
        });
        return numbers_in(boxes);
    });

    Model model;
    model.meshes = {still_mesh(ribbon)};
    const std::array meshes{0U};
    const Playback playback{model, meshes, [](size_t) { return ModelPose{{}, {Affine<double>::identity()}, {{}}}; }};
    const MeasureRequest request{.result = playback, .faces = ribbon.faces.get(), .rest = {}};
    passes.compare("measured gaps", [&](Passes& pass) {
        const Measured measured = pass.measure(frames, request, {}).result;
        Numbers figures{std::reduce(measured.vertex_worst_mm.begin(), measured.vertex_worst_mm.end()) /
                        float(frames.vertices())};
        for (const FrameFigures& frame : measured.frames)
            figures.insert(figures.end(), {frame.worst_mm, frame.typical_mm,
                                           float(std::sqrt(frame.squares / double(frames.vertices()))),
                                           float(frame.facet.degrees()), float(frame.shading.degrees())});
        return figures;
    });
    for (Vec3f& position : model.meshes[0].positions) position.z *= 4;
    passes.compare("stretches",
                   [&](Passes& pass) { return Numbers{float(pass.measure(frames, request, {}).rest_stretch)}; });
}

void check_surface(const Twins<Passes>& passes, const Ribbon& ribbon, Frames& frames) {
    const std::vector<Vec3f>& rest = ribbon.points.rest;
    passes.compare("trajectories", [&](Passes& pass) {
        const TimeCurves curves = TimeCurves::Identity(Ribbon::frame_count, TimeCurves::ColsAtCompileTime);
        std::vector<TrajectoryFeatures> features = pass.features(frames, ribbon.space, rest, curves);
        for (size_t vertex = 0; vertex < rest.size(); ++vertex)
            features[vertex].head<3>() -= Eigen::Array3f::Map(&rest[vertex].x);
        return numbers_in(features);
    });
    passes.compare("seams", [&](Passes& pass) {
        const std::vector<uint8_t> flags =
            pass.separating(frames, std::array{VertexPair{1, 1}, VertexPair{1, 0}}, 1, 1e-3F);
        return Numbers(flags.begin(), flags.end());
    });
    passes.compare("neighbours", [&](Passes& pass) {
        const Lists lists = pass.neighbours(*ribbon.faces, first_indices(rest.size()), rest.size());
        if (!std::ranges::is_sorted(lists.starts) || lists.starts.back() > lists.items.size()) return Numbers();
        Numbers spreads(lists.size());
        for (size_t point = 0; point < lists.size(); ++point)
            for (const uint32_t other : lists[point]) spreads[point] += std::abs(float(other) - float(point));
        return spreads;
    });
    passes.compare("normals", [&](Passes& pass) { return numbers_in(pass.normals(*ribbon.faces, rest)); });
    passes.compare("rest normals", [&](Passes& pass) {
        return numbers_in(
            pass.rest_normals(frames, *ribbon.faces, ribbon.skin, Poses(ribbon.bones, frames.size()), 1, {}));
    });
}

void check_results(const Twins<Passes>& passes, const Ribbon& ribbon, Frames& frames, const JobShape& job) {
    passes.compare("quick weights", [&](Passes& pass) {
        const QuickSkin quick = pass.quick_skin(ribbon.points.rest, ribbon.bones, size_t(job.influences));
        Numbers weights;
        for (const Influence& slot : quick.skin.slots) weights.push_back(slot.weight * float(1 + slot.bone));
        return weights;
    });
    if (job.detail_keys == 0) return;
    passes.compare("detail offsets", [&](Passes& pass) {
        const DetailSums sums =
            pass.detail_sums(frames,
                             {still_mesh(ribbon), first_indices(frames.vertices()), Ribbon::amounts(job.detail_keys),
                              [](size_t) { return std::vector{Affine<double>::identity()}; }},
                             {});
        Numbers numbers = numbers_in(sums.offsets);
        std::ranges::copy(numbers_in(sums.missed), std::back_inserter(numbers));
        return numbers;
    });
}

} // namespace

void check_against(Backend& cpu, Backend& card, const JobShape& job) {
    const Ribbon ribbon(std::max<size_t>(job.bones, 2));
    Frames frames = ribbon.frames();
    const Twins<Passes> passes{cpu.passes(), card.passes(), pass_tolerance};
    check_measuring(passes, ribbon, frames);
    if (job.influences == 0) return;
    check_surface(passes, ribbon, frames);
    check_results(passes, ribbon, frames, job);
    const std::unique_ptr<Fit> on_cpu = cpu.load(ribbon.points, frames, ribbon.space),
                               on_card = card.load(ribbon.points, frames, ribbon.space);
    check_steps({*on_cpu, *on_card, step_tolerance}, ribbon, job);
}

} // namespace bw
