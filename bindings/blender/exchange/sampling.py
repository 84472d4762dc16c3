# SPDX-License-Identifier: GPL-3.0-or-later
"""Saves a scene's meshes and their motion as plain files: in the world, in metres, with Y up as in glTF."""

import struct
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, BinaryIO

import bpy
import numpy as np
from bpy.types import Depsgraph, Material, Mesh, Object

from ..scene.checks import is_evaluated
from ..scene.clips import Clip, Recorder, play
from ..scene.matrices import Array
from ..scene.meshes import evaluated, read, shape_keys
from ..scene.recorders import MeshRecorder
from ..scene.state import select_only
from ..scene.steps import Refusal, quoted_list, run_to_end
from .formats import tree_of_glb, write_selected
from .opening import Opened
from .writing import empty_scene

Json = dict[str, Any]


def save_mesh(opened: Opened, request: Json, folder: Path) -> Json:
    """Saves the meshes in the rest pose, on the first frame."""
    _set_rest_pose(opened)
    meshes = _chosen_meshes(opened, request["objects"])
    positions, counts = _positions(meshes, bpy.context.evaluated_depsgraph_get())
    np.savez(folder / "rest.npz", rest=positions)
    files = _MeshFiles(meshes, counts, folder)
    return {"meshes": files.with_materials(), "clips": [], "names_its_clips": False}


def save_motion(opened: Opened, request: Json, folder: Path) -> Json:
    """Saves each clip as a PC2 file, a frame at a time."""
    if not opened.clips:
        return save_mesh(opened, request, folder)
    clips = [_cut(clip, request) for clip in _chosen_clips(opened.clips, request["clips"])]
    writer = _FrameWriter(opened, request, folder)
    for index, clip in enumerate(clips):
        with (folder / f"clip{index}.pc2").open("wb") as file:
            run_to_end(play([clip], "", writer.recorder(file, len(clip.frames))))
    several = len(opened.clips) > 1
    files = [{"name": clip.name if several else opened.name, "file": f"clip{i}.pc2"} for i, clip in enumerate(clips)]
    return writer.answer(files) | {"names_its_clips": several}


def save_shapes(opened: Opened, request: Json, folder: Path) -> Json:
    """Saves the shape keys as a clip: the neutral, and then one frame for each name, at value 1."""
    _set_rest_pose(opened)
    meshes = _chosen_meshes(opened, request["objects"])
    keys = [key for mesh in meshes for key in shape_keys(mesh)]
    for key in keys:
        key.id_data.animation_data_clear()
        key.mute, key.slider_min, key.slider_max = False, 0, 1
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
    return writer.answer([{"name": opened.name, "file": "shapes.pc2"}]) | {"shapes": names, "names_its_clips": False}


def _set_rest_pose(opened: Opened) -> None:
    for armature in bpy.data.armatures:
        armature.pose_position = "REST"
    bpy.context.scene.frame_set(opened.clips[0].frames[0] if opened.clips else 0)


def save_polygons(mesh: Mesh, path: Path, order: Array | slice = slice(None), **more: Array) -> None:
    """Saves the mesh's polygons as .npz. `order` reorders their corners."""
    starts = np.append(read(mesh.polygons, "loop_start", kind=np.int32), np.int32(len(mesh.loops)))
    arrays: Json = {"starts": starts, "corners": read(mesh.loops, "vertex_index", kind=np.int32)[order], **more}
    np.savez(path, **arrays)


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
    for pattern in patterns:
        named = {mesh for mesh in meshes if fnmatchcase(mesh.name, pattern.replace("[", "[[]"))}
        if not named:
            names = ", ".join(mesh.name for mesh in meshes) or "none"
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


