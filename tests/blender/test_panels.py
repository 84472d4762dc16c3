# SPDX-License-Identifier: GPL-3.0-or-later
"""What the panels show, drawn into a stand-in for Blender's layout. in_window.py draws them in a real window."""

from unittest.mock import MagicMock

import pytest

from judging import bake, ops, part, settings, targets, tick_to_simulate
from scenes import act, character, ripple, select, sheet, skirt


@pytest.fixture
def shown(monkeypatch):
    """Draws a panel, by default with its sections open. Returns the names of the settings in it, or its buttons."""
    monkeypatch.setattr(part("ui.widgets"), "_letters_per_line", lambda: 37)  # it needs a region's width

    def draw(name, *, sections=True, buttons=False):
        layout, panel = MagicMock(), MagicMock()
        layout.column.return_value = layout.row.return_value = layout.split.return_value = layout
        layout.panel.return_value = MagicMock(), layout if sections else None
        panel.rig_or_hint = part("ui.settings").active_rig
        panel.props = lambda owner, *names: part("ui.widgets").draw_props(layout, owner, *names)
        getattr(part("ui.panels"), f"BONEWRIGHT_PT_{name}").fill(panel, layout)
        assert all(call.kwargs["default_closed"] for call in layout.panel.call_args_list)
        if buttons:
            return [call.args[0].removeprefix("bonewright.") for call in layout.operator.call_args_list]
        drawn = [call.args[:2] for call in layout.prop.call_args_list]
        assert all(name in owner.bl_rna.properties for owner, name in drawn)
        return {name for _, name in drawn}

    return draw


@pytest.mark.parametrize(
    ("panel", "common", "button"),
    [
        ("budget", {"engine", "influences"}, "budget"),
        ("correctives", {"engine", "target"}, "build_correctives"),
        ("export", {"engine", "directory"}, "export"),
    ],
)
def test_a_panel_starts_with_the_common_path_and_has_every_other_setting_in_a_section(shown, panel, common, button):
    character()
    settings().budget.deformer = "DELTA_MUSH"
    assert (shown(panel, sections=False), shown(panel, sections=False, buttons=True)) == (common, [button])
    assert shown(panel) == set(getattr(ops, button).get_rna_type().properties.keys()) - {"rna_type", "confirmed"}


def test_each_fit_has_a_button_that_removes_it(shown):
    select(character()[1])
    for count in (1, 2):
        ops.budget(influences=count)
        assert shown("budget", sections=False, buttons=True).count("remove_budget") == count


def test_the_export_panel_offers_drivers_for_the_chosen_engine(shown):
    character()
    ops.build_correctives(mixed_poses=0, max_keys=2)
    for engine, more in (("UNITY", ["export_unity"]), ("GODOT", ["export_driven"]), ("ROBLOX", [])):
        settings().export.engine = engine
        assert shown("export", buttons=True) == [*more, "export"]


def test_the_bake_panel_shows_undeclared_rows_and_hides_what_the_library_refuses(shown):
    assert {"smoothness", "loop", "every", "rig"} <= shown("bake")
    settings().bake.shapes = True
    assert shown("bake") & {"smoothness", "loop", "every", "rig"} == {"smoothness"}


def test_the_budget_panel_shows_smoothing_only_for_delta_mush(shown):
    select(character()[1])
    without = shown("budget")
    settings().budget.deformer = "DELTA_MUSH"
    assert shown("budget") - without == {"smoothing", "auto_smoothing", "smoothing_type"}


def test_the_other_panels_show_their_settings(shown):
    character()
    assert {"sample_every", "max_keys", "every"} <= shown("correctives")
    assert {"device", "memory_limit"} <= shown("machine")


def test_the_correctives_panel_shows_a_number_unless_it_is_automatic_and_only_what_the_target_uses(shown):
    rig, _ = character()
    values, usual = settings().correctives, shown("correctives")
    assert {"engine", "target", "auto_smoothing", "auto_max_keys", "skip_group", "skip_meshes"} <= usual
    values.engine = "UNITY"
    assert usual ^ shown("correctives") == {"smoothing", "max_keys"}
    values.engine, values.target = "CUSTOM", "OBJECT"
    for_delta_mush = {"smoothing", "auto_smoothing", "smoothing_type", "mixed_poses"}
    assert usual ^ shown("correctives") == for_delta_mush | {"target_object"}
    skirt(rig)
    select(rig)
    assert "target_mesh" in shown("correctives")
    values.target = "SCULPTS"
    assert usual ^ shown("correctives") == for_delta_mush | {"every", "sample_every"}


