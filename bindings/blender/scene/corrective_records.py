# SPDX-License-Identifier: GPL-3.0-or-later
"""The record of an armature's correctives: their driver table, what they were built to match, and what they cost."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Mesh, Object

from .matrices import Array
from .records import checked, numbered

VERSION = 2  # Version 1 had only `table`, `bare`, `smoothing` and `smoothing_type`. Its target was Delta Mush.

DELTA_MUSH, OBJECT, SCULPTS = "delta_mush", "object", "sculpts"

_RECORD = "bonewright_correctives"  # a custom property of the armature


@dataclass(frozen=True)
class Reference:
    """The deformation that the shape keys are to match."""

    target: str = DELTA_MUSH
    smoothing: int = 0  # the iterations that were used; 0 without Delta Mush
    smoothing_type: str = "simple"
    target_object: Object | None = None
    target_mesh: Object | None = None  # the one that `target_object` stands for
    kept_out: Mapping[Object, Array] = field(default_factory=dict)  # for each vertex, whether no key may move it


@dataclass(frozen=True)
class CorrectiveRecord:
    table: str  # as JSON
    reference: Reference
    cost: Mapping[str, Any]  # the fields of the solver's report that give it. Version 1 has none
    target_objects: Sequence[Object]  # of this build and those that it replaced. They are not part of the character
    bare: Sequence[Mesh] = ()  # they had no shape keys before


def correctives_on(rig: Object) -> CorrectiveRecord | None:
    if _RECORD not in rig:
        return None
    stored = checked(rig, rig[_RECORD], VERSION)
    kept_out = {
        entry["mesh"]: np.isin(np.arange(entry["count"]), np.array(entry["vertices"]))
        for entry in stored.get("kept_out", {}).values()
        if entry["mesh"]
    }
    reference = Reference(
        target=stored.get("target", DELTA_MUSH),
        smoothing=stored["smoothing"],
        smoothing_type=stored["smoothing_type"],
        target_object=stored.get("target_object"),
        target_mesh=stored.get("target_mesh"),
        kept_out=kept_out,
    )
    cost, bare = json.loads(stored.get("cost", "{}")), list(stored["bare"].values())
    return CorrectiveRecord(stored["table"], reference, cost, target_objects_of(rig), bare)


def target_objects_of(rig: Object) -> list[Object]:
    return [item for item in rig.get(_RECORD, {}).get("target_objects", {}).values() if item]


def was_built_for_sculpts(rig: Object) -> bool:
    return bool(rig.get(_RECORD, {}).get("target") == SCULPTS)


def set_correctives(rig: Object, record: CorrectiveRecord | None) -> None:
    if record is None:
        rig.pop(_RECORD, None)
        return
    kept_out = [
        {"mesh": mesh, "count": len(flags), "vertices": np.flatnonzero(flags).tolist()}
        for mesh, flags in record.reference.kept_out.items()
    ]
    rig[_RECORD] = vars(record.reference) | {
        "version": VERSION,
        "table": record.table,
        "kept_out": numbered(kept_out),
        "cost": json.dumps(record.cost),
        "target_objects": numbered(record.target_objects),
        "bare": numbered(record.bare),
    }
