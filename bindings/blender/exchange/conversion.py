# SPDX-License-Identifier: GPL-3.0-or-later
"""Converts a character to glTF for the program to work on, and the program's result to FBX."""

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
from ..scene.steps import Refusal, quoted_list, run_to_end
from ..scene.versions import channelbags_in
from .character import ExportCharacter, bone_parented_meshes, read_for_export
from .formats import DESTINATIONS, Destination, import_file
from .imported_clips import clips_of_gltf
from .opening import Opened, set_fps
from .reimport import reimport_and_play
from .sampling import save_polygons
from .welding import Polygons, welded
from .writing import write_character

_MOST_REIMPORTED = 20_000_000  # positions, each of which is held twice
_LOSS_WORTH_A_NOTE_MM = 0.05
_IMPORT_RATE = 30
_USUAL_RATES = (24, 25, 30, 24 / 1.001, 30 / 1.001, 48, 50, 60, 60 / 1.001, 120)
_NEAR_A_FRAME = 0.01


def character_to_gltf(opened: Opened, _: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Writes character.glb. If the file has bones but no weights, its meshes are bound to a static root."""
    rig = _only_rig()
    rig.data.pose_position = "POSE"
    meshes = _meshes_of(rig)
    others = [item for item in _visible_meshes() if item not in meshes]
    if meshes and others:
        opened.notes.append(
            f'Meshes that are not on "{rig.name}" were left out: {quoted_list([m.name for m in others])}.'
        )
    destination = replace(DESTINATIONS["godot"], unweighted_root=bool(others) and not meshes)
    character = _read_character(rig, meshes or others, clips_of(rig) if opened.is_blend else opened.clips, destination)
    run_to_end(write_character(character, folder / "character.glb"))
    files = [f"mesh{index}.npz" for index in range(len(character.meshes))]
    for export_mesh, file in zip(character.meshes, files, strict=True):
        save_polygons(export_mesh.rest.mesh, folder / file)
    return {"polygons": files, "skinned": bool(meshes)}


def gltf_to_fbx(request: dict[str, Any], source: Path, path: Path) -> list[str]:
    """Returns notes for the user."""
    set_fps(_IMPORT_RATE)  # a whole number, since the importer multiplies by a fraction where Blender divides
    import_file(source)
    fps, notes = _rate_for_keyframes(request["fps"], may_change=not request["fps_given"])
    set_fps(fps)
    clips, rig = clips_of_gltf(source, fps / _IMPORT_RATE), _only_rig()
    meshes = _meshes_of(rig)
    for mesh in meshes:
        _take_name_of_node(mesh)
    if others := [item.name for item in _visible_meshes() if item not in meshes]:
        raise Refusal(f"FBX is written for one skeleton, and {quoted_list(others)} is not on it: write a .glb")
    checked = 0 < frame_count(clips) * sum(len(mesh.data.vertices) for mesh in meshes) <= _MOST_REIMPORTED
    recorders = [MeshRecorder(meshes, frame_count(clips))] if checked else []
    unit = DESTINATIONS.get(request["engine"], DESTINATIONS["unity"]).units_per_metre
    character = _read_character(rig, meshes, clips, replace(DESTINATIONS["unity"], units_per_metre=unit), *recorders)

    polygons = [Polygons(np.array(faces["starts"]), np.array(faces["corners"])) for faces in request["polygons"]]
    joined, kept = zip(*(welded(export_mesh, polygons) for export_mesh in character.meshes), strict=True)
    character = replace(character, meshes=list(joined))
    run_to_end(write_character(character, path))
    return notes + (_reimport_notes(character, path, recorders[0], kept) if recorders else [])


def _rate_for_keyframes(fps: float, *, may_change: bool) -> tuple[float, list[str]]:
    """A frame rate at which every keyframe lies on a frame, with notes. FBX loses what lies between frames."""
    curves = [curve for action in bpy.data.actions for bag in channelbags_in(action) for curve in bag.curves]
    moving = [curve for curve in curves if curve.data_path.startswith("pose.bones") and len(curve.keyframe_points) > 2]
    seconds = np.unique(np.concatenate([[0], *(read(c.keyframe_points, "co", 2)[:, 0] for c in moving)])) / _IMPORT_RATE
    for rate in (fps, *_USUAL_RATES * may_change):
        if np.abs(seconds * rate - np.round(seconds * rate)).max() < _NEAR_A_FRAME:
            return rate, [f"The FBX has {rate:g} frames a second, so that every key lies on one."] * (rate != fps)
    return fps, [f"Some keys lie between the FBX's {fps:g} frames a second, so it plays less close than a .glb would."]


def _take_name_of_node(mesh: Object) -> None:
    """Restores a mesh's name. If it has animated shape keys, the importer gives its name to an empty."""
    node = bpy.data.objects.get(name := re.sub(r"\.\d{3}$", "", mesh.name))
    if node and node.type == "EMPTY":
        node.name, mesh.name = f"{name} node", name


def _visible_meshes() -> list[Object]:
    objects = bpy.context.view_layer.objects
    return [item for item in objects if item.type == "MESH" and item.visible_get() and item.data.vertices]


def _meshes_of(rig: Object) -> list[Object]:
    return [mesh for mesh in (*meshes_on(rig), *bone_parented_meshes(rig)) if mesh.visible_get()]


def _only_rig() -> Object:
    rigs = [item for item in bpy.context.view_layer.objects if item.type == "ARMATURE" and is_evaluated(item)]
    rigs = [rig for rig in rigs if _meshes_of(rig)] or rigs
    if not rigs:
        raise Refusal("it has no bones")
    if len(rigs) > 1:
        raise Refusal(
            f"it has several skeletons ({quoted_list([rig.name for rig in rigs])}); only glTF may have more than one"
        )
    return rigs[0]


def _read_character(
    rig: Object, meshes: Sequence[Object], clips: Sequence[Clip], destination: Destination, *recorders: Recorder
) -> ExportCharacter:
    """`read_for_export`, which needs at least one frame to play even if there is no clip."""
    character = run_to_end(read_for_export(rig, meshes, clips or [Clip("", range(1))], destination, *recorders))
    return replace(character, clips=clips)


def _reimport_notes(character: ExportCharacter, path: Path, source: MeshRecorder, kept: Sequence[Array]) -> list[str]:
    """A note if the FBX plays worse than the glTF that was measured: Euler angles lose precision near gimbal lock."""
    firsts = np.cumsum([0, *source.counts[:-1]])
    vertices = np.concatenate([first + own for first, own in zip(firsts, kept, strict=True)])
    played, _ = run_to_end(reimport_and_play(character, path))
    loss_mm = 1000 * max(
        np.linalg.norm(a - b[vertices], axis=1).max() for a, b in zip(played, source.frames, strict=True)
    )
    if loss_mm < _LOSS_WORTH_A_NOTE_MM:
        return []
    return [
        f"Blender plays the FBX up to {loss_mm:.2f} mm from the result that the figures describe; a .glb loses nothing."
    ]
