# SPDX-License-Identifier: GPL-3.0-or-later
"""The one driver table of an exported character: its correctives, its garments and its helper bones."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Object

import bonewright

from ..exchange.character import ExportCharacter
from ..exchange.formats import FBX, tree_of_glb
from ..exchange.writing import FBX_ARMATURE
from ..scene import drivers, records
from ..scene.character import up_in_armature
from ..scene.corrective_records import correctives_on
from ..scene.detail_keys import OPPOSITE, are_complete, detail_keys_of
from ..scene.matrices import Y_UP_TO_Z_UP, array_of, is_uneven, rescaled, scaling
from ..scene.skeleton import skeleton_of
from ..scene.steps import Refusal, quoted_list
from .driver_conversion import TargetSkeleton, drivers_for
from .stored_drivers import require_unchanged_bones

TABLE_SUFFIX = ".drivers.json"

_NO_DRIVERS = {"format": "bonewright-drivers", "version": 1, "joints": [], "keys": []}


def has_bone_drivers(rig: Object) -> bool:
    return any(made.has_driver for made in records.bakes_with_bones_in(rig))


def table_for_file(
    rig: Object, meshes: Sequence[Object], character: ExportCharacter, path: Path
) -> tuple[bonewright.DriverTable, list[str]]:
    """The table, and a note for each driver that no longer fits the armature and is left out."""
    target, table, notes = _skeleton_in(path, character), dict[str, Any](_NO_DRIVERS), []
    try:
        table |= _correctives(rig, meshes, target)
    except Refusal as reason:
        notes.append(f"The driver table lacks the correctives. {reason}.")
    for made in records.bakes_with_bones_in(rig):
        try:
            for kind, found in _bone_drivers(rig, made, character, target).items():
                table[kind] = [*table.get(kind, ()), *found]
        except Refusal as reason:
            notes.append(f'The driver table lacks "{made.name}". {reason}.')
    return bonewright.DriverTable.from_json(json.dumps(table)), notes


def _skeleton_in(path: Path, character: ExportCharacter) -> TargetSkeleton:
    """In metres, as the program reads any file. Both formats have Y up, and keep each bone's own axes."""
    skeleton, y_up = character.skeleton, Y_UP_TO_Z_UP.T
    armature, nodes = FBX_ARMATURE, {name: index for index, name in enumerate(skeleton.names)}
    if path.suffix != FBX:
        tree = tree_of_glb(path)
        nodes = {tree["nodes"][node]["name"]: node for node in tree["skins"][0]["joints"]}
        armature = next(n["name"] for n in tree["nodes"] if nodes[skeleton.names[0]] in n.get("children", ()))
    parents = {name: skeleton.parent_name(name) or armature for name in skeleton.names}
    rests = dict(zip(skeleton.names, y_up @ rescaled(character.rests, 1 / character.units_per_metre), strict=True))
    return TargetSkeleton(nodes, parents, rests, up=up_in_armature(Y_UP_TO_Z_UP))


def _correctives(rig: Object, meshes: Sequence[Object], target: TargetSkeleton) -> Any:
    if (record := correctives_on(rig)) is None:
        return {}
    require_fitting_correctives(rig, meshes, bonewright.DriverTable.from_json(record.table))
    table = json.loads(record.table)
    used = sorted({key["joint"] for key in table["keys"]})
    return {
        "joints": [table["joints"][joint] | {"node": target.nodes[table["joints"][joint]["bone"]]} for joint in used],
        "keys": [key | {"joint": used.index(key["joint"])} for key in table["keys"]],
    }


def require_fitting_correctives(rig: Object, meshes: Sequence[Object], table: bonewright.DriverTable) -> None:
    world = array_of(rig.matrix_world)
    if np.linalg.det(world) < 0 or is_uneven(world):
        raise Refusal(f'"{rig.name}" is mirrored or scaled unevenly: apply its scale, and build the correctives again')
    skeleton = skeleton_of(rig)
    joints = [table.joints[joint] for joint in sorted({key.joint for key in table.keys})]
    moved = [j.bone for j in joints if j.bone not in skeleton.names or skeleton.parent_name(j.bone) != j.parent]
    known = {key.shape for key in table.keys}
    renamed = [key.name for mesh in meshes for key in drivers.driven_shape_keys(mesh, rig) if key.name not in known]
    if moved or renamed:
        names = quoted_list(moved + renamed)
        raise Refusal(f'In "{rig.name}", {names} changed name or parent since the correctives were built: build again')


def _bone_drivers(rig: Object, made: records.Bake, character: ExportCharacter, target: TargetSkeleton) -> Any:
    if (driver := made.driver) is None:
        return {}
    require_unchanged_bones(rig, driver)
    if is_uneven(character.transform):
        raise Refusal(f'"{rig.name}" is scaled unevenly: apply its scale, and then solve again')
    into = scaling(1 / character.units_per_metre) @ character.transform @ scaling(1 / driver.scale)
    found = drivers_for(driver, target, Y_UP_TO_Z_UP.T @ into)
    for garment in found.get("garments", ()):
        _name_detail_keys(garment, made)
    return found


def _name_detail_keys(garment: Any, made: records.Bake) -> None:
    """Gives them the names that they have on the mesh now. If it has none, the driver sets only the bones."""
    keys = detail_keys_of(made.mesh)
    if not (keys and "detail_keys" in garment):
        garment.pop("detail_keys", None)
        garment.pop("detail", None)
        return
    if not are_complete(keys, len(garment["detail_keys"])):
        raise Refusal("One of its detail keys has been deleted: undo that, or bake again")
    for number, key in keys.items():
        if number < 0 and key.name != (name := keys[-number].name + OPPOSITE):
            raise Refusal(f'The shape key "{key.name}" is found by the name of its opposite: call it "{name}"')
    garment["detail_keys"] = [key.name for number, key in keys.items() if number > 0]
