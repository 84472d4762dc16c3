"""Engine Budget."""

from dataclasses import replace

import numpy as np
import pytest

import bonewright
import characters
import limbs
from bonewright import Channel, Clip, Model, Shape
from characters import JOINTS, NAMES, REST, TIMES, WEIGHTS, assert_only_added_to, budget_file, column, to_gltf
from gltf_files import Gltf
from support import SHARED, judge, needs_shared, run

CHARACTERS = SHARED / "data/characters"


def frames_of(model, clip="Sway"):
    return np.array([model.play(clip, frame / 30) for frame in range(31)])


def with_skin(model, joints, weights):
    return Model(model.nodes, [replace(model.meshes[0], skin_joints=joints, skin_weights=weights)], model.clips)


def test_every_vertex_does_as_well_as_limit_total_and_most_do_better():
    rig = column()
    solved = bonewright.budget(rig, influences=2, clips=["Sway"])
    ours, theirs = (
        np.linalg.norm(frames_of(m) - frames_of(rig), axis=2)
        for m in (solved.model, with_skin(rig, JOINTS[:, :2], WEIGHTS[:, :2]))
    )
    assert (ours.max(axis=0) <= theirs.max(axis=0) + 1e-6).all()
    assert (ours.mean(axis=0) <= theirs.mean(axis=0) + 1e-6).all()
    assert (ours.mean(axis=0) < theirs.mean(axis=0) - 1e-6).mean() > 0.5
    assert (solved.report.gaps.worst_mm, solved.report.baseline.worst_mm) == pytest.approx(
        (1000 * ours.max(), 1000 * theirs.max()), abs=0.001
    )

    mesh = solved.model.meshes[0]
    assert mesh.skin_weights.shape[1] == 2
    assert mesh.skin_weights.sum(axis=1) == pytest.approx(1)
    assert (
        np.abs(mesh.skin_joints[:, :, None].astype(int) - JOINTS[:, None]).min(axis=2)[mesh.skin_weights > 0] <= 1
    ).all()


def test_copies_at_a_seam_get_the_same_weights_whatever_their_slots_order():
    mesh = column().meshes[0]
    copy = replace(mesh, skin_joints=JOINTS[:, ::-1], skin_weights=WEIGHTS[:, ::-1])
    first, second = bonewright.budget(Model(column().nodes, [mesh, copy], column().clips), influences=2).model.meshes
    assert np.array_equal(first.skin_weights, second.skin_weights)
    assert np.array_equal(first.skin_joints, second.skin_joints)


def test_morph_targets_are_part_of_the_fit():
    clip = Clip("Sway", [*characters.swaying("", 1).channels, Channel(0, "amounts", TIMES, np.ones((25, 1)))])
    shifted = column([clip], [Shape("Aside", np.tile([0, 0.4, 0], (len(REST), 1)))])
    blind = bonewright.budget(column(), influences=2, clips=["Sway"]).model.meshes[0]
    blind_gap = 1000 * np.sqrt(
        np.mean(
            np.sum(
                (frames_of(with_skin(shifted, blind.skin_joints, blind.skin_weights)) - frames_of(shifted)) ** 2, axis=2
            )
        )
    )
    assert bonewright.budget(shifted, influences=2).report.gaps.rms_mm < 0.9 * blind_gap


def test_a_host_can_give_a_target_of_its_own():
    better = with_skin(column(), JOINTS[:, :2], WEIGHTS[:, :2] ** 2)
    start = with_skin(column(), JOINTS[:, :2], WEIGHTS[:, :2])
    report = bonewright.budget(start, influences=2, target=bonewright.Problem(frames_of(better), name="Sway")).report
    assert report.gaps.rms_mm < report.baseline.rms_mm / 4


def test_removed_bones_stop_deforming_and_their_weight_finds_relatives():
    solved = bonewright.budget(column(), remove_bones=["TWIST", "ik"])
    mesh = solved.model.meshes[0]
    assert NAMES.index("Spine_Twist") not in mesh.skin_joints[mesh.skin_weights > 0]
    assert solved.report.gaps.rms_mm < 0.7 * solved.report.baseline.rms_mm
    assert solved.report.notes == ['No bone has "ik" in its name.']
    with pytest.raises(bonewright.InputError, match=r"no kept parent or child .*: Hips, Spine"):
        bonewright.budget(column(), remove_bones=["hips", "spine", "chest", "head"])


