# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tools leave in a file, as custom properties, so that their work is found after any renaming."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
from bpy.types import ID, Action, Collection, Object

from .sources import Source
from .steps import Refusal

# Version 1 had no targets, and one clip: the timeline from `first` to `last`. Version 2 had no driver or eased clips.
# Version 3 had one object as its source, and so no `more_sources`, `joined` or `collection`.
BAKE_VERSION = 4

DETAIL_AMOUNT = "bonewright_detail_"  # and a number, on a pose bone: the amount of that detail key

_BAKES = "bonewright_bakes"  # on an armature: each bake's record, by its key. On an action: its fingerprints, likewise
_BONE_MARK = "bonewright_bake"  # on a bone or a bone collection: its bake's key
_IN_CHAIN = "bonewright_chain"  # on a bone of a chain
_MADE = "bonewright_made"  # on an action that a bake had to create: "rig" or "garment"


def checked(owner: ID, record: Any, newest: int) -> Any:
    if record.get("version") not in range(1, newest + 1):
        raise Refusal(f'"{owner.name}" holds work of a newer Bonewright: update the extension')
    return record


def numbered(items: Iterable[Any]) -> dict[str, Any]:
    """A custom property cannot be a list of data-blocks, so those are stored by number."""
    return {str(index): item for index, item in enumerate(items)}


@dataclass(frozen=True)
class BakedClip:
    source: Source  # it has None in the place of an object that was deleted
    frames: range
    player: Object | None = None  # the armature that moved the source,
    action: Action | None = None  # and with what; None for the timeline
    keys: Action | None = None  # the action that was made for it
    shapes: bool = False  # its frames are the source's neutral and shape keys
    eased: bool = False  # the extension simulated it, after a run-up
    found_loop: bool = False  # its frames are the part of a longer range that loops best


class Fingerprint(NamedTuple):
    """An action as it was when a bake keyframed it."""

    motion: str  # a hash of the character's own F-curves
    keys: str  # a hash of the F-curves of the bake's bones


class GarmentFigures(NamedTuple):
    """What the library reports of a garment's driver."""

    expected_rms_mm: float | None
    inside_pct: float
    simulate_next: Sequence[str]


@dataclass(frozen=True)
class BoneDriver:
    """What moves a garment's bones, or helper bones, in any action."""

    table: str  # as JSON, for the armature's own bones, and in its space times `scale`
    scale: float
    rests: Mapping[str, Sequence[float]]  # of the bones that the table names: their matrices in the armature, flat
    keys_actions: bool = True  # otherwise it is meant for run time
    tolerance_mm: float = 0  # for Blender's interpolation
    solved: Sequence[Action] = ()  # their keyframes come from a simulation
    layered: Sequence[Action] = ()  # they play in the NLA together with those, so they get no keyframes
    figures: GarmentFigures | None = None


