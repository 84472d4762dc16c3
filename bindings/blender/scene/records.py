# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tools leave in a file, as custom properties, so that their work is found after any renaming."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import ID, Action, Object

from .steps import Refusal

BAKE_VERSION = 2  # version 1 had no targets, and one clip: the timeline from `first` to `last`
CORRECTIVES_VERSION = 1

_BAKES = "bonewright_bakes"  # on an armature: a record for each key. On an action: the keys that have curves in it
_BONE_MARK = "bonewright_bake"  # on a bone: its bake's key
_MADE = "bonewright_made"  # on an action that a bake had to create: "rig" or "garment"
_CORRECTIVES = "bonewright_correctives"  # on an armature


def _checked(owner: ID, record: Any, newest: int) -> Any:
    if record.get("version") not in range(1, newest + 1):
        raise Refusal(f'"{owner.name}" holds work of a newer Bonewright: update the extension')
    return record


@dataclass(frozen=True)
class BakedClip:
    source: Object
    frames: range
    player: Object | None = None  # the armature that moved the source,
    action: Action | None = None  # and with what; None for the timeline
    keys: Action | None = None  # the action that was made for it
    shapes: bool = False  # its frames are the source's neutral and shape keys


@dataclass(frozen=True)
class Bake:
    """Bones that a tool added, with their keys and meshes.

    Its record has the `tool`, `source`, `mesh`, `own_rig`, `hid_source`, the bones' first `names`, `clips`,
    `targets`, and those of its actions that a bake `made`. For the tool "budget" the bones are helpers, and the
    armature is a copy of the character's.
    """

    rig: Object
    key: str

    @classmethod
    def create(cls, rig: Object, *, source: Object, own_rig: bool, tool: str = "bake") -> "Bake":
        if _BAKES not in rig:
            rig[_BAKES] = {}
        key, fields = uuid.uuid4().hex, {"tool": tool, "source": source, "own_rig": own_rig, "hid_source": False}
        rig[_BAKES][key] = {"version": BAKE_VERSION, **fields, "names": {}, "clips": {}, "targets": {}, "made": {}}
        return cls(rig, key)

    @property
    def exists(self) -> bool:
        return self.key in self.rig.get(_BAKES, ())

    @property
    def record(self) -> Any:
        return _checked(self.rig, self.rig[_BAKES][self.key], BAKE_VERSION)

    @property
    def source(self) -> Object | None:
        return self.rig[_BAKES][self.key].get("source")

    @property
    def mesh(self) -> Object | None:
        return self.rig[_BAKES][self.key].get("mesh")

    @property
    def tool(self) -> str:
        return str(self.rig[_BAKES][self.key].get("tool", "bake"))

    @property
    def clips(self) -> list[BakedClip]:
        record = self.record
        if record["version"] == 1:
            keys = next((action for action in self.actions if was_made(action)), None)
            return [BakedClip(self.source, range(record["first"], record["last"] + 1), keys=keys)]
        return [
            BakedClip(
                c["source"], range(c["first"], c["last"] + 1), c["player"], c["action"], c["keys"], bool(c["shapes"])
            )
            for c in record["clips"].values()
        ]

    def set_clips(self, clips: Sequence[BakedClip]) -> None:
        record = self.record
        if record["version"] == 1:
            del record["first"], record["last"]
            record.update({"version": BAKE_VERSION, "tool": "bake", "targets": {}})
        record["clips"] = {
            str(index): {name: getattr(clip, name) for name in ("source", "player", "action", "keys", "shapes")}
            | {"first": clip.frames[0], "last": clip.frames[-1]}
            for index, clip in enumerate(clips)
        }

    @property
    def targets(self) -> list[tuple[Object | None, Object | None]]:
        """Each original, and its skinned copy."""
        return [(entry["original"], entry["mesh"]) for entry in self._targets]

    @property
    def _targets(self) -> list[Any]:
        return list(self.rig[_BAKES][self.key].get("targets", {}).values())

    def add_target(self, original: Object, mesh: Object) -> None:
        self.record["targets"][str(len(self._targets))] = {"original": original, "mesh": mesh, "hid": False}

    @property
    def originals(self) -> list[Object]:
        """The meshes that it stands in for."""
        sources = (clip["source"] for clip in self.rig[_BAKES][self.key].get("clips", {}).values())
        return [item for item in (self.source, *sources, *(original for original, _ in self.targets)) if item]

    @property
    def meshes(self) -> list[Object]:
        """Those that it made."""
        return [item for item in (self.mesh, *(mesh for _, mesh in self.targets)) if item]

    def hide_originals(self) -> None:
        for entry, flag, item in self._hiding():
            entry[flag] = not item.hide_get()
            item.hide_set(True)

    def show_originals(self) -> None:
        """Those that it hid."""
        for entry, flag, item in self._hiding():
            if entry[flag]:
                item.hide_set(False)

    def _hiding(self) -> list[tuple[Any, str, Object]]:
        found = [(self.record, "hid_source", self.source), *((t, "hid", t["original"]) for t in self._targets)]
        return [entry for entry in found if entry[2] in bpy.context.view_layer.objects.values()]

    @property
    def bones(self) -> list[str]:
        return [bone.name for bone in self.rig.data.bones if bone.get(_BONE_MARK) == self.key]

    @property
    def actions(self) -> list[Action]:
        return [action for action in bpy.data.actions if self.key in action.get(_BAKES, ())]

    def claim_bone(self, bone: Any) -> None:
        bone[_BONE_MARK] = self.key

    def claim_action(self, action: Action) -> None:
        action[_BAKES] = {**action.get(_BAKES, {}), self.key: True}
        if self.is_users_copy(action):  # as it would seem until now
            self.record["made"][uuid.uuid4().hex] = action

    def is_users_copy(self, action: Action) -> bool:
        """A duplicate of an action that a bake made has its marks too."""
        return was_made(action) and "made" in self.record and action not in self.record["made"].values()

    def release(self, owner: ID) -> None:
        """Takes its mark off an action, or its record off the rig."""
        del owner[_BAKES][self.key]
        if not owner[_BAKES]:
            del owner[_BAKES]


