# SPDX-License-Identifier: GPL-3.0-or-later
"""Meshes as arrays."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Mesh, Modifier, Object, ShapeKey

from .matrices import Array
from .state import all_overridden, overridden
from .steps import Refusal


def read(items: Any, field: str, width: int = 1, kind: type = np.float32) -> Array:
    values: Array = np.empty(len(items) * width, kind)
    items.foreach_get(field, values)
    return values.reshape(-1, width) if width > 1 else values


def positions_of(mesh: Mesh) -> Array:
    if not mesh.vertices:
        return np.empty((0, 3), np.float32)
    return read(mesh.attributes["position"].data, "vector", 3)  # several times as fast as `vertices.co`


def set_positions(mesh: Mesh, positions: Array) -> None:
    mesh.attributes["position"].data.foreach_set("vector", positions.astype(np.float32).ravel())
    mesh.update()


def corner_vertices(mesh: Mesh) -> Array:
    return _corner_indices(mesh, ".corner_vert")


def corner_edges(mesh: Mesh) -> Array:
    """For each corner, the edge that leaves it."""
    return _corner_indices(mesh, ".corner_edge")


def _corner_indices(mesh: Mesh, attribute: str) -> Array:
    """An attribute is read many times as fast as a field of `mesh.loops`."""
    return read(mesh.attributes[attribute].data, "value", kind=np.int32) if mesh.loops else np.empty(0, np.int32)


def triangle_vertices(mesh: Mesh) -> Array:
    """Triangles x 3, as Blender cuts the faces."""
    return corner_vertices(mesh)[read(mesh.loop_triangles, "loops", 3, np.int32)]


def faces_of(mesh: Mesh) -> Any:
    corners = corner_vertices(mesh)
    sizes = read(mesh.polygons, "loop_total", kind=np.int32)
    if len(sizes) and np.ptp(sizes) == 0:
        return corners.reshape(len(sizes), -1)
    flat, ends = corners.tolist(), np.cumsum(sizes).tolist()
    return [flat[end - size : end] for end, size in zip(ends, sizes.tolist(), strict=True)]


def evaluated(item: Object) -> Object:
    return item.evaluated_get(bpy.context.evaluated_depsgraph_get())


def joined_faces(parts: Sequence[Any], vertex_counts: Sequence[int]) -> Any:
    """The faces of several meshes, each as `faces_of` has them, with the vertices numbered mesh after mesh."""
    if len(parts) == 1:
        return parts[0]
    firsts = (np.cumsum(vertex_counts) - vertex_counts).tolist()
    placed = [(faces, first) for faces, first in zip(parts, firsts, strict=True) if len(faces)]
    if all(isinstance(faces, np.ndarray) for faces, _ in placed) and len({f.shape[1] for f, _ in placed}) == 1:
        return np.concatenate([faces + first for faces, first in placed])
    listed = ((faces.tolist() if isinstance(faces, np.ndarray) else faces, first) for faces, first in placed)
    return [[first + vertex for vertex in face] for faces, first in listed for face in faces]


def evaluated_copy(item: Object) -> Mesh:
    """A new mesh from the evaluated object, with its UVs, materials, attributes and vertex groups but no shape keys."""
    graph = bpy.context.evaluated_depsgraph_get()
    return copy_of_shown(item.evaluated_get(graph), graph)


def copy_of_shown(shown: Object, graph: Depsgraph | None) -> Mesh:
    """As `evaluated_copy`, of an evaluated object. For an instance, which cannot be evaluated anew, pass no graph."""
    mesh = bpy.data.meshes.new_from_object(shown, preserve_all_data_layers=graph is not None, depsgraph=graph)
    return _with_materials_of(shown, mesh)


def _with_materials_of(item: Object, mesh: Mesh) -> Mesh:
    """Those that are linked to the object too."""
    for index, slot in enumerate(item.material_slots[: len(mesh.materials)]):
        if mesh.materials[index] != (material := slot.material and slot.material.original):
            mesh.materials[index] = material
    return mesh


def enabled_modifiers(item: Object) -> list[Modifier]:
    return [modifier for modifier in item.modifiers if modifier.show_viewport]


def only_modifiers(item: Object, kept: Collection[Modifier]) -> AbstractContextManager[None]:
    return all_overridden([m for m in item.modifiers if m not in kept], show_viewport=False)


def copy_modifiers(source: Object, names: Sequence[str], target: Object) -> None:
    pair = [source, target]
    with bpy.context.temp_override(
        object=source, active_object=source, selected_objects=pair, selected_editable_objects=pair
    ):
        for name in names:
            bpy.ops.object.modifier_copy_to_selected(modifier=name)


def shape_keys(item: Object) -> list[ShapeKey]:
    """The object's shape keys, without the basis."""
    keys = item.data.shape_keys
    if keys and not keys.use_relative:
        raise Refusal(f'"{item.name}" has absolute shape keys: tick Relative, or bake it with Motion to Bones')
    return list(keys.key_blocks)[1:] if keys else []


