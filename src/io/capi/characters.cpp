#include "io/capi/boundary.hpp"
#include "io/character_output.hpp"
#include "io/driver_table.hpp"
#include "io/source_mesh.hpp"
#include "io/unit_notes.hpp"

using namespace bw;
using namespace bw::io;

namespace {

std::shared_ptr<bw_model> borrowed(const bw_model* model) {
    return {const_cast<bw_model*>(&needed(model, "model")), [](bw_model*) {}};
}

/// The start of a character that a job has made of `base`, which may be null.
bw_character continued(const bw_character* base) {
    if (base == nullptr) return {};
    return {base->character, base->files, {}, !base->character.before_driving.empty()};
}

void add_files(bw_character& character, std::span<const std::string> files) {
    character.files.insert(character.files.end(), files.begin(), files.end());
}

void require_not_an_input(const std::filesystem::path& output, std::span<const std::string> inputs) {
    for (const std::string& input : inputs) {
        std::error_code missing;
        require(!std::filesystem::equivalent(output, input, missing), output.string(),
                " is one of the files that this was made of: an output needs a file of its own");
    }
}

} // namespace

bw_status bw_character_open(const char* path, const bw_character_options* options, const bw_file_options* files,
                            bw_character** character, bw_file_error* error) {
    return created(character, error, [&] {
        const bw_character_options given = read_struct(options, "the character's options");
        SourceOptions reading = reading_from(files);
        reading.metres_per_unit = positive_or_none(given.metres_per_unit, "--units");
        Character opened = open_character(string_from(path), reading, {.needs_mesh = false, .welded = given.weld != 0});
        load_any_drivers(opened, string_from(given.driver_table), reading);
        note_unlikely_size(opened, reading);
        return bw_character{std::move(opened), {string_from(path)}};
    });
}

bw_status bw_character_for_source(const bw_character* character, const bw_source* source, int32_t for_measure,
                                  bw_character** matched, bw_file_error* error) {
    return created(matched, error, [&] {
        bw_character result = needed(character, "character");
        const Source& mesh = needed(source, "source").source();
        result.character = with_mesh_of(mesh, character->character, for_measure != 0);
        result.source_meshes = meshes_named(result.character.model.get(), mesh.parts);
        return result;
    });
}

bw_status bw_character_create(const bw_model* model, bw_character** character, bw_file_error* error) {
    return created(character, error, [&] { return bw_character{character_of_model(borrowed(model))}; });
}

bw_status bw_character_after_bake(const bw_model* model, const bw_bake_inputs* inputs, bw_character** character,
                                  bw_file_error* error) {
    return created(character, error, [&] {
        const bw_bake_inputs given = read_struct(inputs, "the bake's inputs");
        require(given.source == nullptr || given.source->problem, "the bake's source is only a target mesh");
        bw_character baked = continued(given.base);
        const auto use = [&](const bw_source* source) -> const Source* {
            if (source == nullptr) return nullptr;
            add_files(baked, source->files);
            return &source->source();
        };
        std::vector<const Source*> targets(given.target_mesh_count);
        for (size_t i = 0; i < targets.size(); ++i)
            targets[i] = use((&needed(given.target_meshes, "target_meshes"))[i]);
        baked.character = baked_character(std::move(baked.character), borrowed(model), use(given.source), targets);
        if (given.source == nullptr) baked.character.fps = positive_or_none(given.fps, "fps");
        if (given.source == nullptr || given.shape_count > 0)
            baked.character.baked_shapes = strings_from(given.shapes, given.shape_count, "shapes");
        return baked;
    });
}

bw_status bw_character_after_fit(const bw_model* model, const bw_character* base, const bw_source* target,
                                 bw_character** character, bw_file_error* error) {
    return created(character, error, [&] {
        bw_character fitted = continued(&needed(base, "base"));
        fitted.character.model = borrowed(model);
        if (target != nullptr) add_files(fitted, target->files);
        return fitted;
    });
}

bw_status bw_character_after_drive(const bw_model* model, const bw_character* base, const bw_character* animations,
                                   const bw_file_options* files, bw_character** character, bw_file_error* error) {
    return created(character, error, [&] {
        bw_character driven = needed(base, "base");
        const Character& clips = needed(animations, "animations").character;
        note_clips_in_other_unit(driven.character, clips, reading_from(files));
        add_files(driven, animations->files);
        driven.character = driven_character(std::move(driven.character), borrowed(model));
        if (clips.fps) driven.character.fps = clips.fps;
        return driven;
    });
}

void bw_character_destroy(bw_character* character) { delete character; }

bw_status bw_character_get_info(const bw_character* character, bw_character_info* info, bw_file_error* error) {
    return guarded(error, [&] {
        const Character& own = needed(character, "character").character;
        write_struct(info, {0, own.model.get(), own.body_meshes.data(), own.body_meshes.size(),
                            character->source_meshes.data(), character->source_meshes.size(), own.metres_per_unit,
                            own.fps.value_or(0), int64_t(own.has_dual_quaternions)});
    });
}

bw_status bw_character_save(const bw_character* character, const char* path, const bw_save_options* options,
                            const bw_file_options* files, bw_file_error* error) {
    return guarded(error, [&] {
        const bw_save_options given = read_struct(options, "the options for saving");
        require(!needed(character, "character").fitted_after_driving,
                "this was made of the result of `drive`, which has only the new clips, so the character's other clips "
                "would not suit it; save the driven character, and load that for the next job");
        require_not_an_input(string_from(path), character->files);
        const SaveOptions saving{given.replace != 0,
                                 given.table_is_main_output != 0 ? TableRole::main_output : TableRole::side_output,
                                 positive_or_none(given.fps, "--fps"), given.engine};
        CharacterOutput output(string_from(path), saving, reading_from(files));
        output.write(character->character);
        output.commit();
    });
}
