/* Bonewright: turns vertex animation into bones, weights and keys that a game engine plays.
 *
 * Describe the motion in a bw_problem, and call bw_bake. It gives a bw_model (skeleton, skinned mesh,
 * clips) and a bw_report of how close that came. examples/bake.c is a whole program.
 *
 * Space    Any right-handed axes; the result has the problem's. Reports take one unit as a metre.
 *          A matrix is 12 numbers, the columns of a 3 x 4 matrix: X axis, Y axis, Z axis, translation.
 *          Quaternions are (x, y, z, w). Times are seconds, angles radians. Everything counts from zero.
 * Errors   A call that can fail returns a status and, if `error` is not NULL, writes the cause there.
 *          It then leaves its handles as they were. The library never throws, aborts or prints.
 * Memory   Arguments are copied before a call returns, unless it says that it borrows. A pointer that
 *          the library gives out lasts until its handle is changed or destroyed. Destroying NULL is allowed.
 * Structs  Those that begin with `struct_size` may grow. Set it to their sizeof, and fields that you do not
 *          use to zero; for options, call their defaults function instead. The other structs never change.
 * Text     UTF-8, ending with a zero. A name may be NULL, which is the same as "".
 * Threads  There is no global state. Any number of threads may read one handle, and so bake one problem,
 *          at once; changing a handle needs it alone. Results do not depend on the number of threads.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef BONEWRIGHT_H
#define BONEWRIGHT_H

#include <stddef.h>
#include <stdint.h>

#ifndef BW_API /* define it as nothing to link statically on Windows */
#if !defined(_WIN32)
#define BW_API __attribute__((visibility("default")))
#elif defined(BW_BUILDING)
#define BW_API __declspec(dllexport)
#else
#define BW_API __declspec(dllimport)
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Basics ------------------------------------------------------------------------------------------- */

/* As "MAJOR.MINOR.PATCH". */
BW_API const char* bw_version(void);

typedef int32_t bw_status;
enum {
    BW_OK = 0,
    BW_BAD_INPUT = 1,         /* an argument, an option or the data */
    BW_OVER_MEMORY_LIMIT = 2, /* the message gives the amount, and what to change */
    BW_CANCELLED = 3,
    BW_OUT_OF_MEMORY = 4,
    BW_UNAVAILABLE = 5, /* the device that was asked for */
    BW_FAILED = 6       /* a callback, or anything else */
};

typedef struct bw_error {
    char message[1024];
} bw_error;

typedef int32_t bw_argument_type;
enum { BW_ARGUMENT_TEXT = 0, BW_ARGUMENT_NUMBER = 1, BW_ARGUMENT_OPTION = 2 };

/* A part of a message's text that a host may want to read, or to word in its own way. */
typedef struct bw_argument {
    bw_argument_type type;
    uint32_t start; /* it stands in the text's bytes from `start` up to `end` */
    uint32_t end;
    uint32_t reserved;
    const char* name;  /* for BW_ARGUMENT_OPTION, the option that those words speak of: see bw_option */
    const char* value; /* and a value that they name for it, such as a choice, or else "" */
    double number;     /* for BW_ARGUMENT_NUMBER, before it was rounded for the text */
} bw_argument;

/* An error or a note. Its text is a whole English sentence that uses no host's name for anything. A host adds its own
 * name for each option after that argument's words: "a loop" becomes "a loop (--loop)". Texts may change between
 * versions; codes and the names of their arguments stay, and docs/messages.md lists them. Some names are of no
 * bw_option, but of how a host read its inputs: units, up, source_fps, clip_names and target_influences. */
enum { BW_MAX_ARGUMENTS = 12 };
typedef struct bw_message {
    size_t struct_size;
    const char* code; /* such as "conflicting_options" */
    const char* text;
    size_t argument_count;
    bw_argument arguments[BW_MAX_ARGUMENTS]; /* in the order of the text */
} bw_message;

/* The code and the arguments of an error. They are kept in the bw_error, after the end of its text, so `message` points
 * into it, and a copy of the whole struct has them too. Returns 0 if it holds no error of the library's. */
BW_API int32_t bw_error_get_message(const bw_error* error, bw_message* message);

typedef int32_t bw_number;
enum { BW_FLOAT = 0, BW_DOUBLE = 1 };

/* Positions or directions. Each is three numbers in a row. */
typedef struct bw_vectors {
    const void* data;
    size_t count;
    size_t stride; /* bytes from one to the next; 0 if they are packed */
    bw_number type;
} bw_vectors;

/* Polygons, counter-clockwise from the front. */
typedef struct bw_faces {
    const uint32_t* corners; /* vertex indices, face after face */
    size_t corner_count;
    const uint32_t* starts; /* each face's first corner, rising from 0; NULL if all are triangles */
    size_t count;
} bw_faces;

/* ---- Problems: what is given ---------------------------------------------------------------------------- */

typedef struct bw_problem bw_problem;

/* A mesh of up to 200 million vertices, with no motion yet. `faces` may be NULL. Vertices that travel
 * together on every frame, as copies at a seam do, are found and kept together. */
BW_API bw_status bw_problem_create(size_t vertex_count, const bw_faces* faces, bw_problem** problem, bw_error* error);
BW_API void bw_problem_destroy(bw_problem* problem);

/* The rest pose to start from, in place of the first frame. With `normals` NULL they come from the faces. */
BW_API bw_status bw_problem_set_rest(bw_problem* problem, const bw_vectors* positions, const bw_vectors* normals,
                                     bw_error* error);

/* Begins a clip, whose frame i is at i / fps seconds. The next three calls add frames to the latest clip, up
 * to a million in all. All clips share one skeleton and one skin. */
BW_API bw_status bw_problem_add_clip(bw_problem* problem, const char* name, double fps, bw_error* error);

/* The latest clip's time zero is its frame `frame`: those before are a run-up, and are neither read nor measured.
 * Call it before adding frames. They keep their numbers in messages and reports. */
BW_API bw_status bw_problem_set_clip_start(bw_problem* problem, size_t frame, bw_error* error);

/* Gives a clip another name, such as that of the rig's clip which it goes with. */
BW_API bw_status bw_problem_set_clip_name(bw_problem* problem, size_t clip, const char* name, bw_error* error);

/* Adds a copy of one frame. */
BW_API bw_status bw_problem_push_frame(bw_problem* problem, const bw_vectors* positions, bw_error* error);

/* Adds one frame by reference. Its numbers must stay as they are while the problem, or a job on it, exists.
 * Packed floats are read in place; other layouts are converted as pulled frames are. */
BW_API bw_status bw_problem_borrow_frame(bw_problem* problem, const bw_vectors* positions, bw_error* error);

/* Writes a frame's positions as 3 * vertex_count floats. Returns nonzero, or 0 to make the job fail. */
typedef int32_t (*bw_frame_callback)(void* user, size_t frame, float* positions);

/* Adds `count` frames that a job asks for, on its own thread, numbered from 0. If they all fit in its memory
 * limit it asks for each once, in order. If not, it goes through them several times, always forwards. */
BW_API bw_status bw_problem_pull_frames(bw_problem* problem, size_t count, bw_frame_callback callback, void* user,
                                        bw_error* error);

