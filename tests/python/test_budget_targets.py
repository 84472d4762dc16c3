"""Engine Budget's deformers and helper bones."""

from dataclasses import replace

import numpy as np
import pytest

import bonewright
import deformers
from bonewright import Channel, Clip, InputError, Model, Shape
from characters import assert_only_added_to, budget_file, column, to_gltf
from gltf_files import Gltf
from limbs import JOINTS, NAMES, REST, WEIGHTS, arm, axis_angle, flex, frames_of, gaps_mm, mushed, piece
from support import SHARED, judge, measure_file, needs_shared, run

CLIPS = [flex(), flex("Other", elbow=-50, wrist=-70, finger=20)]


def rms_mm(a, b):
    return np.sqrt(np.mean(gaps_mm(a, b) ** 2))


def preserved(character, clip=0):
    mesh = character.meshes[0]
    poses = (character.pose(clip, frame / 30) @ mesh.inverse_binds for frame in range(31))
    return np.array([deformers.dual_quaternion_skin(REST, JOINTS, WEIGHTS, pose) for pose in poses])


def without_wrist(character, **options):
    """Its twist is lost, unless a helper bone takes it over."""
    return bonewright.budget(character, **{"remove_bones": ["Wrist"], "helper_bones": 1} | options)


@pytest.mark.parametrize(("deformer", "truth"), [("delta_mush", mushed), ("dual_quaternion", preserved)])
def test_a_deformer_is_the_target_and_helper_bones_come_closer_still(deformer, truth):
    character = arm(CLIPS)
    plain = bonewright.budget(character, deformer=deformer, clips=["Flex"])
    helped = bonewright.budget(character, deformer=deformer, clips=["Flex"], helper_bones=4)
    fitted, unseen = (
        [rms_mm(frames_of(model, clip), truth(character, clip)) for model in (character, plain.model, helped.model)]
        for clip in (0, 1)
    )
    reported = plain.report.baseline.rms_mm, plain.report.gaps.rms_mm, helped.report.gaps.rms_mm
    assert reported == pytest.approx(fitted, abs=0.005)
    assert fitted[1] < 0.99 * fitted[0]  # weights alone can do little for a twist
    assert fitted[2] < 0.6 * fitted[1]
    assert unseen[2] < 0.7 * unseen[0]
    assert gaps_mm(helped.model.play(None), REST).max() < 0.001


def test_delta_mush_has_its_smoothing():
    character = arm()
    few, by_length = (
        bonewright.budget(character, deformer="delta_mush", smoothing=3, smoothing_type=kind).report.baseline.rms_mm
        for kind in ("simple", "length_weight")
    )
    assert few == pytest.approx(rms_mm(frames_of(character), mushed(character, iterations=3)), abs=0.005)
    target = bonewright.delta_mush(character, frames_of(character), smoothing=3, smoothing_type="length_weight")
    assert by_length == pytest.approx(rms_mm(frames_of(character), target), abs=0.005)
    assert by_length != pytest.approx(few, abs=0.01)


def test_a_helper_bone_takes_over_from_a_removed_bone_in_every_clip():
    character = arm([*CLIPS, Clip("Still", [])])
    plain, helped = (without_wrist(character, clips=["Flex"], helper_bones=n, influences=2).model for n in (0, 1))
    assert [(node.name, NAMES[node.parent]) for node in helped.nodes[len(NAMES) :]] == [("Helper_001", "Elbow")]
    assert helped.meshes[0].skin_weights.shape[1] == 2
    for clip in ("Flex", "Other"):
        before, after = (rms_mm(frames_of(model, clip), frames_of(character, clip)) for model in (plain, helped))
        assert after < before / 10
    for old, new in zip(character.clips, helped.clips, strict=True):
        added = new.channels[len(old.channels) :]
        assert [(c.target, c.property) for c in added] == [(len(NAMES), "translation"), (len(NAMES), "rotation")]
        assert added[0].times[-1] == (1 if old.channels else 0)
    assert gaps_mm(frames_of(helped, "Still"), REST).max() < 0.001


def test_helper_bones_that_would_close_no_gap_are_not_added():
    solved = bonewright.budget(arm(), helper_bones=2)
    assert len(solved.model.nodes) == len(NAMES)
    assert "No helper bone was added" in solved.report.notes[0]
    assert "of the 40 helper bones" in without_wrist(arm(), helper_bones=40, engine="rigid").report.notes[0]