class _MeshFiles:
    """Saves the meshes' faces as they are now."""

    def __init__(self, meshes: Sequence[Object], counts: list[int], folder: Path) -> None:
        self.meshes, self.counts, self._folder = meshes, counts, folder
        self._slots = [[s.material and s.material.original for s in evaluated(m).material_slots] for m in meshes]
        for index, mesh in enumerate(meshes):
            self._save(evaluated(mesh), folder / f"mesh{index}.npz")

    @staticmethod
    def _save(item: Object, path: Path) -> None:
        mesh = item.data
        corners = np.arange(len(mesh.loops))
        if item.matrix_world.is_negative:  # its faces would else be inside out
            starts, sizes = (read(mesh.polygons, name, kind=np.int32) for name in ("loop_start", "loop_total"))
            corners = np.repeat(2 * starts + sizes - 1, sizes) - corners
        uvs = read(mesh.uv_layers[0].uv, "vector", 2)[corners] * [1, -1] + [0, 1] if mesh.uv_layers else np.empty(0)
        smooth = mesh.normals_domain == "POINT"
        normals = np.empty(0) if smooth else read(mesh.corner_normals, "vector", 3)[corners]
        slots = read(mesh.polygons, "material_index", kind=np.int32).clip(0, max(0, len(item.material_slots) - 1))
        save_polygons(mesh, path, corners, uvs=uvs, normals=normals, materials=slots)

    def with_materials(self) -> list[Json]:
        """Saves the materials, and describes each mesh for the answer. Call it last: it changes the scene."""
        used = list(dict.fromkeys(material for slots in self._slots for material in slots if material))
        indices = _save_materials(used, self._folder / "materials.glb") if used else {}
        return [
            {
                "name": mesh.name,
                "vertices": count,
                "file": f"mesh{index}.npz",
                "materials": [indices.get(material) for material in slots],
            }
            for index, (mesh, count, slots) in enumerate(zip(self.meshes, self.counts, self._slots, strict=True))
        ]


def _save_materials(materials: Sequence[Material], path: Path) -> dict[Material, int]:
    """Saves the materials as glTF, on one triangle each. Returns their indices in the file."""
    with empty_scene():
        data = bpy.data.meshes.new("Materials")
        data.from_pydata(
            np.tile(np.eye(3), (len(materials), 1)), [], np.arange(3 * len(materials)).reshape(-1, 3).tolist()
        )
        data.uv_layers.new()
        for material in materials:
            data.materials.append(material)
        data.polygons.foreach_set("material_index", range(len(materials)))
        bpy.context.scene.collection.objects.link(item := bpy.data.objects.new("Materials", data))
        select_only([item], item)
        write_selected(path)
    primitives = tree_of_glb(path)["meshes"][0]["primitives"]
    return {material: found["material"] for material, found in zip(materials, primitives, strict=True)}


class _FrameWriter:
    """Writes PC2 frames. It chooses the meshes on the first frame, since some have no vertices before that."""

    def __init__(self, opened: Opened, request: Json, folder: Path) -> None:
        self._opened, self._request, self._folder = opened, request, folder
        self._files: _MeshFiles | None = None

    def answer(self, clips: list[Json]) -> Json:
        assert self._files
        return {"meshes": self._files.with_materials(), "clips": clips}

    def recorder(self, file: BinaryIO, frames: int) -> Recorder:
        first = self._request["first_frame"]
        numbers = iter(range(first, first + frames))

        def record(graph: Depsgraph, _: str) -> None:
            positions = self._frame(graph, number := next(numbers))
            if number == first:
                file.write(struct.pack("<12siiffi", b"POINTCACHE2", 1, len(positions), 0, 1, frames))
            file.write(positions.tobytes())

        return record

    def _frame(self, graph: Depsgraph, number: int) -> Array:
        meshes = self._files.meshes if self._files else _chosen_meshes(self._opened, self._request["objects"])
        positions, counts = _positions(meshes, graph)
        self._files = self._files or _MeshFiles(meshes, counts, self._folder)
        for mesh, count, before in zip(meshes, counts, self._files.counts, strict=True):
            if count != before:
                raise Refusal(
                    f'frame {number} has {count} vertices of "{mesh.name}", but frame {self._request["first_frame"]} '
                    f"has {before}; bones cannot carry a vertex count that changes, "
                    "so leave it out with --object or --frames"
                )
        return positions
