/* A C program as it was written for release 0.1.0. It uses all three tools on a strip, and checks what they give. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bonewright.h"

enum { COLUMNS = 21, VERTICES = 2 * COLUMNS, QUADS = COLUMNS - 1, FRAMES = 11, FPS = 10 };

static bw_error error;

static void check(int holds, const char* what, int line) {
    if (holds) return;
    fprintf(stderr, "program.c:%d: failed: %s\nThe last error was: %s\n", line, what, error.message);
    exit(EXIT_FAILURE);
}
#define CHECK(condition) check(condition, #condition, __LINE__)
#define CALL(function, ...) CHECK(function(__VA_ARGS__, &error) == BW_OK)

static float rest[VERTICES][3], frames[FRAMES][VERTICES][3];
static uint32_t corners[QUADS][4], starts[QUADS];
static const bw_faces faces = {corners[0], (size_t)4 * QUADS, starts, QUADS};

/* An arm of one metre along Y. Its elbow bends by a right angle in a second, and a third bone stays with the forearm.
 */
static bw_model* make_arm(void) {
    bw_influence skin[VERTICES][3];
    for (uint32_t vertex = 0; vertex < VERTICES; ++vertex) {
        const uint32_t column = vertex / 2;
        const float along = (float)column / QUADS, lower = fminf(1, fmaxf(0, 2.5F * along - 0.75F));
        rest[vertex][0] = vertex % 2 == 0 ? 0.0F : 0.1F;
        rest[vertex][1] = along;
        skin[vertex][0] = (bw_influence){0, 1 - lower};
        skin[vertex][1] = (bw_influence){1, lower / 2};
        skin[vertex][2] = (bw_influence){2, lower / 2};
    }
    for (uint32_t quad = 0; quad < QUADS; ++quad) {
        const uint32_t around[4] = {2 * quad, 2 * quad + 1, 2 * quad + 3, 2 * quad + 2};
        memcpy(corners[quad], around, sizeof around);
        starts[quad] = 4 * quad;
    }

    const bw_node nodes[3] = {{sizeof(bw_node), "Shoulder", -1, {0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}},
                              {sizeof(bw_node), "Elbow", 0, {0, 0.5, 0}, {0, 0, 0, 1}, {1, 1, 1}},
                              {sizeof(bw_node), "Forearm", 1, {0, 0.25, 0}, {0, 0, 0, 1}, {1, 1, 1}}};
    const uint32_t joints[3] = {0, 1, 2};
    const float binds[3][12] = {{1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0},
                                {1, 0, 0, 0, 1, 0, 0, 0, 1, 0, -0.5F, 0},
                                {1, 0, 0, 0, 1, 0, 0, 0, 1, 0, -0.75F, 0}};
    const bw_mesh mesh = {sizeof mesh, "Arm", VERTICES, rest[0], NULL, &faces, 3, skin[0], 3, joints, binds[0], 0};
    const float times[2] = {0, 1}, rotations[8] = {0, 0, 0, 1, 0.70710678F, 0, 0, 0.70710678F};
    const bw_channel bend = {sizeof bend, 1, BW_ROTATION, BW_LINEAR, 2, times, 8, rotations};

    bw_model* arm = NULL;
    CALL(bw_model_create, nodes, 3, &arm);
    CALL(bw_model_add_mesh, arm, &mesh);
    CALL(bw_model_add_clip, arm, "Bend");
    CALL(bw_model_add_channel, arm, &bend);
    return arm;
}

static bw_problem* record(const bw_model* arm) {
    bw_problem* problem = NULL;
    CALL(bw_problem_create, VERTICES, &faces, &problem);
    CALL(bw_problem_add_clip, problem, "Bend", FPS);
    for (int frame = 0; frame < FRAMES; ++frame) {
        const bw_vectors positions = {frames[frame], VERTICES, 0, BW_FLOAT};
        CALL(bw_model_play, arm, 0, (double)frame / FPS, frames[frame][0], NULL);
        CALL(bw_problem_push_frame, problem, &positions);
    }
    const float* tip = frames[FRAMES - 1][VERTICES - 2];
    CHECK(fabsf(tip[1] - 0.5F) < 1e-5F && fabsf(tip[2] - 0.5F) < 1e-5F);
    return problem;
}

/* From the recorded frames, without the library's report. */
static double worst_mm(const bw_model* model) {
    double worst = 0;
    for (int frame = 0; frame < FRAMES; ++frame) {
        float played[VERTICES][3];
        CALL(bw_model_play, model, 0, (double)frame / FPS, played[0], NULL);
        for (int vertex = 0; vertex < VERTICES; ++vertex) {
            const float *a = played[vertex], *b = frames[frame][vertex];
            worst = fmax(worst, 1000.0 * hypotf(hypotf(a[0] - b[0], a[1] - b[1]), a[2] - b[2]));
        }
    }
    return worst;
}

