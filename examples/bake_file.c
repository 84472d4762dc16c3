/* bake_file SOURCE OUTPUT: bakes any file that the program reads, and saves it with its UVs and materials. */
#include <stdio.h>

#include <bonewright/files.h>

static void print_note(void* user, const char* note) {
    (void)user;
    fprintf(stderr, "%s\n", note);
}

static bw_status bake(const char* input, const char* output, bw_file_error* error) {
    const bw_file_options files = {.struct_size = sizeof files, .note = print_note};
    bw_source_info info = {.struct_size = sizeof info};
    bw_source* source = NULL;
    bw_model* model = NULL;
    bw_character* character = NULL;

    bw_status status = bw_source_open(&input, 1, NULL, &files, &source, error);
    if (status == BW_OK) status = bw_source_get_info(source, &info, error);
    if (status == BW_OK) {
        bw_error refused;
        status = bw_bake(info.problem, NULL, NULL, NULL, &model, NULL, &refused);
        /* If a frame could not be read, its reader's message says more than the job's. */
        if (status != BW_OK && bw_source_check_frames(source, error) == BW_OK)
            snprintf(error->message, sizeof error->message, "%s", refused.message);
    }
    if (status == BW_OK) {
        const bw_bake_inputs inputs = {.struct_size = sizeof inputs, .source = source};
        status = bw_character_after_bake(model, &inputs, &character, error);
    }
    if (status == BW_OK) status = bw_character_save(character, output, NULL, &files, error);

    bw_character_destroy(character);
    bw_model_destroy(model);
    bw_source_destroy(source);
    return status;
}

int main(int count, char** words) {
    bw_file_error error = {.message = "usage: bake_file SOURCE OUTPUT"};
    if (count == 3 && bake(words[1], words[2], &error) == BW_OK) return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