def test_joints_that_move_together_only_in_the_fitted_clip_are_not_relied_on():
    def twisting(name, chest):
        turns = {NAMES.index("Spine_Twist"): 20 * np.sin(2 * np.pi * TIMES), NAMES.index("Chest"): chest}
        return Clip(name, [Channel(n, "rotation", TIMES, limbs.axis_angle([0, 1, 0], a)) for n, a in turns.items()])

    chest = 40 * np.sin(2 * np.pi * TIMES)
    rig = column([twisting("Together", chest), twisting("Opposed", -chest)])
    fitted = bonewright.budget(rig, remove_bones=["twist"], clips=["Together"]).model
    limit_total = bonewright.budget(rig, remove_bones=["twist"], clips=["Opposed"]).report.baseline.worst_mm
    assert limbs.gaps_mm(frames_of(fitted, "Opposed"), frames_of(rig, "Opposed")).max() <= limit_total + 0.001


@pytest.mark.parametrize("options", [{"influences": 2}, {"deformer": "dual_quaternion", "helper_bones": 1}])
def test_the_order_of_the_clips_changes_only_the_reports(options):
    first, second = (bonewright.budget(column(), clips=c, **options) for c in (["Sway", "Other"], ["Other", "Sway"]))
    assert np.array_equal(frames_of(first.model), frames_of(second.model))
    assert np.array_equal(np.roll(first.report.gaps.frame_worst_mm, 31), second.report.gaps.frame_worst_mm)


def test_an_engines_rounding_is_kept():
    weights = bonewright.budget(column(), engine="unreal", influences=3).model.meshes[0].skin_weights.astype(float)
    assert (np.floor(255 * weights).sum(axis=1) == 255).all()


def test_the_report_says_when_there_is_nothing_to_do_or_no_clip_to_do_it_on():
    assert bonewright.budget(column()).report.notes == ["The skin already fits in 4 bones per vertex."]
    assert "little to gain" in bonewright.budget(column([Clip("Still", [])]), influences=3).report.notes[0]
    solved = bonewright.budget(column([]), influences=2)
    assert "generated range of motion" in solved.report.notes[0]
    assert 0 < solved.report.gaps.rms_mm < solved.report.baseline.rms_mm
    assert solved.model.clips == []


def test_only_the_weights_change_in_the_file(tmp_path):
    source = to_gltf(column()).save(tmp_path / "rig.glb")
    report = budget_file(source, tmp_path / "out.glb", "--influences", 2)
    assert (report["tool"], report["baseline"]["method"], report["influences"]) == ("budget", "limit total", 2)
    before, after = Gltf.load(source), Gltf.load(tmp_path / "out.glb")
    assert ((after.attribute("WEIGHTS_0") > 0).sum(axis=1) <= 2).all()
    for name in ("JOINTS_0", "WEIGHTS_0"):
        del before.json["meshes"][0]["primitives"][0]["attributes"][name]
    assert_only_added_to(before.json, after.json)

    budget_file(source, tmp_path / "out.glb")
    assert Gltf.load(tmp_path / "out.glb").json == Gltf.load(source).json


@pytest.mark.parametrize(
    ("damage", "options", "words"),
    [
        (lambda json: json["nodes"][-1].pop("skin"), [], "no skin"),
        (lambda json: json["nodes"][5].update(children=[0]), [], "cycle"),
        (lambda json: None, ["--clips", "Sway,Run"], 'no clip "Run"; it has Sway, Other'),
        (lambda json: None, ["--remove-bones", "i,e"], "Hips"),
    ],
)
def test_a_bad_character_is_named(tmp_path, damage, options, words):
    gltf = to_gltf(column())
    damage(gltf.json)
    message = run("budget", gltf.save(tmp_path / "rig.glb"), "-o", tmp_path / "out.glb", *options, status=2).stderr
    assert "rig.glb" in message
    assert words in message
    assert not (tmp_path / "out.glb").exists()


def scores(name, result, influences, clips):
    """The result's and Limit Total's, by the outside judge."""
    score = judge()
    source, limited = score.Asset(CHARACTERS / name), score.Asset(CHARACTERS / name)
    for mesh in limited.meshes:
        np.put_along_axis(mesh.weights, np.argsort(-mesh.weights, axis=1, kind="stable")[:, influences:], 0, axis=1)
    states = score.clip_states(source, clips or list(source.clips), source)
    ours = score.score_character(CHARACTERS / name, result, clips)
    assert ours["most_influences"] <= influences
    return ours, score.gaps(score.play(source, source.meshes, states), score.play(limited, limited.meshes, states))


