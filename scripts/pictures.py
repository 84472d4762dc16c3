# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the commands in the README and the recipes, and renders their results into docs/, as Blender plays them.

    PYTHONPATH=bindings/python build/venv-blender/bin/python scripts/pictures.py [NAME...]

It needs `make build`, and the data in ../shared.
"""

import colorsys
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Quaternion
from numpy.typing import NDArray

import bonewright
from joint_pictures import joints
from manual import ROOT, commands_by_heading, writing_gltf
from rendering import Surface, View, render_panels

DATA = ROOT.parent / "shared/data"
RECIPES = commands_by_heading("docs/recipes.md")
SOURCE, RESULT, BODY = (0.55, 0.55, 0.57), (0.13, 0.4, 0.8), (0.75, 0.7, 0.62)  # colours
Y_UP_TO_Z_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])  # for row vectors
FPS = 24
FITTED_CLIPS = (  # of the wardrobe
    *("Walk_Loop", "Sprint_Loop", "Crouch_Fwd_Loop", "Dance_Loop", "Jump_Start", "Sword_Attack", "Punch_Cross"),
    *("Sitting_Enter", "PickUp_Table", "Push_Loop", "Idle_Torch_Loop"),
)

Picture = tuple[dict[str, list[Surface]], View]


def run(command: list[str]) -> Any:
    """Returns the report."""
    report = next((word for word in command if word.endswith(".json")), None)
    more = [] if report else ["--report", "report.json"]
    subprocess.run([str(ROOT / "build/bin/bonewright"), *writing_gltf(command), *more], check=True)
    return json.loads(Path(report or "report.json").read_text(encoding="utf-8"))


def cached(file: str, frame: int) -> Surface:
    cache = np.load(file)
    return Surface(cache["positions"][frame] @ Y_UP_TO_Z_UP, cache["triangles"], SOURCE)


def load(file: str, seconds: float, clip: str | None = None) -> list[Any]:
    """Imports a glTF file, poses it, and returns its skinned meshes."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.context.scene.render.fps = FPS
    bpy.ops.import_scene.gltf(filepath=file)
    for owner in (*bpy.data.objects, *bpy.data.shape_keys):
        if clip and (animation := owner.animation_data):
            animation.action = animation.nla_tracks[clip].strips[0].action
    bpy.context.scene.frame_set(int(seconds * FPS), subframe=seconds * FPS % 1)
    return [item for item in bpy.data.objects if item.type == "MESH" and item.find_armature()]


def played(item: Any, colour: Any = RESULT) -> Surface:
    mesh = item.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    world = np.array(item.matrix_world)
    positions = np.array([vertex.co for vertex in mesh.vertices]) @ world[:3, :3].T + world[:3, 3]
    normals = np.array([corner.vector for corner in mesh.corner_normals]) @ world[:3, :3].T
    return Surface(positions, np.array([face.vertices for face in mesh.polygons]), colour, normals)


def lit_by_engine(model: bonewright.Model, seconds: float) -> Surface:
    """With its morphed and skinned normals. Blender would compute others from the surface."""
    positions, normals = (model.play(0, seconds, normals=wanted) @ Y_UP_TO_Z_UP for wanted in (False, True))
    triangles = np.reshape(model.meshes[0].faces, (-1, 3))
    return Surface(positions, triangles, RESULT, normals[triangles.ravel()])


def weight_colours(item: Any) -> NDArray[Any]:
    """A hue for each bone, blended by the weights."""
    hues = np.array([colorsys.hsv_to_rgb(index * 0.382 % 1, 0.9, 0.85) for index in range(len(item.vertex_groups))])
    return np.array([sum(hues[g.group] * g.weight for g in vertex.groups) for vertex in item.data.vertices])


def with_heat(surface: Surface, reference: Surface, red_mm: float) -> Surface:
    """Grey where there is no gap, through yellow to red."""
    gaps = np.linalg.norm(surface.positions - reference.positions, axis=1) * 1000 / red_mm
    ramp = np.array([SOURCE, (0.9, 0.65, 0.05), (0.8, 0.02, 0.02)])
    return replace(surface, colour=np.stack([np.interp(gaps, (0, 0.5, 1), channel) for channel in ramp.T], axis=1))


def centre_of(surface: Surface) -> Any:
    return (surface.positions.min(axis=0) + surface.positions.max(axis=0)) / 2


