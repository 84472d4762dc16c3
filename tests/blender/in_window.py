# SPDX-License-Identifier: GPL-3.0-or-later
"""blender --python in_window.py -- ZIP FOLDER: works the extension in a real window, with real keys and clicks.

Each `yield` hands control back to Blender for that many seconds. It leaves FOLDER/*.xwd as screenshots.
"""

import os
import shutil
import subprocess
import sys
import time
import traceback
from pathlib import Path

import bpy


def fail(*error):
    print(*traceback.format_exception(*error), flush=True)
    os._exit(1)


ZIP, FOLDER = map(Path, sys.argv[-2:])
sys.path.append(str(Path(__file__).parent))
sys.excepthook = fail  # or Blender would wait for ever
bpy.context.preferences.view.show_splash = False
bpy.ops.extensions.package_install_files(filepath=str(ZIP), repo="user_default", enable_on_install=True)

import scenes  # noqa: E402
from judging import assert_as_it_was, curves, ops, part, settings, snapshot, tick_to_simulate  # noqa: E402

RunningJob = part("ui.job").RunningJob


def xdotool(*words):
    subprocess.run(["xdotool", *map(str, words)], check=True)


def viewport():
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    return window, area, {region.type: region for region in area.regions}


def press(operator, **options):
    window, area, regions = viewport()
    with bpy.context.temp_override(window=window, area=area, region=regions["WINDOW"]):
        return operator("INVOKE_DEFAULT", True, **options)


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        yield 0.02


def screenshot(name):
    for _ in range(3):  # panels slide into place
        part("ui.job").redraw()
        yield 0.6
    shutil.copy(FOLDER / "Xvfb_screen0", FOLDER / f"{name}.xwd")


def open_the_tab(*panels):
    """With those panels unfolded."""
    for kind in part("ui.panels").CLASSES:
        if issubclass(kind, bpy.types.Panel) and "progress" not in kind.__name__:
            bpy.utils.unregister_class(kind)
            kind.bl_idname = f"{kind.__name__}_{'_'.join(panels)}"[:60]  # Blender remembers a panel's state by this
            kind.bl_options = set() if kind.__name__.rpartition("_")[2] in panels else {"DEFAULT_CLOSED"}
            bpy.utils.register_class(kind)
    viewport()[1].spaces.active.show_region_ui = True
    yield 1
    viewport()[2]["UI"].active_panel_category = "Bonewright"


def open_sections(*labels):
    """A script cannot unfold one, so each is drawn as a new section that starts open or closed."""

    def section(layout, label, **_):
        header, body = layout.panel(f"{label}_{labels[0]}", default_closed=label not in labels)
        header.label(text=label)
        return body

    for module in ("widgets", "panels", "bake_panel", "corrective_panel"):
        part(f"ui.{module}").section = section


def esc_cancels_a_solve_during_which_blender_works():
    source = scenes.waving(scenes.sheet(cuts=120))
    ops.use_selected()
    before = snapshot()
    assert press(ops.bake, bones=200, iterations=10000) == {"RUNNING_MODAL"}
    yield from until(lambda: RunningJob.current.progress.scene_is_free)
    xdotool("key", "Right")
    yield from until(lambda: bpy.context.scene.frame_current == 2)
    xdotool("key", "Left")
    yield from until(lambda: "left" in RunningJob.current.status and bpy.context.scene.frame_current == 1)
    assert not ops.bake.poll()
    yield from screenshot("progress")
    xdotool("key", "Escape")
    yield from until(lambda: RunningJob.current is None, 20)
    assert_as_it_was(before)

    assert press(ops.bake, bones=200, iterations=10000) == {"RUNNING_MODAL"}
    yield from until(lambda: RunningJob.current.progress.scene_is_free)
    bpy.data.objects.remove(source)
    xdotool("key", "ctrl+z")  # an undo cancels it too
    yield from until(lambda: RunningJob.current is None, 20)


def a_long_job_asks_first():
    scenes.waving(scenes.sheet(cuts=560))
    ops.use_selected()
    before = snapshot()
    press(ops.bake, frame_end=5000)
    yield from screenshot("question")
    assert RunningJob.current is None
    xdotool("key", "Escape")
    yield 1
    press(ops.bake)
    yield 1.5
    assert RunningJob.current is None
    xdotool("key", "Return")
    yield from until(lambda: RunningJob.current and RunningJob.current.progress.done > 0)
    xdotool("key", "Escape")
    yield from until(lambda: RunningJob.current is None, 20)
    assert_as_it_was(before)


