"""Correctives that a game can afford: the smoothing and the number of shape keys are chosen, and their cost is told."""

import json

import numpy as np
import pytest

import bonewright
import deformers
import meshes
from bonewright import Channel, Clip, InputError
from characters import column
from limbs import LENGTH, QUADS, REST, arm, axis_angle, flex, frames_of, gaps_mm
from support import needs_shared, note_codes, run
from test_correct_files import CHARACTERS, correct_file, figures, gaps_against_delta_mush


def tube(rings, sides, radius=0.05):
    """The arm, with another density or thickness."""
    u, v, triangles = meshes.grid(rings, sides, closed=True)
    upper = np.clip(np.round(u / LENGTH), 1, 4).astype(int)
    share = np.clip((u - upper * LENGTH) / 0.1 + 0.5, 0, 1)
    positions = np.c_[radius * np.cos(2 * np.pi * v), u, radius * np.sin(2 * np.pi * v)]
    skin = {"skin_joints": np.c_[upper - 1, upper], "skin_weights": np.c_[1 - share, share]}
    return arm(faces=triangles, positions=positions, normals=None, **skin)


def chosen_smoothing(character, **options):
    return bonewright.correct(character, smoothing="auto", max_keys=1, mixed_poses=0, **options).report.smoothing


def test_the_chosen_smoothing_grows_with_the_square_of_the_density():
    coarse = chosen_smoothing(tube(101, 32))
    assert 3.3 < chosen_smoothing(tube(201, 64)) / coarse < 4.7
    assert chosen_smoothing(tube(101, 16, radius=0.025)) < 0.4 * coarse  # as dense, and half as thick


def test_the_chosen_smoothing_is_the_one_that_is_matched():
    corrected = bonewright.correct(character := tube(81, 24), smoothing="auto")
    smoothing = corrected.report.smoothing
    assert 1 < smoothing < 20
    assert np.array_equal(
        frames_of(corrected.model), frames_of(bonewright.correct(character, smoothing=smoothing).model)
    )


def test_engine_budget_chooses_the_same_smoothing():
    character = tube(81, 24)
    assert bonewright.budget(character, deformer="delta_mush", smoothing="auto").report.smoothing == chosen_smoothing(
        character
    )


@pytest.mark.parametrize(("factor", "noted"), [(0.2, True), (0.5, False), (2, False), (5, True)])
def test_a_smoothing_far_from_the_chosen_one_gets_a_note(factor, noted):
    suitable = chosen_smoothing(character := tube(101, 32))
    given = max(1, round(factor * suitable))
    report = bonewright.correct(character, smoothing=given, max_keys=1, mixed_poses=0).report
    notes = [note for note in report.note_details if note.code == "smoothing_does_not_suit"]
    assert report.smoothing == given
    assert [note.value("suitable") for note in notes] == [suitable] * noted


@needs_shared
@pytest.mark.parametrize(("name", "least", "most"), [("arnaud", 2, 6), ("makehuman", 10, 40)])
def test_real_characters_get_the_smoothing_that_looks_right(tmp_path, name, least, most):
    report = tmp_path / "joints.json"
    run("correct", CHARACTERS / f"{name}.glb", "--list-joints", "--smoothing", "auto", "--fps", 1, "--report", report)
    assert least <= json.loads(report.read_text())["smoothing"] <= most


def test_shape_keys_that_gain_little_are_left_out():
    every, paying = (bonewright.correct(arm(), sample_every=15, max_keys=keys).report for keys in (1000, "auto"))
    assert 4 < paying.keys < 0.8 * every.keys
    assert paying.gaps.rms_mm < every.gaps.rms_mm + 0.05 * every.baseline.rms_mm


def test_an_engine_chooses_what_is_not_given():
    def choices(**options):
        report = bonewright.correct(arm(), **options).report
        return report.smoothing, report.keys

    assert choices() == choices(smoothing=20, max_keys=1000)
    assert choices(engine="unity") == choices(smoothing="auto", max_keys="auto") != choices()
    assert choices(engine="unity", smoothing=20) == choices(smoothing=20, max_keys="auto")
    assert choices(engine="unity", max_keys=3) == choices(smoothing="auto", max_keys=3)


def test_the_shape_keys_make_up_for_the_weights_that_an_engine_drops():
    character = column()
    corrected = bonewright.correct(character, engine="unreal", influences=2, smoothing=5)
    mesh = corrected.model.meshes[0]
    assert np.count_nonzero(mesh.skin_weights, axis=1).max() == 2
    assert 255 * mesh.skin_weights == pytest.approx(np.round(255 * mesh.skin_weights), abs=1e-3)
    assert "skin_over_engine_limit" in note_codes(corrected.report)
    assert min(np.linalg.norm(shape.offsets, axis=1).max() for shape in mesh.shapes) > 0.15e-3

    full = character.meshes[0]
    target = deformers.delta_mush(
        full.positions.astype(float), np.reshape(full.faces, (-1, 3)), frames_of(character), 5
    )
    gaps = gaps_mm(frames_of(corrected.model), target)
    assert gaps.max(axis=1) == pytest.approx(corrected.report.gaps.frame_worst_mm[:31], abs=0.01)
    assert corrected.report.gaps.rms_mm < 0.3 * corrected.report.baseline.rms_mm