/* The same, for a callback that can read any frame at any time: a job may call it on all its threads at once. */
BW_API bw_status bw_problem_pull_frames_in_parallel(bw_problem* problem, size_t count, bw_frame_callback callback,
                                                    void* user, bw_error* error);

/* The direction against gravity, of any length; Y by default. Chains are named by it. A rig has its own. */
BW_API bw_status bw_problem_set_up(bw_problem* problem, const double up[3], bw_error* error);

/* How much each vertex counts: one value for each, from zero up. Only their ratios matter, down to a thousandth. */
BW_API bw_status bw_problem_set_importance(bw_problem* problem, const float* values, size_t count, bw_error* error);

/* Vertices that must follow exactly. On a rig they get the rig's bones alone; else bones of their own, out of the
 * first half of the bake's. The report says how exact that came out. */
BW_API bw_status bw_problem_set_pins(bw_problem* problem, const uint32_t* vertices, size_t count, bw_error* error);

/* The problem's one clip is a face: frame 0 is its neutral, and frame i + 1 is shape i at its full amount. A bake with
 * no start then keeps the neutral exactly, and a report also has the gaps on mixes of the shapes. docs/faces.md gives
 * their rule. */
BW_API bw_status bw_problem_set_shapes(bw_problem* problem, const char* const* names, size_t count, bw_error* error);

typedef struct bw_target {
    size_t struct_size;
    const char* name;
    const bw_vectors* positions; /* lying on the problem's rest pose, or on its first frame */
    const bw_vectors* normals;   /* may be NULL */
    const bw_faces* faces;       /* may be NULL */
    /* For a level of detail: the most of the solved bones that it may use, and its bones per vertex. 0 for as many as
     * the problem's own mesh has. */
    uint32_t bones;
    uint32_t influences;
} bw_target;

/* Another mesh for a bake to skin to the same bones. Each vertex follows the nearest of the problem's triangles. */
BW_API bw_status bw_problem_add_target(bw_problem* problem, const bw_target* target, bw_error* error);

/* ---- Options ------------------------------------------------------------------------------------------ */

/* Weights are solved within the engine's limits and rounded as it stores them. */
typedef int32_t bw_engine;
enum {
    BW_ENGINE_CUSTOM = 0,
    BW_ENGINE_UNITY = 1,
    BW_ENGINE_UNREAL = 2,
    BW_ENGINE_GODOT = 3,
    BW_ENGINE_ROBLOX = 4,
    BW_ENGINE_RIGID = 5
};

typedef struct bw_engine_profile {
    size_t struct_size;
    const char* name;         /* in lower case; it lasts as long as the library */
    uint32_t influences;      /* bones per vertex with the engine's default settings */
    uint32_t most_influences; /* and with any */
    uint32_t rounding;        /* weights are multiples of 1 / rounding; 0 for floats */
    float least_weight;       /* a weight is zero, or at least this */
} bw_engine_profile;

/* Fails for a number past the last engine, so a loop from 0 lists them all. */
BW_API bw_status bw_get_engine(bw_engine engine, bw_engine_profile* profile, bw_error* error);

typedef int32_t bw_quality;
enum { BW_QUALITY_FAST = 0, BW_QUALITY_NORMAL = 1, BW_QUALITY_BEST = 2 };

typedef int32_t bw_rest;
enum {
    BW_REST_AUTO = 0,  /* solve it, unless many frames are rigid copies of the given one */
    BW_REST_SOLVE = 1, /* move the bind mesh's vertices to fit closer */
    BW_REST_KEEP = 2   /* the bind mesh is the given one, bit for bit */
};

typedef int32_t bw_bone_scale;
enum {
    BW_BONE_SCALE_NONE = 0,
    BW_BONE_SCALE_UNIFORM = 1,
    BW_BONE_SCALE_AXES = 2 /* along a bone's own axes. A new bone's rest pose is rotated to suit them */
};

/* How the new bones hang together. See docs/chains.md. */
typedef int32_t bw_skeleton;
enum {
    BW_SKELETON_AUTO = 0,  /* chains with `springs`, and otherwise free bones */
    BW_SKELETON_FREE = 1,  /* each bone rotates and translates on its own */
    BW_SKELETON_CHAINS = 2 /* connected bones that only rotate, from where the mesh is pinned or carried */
};

typedef struct bw_solve_options {
    size_t struct_size;
    /* The most new bones, up to 4096, besides a root. The default, -1, stands for 16; with max_gap_mm for 256, or
     * else with a start for none. */
    int32_t bones;
    uint32_t influences; /* bones per vertex, 1 to 12; 0 for the engine's own number, or with none a start's */
    bw_engine engine;    /* BW_ENGINE_CUSTOM */
    bw_quality quality;  /* BW_QUALITY_NORMAL */
    uint32_t iterations; /* up to 10000; 0 to go on until the gap stops shrinking */
    float smoothness;    /* how hard weights are pulled towards their neighbours', 0 to 1000; 1 */
    bw_rest rest;        /* BW_REST_AUTO */
    int32_t rest_frame;  /* the given rest pose, a frame of the first clip; -1 for the problem's, or else its first */
    double max_gap_mm;   /* find the fewest bones that keep the worst gap within this; 0 for off */
    /* The most detail keys, up to 64: shapes with normals, named PREFIX_Detail_1 and so on, for what the bones miss.
     * Every clip gets their amounts, which lie between about -1 and 1. 0 for none. */
    uint32_t detail_keys;
    bw_bone_scale bone_scale; /* of the solved bones; BW_BONE_SCALE_NONE */
    bw_skeleton skeleton;     /* BW_SKELETON_AUTO */
    /* Nonzero to make chains on a rig, and fit them as VRM's spring bones. The springs are then the garment's driver,
     * and the keys of every clip are their motion. See docs/springs.md. */
    int32_t springs;
} bw_solve_options;

/* What a bake's new bones do in the rig's clips that were not simulated. See docs/garments.md. */
typedef int32_t bw_other_clips;
enum {
    BW_OTHER_CLIPS_FOLLOW = 0, /* a driver is fitted and added to the model's table, and it keys them */
    BW_OTHER_CLIPS_DRIVEN = 1, /* the same with no keys, for a bw_player or the runtime */
    BW_OTHER_CLIPS_REST = 2    /* they hold their rest pose, and no driver is fitted */
};

typedef struct bw_key_options {
    size_t struct_size;
    const char* prefix;  /* bones are named PREFIX_Root, PREFIX_001 and so on; "Bone" */
    size_t every;        /* solve every Nth frame of each clip, and its last; 1 */
    double fps;          /* key at this rate instead, and at the end; 0 for those frames themselves */
    double tolerance_mm; /* drop keys while no vertex moves by more than this; 0 for off */
    size_t loop;         /* nonzero to end each clip on its first key, at the speed that it sets out with; 0 */
    double loop_seconds; /* how long before the end that is blended in; 0 for half the clip, up to half a second */
    bw_other_clips other_clips; /* BW_OTHER_CLIPS_FOLLOW */
    /* Nonzero for what cannot play a negative amount. Each detail key NAME gets an opposite shape, NAME_Negative, and
     * the clips play that in place of its amounts below zero. */
    int32_t positive_amounts;
    /* Loop only the clips with these names, with no need of `loop`. "auto" stands for those in which the character, or
     * without one the source, ends as it began. */
    const char* const* loop_clips;
    size_t loop_clip_count;
    /* Keep only the stretch of each clip, at least this long, that loops best, and loop it. bw_report_get_clip says
     * which frames those are. 0 for off. */
    double find_loop_seconds;
} bw_key_options;

