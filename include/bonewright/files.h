/* Bonewright's files: the program's readers and writers, as a second library, bonewright_files. It links to the
 * solver's library, which reads no files. The rules at the top of bonewright.h hold here too, and docs/formats.md has
 * the formats.
 *
 *     bw_source_open -> bw_source_get_info -> bw_bake -> bw_character_after_bake -> bw_character_save
 *     bw_character_open -> bw_character_get_info -> bw_budget -> bw_character_after_fit -> bw_character_save
 *
 * Space     A source is converted to metres, with Y up. A character keeps its file's unit. A model is saved as it is.
 * Blender   For FBX, USD, Alembic and .blend, a call starts Blender and waits for it.
 * Messages  They speak of an option by the program's flag, such as --fps.
 * Licence   The library holds the scripts that it gives to Blender, which are under GPL-3.0-or-later.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef BONEWRIGHT_FILES_H
#define BONEWRIGHT_FILES_H

#include "bonewright.h"

#if !defined(_WIN32)
#define BW_FILES_API __attribute__((visibility("default")))
#elif defined(BW_BUILDING_FILES)
#define BW_FILES_API __declspec(dllexport)
#else
#define BW_FILES_API __declspec(dllimport)
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bw_file_error {
    char message[8192]; /* it names the file */
    /* If the solver's library refused what was read, its error, for bw_error_get_message. `message` then ends with its
     * text. Otherwise it is empty. */
    bw_error cause;
} bw_file_error;

/* Takes a sentence that the user should see, such as "a.obj gives no frame rate". */
typedef void (*bw_note_callback)(void* user, const char* note);

/* Called often while Blender runs. Returns nonzero to go on, or 0 to cancel. */
typedef int32_t (*bw_poll_callback)(void* user);

/* For any call that reads or writes. It may be NULL, as may each field. The callbacks run only during that call. */
typedef struct bw_file_options {
    size_t struct_size;
    const char* blender; /* Blender, or a Python that has bpy; by default one is looked for */
    const char* python;  /* one more Python to look in: the host's own */
    bw_note_callback note;
    bw_poll_callback poll;
    void* user;
    int64_t outside_files; /* nonzero lets a file refer to others outside its folder */
} bw_file_options;

/* ---- Sources: vertex animations --------------------------------------------------------------------------- */

typedef struct bw_source bw_source;
typedef struct bw_character bw_character;

/* All zero takes everything as the file has it. */
typedef struct bw_source_options {
    size_t struct_size;
    const char* const* clips; /* those to take from a file that names its clips; for caches, a name for each */
    size_t clip_count;
    const char* const* objects; /* the meshes to take: names, with * and ? */
    size_t object_count;
    const char* mesh;       /* the file that has the faces for a cache of points */
    const char* rest;       /* a mesh's file that has the rest pose */
    size_t first_frame;     /* as bw_problem_set_clip_start */
    size_t end_frame;       /* one past the last to take */
    double fps;             /* a cache's frame rate, or the rate at which a glTF file is played */
    double metres_per_unit; /* in place of the file's own unit */
    bw_up up;
    int32_t shapes; /* in place of its motion, the neutral and then each shape key, as bw_problem_set_shapes */
    int32_t merge;  /* a result has the source's meshes as one */
    int32_t reserved;
} bw_source_options;

/* Each file gives its clips; but OBJ or PLY files are the frames of one. A path may be a folder or a pattern of those.
 * The mesh is read now, and the frames when a job needs them. */
BW_FILES_API bw_status bw_source_open(const char* const* paths, size_t count, const bw_source_options* options,
                                      const bw_file_options* files, bw_source** source, bw_file_error* error);

/* The `target` of bw_correct, of the kind BW_TARGET_KIND_CLIPS or BW_TARGET_KIND_SCULPTS: the source in the
 * character's unit, with its clips named for the character's. `options->clips` says which those are, if their names or
 * their order do not. */
BW_FILES_API bw_status bw_source_open_target(const char* const* paths, size_t count, const bw_character* character,
                                             bw_target_kind kind, const bw_source_options* options,
                                             const bw_file_options* files, bw_source** source, bw_file_error* error);

/* Reads a mesh, and adds it to the problem as bw_problem_add_target does. `mesh` has its UVs and materials, for
 * bw_character_after_bake, and has no problem of its own. Of the options, it uses the unit, the up axis and `merge`. */
BW_FILES_API bw_status bw_source_open_target_mesh(const char* path, bw_problem* problem, uint32_t bones,
                                                  uint32_t influences, const bw_source_options* options,
                                                  const bw_file_options* files, bw_source** mesh, bw_file_error* error);

/* Every job on its problem must have been destroyed. */
BW_FILES_API void bw_source_destroy(bw_source* source);