def test_many_helper_bones_come_closer_than_a_few():
    few, many = (bonewright.budget(arm(), deformer="delta_mush", helper_bones=count) for count in (4, 200))
    assert len(many.model.nodes) > len(few.model.nodes) + 10
    assert many.report.gaps.rms_mm < 0.5 * few.report.gaps.rms_mm


def test_helper_bones_are_the_same_at_any_thread_count_and_take_free_names():
    one, three = (without_wrist(arm(), threads=threads).model for threads in (1, 3))
    assert np.array_equal(frames_of(one), frames_of(three))
    again = bonewright.budget(one, deformer="dual_quaternion", helper_bones=1).model
    assert [node.name for node in again.nodes[len(NAMES) :]] == ["Helper_001", "Helper_002"]


def posed_at_rest():
    nodes = list(arm().nodes)
    nodes[2] = replace(nodes[2], rotation=tuple(axis_angle([0, 1, 0], np.array(50.0))))
    return Model(nodes, arm().meshes, [flex()])


def scaled():
    return Model([replace(arm().nodes[0], scale=(-0.01, 0.01, 0.01)), *arm().nodes[1:]], arm().meshes, [flex()])


def shaped():
    swelling = Channel(0, "amounts", [0, 1], [[0], [1]])
    return arm([Clip("Flex", [*flex().channels, swelling])], shapes=[Shape("Thick", REST * [1, 0, 1])])


def stepped():
    """Its keys are between the frames, and it jumps there."""
    return arm([Clip("Flex", [replace(channel, interpolation="step") for channel in flex().channels])])


def in_two_pieces():
    mesh = arm().meshes[0]
    low = REST[mesh.faces].mean(axis=1)[:, 1] < 0.5
    return Model(arm().nodes, [piece(mesh, mesh.faces[half])[0] for half in (low, ~low)], [flex()])


@pytest.mark.parametrize("make", [posed_at_rest, scaled, shaped, stepped, in_two_pieces])
def test_helper_bones_follow_awkward_characters(make):
    character = make()
    solved = without_wrist(character)
    assert solved.report.gaps.rms_mm < solved.report.baseline.rms_mm / 10
    played = frames_of(solved.model)
    assert rms_mm(played, frames_of(character)) == pytest.approx(solved.report.gaps.rms_mm, abs=0.001)
    assert rms_mm(solved.model.play(None), character.play(None)) < solved.report.baseline.rms_mm / 10
    _, first, copy = np.unique(character.play(None), axis=0, return_index=True, return_inverse=True)
    assert np.array_equal(played[:, first[copy.ravel()]], played)  # no seam opens


def test_helper_bones_jump_when_the_others_do():
    helped, moments = without_wrist(stepped()).model, np.linspace(0.9, 1, 41)
    assert max(gaps_mm(helped.play(0, time), stepped().play(0, time)).max() for time in moments) < 1


def test_helper_bones_follow_a_hosts_target_without_lengthening_its_clip():
    character = arm(CLIPS)
    frames = preserved(character)
    target = bonewright.Problem(np.concatenate([frames, frames[-1:], frames[-1:]]), name="Flex")
    solved = bonewright.budget(character, target=target, helper_bones=3)
    assert solved.report.gaps.rms_mm < 0.6 * solved.report.baseline.rms_mm
    assert [clip.channels[-1].times[-1] for clip in solved.model.clips] == [1, 1]
    assert rms_mm(frames_of(solved.model, "Other"), frames_of(character, "Other")) < solved.report.baseline.rms_mm


def test_the_unit_scales_the_report():
    metres, centimetres = (without_wrist(arm(), metres_per_unit=unit, helper_bones=0).report for unit in (1, 0.01))
    assert centimetres.baseline.worst_mm == pytest.approx(metres.baseline.worst_mm / 100)
    assert centimetres.gaps.vertex_worst_mm == pytest.approx(metres.gaps.vertex_worst_mm / 100)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"deformer": "delta_mush", "target": True}, "a target cannot go with a deformer"),
        ({"deformer": "dual_quaternion", "smoothing": 5}, "smoothing needs Delta Mush as the deformer"),
        ({"helper_bones": 257}, r"helper bones \(helper_bones\) is 257"),
        ({"deformer": "delta_mush", "max_memory": 1 << 20}, "fit on fewer clips"),
    ],
)
def test_bad_options_are_named(options, message):
    if "target" in options:
        options = options | {"target": bonewright.Problem(frames_of(arm()))}
    with pytest.raises(bonewright.Error, match=message):
        bonewright.budget(arm(), **options)


