# SPDX-License-Identifier: GPL-3.0-or-later
"""Takes the normals of a glTF file's detail keys through Blender, whose importer drops those of morph targets.

They go in as vertex attributes.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Mesh, Object

from ..scene.matrices import Array
from ..scene.meshes import corner_vertices, positions_of, read
from ..scene.solved_normals import sums_by_vertex, unit

_DETAIL_KEY = re.compile(r"_Detail_\d+(_Negative)?$")
_CARRIED = "_BONEWRIGHT_CARRIED_"  # and POSITION, NORMAL or the number of a target


def has_detail_keys(mesh: Object) -> bool:
    keys = mesh.data.shape_keys
    return keys is not None and any(_DETAIL_KEY.search(key.name) for key in keys.key_blocks)


def carry_as_attributes(tree: Any) -> None:
    for mesh in tree.get("meshes", ()):
        names = mesh["extras"].get("targetNames", ()) if isinstance(mesh.get("extras"), dict) else ()
        for primitive in mesh["primitives"]:
            attributes = primitive["attributes"]
            carried = {
                str(number): target["NORMAL"]
                for number, (name, target) in enumerate(zip(names, primitive.get("targets", ()), strict=False))
                if _DETAIL_KEY.search(name) and "NORMAL" in target and "NORMAL" in attributes
            }
            carried |= {name: attributes[name] for name in ("POSITION", "NORMAL") if carried}
            attributes |= {_CARRIED + name: accessor for name, accessor in carried.items()}


def is_carried(attribute: str) -> bool:
    return attribute.startswith(_CARRIED)


@dataclass(frozen=True)
class NormalOffsets:
    """Of each vertex, in the imported mesh's space."""

    of_key: Mapping[str, Array]

    def exported(self, transform: Array, vertices: Array) -> dict[str, Array]:
        turn = _nearest_orthogonal(transform[:3, :3].T)
        return {name: offsets[vertices] @ turn for name, offsets in self.of_key.items()}


def take_normal_offsets(mesh: Mesh) -> NormalOffsets:
    """Removes the attributes again."""
    names = [attribute.name for attribute in mesh.attributes if is_carried(attribute.name)]
    carried = {name.removeprefix(_CARRIED): read(mesh.attributes[name].data, "vector", 3) for name in names}
    for name in names:
        mesh.attributes.remove(mesh.attributes[name])
    if not carried:
        return NormalOffsets({})

    # The importer turns the mesh, but not its attributes. A flat mesh's positions alone would not show how.
    corners = corner_vertices(mesh)
    normals = unit(sums_by_vertex(corners, read(mesh.corner_normals, "vector", 3), len(mesh.vertices)))
    before, after = (points - points.mean(axis=0) for points in (carried.pop("POSITION"), positions_of(mesh)))
    turn = _nearest_orthogonal(unit(before).T @ unit(after) + carried.pop("NORMAL").T @ normals)
    keys = mesh.shape_keys.key_blocks
    return NormalOffsets({keys[int(number) + 1].name: offsets @ turn for number, offsets in carried.items()})


def _nearest_orthogonal(matrix: Array) -> Array:
    left, _, right = np.linalg.svd(matrix)
    return left @ right
