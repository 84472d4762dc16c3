# SPDX-License-Identifier: GPL-3.0-or-later
"""What a bake's mesh is bound to, and how: the rig's bones, the rest shape and the new bones' names."""

import bpy
import numpy as np

import bonewright
from judging import bake, ops, played, refused, saved_page, settings, weights
from scenes import CHAIN, character, ripple, sheet, skirt


def bones_of(mesh):
    return {bone for vertex in weights(mesh) for bone in vertex}


def test_rig_bones_names_the_bones_that_a_garment_follows():
    rig, _ = character()
    garment = skirt(rig)
    assert "Spine" in bones_of(bake(garment, rig, bones=3))
    assert bones_of(bake(garment, rig, bones=3, rig_bones="Hips, Neck")).intersection(CHAIN) <= {"Hips", "Neck"}
    rig.data.collections.new("Upper").assign(rig.data.bones["Chest"])
    settings().bake.rig_bones = "Upper"
    mesh = bake(garment, rig, bones=3)
    assert {rig.data.bones[name].parent.name for name in bones_of(mesh).difference(CHAIN)} == {"Chest"}

    refused(ops.bake, 'Rig Bones has "Tail", and "Rig" has no such bone', rig_bones="Hips,Tail")
    refused(ops.bake, 'Rig Bones has "Skirt_001", but the mesh can follow only', rig_bones="Skirt_001")
    settings().bake.rig = None
    refused(ops.bake, "Rig Bones cannot go with an empty Add to Rig", rig_bones="Hips")


def test_the_rest_shape_is_a_frame_or_another_mesh():
    source = ripple()
    frames = played(source)

    def bound(**options):
        return np.array([vertex.co for vertex in bake(source, bones=3, frame_start=3, **options).data.vertices])

    np.testing.assert_allclose(bound(rest="FRAME", rest_frame=12), frames[11], atol=1e-6)
    assert np.abs(bound(rest="SOLVE") - frames[2]).max() > 1e-3
    settings().bake.rest_mesh = flat = sheet("Flat", cuts=8)
    flat.scale.x = 1.05
    np.testing.assert_allclose(bound(rest="MESH"), played(flat)[0], atol=1e-6)

    refused(ops.bake, "Rest Frame is 30, and frames 1 to 20", rest="FRAME", rest_frame=30)
    refused(ops.bake, "Rest Shape cannot go with Keep Rest Shape", rest="SOLVE", keep_rest=True)
    settings().bake.rest_mesh = sheet("Coarse", cuts=2)
    refused(ops.bake, '"Coarse" has 9 vertices and "Sheet" has 81', rest="MESH")


def test_the_prefix_the_threads_and_the_size_of_the_preview_are_used(monkeypatch, tmp_path):
    start_bake, threads = bonewright.start_bake, []
    monkeypatch.setattr(bonewright, "start_bake", lambda p, **o: threads.append(o.get("threads")) or start_bake(p, **o))
    source = ripple()
    bake(source, bones=2)
    saved_page("BAKE", tmp_path / "full.html")
    settings().threads, settings().preview_size = 1, 0
    bake(source, bones=2, prefix="Wave")
    assert bpy.data.armatures[0].bones.keys() == ["Wave_Root", "Wave_001", "Wave_002"]
    assert threads == [None, 1]
    ops.save_page(tool="BAKE", filepath=str(tmp_path / "small.html"))
    assert (tmp_path / "small.html").stat().st_size < (tmp_path / "full.html").stat().st_size - 1000
