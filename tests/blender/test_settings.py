# SPDX-License-Identifier: GPL-3.0-or-later
"""The settings come from the library's table of options, and its messages name their labels."""

import math
from dataclasses import replace

import bpy
import pytest

import bonewright
from judging import bake, ops, part, refused, settings, steps_of
from scenes import character, ripple, select, sheet


@pytest.mark.parametrize(
    ("tool", "group", "operator"),
    [("bake", "bake", "bake"), ("budget", "budget", "budget"), ("correct", "correctives", "build_correctives")],
)
def test_every_row_of_the_table_is_a_setting_or_is_listed_as_having_none(tool, group, operator):
    arguments = getattr(ops, operator).get_rna_type().properties
    for name, row in bonewright.option_table(tool).items():
        if not row.is_input and name not in part("ui.options").WITHOUT_PROPERTY[row.tool]:
            owner = settings() if row.tool == "run" else getattr(settings(), group)
            assert name in owner.bl_rna.properties, f"ui/options.py has no setting for {name}"
            assert row.tool == "run" or name in arguments, f"{operator} has no argument {name}"


@pytest.mark.parametrize(
    ("fields", "typed", "passed"),
    [
        ({"type": "integer", "least": 1, "most": 2.0**40, "default": -1}, 7, 7),
        ({"type": "number", "least": 0, "most": 2, "default": 0.1}, 5, 2),
        ({"type": "number", "least": 5, "most": 90, "default": 30, "unit": "degrees"}, math.radians(45), 45),
        ({"type": "switch", "default": True}, False, False),
        ({"type": "choice", "choices": ("none", "two_words"), "default": "none"}, "TWO_WORDS", "two_words"),
        ({"type": "text", "default": "Bone"}, "Cape", "Cape"),
        ({"type": "names", "default": ()}, "Walk, Run", ["Walk", "Run"]),
    ],
)
def test_a_row_of_any_type_makes_a_property_whose_value_the_library_takes(fields, typed, passed):
    row, properties = replace(bonewright.option_table("bake")["smoothness"], **fields), part("ui.properties")
    bpy.types.Scene.new_row = properties.table_property(row)
    try:
        default = properties.library_value(row, bpy.context.scene.new_row)
        assert default == ([] if row.type == "names" else pytest.approx(row.default))
        bpy.context.scene.new_row = typed
        assert properties.library_value(row, bpy.context.scene.new_row) == passed
    finally:
        del bpy.types.Scene.new_row


def test_a_row_that_the_extension_does_not_declare_reaches_the_job(monkeypatch):
    assert "smoothness" in [row.name for row in part("ui.options").MORE_OPTIONS["bake"]]
    source, start_bake, passed = ripple(), bonewright.start_bake, []

    def watched(problem, **options):
        passed.append(options.get("smoothness"))
        return start_bake(problem, **options)

    monkeypatch.setattr(bonewright, "start_bake", watched)
    bake(source, bones=2)
    settings().bake.smoothness = 50
    bake(source, bones=2)
    bake(source, bones=2, smoothness=300)
    ops.add_clip(clip_name="Again")
    assert passed == [None, 50, 300, 50]


TIMELINE = {"use_scene_range", "frame_start", "frame_end", "clips", "modifiers"}
KEYFRAMES = {"loop", "loop_frames", "loop_clips", "find_loop_seconds", "key_tolerance_mm"}
NEEDS_START = {"keep", "new_bones", "locked_bones", "locked_group"}
WITH_START = {"skeleton", "keep_rest", "keep_skeleton", "pin_group", "detail_keys", "rest"}
NOT_FOR_SHAPES = {"skeleton", "every", "rig", "start", "keep_rest", "keep_skeleton", "detail_keys", "rest"}
NEEDS_RIG = {"springs", "use_actions", "other_clips", "rig_bones", "colliders", "collider_file"}
NEEDS_CHOICE = {"positive_amounts", "rest_frame", "rest_mesh"}
BONE_COUNT = {"bones", "new_bones", "most_bones", "max_gap_mm"}


@pytest.mark.parametrize(
    ("shapes", "keep", "hidden"),
    [
        (False, None, NEEDS_START),
        (True, None, TIMELINE | KEYFRAMES | NEEDS_START | NOT_FOR_SHAPES),
        (False, "NOTHING", WITH_START),
        (False, "BONES", WITH_START | BONE_COUNT | KEYFRAMES | {"locked_bones", "bone_scale", "prefix"}),
        (False, "WEIGHTS", WITH_START | BONE_COUNT | {"locked_group", "engine", "influences", "prefix"}),
    ],
)
def test_the_settings_that_have_no_meaning_beside_the_others(shapes, keep, hidden):
    values = settings().bake
    values.shapes, values.start, values.keep = shapes, keep and sheet(), keep or "NOTHING"
    more = {row.name for row in part("ui.options").MORE_OPTIONS["bake"]}
    assert part("ui.unused").unused_bake_settings(values).keys() - more == hidden | NEEDS_RIG | NEEDS_CHOICE


def test_a_conflict_is_refused_before_any_frame_is_played():
    settings().bake.source, settings().bake.max_gap_mm, settings().bake.key_tolerance_mm = ripple(), 2, 30
    with pytest.raises(bonewright.InputError) as raised:
        next(steps_of("bake"))
    assert raised.value.code == "conflicting_options"
    refused(ops.bake, r"\(Max Gap\) cannot go with as large a key tolerance")


def test_a_message_names_the_settings_and_leaves_a_users_own_words_alone():
    name = "Röck --bones (--loop) {0} {}"
    _, body = character()
    select(body)
    ops.budget(remove_bones=name)
    assert f'"{name}"' in settings().budget.report.notes

    text = f'"{name}" needs kept weights and a unit'
    kept, unit = text.index("kept"), text.index("a unit")
    options = (
        bonewright.Argument("keep", "option", "weights", kept, kept + len("kept weights")),
        bonewright.Argument("units", "option", "cm", unit, len(text)),
    )
    worded = part("ui.messages").worded(bonewright.Message("any", text, options), "bake")
    assert worded == f'"{name}" needs kept weights (Keep: Weights) and a unit'
