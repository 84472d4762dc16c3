# SPDX-License-Identifier: GPL-3.0-or-later
"""Carries edits of material slots, and of the faces' slots, to a fresh copy of a mesh."""

import zlib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Material, Object

from ..scene.matrices import Array
from ..scene.meshes import read
from ..scene.records import numbered
from .face_matching import FaceMatch
from .three_way_merge import Merge, identified

_SLOTS, _FACES = "the material slots", "the faces' materials"
_UNKNOWN = -1  # as a face's slot


class _Slot(NamedTuple):
    material: Material | None = None
    on_object: bool = False
    beneath: Material | None = None  # the mesh's own, which the object's overrides


def record_materials(item: Object) -> dict[str, Any]:
    """Of a fresh copy, whose slots are all the mesh's."""
    slots = _slots_of(item)
    faces = zlib.compress(_face_slots(item).astype("<i2").tobytes()).hex()
    return {"slots": numbered({"material": slot.material} for slot in slots), "faces": faces}


def merge_materials(merge: Merge, record: Any, old: Object, new: Object, match: FaceMatch, *, same_faces: bool) -> None:
    """`same_faces` says whether `old` still has the faces that were recorded."""
    if not merge.recorded and _slots_of(old) == [_Slot()]:  # more likely the source has got its materials since
        return
    copied = [_Slot(entry.get("material")) for entry in record["slots"].values()]
    edited, fresh = (identified(copied, _slots_of(item), lambda slot: slot.material) for item in (old, new))
    before, edits = dict[Hashable, _Slot](enumerate(copied)), len(merge.kept)
    keys = [*dict.fromkeys([*merge.order(_SLOTS, edited, fresh), *before])]
    slots = [merge.choose(_SLOTS, before.get(key), edited.get(key), fresh.get(key)) for key in keys]

    def places(own: Iterable[Hashable], faces: Array) -> Array:
        return np.array([keys.index(key) for key in own])[faces]

    then = places(before, np.frombuffer(zlib.decompress(bytes.fromhex(record["faces"])), "<i2"))
    if not same_faces:
        then = np.full(len(old.data.polygons), then[0] if len(np.unique(then)) == 1 else _UNKNOWN)
    faces = _merged_faces(merge, then, places(edited, _face_slots(old)), places(fresh, _face_slots(new)), match)
    if len(merge.kept) > edits:
        for place in np.unique(faces).tolist():  # one side may have removed a slot that the other gave faces
            slots[place] = slots[place] or edited.get(keys[place]) or fresh[keys[place]]
        _write(new, {place: slot for place, slot in enumerate(slots) if slot}, faces)


def _merged_faces(merge: Merge, copied: Array, edited: Array, fresh: Array, match: FaceMatch) -> Array:
    """Each new face's slot. `copied` and `edited` are for the old faces."""
    changed, merged = edited != copied, fresh.copy()
    if changed.any() and len(np.unique(edited)) == 1 and not match.covers_old:  # one slot for all suits any faces
        merge.keep(_FACES)
        return np.full_like(fresh, edited[0])
    if (changed & (match.faces < 0)).any():
        merge.lost.append(_FACES)
    carried = changed & (match.faces >= 0)
    targets = match.faces[carried]
    merged[targets] = edited[carried]
    if (overridden := merged[targets] != fresh[targets]).any():
        merge.keep(_FACES, conflict=bool((fresh[targets] != copied[carried])[overridden].any()))
    return merged


def _slots_of(item: Object) -> Sequence[_Slot]:
    """A mesh with no slots looks like one with an empty slot, and counts as that."""
    pairs = zip(item.material_slots, item.data.materials, strict=False)
    slots = [_Slot(slot.material, True, own) if slot.link == "OBJECT" else _Slot(own) for slot, own in pairs]
    return slots or [_Slot()]


def _face_slots(item: Object) -> Array:
    return np.clip(read(item.data.polygons, "material_index", kind=np.int32), 0, len(_slots_of(item)) - 1)


def _write(item: Object, slots: Mapping[int, _Slot], faces: Array) -> None:
    """`faces` are keys of `slots`."""
    item.data.materials.clear()
    for index, slot in enumerate(slots.values() if list(slots.values()) != [_Slot()] else ()):
        item.data.materials.append(slot.beneath if slot.on_object else slot.material)
        if slot.on_object:
            item.material_slots[index].link = "OBJECT"
            item.material_slots[index].material = slot.material
    item.data.polygons.foreach_set("material_index", np.searchsorted(list(slots), faces).astype(np.int32))
    item.data.update()