/* Called on the job's thread, often. `done` rises from 0 to 1. Returns nonzero to go on, or 0 to cancel. */
typedef int32_t (*bw_progress_callback)(void* user, const char* stage, double done);

/* Called on the job's thread. Must run task(context, i) once for each i below `count`, on any threads and in
 * any order, and return when all have ended. No task waits for another. */
typedef void (*bw_task)(void* context, uint32_t index);
typedef void (*bw_scheduler_callback)(void* user, uint32_t count, bw_task task, void* context);

/* Where a bake or a measure runs; other jobs always use the CPU. docs/cuda.md says what a GPU needs. */
typedef int32_t bw_device;
enum {
    BW_DEVICE_AUTO = 0, /* a GPU for a large job. If that cannot be used, or fails, the CPU, with a note of why */
    BW_DEVICE_CPU = 1,
    BW_DEVICE_CUDA = 2 /* the first NVIDIA card that can be used, or else BW_UNAVAILABLE with the reason */
};

typedef struct bw_run_options {
    size_t struct_size;
    uint64_t max_memory; /* bytes, with the frames; 3 GiB */
    uint32_t threads;    /* up to 1024; 0 for as many as the processor has */
    bw_device device;    /* BW_DEVICE_AUTO */
    const char* simd;    /* "avx512", "avx2", "sse4", "sse2" or "neon"; NULL for the best here */
    bw_progress_callback progress;
    void* progress_user;
    bw_scheduler_callback scheduler; /* NULL for threads of our own, which end with the job */
    void* scheduler_user;
    const char* cuda_module; /* the path of the CUDA backend's file; NULL for the one beside the library */
    uint64_t preview_bytes;  /* the most motion that the report keeps for its page, 64 KiB to 256 MiB; 0 for none */
    /* If the worst gap of the result, or of a target mesh, is larger than this, the report has a note with the code
     * "worst_gap_above_limit". The job still succeeds and gives its result. 0 for no limit. */
    double fail_above_mm;
} bw_run_options;

/* Pass sizeof(*options). Wherever a call takes options, NULL stands for these defaults. */
BW_API void bw_default_solve_options(bw_solve_options* options, size_t size);
BW_API void bw_default_key_options(bw_key_options* options, size_t size);
BW_API void bw_default_run_options(bw_run_options* options, size_t size);

typedef struct bw_device_info {
    size_t struct_size;
    bw_device device; /* BW_DEVICE_CPU or BW_DEVICE_CUDA */
    int32_t usable;
    uint64_t memory;   /* a card's, in bytes */
    char name[256];    /* empty where no card was found */
    char reason[1024]; /* why it is not usable */
} bw_device_info;

/* Device 0 is the CPU. Then comes each NVIDIA card, or one entry that says why none was found. Fails for a number
 * past the last, so a loop from 0 lists them all. A card is started and checked, which takes about a second. */
BW_API bw_status bw_get_device(size_t index, const bw_run_options* run, bw_device_info* info, bw_error* error);

/* ---- Models: what an engine plays --------------------------------------------------------------------- */

/* Nodes, meshes and clips, with glTF's meaning. A bake makes one; a host builds one to play or measure it.
 * A bake adds its targets' meshes and then, last, the problem's own. Without a rig or a start, node 0 is the root and
 * carries no vertex, node i is joint i, and each clip has a translation and then a rotation channel for each other
 * node. Scale channels follow those of a bone that scales, and detail keys' amounts come last. A chain's bones have
 * no translation channel, and its end node has none at all. */
typedef struct bw_model bw_model;

typedef struct bw_node {
    size_t struct_size;
    const char* name;
    int64_t parent;        /* -1 for none */
    double translation[3]; /* at rest, in the parent's space: scale, then rotation, then translation */
    double rotation[4];
    double scale[3];
} bw_node;

typedef struct bw_influence {
    uint32_t joint;
    float weight;
} bw_influence;

typedef struct bw_mesh {
    size_t struct_size;
    const char* name;
    size_t vertex_count;
    const float* positions;   /* 3 for each vertex */
    const float* normals;     /* the same, or NULL */
    const bw_faces* faces;    /* may be NULL on the way in */
    size_t influences;        /* slots for each vertex; 0 for a mesh that only follows joint 0 */
    const bw_influence* skin; /* vertex by vertex. A bake's are heaviest first, spare ones (0, 0), and sum to 1 */
    size_t joint_count;
    const uint32_t* joints;     /* the node of each */
    const float* inverse_binds; /* a matrix for each joint, from the mesh's space to its own; NULL for identities */
    size_t shape_count;         /* out only */
} bw_mesh;

/* A shape key, or morph target. On the way out it always lists its vertices, and only those that it changes. */
typedef struct bw_shape {
    size_t struct_size;
    const char* name;
    const float* offsets;        /* 3 for each of its vertices */
    const float* normal_offsets; /* the same, or NULL */
    double amount;               /* where no clip says otherwise */
    const uint32_t* vertices;    /* rising; NULL for all the mesh's */
    size_t vertex_count;         /* of those */
} bw_shape;

typedef struct bw_clip {
    size_t struct_size;
    const char* name;
    double duration;
    size_t channel_count;
} bw_clip;

typedef int32_t bw_property;
enum { BW_TRANSLATION = 0, BW_ROTATION = 1, BW_SCALE = 2, BW_AMOUNTS = 3 };

typedef int32_t bw_interpolation;
enum { BW_LINEAR = 0, BW_STEP = 1, BW_CUBIC = 2 };

/* The keys of one property, in the parent's space. A bake's rotation keys never flip sign. */
typedef struct bw_channel {
    size_t struct_size;
    size_t target; /* a node; for BW_AMOUNTS, a mesh */
    bw_property property;
    bw_interpolation interpolation;
    size_t key_count;
    const float* times;  /* not falling */
    size_t value_count;  /* numbers in all */
    const float* values; /* for each key 3, 4, or one for each shape. BW_CUBIC: in-tangent, value, out-tangent */
} bw_channel;

typedef struct bw_model_counts {
    size_t struct_size;
    size_t nodes;
    size_t meshes;
    size_t clips;
} bw_model_counts;

/* Nodes may come in any order. Add a mesh's shapes before any clip. A channel goes to the latest clip. */
BW_API bw_status bw_model_create(const bw_node* nodes, size_t count, bw_model** model, bw_error* error);
BW_API bw_status bw_model_add_mesh(bw_model* model, const bw_mesh* mesh, bw_error* error);
BW_API bw_status bw_model_add_shape(bw_model* model, size_t mesh, const bw_shape* shape, bw_error* error);
BW_API bw_status bw_model_add_clip(bw_model* model, const char* name, bw_error* error);
BW_API bw_status bw_model_add_channel(bw_model* model, const bw_channel* channel, bw_error* error);
BW_API void bw_model_destroy(bw_model* model);

