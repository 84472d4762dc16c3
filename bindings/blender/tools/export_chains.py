# SPDX-License-Identifier: GPL-3.0-or-later
"""What an exported file has for chains: their end nodes, and in glTF their springs, as the program writes them."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Object

import bonewright

from ..exchange.character import ExportCharacter
from ..exchange.formats import GLTF, edited_glb
from ..exchange.names import MOST_NAME_BYTES, made_unique
from ..scene import records
from ..scene.matrices import transform_points

_SPRING_EXTENSION = "VRMC_springBone"


def with_end_nodes(character: ExportCharacter, rig: Object) -> ExportCharacter:
    """Adds a bone without weights at the tail of each chain's last. A file's bones have no length to tell that."""
    skeleton, bones = character.skeleton, rig.data.bones
    chained = [index for index, name in enumerate(skeleton.names) if records.is_in_chain(bones.get(name, {}))]
    lasts = sorted(set(chained).difference(skeleton.parents[index] for index in chained))
    if not lasts:
        return character
    tails = np.array([bones[skeleton.names[index]].tail_local for index in lasts])
    own_rests, file_rests = skeleton.rests[lasts], character.rests[lasts]
    own_rests[:, :3, 3], file_rests[:, :3, 3] = tails, transform_points(character.transform, tails)
    skeleton = replace(
        skeleton,
        names=made_unique([*skeleton.names, *(_end_name(skeleton.names[index]) for index in lasts)]),
        parents=[*skeleton.parents, *lasts],
        rests=np.concatenate([skeleton.rests, own_rests]),
    )
    return replace(
        character,
        skeleton=skeleton,
        rests=np.concatenate([character.rests, file_rests]),
        lengths=[*character.lengths, *[0] * len(lasts)],
        skinning_matrices=np.concatenate([character.skinning_matrices, character.skinning_matrices[:, lasts]], axis=1),
        end_nodes=skeleton.names[-len(lasts) :],
    )


def _end_name(last: str) -> str:
    parts = re.fullmatch(r"(.*?)(?:_\d+)?(\.[LR])?", last, re.DOTALL)
    assert parts
    stem = parts[1].encode()[: MOST_NAME_BYTES - len("_End.L.001")].decode(errors="ignore")
    return f"{stem}_End{parts[2] or ''}"


def add_spring_bones(table: bonewright.DriverTable, character: ExportCharacter, path: Path) -> list[str]:
    """Writes the springs of the file's own table into it, as VRMC_springBone 1.0. Returns notes."""
    if not (garments := [garment for garment in table.garments if garment.springs]):
        return []
    if path.suffix != GLTF:
        return ["FBX cannot hold spring bones, so their settings are only in the driver table."]
    with edited_glb(path) as tree:
        nodes = {tree["nodes"][node]["name"]: node for node in tree["skins"][0]["joints"]}
        root = nodes[character.skeleton.names[0]]
        armature = next(index for index, node in enumerate(tree["nodes"]) if root in node.get("children", ()))
        extension: dict[str, Any] = {"specVersion": "1.0", "springs": []}
        for garment in garments:
            # With a centre, the springs do not feel the character move through the world, as the simulations did not.
            shared = {"center": armature, **_add_colliders(extension, garment, nodes)}
            extension["springs"] += [spring | shared for spring in _springs(garment, character, nodes)]
        tree.setdefault("extensions", {})[_SPRING_EXTENSION] = extension
        tree.setdefault("extensionsUsed", []).append(_SPRING_EXTENSION)
    return []


def _add_colliders(extension: Any, garment: bonewright.BoneDriver, nodes: dict[str, int]) -> dict[str, Any]:
    """Returns the field by which a spring names them."""
    if not garment.spring_colliders:
        return {}
    colliders, groups = extension.setdefault("colliders", []), extension.setdefault("colliderGroups", [])
    first = len(colliders)
    for collider in garment.spring_colliders:
        capsule = {"offset": collider.ends[0], "radius": collider.radius, "tail": collider.ends[1]}
        colliders.append({"node": nodes[garment.inputs[collider.input]], "shape": {"capsule": capsule}})
    groups.append({"name": garment.name, "colliders": list(range(first, len(colliders)))})
    return {"colliderGroups": [len(groups) - 1]}


def _springs(garment: bonewright.BoneDriver, character: ExportCharacter, nodes: dict[str, int]) -> list[Any]:
    parent_of = character.skeleton.parent_name
    ends = {parent_of(name): name for name in character.end_nodes}
    springs: list[Any] = []
    for name, joint in zip(garment.outputs, garment.springs, strict=True):
        if parent_of(name) not in garment.outputs:
            springs.append({"name": name, "joints": []})
        springs[-1]["joints"].append(
            {
                "node": nodes[name],
                "hitRadius": joint.hit_radius,
                "stiffness": joint.stiffness,
                "gravityPower": joint.gravity_power,
                "gravityDir": joint.gravity_direction,
                "dragForce": joint.drag_force,
            }
        )
        if name in ends:
            springs[-1]["joints"].append({"node": nodes[ends[name]]})
    return springs
