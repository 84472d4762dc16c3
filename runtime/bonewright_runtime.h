/* The arithmetic of Bonewright's drivers, in C99 with no allocation, so that a game can compile the same source as the
 * library does. docs/driver-table.md defines it. Angles are in radians.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef BONEWRIGHT_RUNTIME_H
#define BONEWRIGHT_RUNTIME_H

#include <math.h>

typedef struct bwr_quaternion {
    double x, y, z, w;
} bwr_quaternion;

/* First `b`, then `a`. */
static inline bwr_quaternion bwr_multiply(bwr_quaternion a, bwr_quaternion b) {
    const bwr_quaternion product = {
        b.x * a.w + a.x * b.w + (a.y * b.z - a.z * b.y), b.y * a.w + a.y * b.w + (a.z * b.x - a.x * b.z),
        b.z * a.w + a.z * b.w + (a.x * b.y - a.y * b.x), a.w * b.w - (a.x * b.x + a.y * b.y + a.z * b.z)};
    return product;
}

static inline bwr_quaternion bwr_conjugate(bwr_quaternion q) {
    const bwr_quaternion conjugate = {-q.x, -q.y, -q.z, q.w};
    return conjugate;
}

/* Of unit length, with a `w` that is not negative. */
static inline bwr_quaternion bwr_normalize(bwr_quaternion q) {
    const double length = sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
    const double scale = length > 1e-36 ? (q.w < 0 ? -1 : 1) / length : 0;
    const bwr_quaternion unit = {q.x * scale, q.y * scale, q.z * scale, q.w * scale};
    return unit;
}

static inline double bwr_clamp(double value, double least, double most) {
    return value < least ? least : value > most ? most : value;
}

/* A joint's rotation from its rest, as its swing about X, its twist about Y and its swing about Z. `rest` and `frame`
 * are the joint's in the driver table, and `rotation` is the bone's now, in its parent's space. */
static inline void bwr_swing_twist(bwr_quaternion rest, bwr_quaternion frame, bwr_quaternion rotation,
                                   double angles[3]) {
    const bwr_quaternion from_rest =
        bwr_normalize(bwr_multiply(bwr_conjugate(bwr_multiply(rest, frame)), bwr_multiply(rotation, frame)));
    const double twist = 2 * atan2(from_rest.y, fabs(from_rest.w));
    const bwr_quaternion untwist = {0, sin(-twist / 2), 0, cos(-twist / 2)};
    const bwr_quaternion swing = bwr_multiply(from_rest, untwist);
    angles[0] = 2 * asin(bwr_clamp(swing.x, -1, 1));
    angles[1] = twist;
    angles[2] = 2 * asin(bwr_clamp(swing.z, -1, 1));
}

/* A shape key's amount at one of those angles: 0 outside the outer two of its four rising angles, and 1 between the
 * inner. */
static inline float bwr_shape_key_amount(const double ramp[4], double angle) {
    const double rising = (angle - ramp[0]) / (ramp[1] - ramp[0]), falling = (ramp[3] - angle) / (ramp[3] - ramp[2]);
    const double amount = falling < rising ? falling : rising;
    return (float)(amount > 0 ? (amount < 1 ? amount : 1) : 0);
}

#endif
