# SPDX-License-Identifier: GPL-3.0-or-later
"""Delta Mush as the reference of a measurement. Its frames are in the space of the character's model."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, Literal

import numpy as np
from bpy.types import Object

import bonewright

from ..scene import meshes
from ..scene.matrices import Array, array_of, is_uneven, mean_scale
from ..scene.skins import modifiers_above, skinning_of
from ..scene.steps import Progress, Steps

_POSITIONS_PER_STEP = 500_000  # of the reference: a fraction of a second, between two looks at Esc


@contextmanager
def up_to_skinning(skins: Sequence[Object]) -> Iterator[None]:
    """The reference is defined on the skinned mesh, before any Subdivision below the Armature modifier."""
    with ExitStack() as stack:
        for mesh in skins:
            stack.enter_context(meshes.only_modifiers(mesh, [*modifiers_above(mesh), skinning_of(mesh)]))
        yield


def delta_mush(model: bonewright.Model, frames: Array, smoothing: int, smoothing_type: Any) -> Steps[Array]:
    smoothed, step = np.empty_like(frames), max(1, _POSITIONS_PER_STEP // frames.shape[1])
    for first in range(0, len(frames), step):
        yield Progress("Smoothing the reference", first / len(frames))
        rows = slice(first, first + step)
        smoothed[rows] = bonewright.delta_mush(model, frames[rows], smoothing=smoothing, smoothing_type=smoothing_type)
    return smoothed


def with_uneven_scale(rig: Object, *recordings: Array) -> None:
    """Gives them what the model's space leaves out of the armature's scale, so that their gaps are the world's."""
    if is_uneven(world := array_of(rig.matrix_world)):
        for frames in recordings:
            frames[:] = frames @ (world[:3, :3].T / mean_scale(world)).astype(np.float32)


def up_axis(rig: Object) -> Literal["y", "z"]:
    """Of such frames. A rig from FBX or glTF lies down in its own space."""
    world = array_of(rig.matrix_world)
    return "y" if abs(world[2, 1]) > abs(world[2, 2]) and not is_uneven(world) else "z"
