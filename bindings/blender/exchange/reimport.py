# SPDX-License-Identifier: GPL-3.0-or-later
"""Imports an exported file again and plays its clips, to measure what the export lost."""

from collections.abc import Callable
from pathlib import Path

import bpy
import numpy as np
from bpy.types import ID, Object

from ..scene.clips import frame_count
from ..scene.matrices import Array
from ..scene.meshes import read
from ..scene.recorders import MeshRecorder
from ..scene.skins import read_skin, write_skin
from ..scene.steps import Progress, Refusal, Steps
from ..scene.versions import Channelbag, assign, channelbag_of, channelbags_in
from .character import ExportCharacter
from .deformers import widen_sliders
from .formats import FBX, VERTEX_ID, import_file
from .writing import empty_scene, names_freed

RuntimeDriver = Callable[[Object, Object], None]  # given the rig and a mesh, does what an engine's component would


def reimport_and_play(
    character: ExportCharacter, path: Path, driver: RuntimeDriver | None = None
) -> Steps[tuple[Array, Array]]:
    """Returns the positions (frames x vertices x 3, in metres), and each vertex's index in `character`."""
    names = [export_mesh.name for export_mesh in character.meshes]
    with names_freed(names), empty_scene():
        yield Progress("Importing it again", 0)
        known = {*bpy.data.actions, *bpy.data.objects}
        import_file(path)
        scene = bpy.context.scene
        imported = [action for action in bpy.data.actions if action not in known]
        arrived = [item for item in scene.objects if item not in known]
        by_data = {item.data.name: item for item in arrived if item.type == "MESH"}  # objects may be renamed
        if lost := [name for name in names if name not in by_data]:
            raise Refusal(f'"{lost[0]}" did not come back from the file: give it faces, or hide it')
        meshes = [by_data[name] for name in names]
        rig = next(item for item in arrived if item.type == "ARMATURE")
        animated = [rig, *(mesh.data.shape_keys for mesh in meshes if mesh.data.shape_keys)]
        bags = {item: _channelbags_of_clips(item, character, imported, path) for item in animated}
        for mesh in meshes:
            widen_sliders(mesh.data)
            _remove_empty_groups(mesh, rig)
            if driver and mesh.data.shape_keys:
                driver(rig, mesh)

        total = frame_count(character.clips)
        recorder, done = MeshRecorder(meshes, total), 0
        for index, clip in enumerate(character.clips):
            for item, its_bags in bags.items():
                if its_bags:
                    item.animation_data.use_nla = False
                    assign(item.animation_data, its_bags[index])
            # At a rate such as 29.97 the keys do not come back on whole frames.
            first, last = bags[rig][index].action.frame_range
            for time in np.linspace(first, last, len(clip.frames)).round(4).tolist():
                yield Progress("Measuring", done / total)
                scene.frame_set(int(time), subframe=time % 1)
                recorder(bpy.context.evaluated_depsgraph_get(), f"frame {time}")
                done += 1
        return recorder.frames, _origins(character, meshes, path)


def _remove_empty_groups(mesh: Object, rig: Object) -> None:
    """The glTF importer gives each mesh a group for every bone. A thousand pieces then play ten times as slowly."""
    if len(mesh.vertex_groups) > len(mesh.data.vertices):
        skin = read_skin(mesh, mesh.data, mesh.vertex_groups.keys()).of_vertices(slice(None))
        mesh.vertex_groups.clear()
        write_skin(mesh, skin, rig)


def _channelbags_of_clips(
    animated: ID, character: ExportCharacter, imported: list[bpy.types.Action], path: Path
) -> list[Channelbag]:
    """The imported F-curves of each clip, if it is animated. FBX gives actions in order; glTF, tracks by name."""
    data = animated.animation_data
    if data is None:
        return []
    if path.suffix == FBX:
        own = [action for action in imported if action.name.startswith(f"{animated.name}|")]
        return [channelbags_in(action)[0] for action in sorted(own, key=lambda action: action.session_uid)]
    return [bag for clip in character.clips if (bag := channelbag_of(data.nla_tracks[clip.name].strips[0]))]


def _origins(character: ExportCharacter, meshes: list[Object], path: Path) -> Array:
    found, first = [], 0
    for export_mesh, mesh in zip(character.meshes, meshes, strict=True):
        count = len(export_mesh.rest.positions)
        own = np.arange(count) if path.suffix == FBX else read(mesh.data.attributes[VERTEX_ID].data, "value")
        found.append(first + own.astype(int))
        first += count
    return np.concatenate(found)