@needs_shared
def test_cesium_man(tmp_path):
    report = budget_file(CHARACTERS / "CesiumMan.glb", tmp_path / "out.glb", "--influences", 2)
    ours, theirs = scores("CesiumMan.glb", tmp_path / "out.glb", 2, None)
    assert ours["worst_mm"] <= 33
    assert ours["typical_mm"] <= 4.4
    for figure in ("worst_mm", "typical_mm", "rms_mm"):
        assert (report[figure], report["baseline"][figure]) == pytest.approx((ours[figure], theirs[figure]), abs=0.01)


@pytest.mark.full
@needs_shared
@pytest.mark.parametrize(
    ("name", "influences", "fitted", "unseen", "worst", "typical"),
    [
        (
            "mannequin.glb",
            2,
            "Walk_Loop,Sword_Attack,Crouch_Fwd_Loop,Roll",
            "Jog_Fwd_Loop,Punch_Cross,Sitting_Enter,Dance_Loop",
            (1, 1),
            (0.9, 0.9),
        ),
        ("horse.glb", 2, "Walk,Run,Rear", "Trot,Kick,Eating", (1, 1), (0.9, 0.9)),
        pytest.param("arnaud.glb", 2, "walk,run", "jog,crossarms", (1, 1), (0.9, 0.9), marks=pytest.mark.full),
        pytest.param("makehuman_moving.glb", 4, "MovesA", "MovesB", (0.7, 0.8), (0.7, 0.8), marks=pytest.mark.full),
    ],
)
def test_real_characters_on_fitted_and_unseen_clips(tmp_path, name, influences, fitted, unseen, worst, typical):
    budget_file(CHARACTERS / name, tmp_path / "out.glb", "--influences", influences, "--clips", fitted)
    for clips, worst_share, typical_share in zip((fitted, unseen), worst, typical, strict=True):
        ours, theirs = scores(name, tmp_path / "out.glb", influences, clips.split(","))
        assert ours["worst_mm"] <= worst_share * theirs["worst_mm"] + 1e-4
        assert ours["typical_mm"] <= typical_share * theirs["typical_mm"]


@pytest.mark.full
@needs_shared
@pytest.mark.parametrize(("fitted", "unseen"), [("MovesA", "MovesB"), ("MovesB", "MovesA")])
def test_a_character_without_its_twist_bones_is_no_worse_than_limit_total_on_an_unseen_clip(tmp_path, fitted, unseen):
    source, removal = CHARACTERS / "makehuman_moving.glb", ["--remove-bones", "upperarm02,lowerarm02,upperleg02"]
    theirs = budget_file(source, tmp_path / "out.glb", *removal, "--clips", unseen)["baseline"]
    budget_file(source, tmp_path / "out.glb", *removal, "--clips", fitted)
    ours = judge().score_character(source, tmp_path / "out.glb", [unseen])
    for figure in ("worst_mm", "typical_mm"):
        assert ours[figure] <= theirs[figure] + 0.001


@needs_shared
@pytest.mark.parametrize("name", ["Fox.glb", "RiggedFigure.glb", "RiggedSimple.glb"])
def test_small_characters_are_never_worse_than_limit_total(tmp_path, name):
    budget_file(CHARACTERS / name, tmp_path / "out.glb", "--influences", 2)
    ours, theirs = scores(name, tmp_path / "out.glb", 2, None)
    for figure in ("worst_mm", "typical_mm", "rms_mm"):
        assert ours[figure] <= theirs[figure] * (1 + 1e-6) + 1e-6


@needs_shared
def test_a_fit_with_no_clips_holds_on_clips_that_come_later(tmp_path):
    report = budget_file(CHARACTERS / "makehuman.glb", tmp_path / "out.glb")
    assert report["typical_mm"] < 0.8 * report["baseline"]["typical_mm"]
    assert "animations" not in Gltf.load(tmp_path / "out.glb").json

    score = judge()
    moving, fitted = score.Asset(CHARACTERS / "makehuman_moving.glb"), score.Asset(tmp_path / "out.glb").meshes[0]
    states = score.clip_states(moving, ["MovesB"], moving)
    gaps = score.gaps(
        score.play(moving, moving.meshes, states),
        score.play(moving, [replace(moving.meshes[0], joints=fitted.joints, weights=fitted.weights)], states),
    )
    assert gaps["worst_mm"] < 15.0  # Limit Total's on that clip
    assert gaps["typical_mm"] < 0.88