BW_API bw_status bw_model_get_counts(const bw_model* model, bw_model_counts* counts, bw_error* error);
BW_API bw_status bw_model_get_node(const bw_model* model, size_t index, bw_node* node, bw_error* error);
BW_API bw_status bw_model_get_mesh(const bw_model* model, size_t index, bw_mesh* mesh, bw_error* error);
BW_API bw_status bw_model_get_shape(const bw_model* model, size_t mesh, size_t index, bw_shape* shape, bw_error* error);
BW_API bw_status bw_model_get_clip(const bw_model* model, size_t index, bw_clip* clip, bw_error* error);
BW_API bw_status bw_model_get_channel(const bw_model* model, size_t clip, size_t index, bw_channel* channel,
                                      bw_error* error);

/* A rotation channel as Euler angles, 3 for each key: about X, then Y, then Z. The curves have no jumps of
 * a turn or half a turn. */
BW_API bw_status bw_model_get_euler(const bw_model* model, size_t clip, size_t channel, double* angles,
                                    bw_error* error);

enum { BW_NO_CLIP = -1 }; /* in place of a clip: the rest pose */

/* A matrix for each node: into its parent's space, and into the world. Either output may be NULL. */
BW_API bw_status bw_model_pose(const bw_model* model, int64_t clip, double seconds, double* local, double* world,
                               bw_error* error);

/* 3 floats for each vertex, mesh after mesh, in the world. Normals are unit vectors, or zero where a mesh has
 * none. Either output may be NULL. */
BW_API bw_status bw_model_play(const bw_model* model, int64_t clip, double seconds, float* positions, float* normals,
                               bw_error* error);

/* ---- Characters ----------------------------------------------------------------------------------------- */

typedef struct bw_rig {
    size_t struct_size;
    const bw_model* model;
    const uint32_t* bones; /* the nodes that the mesh may follow; with none, those whose skin stays near it */
    size_t bone_count;
    const uint32_t* meshes; /* the character's body; with none, all its skinned meshes */
    size_t mesh_count;
    double up[3]; /* the direction against gravity, of any length; all zero for Y */
} bw_rig;

/* Add to Rig. A bake of this problem then gives the rig's whole model with the new nodes, the mesh and each
 * clip's new channels added last. Each clip of the problem goes with the rig's of that name; one with no name,
 * with the rig's in the same place. The mesh is bound in the rig's rest pose, so BW_REST_KEEP needs a rest pose
 * that was modelled there. If the rig has bones with the prefix's names, a number is added to the prefix. */
BW_API bw_status bw_problem_set_rig(bw_problem* problem, const bw_rig* rig, bw_error* error);

/* A tapered capsule that moves with a bone. It is given in the bind space of the body's skin, as its vertices are. */
typedef struct bw_collider {
    size_t struct_size;
    const char* bone; /* the node's name in a report; bw_problem_set_colliders ignores it */
    size_t node;
    double ends[6];  /* the centres of its two ends */
    double radii[2]; /* one for each end */
} bw_collider;

/* Up to 32 capsules that the driver keeps the garment outside of, in place of those that the bake would fit. With a
 * count of 0 it collides with nothing. Call this after bw_problem_set_rig, which clears them. */
BW_API bw_status bw_problem_set_colliders(bw_problem* problem, const bw_collider* colliders, size_t count,
                                          bw_error* error);

/* For a host that names new bones itself: `prefix`, or else the first of PREFIX2, PREFIX3 and so on, with which neither
 * PREFIX_Root nor any of `bones` numbered bones has a name that is taken, and which no chain has. Gives the number
 * to add, or 0 for none. */
BW_API bw_status bw_find_free_prefix(const char* prefix, size_t bones, const char* const* taken, size_t taken_count,
                                     size_t* number, bw_error* error);

typedef int32_t bw_keep;
enum {
    BW_KEEP_NOTHING = 0 /* refine both */,
    BW_KEEP_BONES = 1 /* solve weights */,
    BW_KEEP_WEIGHTS = 2 /* solve motion */
};

typedef struct bw_start {
    size_t struct_size;
    bw_keep keep;
    const bw_model* model;
    const uint32_t* meshes; /* those that are the problem's mesh; with none, the last of its size */
    size_t mesh_count;
    const uint32_t* bones; /* nodes that they may follow beside those with weights; with none, all their joints */
    size_t bone_count;
    const uint32_t* locked_bones; /* nodes that keep their motion. So do any that carry some other, unrelated mesh */
    size_t locked_bone_count;
    const uint32_t* locked_vertices; /* that keep their weights */
    size_t locked_vertex_count;
} bw_start;

/* A bake of this problem then goes on from the given bones, and from their weights and motion if the model has those.
 * It gives that model with new weights and keys, and with no new bones unless the options ask for them. The bind mesh
 * never moves; if the model has none like the problem's, that is added. Clips go together as on a rig, but one that the
 * model lacks is added to it: so BW_KEEP_WEIGHTS bakes a new clip onto an earlier result. New targets come last. Its
 * other meshes on the same bones are skinned again where they need it and may be, and are reported after the targets.
 */
BW_API bw_status bw_problem_set_start(bw_problem* problem, const bw_start* start, bw_error* error);

/* A better deformation than the skin's own, for a fit to aim at. */
typedef int32_t bw_deformer;
enum { BW_DEFORMER_NONE = 0, BW_DEFORMER_DELTA_MUSH = 1, BW_DEFORMER_DUAL_QUATERNION = 2 /* Preserve Volume */ };

typedef int32_t bw_smoothing; /* as Blender's Corrective Smooth has them */
enum { BW_SMOOTHING_SIMPLE = 0, BW_SMOOTHING_LENGTH_WEIGHT = 1 };

/* Whether the job chooses an option's number itself. */
typedef int32_t bw_auto;
enum {
    BW_AUTO_DEFAULT = 0, /* only Correctives do, if they have an engine and that number is at its default */
    BW_AUTO_ON = 1,
    BW_AUTO_OFF = 2
};

typedef struct bw_budget_options {
    size_t struct_size;
    uint32_t influences; /* as in bw_solve_options */
    bw_engine engine;
    const char* const* clips; /* the names of those to fit on; with none, all, or else a generated range of motion */
    size_t clip_count;
    const char* const* remove_bones; /* joints with any of these in their names, in any case, lose their weights */
    size_t remove_count;
    double fps;               /* at which the clips are played; 30 */
    const bw_problem* target; /* frames to fit in place of the character's own skin; paired as in bw_measure */
    double metres_per_unit;   /* for the report; 1 */
    uint32_t helper_bones;    /* the most keyed bones to add where they close the gap most, up to 256; 0 */
    bw_deformer deformer;     /* to fit in place of the character's own skin, if there is no target; BW_DEFORMER_NONE */
    uint32_t smoothing;       /* Delta Mush's iterations, 1 to 1000; 20 */
    bw_smoothing smoothing_type;
    bw_auto auto_smoothing; /* from the mesh's density and the limbs' thickness */
    int32_t reserved;
} bw_budget_options;

BW_API void bw_default_budget_options(bw_budget_options* options, size_t size);

/* ---- Correctives ---------------------------------------------------------------------------------------- */

typedef int32_t bw_skinning;
enum { BW_SKINNING_LINEAR = 0, BW_SKINNING_DUAL_QUATERNION = 1 /* Blender's Preserve Volume */ };