def bake_beside_source() -> Picture:
    shutil.copytree(ROOT / "examples", "examples")
    run(commands_by_heading("README.md")["Use it"][0])
    frame = 16
    source, (skirt,) = cached("examples/skirt_walk.npz", frame), load("skirt.glb", frame / FPS)
    panels = {
        "Cloth simulation": [source],
        "Baked to 16 bones": [played(skirt)],
        "The bones' weights": [played(skirt, weight_colours(skirt))],
    }
    return panels, View(centre_of(source), 1.05, 60, 15)


def flag() -> Picture:
    shutil.copy(DATA / "simulations/flag.npz", "flag.npz")
    (clip,) = run(RECIPES["A flag that loops"][0])["clips"]
    first, steps = clip["first_frame"], clip["frames"] - 1
    panels = {
        "Simulation: first frame": [cached("flag.npz", first)],
        "Simulation: last frame": [cached("flag.npz", first + steps)],
        "Loop: first frame": [played(*load("flag.glb", 0))],
        "Loop: last frame": [played(*load("flag.glb", steps / clip["fps"]))],
    }
    return panels, View(centre_of(cached("flag.npz", first)), 1.9, 35, 25)


def detail_keys() -> Picture:
    file, frame = str(DATA / "simulations/skirt.npz"), 45
    cache, source = np.load(file), cached(file, frame)
    problem = bonewright.Problem(cache["positions"], cache["triangles"], fps=float(cache["fps"]))
    panels = {"Cloth simulation": [replace(source, colour=RESULT)]}
    for caption, keys in (("16 bones", 0), ("16 bones, 8 detail keys", 8)):
        panels[caption] = [lit_by_engine(bonewright.bake(problem, detail_keys=keys).model, frame / cache["fps"])]
    return panels, View(centre_of(source), 0.8, 60, 15)


def garment() -> Picture:
    shutil.copy(DATA / "wardrobe/skirt/Walk_Loop.npz", "skirt.npz")
    shutil.copy(DATA / "characters/mannequin.glb", "hero.glb")
    run(RECIPES["A garment on a character"][0])
    frame = 16
    meshes = load("dressed.glb", frame / FPS, "Walk_Loop")
    (skirt,) = (item for item in meshes if "bonewright" in item)
    body = [played(item, BODY) for item in meshes if item != skirt]
    panels = {
        "Cloth simulation": [*body, cached("skirt.npz", frame)],
        "On the character's skeleton": [*body, played(skirt)],
        "The bones' weights": [*body, played(skirt, weight_colours(skirt))],
    }
    return panels, View((0, 0, 0.9), 2, 60, 8)


def dress(folder: Path, clips: Sequence[str], *options: str) -> str:
    """Bakes those clips of one of the wardrobe's garments onto the mannequin, and returns the file."""
    sources, dressed = [str(folder / f"{clip}.npz") for clip in clips], f"{folder.name}.glb"
    rig = ["--rig", str(DATA / "characters/mannequin.glb"), "--clips", ",".join(clips)]
    run(["bake", *sources, *rig, *options, "--force", "-o", dressed])
    return dressed


def beside_simulation(
    folder: Path, moments: dict[str, tuple[str, int]], driver: str, *options: str
) -> dict[str, list[Surface]]:
    """Bakes the fitted clips of a garment. Then shows each clip and frame as simulated, and as the driver moves it."""
    dressed = dress(folder, FITTED_CLIPS, *options)
    panels = {}
    for caption, (clip, frame) in moments.items():
        meshes = load(dressed, frame / FPS, clip)
        (worn,) = (item for item in meshes if "bonewright" in item)
        body = [played(item, BODY) for item in meshes if item != worn]
        panels[f"{caption}: simulated"] = [*body, cached(str(folder / f"{clip}.npz"), frame)]
        panels[f"{caption}: {driver}"] = [*body, played(worn)]
    return panels


def unseen_clips(driver: str, skirt_options: Sequence[str], cape_options: Sequence[str]) -> Picture:
    skirt = {"Skirt, jog": ("Jog_Fwd_Loop", 11), "Skirt, getting up": ("Sitting_Exit", 6)}
    cape = {"Cape, jog": ("Jog_Fwd_Loop", 4), "Cape, landing": ("Jump_Land", 8)}
    panels = beside_simulation(DATA / "wardrobe/skirt", skirt, driver, *skirt_options)
    panels |= beside_simulation(DATA / "wardrobe/cape", cape, driver, *cape_options)
    return panels, View((0, 0.1, 0.85), 1.95, 75, 8, rows=2)