typedef struct bw_source_info {
    size_t struct_size;
    bw_problem* problem; /* the source owns it. Change it as any other */
    size_t vertex_count;
    const char* const* clips; /* their names in the problem, when it was opened */
    size_t clip_count;
} bw_source_info;

BW_FILES_API bw_status bw_source_get_info(const bw_source* source, bw_source_info* info, bw_file_error* error);

/* Call it after a job on its problem has failed. If a frame could not be read, this fails too, and says why. */
BW_FILES_API bw_status bw_source_check_frames(const bw_source* source, bw_file_error* error);

/* ---- Characters: a model, and all else that its file has ---------------------------------------------------- */

/* All zero takes everything as the file has it. */
typedef struct bw_character_options {
    size_t struct_size;
    const char* driver_table; /* by default the one beside the file, if there is one */
    double metres_per_unit;
    int64_t weld; /* nonzero joins the copies of a vertex that were made at seams, and restores a bake's order */
} bw_character_options;

/* The file is read whole, and may then be changed or deleted. It need not have a mesh. */
BW_FILES_API bw_status bw_character_open(const char* path, const bw_character_options* options,
                                         const bw_file_options* files, bw_character** character, bw_file_error* error);

/* An earlier result, with its vertices as the source has them: for bw_problem_set_start, or with `for_measure` for
 * bw_measure. One that a job has changed stays as it is, and is refused if it would need `weld`. */
BW_FILES_API bw_status bw_character_for_source(const bw_character* character, const bw_source* source,
                                               int32_t for_measure, bw_character** matched, bw_file_error* error);

/* The next four calls borrow `model`. It must outlive the character, and every character that is made of that one. */

/* A model of the host's own. Its meshes have no UVs and no materials. */
BW_FILES_API bw_status bw_character_create(const bw_model* model, bw_character** character, bw_file_error* error);

/* What a bake was given. */
typedef struct bw_bake_inputs {
    size_t struct_size;
    const bw_character* base;              /* the rig or the warm start; NULL if it had neither */
    const bw_source* source;               /* NULL if the problem is of the host's own arrays */
    const bw_source* const* target_meshes; /* one for each that the problem has; NULL for one of arrays */
    size_t target_mesh_count;
    double fps;                /* with no source: the first clip's */
    const char* const* shapes; /* those that the host gave to bw_problem_set_shapes */
    size_t shape_count;
} bw_bake_inputs;

/* The result of bw_bake, with the source's meshes, UVs and materials. It does not need the source any more. */
BW_FILES_API bw_status bw_character_after_bake(const bw_model* model, const bw_bake_inputs* inputs,
                                               bw_character** character, bw_file_error* error);

/* The result of bw_budget or bw_correct on the model of `base`. `target` is NULL unless the job had one from files. */
BW_FILES_API bw_status bw_character_after_fit(const bw_model* model, const bw_character* base, const bw_source* target,
                                              bw_character** character, bw_file_error* error);

/* The result of bw_drive on the model of `base`. It is saved with those of its own clips that have not been replaced.
 */
BW_FILES_API bw_status bw_character_after_drive(const bw_model* model, const bw_character* base,
                                                const bw_character* animations, const bw_file_options* files,
                                                bw_character** character, bw_file_error* error);

BW_FILES_API void bw_character_destroy(bw_character* character);

typedef struct bw_character_info {
    size_t struct_size;
    bw_model* model;
    const uint32_t* body_meshes; /* for bw_rig: the skinned meshes of its file that no bake added */
    size_t body_mesh_count;
    const uint32_t* source_meshes; /* for bw_start, after bw_character_for_source */
    size_t source_mesh_count;
    double metres_per_unit;   /* these three are for the options of bw_budget and bw_correct */
    double fps;               /* 0 if its file has no frame rate */
    int64_t dual_quaternions; /* nonzero if its file plays its skins so */
} bw_character_info;

BW_FILES_API bw_status bw_character_get_info(const bw_character* character, bw_character_info* info,
                                             bw_file_error* error);

typedef struct bw_save_options {
    size_t struct_size;
    double fps;       /* FBX has a keyframe on every frame; 0 for the character's own rate */
    bw_engine engine; /* the one that the file is meant for */
    int32_t replace;  /* files that exist; but never one that the character was made of */
    /* After bw_correct: the driver table is written even if it is empty, and one that exists needs `replace`.
     * Otherwise a table that is in the way is renamed. */
    int64_t table_is_main_output;
} bw_save_options;

/* As .glb, .vrm or .fbx, with any driver table beside it. After a failure no file has changed. */
BW_FILES_API bw_status bw_character_save(const bw_character* character, const char* path,
                                         const bw_save_options* options, const bw_file_options* files,
                                         bw_file_error* error);

#ifdef __cplusplus
}
#endif

#endif