typedef int32_t bw_twist_axis;
enum { BW_TWIST_AXIS_AUTO = 0 /* along the bone, however it lies */, BW_TWIST_AXIS_Y = 1 };

typedef int32_t bw_amounts;
enum { BW_AMOUNTS_KEYED = 0 /* in every clip, for any player */, BW_AMOUNTS_DRIVEN = 1 /* left to a driver */ };

/* What the frames of a target are. The last two have a clip for each of the character's clips to fit on, paired as in
 * bw_measure, and the vertices of all its meshes or of some. */
typedef int32_t bw_target_kind;
enum {
    BW_TARGET_KIND_POSES = 0,  /* one for each pose of bw_list_poses */
    BW_TARGET_KIND_CLIPS = 1,  /* such as a flesh simulation, or a film rig's cache */
    BW_TARGET_KIND_SCULPTS = 2 /* each frame is a pose that an artist has sculpted, and gets keys at its own angles */
};

typedef struct bw_correct_options {
    size_t struct_size;
    const char* const* clips; /* as in bw_budget_options */
    size_t clip_count;
    const char* const* skip_joints; /* the whole names of bones that get no keys */
    size_t skip_count;
    double fps;              /* at which the clips are played; 30 */
    double metres_per_unit;  /* for the report and skip_below_mm; 1 */
    double sample_every_deg; /* between the keys of one axis, 5 to 90; 30 */
    double skip_below_mm;    /* a joint that has no larger gap, or whose keys move nothing further, gets none; 0.1 */
    uint32_t every;          /* fit on every Nth frame of each clip, and its last; 1 */
    uint32_t mixed_poses;    /* seeded poses with every joint bent, up to 100000; 300 */
    uint32_t max_keys;       /* keep the keys that help most, and refit them; 0 for all */
    uint32_t twist;          /* 0 for no keys on twist; 1 */
    bw_twist_axis twist_axis;
    bw_amounts amounts;
    bw_skinning skinning; /* how the host plays the character. bw_model_play is always linear */
    bw_deformer deformer; /* what the keys aim at; BW_DEFORMER_DELTA_MUSH */
    uint32_t smoothing;   /* Delta Mush's iterations, 1 to 1000; 20 */
    bw_smoothing smoothing_type;
    const bw_problem* target; /* in place of the deformer */
    bw_target_kind target_kind;
    /* The keys are solved for the skin as this engine stores it, and the result has those weights. */
    bw_engine engine;
    uint32_t influences;    /* the most bones per vertex; 0 for the engine's number, or with none the skin's own */
    bw_auto auto_smoothing; /* from the mesh's density and the limbs' thickness */
    bw_auto auto_max_keys;  /* stop where more keys gain little, and at 128 */
    int32_t reserved;
    /* No key moves these, and the correction fades out towards them. Vertices count mesh after mesh. */
    const uint32_t* skip_vertices;
    size_t skip_vertex_count;
    const char* const* skip_meshes; /* their whole names */
    size_t skip_mesh_count;
} bw_correct_options;

BW_API void bw_default_correct_options(bw_correct_options* options, size_t size);

/* The character with one clip, which has a key at each whole second from zero to its duration. These are the poses
 * that a target of the host's own must give, as world positions, mesh after mesh. Pass the same options then. */
BW_API bw_status bw_list_poses(const bw_model* character, const bw_correct_options* options, const bw_run_options* run,
                               bw_model** poses, bw_error* error);

/* Replaces posed positions with their Delta Mush: 3 floats for each of the character's vertices, in the world, mesh
 * after mesh and frame after frame. Skipped vertices stay. If it is cancelled, only the first frames are done. */
BW_API bw_status bw_delta_mush(const bw_model* character, const bw_correct_options* options, const bw_run_options* run,
                               float* positions, size_t frame_count, size_t vertex_count, bw_error* error);

/* ---- Drivers -------------------------------------------------------------------------------------------- */

/* A character's one table of how its own bones set the amounts of corrective keys, and move garments and helper bones.
 * docs/driver-table.md gives the arithmetic and the file. */
typedef struct bw_drivers bw_drivers;

typedef struct bw_drivers_info {
    size_t struct_size;
    size_t joints;
    size_t keys;
    const char* json;
    size_t garments;
    size_t helpers;
} bw_drivers_info;

typedef struct bw_driver_joint {
    size_t struct_size;
    const char* bone;
    const char* parent;
    size_t node;     /* in the corrected model */
    double rest[4];  /* its rotation in the bind pose, in the parent's space */
    double frame[4]; /* rotates Y to lie along the bone */
} bw_driver_joint;

typedef int32_t bw_axis;
enum { BW_AXIS_SWING_X = 0, BW_AXIS_TWIST = 1, BW_AXIS_SWING_Z = 2 };

typedef struct bw_driver_key {
    size_t struct_size;
    const char* shape; /* its name, on every mesh that it moves */
    uint32_t joint;
    bw_axis axis;
    double angles[4]; /* rising: it is off outside the outer two, and fully on between the inner */
} bw_driver_key;

/* A spring bone, with the names and the meaning of VRMC_springBone 1.0. */
typedef struct bw_spring_joint {
    double tail[3]; /* in its own space */
    double stiffness;
    double gravity_power;
    double gravity_direction[3];
    double drag_force;
    double hit_radius;
} bw_spring_joint;

/* A capsule that all of a garment's spring bones collide with. */
typedef struct bw_spring_collider {
    size_t input;   /* the bone that carries it, among the driver's */
    double ends[6]; /* in that bone's space */
    double radius;
} bw_spring_collider;

/* The driver of a garment, or of one helper bone. Bones are given by their names. */
typedef struct bw_bone_driver {
    size_t struct_size;
    const char* name;
    const char* const* inputs; /* the bones that it reads */
    size_t input_count;
    const char* const* outputs; /* and those that it moves */
    size_t output_count;
    const char* const* simulated; /* the clips in which a garment has solved keys, which are closer than the driver */
    size_t simulated_count;
    const char* const* detail_keys; /* the shapes whose amounts a garment's driver sets, on every mesh that has them */
    size_t detail_key_count;
    const size_t* input_nodes; /* the node of each, in the model that the table came from */
    const size_t* output_nodes;
    const bw_spring_joint* springs; /* one for each output, chain after chain; NULL if they are no spring bones */
    const bw_spring_collider* spring_colliders;
    size_t spring_collider_count;
} bw_bone_driver;

/* A copy of a model's table; fails if it has none. Each job keeps its character's table, and adds to it: bw_correct its
 * keys, a bake on a rig its garment, and a budget its helper bones. */
BW_API bw_status bw_model_get_drivers(const bw_model* model, bw_drivers** drivers, bw_error* error);

/* Gives a model a copy of the table, or with NULL takes its own away. The model must have the table's bones, and
 * those that the table moves must have the rest pose that they were fitted with. */
BW_API bw_status bw_model_set_drivers(bw_model* model, const bw_drivers* drivers, bw_error* error);

BW_API bw_status bw_drivers_from_json(const char* json, size_t bytes, bw_drivers** drivers, bw_error* error);
BW_API void bw_drivers_destroy(bw_drivers* drivers);