@dataclass(frozen=True)
class Bake:
    """The record of the bones that a tool added, with their actions and meshes.

    It is a custom property of the armature, with `tool`, `source`, `mesh`, `own_rig` (the bake created the armature),
    `hid_source`, `names` (the bones' original names), `clips`, `targets`, `made` (the actions that it created) and
    perhaps `driver`. For the tool "budget" the bones are helper bones, and the armature is a copy of the character's.

    `source`, `mesh` and `hid_source` are of the source's first object, and `more_sources` has the same for the others.
    An object has no `mesh` if it gave no vertices, or if they were `joined` into the first one's. A source of several
    objects has a `collection` for what the bake created.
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
        return checked(self.rig, self.rig[_BAKES][self.key], BAKE_VERSION)

    @property
    def source(self) -> Object | None:
        return self.rig[_BAKES][self.key].get("source")

    @property
    def sources(self) -> list[Object]:
        """The source's objects that are still in the file, in the order of its vertices."""
        return [item for entry in self._source_entries if (item := entry.get("source"))]

    @property
    def _source_entries(self) -> list[Any]:
        record = self.rig[_BAKES][self.key]
        return [record, *record.get("more_sources", {}).values()]

    def set_sources(self, objects: Sequence[Object], copies: Mapping[Object, Object], *, joined: bool) -> None:
        """`copies` has the skinned copy of each object that got one."""
        first, *more = (
            {"source": item, "hid_source": False} | ({"mesh": copies[item]} if item in copies else {})
            for item in objects
        )
        self.record.update(first | {"more_sources": numbered(more), "joined": joined})

    @property
    def source_meshes(self) -> list[tuple[Object | None, Object | None]]:
        """Each of the source's objects that got a skinned copy, and that copy. A joined mesh goes with the first."""
        return [(entry.get("source"), entry["mesh"]) for entry in self._source_entries if "mesh" in entry]

    @property
    def copies(self) -> list[Object]:
        """The skinned copies of the source that are still in the file. Together they have its vertices."""
        return [mesh for _, mesh in self.source_meshes if mesh]

    @property
    def mesh(self) -> Object | None:
        """The first of those."""
        return self.rig[_BAKES][self.key].get("mesh") or next(iter(self.copies), None)

    @property
    def is_joined(self) -> bool:
        return bool(self.rig[_BAKES][self.key].get("joined"))

    @property
    def collection(self) -> Collection | None:
        return self.rig[_BAKES][self.key].get("collection")

    @property
    def name(self) -> str:
        """What the user knows it by."""
        return str((self.collection or self.mesh or self.rig).name)

    @property
    def tool(self) -> str:
        return str(self.rig[_BAKES][self.key].get("tool", "bake"))

    @property
    def clips(self) -> list[BakedClip]:
        record = self.record
        if record["version"] == 1:
            keys = next((action for action in self.actions if was_made(action)), None)
            return [BakedClip(Source.of(self.source), range(record["first"], record["last"] + 1), keys=keys)]
        return [
            BakedClip(
                source=_source_of(clip),
                frames=range(clip["first"], clip["last"] + 1),
                player=clip["player"],
                action=clip["action"],
                keys=clip["keys"],
                shapes=bool(clip["shapes"]),
                eased=bool(clip.get("eased")),
                found_loop=bool(clip.get("found_loop")),
            )
            for clip in record["clips"].values()
        ]

    def set_clips(self, clips: Sequence[BakedClip]) -> None:
        record = self.record
        if record["version"] == 1:
            del record["first"], record["last"]
            record.update({"tool": "bake", "targets": {}})
        record["version"] = BAKE_VERSION
        record["clips"] = {
            str(index): {name: value for name, value in vars(clip).items() if name != "frames"}
            | {"source": clip.source.objects[0], "more_sources": numbered(clip.source.objects[1:])}
            | {"first": clip.frames[0], "last": clip.frames[-1]}
            for index, clip in enumerate(clips)
        }

    @property
    def has_driver(self) -> bool:
        return "driver" in self.rig[_BAKES][self.key]

    @property
    def driver(self) -> BoneDriver | None:
        if (fields := self.record.get("driver")) is None:
            return None
        if figures := fields.get("figures"):
            figures = GarmentFigures(
                figures.get("expected_rms_mm"), figures["inside_pct"], list(figures["simulate_next"])
            )
        return BoneDriver(
            table=fields["table"],
            scale=fields["scale"],
            rests=fields["rests"].to_dict(),
            keys_actions=bool(fields["keys_actions"]),
            tolerance_mm=fields["tolerance_mm"],
            solved=[action for action in fields["solved"].values() if action],
            layered=[action for action in fields["layered"].values() if action],
            figures=figures,
        )

    def set_driver(self, driver: BoneDriver) -> None:
        actions = {name: numbered(getattr(driver, name)) for name in ("solved", "layered")}
        self.record["driver"] = vars(driver) | actions | {"figures": driver.figures and driver.figures._asdict()}

    def fingerprint(self, action: Action) -> Fingerprint | None:
        mark = action.get(_BAKES, {}).get(self.key)
        return Fingerprint(*mark.split()) if isinstance(mark, str) else None

    def set_fingerprint(self, action: Action, fingerprint: Fingerprint | None) -> None:
        action[_BAKES][self.key] = " ".join(fingerprint) if fingerprint else True

    @property
    def target_meshes(self) -> list[tuple[Object | None, Object | None]]:
        """Each target mesh, and its skinned copy."""
        return [(entry["original"], entry["mesh"]) for entry in self._target_entries]

    @property
    def _target_entries(self) -> list[Any]:
        return list(self.rig[_BAKES][self.key].get("targets", {}).values())

    def add_target_mesh(self, original: Object, mesh: Object) -> None:
        self.record["targets"][str(len(self._target_entries))] = {"original": original, "mesh": mesh, "hid": False}

    @property
    def originals(self) -> list[Object]:
        """The source and target meshes, which the baked meshes replace."""
        clips = self.rig[_BAKES][self.key].get("clips", {}).values()
        of_clips = (item for clip in clips for item in _source_of(clip).objects)
        found = (*self.sources, *of_clips, *(original for original, _ in self.target_meshes))
        return [item for item in dict.fromkeys(found) if item]

    @property
    def meshes(self) -> list[Object]:
        """The meshes that the bake created."""
        return [*self.copies, *(mesh for _, mesh in self.target_meshes if mesh)]

    def hide_originals(self) -> None:
        for entry, flag, item in self._hiding():
            entry[flag] = not item.hide_get()
            item.hide_set(True)

    def show_originals(self) -> None:
        """Unhides the meshes that `hide_originals` hid."""
        for entry, flag, item in self._hiding():
            if entry[flag]:
                item.hide_set(False)

    def _hiding(self) -> list[tuple[Any, str, Object]]:
        found = [(entry, "hid_source", entry.get("source")) for entry in self._source_entries]
        found += [(entry, "hid", entry["original"]) for entry in self._target_entries]
        in_layer = set(bpy.context.view_layer.objects)
        return [entry for entry in found if entry[2] and entry[2] in in_layer]

    @property
    def bones(self) -> list[str]:
        return [bone.name for bone in self.rig.data.bones if bone.get(_BONE_MARK) == self.key]

    @property
    def has_chains(self) -> bool:
        return any(is_in_chain(self.rig.data.bones[name]) for name in self.bones)

    @property
    def collections(self) -> list[Any]:
        return [found for found in self.rig.data.collections_all if found.get(_BONE_MARK) == self.key]

    @property
    def actions(self) -> list[Action]:
        return [action for action in bpy.data.actions if self.key in action.get(_BAKES, ())]

    def claim_bone(self, bone: Any, *, in_chain: bool = False) -> None:
        bone[_BONE_MARK] = self.key
        if in_chain:
            bone[_IN_CHAIN] = True

    def claim_collection(self, collection: Any) -> None:
        collection[_BONE_MARK] = self.key

    def claim_action(self, action: Action) -> None:
        action[_BAKES] = {**action.get(_BAKES, {}), self.key: True}
        if self.is_users_copy(action):  # a newly created action is not in the record yet
            self.record["made"][uuid.uuid4().hex] = action

    def is_users_copy(self, action: Action) -> bool:
        """Whether the user duplicated this action from one that a bake created. A duplicate has the same marks."""
        return was_made(action) and "made" in self.record and action not in self.record["made"].values()

    def release(self, owner: ID) -> None:
        """Removes this bake's mark from an action, or its record from the armature."""
        del owner[_BAKES][self.key]
        if not owner[_BAKES]:
            del owner[_BAKES]


