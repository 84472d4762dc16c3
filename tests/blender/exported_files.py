# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads exported files without the extension's code."""

import json
import struct

import numpy as np
from io_scene_fbx import parse_fbx


class Glb:
    def __init__(self, path):
        data = path.read_bytes()
        length = struct.unpack_from("<I", data, 12)[0]
        assert struct.unpack_from("<I", data, 8)[0] == len(data)
        self.tree, self.buffer = json.loads(data[20 : 20 + length]), data[28 + length :]

    def view(self, user, kind, count):
        start = self.tree["bufferViews"][user["bufferView"]].get("byteOffset", 0) + user.get("byteOffset", 0)
        return np.frombuffer(self.buffer, kind, count, start)

    def floats(self, index):
        accessor = self.tree["accessors"][index]
        rows = np.zeros((accessor["count"], {"SCALAR": 1, "VEC3": 3}[accessor["type"]]))
        if "bufferView" in accessor:
            rows[:] = self.view(accessor, "<f4", rows.size).reshape(rows.shape)
        if sparse := accessor.get("sparse"):
            kind = {5121: "u1", 5123: "<u2", 5125: "<u4"}[sparse["indices"]["componentType"]]
            values = self.view(sparse["values"], "<f4", sparse["count"] * 3).reshape(-1, 3)
            rows[self.view(sparse["indices"], kind, sparse["count"])] = values
        return rows


def normals_in_glb(path, name):
    """The vertex of each normal, the normals, and keys x normals x 3 for their offsets. Z is up."""
    file, z_up = Glb(path), np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
    (primitive,) = next(mesh for mesh in file.tree["meshes"] if mesh["name"] == name)["primitives"]
    vertices, normals = (file.floats(primitive["attributes"][name]) for name in ("_ID", "NORMAL"))
    offsets = np.array([file.floats(target["NORMAL"]) for target in primitive["targets"]])
    return vertices[:, 0].astype(int), normals @ z_up, offsets @ z_up


def normals_in_fbx(path, name):
    def child(node, *kinds):
        return child(next(c for c in node.elems if c.id == kinds[0]), *kinds[1:]) if kinds else node

    def numbers(node, *kinds):
        return np.array(child(node, *kinds).props[0])

    geometries = [node for node in child(parse_fbx.parse(str(path))[0], b"Objects").elems if node.id == b"Geometry"]
    mesh = next(node for node in geometries if node.props[1].startswith(name.encode() + b"\0"))
    corners, layer = numbers(mesh, b"PolygonVertexIndex"), child(mesh, b"LayerElementNormal")
    assert child(layer, b"MappingInformationType").props == [b"ByPolygonVertex"]
    vertices = np.where(corners < 0, ~corners, corners)
    shapes = [node for node in geometries if b"_Detail_" in node.props[1]]
    offsets = np.zeros((len(shapes), vertices.max() + 1, 3))
    for rows, shape in zip(offsets, shapes, strict=True):
        rows[numbers(shape, b"Indexes")] = numbers(shape, b"Normals").reshape(-1, 3)
    return vertices, numbers(layer, b"Normals").reshape(-1, 3)[numbers(layer, b"NormalsIndex")], offsets[:, vertices]