BW_API bw_status bw_drivers_get_info(const bw_drivers* drivers, bw_drivers_info* info, bw_error* error);
BW_API bw_status bw_drivers_get_joint(const bw_drivers* drivers, size_t index, bw_driver_joint* joint, bw_error* error);
BW_API bw_status bw_drivers_get_key(const bw_drivers* drivers, size_t index, bw_driver_key* key, bw_error* error);
BW_API bw_status bw_drivers_get_garment(const bw_drivers* drivers, size_t index, bw_bone_driver* garment,
                                        bw_error* error);
BW_API bw_status bw_drivers_get_helper(const bw_drivers* drivers, size_t index, bw_bone_driver* helper,
                                       bw_error* error);

/* An amount for each key, from 0 to 1: from a quaternion for each joint, in its parent's space; or at a moment of
 * any model with these bones. */
BW_API bw_status bw_drivers_evaluate(const bw_drivers* drivers, const double* rotations, float* amounts,
                                     bw_error* error);
BW_API bw_status bw_drivers_play(const bw_drivers* drivers, const bw_model* model, int64_t clip, double seconds,
                                 float* amounts, bw_error* error);

/* Runs all of a table's drivers on one character, and holds its garments' motion between steps. It copies what it
 * needs of the table and the model. */
typedef struct bw_player bw_player;

BW_API bw_status bw_player_create(const bw_drivers* drivers, const bw_model* model, bw_player** player,
                                  bw_error* error);
BW_API void bw_player_destroy(bw_player* player);

/* The next step drapes each garment anew, as the first does. */
BW_API bw_status bw_player_reset(bw_player* player, bw_error* error);

/* Advances by `seconds`, which may be 0. `local` has a matrix for each of the model's nodes, into its parent's space,
 * as bw_model_pose gives them. The driven bones' matrices are overwritten, and are not read. `placement` is a matrix
 * from the model into the world, or NULL for the identity. `amounts` gets one for each key, or may be NULL. */
BW_API bw_status bw_player_step(bw_player* player, double seconds, const double* placement, double* local,
                                float* amounts, bw_error* error);

/* After a step: an amount for each detail key of one of the table's garments, from -1 to 1. */
BW_API bw_status bw_player_get_detail(const bw_player* player, size_t garment, float* amounts, bw_error* error);

/* The character with the clips of `animations` in place of its own, and its helper bones, garments and amounts keyed in
 * them. docs/garments.md says when a clip keeps its solved keys. Nodes and meshes go together by name. Of the options
 * it takes `clips` and `fps`. It runs on the calling thread alone, with no memory limit: bw_drive_start takes run
 * options. */
BW_API bw_status bw_drive(const bw_model* corrected, const bw_drivers* drivers, const bw_model* animations,
                          const bw_correct_options* options, bw_model** model, bw_error* error);

/* ---- Options by name ------------------------------------------------------------------------------------ */

/* For a host that makes its flags, keywords or panels from the library's table of options. A program that fills the
 * structs above needs none of this: every job checks them against the same table. */
typedef int32_t bw_tool;
enum {
    BW_TOOL_BAKE = 0,
    BW_TOOL_BUDGET = 1,
    BW_TOOL_CORRECT = 2,
    BW_TOOL_RUN = 3 /* bw_run_options alone, which each of the others has too */
};

typedef int32_t bw_option_type;
enum {
    BW_OPTION_INTEGER = 0,
    BW_OPTION_NUMBER = 1,
    BW_OPTION_SWITCH = 2, /* 0 or 1 */
    BW_OPTION_CHOICE = 3, /* set by its word; `default_number` is its place in `choices` */
    BW_OPTION_TEXT = 4,
    BW_OPTION_NAMES = 5
};

typedef struct bw_option {
    size_t struct_size;
    const char* name; /* such as "max_gap_mm". This and all else here lasts as long as the library */
    bw_tool tool;     /* BW_TOOL_RUN for one that every job has */
    bw_option_type type;
    /* Nonzero if it is no field of a struct, but says what the problem has, such as a rig. Setting it only lets
     * bw_options_check find conflicts before any file is read; a job looks at the problem itself. */
    int32_t is_input;
    int32_t reserved;
    const char* help;    /* a sentence without its full stop */
    const char* section; /* a heading to list it under */
    const char* unit;    /* "mm", "seconds", "degrees", "bytes" or "" */
    double least;        /* the range of a number. Its default is allowed too, even if it lies outside */
    double most;
    double default_number;
    const char* default_text; /* of BW_OPTION_TEXT */
    const char* default_help; /* the default as a user should read it: "1", "off" or "the engine's, or 4" */
    const char* const* choices;
    size_t choice_count;
    size_t can_be_auto; /* nonzero for an integer that may also be set to the text "auto" */
} bw_option;

/* Fails for a number past the tool's last option, so a loop from 0 lists them all. */
BW_API bw_status bw_get_option(bw_tool tool, size_t index, bw_option* option, bw_error* error);

/* A tool's option structs, at their defaults, and the text that they point to. */
typedef struct bw_options bw_options;

BW_API bw_status bw_options_create(bw_tool tool, bw_options** options, bw_error* error);
BW_API void bw_options_destroy(bw_options* options);

/* Each refuses a name that the tool lacks, another type's option, and a value that is out of range. The first is for
 * integers, numbers and switches, and the second for choices, text and "auto". A number turns "auto" off. */
BW_API bw_status bw_options_set_number(bw_options* options, const char* name, double value, bw_error* error);
BW_API bw_status bw_options_set_text(bw_options* options, const char* name, const char* value, bw_error* error);
BW_API bw_status bw_options_set_names(bw_options* options, const char* name, const char* const* values, size_t count,
                                      bw_error* error);

/* Refuses options that contradict each other, naming both. It is a little stricter than a job: it also refuses a few
 * pairs of which the job only ignores one, such as smoothing with a deformer that does not smooth. */
BW_API bw_status bw_options_check(const bw_options* options, bw_error* error);

/* Those of other tools are NULL. Set callbacks and `target` in them directly. */
typedef struct bw_option_structs {
    size_t struct_size;
    bw_solve_options* solve;
    bw_key_options* keys;
    bw_budget_options* budget;
    bw_correct_options* correct;
    bw_run_options* run;
} bw_option_structs;

BW_API bw_status bw_options_get_structs(bw_options* options, bw_option_structs* structs, bw_error* error);

/* ---- Reports: how close it came ------------------------------------------------------------------------ */

/* The model as it plays, after rounding and between its keys, on every frame of the problem.
 * docs/report.md defines the figures. */
typedef struct bw_report bw_report;

typedef struct bw_gaps {
    size_t struct_size;
    double worst_mm;
    double typical_mm;
    double rms_mm;
    size_t worst_clip;
    size_t worst_frame; /* within that clip */
    size_t worst_vertex;
    size_t frame_count; /* of all clips, one after another */
    const float* frame_worst_mm;
    const float* frame_typical_mm;
    size_t vertex_count;
    const float* vertex_worst_mm;
} bw_gaps;