def run(operator, **options):
    assert press(operator, **options) == {"RUNNING_MODAL"}
    yield from until(lambda: RunningJob.current is None)


def every_tool_runs_from_its_button_as_one_undo_step():
    rig, _ = scenes.character()
    scenes.select(rig, scenes.skirt(rig))
    press(ops.use_selected)
    before = snapshot()
    yield from run(ops.bake)
    after = snapshot()
    assert "Skirt_Baked" in after["objects"]
    xdotool("key", "ctrl+z")
    yield from until(lambda: "Skirt_Baked" not in bpy.data.objects)
    assert_as_it_was(before)
    xdotool("key", "ctrl+shift+z")
    yield from until(lambda: "Skirt_Baked" in bpy.data.objects)
    assert_as_it_was(after)

    viewport()[1].spaces.active.region_3d.view_distance = 2.6
    press(ops.heat_map, tool="BAKE")
    press(ops.jump_to_worst, tool="BAKE")
    yield from screenshot("bake")

    scenes.select(bpy.data.objects["Body"])
    yield from run(ops.find_joints)
    settings().correctives.engine = "UNITY"
    yield from run(ops.build_correctives)
    press(ops.heat_map, tool="CORRECTIVES")
    yield from open_the_tab("correctives")
    yield from screenshot("correctives")

    before = snapshot()
    for engine in ("UNREAL", "GODOT"):
        yield from run(ops.export, engine=engine, directory=str(FOLDER))
        assert settings().export.report.worst_mm < 0.05
    yield from run(ops.export_unity, directory=str(FOLDER))
    assert_as_it_was(before)
    yield from run(ops.budget, influences=2, helper_bones=2)
    assert settings().budget.report.summary
    settings().all_actions = False
    yield from open_the_tab("budget", "export")
    yield from screenshot("budget")
    open_sections("Bones", "Target", "File", "Drivers at Run Time")
    yield from screenshot("budget_sections")
    press(ops.remove_budget)
    assert "Body_Budget2" not in bpy.data.objects
    yield from open_the_tab("actions", "machine")
    yield from screenshot("actions")
    yield from a_sculpt_is_built_from_sculpt_mode()


def a_sculpt_is_built_from_sculpt_mode():
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.actions])
    rig, _ = scenes.arm()
    settings().correctives.report.clear()
    yield from open_the_tab("correctives")
    open_sections("Joints", "Smoothing", "Shape Keys", "Keep Out", "Solver")
    yield from screenshot("correctives_sections")
    bpy.ops.object.mode_set(mode="POSE")
    rig.pose.bones["Lower"].rotation_euler.x = 1.5
    bpy.ops.ed.undo_push()
    press(ops.add_sculpt)
    xdotool("key", "ctrl+z")
    yield from until(lambda: "Arm_Sculpt1" not in bpy.data.objects)
    xdotool("key", "ctrl+shift+z")
    yield from until(lambda: "Arm_Sculpt1" in bpy.data.objects)
    copy, mesh = bpy.data.objects["Arm_Sculpt1"], bpy.data.objects["Arm"]
    scenes.sculpt_bulge(copy, mesh)
    bpy.ops.object.mode_set(mode="SCULPT")
    yield from run(ops.build_correctives)
    assert settings().correctives.report.worst_mm < 1
    assert copy.mode == "SCULPT"
    bpy.ops.object.mode_set(mode="OBJECT")
    open_sections("Gap against Keys")
    yield from screenshot("sculpt")
    settings().correctives.target, settings().correctives.target_object = "OBJECT", copy
    yield from screenshot("target_object")


