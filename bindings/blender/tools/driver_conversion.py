# SPDX-License-Identifier: GPL-3.0-or-later
"""Converts a stored driver for a skeleton with other axes, units and parents.

The library's new bones do not have Blender's axes, and an exported file has a space of its own. docs/driver-table.md
defines the fields that are changed here.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

import bonewright

from ..scene import records
from ..scene.matrices import Array, decompose, inverse, mean_scale, quaternions, scaling, transform_points
from ..scene.steps import Refusal
from .stored_drivers import DRIVER_KINDS, bones_in

_MATRIX_NUMBERS = 12
_HELPER_OUTPUTS = 7  # an offset, and a quaternion


@dataclass(frozen=True)
class TargetSkeleton:
    """The bones that a driver is to play on, by name."""

    nodes: Mapping[str, int]
    parents: Mapping[str, str]
    rests: Mapping[str, Array]  # into the world
    up: Array

    def entry(self, name: str) -> dict[str, Any]:
        """The table's fields that identify a bone."""
        rest = None
        if self.parents[name] in self.rests:
            local = decompose((inverse(self.rests[self.parents[name]]) @ self.rests[name])[None])
            rest = [*local.translation[0].tolist(), *quaternions(local.rotation)[0].tolist()]
        return {"bone": name, "parent": self.parents[name], "node": self.nodes[name], "local_rest": rest}


def table_for_model(
    driver: records.BoneDriver, model: bonewright.Model, scale: float, up: Array
) -> bonewright.DriverTable:
    """For a model of the armature, in its space times `scale`."""
    names = [node.name for node in model.nodes]
    parents = {node.name: "" if node.parent is None else names[node.parent] for node in model.nodes}
    nodes, rests = {name: node for node, name in enumerate(names)}, dict(zip(names, model.pose(None), strict=True))
    moved = drivers_for(driver, TargetSkeleton(nodes, parents, rests, up), scaling(scale / driver.scale))
    return bonewright.DriverTable.from_json(json.dumps(json.loads(driver.table) | moved))


def drivers_for(driver: records.BoneDriver, target: TargetSkeleton, into: Array) -> dict[str, list[Any]]:
    """The table's garments and helper bones. `into` is a similarity, from the driver's space to the target's."""
    table = json.loads(driver.table)
    # A bone's matrix in the target is `into` * its old matrix * its change of axes.
    axes = {name: inverse(into @ np.reshape(old, (4, 4))) @ target.rests[name] for name, old in driver.rests.items()}
    for helper in table.get("helpers", ()):
        _convert_helper(helper, target, axes)
    for garment in table.get("garments", ()):
        (_convert_springs if "springs" in garment else _convert_cloth)(garment, target, into)
        garment["simulated"] = [action.name for action in driver.solved]
    for bone in (*bones_in(table, "inputs"), *bones_in(table, "outputs")):
        bone.update(target.entry(bone["bone"]))
    return {kind: table[kind] for kind in DRIVER_KINDS if table.get(kind)}


def _numbers(matrix: Array) -> Array:
    """As the table has a bone's matrix: its three axes, and then its position."""
    return matrix[:3].T.ravel()


def _place_bones(garment: Any, target: TargetSkeleton, into: Array) -> None:
    """Sets the bones' parents, and their rest matrices in the space that `into` takes to the target's."""
    inputs, outputs = garment["inputs"], garment["outputs"]
    names = [bone["bone"] for bone in inputs]
    for index, bone in enumerate(outputs):
        name, parent = bone["bone"], target.parents[bone["bone"]]
        bone["rest"] = _numbers(inverse(into) @ target.rests[name]).tolist()
        if "parent_input" not in bone:
            if parent != (before := outputs[index - 1]["bone"]):
                raise Refusal(f'The bone "{name}" no longer hangs from "{before}": put it back, or bake again')
            continue
        if parent not in names:
            names.append(parent)
            inputs.append({"bone": parent})
        bone["parent_input"] = names.index(parent)
    for bone in inputs:
        bone["inverse_rest"] = _numbers(inverse(target.rests[bone["bone"]]) @ into).tolist()