typedef struct bw_figures {
    size_t struct_size;
    double facet_deg;   /* these three are NaN but after a bake or a measure */
    double shading_deg; /* and this for a model without normals */
    double rest_stretch;
    double bounds_min[3]; /* over all frames, for an engine's culling */
    double bounds_max[3];
    uint32_t bones;       /* that carry a vertex; of a bake on a rig, the new ones */
    uint32_t influences;  /* the most on one vertex */
    double solve_seconds; /* without pulling frames, starting a GPU or measuring; 0 after bw_measure */
    const char* notes;    /* sentences for the user, each ending in a newline */
    size_t joints;        /* this and the rest are of Correctives: the bones that bend skin */
    size_t keys;
    size_t frames_worse;   /* whose worst gap is larger than plain skinning's */
    size_t moved_vertices; /* that a key moves */
    size_t note_count;     /* for bw_report_get_note */
    size_t smoothing;      /* the iterations of Delta Mush, also after a budget; 0 if the job had none */
    size_t key_steps;      /* for bw_report_get_key_step; 0 unless bw_report_get_key_cost has figures */
} bw_figures;

/* What corrective keys add to a game. */
typedef struct bw_key_cost {
    size_t struct_size;
    uint64_t shape_bytes;     /* in a glTF file, with any weights that the engine's limits changed */
    uint64_t animation_bytes; /* and their amounts there, in every clip */
    uint64_t memory_bytes;    /* the shapes as the engine holds them */
    double mean_active;       /* how many keys are on at once, over the fitted frames */
    size_t most_active;
} bw_key_cost;

/* A point of the curve of gap against keys. */
typedef struct bw_key_step {
    size_t struct_size;
    size_t keys;
    double typical_mm;
    double rms_mm;
    size_t measured; /* 0 if it was estimated on a sample of the frames and vertices */
} bw_key_step;

/* Of the options that a bake may have had; zero for one that it had not. */
typedef struct bw_bake_figures {
    size_t struct_size;
    size_t growth_steps;
    uint32_t max_gap_met; /* a loop's blend aside */
    uint32_t looped;
    size_t targets;
    size_t shapes;
    size_t keys; /* that a tolerance left, over the bake's channels */
    size_t keys_before;
    double pinned_mm;    /* the worst gap of a pinned vertex; NaN with none */
    size_t garments;     /* 1 if it fitted a driver: see bw_report_get_garment */
    double loop_cost_mm; /* what the loops add to the worst gap */
    size_t detail_keys;
    size_t detail_keys_would_help; /* 1 if it has none, and its shading angle is large */
    /* What the bake adds to a game, as glTF stores it: its meshes, the detail keys' part of those, and its channels. */
    uint64_t mesh_bytes;
    uint64_t detail_bytes;
    uint64_t animation_bytes;
    size_t clips;  /* for bw_report_get_clip */
    size_t chains; /* for bw_report_get_chain */
} bw_bake_figures;

/* A chain that a bake made. Each bone points along its Y axis at the next, and the last at the end node. */
typedef struct bw_chain {
    size_t struct_size;
    const char* name;
    size_t first_node; /* its bones are the nodes from this one on */
    size_t bone_count;
    size_t end_node; /* it carries no vertex */
} bw_chain;

/* The frames of one of the problem's clips that a report is of. */
typedef struct bw_report_clip {
    size_t struct_size;
    const char* name;
    size_t first_frame; /* the source's own number: where the clip starts, or where a loop was found */
    size_t frame_count;
    size_t looped;
} bw_report_clip;

/* How far to trust a garment's driver. */
typedef struct bw_garment_figures {
    size_t struct_size;
    const char* anchor;     /* the bone in whose space it works */
    double expected_rms_mm; /* in clips that were not simulated; NaN if that could not be estimated */
    double inside_pct;      /* of its vertices, in those clips; if there are none, in the simulated ones */
    double fit_seconds;
    size_t simulated_clips;
    size_t other_clips;
    size_t colliders;
    size_t colliders_given; /* 0 if they were fitted */
    size_t springs;         /* 1 if the driver is spring bones */
} bw_garment_figures;

typedef struct bw_simulated_clip {
    size_t struct_size;
    const char* name;
    double driven_rms_mm;   /* with the driver in place of its solved keys */
    double left_out_rms_mm; /* with a driver that was fitted without it; NaN if there was none */
} bw_simulated_clip;

typedef struct bw_other_clip {
    size_t struct_size;
    const char* name;
    double novelty; /* 0 if it is like a simulated clip, and above 1 if it is far from them all */
    double inside_pct;
    double stretch; /* of an edge over its longest in the simulations, at the 99.9th percentile */
    uint32_t loops;
    uint32_t simulate_next; /* its place among the clips to simulate next, from 1; 0 if it is not one of them */
} bw_other_clip;

typedef struct bw_growth_step {
    size_t struct_size;
    double worst_mm;
    uint32_t bones;
    uint32_t measured; /* 0 if it was estimated on a sample of the vertices */
} bw_growth_step;

typedef struct bw_joint {
    size_t struct_size;
    const char* name;
    size_t node;
    double gap_mm; /* plain skinning's largest, with it alone bent as far as its keys go */
    size_t keys;
} bw_joint;

BW_API bw_status bw_report_get_gaps(const bw_report* report, bw_gaps* gaps, bw_error* error);
/* The same for the quick method after a bake, Limit Total + Normalize after a budget, and plain skinning after
 * Correctives. */
BW_API bw_status bw_report_get_baseline(const bw_report* report, bw_gaps* gaps, bw_error* error);
/* Both, over only the vertices that a key moves. Fails if there are none. */
BW_API bw_status bw_report_get_moved(const bw_report* report, bw_gaps* gaps, bw_gaps* baseline, bw_error* error);
/* The largest gap comes first. */
BW_API bw_status bw_report_get_joint(const bw_report* report, size_t index, bw_joint* joint, bw_error* error);
BW_API bw_status bw_report_get_key_cost(const bw_report* report, bw_key_cost* cost, bw_error* error);
/* The fewest keys come first. */
BW_API bw_status bw_report_get_key_step(const bw_report* report, size_t index, bw_key_step* step, bw_error* error);
BW_API bw_status bw_report_get_figures(const bw_report* report, bw_figures* figures, bw_error* error);
BW_API bw_status bw_report_get_bake(const bw_report* report, bw_bake_figures* figures, bw_error* error);
BW_API bw_status bw_report_get_clip(const bw_report* report, size_t index, bw_report_clip* clip, bw_error* error);
BW_API bw_status bw_report_get_chain(const bw_report* report, size_t index, bw_chain* chain, bw_error* error);
BW_API bw_status bw_report_get_garment(const bw_report* report, bw_garment_figures* figures, bw_error* error);
BW_API bw_status bw_report_get_simulated_clip(const bw_report* report, size_t index, bw_simulated_clip* clip,
                                              bw_error* error);
