/* The boundary between the library and the CUDA module: one table of C functions.
 *
 * The module owns all that needs NVIDIA's toolkit: memory, the kernels, CUB, cuBLAS and cuSOLVER. The library
 * decides what to run. This is no public interface: both sides must come from the same release.
 *
 * A function returns zero, or else writes why it failed. A session's calls take effect in order, and only `wait`
 * waits for them. One thread at a time may use a session, and finds its own CUDA context as it left it.
 */
#ifndef BONEWRIGHT_CUDA_TABLE_H
#define BONEWRIGHT_CUDA_TABLE_H

#include <stddef.h>
#include <stdint.h>

/* Rises with any change here or in the tasks. */
enum { BW_CUDA_TABLE_VERSION = 4 };

typedef struct bw_cuda_session bw_cuda_session;

typedef struct bw_cuda_failure {
    char reason[1024];
} bw_cuda_failure;

typedef struct bw_cuda_card {
    char name[256];
    uint64_t memory;
} bw_cuda_card;

/* What a new session has to work with. */
typedef struct bw_cuda_room {
    uint64_t free_bytes; /* on the card */
    char* staging;       /* pinned memory on the host, through which every copy goes */
    size_t staging_bytes;
} bw_cuda_room;

/* Numbers to sort, without their repeats. The two arrays are equally long, and both are overwritten. */
typedef struct bw_cuda_keys {
    uint64_t* keys;
    uint64_t* spare;
    uint32_t* distinct; /* out, on the device: how many are left */
    int32_t count;
    int32_t bits; /* the higher ones are zero */
} bw_cuda_keys;

/* c = a b, or c += a b. Matrices are stored column by column; only b has room between its columns. */
typedef struct bw_cuda_product {
    const float* a; /* rows x depth */
    const float* b; /* depth x columns */
    float* c;
    int32_t rows, columns, depth;
    int32_t b_stride;
    int32_t add;
} bw_cuda_product;

/* Symmetric systems of one size, each given by its lower triangle. The lists are on the device too. */
typedef struct bw_cuda_systems {
    float** matrices;  /* overwritten */
    float** vectors;   /* replaced by the solutions */
    int32_t* failures; /* nonzero for each that is not positive definite; then one more, for all of them */
    int32_t size, count;
} bw_cuda_systems;

typedef struct bw_cuda_table {
    uint32_t version; /* these two stay first in every version */
    const char* release;

    int (*count_cards)(int32_t* count, bw_cuda_failure*); /* fails rather than count none */
    int (*describe)(int32_t card, bw_cuda_card* facts, bw_cuda_failure*);
    int (*open)(int32_t card, bw_cuda_session** session, bw_cuda_room* room, bw_cuda_failure*);
    void (*close)(bw_cuda_session*);

    int (*allocate)(bw_cuda_session*, size_t bytes, void** memory, bw_cuda_failure*);
    int (*release_memory)(bw_cuda_session*, void* memory, bw_cuda_failure*);
    int (*zero)(bw_cuda_session*, void* memory, size_t bytes, bw_cuda_failure*);
    int (*upload)(bw_cuda_session*, void* to, const void* from, size_t bytes, bw_cuda_failure*);
    int (*download)(bw_cuda_session*, void* to, const void* from, size_t bytes, bw_cuda_failure*);
    int (*wait)(bw_cuda_session*, bw_cuda_failure*);

    /* `kernel` is the place of the task's type in `Tasks`, whose comments say what `count` counts. */
    int (*launch)(bw_cuda_session*, uint32_t kernel, const void* task, size_t bytes, size_t count, bw_cuda_failure*);
    int (*sort)(bw_cuda_session*, const bw_cuda_keys*, uint64_t** result, bw_cuda_failure*); /* in one of the two */
    int (*multiply)(bw_cuda_session*, const bw_cuda_product*, bw_cuda_failure*);
    int (*solve)(bw_cuda_session*, const bw_cuda_systems*, bw_cuda_failure*);
} bw_cuda_table;

/* The type of the module's one export, `bw_cuda_get_table`. */
typedef const bw_cuda_table* (*bw_cuda_entry)(void);

#endif