def test_the_bake_panel_shows_a_garments_settings_only_on_a_rig(shown):
    without = shown("bake")
    settings().bake.rig = character()[0]
    assert shown("bake") - without == {"use_actions", "other_clips", "colliders", "collider_file"}
    settings().bake.use_actions, settings().bake.other_clips = True, "REST"
    assert not shown("bake") & {"use_scene_range", "colliders", "collider_file"}


def test_the_bake_panel_shows_springs_only_for_chains_on_a_rig_and_hides_what_those_exclude(shown):
    free = shown("bake")
    settings().bake.skeleton = "CHAINS"
    assert free ^ shown("bake") == {"bone_scale"}
    settings().bake.rig = character()[0]
    assert "springs" in (chains := shown("bake"))
    settings().bake.springs = True
    assert chains ^ shown("bake") == {"max_gap_mm", "detail_keys"}


def test_the_bake_panel_shows_the_loops_settings_and_a_level_of_detail_for_each_target(shown):
    assert {"detail_keys", "bone_scale", "loop_clips", "find_loop_seconds"} <= (plain := shown("bake"))
    settings().bake.loop_clips, settings().bake.detail_keys = "auto", 2
    targets(sheet(cuts=2))
    assert shown("bake") - plain == {"loop_frames", "positive_amounts", "bonewright_bones", "bonewright_influences"}
    settings().bake.find_loop_seconds = 1
    assert "loop_frames" not in shown("bake")
    settings().bake.rig = character()[0]
    assert "find_loop_seconds" not in shown("bake")


@pytest.fixture
def report_texts(monkeypatch):
    """Draws a tool's report, with its sections open, and returns its labels and paragraphs."""

    def draw(tool="bake"):
        layout, paragraphs = MagicMock(), []
        layout.panel.return_value = MagicMock(), layout
        monkeypatch.setattr(part("ui.widgets"), "paragraph", lambda _, text: paragraphs.append(text))
        monkeypatch.setattr(part("ui.widgets"), "_letters_per_line", lambda: 37)  # it needs a region's width
        part("ui.widgets").draw_report(layout, tool)
        return [*paragraphs, *(call.kwargs["text"] for call in layout.mock_calls if "text" in call.kwargs)]

    return draw


def test_the_report_gives_the_shading_angle_and_the_costs(report_texts, solves):
    source, report = ripple(), settings().bake.report
    source.modifiers["Wave"].height = 0.3
    bake(source, bones=2)
    text = "\n".join(report_texts())
    assert f"Shading angle: {solves[-1].result().report.shading_deg:.1f}\u00b0" in text
    assert "Try 8 Detail Keys" in text
    assert "Loop adds" not in text

    bake(source, bones=2, detail_keys=3, loop=True)
    solved, text = solves[-1].result().report, "\n".join(report_texts())
    sizes = f"{solved.cost.mesh_bytes / 1e3:.1f} kB of mesh, {solved.cost.animation_bytes / 1e3:.1f} kB of animation"
    assert f"Cost: 2 bones, 3 detail keys, {sizes}" in text
    assert f"Loop adds\n{report.loop_cost_mm:.0f} mm" in text
    assert report.loop_cost_mm == pytest.approx(report.worst_mm - report.rows["Unlooped"].worst_mm, abs=0.01)
    assert "Try 8" not in text


def test_the_report_gives_what_correctives_cost(report_texts, solves):
    character()
    ops.build_correctives(engine="GODOT", mixed_poses=20)
    solved, texts = solves[0].result(), report_texts("correctives")
    keys, cost = len(solved.drivers.keys), solved.report.key_cost
    rows = [
        ("Smoothing", f"{solved.report.smoothing} iterations"),
        ("Keys", str(keys)),
        ("In the file", f"{cost.file_bytes / 1e3:.1f} kB"),
        ("Godot memory", f"{cost.memory_bytes / 1e3:.1f} kB"),
        ("On at once", f"{cost.mean_active:.1f}, most {cost.most_active}"),
    ]
    assert "\n".join(cell for row in rows for cell in row) in "\n".join(texts)
    assert {"0", f"{cost.curve[0].rms_mm:.2f} mm", f"{keys} (built)"} <= set(texts)


def test_the_report_says_how_far_to_trust_a_driver(report_texts):
    rig, _ = character()
    act(rig, "Wild", amount=2, phase=1)
    act(rig, "Lean", amount=0.5)
    tick_to_simulate(skirt(rig), rig, "Sway", "Lean")
    ops.bake(bones=4)
    assert {"Expected RMS", "Inside body", "Simulate next: Wild"} <= set(report_texts())