def on_body(meshes: Sequence[Any]) -> list[Surface]:
    return [played(item, RESULT if "bonewright" in item else BODY) for item in meshes]


def posed_by_hand(file: str, degrees: Sequence[float]) -> list[Surface]:
    """Swings the first bones of the chains at the back outwards."""
    meshes = load(file, 0)
    rig = meshes[0].find_armature()
    rig.animation_data_clear()
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
        for number, angle in enumerate(degrees, 1):
            if "_Back" in bone.name and f"_{number:02}" in bone.name:
                outwards = np.sign((rig.matrix_world @ bone.bone.matrix_local).col[2].y)
                bone.rotation_quaternion = Quaternion((1, 0, 0), outwards * np.radians(angle))
    return on_body(meshes)


def half_and_half(file: str, clips: Sequence[str], seconds: float) -> list[Surface]:
    """Blends each bone's own rotation and location, as an engine does."""
    rig = load(file, seconds, clips[0])[0].find_armature()
    first = {bone.name: bone.matrix_basis.copy() for bone in rig.pose.bones}
    meshes = load(file, seconds, clips[1])
    rig = meshes[0].find_armature()
    rig.animation_data_clear()
    for bone in rig.pose.bones:
        bone.matrix_basis = bone.matrix_basis.lerp(first[bone.name], 0.5)
    return on_body(meshes)


def chains() -> Picture:
    clips, panels = ("Walk_Loop", "Jog_Fwd_Loop"), {}
    files = {
        name: dress(DATA / "wardrobe" / name, clips, "--bones", bones, "--skeleton", "chains")
        for name, bones in (("skirt", "56"), ("cape", "42"))
    }
    for name, file in files.items():
        panels[f"{name.title()}, jog"] = on_body(load(file, 4 / FPS, clips[1]))
    for name, file in files.items():
        panels[f"{name.title()}, posed by hand"] = posed_by_hand(file, (10, 15, 20))
    for name, file in files.items():
        panels[f"{name.title()}, half walk and half jog"] = half_and_half(file, clips, 4 / FPS)
    return panels, View((0, 0.1, 0.85), 1.95, 105, 8, rows=2)


def simulate_wall(file: str, frames: int) -> None:
    """A ball knocks over a wall of bricks."""
    bpy.ops.wm.read_factory_settings(use_empty=True)

    def body(kind: str) -> Any:
        bpy.ops.rigidbody.object_add(type=kind)
        return bpy.context.object

    bpy.ops.mesh.primitive_plane_add(size=30)
    body("PASSIVE")
    bricks = []
    for row, column in np.ndindex(10, 6):
        place = (0.41 * (column - 2.75 + row % 2 / 2), 0, 0.2 * row + 0.1)
        bpy.ops.mesh.primitive_cube_add(size=0.2, location=place, scale=(2, 1, 1))
        bricks.append(body("ACTIVE"))
    bpy.ops.mesh.primitive_uv_sphere_add(radius=0.4)
    ball = body("PASSIVE")
    ball.rigid_body.kinematic = True
    for frame, y in ((1, 1), (9, 0)):
        ball.location = (0, y, 1)
        ball.keyframe_insert("location", frame=frame)

    positions = []
    for frame in range(1, frames + 1):
        bpy.context.scene.frame_set(frame)
        positions.append([brick.matrix_world @ vertex.co for brick in bricks for vertex in brick.data.vertices])
    cube = np.array([triangle.vertices for triangle in bricks[0].data.loop_triangles])
    triangles = np.concatenate([cube + 8 * index for index in range(len(bricks))])
    np.savez(file, positions=np.array(positions) @ Y_UP_TO_Z_UP.T, triangles=triangles, fps=FPS)


def destruction() -> Picture:
    simulate_wall("wall.npz", 48)
    report = run(RECIPES["Destruction"][0])
    frame = 14
    panels = {f"Simulation: frame {frame}": [replace(cached("wall.npz", frame), flat=True)]}
    for shown in (frame, 30):
        (wall,) = load("wall.glb", shown / FPS)
        panels[f"{report['bones']} bones: frame {shown}"] = [
            replace(played(wall, weight_colours(wall)), normals=None, flat=True)
        ]
    return panels, View((0, -0.6, 0.8), 4, 35, 20)


def worst_moment(report: Any) -> tuple[float, str]:
    """The time and the clip of the baseline's worst gap."""
    clip = max(report["clips"], key=lambda clip: max(clip["baseline"]["frame_worst_mm"]))
    return np.argmax(clip["baseline"]["frame_worst_mm"]) / clip["fps"], clip["name"]


