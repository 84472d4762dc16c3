# SPDX-License-Identifier: GPL-3.0-or-later
"""Carries edits of UV maps, and of seams, to a fresh copy of a mesh."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Mesh

from ..scene.matrices import Array
from ..scene.meshes import corner_edges, read
from ..scene.records import numbered
from .face_matching import FaceMatch, digest
from .three_way_merge import Merge, identified

_MOST_MAPS = 8  # Blender's limit
_PINS = ".pn."  # and a UV map's name: the attribute that Blender adds when the first corner of that is pinned
_ROLES = {"active": "the active UV map", "active_render": "the UV map for rendering"}
_SEAMS = "the seams"


class _State(NamedTuple):
    name: str
    digest: str


@dataclass(frozen=True)
class _Map:
    name: str
    corners: Array  # corners x 3: u, v, and 1 if it is pinned

    @property
    def digest(self) -> str:
        return digest(self.corners)


def record_uvs(mesh: Mesh) -> dict[str, Any]:
    maps = numbered({"name": found.name, "digest": found.digest} for found in _maps_of(mesh))
    return {"maps": maps, "seams": digest(_seams_of(mesh)), **{role: _index_with(mesh, role) for role in _ROLES}}


def merge_uvs(merge: Merge, record: Any, old: Mesh, new: Mesh, match: FaceMatch) -> None:
    copied = [_State(entry["name"], entry["digest"]) for entry in record["maps"].values()]
    edited, fresh = (identified(copied, _maps_of(mesh), lambda m: m.name, lambda m: m.digest) for mesh in (old, new))
    before, edits = dict[Hashable, _State](enumerate(copied)), len(merge.kept)
    maps = {
        key: found
        for key in merge.order("the order of the UV maps", edited, fresh)
        if (found := _merged_map(merge, before.get(key), edited.get(key), fresh.get(key), match, len(new.loops)))
    }
    for key in [key for key in maps if key not in edited][::-1][: max(0, len(maps) - _MOST_MAPS)]:
        merge.keep(f'the UV maps, which leave no room for "{maps.pop(key).name}"', conflict=True)
    roles = {}
    for role, part in _ROLES.items():
        then = record[role] if copied else None
        own, its = ([*keys, None][_index_with(mesh, role)] for keys, mesh in ((edited, old), (fresh, new)))
        roles[role] = merge.choose(part, then, own, its) if own in maps else its
    if len(merge.kept) > edits:
        _write(new, maps, roles)
    _merge_seams(merge, record["seams"], old, new, match)


def _merged_map(
    merge: Merge, copied: _State | None, edited: _Map | None, fresh: _Map | None, match: FaceMatch, corners: int
) -> _Map | None:
    known = edited or fresh
    assert known
    part = f'the UV map "{known.name}"'
    own = edited and _State(edited.name, edited.digest)
    its = fresh and _State(fresh.name, _fresh_digest(fresh.corners, match, copied.digest if copied else ""))
    if not (copied and own and its):  # one side added or removed it
        if not merge.takes_edit(part, copied, own, its):
            return fresh
        name = known.name
    else:
        name = merge.choose(f"the name of {part}", copied.name, own.name, its.name)
        if not merge.takes_edit(part, copied.digest, own.digest, its.digest):
            return fresh and _Map(name, fresh.corners)
    if edited is None:
        return None
    merge.lost += [part] * (not (match.covers_old and match.covers_new))
    if fresh is None and (match.faces < 0).all():
        return None
    return _Map(name, match.copy_corners(edited.corners, fresh.corners if fresh else np.zeros((corners, 3))))


def _merge_seams(merge: Merge, copied: str, old: Mesh, new: Mesh, match: FaceMatch) -> None:
    edited, fresh = _seams_of(old), _seams_of(new)
    if not (edited.any() or fresh.any()):
        return
    if merge.takes_edit(_SEAMS, copied, digest(edited), _fresh_digest(fresh, match, copied)):
        merge.lost += [_SEAMS] * (not match.covers_old)
        seams = read(new.edges, "use_seam", kind=bool)
        found = match.corners >= 0
        seams[corner_edges(new)[match.corners[found]]] = edited[found]
        new.edges.foreach_set("use_seam", seams)


def _fresh_digest(corners: Array, match: FaceMatch, copied: str) -> str:
    """The digest of the new mesh's values on the old faces. If some of those are gone, no change can be told."""
    return digest(corners[match.corners]) if match.covers_old else copied


def _seams_of(mesh: Mesh) -> Array:
    """For each corner, whether the edge that leaves it is a seam."""
    return read(mesh.edges, "use_seam", kind=bool)[corner_edges(mesh)]


def _maps_of(mesh: Mesh) -> list[_Map]:
    return [
        _Map(layer.name, np.column_stack([read(layer.uv, "vector", 2), _pins_of(mesh, layer.name)]))
        for layer in mesh.uv_layers
    ]


def _pins_of(mesh: Mesh, name: str) -> Array:
    pins = mesh.attributes.get(_PINS + name)
    return read(pins.data, "value", kind=bool) if pins else np.zeros(len(mesh.loops), bool)


def _index_with(mesh: Mesh, role: str) -> int:
    return next((index for index, layer in enumerate(mesh.uv_layers) if getattr(layer, role)), -1)


def _write(mesh: Mesh, maps: Mapping[Hashable, _Map], roles: Mapping[str, Hashable]) -> None:
    while mesh.uv_layers:
        mesh.uv_layers.remove(mesh.uv_layers[0])
    for found in maps.values():
        layer = mesh.uv_layers.new(name=found.name, do_init=False)
        layer.uv.foreach_set("vector", found.corners[:, :2].astype(np.float32).ravel())
        if (pinned := found.corners[:, 2] > 0).any():  # setting `pin_uv` can crash Blender 4.2
            mesh.attributes.new(_PINS + layer.name, "BOOLEAN", "CORNER").data.foreach_set("value", pinned)
    for role, key in roles.items() if maps else ():
        setattr(mesh.uv_layers[list(maps).index(key) if key in maps else 0], role, True)
    mesh.update()
