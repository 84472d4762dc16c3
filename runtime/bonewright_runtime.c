/* SPDX-License-Identifier: MIT */
#include "bonewright_runtime.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#if defined(_MSC_VER) || defined(__cplusplus)
#define BWR_RESTRICT __restrict
#else
#define BWR_RESTRICT restrict
#endif

static double bwr_clamp(double value, double least, double most) {
    return value < least ? least : value > most ? most : value;
}

/* Rotations */

bwr_quaternion bwr_multiply(bwr_quaternion a, bwr_quaternion b) {
    const bwr_quaternion product = {
        b.x * a.w + a.x * b.w + (a.y * b.z - a.z * b.y), b.y * a.w + a.y * b.w + (a.z * b.x - a.x * b.z),
        b.z * a.w + a.z * b.w + (a.x * b.y - a.y * b.x), a.w * b.w - (a.x * b.x + a.y * b.y + a.z * b.z)};
    return product;
}

bwr_quaternion bwr_conjugate(bwr_quaternion q) {
    const bwr_quaternion conjugate = {-q.x, -q.y, -q.z, q.w};
    return conjugate;
}

bwr_quaternion bwr_normalize(bwr_quaternion q) {
    const double length = sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
    const double scale = length > 1e-36 ? (q.w < 0 ? -1 : 1) / length : 0;
    const bwr_quaternion unit = {q.x * scale, q.y * scale, q.z * scale, q.w * scale};
    return unit;
}

/* Corrective shape keys */

void bwr_swing_twist(bwr_quaternion rest, bwr_quaternion frame, bwr_quaternion rotation, double angles[3]) {
    const bwr_quaternion from_rest =
        bwr_normalize(bwr_multiply(bwr_conjugate(bwr_multiply(rest, frame)), bwr_multiply(rotation, frame)));
    const double twist = 2 * atan2(from_rest.y, fabs(from_rest.w));
    const bwr_quaternion untwist = {0, sin(-twist / 2), 0, cos(-twist / 2)};
    const bwr_quaternion swing = bwr_multiply(from_rest, untwist);
    angles[0] = 2 * asin(bwr_clamp(swing.x, -1, 1));
    angles[1] = twist;
    angles[2] = 2 * asin(bwr_clamp(swing.z, -1, 1));
}

float bwr_shape_key_amount(const double ramp[4], double angle) {
    const double rising = (angle - ramp[0]) / (ramp[1] - ramp[0]), falling = (ramp[3] - angle) / (ramp[3] - ramp[2]);
    const double amount = falling < rising ? falling : rising;
    return (float)(amount > 0 ? (amount < 1 ? amount : 1) : 0);
}

/* Regression. Its loops take four numbers at a time and sum nothing across them, so that -O2 vectorises them. */

static void bwr_fill(float* numbers, int count, float value) {
    for (int i = 0; i < count; ++i) numbers[i] = value;
}

static inline float bwr_add_four_products(float sum, const float* row, ptrdiff_t stride, const float* factors) {
    return sum + row[0] * factors[0] + row[stride] * factors[1] + row[2 * stride] * factors[2] +
           row[3 * stride] * factors[3];
}

/* sum += matrix * vector. Four columns at a time load and store `sum` less often, and round as one at a time does. */
static void bwr_add_product(float* BWR_RESTRICT sum, const float* BWR_RESTRICT matrix, int rows, int columns,
                            const float* BWR_RESTRICT vector) {
    for (; columns >= 4; columns -= 4, vector += 4, matrix += (ptrdiff_t)4 * rows) {
        int row = 0;
        for (; row + 4 <= rows; row += 4)
            for (int i = 0; i < 4; ++i)
                (sum + row)[i] = bwr_add_four_products((sum + row)[i], matrix + row + i, rows, vector);
        for (; row < rows; ++row) sum[row] = bwr_add_four_products(sum[row], matrix + row, rows, vector);
    }
    for (int column = 0; column < columns; ++column, matrix += rows)
        for (int row = 0; row < rows; ++row) sum[row] += matrix[row] * vector[column];
}

/* Adds the squared distance from `point` to each row of `matrix`. */
static void bwr_add_distances(float* BWR_RESTRICT sum, const float* BWR_RESTRICT matrix, int rows, int columns,
                              const float* BWR_RESTRICT point) {
    for (int column = 0; column < columns; ++column, matrix += rows) {
        const float at = point[column];
        int row = 0;
        for (; row + 4 <= rows; row += 4)
            for (int i = 0; i < 4; ++i) (sum + row)[i] += ((matrix + row)[i] - at) * ((matrix + row)[i] - at);
        for (; row < rows; ++row) sum[row] += (matrix[row] - at) * (matrix[row] - at);
    }
}

static void bwr_encode(const bwr_regression* regression, const float* inputs, float* z) {
    const int count = regression->component_count;
    const float* bias = regression->encoder;
    double squared = 0;
    if (count == 0) return;
    bias += (long long)count * regression->input_count;
    for (int i = 0; i < count; ++i) z[i] = bias[i];
    bwr_add_product(z, regression->encoder, count, regression->input_count, inputs);
    for (int i = 0; i < count; ++i) squared += (double)z[i] * z[i];
    const double length = sqrt(squared);
    if (!isfinite(length)) bwr_fill(z, count, 0);
    else if (length > regression->radius)
        for (int i = 0; i < count; ++i) z[i] *= (float)(regression->radius / length);
}

int bwr_regression_scratch(const bwr_regression* regression) {
    return 1 + regression->component_count + regression->centre_count + regression->output_component_count;
}

void bwr_regression_evaluate(const bwr_regression* regression, const float* inputs, float* outputs, float* scratch) {
    const float farthest = 30; /* beyond it a Gaussian is under 1e-13, and its products could be slow denormals */
    const int centres = regression->centre_count, features = 1 + regression->component_count + centres;
    float* z = scratch + 1;
    float* gaussians = z + regression->component_count;
    float* y = regression->decoder ? scratch + features : outputs;

    scratch[0] = 1;
    bwr_encode(regression, inputs, z);
    bwr_fill(gaussians, centres, 0);
    if (centres > 0) bwr_add_distances(gaussians, regression->centres, centres, regression->component_count, z);
    for (int i = 0; i < centres; ++i) gaussians[i] = gaussians[i] < farthest ? expf(-gaussians[i]) : 0;

    bwr_fill(y, regression->output_component_count, 0);
    bwr_add_product(y, regression->weights, regression->output_component_count, features, scratch);
    if (!regression->decoder) return;
    bwr_fill(outputs, regression->output_count, 0);
    bwr_add_product(outputs, regression->decoder, regression->output_count, regression->output_component_count, y);
}

/* Helper bones */

/* Gives the `count` matrices that follow `parent`, in its space. They are not finite if it has no inverse. */
static void bwr_into_parent(const double* parent, int count, float* relative) {
    double adjugate[3][3];
    for (int row = 0; row < 3; ++row) {
        const int a = (row + 1) % 3 * 3, b = (row + 2) % 3 * 3; /* the other two axes */
        for (int i = 0; i < 3; ++i)
            adjugate[row][i] =
                parent[a + (i + 1) % 3] * parent[b + (i + 2) % 3] - parent[a + (i + 2) % 3] * parent[b + (i + 1) % 3];
    }
    const double scale = 1 / (adjugate[0][0] * parent[0] + adjugate[0][1] * parent[1] + adjugate[0][2] * parent[2]);
    const double* column = parent + BWR_MATRIX_NUMBERS;
    for (int i = 0; i < 4 * count; ++i, column += 3) {
        double v[3];
        for (int axis = 0; axis < 3; ++axis) v[axis] = column[axis] - (i % 4 == 3 ? parent[9 + axis] : 0);
        for (int row = 0; row < 3; ++row)
            *relative++ =
                (float)((adjugate[row][0] * v[0] + adjugate[row][1] * v[1] + adjugate[row][2] * v[2]) * scale);
    }
}

int bwr_helper_scratch(const bwr_helper* helper) {
    return helper->regression.input_count + bwr_regression_scratch(&helper->regression);
}

