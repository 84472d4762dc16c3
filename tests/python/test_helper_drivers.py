"""Helper bones' drivers, in clips that the fit never saw."""

import json
from dataclasses import replace

import numpy as np
import pytest

import bonewright
from bonewright import Channel, Clip, DriverTable, InputError, Model
from characters import budget_file, column, swaying, to_gltf
from limbs import NAMES, REST, arm, flex, frames_of, gaps_mm, mushed
from support import SHARED, judge, measure_file, needs_shared, run
from test_budget_targets import in_two_pieces, posed_at_rest, preserved, rms_mm, scaled, shaped, without_wrist

UNSEEN = flex("Other", elbow=-50, wrist=-70, finger=20)
OWN = len(NAMES)


def driven(helped, character, clips=(UNSEEN,)):
    return bonewright.drive(helped, helped.drivers, Model(character.nodes, character.meshes, list(clips)))


def tumbling(seed, scales=(1, 1)):
    """A new pose on every frame, with each joint turned any way at all."""
    random, times = np.random.default_rng(seed), np.arange(31) / 30
    turns = random.normal(size=(OWN, 31, 4))
    turns /= np.linalg.norm(turns, axis=2, keepdims=True)
    sizes = random.uniform(*scales, (OWN, 31, 3))
    values = {"rotation": turns, "scale": sizes}
    return Clip("Tumble", [Channel(node, kind, times, values[kind][node]) for node in range(OWN) for kind in values])


@pytest.mark.parametrize(("deformer", "truth"), [("delta_mush", mushed), ("dual_quaternion", preserved)])
def test_driven_helper_bones_are_nearly_as_close_as_solved_ones(deformer, truth):
    both = arm([flex(), UNSEEN])
    solved = bonewright.budget(both, deformer=deformer, clips=["Flex"], helper_bones=4).model
    helped = bonewright.budget(arm(), deformer=deformer, helper_bones=4).model
    wanted = truth(both, 1)
    gap = rms_mm(frames_of(driven(helped, both)), wanted)
    assert gap < 1.5 * rms_mm(frames_of(solved, "Other"), wanted)
    assert gap < 0.7 * rms_mm(frames_of(Model(helped.nodes, helped.meshes, [UNSEEN])), wanted)


@pytest.mark.parametrize("make", [arm, posed_at_rest, scaled, shaped, in_two_pieces])
def test_a_driver_takes_over_a_removed_bones_twist(make):
    character = make()
    helped = without_wrist(character).model
    wanted = frames_of(Model(character.nodes, character.meshes, [UNSEEN]))
    undriven = frames_of(Model(helped.nodes, helped.meshes, [UNSEEN]))
    assert rms_mm(frames_of(driven(helped, character)), wanted) < rms_mm(undriven, wanted) / 10


def test_a_character_as_it_was_bound_keeps_its_shape():
    helped = bonewright.budget(arm(), deformer="delta_mush", helper_bones=4).model
    assert gaps_mm(driven(helped, arm(), [Clip("Still", [])]).play(0), REST).max() < 0.2


def test_the_report_gives_the_gaps_of_driven_helper_bones():
    solved = bonewright.budget(arm(), deformer="delta_mush", helper_bones=4)
    gap = rms_mm(frames_of(driven(solved.model, arm(), [flex("Again")])), mushed(arm()))
    assert solved.report.driven.rms_mm == pytest.approx(gap, abs=0.002)
    assert json.loads(solved.report.json)["driven"]["rms_mm"] == pytest.approx(gap, abs=0.002)
    assert gap > solved.report.gaps.rms_mm + 0.002
    assert bonewright.budget(arm(), deformer="delta_mush").report.driven is None


def test_drivers_follow_a_hosts_target():
    frames = preserved(arm())
    solved = bonewright.budget(arm(), target=bonewright.Problem(frames, name="Flex"), helper_bones=3)
    gap = rms_mm(frames_of(driven(solved.model, arm(), [flex("Again")])), frames)
    assert gap < 1.2 * solved.report.gaps.rms_mm


@pytest.mark.parametrize("scales", [(1, 1), (0, 0), (-3, 3), (1e-3, 100)])
def test_a_helper_bone_stays_near_its_parent_in_any_pose(scales):
    helped = bonewright.budget(arm(), deformer="delta_mush", helper_bones=4).model
    keyed = [c for c in driven(helped, arm(), [tumbling(1, scales)]).clips[0].channels if c.target >= OWN]
    assert len(keyed) == 8
    for channel in keyed:
        if channel.property == "rotation":
            assert np.linalg.norm(channel.values, axis=-1) == pytest.approx(1, abs=1e-5)
        else:
            assert np.linalg.norm(channel.values - helped.nodes[channel.target].translation, axis=-1).max() < 0.3


def test_a_fitted_clip_may_scale_the_bones_to_nothing():
    vanishing = Channel(1, "scale", [0, 0.9, 1], [[1, 1, 1], [1, 1, 1], [0, 0, 0]])
    helped = without_wrist(arm([Clip("Flex", [*flex().channels, vanishing])])).model
    assert rms_mm(frames_of(driven(helped, arm())), frames_of(arm([UNSEEN]))) < 1


