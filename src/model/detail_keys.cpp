#include "model/detail_keys.hpp"

#include "core/text.hpp"
#include "model/play.hpp"

namespace bw {
namespace {

constexpr std::string_view detail_infix = "_Detail_";

size_t place_of_shape(const Mesh& mesh, const std::string& name) {
    return size_t(std::ranges::find(mesh.shapes, name, &Shape::name) - mesh.shapes.begin());
}

/// The places of each key that has an opposite, and of that.
std::vector<std::pair<size_t, size_t>> opposite_pairs(const Mesh& mesh) {
    std::vector<std::pair<size_t, size_t>> pairs;
    for (const std::string& key : detail_key_names(mesh))
        if (const size_t opposite = place_of_shape(mesh, opposite_name(key)); opposite < mesh.shapes.size())
            pairs.emplace_back(place_of_shape(mesh, key), opposite);
    return pairs;
}

auto find_amounts(auto& clip, uint32_t mesh) {
    return std::ranges::find_if(clip.channels, [&](const Channel& channel) {
        return channel.property == Property::amounts && channel.target == mesh;
    });
}

} // namespace

std::vector<std::string> new_detail_key_names(const Model& model, const std::string& prefix, size_t count) {
    std::string stem = text(prefix, detail_infix);
    const auto has_stem = [&](const Mesh& mesh) {
        return std::ranges::any_of(mesh.shapes, [&](const Shape& shape) { return shape.name.starts_with(stem); });
    };
    for (size_t number = 2; std::ranges::any_of(model.meshes, has_stem); ++number)
        stem = text(prefix, number, detail_infix);
    std::vector<std::string> names;
    while (names.size() < count) names.push_back(text(stem, names.size() + 1));
    return names;
}

std::vector<std::string> detail_key_names(const Mesh& mesh) {
    std::vector<std::string> names;
    for (const Shape& shape : mesh.shapes) {
        const std::string_view stem =
            std::string_view(shape.name).substr(0, shape.name.find_last_not_of("0123456789") + 1);
        if (stem.size() < shape.name.size() && stem.ends_with(detail_infix)) names.push_back(shape.name);
    }
    return names;
}

size_t count_detail_shapes(const Mesh& mesh) { return detail_key_names(mesh).size() + opposite_pairs(mesh).size(); }

std::vector<KeyedMesh> meshes_with_keys(const Model& model, std::span<const std::string> keys) {
    std::vector<KeyedMesh> meshes;
    for (uint32_t mesh = 0; mesh < model.meshes.size() && !keys.empty(); ++mesh) {
        KeyedMesh keyed{mesh, {}};
        for (const std::string& key : keys) keyed.places.push_back(place_of_shape(model.meshes[mesh], key));
        if (std::ranges::max(keyed.places) < model.meshes[mesh].shapes.size()) meshes.push_back(std::move(keyed));
    }
    return meshes;
}

bool has_amounts_of(const Channel& channel, std::span<const KeyedMesh> meshes) {
    return channel.property == Property::amounts && std::ranges::count(meshes, channel.target, &KeyedMesh::mesh) > 0;
}

Channel detail_channel(const Model& model, const Clip& clip, const KeyedMesh& keyed, std::span<const float> times,
                       std::span<const float> amounts) {
    Channel channel{Property::amounts, keyed.mesh, Interpolation::linear, {times.begin(), times.end()}, {}};
    const auto old = find_amounts(clip, keyed.mesh);
    const auto pairs = opposite_pairs(model.meshes[keyed.mesh]);
    std::vector<double> row;
    for (const Shape& shape : model.meshes[keyed.mesh].shapes) row.push_back(shape.amount);
    for (size_t i = 0; i < times.size(); ++i) {
        if (old != clip.channels.end()) sample(*old, times[i], row);
        for (size_t key = 0; key < keyed.places.size(); ++key)
            row[keyed.places[key]] = amounts[i * keyed.places.size() + key];
        for (const auto& [key, opposite] : pairs) row[opposite] = 0;
        for (const double amount : row) channel.values.push_back(float(amount));
    }
    return channel;
}

void replace_amounts(Clip& clip, Channel amounts) {
    if (const auto old = find_amounts(clip, amounts.target); old != clip.channels.end()) *old = std::move(amounts);
    else clip.channels.push_back(std::move(amounts));
}

void key_opposites(Model& model) {
    for (uint32_t mesh = 0; mesh < model.meshes.size(); ++mesh) {
        const size_t width = model.meshes[mesh].shapes.size();
        const auto pairs = opposite_pairs(model.meshes[mesh]);
        for (Clip& clip : model.clips) {
            const auto channel = find_amounts(clip, mesh);
            for (size_t row = 0; channel != clip.channels.end() && row < channel->values.size(); row += width) {
                for (const auto& [key, opposite] : pairs) {
                    const float amount = channel->values[row + key] - channel->values[row + opposite];
                    channel->values[row + key] = std::max(0.0F, amount);
                    channel->values[row + opposite] = std::max(0.0F, -amount);
                }
            }
        }
    }
}

} // namespace bw
