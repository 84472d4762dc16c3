# SPDX-License-Identifier: GPL-3.0-or-later
"""Detail keys in exported files: their amounts, and the normals that an engine lights with."""

import bpy
import numpy as np
import pytest

from exported_files import Glb, normals_in_fbx, normals_in_glb
from judging import (
    amounts,
    bake,
    ops,
    played,
    scene_frames,
    settings,
    weights,
)
from scenes import mirrored, ripple, select, sheet, skirt, waving


def shading_deg(source, baked, vertices, normals, offsets):
    """The mean angle, by area, between the source's normals and the file's, which are morphed and then skinned."""
    rig, angles, areas, skin = baked.parent, [], [], weights(baked)
    triangles = np.array([triangle.vertices for triangle in source.data.loop_triangles])
    first = None
    for frame, its_amounts in zip(scene_frames(), amounts(baked), strict=True):
        (positions,) = played(source, [frame])
        a, b, c = positions[triangles.T]
        truth = np.zeros_like(positions)
        np.add.at(truth, triangles, np.cross(b - a, c - a)[:, None] * np.sign(source.matrix_world.determinant()))
        first = first or rig.matrix_world.inverted()
        bones = {
            bone.name: np.array((rig.matrix_world @ bone.matrix @ bone.bone.matrix_local.inverted() @ first).to_3x3())
            for bone in rig.pose.bones
        }
        blends = np.array([sum(weight * bones[name] for name, weight in row.items()) for row in skin])
        lit = np.einsum("vij,vj->vi", blends[vertices], normals + np.tensordot(its_amounts, offsets, 1))
        each = np.arctan2(np.linalg.norm(np.cross(lit, truth[vertices]), axis=1), (lit * truth[vertices]).sum(axis=1))
        angles.append(np.bincount(vertices, each) / np.bincount(vertices))
        areas.append(np.linalg.norm(truth, axis=1))
    return np.degrees(np.average(angles, weights=areas))


@pytest.mark.parametrize(("engine", "make"), [("GODOT", None), ("UNITY", None), ("GODOT", mirrored)])
def test_an_exported_file_has_the_shading_angle_that_was_reported(engine, make, tmp_path, solves):
    rig = make and make()[0]
    source, report = skirt(rig) if rig else ripple(), settings().bake.report
    source.data.shade_smooth()
    source.scale.x *= 1 if rig else 2
    bake(source, rig, bones=2)
    plain_deg = report.shading_deg
    baked = bake(source, rig, bones=2, detail_keys=4)
    assert report.shading_deg == pytest.approx(solves[-1].result().report.shading_deg, rel=0.03)
    assert report.shading_deg < 0.6 * plain_deg

    select(baked.parent)
    ops.export(engine=engine, directory=str(tmp_path), filename="out")
    assert settings().export.report.worst_mm < 0.05
    read, suffix = (normals_in_glb, "glb") if engine == "GODOT" else (normals_in_fbx, "fbx")
    exported = shading_deg(source, baked, *read(tmp_path / f"out.{suffix}", baked.name))
    assert exported == pytest.approx(report.shading_deg, abs=0.02)


def test_keys_that_move_a_small_part_are_exported_sparsely(tmp_path):
    source = sheet(cuts=20)
    source.data.shade_smooth()
    source.vertex_groups.new(name="Hem").add(range(4 * 21), 1, "REPLACE")
    waving(source).modifiers["Wave"].vertex_group = "Hem"
    source.vertex_groups.new(name="Still").add(range(6 * 21, 21 * 21), 1, "REPLACE")
    baked = bake(source, bones=3, detail_keys=3, pin_group="Still")
    select(baked.parent)
    ops.export(engine="GODOT", directory=str(tmp_path), filename="out")
    tree = Glb(tmp_path / "out.glb").tree
    assert all("sparse" in tree["accessors"][key["NORMAL"]] for key in tree["meshes"][0]["primitives"][0]["targets"])
    exported = shading_deg(source, baked, *normals_in_glb(tmp_path / "out.glb", baked.name))
    assert exported == pytest.approx(settings().bake.report.shading_deg, abs=0.02)


def test_the_inside_of_a_live_shell_gets_the_opposite_normals(tmp_path):
    source = ripple()
    source.data.shade_smooth()
    shell = source.modifiers.new("Solidify", "SOLIDIFY")
    shell.thickness, shell.use_rim = 0.002, False
    baked = bake(source, bones=2, detail_keys=3, modifiers="LIVE")
    assert settings().bake.report.shading_deg < 3
    select(baked.parent)
    ops.export(engine="GODOT", directory=str(tmp_path), filename="out")
    vertices, normals, offsets = normals_in_glb(tmp_path / "out.glb", baked.name)
    outside, inside = np.split(np.argsort(vertices), 2)
    assert np.abs(offsets).max() > 0.05
    assert offsets[:, inside] == pytest.approx(-offsets[:, outside], abs=1e-5)
    assert normals[inside] == pytest.approx(-normals[outside], abs=0.01)


def test_blenders_own_gltf_exporter_carries_the_amounts(tmp_path):
    baked = bake(ripple(), bones=2, detail_keys=2)
    expected = amounts(baked)
    select(baked.parent, baked)
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "own.glb"), use_selection=True)
    file = Glb(tmp_path / "own.glb")
    (clip,) = file.tree["animations"]
    (sampler,) = (clip["samplers"][c["sampler"]] for c in clip["channels"] if c["target"]["path"] == "weights")
    assert file.floats(sampler["output"]).reshape(-1, 2) == pytest.approx(expected, abs=1e-5)
