# SPDX-License-Identifier: GPL-3.0-or-later
"""The user's own capsules for a garment's driver, from objects on the rig's bones or from the program's file."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Object

import bonewright

from ..scene.character import model_scale
from ..scene.matrices import Y_UP_TO_Z_UP, Array, array_of, inverse, scaling, transform_points
from ..scene.skeleton import Skeleton, matrix_at_rest
from ..scene.state import metres_per_unit
from ..scene.steps import Refusal

_FORMAT, _VERSION = "bonewright-colliders", 1
_SHORTEST_AXIS = 1e-3  # of the radius, so that a ball's ends do not coincide


def colliders_of_objects(items: Sequence[Object], rig: Object, skeleton: Skeleton) -> list[bonewright.Collider]:
    return [_capsule_in_bounding_box(item, rig, skeleton) for item in items]


def _capsule_in_bounding_box(item: Object, rig: Object, skeleton: Skeleton) -> bonewright.Collider:
    """The capsule along the longest side of the object's bounding box, in the model's space."""
    if item.parent != rig or item.parent_type != "BONE" or item.parent_bone not in rig.data.bones:
        raise Refusal(f'The collider "{item.name}" has no bone of "{rig.name}" as its parent: give it one with Ctrl P')
    size = item.empty_display_size
    corners = np.outer((-size, size), np.ones(3)) if item.type == "EMPTY" else np.array(item.bound_box)
    into = scaling(model_scale(rig)) @ matrix_at_rest(item, rig)
    centre = transform_points(into, (corners.min(axis=0) + corners.max(axis=0)) / 2)
    *across, along = sorted((into[:3, :3] * np.ptp(corners, axis=0) / 2).T, key=lambda side: float(side @ side))
    radius, reach = float(np.linalg.norm(across, axis=1).mean()), float(np.linalg.norm(along))
    if radius == 0:
        raise Refusal(f'The collider "{item.name}" has no thickness: give it a size')
    axis = along / reach * max(reach - radius, _SHORTEST_AXIS * radius)
    ends = [(centre - axis).tolist(), (centre + axis).tolist()]
    return bonewright.Collider(_engine_bone(item.parent_bone, item.name, rig, skeleton), ends, (radius, radius))


def colliders_in_file(path: Path, rig: Object, skeleton: Skeleton) -> list[bonewright.Collider]:
    """The file is in the space of a `.glb` of the character: the world, in metres, with Y up."""
    world = scaling(metres_per_unit()) @ array_of(rig.matrix_world)
    into = scaling(model_scale(rig)) @ inverse(world) @ Y_UP_TO_Z_UP
    found = []
    for number, fields in enumerate(_listed_in(path)):
        bone, ends, radii = _parsed(fields, f'Collider {number} of "{path.name}"')
        if bone not in rig.data.bones:
            raise Refusal(f'"{path.name}" has a collider on "{bone}", and "{rig.name}" has no such bone')
        bone = _engine_bone(bone, path.name, rig, skeleton)
        found.append(bonewright.Collider(bone, transform_points(into, ends).tolist(), radii.tolist()))
    return found


def _listed_in(path: Path) -> list[Any]:
    try:
        tree = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise Refusal(f'The Collider File "{path}" cannot be read: {error}') from error
    tree = tree if isinstance(tree, dict) else {"colliders": tree}
    if tree.get("format", _FORMAT) != _FORMAT or not isinstance(tree.get("colliders"), list):
        raise Refusal(f'"{path.name}" is not a list of colliders')
    if tree.get("version", _VERSION) != _VERSION:
        raise Refusal(f'"{path.name}" has version {tree["version"]}, and this Bonewright reads {_VERSION}')
    return tree["colliders"]


def _parsed(fields: Any, place: str) -> tuple[str, Array, Array]:
    needs = Refusal(f'{place} needs "bone" as a name, "ends" as two points, and "radii" as two numbers')
    try:
        bone, ends, radii = fields["bone"], np.array(fields["ends"], float), np.array(fields["radii"], float)
    except (KeyError, TypeError, ValueError) as error:
        raise needs from error
    if not isinstance(bone, str) or ends.shape != (2, 3) or radii.shape != (2,):
        raise needs
    return bone, ends, radii


def _engine_bone(name: str, owner: str, rig: Object, skeleton: Skeleton) -> str:
    """That bone, or its nearest ancestor that an engine gets."""
    bone = rig.data.bones[name]
    if found := next((b.name for b in (bone, *bone.parent_recursive) if b.name in skeleton.deforming), None):
        return found
    if name == skeleton.names[0]:
        return name
    raise Refusal(f'"{owner}" is on "{name}", which an engine does not get: put it on a deforming bone')
