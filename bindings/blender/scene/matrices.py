# SPDX-License-Identifier: GPL-3.0-or-later
"""Stacks of 4 x 4 matrices in double precision; `mathutils` has only single."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Y_UP_TO_Z_UP: Array = np.array([[1, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]], float)

_ROUNDING = 5e-6  # by which a rotation that was stored as floats may miss being orthonormal


class Transforms(NamedTuple):
    """Transforms as a translation, a 3 x 3 rotation and a scale each."""

    translation: Array
    rotation: Array
    scale: Array

    def composed(self) -> Array:
        matrices = np.zeros((*self.translation.shape[:-1], 4, 4))
        matrices[..., :3, :3] = self.rotation * self.scale[..., None, :]
        matrices[..., :3, 3] = self.translation
        matrices[..., 3, 3] = 1
        return matrices


def array_of(matrix: Any) -> Array:
    return np.array(matrix, np.float64)


def arrays_of(matrices: Sequence[Any]) -> Array:
    """As `array_of`, for many 4 x 4 matrices, and several times as fast."""
    rows = (row[:] for matrix in matrices for row in matrix[:])
    return np.fromiter(chain.from_iterable(rows), np.float64, 16 * len(matrices)).reshape(-1, 4, 4)


def scaling(factor: float) -> Array:
    return np.diag([factor, factor, factor, 1.0])


def rescaled(matrices: Array, factor: float) -> Array:
    """The same transforms, in a space whose lengths are `factor` times as large."""
    return scaling(factor) @ matrices @ scaling(1 / factor)


def inverse(matrices: Array) -> Array:
    """The inverses, or the pseudo-inverses if one is singular, as for a bone with a scale of zero."""
    try:
        return np.linalg.inv(matrices)
    except np.linalg.LinAlgError:
        return np.linalg.pinv(matrices)


def transform_points(matrix: Array, points: Array) -> Array:
    """The transformed points. For the identity, which is common, it returns `points` itself and no copy."""
    return points if np.array_equal(matrix, np.eye(4)) else points @ matrix[:3, :3].T + matrix[:3, 3]


def mean_scale(matrix: Array) -> float:
    return float(abs(np.linalg.det(matrix[:3, :3])) ** (1 / 3))


def is_uneven(matrices: Array) -> bool:
    """Whether any of the matrices has a non-uniform scale, beyond rounding."""
    linear = matrices[..., :3, :3]
    if np.abs(linear.swapaxes(-1, -2) @ linear - np.eye(3)).max(initial=0) < _ROUNDING:
        return False
    singular_values = np.linalg.svd(linear, compute_uv=False)
    return bool((singular_values[..., 0] - singular_values[..., 2] > 2e-5 * singular_values[..., 0]).any())


def split(matrices: Array) -> tuple[Transforms, Array]:
    """Factors each matrix exactly, by SVD, into a transform without shear and a rotation that is applied first."""
    u, singular_values, vt = np.linalg.svd(matrices[..., :3, :3])
    for factor in (u, vt.swapaxes(-1, -2)):
        sign = np.sign(np.linalg.det(factor))
        factor[..., 2] *= sign[..., None]
        singular_values[..., 2] *= sign
    return Transforms(matrices[..., :3, 3], u, singular_values), vt


def decompose(matrices: Array) -> Transforms:
    """The nearest transforms without shear. A mirror goes into the X scale."""
    linear = matrices[..., :3, :3]
    gram = linear.swapaxes(-1, -2) @ linear
    if np.abs(gram - np.eye(3)).max(initial=0) < _ROUNDING and (np.linalg.det(linear) > 0).all():
        rotation = linear @ (1.5 * np.eye(3) - 0.5 * gram)  # a Newton-Schulz step, many times as fast as the SVD
        return Transforms(matrices[..., :3, 3], rotation, (rotation * linear).sum(axis=-2))
    proper = linear.copy()
    proper[..., 0] *= np.where(np.linalg.det(linear) < 0, -1, 1)[..., None]
    u, _, vt = np.linalg.svd(proper)
    u[..., 2] *= np.sign(np.linalg.det(u @ vt))[..., None]
    rotation = u @ vt
    return Transforms(matrices[..., :3, 3], rotation, (rotation * linear).sum(axis=-2))


def rigid(matrices: Array) -> Array:
    parts = decompose(matrices)
    return parts._replace(scale=np.ones_like(parts.scale)).composed()


def quaternions(rotations: Array) -> Array:
    """Quaternions (x, y, z, w) for n x 3 x 3 rotations. Each has the sign that is nearer to the one before it."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(rotations, 0, -1)
    multiples = np.array(  # each row is the quaternion, times four of one of its own components
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    found = multiples[np.einsum("iin->in", multiples).argmax(axis=0), :, np.arange(len(rotations))]
    found /= np.linalg.norm(found, axis=1, keepdims=True)
    agreement = np.concatenate([found[:1, 3], (found[1:] * found[:-1]).sum(axis=1)])
    return found * np.cumprod(np.where(agreement < 0, -1, 1))[:, None]


def smoothstep(along: Array) -> Array:
    """Rises from 0 at 0 to 1 at 1, with no slope at either end."""
    return along**2 * (3 - 2 * along)