def points_of(key: ShapeKey) -> Array:
    return read(key.points, "co", 3)


def add_shape_key(item: Object, name: str, points: Array) -> ShapeKey:
    if not item.data.shape_keys:
        item.shape_key_add(name="Basis", from_mix=False)
    key = item.shape_key_add(name=name, from_mix=False)
    key.points.foreach_set("co", points.astype(np.float32).ravel())
    key.value = 0
    return key


@dataclass(frozen=True)
class RestMesh:
    """An object's geometry with some modifiers applied, and the others left out."""

    mesh: Mesh  # from `read_rest_mesh`, a new data-block
    positions: Array
    shapes: dict[str, Array]  # each key's offsets, within its vertex group

    def add_shapes_to(self, item: Object) -> list[ShapeKey]:
        basis = positions_of(item.data)
        return [add_shape_key(item, name, basis + offsets) for name, offsets in self.shapes.items()]


def is_as_stored(item: Object, applied: Sequence[Modifier]) -> bool:
    """Whether its rest mesh is its own data, so that the scene need not be evaluated for it."""
    return not applied and item.data.shape_keys is None and item.mode == "OBJECT"


def read_rest_mesh(item: Object, applied: Sequence[Modifier], keys: Sequence[ShapeKey]) -> RestMesh:
    """Evaluates the object with only the `applied` modifiers, and reads the offsets of the shape keys in `keys`.

    Blender cannot apply a modifier to a mesh with shape keys, so each shape key is shown alone and evaluated.
    """
    if is_as_stored(item, applied):
        mesh = _with_materials_of(item, item.data.copy())
        return RestMesh(mesh, positions_of(mesh), {})
    with only_modifiers(item, applied), overridden(item, show_only_shape_key=True):
        with overridden(item, active_shape_key_index=0):
            mesh = evaluated_copy(item)
        positions = positions_of(mesh)
        shapes = {key.name: _offsets(item, key, bool(applied), len(positions)) for key in keys}
    return RestMesh(mesh, positions, shapes)


def _offsets(item: Object, key: ShapeKey, modified: bool, vertices: int) -> Array:
    if not (modified or key.vertex_group):
        return points_of(key) - points_of(key.relative_key)
    ends = []
    for shown in (key, key.relative_key):
        index = item.data.shape_keys.key_blocks.find(shown.name)
        with overridden(item, active_shape_key_index=index), overridden(shown, vertex_group=key.vertex_group):
            ends.append(positions_of(evaluated(item).data))
        if len(ends[-1]) != vertices:
            raise Refusal(
                f'The shape key "{shown.name}" changes how many vertices the modifiers of "{item.name}" make: '
                "switch off their merging, or remove them"
            )
    return ends[0] - ends[1]
