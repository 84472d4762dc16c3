# SPDX-License-Identifier: GPL-3.0-or-later
"""Save Page. tests/python/test_page.py opens pages in a browser."""

import bpy
import pytest

from judging import bake, ops, refused, saved_page, settings, tick_actions
from scenes import character, waving


def test_a_bake_and_a_measure_count_frames_as_the_scene_does(tmp_path):
    bake(waving(), bones=4, frame_start=-3, frame_end=12)
    page = saved_page("BAKE", tmp_path / "page.html")
    (clip,) = page["clips"]
    assert (page["tool"], page["bones"], page["baseline"]["method"]) == ("bake", 4, "quick")
    assert (clip["first_frame"], clip["frames"], len(clip["baseline"]["frame_worst_mm"])) == (-3, 16, 16)
    ops.measure()
    assert saved_page("BAKE", tmp_path / "page.html")["tool"] == "measure"


def test_a_found_loop_is_shown_on_its_frames_with_the_shading_angle_and_the_cost(tmp_path):
    bake(waving(), bones=3, detail_keys=2, frame_start=5, frame_end=44, find_loop_seconds=0.5)
    page, report = saved_page("BAKE", tmp_path / "page.html"), settings().bake.report
    (clip,), (first, last) = page["clips"], bpy.data.actions["Sheet_Bake"].frame_range
    assert (clip["first_frame"], clip["frames"], clip["looped"]) == (first, last - first + 1, True)
    assert (page["detail_keys"], page["bytes"]["mesh"]) == (2, report.mesh_bytes)
    assert (page["shading_deg"], page["loop"]["cost_mm"]) == pytest.approx(
        (report.shading_deg, report.loop_cost_mm), abs=1e-4
    )


def test_a_character_is_shown_beside_the_baseline_that_blender_played(tmp_path):
    _, body = character()
    tick_actions(body)
    ops.build_correctives(every=2, mixed_poses=10)
    page = saved_page("CORRECTIVES", tmp_path / "page.html")
    assert page["moved"]["baseline"]["worst_mm"] == pytest.approx(settings().correctives.report.baseline_worst_mm)
    assert page["clips"][0]["frame_step"] == 2
    assert page["joints"]
    ops.budget(influences=1)
    page = saved_page("BUDGET", tmp_path / "page.html")
    assert page["baseline"]["worst_mm"] == pytest.approx(settings().budget.report.baseline_worst_mm)


def test_nothing_is_replaced_unasked_and_a_missing_page_is_named(tmp_path):
    path = tmp_path / "page.html"
    refused(ops.save_page, "no page to save", filepath=str(path))
    bake(waving(), bones=2)
    path.write_text("mine")
    refused(ops.save_page, "exists", filepath=str(path))
    refused(ops.save_page, "not an .html file", filepath=str(tmp_path / "scene.blend"))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
    bpy.ops.bonewright.remove_bake()
    refused(ops.save_page, "no page to save", filepath=str(path), overwrite=True)
