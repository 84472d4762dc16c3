#include "solver/detail/sparse_keys.hpp"

#include <cfloat>

#include "core/bounds.hpp"
#include "core/jacobi_rotation.hpp"
#include "core/statistics.hpp"
#include "core/subsampling.hpp"
#include "model/detail_keys.hpp"

namespace bw {
namespace {

constexpr size_t sampled_vertices = 1024;

/// The offsets that are left out may add this fraction to the squared errors of the positions and normals together.
constexpr double sparsity_cost = 0.015;

/// Scales an offset so that its square is its share of the errors that are left.
struct ErrorScale {
    float position, normal;

    /// `rounding` is that of the positions. Errors that nobody could see count as that large.
    ErrorScale(const DetailOffsets& offsets, size_t frames, double rounding) {
        constexpr double invisible_angle = 0.01; // radians
        const auto samples = double(offsets.vertices() * frames);
        position = float(ratio(1.0, std::sqrt(std::max(offsets.position_error, samples * rounding * rounding))));
        normal = float(1 / std::sqrt(std::max(offsets.normal_error, samples * invisible_angle * invisible_angle)));
    }

    [[nodiscard]] Detail<float> operator()(const Detail<float>& offset) const {
        return {offset.position * position, offset.normal * normal};
    }
};

template <class Value> void rotate_pair(Value& a, Value& b, float cosine, float sine) {
    Value turned = a * cosine;
    turned += b * sine;
    b = b * cosine;
    b += a * -sine;
    a = turned;
}

/// For each new key, how much it has of each old one.
std::vector<std::vector<float>> quartimax(const DetailOffsets& offsets, const ErrorScale& scale) {
    constexpr int sweeps = 4;
    const size_t keys = offsets.keys;
    std::vector<std::vector<Detail<float>>> sample(keys);
    std::vector<std::vector<float>> mix(keys, std::vector<float>(keys));
    for (size_t key = 0; key < keys; ++key) {
        for (const uint32_t vertex : scattered(offsets.vertices(), sampled_vertices / 2))
            sample[key].push_back(scale(offsets[vertex][key]));
        mix[key][key] = 1;
    }
    for (size_t step = 0; step < sweeps * keys * keys; ++step) {
        const size_t a = step / keys % keys, b = step % keys;
        if (a >= b) continue;
        JacobiRotation rotation;
        for (size_t i = 0; i < sample[a].size(); ++i) rotation.add(sample[a][i], sample[b][i]);
        const auto cosine = float(std::cos(rotation.angle())), sine = float(std::sin(rotation.angle()));
        for (size_t i = 0; i < sample[a].size(); ++i) rotate_pair(sample[a][i], sample[b][i], cosine, sine);
        for (size_t i = 0; i < keys; ++i) rotate_pair(mix[a][i], mix[b][i], cosine, sine);
    }

    std::vector<float> sizes(keys);
    for (size_t key = 0; key < keys; ++key)
        for (const Detail<float>& offset : sample[key]) sizes[key] += dot(offset, offset);
    std::vector<std::vector<float>> sorted;
    for (const uint32_t key : ranked(keys, [&](uint32_t k) { return -sizes[k]; })) sorted.push_back(mix[key]);
    return sorted;
}

/// What leaving out each key's offset would cost on each point, [point][key]. A seam's copies stay or go together.
std::vector<float> costs_of_points(const DetailOffsets& offsets, const DetailSource& source, size_t frames) {
    const Box box = checked_box(source.mesh.positions, "the bind mesh");
    const double rounding = 1e-5 * box.diagonal() + 4 * FLT_EPSILON * std::max(length(box.low), length(box.high));
    const ErrorScale scale(offsets, frames, rounding);
    std::vector<float> costs((size_t(std::ranges::max(source.point_of_vertex)) + 1) * offsets.keys);
    for (size_t vertex = 0; vertex < offsets.vertices(); ++vertex) {
        for (size_t key = 0; key < offsets.keys; ++key) {
            const Detail<float> scaled = scale(offsets[vertex][key]);
            costs[source.point_of_vertex[vertex] * offsets.keys + key] += dot(scaled, scaled);
        }
    }
    return costs;
}

/// The cost up to which offsets can be left out, the cheapest first.
float largest_dropped_cost(std::span<const float> costs, size_t keys) {
    std::vector<float> sample;
    for (const uint32_t point : scattered(costs.size() / keys, sampled_vertices))
        sample.insert(sample.end(), &costs[point * keys], &costs[point * keys] + keys);
    std::ranges::sort(sample);
    const double allowed = sparsity_cost * double(sample.size()) / double(costs.size());
    double spent = 0;
    for (const float cost : sample)
        if (spent += cost; spent > allowed) return std::min(cost, float(allowed));
    return float(allowed);
}

/// As the engine's importer will leave it.
Detail<float> stored_as(const Engine& engine, Detail<float> offset, const Vec3f& bind_normal) {
    if (length(offset.position) < engine.least_offset) // it would be dropped, and its normal with it
        offset.position =
            (offset.position == Vec3f::zero() ? Vec3f{0, 1, 0} : normalized(offset.position)) * engine.least_offset;
    if (engine.unit_morph_normals) offset.normal = normalized(bind_normal + offset.normal) - bind_normal;
    return offset;
}

} // namespace

void localize_keys(DetailOffsets& offsets, DetailAmounts& amounts, Threads& threads) {
    const size_t keys = offsets.keys;
    const std::vector<std::vector<float>> mix = quartimax(offsets, ErrorScale(offsets, amounts.frames, 1e-7));
    threads.each(offsets.vertices(), 512, [&](size_t vertex) {
        std::array<Detail<float>, max_detail_keys> before; // NOLINT(cppcoreguidelines-pro-type-member-init)
        std::ranges::copy(offsets[vertex], before.begin());
        for (size_t key = 0; key < keys; ++key) {
            Detail<float> sum = Detail<float>::zero();
            for (size_t old = 0; old < keys; ++old) sum += before[old] * mix[key][old];
            offsets[vertex][key] = sum;
        }
    });
    DetailAmounts mixed{keys, amounts.frames, std::vector<float>(amounts.values.size())};
    for (size_t key = 0; key < keys; ++key)
        for (size_t old = 0; old < keys; ++old)
            for (size_t frame = 0; frame < amounts.frames; ++frame)
                mixed[key][frame] += amounts[old][frame] * mix[key][old];
    amounts = std::move(mixed);
}

std::vector<float> peak_amounts(const DetailAmounts& amounts) {
    std::vector<float> peaks(amounts.keys);
    for (size_t key = 0; key < amounts.keys; ++key)
        peaks[key] = std::ranges::max(amounts[key], {}, [](float amount) { return std::abs(amount); });
    return peaks;
}

std::vector<Shape> sparse_shapes(const DetailOffsets& offsets, const DetailAmounts& amounts, const DetailSource& source,
                                 const Engine& engine, Threads& threads) {
    const std::vector<float> costs = costs_of_points(offsets, source, amounts.frames), peaks = peak_amounts(amounts);
    const float dropped = largest_dropped_cost(costs, offsets.keys);
    std::vector<Shape> shapes(offsets.keys);
    threads.each(offsets.keys, 1, [&](size_t key) {
        Shape shape{"", first_indices(offsets.vertices()), {}, {}};
        std::erase_if(shape.vertices, [&](uint32_t vertex) {
            return costs[source.point_of_vertex[vertex] * offsets.keys + key] < dropped;
        });
        shape.vertices.shrink_to_fit();
        shape.offsets.reserve(shape.vertices.size());
        shape.normal_offsets.reserve(shape.vertices.size());
        for (const uint32_t vertex : shape.vertices) {
            const Detail<float> offset =
                stored_as(engine, offsets[vertex][key] * peaks[key], source.mesh.normals[vertex]);
            shape.offsets.push_back(offset.position);
            shape.normal_offsets.push_back(offset.normal);
        }
        shapes[key] = std::move(shape);
    });
    return shapes;
}

Shape opposite_shape(Shape shape, const Mesh& mesh, const Engine& engine) {
    shape.name = opposite_name(shape.name);
    for (size_t i = 0; i < shape.vertices.size(); ++i) {
        const Detail<float> offset{shape.offsets[i], shape.normal_offsets[i]};
        const Detail<float> opposite = stored_as(engine, offset * -1.0F, mesh.normals[shape.vertices[i]]);
        shape.offsets[i] = opposite.position;
        shape.normal_offsets[i] = opposite.normal;
    }
    return shape;
}

} // namespace bw
