# SPDX-License-Identifier: GPL-3.0-or-later
"""A rig's pose, stored with all the controls that make it, so that the rig can take it again."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, PoseBone
from mathutils import Matrix

from .clips import AT_REST, constraint_targets, controllers_of
from .matrices import Array, array_of, inverse, rigid
from .records import numbered
from .skeleton import skeleton_of
from .state import SavedProperties

_SAME_ROTATION = 0.01  # in any element of the matrix: about half a degree


@dataclass(frozen=True)
class StoredPose:
    """`record` has the `frame`, and `objects`: the rig, then what its constraints follow, each with a `state` in JSON.

    A state has the object's `transform`, its `settings` (custom properties and constraints' influences), and its
    `bones` by name. Each of those has the same two, its `rest`, and if it deforms, the `rotation` that it gives skin.
    """

    record: Any

    @classmethod
    def of(cls, rig: Object) -> "StoredPose":
        armatures = controllers_of(rig)
        targets = (target for armature in armatures for target in constraint_targets(armature))
        objects = dict.fromkeys([*armatures, *targets])
        entries = [{"object": item, "state": json.dumps(_state_of(item, rig))} for item in objects]
        return cls({"frame": bpy.context.scene.frame_current, "objects": numbered(entries)})

    @property
    def frame(self) -> int:
        return int(self.record["frame"])

    def apply(self, rig: Object) -> None:
        """Poses the rig, without keyframes. Go to `frame` first: a change of frame undoes it."""
        for item, state in self._states(rig):
            if item != rig:
                item.matrix_basis = _space_of(item, rig) @ Matrix(state["transform"])
            _set_settings(item, "", state["settings"])
            for bone, stored in _matched_bones(item, state):
                bone.matrix_basis = Matrix(stored["transform"])
                _set_settings(item, bone.path_from_id(), stored["settings"])
        bpy.context.view_layer.update()

    @contextmanager
    def applied(self, rig: Object) -> Iterator[None]:
        with ExitStack() as stack:
            for item, state in self._states(rig):
                paths = [*AT_REST, *state["settings"]]
                for bone, stored in _matched_bones(item, state):
                    tails = [*(f".{name}" for name in AT_REST), *stored["settings"]]
                    paths += [bone.path_from_id() + tail for tail in tails]
                stack.callback(SavedProperties(item, (path.removeprefix(".") for path in paths)).restore)
            self.apply(rig)
            yield

    def differing_bones(self, rig: Object) -> list[str]:
        """The deforming bones that are rotated otherwise now than in the stored pose."""
        _, state = next(self._states(rig))
        return [
            bone.name
            for bone, stored in _matched_bones(rig, state)
            if "rotation" in stored and np.abs(_rotation_of(bone) - stored["rotation"]).max() > _SAME_ROTATION
        ]

    def _states(self, rig: Object) -> Iterator[tuple[Object, Any]]:
        for index, entry in enumerate(self.record["objects"].values()):
            if item := entry["object"] if index else rig:
                yield item, json.loads(entry["state"])


def is_bent(rig: Object) -> bool:
    """Whether any two of the deforming bones are rotated differently."""
    rotations = [_rotation_of(rig.pose.bones[name]) for name in skeleton_of(rig).deforming]
    return bool(np.ptp(rotations, axis=0).max() > _SAME_ROTATION)


def _rotation_of(bone: PoseBone) -> Array:
    return rigid(array_of(bone.matrix) @ inverse(array_of(bone.bone.matrix_local)))[:3, :3]


def _space_of(item: Object, rig: Object) -> Matrix:
    """A control with no parent is stored relative to the rig, which may be moved later."""
    return Matrix() if item.parent else rig.matrix_world


def _state_of(item: Object, rig: Object) -> Any:
    bones = {}
    for bone in item.pose.bones if item.pose else ():
        state = {"transform": array_of(bone.matrix_basis).tolist(), "settings": _settings_of(bone), "rest": _rest(bone)}
        bones[bone.name] = state | ({"rotation": _rotation_of(bone).tolist()} if bone.bone.use_deform else {})
    transform = inverse(array_of(_space_of(item, rig))) @ array_of(item.matrix_basis)
    return {"transform": transform.tolist(), "settings": _settings_of(item), "bones": bones}


def _rest(bone: PoseBone) -> list[float]:
    return [*bone.bone.head_local, *bone.bone.tail_local]


def _settings_of(owner: Object | PoseBone) -> dict[str, float]:
    """Such as an IK switch, by the end of its data path."""
    quoted = bpy.utils.escape_identifier
    numbers = {name: value for name, value in owner.items() if isinstance(value, int | float)}
    custom = {f'["{quoted(name)}"]': value for name, value in numbers.items() if not name.startswith("bonewright")}
    return custom | {f'.constraints["{quoted(c.name)}"].influence': c.influence for c in owner.constraints}


def _set_settings(item: Object, owner_path: str, settings: dict[str, float]) -> None:
    wanted = SavedProperties(item, ())
    wanted.values = {(owner_path + tail).removeprefix("."): value for tail, value in settings.items()}
    wanted.restore()


def _matched_bones(item: Object, state: Any) -> Iterator[tuple[PoseBone, Any]]:
    """Each stored bone that still exists. One that has been renamed is found by its head and tail."""
    bones = item.pose.bones if item.pose else {}
    unknown = [bone for bone in bones if bone.name not in state["bones"]]
    for name, stored in state["bones"].items():
        if name in bones:
            yield bones[name], stored
        elif renamed := next((bone for bone in unknown if np.allclose(_rest(bone), stored["rest"], atol=1e-5)), None):
            unknown.remove(renamed)
            yield renamed, stored
