# SPDX-License-Identifier: GPL-3.0-or-later
"""The records of an armature's sculpts. A sculpt is a pose, with posed copies of meshes for the artist to shape."""

import uuid
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from .checks import is_in_scene
from .matrices import Array
from .poses import StoredPose
from .records import checked

VERSION = 1

_SCULPTS = "bonewright_sculpts"  # a custom property of the armature: each sculpt's record, by its key


@dataclass(frozen=True)
class PosedCopy:
    copy: Object
    mesh: Object | None  # that it is a copy of
    skinned: Array  # the mesh's vertices in the pose when it was copied, without correctives, in the copy's own space
    into_model: Array  # 4 x 4, from that space


@dataclass(frozen=True)
class Sculpt:
    rig: Object
    key: str

    @classmethod
    def create(cls, rig: Object, pose: StoredPose) -> "Sculpt":
        if _SCULPTS not in rig:
            rig[_SCULPTS] = {}
        key = uuid.uuid4().hex
        rig[_SCULPTS][key] = {"version": VERSION, "name": "", "pose": pose.record, "copies": {}}
        return cls(rig, key)

    @property
    def _stored(self) -> Any:
        return self.rig[_SCULPTS][self.key]

    @property
    def _record(self) -> Any:
        return checked(self.rig, self._stored, VERSION)

    @property
    def pose(self) -> StoredPose:
        return StoredPose(self._record["pose"].to_dict())

    @property
    def objects(self) -> list[Object]:
        """Its copies, with those that were deleted from the scene but that the record keeps in the file."""
        return [entry["copy"] for entry in self._stored["copies"].values() if entry["copy"]]

    @property
    def is_deleted(self) -> bool:
        return not any(map(is_in_scene, self.objects))

    @property
    def name(self) -> str:
        """That of its first copy."""
        return str(next((copy.name for copy in self.objects if is_in_scene(copy)), self._stored["name"]))

    @property
    def copies(self) -> list[PosedCopy]:
        """Those that are in the scene."""
        return [
            PosedCopy(e["copy"], e["mesh"], np.reshape(e["skinned"], (-1, 3)), np.reshape(e["into_model"], (4, 4)))
            for e in self._record["copies"].values()
            if is_in_scene(e["copy"])
        ]

    @property
    def has_lost_a_copy(self) -> bool:
        return not all(is_in_scene(entry["copy"]) for entry in self._record["copies"].values())

    def add_copy(self, posed: PosedCopy) -> None:
        record = self._record
        arrays = {"skinned": posed.skinned.astype(np.float32).ravel(), "into_model": posed.into_model.ravel()}
        earlier = (key for key, entry in record["copies"].items() if entry["mesh"] == posed.mesh)
        record["copies"][next(earlier, uuid.uuid4().hex)] = vars(posed) | arrays
        record["name"] = self.name

    def release(self) -> None:
        del self.rig[_SCULPTS][self.key]
        if not self.rig[_SCULPTS]:
            clear_sculpts(self.rig)


def sculpts_on(rig: Object) -> list[Sculpt]:
    return [Sculpt(rig, key) for key in rig.get(_SCULPTS, ())]


def clear_sculpts(rig: Object) -> None:
    rig.pop(_SCULPTS, None)


def rig_of_copy(item: Object | None) -> Object | None:
    """The armature that has this object in one of its sculpts."""
    rigs = (rig for rig in bpy.context.scene.objects if rig.type == "ARMATURE")
    return next((rig for rig in rigs if any(item in sculpt.objects for sculpt in sculpts_on(rig))), None)
