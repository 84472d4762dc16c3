# SPDX-License-Identifier: GPL-3.0-or-later
"""A mesh's UV sets, colours and other attributes, as glTF names and stores them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Mesh

from ..scene.matrices import Array
from ..scene.meshes import corner_vertices, read
from .formats import VERTEX_ID

_COLOURS = ("FLOAT_COLOR", "BYTE_COLOR")
_PREVIEW_COLOUR = "displayColor"  # USD's
_FIELDS = {
    **dict.fromkeys(_COLOURS, ("color", 4)),
    **{"FLOAT": ("value", 1), "INT": ("value", 1), "FLOAT2": ("vector", 2), "FLOAT_VECTOR": ("vector", 3)},
}
_BLENDERS_OWN = (  # how the names begin of what describes the mesh, or only serves to model or to deform it
    *(".", "position", "rest_position", "material_index", "sharp_", "custom_normal", "uv_seam", "crease_"),
    *("bevel_weight_", "freestyle_", "skel:", _PREVIEW_COLOUR),
)


def colour_sets(mesh: Mesh) -> list[Any]:
    """The one that is rendered comes first."""
    found = [one for one in mesh.attributes if one.data_type in _COLOURS and one.domain != "EDGE"]
    found = [one for one in found if not one.name.startswith((".", "_")) and not _stands_for_material(mesh, one)]
    return sorted(found, key=lambda one: one.name != mesh.attributes.default_color_name)


def _stands_for_material(mesh: Mesh, colours: Any) -> bool:
    """As vertex colours, it would tint the material a second time."""
    if colours.name != _PREVIEW_COLOUR or not any(mesh.materials):
        return False
    return len(np.unique(read(colours.data, "color", 4), axis=0)) <= len(mesh.materials)


def put_rendered_uvs_first(mesh: Mesh) -> None:
    if mesh.uv_layers and not mesh.uv_layers[0].active_render:
        layers = sorted(mesh.uv_layers, key=lambda layer: not layer.active_render)
        saved = {layer.name: read(layer.uv, "vector", 2) for layer in layers}
        for name in saved:
            mesh.uv_layers.remove(mesh.uv_layers[name])
        for name, uvs in saved.items():
            mesh.uv_layers.new(name=name).uv.foreach_set("vector", uvs.ravel())
        mesh.uv_layers[0].active_render = True


def other_attributes(mesh: Mesh) -> list[Any]:
    known = {VERTEX_ID, *mesh.uv_layers.keys(), *(one.name for one in colour_sets(mesh))}
    return [one for one in mesh.attributes if one.name not in known and not one.name.startswith(_BLENDERS_OWN)]


def fits_gltf(attribute: Any) -> bool:
    """As in Blender's exporter, an underscore marks an attribute that is meant for the file."""
    return bool(attribute.name.startswith("_") and attribute.data_type in _FIELDS and attribute.domain != "EDGE")


def gltf_attributes(mesh: Mesh) -> Iterator[tuple[str, Array]]:
    """Each has a row for each corner."""
    for index, layer in enumerate(mesh.uv_layers):
        yield f"TEXCOORD_{index}", read(layer.uv, "vector", 2) * [1, -1] + [0, 1]
    for index, colours in enumerate(colour_sets(mesh)):
        yield f"COLOR_{index}", on_corners(mesh, colours).clip(0, 1)
    for attribute in filter(fits_gltf, other_attributes(mesh)):
        yield attribute.name, on_corners(mesh, attribute)


def on_corners(mesh: Mesh, attribute: Any) -> Array:
    field, width = _FIELDS[attribute.data_type]
    values = read(attribute.data, field, width).reshape(-1, width)
    if attribute.domain == "POINT":
        return values[corner_vertices(mesh)]
    return values if attribute.domain == "CORNER" else values.repeat(face_sizes(mesh), axis=0)


def face_sizes(mesh: Mesh) -> Array:
    return read(mesh.polygons, "loop_total", kind=np.int32)


def flat_faces(mesh: Mesh) -> Array:
    """Whether each face is shaded flat. Custom normals can make one smooth that is marked as flat."""
    flat = ~read(mesh.polygons, "use_smooth", kind=bool)
    if mesh.has_custom_normals and flat.any():
        of_faces = read(mesh.polygon_normals, "vector", 3).repeat(face_sizes(mesh), axis=0)
        alike = (read(mesh.corner_normals, "vector", 3) * of_faces).sum(axis=1) > 0.9999
        flat &= np.logical_and.reduceat(alike, read(mesh.polygons, "loop_start", kind=np.int32))
    return flat
