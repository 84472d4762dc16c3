# SPDX-License-Identifier: GPL-3.0-or-later
"""Saves a scene's meshes and their motion as plain files: in the world, in metres, with Y up as in glTF."""

import struct
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import BinaryIO

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ..scene.checks import is_evaluated
from ..scene.clips import Clip, Recorder, play
from ..scene.matrices import Array
from ..scene.meshes import evaluated, shape_keys
from ..scene.recorders import MeshRecorder
from ..scene.state import frames_per_second
from ..scene.steps import Refusal, quoted_list, run_to_end
from .deformers import in_betweens_of
from .mesh_files import Json, MeshFiles
from .opening import Opened


def save_mesh(opened: Opened, request: Json, folder: Path) -> Json:
    """Saves the meshes in the rest pose, on the first frame."""
    _set_rest_pose(opened)
    meshes = _chosen_meshes(opened, request["objects"])
    positions, counts = _positions(meshes, bpy.context.evaluated_depsgraph_get())
    np.savez(folder / "rest.npz", rest=positions)
    return {"meshes": MeshFiles(meshes, counts).saved(folder), "clips": [], "names_its_clips": False}


def save_motion(opened: Opened, request: Json, folder: Path) -> Json:
    """Saves each clip as a PC2 file, a frame at a time."""
    if not opened.clips:
        return save_mesh(opened, request, folder)
    clips = [_cut(clip, request) for clip in _chosen_clips(opened.clips, request["clips"])]
    writer = _FrameWriter(opened, request, folder)
    for index, clip in enumerate(clips):
        with (folder / f"clip{index}.pc2").open("wb") as file:
            run_to_end(play([clip], "", writer.recorder(file, len(clip.frames))))
    several, fps = len(opened.clips) > 1, frames_per_second()
    files = [
        {
            "name": clip.name if several else opened.name,
            "file": f"clip{index}.pc2",
            "fps": opened.rates.get(clip.name, fps),
        }
        for index, clip in enumerate(clips)
    ]
    return writer.answer(files) | {"names_its_clips": several}


def save_shapes(opened: Opened, request: Json, folder: Path) -> Json:
    """Saves the shape keys as a clip: the neutral, and then one frame for each name, at value 1."""
    _set_rest_pose(opened)
    meshes = _chosen_meshes(opened, request["objects"])
    in_betweens = [key for mesh in meshes for key in in_betweens_of(mesh)]
    if in_betweens:
        names = list(dict.fromkeys(key.name for key in in_betweens))
        opened.notes.append(f"In-between shapes were left out ({quoted_list(names)}): each shape gets one pose.")
    keys = [key for mesh in meshes for key in shape_keys(mesh) if key not in in_betweens]
    for key in (*keys, *in_betweens):
        key.id_data.animation_data_clear()
        key.mute, key.slider_min, key.slider_max, key.value = False, 0, 1, 0
    for mesh in meshes:
        mesh.show_only_shape_key = False
    names = list(dict.fromkeys(key.name for key in keys))
    writer = _FrameWriter(opened, request, folder)
    with (folder / "shapes.pc2").open("wb") as file:
        record = writer.recorder(file, 1 + len(names))
        for name in (None, *names):
            for key in keys:
                key.value = key.name == name
            record(bpy.context.evaluated_depsgraph_get(), "")
    clip = {"name": opened.name, "file": "shapes.pc2", "fps": frames_per_second()}
    return writer.answer([clip]) | {"shapes": names, "names_its_clips": False}


def _set_rest_pose(opened: Opened) -> None:
    for armature in bpy.data.armatures:
        armature.pose_position = "REST"
    bpy.context.scene.frame_set(opened.clips[0].frames[0] if opened.clips else 0)


def _chosen_clips(clips: list[Clip], names: Sequence[str]) -> list[Clip]:
    if len(clips) == 1 or not names:
        return clips
    by_name = {clip.name: clip for clip in clips}
    if unknown := [name for name in names if name not in by_name]:
        raise Refusal(f'there is no clip "{unknown[0]}"; it has {", ".join(by_name)}')
    return [by_name[name] for name in names]