def _convert_springs(garment: Any, target: TargetSkeleton, into: Array) -> None:
    """Springs have no space of their own, so all that they hold goes into the target's. Their forces are speeds."""
    springs, scale = garment["springs"], mean_scale(into)
    _place_bones(garment, target, np.eye(4))
    for bone in garment["outputs"]:
        bone["tail"] = transform_points(into, np.array(bone["tail"])).tolist()
        bone.update({name: scale * bone[name] for name in ("stiffness", "gravity_power", "hit_radius")})
    for capsule in springs["capsules"]:
        capsule["ends"] = transform_points(into, np.reshape(capsule["ends"], (2, 3))).ravel().tolist()
        capsule["radii"] = [scale * radius for radius in capsule["radii"]]
    springs["gravity_direction"] = (-target.up).tolist()


def _convert_cloth(garment: Any, target: TargetSkeleton, into: Array) -> None:
    """The cloth stays in the space that it was fitted in, so only the bones' rest matrices and gravity change."""
    inputs, cloth, count = garment["inputs"], garment["cloth"], len(garment["inputs"])
    _place_bones(garment, target, into)
    limited = [limit[end] for limit in garment["stretch_limits"] for end in ("from", "to")]
    for vertex in garment["probes"] + limited:  # their bone indices count the inputs first, and those may have grown
        vertex["bones"] = [index + (len(inputs) - count) * (index >= count) for index in vertex["bones"]]
    cloth["gravity"] = (-np.linalg.norm(cloth["gravity"]) * target.up).tolist()


def _product_of(left: Array, right: Array) -> tuple[Array, Array]:
    """The matrix and the offset that take the numbers of any X to those of `left` * X * `right`."""
    return np.kron(right.T, left[:3, :3]), _numbers(np.outer(left[:, 3], right[3]))


def _quaternion_product(left: Array, right: Array) -> Array:
    """The matrix that takes the quaternion of any R to that of `left` * R * `right`, without their scale or mirror."""
    (x, y, z, w), (a, b, c, d) = quaternions(np.array([side / np.cbrt(np.linalg.det(side)) for side in (left, right)]))
    by_left = np.array([[w, -z, y, x], [z, w, -x, y], [-y, x, w, z], [-x, -y, -z, w]])
    return by_left @ np.array([[d, c, -b, a], [-c, d, a, b], [b, -a, d, c], [-a, -b, -c, d]])


def _convert_helper(helper: Any, target: TargetSkeleton, axes: Mapping[str, Array]) -> None:
    """The regression is linear at both ends, so the changes of axes go into its encoder and its decoder."""
    parent, *others = (bone["bone"] for bone in helper["inputs"])
    (name,), network = (bone["bone"] for bone in helper["outputs"]), helper["regression"]
    if target.parents[name] != parent:
        raise Refusal(f'The helper bone "{name}" no longer hangs from "{parent}": put it back, or solve again')
    encoder = np.reshape(network["encoder"], (network["input_count"] + 1, network["component_count"])).T
    for index, other in enumerate(others):
        columns = slice(index * _MATRIX_NUMBERS, (index + 1) * _MATRIX_NUMBERS)
        linear, offset = _product_of(axes[parent], inverse(axes[other]))
        encoder[:, -1] += encoder[:, columns] @ offset
        encoder[:, columns] = encoder[:, columns] @ linear
    decoder = np.reshape(network["decoder"] or np.eye(_HELPER_OUTPUTS), (-1, _HELPER_OUTPUTS)).T
    before, after = inverse(axes[parent])[:3, :3], axes[name][:3, :3]
    decoder = np.vstack([before @ decoder[:3], _quaternion_product(before, after) @ decoder[3:]])
    network["encoder"], network["decoder"] = encoder.T.ravel().tolist(), decoder.T.ravel().tolist()
    helper["pivot"] = transform_points(inverse(axes[parent]), np.array(helper["pivot"])).tolist()
