# SPDX-License-Identifier: GPL-3.0-or-later
"""Converts a character to glTF for the program to work on, and the program's result to FBX."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ..scene.checks import is_evaluated
from ..scene.clips import Clip, Recorder, clips_of, frame_count, lengthened_notes
from ..scene.matrices import Array
from ..scene.meshes import read
from ..scene.recorders import MeshRecorder
from ..scene.skins import meshes_on
from ..scene.steps import Refusal, quoted_list, run_to_end
from ..scene.versions import channelbags_in
from .attributes import other_attributes
from .character import ExportCharacter, bone_parented_meshes, read_for_export
from .deformers import in_betweens_of, widen_sliders
from .detail_normals import carry_as_attributes, has_detail_keys, is_carried, take_normal_offsets
from .export_normals import write_solved_normals
from .fbx_export import restore_names
from .fidelity import SomeFrames, fidelity_notes, has_dual_quaternions
from .formats import DESTINATIONS, VERTEX_ID, Destination, edited_glb, import_file
from .imported_clips import clips_of_gltf
from .mesh_files import save_polygons
from .names import Aliases, made_unique
from .opening import Opened, set_fps
from .rates import USUAL_RATES, rate_under
from .reimport import reimport_and_play
from .welding import Polygons, welded
from .writing import FBX_ARMATURE, write_character

_MOST_REIMPORTED = 20_000_000  # positions, each of which is held twice
_LOSS_WORTH_A_NOTE_MM = 0.05
_IMPORT_RATE = 30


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
    clips = clips_of(rig) if opened.is_blend else opened.clips
    opened.notes += lengthened_notes(clips) + _in_between_notes(meshes)
    played = SomeFrames(meshes, frame_count(clips))
    clips = [replace(clip, name=opened.aliases.short(clip.name)) for clip in clips]
    character = _read_character(rig, meshes or others, clips, destination, played)
    opened.notes += fidelity_notes(character, played) if meshes else []
    opened.notes += run_to_end(write_character(character, folder / "character.glb"))
    if not write_solved_normals(meshes or others, character, folder / "character.glb"):
        opened.notes += _detail_key_notes(meshes)
    with edited_glb(folder / "character.glb") as tree:
        opened.aliases.restore_within(tree)
    files = [f"mesh{index}.npz" for index in range(len(character.meshes))]
    for export_mesh, file in zip(character.meshes, files, strict=True):
        save_polygons(export_mesh.rest.mesh, folder / file)
    return {"polygons": files, "skinned": bool(meshes), "dual_quaternions": has_dual_quaternions(meshes)}


def _detail_key_notes(meshes: Sequence[Object]) -> list[str]:
    names = [mesh.name for mesh in meshes if has_detail_keys(mesh)]
    return [
        f"Blender does not read the normals of shape keys, so the detail keys of {quoted_list(names)} got theirs from "
        "the faces, and light less well than they did. To keep them, work from a .glb."
    ] * bool(names)


def _in_between_notes(meshes: Sequence[Object]) -> list[str]:
    names = list(dict.fromkeys(key.name for mesh in meshes for key in in_betweens_of(mesh)))
    return [
        f"In-between shapes became shape keys of their own ({quoted_list(names)}). The clips play them, but they do "
        "not follow a shape that you set yourself."
    ] * bool(names)


def gltf_to_fbx(request: dict[str, Any], source: Path, path: Path) -> dict[str, Any]:
    """Edits `source`. Answers with notes, and with the driver table as it fits the FBX file."""
    aliases = Aliases()
    with edited_glb(source) as tree:
        node_names = _name_for_blender(tree, aliases)
        carry_as_attributes(tree)
    set_fps(_IMPORT_RATE)  # a whole number, since the importer multiplies by a fraction where Blender divides
    import_file(source)
    fps, notes = _rate_for_keyframes(tree, request["fps"], may_change=not request["fps_given"])
    set_fps(fps)
    clips, rig = clips_of_gltf(source, fps / _IMPORT_RATE), _only_rig()
    meshes = _meshes_of(rig)
    for mesh in meshes:
        _take_name_of_node(mesh)
        widen_sliders(mesh.data)
    normal_offsets = [take_normal_offsets(mesh.data) for mesh in meshes]
    if others := [item.name for item in _visible_meshes() if item not in meshes]:
        raise Refusal(f"FBX is written for one skeleton, and {quoted_list(others)} is not on it: write a .glb")
    checked = 0 < frame_count(clips) * sum(len(mesh.data.vertices) for mesh in meshes) <= _MOST_REIMPORTED
    recorders = [MeshRecorder(meshes, frame_count(clips))] if checked else []
    unit = DESTINATIONS.get(request["engine"], DESTINATIONS["unity"]).units_per_metre
    character = _read_character(rig, meshes, clips, replace(DESTINATIONS["unity"], units_per_metre=unit), *recorders)

    polygons = [Polygons(np.array(faces["starts"]), np.array(faces["corners"])) for faces in request["polygons"]]
    joined, kept = zip(*(welded(export_mesh, polygons) for export_mesh in character.meshes), strict=True)
    finished = [
        replace(mesh, normal_offsets=offsets.exported(mesh.transform, vertices))
        for mesh, offsets, vertices in zip(joined, normal_offsets, kept, strict=True)
    ]
    character = replace(character, meshes=finished, poses=_poses(tree))
    notes += run_to_end(write_character(character, path)) + _attribute_notes(tree, character)
    notes += _reimport_notes(character, path, recorders[0], kept) if recorders else []
    restore_names(path, aliases)
    answer = {"notes": notes, "driver_table": _driver_table(request["driver_table"], node_names, character)}
    aliases.restore_within(answer)
    return answer | {"driver_table": json.dumps(answer["driver_table"])}


def _name_for_blender(tree: Any, aliases: Aliases) -> list[str]:
    """Gives all that has a name one that Blender keeps. Returns the nodes', which differ unless one is a mesh's."""
    nodes, joints = tree["nodes"], {joint for skin in tree.get("skins", ()) for joint in skin["joints"]}
    order = sorted(range(len(nodes)), key=lambda index: (not nodes[index].get("name"), index not in joints))
    bones = [index for index in order if index in joints or "mesh" not in nodes[index]]
    for index, name in zip(bones, made_unique([nodes[i].get("name") or f"Node_{i}" for i in bones]), strict=True):
        nodes[index]["name"] = name
    for item in (item for kind in ("nodes", "meshes", "materials", "animations") for item in tree.get(kind, ())):
        if item.get("name"):
            item["name"] = aliases.short(item["name"], len(".001"))
    for mesh in tree.get("meshes", ()):
        extras = [item["extras"] for item in (mesh, *mesh["primitives"]) if isinstance(item.get("extras"), dict)]
        if names := next((found["targetNames"] for found in extras if found.get("targetNames")), None):
            unique = made_unique([str(name) or f"target_{index}" for index, name in enumerate(names)])
            mesh["extras"] = {"targetNames": [aliases.short(name) for name in unique]}
    return [node.get("name", "") for node in nodes]


def _driver_table(text: str, node_names: list[str], character: ExportCharacter) -> Any:
    table = json.loads(text or "{}")
    drivers = (*table.get("helpers", ()), *table.get("garments", ()))
    bones = [bone for driver in drivers for bone in (*driver["inputs"], *driver["outputs"])]
    for joint in (*table.get("joints", ()), *bones):
        joint["bone"] = node_names[joint["node"]]
        joint["parent"] = character.skeleton.parent_name(joint["bone"]) or FBX_ARMATURE
    return table


def _poses(tree: Any) -> dict[str, list[str]]:
    extras = {clip.get("name", ""): clip.get("extras") for clip in tree.get("animations", ())}
    marks = {name: found.get("bonewright", {}) for name, found in extras.items() if isinstance(found, dict)}
    return {name: mark["shapes"] for name, mark in marks.items() if "shapes" in mark}


def _attribute_notes(tree: Any, character: ExportCharacter) -> list[str]:
    """On those that were lost before the character was written."""
    meshes = [mesh.rest.mesh for mesh in character.meshes]
    kept = {VERTEX_ID, *(one.name for mesh in meshes for one in other_attributes(mesh))}
    kept |= {f"TEXCOORD_{index}" for mesh in meshes for index in range(len(mesh.uv_layers))}
    names = {name for mesh in tree.get("meshes", ()) for part in mesh["primitives"] for name in part["attributes"]}
    lost = sorted(name for name in names - kept if name.startswith(("_", "TEXCOORD_")) and not is_carried(name))
    return [f"FBX cannot hold the attributes {quoted_list(lost)}."] * bool(lost)


def _rate_for_keyframes(tree: Any, fps: float, *, may_change: bool) -> tuple[float, list[str]]:
    """A frame rate at which every keyframe lies on a frame, with notes. FBX loses what lies between frames."""
    curves = [curve for action in bpy.data.actions for bag in channelbags_in(action) for curve in bag.curves]
    moving = [curve for curve in curves if curve.data_path.startswith("pose.bones") and len(curve.keyframe_points) > 2]
    keyframes = [read(curve.keyframe_points, "co", 2)[:, 0] / np.double(_IMPORT_RATE) for curve in moving]
    inputs = [[tree["accessors"][s["input"]] for s in clip["samplers"]] for clip in tree.get("animations", ())]
    ends = np.array([max(times.get("max", [0])[0] for times in of_clip) for of_clip in inputs if of_clip])
    rates = (fps, *USUAL_RATES * may_change)
    if rate := rate_under(np.unique(np.concatenate([ends, *keyframes])), rates):
        return rate, [f"The FBX has {rate:g} frames a second, so that every key lies on one."] * (rate != fps)
    rate = rate_under(ends, rates)
    words = f"Some keys lie between the FBX's {rate or fps:g} frames a second, so it plays less close than a .glb would"
    return rate or fps, [words + ("." if rate else ", and a clip may last up to a frame longer.")]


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
