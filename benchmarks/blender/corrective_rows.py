# SPDX-License-Identifier: GPL-3.0-or-later
"""JointForge's figures. Gaps are worst / typical mm over the vertices that keys move, from plain skinning's."""

import functools
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from installing import ROOT
from judging import curves, ops, settings
from reference_characters import MANNEQUIN_FITTED, MANNEQUIN_UNSEEN, open_character, use_clips
from rows import NO_UNITY, SAME, SCRATCH, Change, Row, Unavailable, stand_in
from scenes import select

FOUR_CLIPS = MANNEQUIN_FITTED + MANNEQUIN_UNSEEN


@dataclass(frozen=True)
class Built:
    change: Change
    summary: str
    frames_worse: int
    rest_amount: float  # the largest of any key, in the rest pose

    def in_full(self) -> str:
        return f"{self.change}; {self.summary}; {self.frames_worse} frames worse"


def follow_control_skeleton(control: Any, mesh: Any) -> Any:
    """Moves the mesh to a copy of its armature that only follows the original, whose bones get other names."""
    rig = control.copy()
    rig.data = control.data.copy()
    rig.animation_data_clear()
    bpy.context.scene.collection.objects.link(rig)
    mesh.parent = mesh.modifiers[0].object = rig
    names = rig.pose.bones.keys()
    for name in names:
        control.data.bones[name].name = f"ctl_{name}"
    for action in bpy.data.actions:  # Blender renames the curves of only the actions that are in use
        for curve in curves(action):
            if not curve.data_path.startswith('pose.bones["ctl_'):
                curve.data_path = curve.data_path.replace('pose.bones["', 'pose.bones["ctl_')
    for name in names:
        copy = rig.pose.bones[name].constraints.new("COPY_TRANSFORMS")
        copy.target, copy.subtarget = control, f"ctl_{name}"
    return rig


def rest_amount(rig: Any, mesh: Any) -> float:
    rig.animation_data_clear()
    for bone in rig.pose.bones:
        bone.matrix_basis.identity()
    keys = mesh.data.shape_keys.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return float(max(abs(key.value) for key in keys.key_blocks[1:]))


@functools.cache
def build(name: str, *clips: str, unseen: tuple[str, ...] = (), volume: bool = False, control: bool = False) -> Built:
    rig, mesh = open_character(name)
    mesh.modifiers[0].use_deform_preserve_volume = volume
    if control:
        rig = follow_control_skeleton(rig, mesh)
    select(rig)
    use_clips(*clips)
    ops.build_correctives()
    if unseen:
        use_clips(*unseen)
        ops.measure_correctives()
    report = settings().correctives.report
    return Built(Change.of(report), report.summary, report.frames_worse, rest_amount(rig, mesh))


def mannequin(**options: Any) -> Built:
    return build("mannequin.glb", *FOUR_CLIPS, **options)


def cesium_man() -> str:
    return str(build("CesiumMan.glb").change)


def in_both_blenders() -> str:
    here, python = cesium_man(), ROOT / "build/venv-blender/bin/python"
    if not python.exists():
        raise Unavailable("no Blender 4.2")
    command = python, Path(__file__).with_name("published.py"), "--cesium-man"
    there = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()
    return "identical, to three digits" if there == here else f"{there} in Blender 4.2"


def fox() -> str:
    return f"{build('Fox.glb').change.percents()}; {build('Fox.glb').frames_worse} frames worse"


def through_fbx() -> str:
    open_character("CesiumMan.glb")
    ops.build_correctives()
    ops.export_unity(directory=str(SCRATCH), filename="corrected")
    return f"Blender plays CesiumMan's FBX and driver table within {settings().export.report.worst_mm:.2g} mm"


def unity_drivers() -> str:
    raise Unavailable("no Unity. `make test` runs the component under Mono")


_MANNEQUIN = stand_in("another mannequin, of 8,691 vertices; a walk, an idle and two attacks")
_THAT = stand_in("the same")

ROWS = (
    Row(
        "Mannequin, four clips",
        "41.6 / 3.21 to 18.6 / 0.72; 699 keys on 55 joints; 0 frames worse",
        lambda: mannequin().in_full(),
        _MANNEQUIN,
    ),
    Row(
        "Fitted on two, measured on the others",
        "-30 to -55% / about -20%",
        lambda: build("mannequin.glb", *MANNEQUIN_FITTED, unseen=MANNEQUIN_UNSEEN).change.percents(),
        _THAT,
    ),
    Row("Through a control skeleton", "identical", lambda: str(mannequin(control=True).change), _THAT),
    Row("With Preserve Volume", "45.8 / 3.23 to 21.8 / 0.72", lambda: str(mannequin(volume=True).change), _THAT),
    Row("The largest amount of a key in the rest pose", "0", lambda: f"{mannequin().rest_amount:g}", _THAT),
    Row("CesiumMan", "53.2 / 14.5 to 21.0 / 3.2", cesium_man, SAME),
    Row("Fox", "-8% / -22%; 0 frames worse", fox, SAME),
    Row("Blender 4.2 against 5.2", "identical", in_both_blenders, "CesiumMan alone"),
    Row("Blend shapes that reach Unity 6 at their size", "699 of 699", through_fbx, NO_UNITY),
    Row("Unity's amounts against Blender's drivers", "99% within 0.004, all within 0.019", unity_drivers, NO_UNITY),
)
