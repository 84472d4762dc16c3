# SPDX-License-Identifier: GPL-3.0-or-later
"""A script for release 0.1.0 still runs, and the .blend file that it left there opens whole: see tests/released."""

import json
import runpy

import bpy
import numpy as np
import pytest

from installing import ROOT
from judging import ops, played, settings
from scenes import select

RELEASED = ROOT / "tests/released"
TOOLS = ("bake", "budget", "correctives")


def stored(name):
    return json.loads((RELEASED / "written" / name).read_text())


def properties(struct):
    return [item for item in struct.properties if item.identifier not in ("rna_type", "name")]


def interface_of(struct, path):
    """Each property with what a script or a saved file relies on. A file stores a choice as its number."""
    for item in properties(struct):
        name, facts = f"{path}.{item.identifier}", {"type": item.type}
        if item.type not in ("POINTER", "COLLECTION"):
            facts["default"] = item.default
        if item.type in ("INT", "FLOAT"):
            facts["range"] = [item.hard_min, item.hard_max]
        if item.type == "ENUM":
            facts["choices"] = {choice.identifier: choice.value for choice in item.enum_items}
        yield name, facts
        if is_group(item):
            yield from interface_of(item.fixed_type, name)


def is_group(item):
    base = getattr(item, "fixed_type", None) and item.fixed_type.base
    return bool(base) and base.identifier == "PropertyGroup"


def interface():
    found = dict(interface_of(settings().bl_rna, "scene.bonewright"))
    for name in dir(ops):
        found[f"ops.{name}"] = {"type": "OPERATOR"}
        found.update(interface_of(getattr(ops, name).get_rna_type(), f"ops.{name}"))
    return found


def values_of(group):
    """Settings and reports as JSON, with objects and actions by name."""
    values = {"name": group.name}
    for item in properties(group.bl_rna):
        value = getattr(group, item.identifier)
        if item.type == "COLLECTION":
            value = [values_of(entry) for entry in value]
        elif item.type == "POINTER":
            value = values_of(value) if is_group(item) else value and value.name
        values[item.identifier] = value
    return values


def assert_it_has(now, old, path="scene.bonewright"):
    if isinstance(old, dict):
        for name, value in old.items():
            assert_it_has(now[name], value, f"{path}.{name}")
    elif isinstance(old, list):
        for index, (new, value) in enumerate(zip(now, old, strict=True)):
            assert_it_has(new, value, f"{path}[{index}]")
    else:
        assert now == old, path


def assert_gaps(report, old):
    assert (report.worst_mm, report.typical_mm) == pytest.approx((old["worst_mm"], old["typical_mm"]), abs=0.005)


def test_every_operator_and_setting_is_kept_with_its_default_range_and_choices():
    now = interface()
    for name, old in stored("blender-interface.json").items():
        assert (now[name]["type"], now[name].get("default")) == (old["type"], old.get("default")), name
        assert now[name].get("choices", {}).items() >= old.get("choices", {}).items(), name
        if "range" in old:
            assert now[name]["range"][0] <= old["range"][0] <= old["range"][1] <= now[name]["range"][1], name


def test_the_script_still_runs_and_comes_about_as_close():
    runpy.run_path(str(RELEASED / "operators.py"))
    for tool in TOOLS:
        old = stored("scene-settings.json")[tool]["report"]
        assert 0 < getattr(settings(), tool).report.typical_mm < 1.25 * old["typical_mm"], tool


def test_the_stored_settings_and_reports_read_as_they_were_saved(objects):
    assert_it_has(values_of(settings()), stored("scene-settings.json"))
    for tool in TOOLS:
        report = getattr(settings(), tool).report
        assert max(max(item["gaps_mm"]) for item in report.meshes) == pytest.approx(report.worst_mm)


def test_a_stored_bake_is_measured_again_and_removed(objects):
    select(objects["Flag_Baked"])
    settings().bake.report.worst_mm = settings().bake.report.typical_mm = 0
    assert ops.measure() == {"FINISHED"}
    assert_gaps(settings().bake.report, stored("scene-settings.json")["bake"]["report"])

    assert ops.remove_bake() == {"FINISHED"}
    assert not {"Flag_Baked", "Flag_Bones", "Coarse_Baked"} & set(objects.keys())
    assert not [action for action in bpy.data.actions if action.name.startswith("Flag")]
    assert objects["Flag"].visible_get()


def test_a_stored_bake_takes_another_clip_and_is_replaced_by_a_new_bake(objects):
    select(objects["Flag_Baked"])
    assert ops.add_clip(clip_name="Again") == {"FINISHED"}
    assert "Again" in bpy.data.actions
    names = set(objects.keys())
    assert ops.bake(bones=3, quality="FAST") == {"FINISHED"}
    assert set(objects.keys()) == names
    assert len(objects["Flag_Bones"].data.bones) == 4


def test_a_stored_bake_is_taken_out_of_its_rig(objects):
    rig, before = objects["Rig"], played(objects["Body"])
    assert len(rig.data.bones) == 10
    select(objects["Sash_Baked"])
    assert ops.remove_bake() == {"FINISHED"}
    assert rig.data.bones.keys() == ["Root", "Hips", "Spine", "Spine_Twist", "Chest", "Head"]
    assert np.array_equal(played(objects["Body"]), before)


def test_a_stored_fit_is_removed_with_its_armature(objects):
    names, copy = set(objects.keys()), objects["Body_Budget2"].find_armature().name
    select(objects["Body_Budget2"])
    assert ops.remove_budget() == {"FINISHED"}
    assert names - set(objects.keys()) == {"Body_Budget2", copy}


def test_stored_correctives_are_measured_switched_off_and_removed(objects):
    select(objects["Rig"])
    report, old = settings().correctives.report, stored("scene-settings.json")["correctives"]["report"]
    report.worst_mm = report.typical_mm = 0
    assert ops.measure_correctives() == {"FINISHED"}
    assert_gaps(report, old)

    corrected = played(objects["Body"])
    ops.compare()
    plain = played(objects["Body"])
    assert np.abs(corrected - plain).max() > 1e-4
    assert ops.remove_correctives() == {"FINISHED"}
    assert objects["Body"].data.shape_keys is None
    assert played(objects["Body"]) == pytest.approx(plain, abs=1e-6)


def test_stored_correctives_are_exported_with_their_table(objects, tmp_path):
    select(objects["Rig"])
    shapes = objects["Body"].data.shape_keys.key_blocks.keys()[1:]
    assert ops.export_unity(directory=str(tmp_path), filename="Hero") == {"FINISHED"}
    assert [key["shape"] for key in json.loads((tmp_path / "Hero.drivers.json").read_text())["keys"]] == shapes
    assert ops.export(engine="GODOT", directory=str(tmp_path), filename="Hero") == {"FINISHED"}
    assert shapes[0].encode() in (tmp_path / "Hero.glb").read_bytes()
    assert settings().export.report.worst_mm < 0.05