void bwr_helper_evaluate(const bwr_helper* helper, const double* matrices, double translation[3],
                         bwr_quaternion* rotation, float* scratch) {
    const int input_count = helper->regression.input_count;
    float outputs[BWR_HELPER_OUTPUTS] = {0};
    bwr_into_parent(matrices, input_count / BWR_MATRIX_NUMBERS, scratch);
    bwr_regression_evaluate(&helper->regression, scratch, outputs, scratch + input_count);
    for (int i = 0; i < BWR_HELPER_OUTPUTS; ++i)
        if (!isfinite(outputs[i])) outputs[i] = 0;

    const bwr_quaternion scaled = {outputs[3], outputs[4], outputs[5], outputs[6]};
    *rotation = bwr_normalize(scaled);
    if (rotation->x == 0 && rotation->y == 0 && rotation->z == 0) rotation->w = 1;
    for (int axis = 0; axis < 3; ++axis) translation[axis] = (double)helper->pivot[axis] + outputs[axis];
}

/* Vectors and matrices */

static const bwr_vector bwr_zero = {0, 0, 0};

static inline float bwr_min(float a, float b) { return a < b ? a : b; }
static inline float bwr_max(float a, float b) { return a > b ? a : b; }
/* These two have no comparison, since a compiler would make it a branch, and that is taken at random. */
static inline float bwr_positive(float value) { return (fabsf(value) + value) / 2; }
static inline float bwr_saturate(float value) { return (fabsf(value) - fabsf(value - 1) + 1) / 2; }

