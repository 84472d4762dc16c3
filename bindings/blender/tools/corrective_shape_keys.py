# SPDX-License-Identifier: GPL-3.0-or-later
"""Adds and removes a character's corrective shape keys, with their drivers and their record."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Object

import bonewright

from ..scene import drivers, meshes
from ..scene.corrective_records import CorrectiveRecord, correctives_on, set_correctives
from ..scene.matrices import Array

_LONGEST_NAME = 63  # bytes of a shape key's


@dataclass(frozen=True)
class Offsets:
    """In the mesh's own space."""

    vertices: Array
    offsets: Array


@dataclass(frozen=True)
class CorrectiveSet:
    record: CorrectiveRecord
    shapes: dict[Object, dict[str, Offsets]]
    proxies: dict[str, str]  # as `add_proxy_bones` takes them


def with_short_names(correctives: CorrectiveSet) -> CorrectiveSet:
    """Shortens the names that Blender would cut, in both the driver table and the shape keys."""
    table, short = json.loads(correctives.record.table), {}
    for number, key in enumerate(table["keys"]):
        if len(name := key["shape"].encode()) > _LONGEST_NAME:
            ending = f"~{number}"
            short[key["shape"]] = name[: _LONGEST_NAME - len(ending)].decode(errors="ignore") + ending
            key["shape"] = short[key["shape"]]
    if not short:
        return correctives
    shapes = {mesh: {short.get(name, name): s for name, s in its.items()} for mesh, its in correctives.shapes.items()}
    return CorrectiveSet(replace(correctives.record, table=json.dumps(table, indent=1)), shapes, correctives.proxies)


def corrected_meshes(rig: Object) -> list[Object]:
    return [item for item in bpy.data.objects if item.type == "MESH" and drivers.driven_shape_keys(item, rig)]


def drive_by_table(table: str, rig: Object, mesh: Object, proxies: dict[str, str]) -> None:
    parsed, blocks = bonewright.DriverTable.from_json(table), mesh.data.shape_keys.key_blocks
    for key in parsed.keys:
        if key.shape in blocks:
            bone = parsed.joints[key.joint].bone
            drivers.drive_shape_key(blocks[key.shape], rig, proxies.get(bone, bone), key.axis, key.angles)


def add_correctives(rig: Object, correctives: CorrectiveSet) -> None:
    bare = [mesh.data for mesh in correctives.shapes if not mesh.data.shape_keys]
    set_correctives(rig, replace(correctives.record, bare=bare))
    drivers.set_switch(rig, True)
    proxies = drivers.add_proxy_bones(rig, correctives.proxies)
    for mesh, shapes in correctives.shapes.items():
        basis = _basis_of(mesh)
        for name, shape in shapes.items():
            points = basis.copy()
            points[shape.vertices] += shape.offsets
            meshes.add_shape_key(mesh, name, points)
        drive_by_table(correctives.record.table, rig, mesh, proxies)


def remove_correctives(rig: Object) -> None:
    record = correctives_on(rig)
    without_shape_keys = record.bare if record else []
    for mesh in corrected_meshes(rig):
        shape_keys = mesh.data.shape_keys
        for key in reversed(drivers.driven_shape_keys(mesh, rig)):
            key.driver_remove("value")
            mesh.shape_key_remove(key)
        data = shape_keys.animation_data
        if data and not (data.action or data.drivers or data.nla_tracks):
            shape_keys.animation_data_clear()
        if mesh.data in without_shape_keys and len(shape_keys.key_blocks) == 1:
            mesh.shape_key_clear()
    drivers.remove_proxy_bones(rig)
    rig.pop(drivers.SWITCH, None)
    set_correctives(rig, None)


def _basis_of(mesh: Object) -> Array:
    keys = mesh.data.shape_keys
    return meshes.points_of(keys.reference_key) if keys else meshes.positions_of(mesh.data)


def _read_correctives(rig: Object) -> CorrectiveSet | None:
    if (record := correctives_on(rig)) is None:
        return None
    shapes: dict[Object, dict[str, Offsets]] = {}
    for mesh in corrected_meshes(rig):
        basis = _basis_of(mesh).astype(np.float64)
        for key in drivers.driven_shape_keys(mesh, rig):
            offsets = meshes.points_of(key) - basis
            moved = np.flatnonzero(offsets.any(axis=1))
            shapes.setdefault(mesh, {})[key.name] = Offsets(moved, offsets[moved])
    return CorrectiveSet(record, shapes, drivers.proxy_parents(rig))


@contextmanager
def replacing_correctives(rig: Object, correctives: CorrectiveSet) -> Iterator[None]:
    """Replaces the rig's correctives. If the block fails, the earlier ones are put back."""
    earlier, was_on = _read_correctives(rig), bool(rig.get(drivers.SWITCH))
    remove_correctives(rig)
    try:
        add_correctives(rig, correctives)
        yield
    except BaseException:
        remove_correctives(rig)
        if earlier:
            add_correctives(rig, earlier)
            drivers.set_switch(rig, was_on)
        raise


@contextmanager
def correctives_enabled(rig: Object, on: bool) -> Iterator[None]:
    before = rig.get(drivers.SWITCH)
    if before is not None:
        drivers.set_switch(rig, on)
    try:
        yield
    finally:
        if before is not None:
            drivers.set_switch(rig, bool(before))
