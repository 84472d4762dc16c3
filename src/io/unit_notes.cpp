#include "io/unit_notes.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <map>

#include "core/bounds.hpp"

namespace bw::io {
namespace {

constexpr double most_likely_metres = 20; // a sail

/// Zero if there are no positions or some are not finite, which the job reports.
double longest_side(std::span<const Vec3f> positions) {
    const std::optional<Box> box = box_of(positions);
    if (!box) return 0;
    const Vec3f sides = box->high - box->low;
    return std::max({sides.x, sides.y, sides.z});
}

std::vector<Vec3f> positions_at_rest(const bw_model* model) {
    size_t vertices = 0;
    for (size_t mesh = 0; mesh < get<bw_model_counts>(bw_model_get_counts, model).meshes; ++mesh)
        vertices += get<bw_mesh>(bw_model_get_mesh, model, mesh).vertex_count;
    std::vector<Vec3f> positions(vertices);
    if (vertices > 0) call(bw_model_play, model, BW_NO_CLIP, 0, &positions[0].x, nullptr);
    return positions;
}

/// By name, how far each node rests from its parent, in the parent's unit.
std::map<std::string, double> bone_offsets(const bw_model* model) {
    std::map<std::string, double> offsets;
    for (size_t index = 0; index < get<bw_model_counts>(bw_model_get_counts, model).nodes; ++index) {
        const auto node = get<bw_node>(bw_model_get_node, model, index);
        const auto [x, y, z] = node.translation;
        if (const double offset = std::hypot(x, y, z); offset > 0) offsets.emplace(node.name, offset);
    }
    return offsets;
}

bool has_translation_keyframes(const bw_model* model) {
    for (size_t clip = 0; clip < get<bw_model_counts>(bw_model_get_counts, model).clips; ++clip)
        if (std::ranges::count(channels_of(model, clip), BW_TRANSLATION, &bw_channel::property) > 0) return true;
    return false;
}

} // namespace

void note_unlikely_size(std::span<const Vec3f> positions, double metres_per_unit, const std::string& file,
                        const SourceOptions& options) {
    constexpr double least_metres = 0.01; // a button
    const double metres = metres_per_unit * longest_side(positions);
    if (metres > most_likely_metres || (metres > 0 && metres < least_metres))
        options.note(text(file, " is ", std::setprecision(4), metres,
                          " m across, which is unlikely. If it is in another ",
                          "unit, give that with --units: the millimetres depend on it."));
}

void note_unlikely_size(const Character& character, const SourceOptions& options) {
    note_unlikely_size(positions_at_rest(character.model.get()), character.metres_per_unit, character.file.string(),
                       options);
}

bool note_rig_not_in_metres(const Character& rig, const SourceOptions& options) {
    constexpr double least_metres = 0.05; // a character that was scaled by 0.01 once too often is smaller
    const double metres = longest_side(positions_at_rest(rig.model.get()));
    if (metres == 0 || (metres >= least_metres && metres <= most_likely_metres)) return false;
    options.note(text(rig.file.string(), " is ", std::setprecision(4), metres,
                      " m across, which is unlikely. If it is in another unit, the garment's driver has the wrong "
                      "gravity, and the millimetres are wrong too. Export the character in metres, and give the "
                      "source's unit with --units."));
    return true;
}

void note_other_unit(std::span<const Vec3f> rest, std::span<const Vec3f> frame, const std::string& file,
                     const SourceOptions& options) {
    constexpr double unlikely = 8; // cloth that lies folded is a few times smaller
    const std::optional<Box> ours = box_of(rest), theirs = box_of(frame);
    const double times = ours && theirs ? ratio<double>(ours->diagonal(), theirs->diagonal()) : 0;
    if (times > unlikely || (times > 0 && times < 1 / unlikely))
        options.note(
            text(file, " is ", std::setprecision(3), times, " times the source's size. Is it in the same unit?"));
}

void note_clips_in_other_unit(const Character& character, const Character& animations, const SourceOptions& options) {
    constexpr double unlikely = 2; // the closest two units, centimetres and inches, are 2.54 apart
    if (!has_translation_keyframes(animations.model.get())) return;
    const std::map<std::string, double> ours = bone_offsets(character.model.get());
    std::vector<double> ratios;
    for (const auto& [name, offset] : bone_offsets(animations.model.get()))
        if (const auto found = ours.find(name); found != ours.end()) ratios.push_back(offset / found->second);
    if (ratios.empty()) return;
    std::ranges::sort(ratios);
    if (const double times = ratios[ratios.size() / 2]; times > unlikely || times < 1 / unlikely)
        options.note(text("The bones of ", animations.file.string(), " are ", std::setprecision(3), times,
                          " times as long as those of ", character.file.string(),
                          ", so its translation keyframes will distort the character. Export the clips in the "
                          "character's unit, with the same scale on the armature."));
}

} // namespace bw::io