def test_the_table_is_the_same_at_any_thread_count_and_grows_with_each_budget():
    one, three = (bonewright.budget(arm(), deformer="delta_mush", helper_bones=3, threads=n).model for n in (1, 3))
    assert one.drivers.json == three.drivers.json == DriverTable.from_json(one.drivers.json).json
    again = bonewright.budget(one, deformer="dual_quaternion", helper_bones=1).model
    helpers = json.loads(again.drivers.json)["helpers"]
    assert helpers[:3] == json.loads(one.drivers.json)["helpers"]
    assert [helper["outputs"][0]["bone"] for helper in helpers] == [node.name for node in again.nodes[OWN:]]
    assert {c.target for c in driven(again, arm()).clips[0].channels} >= set(range(OWN, OWN + 4))


def by_the_manual(helper, world):
    """The arithmetic of docs/driver-table.md. Gives the translation and the rotation."""
    fit = helper["regression"]
    parent, *others = (world[bone["node"]] for bone in helper["inputs"])
    x = np.ravel([(np.linalg.inv(parent) @ matrix)[:3].T for matrix in others])
    z = np.reshape(fit["encoder"], (-1, fit["component_count"])).T @ np.r_[x, 1]
    z *= min(1, fit["radius"] / np.linalg.norm(z))
    centres = np.reshape(fit["centres"], (-1, fit["centre_count"])).T
    features = np.r_[1, z, np.exp(-np.sum((z - centres) ** 2, axis=1))]
    outputs = np.reshape(fit["weights"], (-1, fit["output_component_count"])).T @ features
    return helper["pivot"] + outputs[:3], outputs[3:] / np.linalg.norm(outputs[3:])


def test_the_manuals_arithmetic_gives_the_keyframes():
    helped = bonewright.budget(arm(), deformer="dual_quaternion", helper_bones=3).model
    keyed = driven(helped, arm(), [tumbling(2, (0.5, 2))])
    for helper in json.loads(helped.drivers.json)["helpers"]:
        moves, turns = (c for c in keyed.clips[0].channels if c.target == helper["outputs"][0]["node"])
        for time, move, turn in zip(moves.times, moves.values, turns.values, strict=True):
            translation, rotation = by_the_manual(helper, keyed.pose(0, float(time)))
            assert move == pytest.approx(translation, abs=1e-5)
            assert turn * np.sign(turn @ rotation) == pytest.approx(rotation, abs=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda helper: helper.update(version=2), "has version 2, and this Bonewright reads 1; update it"),
        (lambda helper: helper.update(outputs=[]), "must have one output"),
        (lambda helper: helper["inputs"].reverse(), "parent as its first input"),
        (lambda helper: helper["inputs"].pop(), r"must have \d+ inputs"),
        (lambda helper: helper["pivot"].pop(), 'has 2 numbers in "pivot"'),
        (lambda helper: helper["regression"]["weights"].pop(), 'numbers in "weights"'),
        (lambda helper: helper.pop("regression"), '"regression" of helper 0'),
    ],
)
def test_a_broken_helper_in_a_table_is_named(change, message):
    table = json.loads(without_wrist(arm()).model.drivers.json)
    change(table["helpers"][0])
    with pytest.raises(InputError, match=message):
        DriverTable.from_json(json.dumps(table))


def test_animations_that_lack_a_bone_that_is_read_are_refused():
    helped = without_wrist(arm()).model
    nodes = [replace(node, name="Hand") if node.name == "Wrist" else node for node in arm().nodes]
    with pytest.raises(InputError, match='no bone "Wrist"'):
        bonewright.drive(helped, helped.drivers, Model(nodes, [], [UNSEEN]))


def test_the_program_keys_helper_bones_in_a_later_clip(tmp_path):
    source = to_gltf(column([swaying("Sway", 1)])).save(tmp_path / "rig.glb")
    later = to_gltf(column([swaying("Later", 3)])).save(tmp_path / "later.glb")
    helped, keyed = tmp_path / "helped.glb", tmp_path / "keyed.glb"
    summary = run("budget", source, "-o", helped, "--remove-bones", "twist", "--helper-bones", 2).stdout
    assert "Moved by their drivers: worst gap" in summary
    run("drive", helped, later, "-o", keyed)
    solved = budget_file(source, tmp_path / "solved.glb", "--remove-bones", "twist", "--helper-bones", 2)
    assert measure_file(later, keyed)["rms_mm"] < solved["baseline"]["rms_mm"] / 4


@pytest.mark.full
@needs_shared
def test_drivers_make_up_for_a_real_characters_twist_bones(tmp_path):
    source, helped, keyed = SHARED / "data/characters/makehuman_moving.glb", tmp_path / "a.glb", tmp_path / "b.glb"
    removed = "--remove-bones", "upperarm02,lowerarm02,upperleg02"
    budget_file(source, helped, *removed, "--helper-bones", 6, "--clips", "MovesA")
    run("drive", helped, source, "--clips", "MovesB", "-o", keyed)
    solved, ours = (judge().score_character(source, result, ["MovesB"]) for result in (helped, keyed))
    assert ours["rms_mm"] != solved["rms_mm"]
    for figure in ("worst_mm", "typical_mm", "rms_mm"):
        assert ours[figure] < 1.1 * solved[figure]
