# SPDX-License-Identifier: GPL-3.0-or-later
"""Saves all of a mesh but its positions: its faces, attributes and materials. src/io/blender/formats.cpp reads them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Material, Mesh, Object

from ..scene.meshes import corner_vertices, evaluated, read
from ..scene.state import select_only
from .attributes import face_sizes, fits_gltf, flat_faces, gltf_attributes, other_attributes
from .formats import tree_of_glb, write_selected
from .materials import has_computed_colour
from .writing import empty_scene

Json = dict[str, Any]


def save_polygons(mesh: Mesh, path: Path) -> None:
    np.savez(path, **_polygons(mesh))


def _polygons(mesh: Mesh) -> Json:
    starts = np.append(read(mesh.polygons, "loop_start", kind=np.int32), np.int32(len(mesh.loops)))
    return {"starts": starts, "corners": corner_vertices(mesh)}


class _MeshFile:
    """A mesh's faces and attributes as they are now."""

    def __init__(self, item: Object) -> None:
        mesh = item.data
        self.materials = [slot.material and slot.material.original for slot in item.material_slots]
        self.uv_sets = {layer.name: layer.active_render for layer in mesh.uv_layers}
        self._polygons, self._attributes = _polygons(mesh), dict(gltf_attributes(mesh))
        self._normals = None if mesh.normals_domain == "POINT" else read(mesh.corner_normals, "vector", 3)
        self._order = np.arange(len(mesh.loops))
        if item.matrix_world.is_negative:  # its faces would else be inside out
            sizes = face_sizes(mesh)
            self._order = np.repeat(2 * self._polygons["starts"][:-1] + sizes - 1, sizes) - self._order
        self._slots = read(mesh.polygons, "material_index", kind=np.int32).clip(0, max(0, len(self.materials) - 1))
        self._flat = flat_faces(mesh)
        self._lost = [f"the attribute {one.name}" for one in other_attributes(mesh) if not fits_gltf(one)]
        self._lost += [f"the colour that nodes give {m.name}" for m in self.materials if m and has_computed_colour(m)]

    def add_hard_edges(self, mesh: Mesh) -> None:
        """Of a later frame. Normals show none where the mesh lies flat."""
        if mesh.normals_domain != "POINT" and np.array_equal(_polygons(mesh)["corners"], self._polygons["corners"]):
            self._normals = read(mesh.corner_normals, "vector", 3) + (0 if self._normals is None else self._normals)

    def save(self, path: Path) -> Json:
        corners = {f"attribute{index}": values for index, values in enumerate(self._attributes.values())}
        corners["corners"] = self._polygons["corners"]
        arrays: Json = {name: values[self._order] for name, values in corners.items()}
        arrays["normals"] = np.empty(0) if self._normals is None else self._normals[self._order]
        arrays["smoothing_groups"] = (~self._flat).astype(np.int32) if self._flat.any() else np.empty(0, np.int32)
        np.savez(path, starts=self._polygons["starts"], materials=self._slots, **arrays)
        attributes = [{"name": name, "width": values.shape[1]} for name, values in self._attributes.items()]
        return {"file": path.name, "attributes": attributes, "lost": self._lost}


class MeshFiles:
    def __init__(self, meshes: Sequence[Object], counts: list[int]) -> None:
        self.meshes, self.counts = meshes, counts
        self._files = [_MeshFile(evaluated(mesh)) for mesh in meshes]

    def add_hard_edges(self) -> None:
        for mesh, file in zip(self.meshes, self._files, strict=True):
            file.add_hard_edges(evaluated(mesh).data)

    def saved(self, folder: Path) -> list[Json]:
        """Saves them with their materials, and describes each for the answer. Call it last: it changes the scene."""
        materials = _save_materials(self._files, folder / "materials.glb")
        return [
            file.save(folder / f"mesh{index}.npz")
            | {"name": mesh.name, "vertices": count, "materials": [materials[index].get(m) for m in file.materials]}
            for index, (mesh, count, file) in enumerate(zip(self.meshes, self.counts, self._files, strict=True))
        ]


def _save_materials(files: Sequence[_MeshFile], path: Path) -> list[dict[Material, int]]:
    """Saves the materials as glTF, on one triangle each. Returns, for each mesh, their indices in the file.

    A texture's UV set is known by its name in Blender and by its number in glTF, so the triangles need the mesh's sets.
    """
    by_uv_sets: dict[tuple[tuple[str, bool], ...], dict[Material, int]] = {}
    for file in files:
        by_uv_sets.setdefault(tuple(file.uv_sets.items()), {}).update({m: 0 for m in file.materials if m})
    if any(by_uv_sets.values()):
        with empty_scene():
            items = [(_triangles(list(found), dict(uvs)), found) for uvs, found in by_uv_sets.items() if found]
            select_only([item for item, _ in items], None)
            write_selected(path)
            meshes = {mesh["name"]: mesh["primitives"] for mesh in tree_of_glb(path)["meshes"]}
            for item, found in items:
                found.update(zip(list(found), (p["material"] for p in meshes[item.data.name]), strict=True))
    return [by_uv_sets[tuple(file.uv_sets.items())] for file in files]


def _triangles(materials: list[Material], uv_sets: dict[str, bool]) -> Object:
    data = bpy.data.meshes.new("Materials")
    data.from_pydata(np.tile(np.eye(3), (len(materials), 1)), [], np.arange(3 * len(materials)).reshape(-1, 3).tolist())
    for name, is_rendered in (uv_sets or {"UVMap": True}).items():
        layer = data.uv_layers.new(name=name)
        if is_rendered:
            layer.active_render = True
    for material in materials:
        data.materials.append(material)
    data.polygons.foreach_set("material_index", range(len(materials)))
    bpy.context.scene.collection.objects.link(item := bpy.data.objects.new("Materials", data))
    return item
