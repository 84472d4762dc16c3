#include "unit_notes.hpp"

#include <algorithm>
#include <iomanip>

#include "core/bounds.hpp"

namespace bw::cli {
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
    for (size_t mesh = 0; mesh < io::get<bw_model_counts>(bw_model_get_counts, model).meshes; ++mesh)
        vertices += io::get<bw_mesh>(bw_model_get_mesh, model, mesh).vertex_count;
    std::vector<Vec3f> positions(vertices);
    if (vertices > 0) io::call(bw_model_play, model, BW_NO_CLIP, 0, &positions[0].x, nullptr);
    return positions;
}

} // namespace

void note_unlikely_size(std::span<const Vec3f> positions, double metres_per_unit, const std::string& file,
                        const io::SourceOptions& options) {
    constexpr double least_metres = 0.01; // a button
    const double metres = metres_per_unit * longest_side(positions);
    if (metres > most_likely_metres || (metres > 0 && metres < least_metres))
        options.note(text(file, " is ", std::setprecision(4), metres,
                          " m across, which is unlikely. If it is in another ",
                          "unit, give that with --units: the millimetres depend on it."));
}

void note_unlikely_size(const io::Character& character, const io::SourceOptions& options) {
    note_unlikely_size(positions_at_rest(character.model.get()), character.metres_per_unit, character.file.string(),
                       options);
}

bool note_rig_not_in_metres(const io::Character& rig, const io::SourceOptions& options) {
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
                     const io::SourceOptions& options) {
    constexpr double unlikely = 8; // cloth that lies folded is a few times smaller
    const std::optional<Box> ours = box_of(rest), theirs = box_of(frame);
    const double times = ours && theirs ? ratio<double>(ours->diagonal(), theirs->diagonal()) : 0;
    if (times > unlikely || (times > 0 && times < 1 / unlikely))
        options.note(
            text(file, " is ", std::setprecision(3), times, " times the source's size. Is it in the same unit?"));
}

} // namespace bw::cli
