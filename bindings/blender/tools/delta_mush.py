# SPDX-License-Identifier: GPL-3.0-or-later
"""Delta Mush as the reference of a measurement. Its frames are in the space of the character's model."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Literal

import numpy as np
from bpy.types import Object
from numpy.typing import ArrayLike

import bonewright

from ..scene import meshes
from ..scene.matrices import Array, array_of, is_uneven, mean_scale
from ..scene.skins import modifiers_above, skinning_of
from ..scene.steps import Progress, Steps

_POSITIONS_PER_STEP = 500_000  # smoothed at a time: a fraction of a second, so that Esc is noticed


@contextmanager
def up_to_skinning(skins: Sequence[Object]) -> Iterator[None]:
    """Disables the modifiers after the Armature. The reference is defined on the skinned mesh, before a Subdivision."""
    with ExitStack() as stack:
        for mesh in skins:
            stack.enter_context(meshes.only_modifiers(mesh, [*modifiers_above(mesh), skinning_of(mesh)]))
        yield


def delta_mush(
    model: bonewright.Model, frames: Array, smoothing: int, smoothing_type: Any, skip_vertices: ArrayLike = ()
) -> Steps[Array]:
    smoothed, step = np.empty_like(frames), max(1, _POSITIONS_PER_STEP // frames.shape[1])
    for first in range(0, len(frames), step):
        yield Progress("Smoothing the reference", first / len(frames))
        rows = slice(first, first + step)
        smoothed[rows] = bonewright.delta_mush(
            model, frames[rows], smoothing=smoothing, smoothing_type=smoothing_type, skip_vertices=skip_vertices
        )
    return smoothed


def with_uneven_scale(rig: Object, *recordings: Array) -> None:
    """Applies the armature's non-uniform scale, which the model's space leaves out, so that gaps are the world's."""
    if is_uneven(world := array_of(rig.matrix_world)):
        for frames in recordings:
            frames[:] = frames @ (world[:3, :3].T / mean_scale(world)).astype(np.float32)


def up_axis(rig: Object) -> Literal["y", "z"]:
    """The up axis of frames in the model's space. A rig from FBX or glTF has Y up there."""
    world = array_of(rig.matrix_world)
    return "y" if abs(world[2, 1]) > abs(world[2, 2]) and not is_uneven(world) else "z"
