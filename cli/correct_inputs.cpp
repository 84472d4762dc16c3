#include "correct_inputs.hpp"

#include "flag_names.hpp"
#include "io/corrective_targets.hpp"
#include "io/vertex_lists.hpp"

namespace bw::cli {
namespace {

size_t vertex_count(const bw_model* model) {
    size_t vertices = 0;
    for (size_t mesh = 0; mesh < io::get<bw_model_counts>(bw_model_get_counts, model).meshes; ++mesh)
        vertices += io::get<bw_mesh>(bw_model_get_mesh, model, mesh).vertex_count;
    return vertices;
}

} // namespace

CorrectInputs::CorrectInputs(const io::Character& character, const Arguments& arguments) : arguments_(arguments) {
    if (const std::string& file = arguments.correct.skipped_vertices; !file.empty())
        skipped_ = io::in_file(file, [&] { return io::read_vertex_list(file, vertex_count(character.model.get())); });
    if (!arguments.correct.targets.empty()) read_targets(character);
}

void CorrectInputs::read_targets(const io::Character& character) {
    const bw_correct_options& given = *arguments_.options.structs().correct;
    io::SourceOptions reading = arguments_.reading;
    reading.clips.assign(given.clips, given.clips + given.clip_count);
    reading.mesh = arguments_.correct.mesh;
    reading.objects = arguments_.correct.objects;
    reading.first_frame = arguments_.correct.first_frame;
    reading.z_up = arguments_.correct.z_up;
    if (arguments_.options.was_set("fps")) reading.fps = given.fps;
    if (arguments_.correct.metres_per_unit) reading.metres_per_unit = arguments_.correct.metres_per_unit;
    target_ = io::open_corrective_targets(arguments_.correct.targets, character, reading,
                                          given.target_kind == BW_TARGET_KIND_SCULPTS);
}

void CorrectInputs::run(const std::function<void()>& job) const {
    try {
        if (target_) target_->run(job);
        else job();
    } catch (const io::BadInput& error) {
        auto message = io::sized<bw_message>();
        if (!error.library_error || bw_error_get_message(error.library_error.get(), &message) == 0) throw;
        const std::string_view code = message.code;
        require(code != "target_does_not_match", with_flags(error),
                " (--clips, --clip-start, --target-units, --up). If it is, give its mesh in the rest pose with --mesh");
        require(code != "target_of_another_clip" && code != "target_not_in_clip", with_flags(error),
                "; name each target's clip with --clips");
        throw;
    }
}

bw_correct_options CorrectInputs::options() const {
    bw_correct_options options = *arguments_.options.structs().correct;
    options.skip_vertices = skipped_.data();
    options.skip_vertex_count = skipped_.size();
    if (!target_) return options;
    options.target = target_->get();
    options.clip_count = 0; // its own clips have those names
    return options;
}

} // namespace bw::cli