def bakes_on(rig: Object, tool: str = "bake") -> list[Bake]:
    return [bake for key in rig.get(_BAKES, ()) if (bake := Bake(rig, key)).tool == tool]


def all_bakes(tool: str = "bake") -> list[Bake]:
    return [bake for item in bpy.context.scene.objects if item.type == "ARMATURE" for bake in bakes_on(item, tool)]


def garments() -> list[Object]:
    """The meshes that bakes made or stand in for. They are no part of a character's body."""
    return [item for bake in all_bakes() for item in (*bake.originals, *bake.meshes)]


def baked_bones(rig: Object) -> set[str]:
    return {name for bake in bakes_on(rig) for name in bake.bones}


def disown_copy(rig: Object) -> None:
    """A copy of an armature must not be taken for the one that holds the work."""
    for name in (_BAKES, _CORRECTIVES):
        rig.pop(name, None)


def mark_made(action: Action, *, garment: bool) -> None:
    action[_MADE] = "garment" if garment else "rig"


def was_made(action: Action) -> bool:
    return _MADE in action


def is_garment_action(action: Action) -> bool:
    """It moves only bones that a bake added, and so is no clip of the character's."""
    return bool(action.get(_MADE) == "garment")


def correctives_on(rig: Object) -> Any:
    """None, or a record with the driver `table`, the reference's `smoothing` and `smoothing_type`, and `bare`:
    the meshes that had no shape keys before.
    """
    return _checked(rig, rig[_CORRECTIVES], CORRECTIVES_VERSION) if _CORRECTIVES in rig else None


def set_correctives(rig: Object, fields: dict[str, Any] | None) -> None:
    if fields is None:
        rig.pop(_CORRECTIVES, None)
    else:
        rig[_CORRECTIVES] = {**fields, "version": CORRECTIVES_VERSION}
