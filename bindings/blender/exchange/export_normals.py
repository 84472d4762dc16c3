# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes the solved normals of detail keys into an exported file.

Blender's exporters take a shape's normals from its faces. The solved ones also make up for what skinning does to a
normal, which is most of the shading angle.
"""

import json
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Object

from ..scene.detail_keys import detail_keys_of
from ..scene.matrices import Y_UP_TO_Z_UP, Array
from ..scene.solved_normals import SolvedNormals, sums_by_vertex, unit
from .character import ExportCharacter
from .fbx_tree import Document, Node
from .formats import FBX, VERTEX_ID

_FLOAT, _UNSIGNED_INT = 5126, 5125  # glTF's component types
_SPARSE_BELOW = 0.75  # of the rows: an index makes each a third larger


@dataclass(frozen=True)
class _DetailedMesh:
    normals: SolvedNormals  # in the file's unit, with Z up
    numbers: Mapping[str, int]  # of its detail keys, by name


def write_solved_normals(meshes: Sequence[Object], character: ExportCharacter, path: Path) -> bool:
    """Returns whether any mesh had such normals."""
    detailed = {}
    for mesh, export_mesh in zip(meshes, character.meshes, strict=True):
        if normals := SolvedNormals.stored_in(export_mesh.rest.mesh):
            numbers = {key.name: number for number, key in detail_keys_of(mesh).items() if number in normals.offsets}
            if numbers:
                detailed[export_mesh.name] = _DetailedMesh(normals.transformed(export_mesh.transform), numbers)
    if detailed:
        (_write_fbx if path.suffix == FBX else _write_gltf)(detailed, path)
    return bool(detailed)


def _write_fbx(detailed: Mapping[str, _DetailedMesh], path: Path) -> None:
    document = Document(path)
    for geometry in document.objects("Geometry", b"Mesh"):
        if (mesh := detailed.get(document.name_of(geometry))) is None:
            continue
        corners, count = geometry.numbers("PolygonVertexIndex", int), len(mesh.normals.bind)
        vertices = np.where(corners < 0, ~corners, corners)
        layer = geometry.child("LayerElementNormal")
        normals = _corner_normals(layer, vertices, np.cumsum(corners < 0) - (corners < 0))
        layer.put("MappingInformationType", "S", b"ByPolygonVertex")
        layer.put("ReferenceInformationType", "S", b"IndexToDirect")
        distinct, indices = np.unique(mesh.normals.applied_to(normals, vertices)[0], axis=0, return_inverse=True)
        layer.put("Normals", "d", distinct)
        layer.put("NormalsIndex", "i", indices)

        _, offsets = mesh.normals.applied_to(unit(sums_by_vertex(vertices, normals, count)))
        for blend in document.sources(geometry, "Deformer", b"BlendShape"):
            for channel in document.sources(blend, "Deformer", b"BlendShapeChannel"):
                (shape,) = document.sources(channel, "Geometry", b"Shape")
                if number := mesh.numbers.get(document.name_of(shape)):
                    _put_shape_normals(shape, offsets[number])
    document.save(path)


def _corner_normals(layer: Node, vertices: Array, faces: Array) -> Array:
    """`vertices` and `faces` are those of each corner."""
    normals = layer.numbers("Normals").reshape(-1, 3)
    if layer.value("ReferenceInformationType") != b"Direct":
        normals = normals[layer.numbers("NormalsIndex", int)]
    mapping = layer.value("MappingInformationType")
    return normals if mapping == b"ByPolygonVertex" else normals[faces if mapping == b"ByPolygon" else vertices]


def _put_shape_normals(shape: Node, normal_offsets: Array) -> None:
    offsets = np.zeros_like(normal_offsets)
    offsets[shape.numbers("Indexes", int)] = shape.numbers("Vertices").reshape(-1, 3)
    changed = np.flatnonzero(offsets.any(axis=1) | normal_offsets.any(axis=1))
    if len(changed):
        shape.put("Indexes", "i", changed)
        shape.put("Vertices", "d", offsets[changed])
        shape.put("Normals", "d", normal_offsets[changed])


def _write_gltf(detailed: Mapping[str, _DetailedMesh], path: Path) -> None:
    file = _Glb(path)
    for entry in file.tree["meshes"]:
        if (mesh := detailed.get(entry["name"])) is None:
            continue
        solved = mesh.normals.transformed(Y_UP_TO_Z_UP.T)
        for primitive in entry["primitives"]:
            attributes = primitive["attributes"]
            vertices = file.floats(attributes[VERTEX_ID], 1)[:, 0].astype(int)
            normals, offsets = solved.applied_to(file.floats(attributes["NORMAL"], 3), vertices)
            file.replace_vectors(attributes["NORMAL"], normals)
            for name, target in zip(entry["extras"]["targetNames"], primitive["targets"], strict=True):
                if name in mesh.numbers:
                    file.replace_vectors(target["NORMAL"], offsets[mesh.numbers[name]])
    file.save(path)


class _Glb:
    """A file from Blender's exporter, which has one buffer and interleaves nothing."""

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        (length,) = struct.unpack_from("<I", data, 12)
        self.tree: Any = json.loads(data[20 : 20 + length])
        buffer = memoryview(data)[28 + length :]
        self._views: list[tuple[dict[str, Any], bytes | memoryview]] = [
            (view, buffer[view.get("byteOffset", 0) :][: view["byteLength"]]) for view in self.tree["bufferViews"]
        ]

    def floats(self, index: int, width: int) -> Array:
        accessor = self.tree["accessors"][index]
        _, data = self._views[accessor["bufferView"]]
        return np.frombuffer(data, "<f4", accessor["count"] * width, accessor.get("byteOffset", 0)).reshape(-1, width)

    def replace_vectors(self, index: int, vectors: Array) -> None:
        accessor = self.tree["accessors"][index] = {"componentType": _FLOAT, "count": len(vectors), "type": "VEC3"}
        rows = np.flatnonzero(vectors.any(axis=1))
        if 0 < len(rows) < _SPARSE_BELOW * len(vectors):
            indices = self._add_view(rows.astype("<u4")) | {"componentType": _UNSIGNED_INT}
            values = self._add_view(vectors[rows].astype("<f4"))
            accessor["sparse"] = {"count": len(rows), "indices": indices, "values": values}
        else:
            accessor |= self._add_view(vectors.astype("<f4"))

    def save(self, path: Path) -> None:
        """Leaves out the views that nothing uses any more."""
        users = [*_users_of_views([self.tree["accessors"], self.tree.get("images", [])])]
        places = {old: new for new, old in enumerate(sorted({user["bufferView"] for user in users}))}
        for user in users:
            user["bufferView"] = places[user["bufferView"]]
        buffer, self.tree["bufferViews"] = bytearray(), []
        for view, data in (self._views[old] for old in places):
            self.tree["bufferViews"].append(view | {"byteOffset": len(buffer), "byteLength": len(data)})
            buffer += bytes(data) + bytes(-len(data) % 4)
        self.tree["buffers"][0]["byteLength"] = len(buffer)
        text = json.dumps(self.tree, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        header = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(buffer), len(text), b"JSON")
        path.write_bytes(header + text + struct.pack("<I4s", len(buffer), b"BIN") + buffer)

    def _add_view(self, values: Array) -> dict[str, Any]:
        self._views.append(({"buffer": 0}, values.tobytes()))
        return {"bufferView": len(self._views) - 1}


def _users_of_views(item: Any) -> Iterator[dict[str, Any]]:
    if isinstance(item, dict) and "bufferView" in item:
        yield item
    for child in item.values() if isinstance(item, dict) else item if isinstance(item, list) else ():
        yield from _users_of_views(child)
