# SPDX-License-Identifier: GPL-3.0-or-later
"""What the targets of correctives that come from the scene share: another object, and sculpts."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from bpy.types import Object

from ..scene.clips import Clip
from ..scene.matrices import Array
from ..scene.state import all_overridden
from ..scene.steps import Steps
from .bake_source import live_candidates
from .results import vertex_count

FAR = 0.05  # of the character's size. If half of a mesh's vertices are further off, it is in another place or pose


@dataclass(frozen=True)
class TargetFrames:
    frames: Array  # of all the skins' vertices, in the model's space
    meshes: Collection[Object]  # those that it stands for. The others have plain skinning there
    notes: Sequence[str]


class GivenTarget(Protocol):
    @property
    def clips(self) -> list[Clip]:
        """The poses that it has a shape for."""

    def read(self, plain: Array) -> Steps[TargetFrames]:
        """`plain` is the skins in those poses, without correctives."""


def without_subdivision(item: Object, counts: Collection[int]) -> AbstractContextManager[None]:
    """Disables Subdivision and Solidify at the end of the stack, unless they give it one of these vertex counts."""
    return all_overridden([] if vertex_count([item]) in counts else live_candidates(item), show_viewport=False)


def size_of(positions: Array) -> float:
    return float(np.linalg.norm(np.ptp(positions, axis=0)))


def median_distance(positions: Array, others: Array) -> float:
    return float(np.median(np.linalg.norm(positions - others, axis=1)))