static inline bwr_vector bwr_vector_of(float x, float y, float z) {
    const bwr_vector vector = {x, y, z};
    return vector;
}
static inline bwr_vector bwr_add(bwr_vector a, bwr_vector b) { return bwr_vector_of(a.x + b.x, a.y + b.y, a.z + b.z); }
static inline bwr_vector bwr_sub(bwr_vector a, bwr_vector b) { return bwr_vector_of(a.x - b.x, a.y - b.y, a.z - b.z); }
static inline bwr_vector bwr_scale(bwr_vector a, float s) { return bwr_vector_of(a.x * s, a.y * s, a.z * s); }
static inline bwr_vector bwr_add_scaled(bwr_vector a, bwr_vector b, float s) { return bwr_add(a, bwr_scale(b, s)); }
static inline bwr_vector bwr_lerp(bwr_vector a, bwr_vector b, float s) { return bwr_add_scaled(a, bwr_sub(b, a), s); }
static inline float bwr_dot(bwr_vector a, bwr_vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline float bwr_squared(bwr_vector a) { return bwr_dot(a, a); }
static inline bwr_vector bwr_cross(bwr_vector a, bwr_vector b) {
    return bwr_vector_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

/* Never zero, so that it can divide. */
static inline float bwr_length(bwr_vector a) { return sqrtf(bwr_squared(a) + 1e-30F); }
static inline bwr_vector bwr_unit(bwr_vector a) { return bwr_scale(a, 1 / bwr_length(a)); }
static inline bwr_vector bwr_shortened(bwr_vector a, float most) {
    return bwr_scale(a, bwr_min(1, most / bwr_length(a)));
}

static inline bwr_vector bwr_turn(const bwr_matrix* m, bwr_vector v) {
    return bwr_add_scaled(bwr_add_scaled(bwr_scale(m->x, v.x), m->y, v.y), m->z, v.z);
}
static inline bwr_vector bwr_place(const bwr_matrix* m, bwr_vector point) {
    return bwr_add(bwr_turn(m, point), m->origin);
}
static float bwr_determinant(const bwr_matrix* m) { return bwr_dot(m->x, bwr_cross(m->y, m->z)); }

/* First `b`, then `a`. */
static inline bwr_matrix bwr_product(const bwr_matrix* a, const bwr_matrix* b) {
    const bwr_matrix product = {bwr_turn(a, b->x), bwr_turn(a, b->y), bwr_turn(a, b->z), bwr_place(a, b->origin)};
    return product;
}

static bwr_matrix bwr_inverse(const bwr_matrix* m) {
    const float scale = 1 / bwr_determinant(m);
    const bwr_vector x = bwr_scale(bwr_cross(m->y, m->z), scale), y = bwr_scale(bwr_cross(m->z, m->x), scale),
                     z = bwr_scale(bwr_cross(m->x, m->y), scale);
    const bwr_matrix inverse = {{x.x, y.x, z.x},
                                {x.y, y.y, z.y},
                                {x.z, y.z, z.z},
                                {-bwr_dot(x, m->origin), -bwr_dot(y, m->origin), -bwr_dot(z, m->origin)}};
    return inverse;
}

/* Any scale and shear are left out. */
static bwr_pose bwr_pose_of(const bwr_matrix* m) {
    const bwr_vector x = bwr_unit(m->x), z = bwr_unit(bwr_cross(x, m->y)), y = bwr_cross(z, x);
    /* Each of these is the quaternion times four of one of its own components: take the longest. */
    const bwr_quaternion by_w = {y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z},
                         by_x = {1 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, by_w.x},
                         by_y = {by_x.y, 1 - x.x + y.y - z.z, y.z + z.y, by_w.y},
                         by_z = {by_x.z, by_y.z, 1 - x.x - y.y + z.z, by_w.z};
    const bwr_pose pose = {m->origin, bwr_normalize(by_w.w > 1        ? by_w
                                                    : by_x.x > 1      ? by_x
                                                    : by_y.y > by_z.z ? by_y
                                                                      : by_z)};
    return pose;
}

static inline bwr_vector bwr_skin(const bwr_vertex* vertex, const bwr_matrix* motions) {
    bwr_vector sum = bwr_zero;
    for (int i = 0; i < BWR_INFLUENCES && vertex->weights[i] > 0; ++i)
        sum = bwr_add_scaled(sum, bwr_place(&motions[vertex->bones[i]], vertex->position), vertex->weights[i]);
    return sum;
}

/* Chains */

static inline bwr_vector bwr_reflected(bwr_vector v, bwr_vector normal) {
    return bwr_add_scaled(v, normal, -2 * bwr_dot(v, normal));
}

/* Swings a bone's motion by the least rotation that points it at `target`, and puts its head at `joint`. `head` and
 * `tail` are at rest. Two reflections make that rotation. */
static inline bwr_matrix bwr_aimed(const bwr_matrix* motion, bwr_vector head, bwr_vector tail, bwr_vector joint,
                                   bwr_vector target) {
    const bwr_vector from = bwr_unit(bwr_turn(motion, bwr_sub(tail, head)));
    const bwr_vector between = bwr_add(from, bwr_unit(bwr_sub(target, joint)));
    const bwr_vector half = bwr_squared(between) > 1e-8F ? bwr_unit(between) : from;
    bwr_matrix aimed = {bwr_reflected(bwr_reflected(motion->x, from), half),
                        bwr_reflected(bwr_reflected(motion->y, from), half),
                        bwr_reflected(bwr_reflected(motion->z, from), half), bwr_zero};
    aimed.origin = bwr_sub(joint, bwr_turn(&aimed, head));
    return aimed;
}

/* The matrix from the space of a bone's motion into that of the bone itself. */
static bwr_matrix bwr_into_bone(const bwr_matrix* inverse_rest, const bwr_matrix* motion) {
    const bwr_matrix undone = bwr_inverse(motion);
    return bwr_product(inverse_rest, &undone);
}

/* Leaves `pose` as it is if the parent has a scale of zero. */
static void bwr_write_pose(const bwr_matrix* into_parent, const bwr_matrix* motion, const bwr_matrix* rest,
                           bwr_pose* pose) {
    const bwr_matrix posed = bwr_product(motion, rest), local = bwr_product(into_parent, &posed);
    const bwr_pose found = bwr_pose_of(&local);
    if (isfinite(bwr_squared(found.translation) + found.rotation.w) && isfinite(bwr_determinant(&local))) *pose = found;
}

/* Capsules in a pose */

typedef struct bwr_posed_capsule {
    bwr_vector start, axis;
    float inverse_squared, radius, taper;
} bwr_posed_capsule;

static inline bwr_posed_capsule bwr_capsule_between(bwr_vector start, bwr_vector end, const float radii[2]) {
    const bwr_vector axis = bwr_sub(end, start);
    const bwr_posed_capsule capsule = {start, axis, 1 / (bwr_squared(axis) + 1e-20F), radii[0], radii[1] - radii[0]};
    return capsule;
}

static void bwr_pose_capsules(const bwr_cloth* cloth, const bwr_vector* ends, bwr_posed_capsule* posed) {
    for (int i = 0; i < cloth->capsule_count; ++i, ends += 2)
        posed[i] = bwr_capsule_between(ends[0], ends[1], cloth->capsules[i].radii);
}

/* From the nearest point of a capsule's axis to a point. */
typedef struct bwr_separation {
    bwr_vector away;
    float along;  /* where that is on the axis, from 0 to 1 */
    float radius; /* the capsule's there, with the point's thickness */
} bwr_separation;

static inline bwr_separation bwr_separation_from(const bwr_posed_capsule* capsule, bwr_vector point, float thickness) {
    const bwr_vector from_start = bwr_sub(point, capsule->start);
    const float along = bwr_saturate(bwr_dot(from_start, capsule->axis) * capsule->inverse_squared);
    const bwr_separation separation = {bwr_add_scaled(from_start, capsule->axis, -along), along,
                                       bwr_positive(capsule->radius + capsule->taper * along + thickness)};
    return separation;
}

static inline int bwr_is_inside(const bwr_separation* separation) {
    return bwr_squared(separation->away) < separation->radius * separation->radius;
}

/* The way out, for a point that is inside. */
static inline bwr_vector bwr_push(const bwr_separation* separation) {
    return bwr_scale(separation->away, separation->radius / bwr_length(separation->away) - 1);
}

/* Whether the box around a capsule's axis comes near enough to another. */
static int bwr_may_touch_box(const bwr_posed_capsule* capsule, bwr_vector low, bwr_vector high, float thickness,
                             float squared_reach) {
    const bwr_vector apart = bwr_sub(bwr_add_scaled(capsule->start, capsule->axis, 0.5F), bwr_lerp(low, high, 0.5F));
    const bwr_vector size = bwr_sub(high, low), axis = capsule->axis;
    const bwr_vector gap = {bwr_positive(fabsf(apart.x) - (size.x + fabsf(axis.x)) / 2),
                            bwr_positive(fabsf(apart.y) - (size.y + fabsf(axis.y)) / 2),
                            bwr_positive(fabsf(apart.z) - (size.z + fabsf(axis.z)) / 2)};
    const float radius = capsule->radius + bwr_positive(capsule->taper) + thickness;
    return bwr_squared(gap) < radius * radius + squared_reach;
}

/* The broad phase: gives each point a bit for each capsule whose axis is nearer than the root of its squared radius
 * plus `squared_reach`. The points are copied to `columns`, a coordinate at a time, so that the compiler vectorises
 * this. */
static void bwr_find_near_capsules(const bwr_posed_capsule* capsules, int capsule_count,
                                   const float* BWR_RESTRICT columns, int count, float squared_reach,
                                   unsigned* BWR_RESTRICT nearby) {
    const float *x = columns, *y = x + count, *z = y + count, *thickness = z + count;
    bwr_vector low = {FLT_MAX, FLT_MAX, FLT_MAX}, high = bwr_scale(low, -1);
    float thickest = 0;
    for (int i = 0; i < count; ++i) {
        low = bwr_vector_of(bwr_min(low.x, x[i]), bwr_min(low.y, y[i]), bwr_min(low.z, z[i]));
        high = bwr_vector_of(bwr_max(high.x, x[i]), bwr_max(high.y, y[i]), bwr_max(high.z, z[i]));
        thickest = bwr_max(thickest, thickness[i]);
        nearby[i] = 0;
    }
    for (int c = 0; c < capsule_count; ++c) {
        const bwr_posed_capsule capsule = capsules[c];
        const unsigned bit = 1U << c;
        if (!bwr_may_touch_box(&capsule, low, high, thickest, squared_reach)) continue;
        /* As in `bwr_separation_from`, but the distance is found without its vector, in fewer operations. */
        const float squared = bwr_squared(capsule.axis);
        for (int i = 0; i < count; ++i) {
            const bwr_vector from_start = bwr_sub(bwr_vector_of(x[i], y[i], z[i]), capsule.start);
            const float ahead = bwr_dot(from_start, capsule.axis),
                        along = bwr_saturate(ahead * capsule.inverse_squared);
            const float radius = bwr_positive(capsule.radius + capsule.taper * along + thickness[i]);
            const float squared_distance = bwr_squared(from_start) + along * (along * squared - ahead - ahead);
            nearby[i] |= squared_distance < radius * radius + squared_reach ? bit : 0;
        }
    }
}

static inline void bwr_set_column(float* columns, int count, int index, bwr_vector point, float thickness) {
    columns[index] = point.x;
    columns[index += count] = point.y;
    columns[index += count] = point.z;
    columns[index + count] = thickness;
}

/* The place of the lowest bit that is set (de Bruijn's method). */
static inline int bwr_lowest_bit(uint32_t bits) {
    static const unsigned char places[32] = {0,  1,  28, 2,  29, 14, 24, 3, 30, 22, 20, 15, 25, 17, 4,  8,
                                             31, 27, 13, 23, 21, 19, 16, 7, 26, 12, 18, 6,  11, 5,  10, 9};
    return places[(uint32_t)((bits & (0U - bits)) * 0x077CB531U) >> 27];
}

/* The coarse cloth: position based dynamics (Mueller et al. 2007), in small steps (Macklin et al. 2019) */

static const float bwr_substep = 1.0F / BWR_CLOTH_RATE;

static int bwr_body_count(const bwr_cloth* cloth) { return cloth->particle_count + 2 * cloth->capsule_count; }

/* Verlet integration. `fall` and `air` are distances in one substep. */
static void bwr_move_particles(const bwr_cloth* cloth, bwr_garment_state* state, bwr_vector fall, bwr_vector air,
                               float goal_damping) {
    for (int i = 0; i < cloth->particle_count; ++i) {
        bwr_vector move = bwr_add(bwr_sub(state->positions[i], state->previous[i]), fall);
        move = bwr_lerp(bwr_lerp(move, air, cloth->settings.drag), state->body_moves[i], goal_damping);
        state->previous[i] = state->positions[i];
        state->positions[i] = bwr_lerp(bwr_add(state->positions[i], move), state->body[i],
                                       i < cloth->pinned_count ? 1 : cloth->particles[i].goal_stiffness);
    }
}

/* Triangle bending constraints (Kelager et al. 2010). Their damping stills flutter, but leaves a swing. */
static void bwr_keep_bends(const bwr_cloth* cloth, bwr_garment_state* state) {
    bwr_vector* x = state->positions;
    const bwr_vector* previous = state->previous;
    const float stiffness = cloth->settings.bend_stiffness, damping = cloth->settings.bend_damping;
    for (const bwr_bend* bend = cloth->bends; bend < cloth->bends + cloth->bend_count; ++bend) {
        const int a = bend->particles[0], middle = bend->particles[1], b = bend->particles[2];
        const float at = bend->at, share = 1 / (2 - 2 * at * (1 - at));
        const bwr_vector rise = bwr_sub(x[middle], bwr_lerp(x[a], x[b], at));
        const bwr_vector before = bwr_sub(previous[middle], bwr_lerp(previous[a], previous[b], at));
        const bwr_vector change =
            bwr_add_scaled(bwr_scale(rise, share * stiffness * (1 - bend->height / bwr_length(rise))),
                           bwr_sub(rise, before), share * damping);
        x[a] = bwr_add_scaled(x[a], change, 1 - at);
        x[middle] = bwr_sub(x[middle], change);
        x[b] = bwr_add_scaled(x[b], change, at);
    }
    for (int i = 0; i < cloth->pinned_count; ++i) x[i] = state->body[i];
}

static void bwr_keep_lengths(const bwr_cloth* cloth, bwr_vector* x) {
    const float compression = cloth->settings.compression_stiffness, stretch = cloth->settings.stretch_stiffness;
    for (const bwr_edge* edge = cloth->edges; edge < cloth->edges + cloth->edge_count; ++edge) {
        const int a = edge->ends[0], b = edge->ends[1];
        const bwr_vector between = bwr_sub(x[b], x[a]);
        const float length = bwr_length(between), excess = length - edge->length;
        const float soft = excess * compression + bwr_positive(excess) * (stretch - compression);
        const bwr_vector change = bwr_scale(between, bwr_max(soft, length - edge->longest) / length);
        const float share = a < cloth->pinned_count ? 0 : 0.5F;
        x[a] = bwr_add_scaled(x[a], change, share);
        x[b] = bwr_add_scaled(x[b], change, share - 1);
    }
}

/* Long range attachments (Kim et al. 2012). */
static void bwr_keep_tethers(const bwr_cloth* cloth, bwr_vector* x) {
    for (int i = cloth->pinned_count; i < cloth->particle_count; ++i) {
        const bwr_particle* particle = &cloth->particles[i];
        const bwr_vector from_pin = bwr_sub(x[i], x[particle->pin]);
        if (bwr_squared(from_pin) > particle->tether * particle->tether)
            x[i] = bwr_add(x[particle->pin], bwr_shortened(from_pin, particle->tether));
    }
}

/* Also notes the capsules that are near enough to touch a particle's edges. */
static void bwr_collide_particles(const bwr_cloth* cloth, bwr_garment_state* state, const bwr_posed_capsule* capsules) {
    const int count = cloth->particle_count;
    const float reach = cloth->settings.edge_reach;
    bwr_vector* x = state->positions;
    for (int i = 0; i < count; ++i) bwr_set_column(state->columns, count, i, x[i], cloth->particles[i].goal.thickness);
    bwr_find_near_capsules(capsules, cloth->capsule_count, state->columns, count, reach * reach, state->near_capsules);

    for (int i = cloth->pinned_count; i < count; ++i) {
        for (unsigned nearby = state->near_capsules[i]; nearby != 0; nearby &= nearby - 1) {
            const int c = bwr_lowest_bit(nearby), first_end = count + 2 * c;
            const bwr_separation separation =
                bwr_separation_from(&capsules[c], x[i], cloth->particles[i].goal.thickness);
            if (!bwr_is_inside(&separation)) continue;

            const bwr_vector push = bwr_push(&separation), outside = bwr_add(x[i], push),
                             normal = bwr_unit(separation.away);
            const bwr_vector carried =
                bwr_lerp(state->body_moves[first_end], state->body_moves[first_end + 1], separation.along);
            bwr_vector slip = bwr_sub(bwr_sub(outside, state->previous[i]), carried);
            slip = bwr_add_scaled(slip, normal, -bwr_dot(slip, normal));
            x[i] = bwr_sub(outside, bwr_shortened(slip, cloth->settings.friction * bwr_dot(push, normal)));
        }
    }
}

/* Where the edge from `start` along `edge` is nearest to a capsule's axis, from 0 to 1. */
static inline float bwr_nearest_on_edge(const bwr_posed_capsule* capsule, bwr_vector start, bwr_vector edge) {
    const bwr_vector offset = bwr_sub(start, capsule->start);
    const float squared = bwr_squared(edge) + 1e-20F, ahead = bwr_dot(edge, offset);
    const float both = bwr_dot(edge, capsule->axis), rise = both * capsule->inverse_squared;
    const float along = bwr_dot(capsule->axis, offset) * capsule->inverse_squared;
    const float on_line = bwr_saturate((both * along - ahead) / bwr_max(squared - both * rise, 1e-4F * squared));
    return bwr_saturate((both * bwr_saturate(along + rise * on_line) - ahead) / squared);
}

/* Without this a knee would slip between the particles. */
static void bwr_collide_edges(const bwr_cloth* cloth, bwr_garment_state* state, const bwr_posed_capsule* capsules) {
    bwr_vector* x = state->positions;
    for (const bwr_edge* edge = cloth->edges; edge < cloth->edges + cloth->edge_count; ++edge) {
        const int a = edge->ends[0], b = edge->ends[1];
        if (a < cloth->pinned_count) continue;
        const float thickness = bwr_min(cloth->particles[a].goal.thickness, cloth->particles[b].goal.thickness);
        for (unsigned nearby = state->near_capsules[a] | state->near_capsules[b]; nearby != 0; nearby &= nearby - 1) {
            const bwr_posed_capsule* capsule = &capsules[bwr_lowest_bit(nearby)];
            const float at = bwr_nearest_on_edge(capsule, x[a], bwr_sub(x[b], x[a]));
            const bwr_separation separation = bwr_separation_from(capsule, bwr_lerp(x[a], x[b], at), thickness);
            if (!bwr_is_inside(&separation)) continue;
            const bwr_vector push = bwr_scale(bwr_push(&separation), 1 / (at * at + (1 - at) * (1 - at)));
            x[a] = bwr_add_scaled(x[a], push, 1 - at);
            x[b] = bwr_add_scaled(x[b], push, at);
        }
    }
}

/* `jolt` is the change in the velocity of the cloth's space, and `wind` the air's velocity in that space. */
static void bwr_cloth_substep(const bwr_cloth* cloth, bwr_garment_state* state, bwr_vector jolt, bwr_vector wind,
                              float goal_damping) {
    const bwr_vector gravity =
        bwr_add(cloth->settings.gravity, bwr_turn(&state->anchor, cloth->settings.gravity_compensation));
    bwr_posed_capsule capsules[BWR_MOST_CAPSULES];
    for (int i = 0; i < bwr_body_count(cloth); ++i) state->body[i] = bwr_add(state->body[i], state->body_moves[i]);
    bwr_pose_capsules(cloth, state->body + cloth->particle_count, capsules);

    bwr_move_particles(cloth, state, bwr_scale(bwr_sub(bwr_scale(gravity, bwr_substep), jolt), bwr_substep),
                       bwr_scale(wind, bwr_substep), goal_damping);
    bwr_keep_bends(cloth, state);
    bwr_keep_lengths(cloth, state->positions);
    bwr_keep_tethers(cloth, state->positions);
    bwr_collide_particles(cloth, state, capsules);
    bwr_collide_edges(cloth, state, capsules);
}

/* Following the character */

/* A point of the body as it would be if the character were at rest around its anchor. */
static bwr_vector bwr_body_at_rest(const bwr_cloth* cloth, const bwr_garment_state* state, int point) {
    const int end = point - cloth->particle_count;
    return bwr_place(&state->anchor,
                     end < 0 ? cloth->particles[point].goal.position : cloth->capsules[end / 2].ends[end % 2]);
}

/* Has the body go that share of the way from rest to its targets in the next substep. A capsule swings about the end
 * that moves less. In straight lines a thigh would shrink, and then grow through the cloth. */
static void bwr_ease_body(const bwr_cloth* cloth, bwr_garment_state* state, float share) {
    bwr_vector* next = state->body_moves;
    const bwr_vector* targets = state->body_targets;
    for (int i = 0; i < bwr_body_count(cloth); ++i)
        next[i] = bwr_lerp(bwr_body_at_rest(cloth, state, i), targets[i], share);
    for (int first = cloth->particle_count; first < bwr_body_count(cloth); first += 2) {
        const int swings = bwr_squared(bwr_sub(targets[first], bwr_body_at_rest(cloth, state, first))) <
                           bwr_squared(bwr_sub(targets[first + 1], bwr_body_at_rest(cloth, state, first + 1)));
        const int tip = first + swings, pivot = first + 1 - swings;
        next[tip] = bwr_add_scaled(next[pivot], bwr_unit(bwr_sub(next[tip], next[pivot])),
                                   bwr_length(bwr_sub(targets[tip], targets[pivot])));
    }
    for (int i = 0; i < bwr_body_count(cloth); ++i) next[i] = bwr_sub(next[i], state->body[i]);
}

/* Starts from the rest pose and moves the limbs into this one, so that they carry the cloth with them. */
static void bwr_drape(const bwr_cloth* cloth, bwr_garment_state* state) {
    const int easing = 48, settling = 24; /* substeps */
    const float goal_damping = bwr_max(0.04F, cloth->settings.goal_damping);
    for (int i = 0; i < bwr_body_count(cloth); ++i) state->body[i] = bwr_body_at_rest(cloth, state, i);
    for (int i = 0; i < cloth->particle_count; ++i) state->positions[i] = state->previous[i] = state->body[i];
    for (int i = 1; i <= easing + settling; ++i) {
        bwr_ease_body(cloth, state, bwr_min((float)i / (float)easing, 1));
        bwr_cloth_substep(cloth, state, bwr_zero, bwr_zero, goal_damping);
    }
    state->velocity = state->steady_velocity = state->gust = bwr_zero;
    state->averaged_seconds = 0;
    state->caught_substeps = 0;
    state->leftover = 0;
}

/* If the anchor has turned faster than any animation does, turns the cloth with it. */
static void bwr_follow_turn(const bwr_cloth* cloth, bwr_garment_state* state, const bwr_matrix* anchor, float seconds) {
    const float fastest = 25, always_sudden = 2; /* radians a second, and radians */
    const bwr_matrix back = bwr_inverse(&state->anchor), turn = bwr_product(anchor, &back);
    const float most = bwr_min(fastest * seconds, always_sudden);
    state->anchor = *anchor;
    if (turn.x.x + turn.y.y + turn.z.z >= 1 + 2 * cosf(most)) return;
    for (int i = 0; i < cloth->particle_count; ++i) {
        state->positions[i] = bwr_place(&turn, state->positions[i]);
        state->previous[i] = bwr_place(&turn, state->previous[i]);
    }
    for (int i = 0; i < bwr_body_count(cloth); ++i) state->body[i] = bwr_place(&turn, state->body[i]);
    state->velocity = bwr_turn(&turn, state->velocity);
    state->steady_velocity = bwr_turn(&turn, state->steady_velocity);
    state->gust = bwr_turn(&turn, state->gust);
}

/* Whether a limb has moved faster than the cloth could follow, as on a cut from one clip to another. */
static int bwr_pose_has_jumped(const bwr_cloth* cloth, const bwr_garment_state* state, float seconds) {
    const float farthest = 10 * cloth->settings.gust_speed * seconds;
    for (int i = 0; i < bwr_body_count(cloth); ++i)
        if (bwr_squared(bwr_sub(state->body_targets[i], state->body[i])) > farthest * farthest) return 1;
    return 0;
}

/* Whether cloth lies far from its goals, and only on parts of the body that cannot have lifted it there, as a cape does
 * that has fallen over the head. A thigh that lifts a skirt has turned. Nothing is caught while the character lies. */
static int bwr_is_caught(const bwr_cloth* cloth, const bwr_garment_state* state) {
    const float upright = 0.5F; /* a cosine */
    const bwr_vector down = bwr_unit(cloth->settings.gravity);
    unsigned touched = 0;
    for (int i = cloth->pinned_count; i < cloth->particle_count; ++i) {
        const float farthest = cloth->particles[i].farthest;
        if (bwr_squared(bwr_sub(state->positions[i], state->body[i])) > farthest * farthest)
            touched |= state->near_capsules[i];
    }
    for (unsigned left = touched; left != 0; left &= left - 1) {
        const int end = cloth->particle_count + 2 * bwr_lowest_bit(left);
        const bwr_vector axis = bwr_sub(state->body[end + 1], state->body[end]);
        const bwr_vector at_rest =
            bwr_sub(bwr_body_at_rest(cloth, state, end + 1), bwr_body_at_rest(cloth, state, end));
        if (bwr_squared(bwr_sub(axis, at_rest)) > bwr_squared(at_rest) + 1e-9F) return 0; /* by over 60 degrees */
    }
    return touched != 0 && bwr_dot(bwr_turn(&state->anchor, down), down) > upright;
}

/* Cloth that stays caught is drawn back to its goals, through the body if need be. Returns whether this substep did
 * so. */
static int bwr_free_caught_cloth(const bwr_cloth* cloth, bwr_garment_state* state) {
    const int begin = BWR_CLOTH_RATE * 3 / 4, end = begin + BWR_CLOTH_RATE / 3, pause = 2 * BWR_CLOTH_RATE;
    if (state->caught_substeps < begin || state->caught_substeps >= end) return 0;
    for (int i = 0; i < bwr_body_count(cloth); ++i) state->body[i] = bwr_add(state->body[i], state->body_moves[i]);
    for (int i = 0; i < cloth->particle_count; ++i) {
        state->positions[i] = bwr_lerp(state->positions[i], state->body[i], i < cloth->pinned_count ? 1 : 0.08F);
        state->previous[i] = bwr_sub(state->positions[i], state->body_moves[i]);
    }
    if (++state->caught_substeps == end) state->caught_substeps = -pause;
    return 1;
}

/* How many seconds the steady velocity is averaged over. */
static const float bwr_steady_seconds = 2;

/* Takes the velocity of the cloth's space. A sudden change is a teleport, and is not felt. If it lasts, the cloth is
 * taken to have had that velocity all along, as it is after a reset. */
static void bwr_follow_velocity(const bwr_cloth* cloth, bwr_garment_state* state, bwr_vector velocity) {
    const float sudden = 3 * cloth->settings.gust_speed, standing = cloth->settings.gust_speed / 10;
    const int is_sudden = !(bwr_length(bwr_sub(velocity, state->velocity)) < sudden);
    if (state->averaged_seconds == 0 || (is_sudden && state->teleported)) {
        state->steady_velocity = velocity;
        state->gust = bwr_zero;
        state->averaged_seconds = bwr_substep + bwr_steady_seconds * bwr_positive(1 - bwr_length(velocity) / standing);
        state->teleported = 0;
    } else {
        state->teleported = is_sudden;
    }
    if (state->teleported) return;
    state->velocity = velocity;

    /* When the character stops, the air stops soon after it. */
    const float steady = bwr_squared(state->steady_velocity);
    if (steady > 4 * standing * standing && bwr_dot(velocity, state->steady_velocity) < steady / 2)
        state->averaged_seconds = bwr_min(state->averaged_seconds, bwr_steady_seconds / 8);
}

/* The air moves with the character's steady velocity, so that a run across the world looks as it was simulated. */
static void bwr_run_substep(const bwr_cloth* cloth, bwr_garment_state* state) {
    state->averaged_seconds = bwr_min(state->averaged_seconds + bwr_substep, bwr_steady_seconds);
    const float newest = bwr_substep / state->averaged_seconds;
    const bwr_vector gust = bwr_shortened(bwr_sub(state->velocity, state->steady_velocity), cloth->settings.gust_speed);
    const bwr_vector jolt = bwr_sub(gust, state->gust);
    const bwr_vector felt = bwr_add(gust, bwr_shortened(state->steady_velocity, cloth->settings.wind_speed));
    state->steady_velocity = bwr_lerp(state->steady_velocity, state->velocity, newest);
    state->gust = bwr_scale(gust, 1 - newest);
    if (bwr_free_caught_cloth(cloth, state)) return;
    bwr_cloth_substep(cloth, state, jolt, bwr_scale(felt, -1), cloth->settings.goal_damping);
    if (state->caught_substeps < 0 || bwr_is_caught(cloth, state)) ++state->caught_substeps;
    else if (state->caught_substeps > 0) --state->caught_substeps;
}

/* Where the character is: the anchor in the cloth's space, and that space in the world. */
typedef struct bwr_placement {
    bwr_matrix anchor;
    const double* origin;
    double scale;
} bwr_placement;

static bwr_vector bwr_offset_of(const double* to, const double* from, double scale) {
    return bwr_vector_of((float)((to[0] - from[0]) / scale), (float)((to[1] - from[1]) / scale),
                         (float)((to[2] - from[2]) / scale));
}

/* An input's motion from rest into the cloth's space. */
static bwr_matrix bwr_input_motion(const bwr_garment* garment, const double* inputs, int index, double scale) {
    const double zero[3] = {0, 0, 0};
    const double* own = inputs + (ptrdiff_t)BWR_MATRIX_NUMBERS * index;
    const bwr_matrix now = {bwr_offset_of(own, zero, scale), bwr_offset_of(own + 3, zero, scale),
                            bwr_offset_of(own + 6, zero, scale), bwr_offset_of(own + 9, inputs + 9, scale)};
    return bwr_product(&now, &garment->inverse_rests[index]);
}

static int bwr_is_usable(const bwr_matrix* motion) {
    const float largest = 1e6F;
    return bwr_squared(motion->x) + bwr_squared(motion->y) + bwr_squared(motion->z) < largest &&
           bwr_length(motion->origin) < largest;
}

/* Sets the inputs' `motions`, in the cloth's space for now. Returns 0 for a pose that cannot be used. */
static int bwr_read_inputs(const bwr_garment* garment, bwr_garment_state* state, const double* inputs,
                           bwr_placement* placement) {
    const bwr_matrix unscaled = bwr_input_motion(garment, inputs, 0, 1);
    placement->scale = cbrtf(fabsf(bwr_determinant(&unscaled)));
    placement->origin = inputs + 9;
    for (int i = 0; i < garment->input_count; ++i) {
        state->motions[i] = bwr_input_motion(garment, inputs, i, placement->scale);
        if (!bwr_is_usable(&state->motions[i])) return 0;
    }
    placement->anchor = state->motions[0];
    return bwr_determinant(&placement->anchor) != 0;
}

static void bwr_set_body_targets(const bwr_cloth* cloth, bwr_garment_state* state) {
    bwr_vector* target = state->body_targets;
    for (int i = 0; i < cloth->particle_count; ++i) *target++ = bwr_skin(&cloth->particles[i].goal, state->motions);
    for (const bwr_capsule* capsule = cloth->capsules; capsule < cloth->capsules + cloth->capsule_count; ++capsule)
        for (int end = 0; end < 2; ++end) *target++ = bwr_place(&state->motions[capsule->input], capsule->ends[end]);
}

/* Runs the substeps that have come due. The body moves in straight lines from its last pose to this one. */
static void bwr_advance_cloth(const bwr_cloth* cloth, bwr_garment_state* state, const bwr_placement* placement,
                              double seconds) {
    const double longest = 0.25, rounding = 1e-3; /* after a longer pause the cloth goes on as if it were this long */
    const double elapsed = state->leftover + seconds;
    const double due = (elapsed < longest ? elapsed : longest) * BWR_CLOTH_RATE;
    const int substeps = (int)(due + rounding);
    const float at_least_a_substep = (float)(due > 1 ? due : 1) * bwr_substep;

    if (state->started) bwr_follow_turn(cloth, state, &placement->anchor, at_least_a_substep);
    if (!state->started || bwr_pose_has_jumped(cloth, state, at_least_a_substep)) {
        state->anchor = placement->anchor;
        state->scale = placement->scale;
        for (int axis = 0; axis < 3; ++axis) state->origin[axis] = placement->origin[axis];
        bwr_drape(cloth, state);
        return;
    }
    state->leftover = due > substeps ? (due - substeps) / BWR_CLOTH_RATE : 0;
    if (substeps == 0) return;

    /* A character that grows from nothing, or shrinks away, has a velocity that is huge for its size. */
    const int resizes = fabs(placement->scale - state->scale) > placement->scale * elapsed;
    bwr_follow_velocity(cloth, state,
                        resizes ? state->steady_velocity
                                : bwr_offset_of(placement->origin, state->origin, placement->scale * elapsed));
    state->scale = placement->scale;
    for (int axis = 0; axis < 3; ++axis)
        state->origin[axis] += (placement->origin[axis] - state->origin[axis]) * (1 - state->leftover / elapsed);
    for (int i = 0; i < bwr_body_count(cloth); ++i)
        state->body_moves[i] = bwr_scale(bwr_sub(state->body_targets[i], state->body[i]), (float)(1 / due));
    for (int i = 0; i < substeps; ++i) bwr_run_substep(cloth, state);
}

/* From the cloth to the bones, in the anchor's space */

/* Each bone's frame follows the particles under its skin. */
static void bwr_fit_frames(const bwr_garment* garment, bwr_garment_state* state, const bwr_matrix* to_anchor) {
    const float ahead = (float)(state->leftover * BWR_CLOTH_RATE);
    for (int i = 0; i < garment->cloth.particle_count; ++i) {
        const bwr_vector now = bwr_lerp(state->positions[i], state->previous[i], -ahead);
        state->offsets[i] = bwr_sub(bwr_place(to_anchor, now), garment->cloth.particles[i].goal.position);
    }
    bwr_vector* frame = state->frames;
    for (const bwr_garment_bone* bone = garment->outputs; bone < garment->outputs + garment->output_count; ++bone) {
        bwr_vector centre = bwr_zero, u = bwr_zero, v = bwr_zero;
        for (int i = 0; i < BWR_SUPPORTS; ++i) {
            const bwr_vector offset = state->offsets[bone->particles[i]];
            const float* shares = &bone->shares[BWR_FRAME_VECTORS * i];
            centre = bwr_add_scaled(centre, offset, shares[0]);
            u = bwr_add_scaled(u, offset, shares[1]);
            v = bwr_add_scaled(v, offset, shares[2]);
        }
        *frame++ = centre;
        *frame++ = u;
        *frame++ = v;
    }
}

/* The bones' centres and the capsules' ends, as offsets from rest; then the same as they were a moment ago; and
 * gravity. */
static void bwr_set_features(const bwr_garment* garment, bwr_garment_state* state, const bwr_matrix* to_anchor,
                             double seconds) {
    const bwr_cloth* cloth = &garment->cloth;
    const float lag = 0.25F; /* seconds */
    const int count = garment->output_count + 2 * cloth->capsule_count;
    const float span = (float)seconds / lag, follow = 1 - expf(-span),
                newest = span > 1e-3F ? 1 - follow / span : follow / 2;
    bwr_vector* features = state->features;
    for (int i = 0; i < count; ++i) {
        const int end = i - garment->output_count;
        const bwr_vector now = end < 0 ? state->frames[BWR_FRAME_VECTORS * i]
                                       : bwr_sub(bwr_place(to_anchor, state->body_targets[cloth->particle_count + end]),
                                                 cloth->capsules[end / 2].ends[end % 2]);
        /* An exponential average, exact for a feature that changes evenly during the step. */
        const bwr_vector average = bwr_lerp(features[count + i], features[i], follow);
        features[count + i] = state->started ? bwr_add_scaled(average, bwr_sub(now, features[i]), newest) : now;
        features[i] = now;
    }
    features[2 * count] = bwr_turn(to_anchor, bwr_unit(cloth->settings.gravity));
}

float bwr_garment_trust(float distance, float trusted_distance) {
    const float s = distance < 2 * trusted_distance ? bwr_min(2 - distance / trusted_distance, 1) : 0;
    return s * s * (3 - 2 * s);
}

/* The regression's frames replace the cloth's, as far as the cloth is as it was in the simulated clips. The
 * detail keys fade out in the same way. */
static void bwr_correct_frames(const bwr_garment* garment, bwr_garment_state* state) {
    float squares = 0;
    bwr_fill(state->amounts, garment->detail.output_count, 0);
    if (garment->trusted_distance == 0) return;
    for (int i = 0; i < garment->output_count; ++i)
        squares += bwr_squared(bwr_sub(state->features[i], garment->outputs[i].usual_centre));
    const float trust = bwr_garment_trust(sqrtf(squares / (float)garment->output_count), garment->trusted_distance);
    if (trust == 0) return;
    bwr_regression_evaluate(&garment->regression, &state->features->x, &state->corrections->x, state->scratch);
    for (int i = 0; i < BWR_FRAME_VECTORS * garment->output_count; ++i)
        state->frames[i] = bwr_lerp(
            state->frames[i], bwr_add_scaled(state->corrections[i], state->frames[i], garment->cloth_share), trust);

    if (garment->detail.output_count == 0) return;
    bwr_regression_evaluate(&garment->detail, &state->features->x, state->amounts, state->scratch);
    for (int i = 0; i < garment->detail.output_count; ++i)
        state->amounts[i] = trust * fmaxf(-1, fminf(state->amounts[i], 1));
}

bwr_matrix bwr_garment_bone_motion(const bwr_garment_bone* bone, const bwr_vector frame[BWR_FRAME_VECTORS]) {
    const float u_length = bwr_length(bone->frame[1]), v_length = bwr_length(bone->frame[2]);
    const bwr_vector u = bwr_scale(bone->frame[1], 1 / u_length), v = bwr_scale(bone->frame[2], 1 / v_length);
    const bwr_vector n = bwr_cross(u, v);
    const bwr_matrix from_rest = {{u.x, v.x, n.x}, {u.y, v.y, n.y}, {u.z, v.z, n.z}, {0, 0, 0}};

    /* The orthogonal Procrustes problem in the plane of the two axes has this closed form. */
    const bwr_vector a = bwr_add(bone->frame[1], frame[1]), b = bwr_add(bone->frame[2], frame[2]);
    const bwr_vector normal = bwr_unit(bwr_cross(a, b));
    const bwr_vector first = bwr_unit(bwr_add_scaled(bwr_scale(a, u_length), bwr_cross(b, normal), v_length));
    const bwr_matrix axes = {first, bwr_cross(normal, first), normal, {0, 0, 0}};
    bwr_matrix motion = bwr_product(&axes, &from_rest);
    motion.origin = bwr_sub(bwr_add(bone->frame[0], frame[0]), bwr_turn(&motion, bone->frame[0]));
    return motion;
}

/* Slides each of a vertex's outputs by `slide` times its weight. */
static void bwr_slide_outputs(const bwr_garment* garment, bwr_matrix* motions, const bwr_vertex* vertex,
                              bwr_vector slide) {
    for (int i = 0; i < BWR_INFLUENCES; ++i) {
        bwr_vector* origin = &motions[vertex->bones[i]].origin;
        if (vertex->bones[i] >= garment->input_count) *origin = bwr_add_scaled(*origin, slide, vertex->weights[i]);
    }
}

/* Slides a vertex's outputs by the least that moves it by `push`. One that mostly follows inputs moves less. */
static void bwr_move_vertex(const bwr_garment* garment, bwr_matrix* motions, const bwr_vertex* vertex,
                            bwr_vector push) {
    float squares = 0;
    for (int i = 0; i < BWR_INFLUENCES; ++i)
        if (vertex->bones[i] >= garment->input_count) squares += vertex->weights[i] * vertex->weights[i];
    bwr_slide_outputs(garment, motions, vertex, bwr_scale(push, 1 / bwr_max(squares, 0.25F)));
}

static void bwr_push_out(const bwr_garment* garment, bwr_garment_state* state, const bwr_matrix* to_anchor) {
    const bwr_cloth* cloth = &garment->cloth;
    bwr_vector ends[2 * BWR_MOST_CAPSULES];
    bwr_posed_capsule capsules[BWR_MOST_CAPSULES];
    for (int i = 0; i < 2 * cloth->capsule_count; ++i)
        ends[i] = bwr_place(to_anchor, state->body_targets[cloth->particle_count + i]);
    bwr_pose_capsules(cloth, ends, capsules);

    const int count = garment->probe_count;
    /* A deeper probe has the body on its wrong side, and pushing it all the way would tear the mesh. */
    const float reach = cloth->settings.edge_reach / 2;
    for (int i = 0; i < count; ++i)
        bwr_set_column(state->columns, count, i, bwr_skin(&garment->probes[i], state->motions),
                       garment->probes[i].thickness);
    bwr_find_near_capsules(capsules, cloth->capsule_count, state->columns, count, reach * reach, state->near_capsules);

    for (int i = 0; i < count; ++i) {
        if (state->near_capsules[i] == 0) continue;
        const bwr_vertex* probe = &garment->probes[i];
        const bwr_vector position = bwr_skin(probe, state->motions);
        bwr_vector push = bwr_zero;
        for (unsigned nearby = state->near_capsules[i]; nearby != 0; nearby &= nearby - 1) {
            const bwr_separation separation =
                bwr_separation_from(&capsules[bwr_lowest_bit(nearby)], bwr_add(position, push), probe->thickness);
            if (bwr_is_inside(&separation)) push = bwr_add(push, bwr_push(&separation));
        }
        if (bwr_squared(push) > 0) bwr_move_vertex(garment, state->motions, probe, bwr_shortened(push, reach));
    }
}

/* Slides the outputs of each edge that is too long, by the least that would mend it. Returns the largest factor by
 * which one was too long. */
static float bwr_limit_stretch(const bwr_garment* garment, bwr_matrix* motions) {
    float worst = 1;
    for (const bwr_stretch_limit* limit = garment->limits; limit < garment->limits + garment->limit_count; ++limit) {
        const bwr_vertex *from = &limit->ends[0], *to = &limit->ends[1];
        const bwr_vector edge = bwr_sub(bwr_skin(to, motions), bwr_skin(from, motions));
        if (bwr_squared(edge) <= limit->longest * limit->longest) continue;

        float squares = 0.01F; /* of the differences between the ends' weights; tiny ones would take the bones far */
        for (int i = 0; i < BWR_INFLUENCES; ++i) {
            if (from->bones[i] >= garment->input_count) squares += from->weights[i] * from->weights[i];
            if (to->bones[i] < garment->input_count) continue;
            squares += to->weights[i] * to->weights[i];
            for (int k = 0; k < BWR_INFLUENCES; ++k)
                if (from->bones[k] == to->bones[i]) squares -= 2 * from->weights[k] * to->weights[i];
        }
        const bwr_vector slide = bwr_scale(edge, (1 - limit->longest / bwr_length(edge)) / squares);
        bwr_slide_outputs(garment, motions, from, slide);
        bwr_slide_outputs(garment, motions, to, bwr_scale(slide, -1));
        worst = bwr_max(worst, bwr_length(edge) / limit->longest);
    }
    return worst;
}

/* Hangs each bone of a chain from its parent, and points it at where its tail and the next one's head were. */
static void bwr_connect_chains(const bwr_garment* garment, bwr_matrix* motions) {
    for (int i = 0; i < garment->output_count; ++i) {
        const bwr_garment_bone* bone = &garment->outputs[i];
        if (!bone->connected) continue;
        bwr_matrix* own = &motions[garment->input_count + i];
        const int has_child = i + 1 < garment->output_count && bone[1].parent == garment->input_count + i;
        const bwr_vector target = bwr_lerp(bwr_place(own, bone->tail), bwr_place(own + has_child, bone->tail), 0.5F);
        *own =
            bwr_aimed(own, bone->rest.origin, bone->tail, bwr_place(&motions[bone->parent], bone->rest.origin), target);
    }
}

static void bwr_write_poses(const bwr_garment* garment, const bwr_garment_state* state, bwr_pose* outputs) {
    bwr_matrix into_parent = state->motions[0];
    for (int i = 0; i < garment->output_count; ++i) {
        const bwr_garment_bone* bone = &garment->outputs[i];
        if (i == 0 || bone->parent != bone[-1].parent) {
            const bwr_matrix inverse_rest = bone->parent < garment->input_count ? garment->inverse_rests[bone->parent]
                                                                                : bwr_inverse(&bone[-1].rest);
            into_parent = bwr_into_bone(&inverse_rest, &state->motions[bone->parent]);
        }
        bwr_write_pose(&into_parent, &state->motions[garment->input_count + i], &bone->rest, &outputs[i]);
    }
}

static void bwr_pose_bones(const bwr_garment* garment, bwr_garment_state* state, const bwr_matrix* anchor,
                           double seconds, bwr_pose* outputs) {
    const bwr_matrix to_anchor = bwr_inverse(anchor);
    const bwr_vector* frame = state->frames;
    bwr_fit_frames(garment, state, &to_anchor);
    bwr_set_features(garment, state, &to_anchor, seconds);
    bwr_correct_frames(garment, state);
    for (int i = 0; i < garment->input_count; ++i) state->motions[i] = bwr_product(&to_anchor, &state->motions[i]);
    for (int i = 0; i < garment->output_count; ++i, frame += BWR_FRAME_VECTORS)
        state->motions[garment->input_count + i] = bwr_garment_bone_motion(&garment->outputs[i], frame);

    const float torn = 1.5F; /* most steps are well under this, and need one round */
    for (int round = 0; round < 3; ++round)
        if (bwr_limit_stretch(garment, state->motions) < torn) break;
    bwr_push_out(garment, state, &to_anchor);
    bwr_connect_chains(garment, state->motions);

    bwr_write_poses(garment, state, outputs);
}

/* A garment's state and step */

int bwr_garment_feature_count(const bwr_garment* garment) {
    return 2 * (garment->output_count + 2 * garment->cloth.capsule_count) + 1;
}

static void* bwr_take(char* memory, size_t* used, int count, size_t size) {
    char* taken = memory ? memory + *used : NULL;
    *used += (size_t)count * size;
    return taken;
}

/* Returns the bytes that the state's arrays take. With `memory` null it only counts. */
static size_t bwr_lay_out(const bwr_garment* garment, bwr_garment_state* state, char* memory) {
    const int particles = garment->cloth.particle_count, body = bwr_body_count(&garment->cloth);
    const int frames = BWR_FRAME_VECTORS * garment->output_count;
    const int points = particles > garment->probe_count ? particles : garment->probe_count;
    const int scratch = bwr_regression_scratch(&garment->regression);
    const int detail_scratch = bwr_regression_scratch(&garment->detail);
    const size_t vector = sizeof(bwr_vector);
    size_t used = 0;
    state->positions = (bwr_vector*)bwr_take(memory, &used, particles, vector);
    state->previous = (bwr_vector*)bwr_take(memory, &used, particles, vector);
    state->body = (bwr_vector*)bwr_take(memory, &used, body, vector);
    state->body_moves = (bwr_vector*)bwr_take(memory, &used, body, vector);
    state->body_targets = (bwr_vector*)bwr_take(memory, &used, body, vector);
    state->columns = (float*)bwr_take(memory, &used, points, 4 * sizeof(float));
    state->near_capsules = (unsigned*)bwr_take(memory, &used, points, sizeof(unsigned));
    state->motions =
        (bwr_matrix*)bwr_take(memory, &used, garment->input_count + garment->output_count, sizeof(bwr_matrix));
    state->offsets = (bwr_vector*)bwr_take(memory, &used, particles, vector);
    state->frames = (bwr_vector*)bwr_take(memory, &used, frames, vector);
    state->features = (bwr_vector*)bwr_take(memory, &used, bwr_garment_feature_count(garment), vector);
    state->corrections = (bwr_vector*)bwr_take(memory, &used, frames, vector);
    state->amounts = (float*)bwr_take(memory, &used, garment->detail.output_count, sizeof(float));
    state->scratch =
        (float*)bwr_take(memory, &used, scratch > detail_scratch ? scratch : detail_scratch, sizeof(float));
    return used;
}

size_t bwr_garment_memory(const bwr_garment* garment) {
    bwr_garment_state counted;
    return bwr_lay_out(garment, &counted, NULL);
}

void bwr_garment_init(const bwr_garment* garment, bwr_garment_state* state, void* memory) {
    memset(state, 0, sizeof *state);
    memset(memory, 0, bwr_lay_out(garment, state, (char*)memory));
}

void bwr_garment_reset(bwr_garment_state* state) { state->started = 0; }

int bwr_garment_step(const bwr_garment* garment, bwr_garment_state* state, const double* inputs, double seconds,
                     bwr_pose* outputs) {
    bwr_placement placement;
    if (!bwr_read_inputs(garment, state, inputs, &placement)) {
        bwr_garment_reset(state);
        return 0;
    }
    seconds = seconds > 0 ? (seconds < 1e6 ? seconds : 1e6) : 0;
    bwr_set_body_targets(&garment->cloth, state);
    bwr_advance_cloth(&garment->cloth, state, &placement, seconds);
    if (outputs) bwr_pose_bones(garment, state, &placement.anchor, seconds, outputs);
    state->started = 1;
    return 1;
}

/* Spring bones */

/* Where a joint's tail goes next. `motion` is its parent's. */
static inline bwr_vector bwr_swing(const bwr_springs* springs, const bwr_spring_joint* joint, const bwr_matrix* motion,
                                   const bwr_posed_capsule* capsules, bwr_vector tail, bwr_vector previous) {
    const bwr_vector head = bwr_place(motion, joint->rest.origin);
    const bwr_vector at_rest = bwr_turn(motion, bwr_sub(joint->tail, joint->rest.origin));
    const float length = bwr_length(at_rest);
    const bwr_vector force =
        bwr_add_scaled(bwr_scale(at_rest, joint->stiffness / length), springs->gravity_direction, joint->gravity_power);
    tail = bwr_add_scaled(bwr_add_scaled(tail, bwr_sub(tail, previous), 1 - joint->drag_force), force,
                          1.0F / BWR_SPRING_RATE);
    tail = bwr_add_scaled(head, bwr_unit(bwr_sub(tail, head)), length);
    for (int i = 0; i < springs->capsule_count; ++i) {
        const bwr_separation separation = bwr_separation_from(&capsules[i], tail, joint->hit_radius);
        if (bwr_is_inside(&separation))
            tail = bwr_add_scaled(head, bwr_unit(bwr_sub(bwr_add(tail, bwr_push(&separation)), head)), length);
    }
    return tail;
}

static inline void bwr_aim_joint(const bwr_springs* springs, int index, bwr_vector tail, bwr_matrix* motions) {
    const bwr_spring_joint* joint = &springs->joints[index];
    const bwr_matrix* parent = &motions[joint->parent];
    motions[springs->input_count + index] =
        bwr_aimed(parent, joint->rest.origin, joint->tail, bwr_place(parent, joint->rest.origin), tail);
}

static void bwr_springs_substep(const bwr_springs* springs, bwr_springs_state* state) {
    bwr_posed_capsule capsules[BWR_MOST_CAPSULES];
    for (int i = 0; i < springs->capsule_count; ++i) {
        const bwr_capsule* capsule = &springs->capsules[i];
        const bwr_matrix* motion = &state->motions[capsule->input];
        capsules[i] = bwr_capsule_between(bwr_place(motion, capsule->ends[0]), bwr_place(motion, capsule->ends[1]),
                                          capsule->radii);
    }
    for (int i = 0; i < springs->joint_count; ++i) {
        const bwr_spring_joint* joint = &springs->joints[i];
        const bwr_vector tail =
            bwr_swing(springs, joint, &state->motions[joint->parent], capsules, state->tails[i], state->previous[i]);
        state->previous[i] = state->tails[i];
        state->tails[i] = tail;
        bwr_aim_joint(springs, i, tail, state->motions);
    }
}

/* Sets the inputs' motions in `posed`. Returns 0 for a pose that cannot be used. */
static int bwr_read_spring_inputs(const bwr_springs* springs, bwr_springs_state* state, const double* inputs) {
    const double zero[3] = {0, 0, 0};
    for (int i = 0; i < springs->input_count; ++i, inputs += BWR_MATRIX_NUMBERS) {
        const bwr_matrix now = {bwr_offset_of(inputs, zero, 1), bwr_offset_of(inputs + 3, zero, 1),
                                bwr_offset_of(inputs + 6, zero, 1), bwr_offset_of(inputs + 9, zero, 1)};
        state->posed[i] = bwr_product(&now, &springs->inverse_rests[i]);
        if (!bwr_is_usable(&state->posed[i])) return 0;
    }
    return 1;
}

static void bwr_start_springs(const bwr_springs* springs, bwr_springs_state* state) {
    memcpy(state->motions, state->posed, (size_t)springs->input_count * sizeof(bwr_matrix));
    for (int i = 0; i < springs->joint_count; ++i) {
        const bwr_matrix* parent = &state->motions[springs->joints[i].parent];
        state->motions[springs->input_count + i] = *parent;
        state->tails[i] = state->previous[i] = bwr_place(parent, springs->joints[i].tail);
    }
    state->leftover = 0;
    state->started = 1;
}

static void bwr_move_inputs(const bwr_springs* springs, bwr_springs_state* state, float share) {
    for (int i = 0; i < springs->input_count; ++i) {
        const bwr_matrix *from = &state->motions[i], *to = &state->posed[i];
        const bwr_matrix moved = {bwr_lerp(from->x, to->x, share), bwr_lerp(from->y, to->y, share),
                                  bwr_lerp(from->z, to->z, share), bwr_lerp(from->origin, to->origin, share)};
        state->motions[i] = moved;
    }
}

/* The tails go on at their speed for the time since the last substep. */
static void bwr_pose_springs(const bwr_springs* springs, bwr_springs_state* state, bwr_pose* outputs) {
    const float ahead = 1 + (float)state->leftover * BWR_SPRING_RATE;
    for (int i = 0; i < springs->joint_count; ++i) {
        const bwr_spring_joint* joint = &springs->joints[i];
        bwr_aim_joint(springs, i, bwr_lerp(state->previous[i], state->tails[i], ahead), state->posed);
        const bwr_matrix inverse_rest =
            joint->parent < springs->input_count ? springs->inverse_rests[joint->parent] : bwr_inverse(&joint[-1].rest);
        const bwr_matrix into_parent = bwr_into_bone(&inverse_rest, &state->posed[joint->parent]);
        bwr_write_pose(&into_parent, &state->posed[springs->input_count + i], &joint->rest, &outputs[i]);
    }
}

static size_t bwr_lay_out_springs(const bwr_springs* springs, bwr_springs_state* state, char* memory) {
    const int bones = springs->input_count + springs->joint_count;
    size_t used = 0;
    state->tails = (bwr_vector*)bwr_take(memory, &used, springs->joint_count, sizeof(bwr_vector));
    state->previous = (bwr_vector*)bwr_take(memory, &used, springs->joint_count, sizeof(bwr_vector));
    state->motions = (bwr_matrix*)bwr_take(memory, &used, bones, sizeof(bwr_matrix));
    state->posed = (bwr_matrix*)bwr_take(memory, &used, bones, sizeof(bwr_matrix));
    return used;
}

size_t bwr_springs_memory(const bwr_springs* springs) {
    bwr_springs_state counted;
    return bwr_lay_out_springs(springs, &counted, NULL);
}

void bwr_springs_init(const bwr_springs* springs, bwr_springs_state* state, void* memory) {
    memset(state, 0, sizeof *state);
    memset(memory, 0, bwr_lay_out_springs(springs, state, (char*)memory));
}

void bwr_springs_reset(bwr_springs_state* state) { state->started = 0; }

int bwr_springs_step(const bwr_springs* springs, bwr_springs_state* state, const double* inputs, double seconds,
                     bwr_pose* outputs) {
    const double longest = 0.25;
    if (!bwr_read_spring_inputs(springs, state, inputs)) {
        bwr_springs_reset(state);
        return 0;
    }
    if (!state->started) bwr_start_springs(springs, state);
    const double due = bwr_clamp(state->leftover + (seconds > 0 ? seconds : 0), 0, longest) * BWR_SPRING_RATE;
    const int substeps = (int)(due + 0.001);
    for (int done = 0; done < substeps; ++done) {
        bwr_move_inputs(springs, state, bwr_min(1, (float)(1 / (due - done))));
        bwr_springs_substep(springs, state);
    }
    state->leftover = bwr_clamp(due - substeps, 0, 1) / BWR_SPRING_RATE;
    if (outputs) bwr_pose_springs(springs, state, outputs);
    return 1;
}