static int32_t keep_progress(void* user, const char* stage, double done) {
    *(double*)user = done;
    return stage != NULL;
}

static void bake(const bw_problem* problem) {
    bw_solve_options solve;
    bw_key_options keys;
    bw_run_options run;
    bw_default_solve_options(&solve, sizeof solve);
    bw_default_key_options(&keys, sizeof keys);
    bw_default_run_options(&run, sizeof run);
    double done = 0;
    solve.bones = 2;
    solve.engine = BW_ENGINE_UNITY;
    keys.prefix = "Strip";
    run.device = BW_DEVICE_CPU;
    run.progress = keep_progress;
    run.progress_user = &done;

    bw_model* model = NULL;
    bw_report* report = NULL;
    bw_gaps gaps = {.struct_size = sizeof gaps};
    bw_figures figures = {.struct_size = sizeof figures};
    bw_node node = {.struct_size = sizeof node};
    const char* json = NULL;
    CALL(bw_bake, problem, &solve, &keys, &run, &model, &report);
    CALL(bw_report_get_gaps, report, &gaps);
    CALL(bw_report_get_figures, report, &figures);
    CALL(bw_report_get_json, report, &json);
    CALL(bw_model_get_node, model, 1, &node);
    CHECK(done > 0.5 && figures.bones == 2 && gaps.frame_count == FRAMES && gaps.vertex_count == VERTICES);
    CHECK(gaps.worst_mm < 5 && fabs(gaps.worst_mm - worst_mm(model)) < 0.01);
    CHECK(strcmp(node.name, "Strip_001") == 0 && node.parent == 0);
    CHECK(strstr(json, "bonewright-report") != NULL);
    bw_report_destroy(report);
    bw_model_destroy(model);

    solve.influences = 99;
    CHECK(bw_bake(problem, &solve, NULL, NULL, &model, NULL, &error) == BW_BAD_INPUT);
    CHECK(strstr(error.message, "99") != NULL);
}

static void budget(const bw_model* arm) {
    bw_budget_options options;
    bw_default_budget_options(&options, sizeof options);
    options.influences = 2;

    bw_job* job = NULL;
    bw_model* model = NULL;
    bw_report* report = NULL;
    bw_job_state state = {.struct_size = sizeof state};
    bw_gaps baseline = {.struct_size = sizeof baseline};
    bw_figures figures = {.struct_size = sizeof figures};
    CALL(bw_budget_start, arm, &options, NULL, &job);
    while (state.ended == 0) CALL(bw_job_poll, job, 1, &state);
    CALL(bw_job_finish, job, &model, &report);
    CALL(bw_report_get_baseline, report, &baseline);
    CALL(bw_report_get_figures, report, &figures);
    CHECK(figures.influences == 2 && fabs(baseline.worst_mm - 35.36) < 0.01 && worst_mm(model) < 32);
    bw_job_destroy(job);
    bw_report_destroy(report);
    bw_model_destroy(model);
}

static void correct(const bw_model* arm) {
    bw_correct_options options;
    bw_default_correct_options(&options, sizeof options);
    options.deformer = BW_DEFORMER_DUAL_QUATERNION;
    options.mixed_poses = 20;

    bw_model* model = NULL;
    bw_report* report = NULL;
    bw_drivers *drivers = NULL, *read = NULL;
    bw_gaps gaps = {.struct_size = sizeof gaps}, baseline = {.struct_size = sizeof baseline};
    bw_drivers_info info = {.struct_size = sizeof info};
    CALL(bw_correct, arm, &options, NULL, &model, &report);
    CALL(bw_report_get_gaps, report, &gaps);
    CALL(bw_report_get_baseline, report, &baseline);
    CHECK(gaps.worst_mm < baseline.worst_mm / 4);

    CALL(bw_model_get_drivers, model, &drivers);
    CALL(bw_drivers_get_info, drivers, &info);
    CALL(bw_drivers_from_json, info.json, strlen(info.json), &read);
    float amounts[64];
    CHECK(info.joints == 1 && info.keys <= 64);
    CALL(bw_drivers_play, read, arm, 0, 1, amounts);
    size_t keys_on = 0;
    for (size_t index = 0; index < info.keys; ++index) {
        bw_driver_key key = {.struct_size = sizeof key};
        CALL(bw_drivers_get_key, read, index, &key);
        if (amounts[index] < 0.99F) continue;
        CHECK(key.axis == BW_AXIS_SWING_X && strcmp(key.shape, "BW_Elbow_swing_x_p90") == 0);
        ++keys_on;
    }
    CHECK(keys_on == 1);
    bw_drivers_destroy(read);
    bw_drivers_destroy(drivers);
    bw_report_destroy(report);
    bw_model_destroy(model);
}

int main(void) {
    bw_model* arm = make_arm();
    bw_problem* problem = record(arm);
    bake(problem);
    budget(arm);
    correct(arm);
    bw_problem_destroy(problem);
    bw_model_destroy(arm);
    return EXIT_SUCCESS;
}
