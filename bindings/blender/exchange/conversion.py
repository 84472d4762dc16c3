# SPDX-License-Identifier: GPL-3.0-or-later
"""Characters into glTF, which the program works on, and its results into FBX."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..scene.checks import is_evaluated
from ..scene.clips import Clip, Recorder, clips_of, frame_count
from ..scene.matrices import Array
from ..scene.meshes import read
from ..scene.recorders import MeshRecorder
from ..scene.skins import meshes_on
from ..scene.steps import Refusal, finished, listed
from ..scene.versions import takes_in
from .cast import Cast, props_on, read_cast
from .formats import DESTINATIONS, Destination, import_file
from .opening import Opened, set_fps
from .replay import replay
from .sampling import save_polygons
from .stage import write_cast
from .takes import clips_of_gltf
from .welding import Polygons, welded

_MOST_REPLAYED = 20_000_000  # positions, each of which is held twice
_LOSS_WORTH_A_NOTE_MM = 0.05
_IMPORT_RATE = 30
_USUAL_RATES = (24, 25, 30, 24 / 1.001, 30 / 1.001, 48, 50, 60, 60 / 1.001, 120)
_NEAR_A_FRAME = 0.01


def character_to_gltf(opened: Opened, _: dict[str, Any], folder: Path) -> dict[str, Any]:
    """In a file with bones but no weights, the meshes hang from a root that stands still."""
    rig = _only_rig()
    rig.data.pose_position = "POSE"
    meshes = _meshes_of(rig)
    others = [item for item in _visible_meshes() if item not in meshes]
    if meshes and others:
        opened.notes.append(f'Meshes that are not on "{rig.name}" were left out: {listed([m.name for m in others])}.')
    destination = replace(DESTINATIONS["godot"], bare_root=bool(others) and not meshes)
    cast = _cast(rig, meshes or others, clips_of(rig) if opened.is_blend else opened.clips, destination)
    finished(write_cast(cast, folder / "character.glb"))
    files = [f"mesh{index}.npz" for index in range(len(cast.pieces))]
    for piece, file in zip(cast.pieces, files, strict=True):
        save_polygons(piece.rest.mesh, folder / file)
    return {"polygons": files, "skinned": bool(meshes)}


def gltf_to_fbx(request: dict[str, Any], source: Path, path: Path) -> list[str]:
    """Returns notes for the user."""
    set_fps(_IMPORT_RATE)  # a whole number, since the importer multiplies by a fraction where Blender divides
    import_file(source)
    fps, notes = _rate_for_keys(request["fps"], may_change=not request["fps_given"])
    set_fps(fps)
    clips, rig = clips_of_gltf(source, fps / _IMPORT_RATE), _only_rig()
    meshes = _meshes_of(rig)
    for mesh in meshes:
        _take_name_of_node(mesh)
    if others := [item.name for item in _visible_meshes() if item not in meshes]:
        raise Refusal(f"FBX is written for one skeleton, and {listed(others)} is not on it: write a .glb")
    checked = 0 < frame_count(clips) * sum(len(mesh.data.vertices) for mesh in meshes) <= _MOST_REPLAYED
    recorders = [MeshRecorder(meshes, frame_count(clips))] if checked else []
    unit = DESTINATIONS.get(request["engine"], DESTINATIONS["unity"]).units_per_metre
    cast = _cast(rig, meshes, clips, replace(DESTINATIONS["unity"], units_per_metre=unit), *recorders)

    polygons = [Polygons(np.array(faces["starts"]), np.array(faces["corners"])) for faces in request["polygons"]]
    pieces, kept = zip(*(welded(piece, polygons) for piece in cast.pieces), strict=True)
    cast = replace(cast, pieces=list(pieces))
    finished(write_cast(cast, path))
    return notes + (_replay_notes(cast, path, recorders[0], kept) if recorders else [])


def _rate_for_keys(fps: float, *, may_change: bool) -> tuple[float, list[str]]:
    """An FBX file has one rate, and loses what lies between its frames."""
    curves = [curve for action in bpy.data.actions for take in takes_in(action) for curve in take.curves]
    moving = [curve for curve in curves if curve.data_path.startswith("pose.bones") and len(curve.keyframe_points) > 2]
    seconds = np.unique(np.concatenate([[0], *(read(c.keyframe_points, "co", 2)[:, 0] for c in moving)])) / _IMPORT_RATE
    for rate in (fps, *_USUAL_RATES * may_change):
        if np.abs(seconds * rate - np.round(seconds * rate)).max() < _NEAR_A_FRAME:
            return rate, [f"The FBX has {rate:g} frames a second, so that every key lies on one."] * (rate != fps)
    return fps, [f"Some keys lie between the FBX's {fps:g} frames a second, so it plays less close than a .glb would."]


def _take_name_of_node(mesh: Object) -> None:
    """Where shape keys are animated, the importer gives the name to an empty, and the mesh gets a number."""
    node = bpy.data.objects.get(name := re.sub(r"\.\d{3}$", "", mesh.name))
    if node and node.type == "EMPTY":
        node.name, mesh.name = f"{name} node", name


def _visible_meshes() -> list[Object]:
    objects = bpy.context.view_layer.objects
    return [item for item in objects if item.type == "MESH" and item.visible_get() and item.data.vertices]


def _meshes_of(rig: Object) -> list[Object]:
    return [mesh for mesh in (*meshes_on(rig), *props_on(rig)) if mesh.visible_get()]


def _only_rig() -> Object:
    rigs = [item for item in bpy.context.view_layer.objects if item.type == "ARMATURE" and is_evaluated(item)]
    rigs = [rig for rig in rigs if _meshes_of(rig)] or rigs
    if not rigs:
        raise Refusal("it has no bones")
    if len(rigs) > 1:
        raise Refusal(
            f"it has several skeletons ({listed([rig.name for rig in rigs])}); only glTF may have more than one"
        )
    return rigs[0]


def _cast(
    rig: Object, meshes: Sequence[Object], clips: Sequence[Clip], destination: Destination, *recorders: Recorder
) -> Cast:
    """With no clip, one frame is played, to see where things stand."""
    cast = finished(read_cast(rig, meshes, clips or [Clip("", range(1))], destination, *recorders))
    return replace(cast, clips=clips)


def _replay_notes(cast: Cast, path: Path, source: MeshRecorder, kept: Sequence[Array]) -> list[str]:
    """The report is of the result as glTF. FBX has Euler angles, which lose precision near gimbal lock."""
    firsts = np.cumsum([0, *source.counts[:-1]])
    vertices = np.concatenate([first + own for first, own in zip(firsts, kept, strict=True)])
    played, _ = finished(replay(cast, path))
    loss_mm = 1000 * max(
        np.linalg.norm(a - b[vertices], axis=1).max() for a, b in zip(played, source.frames, strict=True)
    )
    if loss_mm < _LOSS_WORTH_A_NOTE_MM:
        return []
    return [
        f"Blender plays the FBX up to {loss_mm:.2f} mm from the result that the figures describe; a .glb loses nothing."
    ]
