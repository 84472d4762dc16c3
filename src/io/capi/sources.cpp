#include "io/capi/boundary.hpp"
#include "io/corrective_targets.hpp"
#include "io/merge_parts.hpp"
#include "io/unit_notes.hpp"

using namespace bw;
using namespace bw::io;

namespace {

SourceOptions source_reading(const bw_source_options& options, const bw_file_options* files) {
    require(options.up == BW_UP_Y || options.up == BW_UP_Z, "the up axis is ", options.up, ", which is not Y or Z");
    require(options.end_frame == 0 || options.first_frame < options.end_frame, "--frames ends before it starts");
    require(options.shapes == 0 || options.end_frame == 0, "--shapes cannot go with --frames: it takes every shape");
    SourceOptions reading = reading_from(files);
    reading.clips = strings_from(options.clips, options.clip_count, "clips");
    reading.objects = strings_from(options.objects, options.object_count, "objects");
    reading.mesh = string_from(options.mesh);
    reading.first_frame = options.first_frame;
    if (options.end_frame > 0) reading.last_frame = options.end_frame - 1;
    reading.fps = positive_or_none(options.fps, "--fps");
    reading.metres_per_unit = positive_or_none(options.metres_per_unit, "--units");
    reading.z_up = options.up == BW_UP_Z;
    reading.shapes = options.shapes != 0;
    return reading;
}

std::vector<std::string> paths_from(const char* const* paths, size_t count) {
    require(count > 0, "no file is named");
    return strings_from(paths, count, "paths");
}

/// A cache's clip has its file's name, unless the options give another.
void name_caches(std::span<Source> sources, std::span<const std::string> names) {
    for (size_t i = 0; i < sources.size() && !names.empty(); ++i)
        if (!sources[i].names_its_clips) sources[i].clips.front().name = names[i];
}

bw_source handle_of(std::unique_ptr<FileProblem> problem, std::vector<std::string> files,
                    const bw_source_options& options) {
    files.insert(files.end(), {string_from(options.mesh), string_from(options.rest)});
    bw_source source{.problem = std::move(problem), .files = std::move(files)};
    source.clips = source.problem->clip_names();
    source.clip_pointers = c_strings(source.clips);
    return source;
}

} // namespace

bw_status bw_source_open(const char* const* paths, size_t count, const bw_source_options* options,
                         const bw_file_options* files, bw_source** source, bw_file_error* error) {
    return created(source, error, [&] {
        const bw_source_options given = read_struct(options, "the source's options");
        const SourceOptions reading = source_reading(given, files);
        const std::vector<std::string> names = paths_from(paths, count);
        std::vector<Source> sources = open_sources(names, reading);
        require_clips(sources, reading);
        name_caches(sources, reading.clips);
        auto problem = std::make_unique<FileProblem>(std::move(sources), reading);
        note_unlikely_size(problem->first_frame(), 1, problem->source().file, reading);
        if (const std::string rest = string_from(given.rest); !rest.empty()) problem->set_rest(rest, reading);
        if (given.merge != 0) problem->merge();
        return handle_of(std::move(problem), names, given);
    });
}

bw_status bw_source_open_target(const char* const* paths, size_t count, const bw_character* character,
                                bw_target_kind kind, const bw_source_options* options, const bw_file_options* files,
                                bw_source** source, bw_file_error* error) {
    return created(source, error, [&] {
        const bw_source_options given = read_struct(options, "the source's options");
        require(kind == BW_TARGET_KIND_CLIPS || kind == BW_TARGET_KIND_SCULPTS, "a file's target is clips or sculpts");
        require(given.shapes == 0 && given.merge == 0 && string_from(given.rest).empty(),
                "a target cannot go with --shapes, --merge or --rest");
        const std::vector<std::string> names = paths_from(paths, count);
        return handle_of(open_corrective_targets(names, needed(character, "character").character,
                                                 source_reading(given, files), kind == BW_TARGET_KIND_SCULPTS),
                         names, given);
    });
}

bw_status bw_source_open_target_mesh(const char* path, bw_problem* problem, uint32_t bones, uint32_t influences,
                                     const bw_source_options* options, const bw_file_options* files, bw_source** mesh,
                                     bw_file_error* error) {
    return created(mesh, error, [&] {
        const bw_source_options given = read_struct(options, "the source's options");
        Source target = open_mesh(string_from(path), source_reading(given, files).for_other_file());
        if (given.merge != 0) merge_parts(target);
        add_target_mesh(problem, target, bones, influences);
        return bw_source{nullptr, std::move(target), {string_from(path)}};
    });
}

void bw_source_destroy(bw_source* source) { delete source; }

bw_status bw_source_get_info(const bw_source* source, bw_source_info* info, bw_file_error* error) {
    return guarded(error, [&] {
        const bw_source& own = needed(source, "source");
        write_struct(info, {0, own.problem ? own.problem->get() : nullptr, own.source().vertices,
                            own.clip_pointers.data(), own.clip_pointers.size()});
    });
}

bw_status bw_source_check_frames(const bw_source* source, bw_file_error* error) {
    return guarded(error, [&] {
        if (needed(source, "source").problem) source->problem->throw_any_failure();
    });
}
