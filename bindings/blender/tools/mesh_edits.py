# SPDX-License-Identifier: GPL-3.0-or-later
"""Keeps the user's edits to a baked mesh's materials and UVs when a new bake replaces it."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Object

from ..scene import checks
from .face_matching import match_faces, topology_of
from .material_edits import merge_materials, record_materials
from .three_way_merge import Merge
from .uv_edits import merge_uvs, record_uvs

VERSION = 1

_RECORD = "bonewright_copied"  # a custom property of a baked object: its materials and UVs as they were copied


def mark_as_copied(baked: Iterable[Object]) -> None:
    """Call it on fresh copies. Whatever differs from this later is the user's edit."""
    for item in baked:
        item[_RECORD] = _record_of(item)


def carry_edits(old: Object, new: Object) -> list[str]:
    """Gives `new` the edits that were made to `old`, and returns notes. A mesh that the user deleted passes on none."""
    if not checks.is_in_scene(old):
        return []
    record = _stored(old)
    merge, match = Merge(recorded=record is not None), match_faces(old.data, new.data)
    record = record or _record_of(new)
    same_faces = record["topology"] == topology_of(old.data)
    merge_materials(merge, record["materials"], old, new, match, same_faces=same_faces)
    merge_uvs(merge, record["uvs"], old.data, new.data, match)
    return _notes(merge, old)


def keep_if_edited(old: Object) -> list[str]:
    """For a baked mesh that nothing replaces. Returns a note if it has edits."""
    if not checks.is_in_scene(old) or (record := _stored(old)) is None:
        return []
    if _record_of(old) == record.to_dict() and all(slot.link == "DATA" for slot in old.material_slots):
        return []
    return [f'You had edited "{old.name}", which this bake lacks. {_keep_hidden_copy(old)}.']


def _record_of(item: Object) -> dict[str, Any]:
    parts = {"materials": record_materials(item), "uvs": record_uvs(item.data)}
    return {"version": VERSION, "topology": topology_of(item.data), **parts}


def _stored(item: Object) -> Any:
    """None for a bake of a release that stored none, or of one whose record this release cannot read."""
    record = item.get(_RECORD)
    return record if record and record.get("version") == VERSION else None


def _notes(merge: Merge, old: Object) -> list[str]:
    notes, cure = [], "For the source's, delete the baked mesh and bake again."
    kept, conflicts = ([part for part in parts if part not in merge.lost] for parts in (merge.kept, merge.conflicts))
    if kept and not merge.recorded:
        notes.append(
            f'"{old.name}" differed from its source in {_listed(kept)}, and had no record of which was edited. It '
            f"keeps its own. {cure}"
        )
    elif conflicts:
        notes.append(f'Both "{old.name}" and its source had changes to {_listed(conflicts)}. It keeps its own. {cure}')
    if merge.lost:
        notes.append(
            f'The faces of "{old.name}" have changed. Where they differ, {"your" if merge.recorded else "any"} edits '
            f"to {_listed(merge.lost)} are lost. {_keep_hidden_copy(old)}, for a Data Transfer."
        )
    return notes


def _listed(parts: Iterable[str]) -> str:
    *others, last = dict.fromkeys(parts)
    return f"{', '.join(others)} and {last}" if others else last


def _keep_hidden_copy(old: Object) -> str:
    """Leaves the mesh in the scene, at rest and bound to nothing. Returns a sentence that says so."""
    copy = old.copy()
    copy.data = old.data.copy()
    copy.name = copy.data.name = f"{old.name}_Edited"
    copy.pop(_RECORD, None)
    copy.shape_key_clear()
    copy.modifiers.clear()
    copy.vertex_groups.clear()
    copy.parent, copy.matrix_world, copy.hide_render = None, old.matrix_world, True
    bpy.context.scene.collection.objects.link(copy)  # in the collection of Targets it would become one
    copy.hide_set(True)
    return f'The old mesh is kept as the hidden "{copy.name}"'