/* The most novel comes first. */
BW_API bw_status bw_report_get_other_clip(const bw_report* report, size_t index, bw_other_clip* clip, bw_error* error);
BW_API bw_status bw_report_get_collider(const bw_report* report, size_t index, bw_collider* collider, bw_error* error);
/* The curve of the worst gap against the bones, the fewest first. */
BW_API bw_status bw_report_get_growth(const bw_report* report, size_t index, bw_growth_step* step, bw_error* error);
/* Against the target as the problem's surface carries it. */
BW_API bw_status bw_report_get_target(const bw_report* report, size_t index, bw_gaps* gaps, bw_error* error);
/* Without the loops' cost: the gaps from the source as it was solved, with its own loops closed. */
BW_API bw_status bw_report_get_unlooped(const bw_report* report, bw_gaps* gaps, bw_error* error);
/* After a budget that added helper bones: with their drivers in place of their solved keys. */
BW_API bw_status bw_report_get_driven(const bw_report* report, bw_gaps* gaps, bw_error* error);
/* On 200 seeded mixes of 3 to 8 shapes, each of which counts as a frame. */
BW_API bw_status bw_report_get_mixes(const bw_report* report, bw_gaps* gaps, bw_error* error);
/* One of bw_figures' `notes`, with its code and arguments. */
BW_API bw_status bw_report_get_note(const bw_report* report, size_t index, bw_message* note, bw_error* error);

/* How many frames' worst gaps are larger than their baseline's by more than rounding, as bw_figures counts them. */
BW_API bw_status bw_count_worse_frames(const float* worst_mm, const float* baseline_worst_mm, size_t frame_count,
                                       size_t* count, bw_error* error);

BW_API bw_status bw_report_get_json(const bw_report* report, const char** json, bw_error* error);
BW_API void bw_report_destroy(bw_report* report);

typedef int32_t bw_up;
enum { BW_UP_Y = 0, BW_UP_Z = 1 };

typedef struct bw_page_options {
    size_t struct_size;
    bw_up up;          /* the axis that is drawn upwards; BW_UP_Y */
    const char* title; /* NULL for the tool's name */
    const char* json;  /* the report's own with the host's changes, to show in its place; NULL for none */
} bw_page_options;

BW_API void bw_default_page_options(bw_page_options* options, size_t size);

/* Called on the caller's thread with each piece in turn. Returns nonzero, or 0 to make the call fail. */
typedef int32_t (*bw_write_callback)(void* user, const void* bytes, size_t count);

/* The report as one HTML page that needs no other file and no network. If the job had `preview_bytes`, it plays the
 * source, the result and their gap. Keeping that goes through pulled frames again, and for a moment takes about 12
 * times as much memory and 100 bytes a vertex, which `max_memory` does not count. */
BW_API bw_status bw_report_write_html(const bw_report* report, const bw_page_options* options, bw_write_callback write,
                                      void* user, bw_error* error);

/* ---- Jobs ---------------------------------------------------------------------------------------------- */

typedef struct bw_problem_size {
    size_t struct_size;
    uint64_t vertices;
    uint64_t corners;
    uint64_t frames;        /* of all clips */
    uint64_t pulled_frames; /* those among them that are pulled or converted */
} bw_problem_size;

/* The most memory that a bake of this size will take, before any data exists. Over the limit it still sets
 * `bytes`, and returns BW_OVER_MEMORY_LIMIT. Every job makes this check itself before it starts. */
BW_API bw_status bw_estimate_bake(const bw_problem_size* size, const bw_solve_options* solve,
                                  const bw_key_options* keys, const bw_run_options* run, uint64_t* bytes,
                                  bw_error* error);

/* Motion to Bones, on the calling thread. Vertex i of the problem is vertex i of the model. With `report`
 * NULL nothing is measured. */
BW_API bw_status bw_bake(const bw_problem* problem, const bw_solve_options* solve, const bw_key_options* keys,
                         const bw_run_options* run, bw_model** model, bw_report** report, bw_error* error);

/* Engine Budget: the character with new weights on each of its skinned meshes, and all else as it was. Helper
 * bones are its last nodes, the last joints of each skin that has their parent, and each clip's last channels: a
 * translation and a rotation for each. In a clip that a target lacks, they follow the character's own skin. Each
 * also gets a driver in the model's table. */
BW_API bw_status bw_budget(const bw_model* character, const bw_budget_options* budget, const bw_run_options* run,
                           bw_model** model, bw_report** report, bw_error* error);

/* Correctives: the character with the keys as the last shapes of each mesh that they move. */
BW_API bw_status bw_correct(const bw_model* character, const bw_correct_options* options, const bw_run_options* run,
                            bw_model** model, bw_report** report, bw_error* error);

/* Only the first step of that: the report has the joints, and plain skinning's gaps. */
BW_API bw_status bw_find_joints(const bw_model* character, const bw_correct_options* options, const bw_run_options* run,
                                bw_report** report, bw_error* error);

/* Compares a model with a problem. It takes the last mesh, or run of meshes, with the problem's
 * vertex count, unless another mesh of that size lies clearly nearer. Each clip of the problem goes with the model's of
 * that name; one with no name, with the model's in the same place. */
BW_API bw_status bw_measure(const bw_problem* problem, const bw_model* model, const bw_run_options* run,
                            bw_report** report, bw_error* error);

/* The gaps between two problems with as many vertices, clips and frames: for a result as the host itself plays it. */
BW_API bw_status bw_compare(const bw_problem* source, const bw_problem* played, const bw_run_options* run,
                            bw_report** report, bw_error* error);

/* A job on a thread of its own, for a host that must keep its window alive. */
typedef struct bw_job bw_job;

typedef struct bw_job_state {
    size_t struct_size;
    const char* stage; /* it lasts as long as the library */
    double done;       /* 0 to 1 */
    int64_t ended;     /* nonzero once bw_job_finish would not wait */
} bw_job_state;

/* Starts one of the calls above. A problem or a driver table may then be changed or destroyed; a model must stay
 * as it is until the job has ended. */
BW_API bw_status bw_bake_start(const bw_problem* problem, const bw_solve_options* solve, const bw_key_options* keys,
                               const bw_run_options* run, bw_job** job, bw_error* error);
BW_API bw_status bw_budget_start(const bw_model* character, const bw_budget_options* budget, const bw_run_options* run,
                                 bw_job** job, bw_error* error);
BW_API bw_status bw_correct_start(const bw_model* character, const bw_correct_options* options,
                                  const bw_run_options* run, bw_job** job, bw_error* error);
BW_API bw_status bw_find_joints_start(const bw_model* character, const bw_correct_options* options,
                                      const bw_run_options* run, bw_job** job, bw_error* error);
BW_API bw_status bw_drive_start(const bw_model* corrected, const bw_drivers* drivers, const bw_model* animations,
                                const bw_correct_options* options, const bw_run_options* run, bw_job** job,
                                bw_error* error); /* it has no report */
BW_API bw_status bw_compare_start(const bw_problem* source, const bw_problem* played, const bw_run_options* run,
                                  bw_job** job, bw_error* error);
BW_API bw_status bw_measure_start(const bw_problem* problem, const bw_model* model, const bw_run_options* run,
                                  bw_job** job, bw_error* error);

/* Waits up to `seconds`, which may be 0, for the job to end. Any thread may poll or cancel. */
BW_API bw_status bw_job_poll(bw_job* job, double seconds, bw_job_state* state, bw_error* error);
BW_API bw_status bw_job_cancel(bw_job* job, bw_error* error);

/* Waits for the job, and returns its status. Each result is handed over once; either output may be NULL. */
BW_API bw_status bw_job_finish(bw_job* job, bw_model** model, bw_report** report, bw_error* error);

/* Cancels the job if it is running, and waits for its thread. */
BW_API void bw_job_destroy(bw_job* job);

#ifdef __cplusplus
}
#endif

#endif
