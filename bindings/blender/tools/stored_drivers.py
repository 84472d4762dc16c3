# SPDX-License-Identifier: GPL-3.0-or-later
"""The driver of a garment or of helper bones, as it is stored on the armature."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from bpy.types import Object

import bonewright

from ..scene import records
from ..scene.matrices import rescaled
from ..scene.skeleton import skeleton_of
from ..scene.steps import Refusal, quoted_list
from .bake_bones import NewBone

DRIVER_KINDS = ("helpers", "garments")  # the table's lists of drivers that move bones

_MOVED = 1e-4  # of a rest matrix's entries, in metres: less is rounding
_MOVED_JOINT = 1e-3  # metres: Blender's rounding adds up along a chain


def bones_in(table: Any, side: str) -> Iterator[Any]:
    """The entries of the bones that are the drivers' "inputs", or their "outputs"."""
    return (bone for kind in DRIVER_KINDS for driver in table.get(kind, ()) for bone in driver[side])


def stored_driver(name: str, model: bonewright.Model, bones: Mapping[str, NewBone], scale: float) -> records.BoneDriver:
    """The solved model's driver for the mesh `name`. `bones` are the new bones, by their names in the armature."""
    assert model.drivers
    table, names = json.loads(model.drivers.json), {bone.node: own for own, bone in bones.items()}
    rests, named = model.pose(None), [*bones_in(table, "inputs"), *bones_in(table, "outputs")]
    for bone in named:
        bone["bone"] = names.get(bone["node"], bone["bone"])
    for garment in table.get("garments", ()):
        garment["name"] = name
    flat = {bone["bone"]: rests[bone["node"]].ravel().tolist() for bone in named}
    return records.BoneDriver(json.dumps(table, separators=(",", ":")), scale, flat)


def detail_key_names(driver: records.BoneDriver) -> list[str]:
    """As the library named them. They are in the order of the detail keys' numbers."""
    return [name for garment in json.loads(driver.table).get("garments", ()) for name in garment.get("detail_keys", ())]


def require_unchanged_bones(rig: Object, driver: records.BoneDriver) -> None:
    skeleton, table = skeleton_of(rig), json.loads(driver.table)
    rests = dict(zip(skeleton.names, rescaled(skeleton.rests, driver.scale), strict=True))
    if gone := [name for name in driver.rests if name not in rests]:
        raise Refusal(
            f'The driver needs the deforming bones {quoted_list(gone)} in "{rig.name}": restore them and their names, '
            "or solve again"
        )
    inputs = sorted({bone["bone"] for bone in bones_in(table, "inputs")})
    moved = [name for name in inputs if np.abs(rests[name].ravel() - driver.rests[name]).max() > _MOVED]
    moved += [
        bone["bone"] for bone in bones_in(table, "outputs") if "tail" in bone and _has_other_ends(rig, bone, driver)
    ]
    if moved:
        raise Refusal(f'In "{rig.name}", the rest pose of {quoted_list(moved)} has changed: solve again')


def _has_other_ends(rig: Object, output: Any, driver: records.BoneDriver) -> bool:
    """Whether a chain's bone was moved after the bake. Its roll does not matter to the driver."""
    bone, head = rig.data.bones[output["bone"]], np.reshape(driver.rests[output["bone"]], (4, 4))[:3, 3]
    ends = driver.scale * np.array([bone.head_local, bone.tail_local])
    return bool(np.abs(ends - [head, output["tail"]]).max() > _MOVED_JOINT)
