# SPDX-License-Identifier: GPL-3.0-or-later
"""Correctives for an engine: the automatic settings, the cost, and the parts that are kept out."""

import bpy
import numpy as np
import pytest

import bonewright
from judging import (
    assert_reported,
    gaps_mm,
    keys_of,
    moved,
    ops,
    part,
    played,
    refused,
    reopen,
    saved_page,
    settings,
    smoothed,
    weights,
)
from scenes import character, select, skin, tube


def build(**options):
    assert ops.build_correctives(mixed_poses=20, **options) == {"FINISHED"}
    return settings().correctives.report


def test_an_engine_chooses_the_smoothing_and_the_keys_and_measure_keeps_to_them(tmp_path, solves):
    _, body = character()
    assert build().smoothing == 20
    all_keys = len(keys_of(body))
    ops.remove_correctives()
    iterations = build(engine="UNITY").smoothing
    assert iterations == solves[-1].result().report.smoothing != 20
    assert settings().correctives.report.key_cost.count == len(keys_of(body)) < all_keys
    built = saved_page("CORRECTIVES", tmp_path / "page.html")

    body = reopen(tmp_path)["Body"]
    settings().correctives.smoothing, report = 77, settings().correctives.report
    ops.measure_correctives()
    measured, cost = saved_page("CORRECTIVES", tmp_path / "page.html"), solves[-1].result().report.key_cost
    for name in ("engine", "smoothing", "target", "keys", "bytes", "active_keys", "key_curve"):
        assert measured[name] == built[name], name
    assert (measured["engine"], measured["smoothing"], report.smoothing) == ("unity", iterations, iterations)
    assert (report.key_cost.file_bytes, report.key_cost.memory_bytes) == (cost.file_bytes, cost.memory_bytes)
    assert [step.count for step in report.key_cost.curve] == [step.keys for step in cost.curve]
    corrected = played(body)
    ops.compare()
    gaps = gaps_mm(smoothed(body, iterations), corrected)[:, moved(body)]
    assert report.worst_mm == pytest.approx(gaps.max(), abs=0.02)


def test_a_number_overrides_the_engines_choice_in_the_panel_and_as_an_argument(monkeypatch):
    character()
    values, start, passed = settings().correctives, bonewright.start_find_joints, []

    def watched(model, **options):
        passed.append((options["smoothing"], options["max_keys"]))
        return start(model, **options)

    def chosen(**options):
        ops.find_joints(mixed_poses=0, every=10, **options)
        return passed[-1]

    monkeypatch.setattr(bonewright, "start_find_joints", watched)
    assert chosen() == (20, 0)
    assert chosen(auto_smoothing=True) == ("auto", 0)
    assert chosen(engine="UNREAL") == ("auto", "auto")
    assert chosen(engine="UNREAL", smoothing=20) == (20, "auto")
    assert chosen(engine="UNREAL", auto_max_keys=False) == ("auto", 0)
    values.engine = "GODOT"
    assert chosen() == ("auto", "auto")
    assert chosen(max_keys=0) == ("auto", 0)
    assert chosen(engine="CUSTOM") == (20, 0)
    values.smoothing, values.engine = 7, "UNITY"
    assert chosen() == (7, "auto")
    values.auto_smoothing = True
    assert chosen() == ("auto", "auto")
    refused(ops.find_joints, "smoothing cannot go with auto_smoothing", smoothing=3, auto_smoothing=True)


def test_a_smoothing_that_does_not_suit_the_mesh_gets_a_note():
    character()
    assert "Try automatic smoothing (Smoothing: Auto)" in build(smoothing=400, every=5).notes


def test_weights_over_the_engines_limit_are_named_and_left_alone():
    _, body = character()
    before = weights(body)
    assert "Engine Budget" not in build(engine="UNITY").notes
    notes = build(engine="UNITY", influences=2).notes
    assert f"{sum(len(vertex) > 2 for vertex in before)} vertices" in notes
    assert "Blender still plays" in notes
    assert "Engine Budget" in notes
    assert weights(body) == before


def test_preserve_volume_is_refused_for_an_engine():
    _, body = character()
    body.modifiers["Armature"].use_deform_preserve_volume = True
    refused(ops.build_correctives, 'Unity does not play Preserve Volume, which is on for "Body"', engine="UNITY")


def test_engine_budget_chooses_its_smoothing_too():
    _, body = character()
    select(body)
    ops.budget(influences=2, deformer="DELTA_MUSH", auto_smoothing=True)
    report = settings().budget.report
    assert report.smoothing not in (0, 20)
    assert_reported(report, gaps_mm(smoothed(body, report.smoothing), played(bpy.data.objects["Body_Budget2"])))
    refused(ops.budget, "Smoothing", auto_smoothing=True)


def test_no_key_moves_what_is_kept_out_and_measure_keeps_to_that(tmp_path):
    rig, body = character()
    collar = skin(tube("Collar", (0, 0, 1), (0, 0, 1.4), (0.15, 0.15), rings=10), rig)
    armour = np.array([0.5 < vertex.co.z < 0.7 for vertex in body.data.vertices])
    body.vertex_groups.new(name="Armour").add(np.flatnonzero(armour).tolist(), 0.6, "REPLACE")
    build()
    assert moved(body)[armour].all()
    assert moved(collar).any()
    report = build(skip_group="Armour", skip_meshes="Collar")
    assert not moved(body)[armour].any()
    assert moved(body)[~armour].mean() > 0.8
    assert collar.data.shape_keys is None
    assert report.typical_mm < 0.3 * report.baseline_typical_mm
    built = saved_page("CORRECTIVES", tmp_path / "page.html")
    assert built["worst_mm"] == pytest.approx(report.worst_mm, abs=0.01)  # the reference leaves them alone too

    body.name = "Torso"  # it now comes after the collar
    body.vertex_groups.remove(body.vertex_groups["Armour"])
    reopen(tmp_path)
    ops.measure_correctives()
    assert saved_page("CORRECTIVES", tmp_path / "page.html")["rms_mm"] == pytest.approx(built["rms_mm"], abs=1e-3)


def test_what_cannot_be_kept_out_is_refused():
    _, body = character()
    body.vertex_groups.new(name="Faint").add([0, 1], 0.2, "REPLACE")
    assert part("ui.corrective_options")._groups_of_skins(None, None, "") == {"Faint"}  # what the field suggests
    refused(ops.build_correctives, 'No mesh of "Rig" has the vertex group "Face"', skip_group="Face")
    refused(ops.build_correctives, 'No vertex has a weight of 0.5 or more in "Faint"', skip_group="Faint")
    refused(ops.build_correctives, 'has no mesh "Helmet"', skip_meshes="Helmet")
    refused(ops.build_correctives, "is kept out", skip_meshes="Body")