def test_helper_bones_need_a_clip():
    with pytest.raises(InputError, match="no clip to key them in"):
        without_wrist(arm([]))


def test_helper_bones_go_last_in_the_file_and_all_else_stays(tmp_path):
    source, result = to_gltf(column()).save(tmp_path / "rig.glb"), tmp_path / "out.glb"
    report = budget_file(source, result, "--remove-bones", "twist", "--helper-bones", 2, "--clips", "Sway")
    assert (report["target"], report["helper_bones"]) == ("skin", ["Helper_001", "Helper_002"])
    before, after = Gltf.load(source).json, Gltf.load(result).json
    assert [node["name"] for node in after["nodes"][len(before["nodes"]) :]] == report["helper_bones"]
    assert after["skins"][0]["joints"][-2:] == [len(before["nodes"]), len(before["nodes"]) + 1]
    for old, new in zip(before["animations"], after["animations"], strict=True):
        assert len(new["channels"]) == len(old["channels"]) + 4
    del before["skins"][0]["inverseBindMatrices"]
    for name in ("JOINTS_0", "WEIGHTS_0"):
        del before["meshes"][0]["primitives"][0]["attributes"][name]
    assert_only_added_to(before, after)
    assert measure_file(source, result, "--clips", "Sway")["rms_mm"] == pytest.approx(report["rms_mm"], abs=0.001)
    assert measure_file(source, result, "--clips", "Other")["rms_mm"] < report["baseline"]["rms_mm"] / 4


def test_a_mesh_that_two_skins_show_gets_weights_for_each(tmp_path):
    gltf = to_gltf(column())
    gltf.add("skins", **gltf.json["skins"][0] | {"joints": gltf.json["skins"][0]["joints"][::-1]})
    gltf.json["scenes"][0]["nodes"].append(gltf.add("nodes", name="Twin", mesh=0, skin=1))
    source, result = gltf.save(tmp_path / "rig.glb"), tmp_path / "out.glb"
    report = budget_file(source, result, "--influences", 2, "--helper-bones", 2)
    assert measure_file(source, result)["rms_mm"] == pytest.approx(report["rms_mm"], abs=0.001)


def test_the_program_takes_a_deformer_and_refuses_smoothing_without_delta_mush(tmp_path):
    source = to_gltf(column()).save(tmp_path / "rig.glb")
    flags = "--deformer", "delta-mush", "--smoothing", 5, "--smoothing-type", "length-weight"
    report = budget_file(source, tmp_path / "out.glb", *flags)
    expected = bonewright.budget(column(), deformer="delta_mush", smoothing=5, smoothing_type="length_weight").report
    assert (report["target"], report["rms_mm"]) == ("delta mush", pytest.approx(expected.gaps.rms_mm, abs=0.001))
    for others in ([], ["--deformer", "dual-quaternion"]):
        message = run("budget", source, "-o", tmp_path / "no.glb", "--smoothing", 5, *others, status=2).stderr
        assert "--smoothing needs Delta Mush as the deformer (--deformer)" in message
    for default in (["--smoothing", 20], ["--smoothing-type", "simple"]):
        assert "needs Delta Mush" in run("budget", source, "-o", tmp_path / "no.glb", *default, status=2).stderr


@pytest.mark.full
@needs_shared
def test_six_helper_bones_make_up_for_a_real_characters_twist_bones(tmp_path):
    source, result = SHARED / "data/characters/makehuman_moving.glb", tmp_path / "out.glb"
    removed = "--remove-bones", "upperarm02,lowerarm02,upperleg02"
    report = budget_file(source, result, *removed, "--helper-bones", 6, "--clips", "MovesA")
    unseen = judge().score_character(source, result, ["MovesB"])
    assert unseen["most_influences"] == 4
    for gaps in (report, unseen):
        assert gaps["worst_mm"] < report["baseline"]["worst_mm"] / 4
        assert gaps["typical_mm"] < report["baseline"]["typical_mm"] / 10
