# SPDX-License-Identifier: GPL-3.0-or-later
"""What holds for every operator: undo, cancelling, and showing the gap."""

import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest

from installing import HOME, the_zip
from judging import assert_as_it_was, bake, gaps_mm, ops, part, played, positions, settings, snapshot, steps_of
from scenes import act, character, select, skirt, waving


def dressed():
    rig, body = character()
    act(rig, "Lean", phase=1)
    settings().bake.source, settings().bake.rig, settings().bake.bones = skirt(rig), rig, 4
    settings().correctives.max_keys, settings().correctives.mixed_poses = 6, 10
    select(body)
    return rig, body


def test_the_zip_is_valid_and_the_package_comes_from_it():
    import bl_pkg

    import bonewright

    command = Path(bl_pkg.__file__).parent / "cli/blender_ext.py"
    subprocess.run([sys.executable, command, "validate", the_zip()], check=True)
    assert bonewright.__file__.startswith(HOME)
    assert bonewright.version() in the_zip().name


def test_every_operator_is_one_undo_step():
    dressed()
    bpy.ops.ed.undo_push()
    calls = [ops.budget, ops.build_correctives, ops.compare, ops.remove_correctives, ops.bake, ops.remove_bake]
    states = [snapshot()]
    for operator in calls:
        operator("EXEC_DEFAULT", True)
        states.append(snapshot())
    for state in reversed(states[:-1]):
        bpy.ops.ed.undo()
        assert snapshot() == state


@pytest.mark.parametrize("again", [False, True])
@pytest.mark.parametrize("name", ["bake", "budget", "build_correctives", "export"])
def test_a_cancel_at_any_stage_leaves_the_scene_as_it_was(name, again, tmp_path):
    rig, body = dressed()
    settings().export.directory = str(tmp_path)
    settings().budget.influences, settings().budget.helper_bones = (2, 1) if again else (4, 0)
    if again:
        ops.build_correctives()
        ops.bake()
    truth = [played(item) for item in bpy.data.objects if item.type == "MESH"]
    select(*((rig, body) if name == "budget" else (body, rig)))
    bpy.context.scene.frame_set(7)
    rig.pose.bones["Neck"].rotation_euler.x = 1  # posed, and not keyed
    bpy.ops.object.mode_set(mode="EDIT" if name == "budget" else "POSE")
    before, cancelled_at = snapshot(), []
    while True:
        run, stages = part("ui.job").RunningJob(name, steps_of(name)), []
        ended = False
        while len(stages) <= len(cancelled_at) and not (ended := run.step()):
            if stages[-1:] != [run.progress.stage]:
                stages.append(run.progress.stage)
            if run.progress.scene_is_free and len(stages) > len(cancelled_at):
                assert_as_it_was(before)
        if ended:
            break
        if not run.progress.scene_is_free and run.progress.stage in ("Measuring", "Reading the rig"):
            run.step()
        run.cancel()
        cancelled_at.append(stages[-1])
        assert snapshot() == before, cancelled_at
        assert not list(tmp_path.iterdir())
        if stages[-1] == "Measuring":
            bpy.ops.object.mode_set(mode="OBJECT")
            now = [played(item) for item in bpy.data.objects if item.type == "MESH"]
            assert max(gaps_mm(a, b).max() for a, b in zip(truth, now, strict=True)) < 0.002
            break
    assert cancelled_at[-1] == "Measuring"
    assert len(cancelled_at) >= 3


def test_an_edit_during_the_solve_is_noticed():
    source = waving()
    ops.use_selected()
    run = part("ui.job").RunningJob("Bake", steps_of("bake"))
    while not run.progress.scene_is_free:
        run.step()
    source.data.vertices.add(1)
    source.data.update()
    before = snapshot()
    with pytest.raises(part("scene.steps").Refusal, match="was edited during the solve"):
        list(iter(run.step, True))
    assert_as_it_was(before)


def test_the_heat_map_has_each_vertexs_worst_gap_and_changes_no_data():
    source = waving()
    baked = bake(source)
    gaps, before = gaps_mm(played(source), played(baked)), snapshot()
    ops.heat_map(tool="BAKE")
    (measured,) = part("ui.gap_view").shown_report().meshes
    assert (measured.mesh, list(measured["gaps_mm"])) == (baked, pytest.approx(gaps.max(axis=0), abs=1e-3))
    ops.heat_map(tool="BAKE")
    assert part("ui.gap_view").shown_report() is None
    assert_as_it_was(before)


def test_jump_to_worst_goes_to_the_action_the_frame_and_the_vertex():
    rig, body = dressed()
    act(rig, "Idle", amount=0.01)
    ops.budget(influences=1)
    ops.jump_to_worst(tool="BUDGET")
    report, copy = settings().budget.report, bpy.data.objects["Body_Budget1"]
    assert rig.animation_data.action.name == report.worst_clip != "Idle"
    assert (bpy.context.object, bpy.context.scene.frame_current) == (copy, report.worst_frame)
    assert bpy.context.scene.cursor.location[:] == pytest.approx(positions(copy)[report.worst_vertex], abs=1e-6)
    gap = 1000 * np.linalg.norm(positions(copy) - positions(body), axis=1)[report.worst_vertex]
    assert gap == pytest.approx(report.worst_mm, abs=0.001)