def test_for_godot_the_shapes_normals_are_directions():
    mesh = bonewright.correct(arm(), engine="godot").model.meshes[0]
    for shape in mesh.shapes:
        assert np.linalg.norm(mesh.normals[shape.vertices] + shape.normal_offsets, axis=1) == pytest.approx(1, abs=1e-5)


def test_for_a_game_amounts_have_a_keyframe_on_each_frame_unless_the_bones_have_more():
    def times(clip, **options):
        channels = bonewright.correct(arm([clip]), **options).model.clips[0].channels
        return next(channel.times for channel in channels if channel.property == "amounts")

    assert times(flex(), engine="unity") == pytest.approx(np.arange(31) / 30)
    assert times(flex(), engine="unity", fps=12) == pytest.approx(np.arange(25) / 24)
    assert len(times(flex())) == len({*range(0, 121, 4), *range(0, 121, 5)})
    ends_between = Clip("Short", [Channel(1, "rotation", [0, 0.11], axis_angle([1, 0, 0], np.array([0, 90])))])
    assert times(ends_between, engine="unity") == pytest.approx([0, 1 / 30, 2 / 30, 3 / 30, 0.11])


@pytest.mark.parametrize(
    ("engine", "each", "sparse"), [("unity", 40, True), ("unreal", 28, True), ("godot", 20, False)]
)
def test_the_memory_is_counted_as_the_engine_holds_shapes(engine, each, sparse):
    corrected = bonewright.correct(arm(), engine=engine)
    counts = [len(shape.vertices) if sparse else len(REST) for shape in corrected.model.meshes[0].shapes]
    assert corrected.report.key_cost.memory_bytes == each * sum(counts)


def test_the_curve_foretells_what_another_number_of_shape_keys_gives():
    report = bonewright.correct(arm()).report
    first, *estimates, last = report.key_cost.curve
    assert (first.keys, first.rms_mm, first.measured) == (0, report.baseline.rms_mm, True)
    assert (last.keys, last.rms_mm, last.measured) == (report.keys, report.gaps.rms_mm, True)
    assert len(estimates) >= 4
    for step in estimates:
        assert not step.measured
        assert step.rms_mm == pytest.approx(bonewright.correct(arm(), max_keys=step.keys).report.gaps.rms_mm, rel=0.35)


def test_the_correction_fades_out_towards_skipped_vertices():
    character, upper_arm = arm(faces=QUADS), np.flatnonzero(REST[:, 1] < LENGTH + 1e-3)
    whole, partly = (
        gaps_mm(frames_of(bonewright.correct(character, skip_vertices=skipped).model), frames_of(character))
        for skipped in ([], upper_arm)
    )
    kept = [mm[-1].reshape(41, -1).sum(axis=1)[8:14] for mm in (partly, whole)]  # ring by ring from the elbow
    fractions = kept[0] / kept[1]
    assert fractions[0] == 0
    assert 0 < fractions[1] < 0.4 < fractions[2] < 0.7 < fractions[3]
    assert fractions[5] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({"engine": "godot", "influences": 9}, ["engine", "influences"]),
        ({"target_kind": "clips"}, ["target_kind"]),
        ({"max_keys": "most"}, ["max_keys", "auto"]),
        ({"skip_vertices": [len(REST)]}, [str(len(REST))]),
    ],
)
def test_options_that_cannot_be_met_are_named(options, names):
    with pytest.raises(InputError) as refused:
        bonewright.correct(arm(), **options)
    assert all(name in str(refused.value) for name in names)


@pytest.mark.full
@needs_shared
@pytest.mark.parametrize("name", ["mannequin", "horse", "arnaud"])
def test_for_unity_real_characters_get_few_keys_and_small_files(tmp_path, name):
    source, output = CHARACTERS / f"{name}.glb", tmp_path / "out.glb"
    report = correct_file(source, output, "--engine", "unity")
    added = output.stat().st_size - source.stat().st_size
    assert report["keys"] <= 128
    assert added <= 3e6
    assert report["bytes"]["file"] == pytest.approx(added, rel=0.15)
    before, after = (
        figures(gaps_against_delta_mush(source, file, smoothing=report["smoothing"])) for file in (source, output)
    )
    assert after[1] <= 0.2 * before[1]
    assert report["frames_worse"] == 0