def phone() -> Picture:
    shutil.copy(DATA / "characters/makehuman_moving.glb", "hero.glb")
    moment = worst_moment(run(RECIPES["A character for a phone"][0]))
    (body,) = load("hero.glb", *moment)
    original = played(body, SOURCE)
    bpy.context.view_layer.objects.active = body
    bpy.ops.object.vertex_group_limit_total(limit=2)
    bpy.ops.object.vertex_group_normalize_all(lock_active=False)
    panels = {
        "Original: up to 9 influences": [original],
        "Limit Total to 2": [with_heat(played(body), original, 15)],
        "Refitted to 2": [with_heat(played(*load("hero_phone.glb", *moment)), original, 15)],
    }
    return panels, View((0.08, 0, 1.33), 0.72, 195, 5)


def model_arm(file: str) -> None:
    """A tube on three bones. Over one second, its first joint bends and its second twists."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    length, blend, radius, rings, sides = 0.25, 0.08, 0.05, 61, 24
    bpy.ops.object.armature_add(enter_editmode=True)
    rig = bpy.context.object
    bones = rig.data.edit_bones
    for index in range(3):
        bone = bones.new("Bone") if index else bones[0]
        bone.head, bone.tail = (0, 0, index * length), (0, 0, (index + 1) * length)
        bone.parent = bones[index - 1] if index else None
    bpy.ops.object.mode_set(mode="OBJECT")
    for bone, degrees in zip(rig.pose.bones[1:], ((0, 0, -100), (0, 110, 0)), strict=True):
        bone.rotation_mode = "XYZ"
        bone.keyframe_insert("rotation_euler", frame=0)
        bone.rotation_euler = np.radians(degrees)
        bone.keyframe_insert("rotation_euler", frame=FPS)

    heights, angles = np.linspace(0, 3 * length, rings), np.arange(sides) * 2 * np.pi / sides
    positions = [(radius * np.cos(angle), radius * np.sin(angle), height) for height in heights for angle in angles]
    quads = [
        [(ring + up) * sides + (side + along) % sides for up, along in ((0, 0), (0, 1), (1, 1), (1, 0))]
        for ring, side in np.ndindex(rings - 1, sides)
    ]
    arm = bpy.data.objects.new("Arm", bpy.data.meshes.new("Arm"))
    arm.data.from_pydata(positions, [], quads, shade_flat=False)
    past_joint = np.clip((heights[:, None] - [length, 2 * length]) / blend + 0.5, 0, 1)
    for bone, weights in zip(rig.pose.bones, -np.diff(past_joint, prepend=1, append=0).T, strict=True):
        group = arm.vertex_groups.new(name=bone.name)
        for ring, weight in enumerate(weights):
            group.add(range(ring * sides, (ring + 1) * sides), weight, "REPLACE")
    arm.parent = arm.modifiers.new("Armature", "ARMATURE").object = rig
    bpy.context.scene.collection.objects.link(arm)
    bpy.ops.export_scene.gltf(filepath=file)


def correctives() -> Picture:
    model_arm("hero.glb")
    run(RECIPES["Correctives"][0])
    plain = played(load("hero.glb", 1)[0], SOURCE)
    panels = {"Plain skinning": [plain], "Correctives: Delta Mush": [played(*load("corrected.glb", 1))]}
    run([*RECIPES["Correctives"][0], "--deformer", "dual-quaternion", "--force"])
    panels["Correctives: dual quaternion"] = [played(*load("corrected.glb", 1))]
    return panels, View(centre_of(plain), 0.64, 0, 5)


PICTURES: dict[str, Callable[[], Picture]] = {
    "bake-beside-source": bake_beside_source,
    "detail-keys": detail_keys,
    "chains": chains,
    "garment-unseen": lambda: unseen_clips("driven", ["--bones", "32"], ["--bones", "32"]),
    "springs": lambda: unseen_clips("springs", ["--bones", "56", "--springs"], ["--bones", "42", "--springs"]),
    "recipe-flag": flag,
    "recipe-garment": garment,
    "recipe-destruction": destruction,
    "recipe-phone": phone,
    "recipe-correctives": correctives,
    "correctives-joints": joints,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or PICTURES:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            render_panels(*PICTURES[name](), ROOT / f"docs/{name}.png")
            os.chdir(ROOT)
    sys.stdout.flush()
    os._exit(0)  # the bpy module can crash on its way out