def a_bake_with_every_section_open():
    source = scenes.pinned_cloth()
    settings().bake.targets = collection = bpy.data.collections.new("Levels")
    collection.objects.link(scenes.sheet("Level1", cuts=4))
    scenes.select(source)
    press(ops.use_selected)
    settings().bake.max_gap_mm, settings().bake.key_tolerance_mm, settings().bake.loop = 30, 2, True
    press(ops.list_clip)
    yield from run(ops.bake)
    yield from open_the_tab("bake")
    yield from screenshot("sections_closed")
    for names in (
        ("Keys", "Folds and Scale", "More Clips"),
        ("Mesh", "Levels of Detail", "Start From"),
        ("Solver", "More Options", "Gap against Bones", "Measure Any Mesh"),
    ):
        open_sections(*names)
        settings().bake.start = bpy.data.objects["Sheet_Baked"] if "Start From" in names else None
        yield from screenshot(f"section_{names[0].lower()}")
    yield from run(ops.add_clip)
    assert "Sheet_Clip" in bpy.data.actions


def a_garment_follows_actions_that_were_not_simulated():
    bpy.data.batch_remove(list(bpy.data.actions))
    for name in ("start", "targets", "max_gap_mm", "key_tolerance_mm", "loop", "clips"):
        settings().bake.property_unset(name)
    rig, _ = scenes.character()
    for phase, name in enumerate(("Bow", "Crouch_Forward", "Jump", "Lean", "Sitting_Enter"), 1):
        scenes.act(rig, name, amount=0.1 * phase, phase=phase)
    scenes.select(rig, scenes.cloth_skirt(rig))
    press(ops.use_selected)
    tick_to_simulate(bpy.data.objects["Skirt"], rig, "Bow", "Lean", "Sway")
    bpy.ops.ed.undo_push()
    open_sections("Other Actions", "Mesh")
    yield from screenshot("garment_settings")

    before = snapshot()
    press(ops.bake)
    yield from until(lambda: RunningJob.current.progress.stage == "Running the simulation up")
    xdotool("key", "Escape")
    yield from until(lambda: RunningJob.current is None, 20)
    assert_as_it_was(before)
    yield from run(ops.bake)
    xdotool("key", "ctrl+z")
    yield from until(lambda: "Skirt_Baked" not in bpy.data.objects)
    assert_as_it_was(before)
    xdotool("key", "ctrl+shift+z")
    yield from until(lambda: "Skirt_Baked" in bpy.data.objects)

    open_sections("None")
    press(ops.heat_map, tool="BAKE")
    press(ops.jump_to_worst, tool="BAKE")
    view = viewport()[1].spaces.active.region_3d
    view.view_location, view.view_distance = (0, 0, 0.8), 2.6
    yield from screenshot("garment")
    later = scenes.act(bpy.data.objects["Rig"], "Later", scenes.CHAIN)
    yield from run(ops.key_new_actions)
    assert any("Skirt_001" in curve.data_path for curve in curves(later))


def a_wall_of_rigid_bodies_is_baked_and_restored():
    bpy.context.scene.property_unset("bonewright")
    bricks = scenes.falling_wall(15, 10)[0]
    scenes.select(*bricks)
    press(ops.use_selected)
    before = snapshot()
    yield from run(ops.bake)
    report = settings().bake.report
    assert (report.bones, report.worst_mm < 0.05) == (150, True)
    bpy.context.scene.frame_set(20)
    press(bpy.ops.view3d.view_selected)
    yield from screenshot("wall")
    press(ops.remove_bake)
    assert set(snapshot()["objects"]) == set(before["objects"])
    assert all(brick.visible_get() for brick in bricks)


def everything():
    yield from open_the_tab("bake")
    xdotool("mousemove", 500, 400)
    yield from screenshot("start")
    for scenario in (
        esc_cancels_a_solve_during_which_blender_works,
        a_long_job_asks_first,
        every_tool_runs_from_its_button_as_one_undo_step,
        a_bake_with_every_section_open,
        a_garment_follows_actions_that_were_not_simulated,
        a_wall_of_rigid_bodies_is_baked_and_restored,
    ):
        bpy.data.batch_remove(list(bpy.data.objects))
        bpy.context.scene.frame_end = 20
        yield from scenario()
        print("passed:", scenario.__name__, flush=True)


def tick(steps=everything()):  # noqa: B008
    window, area, regions = viewport()
    try:
        with bpy.context.temp_override(window=window, area=area, region=regions["WINDOW"]):
            return next(steps)
    except StopIteration:
        os._exit(0)
    except BaseException:
        fail(*sys.exc_info())


bpy.app.timers.register(tick, first_interval=1, persistent=True)
