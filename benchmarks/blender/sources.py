# SPDX-License-Identifier: GPL-3.0-or-later
"""Open meshes, and the three motions that BoneBake's manual gives each of its models."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from rows import data, note

FRAMES = 48
PRIMITIVES = ("plane", "cube", "circle", "grid", "uv_sphere", "ico_sphere", "cylinder", "cone", "torus", "monkey")
# Folders of ../shared/data, and the files that are taken from each.
FILES = {
    "caches": "houdini_cloth.npz",
    "caches/dem-bones": """Bone_All.fbx Bone_Anim.abc Bone_Geom.fbx Bone_Helpers.fbx Bone_PartiallySkinned.fbx
        Bone_Skin.fbx Bone_Trans.fbx Decomposition_05.fbx Decomposition_10.fbx Decomposition_20.fbx""",
    "caches/ufbx": """marvelous_quad_12.obj marvelous_quad_22.obj marvelous_quad_7700_binary.fbx max_cache_box_44.obj
        max_cache_box_48.obj max_cache_box_7500_binary.fbx maya_cache_sine_12.obj maya_cache_sine_18.obj
        maya_cache_sine_7500_binary.fbx""",
    "characters": """AnimatedMorphCube.gltf CesiumMan.glb Fox.glb MorphStressTest.gltf RiggedFigure.glb RiggedSimple.glb
        SimpleSkin.gltf arnaud.fbx arnaud.glb horse.glb human.glb makehuman.glb makehuman_moving.glb mannequin.glb""",
    "faces": "ict_facekit.npz",
    "simulations": "cape.npz drape.npz flag.npz jelly.npz skirt.npz skirt_jog.npz skirt_walk.npz twist.npz wave.npz",
}
IMPORTERS: dict[str, Any] = {
    ".glb": bpy.ops.import_scene.gltf,
    ".gltf": bpy.ops.import_scene.gltf,
    ".fbx": bpy.ops.import_scene.fbx,
    ".obj": bpy.ops.wm.obj_import,
    ".abc": bpy.ops.wm.alembic_import,
}

Geometry = tuple[Any, list[list[int]]]


def new_file(frames: int = FRAMES) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = frames


def largest_mesh() -> Geometry:
    shapes = {bone.custom_shape for rig in bpy.data.objects if rig.pose for bone in rig.pose.bones}
    meshes = (item for item in bpy.data.objects if item.type == "MESH" and item not in shapes)
    item = max(meshes, key=lambda item: len(item.data.vertices))
    positions = np.array([item.matrix_world @ vertex.co for vertex in item.data.vertices])
    return positions, [list(polygon.vertices) for polygon in item.data.polygons]


def open_meshes() -> Iterator[tuple[str, Geometry]]:
    for name in PRIMITIVES:
        new_file()
        getattr(bpy.ops.mesh, f"primitive_{name}_add")()
        yield name, largest_mesh()
    for path in [data(f"{folder}/{name}") for folder, names in FILES.items() for name in names.split()]:
        new_file()
        if path.suffix == ".npz":
            cache = np.load(path)
            rest = cache["rest"] if "rest" in cache else cache["positions"][0]
            yield path.name, (rest[:, [0, 2, 1]] * (1, -1, 1), cache["triangles"].tolist())
        else:
            try:
                IMPORTERS[path.suffix](filepath=str(path))
                geometry = largest_mesh()
            except (RuntimeError, ValueError):
                note(path.name, "Blender finds no mesh in it")
                continue
            yield path.name, geometry


def add_source(geometry: Geometry) -> Any:
    """At the origin, and one metre along its longest side."""
    positions, faces = geometry
    low, high = positions.min(axis=0), positions.max(axis=0)
    mesh = bpy.data.meshes.new("Source")
    mesh.from_pydata(((positions - (low + high) / 2) / (high - low).max()).tolist(), [], faces)
    source = bpy.data.objects.new("Source", mesh)
    bpy.context.scene.collection.objects.link(source)
    bpy.context.scene.bonewright.bake.source = source
    return source


def animate(owner: Any, name: str, values: dict[int, float]) -> None:
    for frame, value in values.items():
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)


def wave(source: Any) -> None:
    """Blender's own, scaled from its default cube to a mesh of one metre."""
    modifier = source.modifiers.new("Wave", "WAVE")
    modifier.height, modifier.width, modifier.narrowness, modifier.speed = 0.1, 0.75, 3, 0.04


def twist(source: Any) -> None:
    modifier = source.modifiers.new("Twist", "SIMPLE_DEFORM")
    modifier.deform_axis = "XYZ"[int(np.ptp([vertex.co for vertex in source.data.vertices], axis=0).argmax())]
    animate(modifier, "angle", {1: 0, FRAMES // 2: np.pi / 2, FRAMES: -np.pi / 2})


def shape_keys(source: Any) -> None:
    """A bend, and then a bulge."""
    rest = np.array([vertex.co for vertex in source.data.vertices])
    long, across, _ = np.argsort(-np.ptp(rest, axis=0))
    along = rest[:, [long]]
    bend, bulge = 0.3 * (along + 0.5) ** 2 * np.eye(3)[across], 0.3 * rest * np.cos(np.pi * along)
    source.shape_key_add()
    for index, offsets in enumerate((bend, bulge)):
        key = source.shape_key_add(from_mix=False)
        key.data.foreach_set("co", (rest + offsets).ravel())
        animate(key, "value", {1: 0, (index + 1) * FRAMES // 3: 1, FRAMES: 0})