def _source_of(clip: Any) -> Source:
    return Source.of(clip["source"], *clip.get("more_sources", {}).values())


def bakes_on(rig: Object, tool: str = "bake") -> list[Bake]:
    return [bake for key in rig.get(_BAKES, ()) if (bake := Bake(rig, key)).tool == tool]


def all_bakes(tool: str = "bake") -> list[Bake]:
    return [bake for item in bpy.context.scene.objects if item.type == "ARMATURE" for bake in bakes_on(item, tool)]


def garments() -> list[Object]:
    """The meshes that bakes created or replaced. They do not count as part of a character's body."""
    return [item for bake in all_bakes() for item in (*bake.originals, *bake.meshes)]


def baked_bones(rig: Object) -> set[str]:
    return {name for bake in bakes_on(rig) for name in bake.bones}


def bakes_with_bones_in(rig: Object) -> list[Bake]:
    """The bakes and fits that added bones to this armature, or to the one that it is a copy of. Fits come first."""
    found: dict[str, Bake] = {}
    for made in (*all_bakes("budget"), *all_bakes()):
        if Bake(rig, made.key).bones and (made.key not in found or made.rig == rig):
            found[made.key] = made
    return list(found.values())


def clear_bakes(rig: Object) -> None:
    """Removes the bakes' records from a copy of an armature, so that it is not mistaken for the original."""
    rig.pop(_BAKES, None)


def is_in_chain(bone: Any) -> bool:
    return _IN_CHAIN in bone


def mark_made(action: Action, *, garment: bool) -> None:
    action[_MADE] = "garment" if garment else "rig"


def was_made(action: Action) -> bool:
    return _MADE in action


def is_garment_action(action: Action) -> bool:
    """Whether the action animates only bones that a bake added. It is then not one of the character's clips."""
    return bool(action.get(_MADE) == "garment")