def _cut(clip: Clip, request: Json) -> Clip:
    first, last = request["first_frame"], request.get("last_frame", len(clip.frames) - 1)
    if max(first, last) >= len(clip.frames):
        raise Refusal(f"frame {max(first, last)} was asked for, but its frames are 0 to {len(clip.frames) - 1}")
    return replace(clip, frames=clip.frames[first : last + 1])


def _chosen_meshes(opened: Opened, patterns: Sequence[str]) -> list[Object]:
    """The meshes whose names match a pattern, or with no pattern the visible ones. They are sorted by name."""
    objects = [item for item in bpy.context.view_layer.objects if item.type == "MESH" and is_evaluated(item)]
    meshes = sorted((item for item in objects if evaluated(item).data.vertices), key=lambda item: item.name)
    chosen = set() if patterns else {mesh for mesh in meshes if mesh.visible_get()}
    full_names = {mesh: opened.aliases.restored(mesh.name) for mesh in meshes}
    for pattern in patterns:
        named = {mesh for mesh, name in full_names.items() if fnmatchcase(name, pattern.replace("[", "[[]"))}
        if not named:
            names = ", ".join(full_names.values()) or "none"
            raise Refusal(f'--object "{pattern}" names none of its meshes; it has {names}')
        chosen |= named
    if not chosen:
        raise Refusal("it has no mesh that can be seen" + "; --object can name hidden ones" * bool(meshes))
    if not patterns:
        opened.notes += _left_out([mesh for mesh in meshes if mesh not in chosen])
    return [mesh for mesh in meshes if mesh in chosen]


def _left_out(hidden: Sequence[Object]) -> list[str]:
    disabled = [item for item in bpy.context.scene.objects if item.type == "MESH" and not is_evaluated(item)]
    copies = bpy.context.evaluated_depsgraph_get().object_instances
    others = {copy.parent.original for copy in copies if copy.is_instance and copy.object.type == "MESH"}
    kinds = (
        (hidden, "Hidden meshes were left out ({}); --object can name them."),
        (disabled, "Meshes that are disabled in viewports were left out ({})."),
        (others, "Instances, curves and text were left out ({}); make meshes of them first."),
    )
    return [words.format(quoted_list(sorted(item.name for item in items))) for items, words in kinds if items]


def _positions(meshes: Sequence[Object], graph: Depsgraph) -> tuple[Array, list[int]]:
    recorder = MeshRecorder(meshes, 1)
    recorder(graph, "")
    return np.ascontiguousarray(recorder.frames[0][:, [0, 2, 1]] * np.array([1, 1, -1], np.float32)), recorder.counts


class _FrameWriter:
    """Writes PC2 frames. It chooses the meshes on the first frame, since some have no vertices before that."""

    def __init__(self, opened: Opened, request: Json, folder: Path) -> None:
        self._opened, self._request, self._folder = opened, request, folder
        self._files: MeshFiles | None = None

    def answer(self, clips: list[Json]) -> Json:
        assert self._files
        return {"meshes": self._files.saved(self._folder), "clips": clips}

    def recorder(self, file: BinaryIO, frames: int) -> Recorder:
        first = self._request["first_frame"]
        numbers = iter(range(first, first + frames))

        def record(graph: Depsgraph, _: str) -> None:
            positions = self._frame(graph, number := next(numbers))
            if number == first:
                file.write(struct.pack("<12siiffi", b"POINTCACHE2", 1, len(positions), 0, 1, frames))
            elif self._files and number - first in (frames // 3, frames - 1):
                self._files.add_hard_edges()
            file.write(positions.tobytes())

        return record

    def _frame(self, graph: Depsgraph, number: int) -> Array:
        meshes = self._files.meshes if self._files else _chosen_meshes(self._opened, self._request["objects"])
        positions, counts = _positions(meshes, graph)
        self._files = self._files or MeshFiles(meshes, counts)
        for mesh, count, before in zip(meshes, counts, self._files.counts, strict=True):
            if count != before:
                raise Refusal(
                    f'frame {number} has {count} vertices of "{mesh.name}", but frame {self._request["first_frame"]} '
                    f"has {before}; bones cannot carry a vertex count that changes, "
                    "so leave it out with --object or --frames"
                )
        return positions
