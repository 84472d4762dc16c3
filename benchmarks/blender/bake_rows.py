# SPDX-License-Identifier: GPL-3.0-or-later
"""BoneBake's figures for Motion to Bones."""

import functools
import os
import statistics
import time
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

import bonewright
from judging import ops, settings
from reference_characters import use_clips
from rows import NO_UNITY, SCRATCH, Row, Unavailable, data, note, program_report, stand_in
from scenes import select
from sources import FRAMES, Geometry, add_source, largest_mesh, new_file, open_meshes, shape_keys, twist, wave

NEGLIGIBLE_MM = 0.1  # 0.01% of a mesh of one metre
LARGE_BAKE_GB = 12


@dataclass(frozen=True)
class Bake:
    vertices: int
    ours: dict[str, float]  # the worst and the typical gap
    quick: dict[str, float]
    drift_mm: float


def bake_and_keep_the_solve() -> bonewright.Solved:
    jobs, start = [], bonewright.start_bake

    def watched(problem: bonewright.Problem, **options: Any) -> bonewright.Job[bonewright.Solved]:
        jobs.append(start(problem, **options))
        return jobs[0]

    vars(bonewright)["start_bake"] = watched
    try:
        bpy.ops.bonewright.bake()
    finally:
        vars(bonewright)["start_bake"] = start
    return jobs[0].result()


def drift_mm(model: bonewright.Model) -> float:
    """Between the baked mesh as Blender plays it, and the solver's own model."""
    worst = 0.0
    for frame in range(FRAMES):
        bpy.context.scene.frame_set(frame + 1)
        mesh = bpy.data.objects["Source_Baked"].evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        shown = np.empty((len(mesh.vertices), 3), np.float32)
        mesh.attributes["position"].data.foreach_get("vector", shown.ravel())
        worst = max(worst, 1000 * float(np.linalg.norm(shown - model.play(0, frame / 24), axis=1).max()))
    return worst


@functools.cache
def bakes() -> list[Bake]:
    """One that fails ends the benchmark."""
    done = []
    for name, geometry in open_meshes():
        for motion in (wave, twist, shape_keys):
            new_file()
            motion(add_source(geometry))
            solved = bake_and_keep_the_solve()
            ours, quick = (
                {kind: getattr(gaps, f"{kind}_mm") for kind in ("worst", "typical")}
                for gaps in (settings().bake.report, solved.report.baseline)
            )
            done.append(Bake(len(geometry[0]), ours, quick, drift_mm(solved.model)))
            note(name, motion.__name__, done[-1])
    return done


def models() -> str:
    sizes = [bake.vertices for bake in bakes()]
    return f"{len(sizes) // 3}, of {min(sizes):,} to {max(sizes):,} vertices"


def gain(kind: str) -> str:
    gains = [bake.quick[kind] / bake.ours[kind] for bake in bakes() if bake.ours[kind] >= NEGLIGIBLE_MM]
    rest = f"the other {len(bakes()) - len(gains)} are within {NEGLIGIBLE_MM} mm"
    return f"{statistics.median(gains):.0f} times, at least {min(gains):.1f}, on {len(gains)} bakes; {rest}"


def grid(columns: int, rows: int) -> Geometry:
    new_file()
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=columns - 1, y_subdivisions=rows - 1)
    return largest_mesh()


def bake_seconds(geometry: Geometry, frames: int) -> float:
    """From the click to the report."""
    new_file(frames)
    wave(add_source(geometry))
    settings().memory_limit = LARGE_BAKE_GB
    began = time.perf_counter()
    ops.bake()
    return time.perf_counter() - began


def small_bake() -> str:
    geometry = grid(200, 150)
    return f"{min(bake_seconds(geometry, 100) for _ in range(3)):.1f} s, the best of three"


def large_bake() -> str:
    if os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") < LARGE_BAKE_GB * 1e9:
        raise Unavailable(f"it needs {LARGE_BAKE_GB} GB of memory")
    return f"{bake_seconds(grid(2000, 1500), FRAMES):.0f} s"


@functools.cache
def skirt(bones: int) -> Any:
    rig = "--rig", data("characters/mannequin.glb"), "--clips", "Walk_Loop"
    return program_report(f"skirt{bones}", "bake", data("simulations/skirt_walk.npz"), *rig, "--bones", bones)


def skirt_gap(bones: int) -> str:
    return f"{skirt(bones)['typical_mm']:.1f} ({skirt(bones)['baseline']['typical_mm']:.1f}) mm"


def skirt_worst_frames() -> str:
    return f"frames {skirt(16)['worst_frame']} and {skirt(32)['worst_frame']} of {skirt(16)['frames']}"


def skirt_through_fbx() -> str:
    skirt(16)
    new_file()
    bpy.context.scene.render.fps = 24  # the simulation's
    bpy.ops.import_scene.gltf(filepath=str(SCRATCH / "skirt16.glb"))
    select(next(item for item in bpy.data.objects if item.type == "ARMATURE"))
    use_clips("Walk_Loop")
    ops.export(engine="UNITY", directory=str(SCRATCH), filename="skirt")
    return f"Blender reads the FBX back within {settings().export.report.worst_mm:.2g} mm"


_MODELS = stand_in("Blender's primitives and the open files, each a metre long, for 48 frames")
_SKIRT = stand_in("5,280 vertices on another mannequin's walk, played by the library")

ROWS = (
    Row("Models baked without an error: 3 motions, 16 bones", "45, of 776 to 3 million vertices", models, _MODELS),
    Row(
        "Typical gap: closer than the quick method, median",
        "13 times, at least 5.5",
        lambda: gain("typical"),
        stand_in("the same"),
    ),
    Row("Worst gap: the same", "3.6 times, at least 1.5", lambda: gain("worst"), stand_in("the same")),
    Row(
        "Blender against the solver's model",
        "0.001 mm",
        lambda: f"{max(b.drift_mm for b in bakes()):.1g} mm",
        stand_in("the same"),
    ),
    Row(
        "A bake of 30,000 vertices",
        "under a minute",
        small_bake,
        stand_in("a Wave on a grid, 100 frames; another machine"),
    ),
    Row("A bake of 3 million vertices", "about two hours", large_bake, stand_in("the same, 48 frames, for a tree")),
    Row("Skirt on a rig, 16 bones: typical gap (quick method)", "20.3 (68.6) mm", lambda: skirt_gap(16), _SKIRT),
    Row("The same, 32 bones", "12.7 (47.3) mm", lambda: skirt_gap(32), stand_in("the same")),
    Row("Its worst gaps", "while the cloth settles", skirt_worst_frames, stand_in("the same")),
    Row("That skirt in Unity 6, against Blender", "0.05 mm", skirt_through_fbx, NO_UNITY),
)
