"""What the artist decides: a start, what of it is kept or locked, importance and pins."""

from dataclasses import replace

import numpy as np
import pytest

import bonewright
import characters
import meshes
from bonewright import Channel, Clip, Model, Node
from characters import NAMES, TIMES, TRIANGLES, column
from support import played

BODY = column().meshes[0]


def frames_of(model, clip="Sway"):
    return np.array([model.play(clip, time) for time in TIMES])


def poses_of(model, clip="Sway"):
    return np.array([model.pose(clip, time) for time in TIMES])


def dense(mesh, nodes=32):
    weights = np.zeros((len(mesh.positions), nodes))
    np.add.at(weights, (np.arange(len(weights))[:, None], mesh.joints[mesh.skin_joints]), mesh.skin_weights)
    return weights


def resume(start, frames=None, name="Sway", options=(), **decisions):
    problem = bonewright.Problem(frames_of(column()) if frames is None else frames, TRIANGLES, fps=24, name=name)
    problem.set_start(start, **decisions)
    return bonewright.bake(problem, **dict(options))


def with_body(model, **changes):
    return Model(model.nodes, [replace(model.meshes[0], **changes)], model.clips)


def rigidly_skinned(model):
    return with_body(model, skin_joints=BODY.skin_joints[:, :1], skin_weights=np.ones((len(BODY.positions), 1)))


def unskinned(model):
    none = np.empty((len(BODY.positions), 0))
    mesh = replace(BODY, skin_joints=none, skin_weights=none, joints=[len(NAMES)], inverse_binds=[np.eye(4)])
    return Model([*model.nodes, Node("Body")], [mesh], model.clips)


@pytest.mark.parametrize("scale", [1, 0.01])
@pytest.mark.parametrize("spoil", [rigidly_skinned, unskinned])
def test_kept_bones_find_the_true_weights(spoil, scale):
    start = spoil(column(scale=scale))
    baked = resume(start, keep="bones")
    assert baked.report.gaps.rms_mm < 0.15
    assert np.percentile(np.abs(dense(baked.model.meshes[0]) - dense(BODY)).max(axis=1), 95) < 0.01
    assert np.array_equal(baked.model.meshes[0].positions, BODY.positions)
    assert np.array_equal(poses_of(baked.model), poses_of(start))


def test_a_bare_skeleton_gets_the_sources_mesh():
    rig = column()
    problem = bonewright.Problem(frames_of(rig), TRIANGLES, fps=24, name="Sway", rest=characters.REST)
    problem.set_start(Model(rig.nodes, [], rig.clips), keep="bones")
    assert bonewright.bake(problem).report.gaps.rms_mm < 0.15


@pytest.mark.parametrize("scale", [1, 0.01])
def test_kept_weights_find_the_true_motion(scale):
    start = column([], scale=scale)
    baked = resume(start, keep="weights")
    assert baked.report.gaps.worst_mm < 0.1
    assert np.array_equal(baked.model.meshes[0].skin_weights, start.meshes[0].skin_weights)
    assert [clip.name for clip in baked.model.clips] == ["Sway"]
    assert {channel.property for channel in baked.model.clips[0].channels} == {"translation", "rotation"}
    assert np.abs(poses_of(baked.model) - poses_of(column(scale=scale))).max() < 2e-3 / scale


def test_refining_both_beats_keeping_either():
    start = rigidly_skinned(column([characters.swaying("Sway", 5)]))
    gaps = {keep: resume(start, keep=keep).report.gaps.rms_mm for keep in (None, "bones", "weights")}
    assert gaps[None] < min(gaps["bones"], gaps["weights"]) / 3


def test_a_locked_bone_keeps_its_motion_though_its_parent_moves():
    start = column([characters.swaying("Sway", 5)])
    poses = poses_of(resume(start, keep="weights", locked_bones=["Chest"]).model)
    changes = np.abs(poses - poses_of(start)).max(axis=(0, 2, 3))
    assert changes[NAMES.index("Chest")] < 1e-5
    assert changes[NAMES.index("Spine_Twist")] > 0.05


def test_locked_vertices_keep_their_weights():
    start, locked = rigidly_skinned(column()), BODY.positions[:, 1] < 0.6
    changes = np.abs(dense(resume(start, locked_vertices=locked).model.meshes[0]) - dense(start.meshes[0])).max(axis=1)
    assert not changes[locked].any()
    assert changes[~locked].mean() > 0.1


def bulging():
    """The column, with a swelling that none of its bones can play."""
    swelling = np.exp(-np.sum((characters.REST - [0.1, 0.7, 0]) ** 2, axis=1) / 0.01)
    shape = bonewright.Shape("Swelling", np.outer(swelling, [0.06, 0, 0]))
    clip = Clip("Sway", [*characters.swaying("", 1).channels, Channel(0, "amounts", TIMES, np.sin(7 * TIMES)[:, None])])
    return frames_of(column([clip], [shape]))


def test_a_helper_bone_with_no_weights_is_put_to_work():
    rig = column()
    bind = np.eye(4)
    bind[:3, 3] = [-0.1, -0.7, 0]
    body = replace(BODY, joints=np.arange(len(NAMES) + 1), inverse_binds=[*BODY.inverse_binds, bind])
    start = Model([*rig.nodes, Node("Helper", NAMES.index("Spine_Twist"), (0.1, 0.1, 0))], [body], rig.clips)
    without, helped = resume(rig, bulging(), keep="bones"), resume(start, bulging(), locked_bones=NAMES)
    assert helped.report.gaps.worst_mm < without.report.gaps.worst_mm / 4
    assert np.array_equal(poses_of(helped.model)[:, :-1], poses_of(rig))


@pytest.mark.parametrize("options", [{"bones": 2}, {"max_gap_mm": 10}])
def test_new_bones_join_a_start(options):
    baked = resume(column(), bulging(), keep="bones", options=options)
    assert baked.report.gaps.worst_mm < 10
    assert [node.name for node in baked.model.nodes[: len(NAMES) + 1]] == [*NAMES, "Bone_001"]
    assert len(baked.model.nodes) <= len(NAMES) + 3
    assert all(len(NAMES) in {channel.target for channel in clip.channels} for clip in baked.model.clips)


def test_a_new_clip_on_a_garment_leaves_the_body_alone():
    rig = column()
    first = bonewright.Problem(*characters.skirt(rig), fps=24, name="Sway")
    first.set_rig(rig)
    dressed = bonewright.bake(first, bones=8)
    second = bonewright.Problem(*characters.skirt(rig, clip="Other"), fps=24, name="Other")
    second.set_start(dressed.model, keep="weights")
    baked = bonewright.bake(second)

    assert baked.report.gaps.rms_mm < 1.5 * dressed.report.gaps.rms_mm
    assert bonewright.measure(second, dressed.model).gaps.rms_mm > 3 * baked.report.gaps.rms_mm
    assert np.array_equal(frames_of(baked.model), frames_of(dressed.model))
    assert np.array_equal(poses_of(baked.model, "Other")[:, : len(NAMES)], poses_of(rig, "Other"))


def test_a_garment_that_is_solved_again_gets_no_more_of_the_rigs_bones():
    rig = column()
    problem = bonewright.Problem(*characters.skirt(rig), fps=24, name="Sway")
    problem.set_rig(rig, bones=["Spine"])
    dressed = bonewright.bake(problem, bones=4).model
    again = bonewright.Problem(*characters.skirt(rig), fps=24, name="Sway")
    again.set_start(dressed)
    weights = dense(bonewright.bake(again, bones=2).model.meshes[-1])
    assert [name for name, used in zip(NAMES, weights.any(axis=0), strict=False) if used] == ["Spine"]


def test_a_start_keeps_its_bones_per_vertex_unless_others_are_asked_for():
    start = bonewright.bake(bonewright.Problem(*meshes.banner()), influences=7).model
    problem = bonewright.Problem(*meshes.banner())
    problem.set_start(start)
    assert bonewright.bake(problem).report.influences == 7
    assert bonewright.bake(problem, engine="unity").report.influences == 4


@pytest.mark.parametrize(("solved_for", "notes"), [("unreal", 0), ("unity", 1)])
def test_kept_weights_that_the_engine_would_round_get_a_note(solved_for, notes):
    problem = bonewright.Problem(*meshes.banner())
    problem.set_start(bonewright.bake(problem, engine=solved_for).model, keep="weights")
    assert sum("will round them" in note for note in bonewright.bake(problem, engine="unreal").report.notes) == notes


@pytest.mark.parametrize(
    ("start", "decisions", "message"),
    [
        (column([]), {"keep": "bones"}, "no animation of its bones to keep"),
        (column([Clip("Run", [])]), {"keep": "bones"}, 'the start has no clip "Sway"; it has Run'),
        (unskinned(column()), {"keep": "weights"}, "no weights to keep"),
        (with_body(column(), positions=100 * BODY.positions), {}, "times as large. Check the source's unit"),
        (column(), {"keep": "weights", "options": {"influences": 2}}, "4 bones on a vertex, which is over the limit"),
        (column(), {"locked_vertices": [9999]}, "the mesh has no vertex 9999"),
    ],
)
def test_a_start_that_does_not_fit_is_refused(start, decisions, message):
    with pytest.raises(bonewright.InputError, match=message):
        resume(start, **decisions)


def test_important_vertices_come_closer_at_the_others_cost():
    positions, triangles = meshes.banner()
    chosen = positions[0, :, 0] > 0.75
    gaps = []
    for importance in (np.ones(len(chosen)), np.where(chosen, 1, 0.02)):
        problem = bonewright.Problem(positions, triangles)
        problem.set_importance(importance)
        gaps.append(bonewright.bake(problem, bones=8).report.gaps.vertex_worst_mm)
    assert gaps[1][chosen].mean() < 0.7 * gaps[0][chosen].mean()
    assert gaps[1][~chosen].mean() > gaps[0][~chosen].mean()


def test_importance_has_no_unit():
    results = []
    for scale in (1, 1024):
        problem = bonewright.Problem(*(source := meshes.banner()))
        problem.set_importance(scale * source[0][0, :, 0])
        results.append(played(bonewright.bake(problem).model, 24))
    assert np.array_equal(*results)


@pytest.mark.parametrize(
    ("values", "message"), [(0, "zero on every vertex"), (-1, "vertex 0 is -1"), (np.nan, "is nan")]
)
def test_importance_that_means_nothing_is_refused(values, message):
    problem = bonewright.Problem(*meshes.banner())
    with pytest.raises(bonewright.InputError, match=message):
        problem.set_importance(np.full(40 * 24, values))


@pytest.mark.parametrize("pinned", [np.arange(24), [0, 23, 936, 959]], ids=["an edge", "four corners"])
def test_pinned_vertices_follow_exactly(pinned):
    positions, triangles = meshes.banner()
    positions = positions @ meshes.rotation(np.outer(np.linspace(0, 1, 24), [0.3, 1, 0.5])).astype("f4")
    problem = bonewright.Problem(positions, triangles)
    free = bonewright.bake(problem).report
    problem.set_pins(pinned)
    baked = bonewright.bake(problem)
    assert free.gaps.vertex_worst_mm[pinned].max() > 1
    assert 1000 * np.linalg.norm(played(baked.model, 24) - positions, axis=2)[:, pinned].max() < 0.02
    assert baked.report.pinned_mm < 0.02
    assert (baked.report.bones, baked.report.notes) == (16, [])
    assert baked.report.gaps.rms_mm < 1.5 * free.gaps.rms_mm


def test_pins_that_bones_cannot_carry_exactly_get_a_note():
    problem = bonewright.Problem(*meshes.banner())
    problem.set_pins(np.arange(900, 960))
    report = bonewright.bake(problem, bones=4).report
    assert report.pinned_mm > 0.1
    assert "pinned vertices stray by up to" in report.notes[0]


def test_on_a_rig_pins_get_its_bones_alone():
    rig = column()
    problem = bonewright.Problem(*characters.skirt(rig), fps=24, name="Sway")
    problem.set_rig(rig)
    on_new_bones = []
    for pinned in ([], np.arange(72)):
        problem.set_pins(pinned)
        on_new_bones.append(dense(bonewright.bake(problem, bones=8).model.meshes[-1])[48:72, len(NAMES) :].sum())
    assert on_new_bones[0] > 1
    assert on_new_bones[1] == 0


@pytest.mark.parametrize(("mask", "words"), [(np.ones(10, bool), "shape"), (np.arange(960) % 2, "looks like a mask")])
def test_a_mask_that_is_not_one_boolean_for_each_vertex_is_refused(mask, words):
    with pytest.raises(bonewright.InputError, match=words):
        bonewright.Problem(*meshes.banner()).set_pins(mask)


def test_two_clips_of_one_name_are_refused():
    problem = bonewright.Problem(*(source := meshes.banner()), name="Wave")
    problem.add_clip(source[0], name="Wave")
    with pytest.raises(bonewright.InputError, match='two clips named "Wave"'):
        bonewright.bake(problem)


def test_shape_keys_that_play_in_a_start_are_noted():
    clip = Clip("Sway", [*characters.swaying("", 1).channels, Channel(0, "amounts", TIMES, TIMES[:, None])])
    start = column([clip], [bonewright.Shape("Swelling", 0.1 * characters.REST)])
    assert "Shape keys play in the start's clip" in resume(start, keep="bones").report.notes[0]


def test_kept_weights_give_each_bone_its_motion_though_the_pieces_touch_throughout():
    """A wall of 3 x 3 x 3 bricks. Every corner of the middle one is a corner of others too."""
    bricks = np.array([meshes.CUBE + place for place in np.ndindex(3, 3, 3)]).reshape(-1, 3)
    faces = np.concatenate([meshes.CUBE_QUADS + 8 * brick for brick in range(27)])
    apart = np.array([bricks + frame * np.random.default_rng(0).random((27, 3)).repeat(8, 0) for frame in range(4)])
    together = np.array([bricks @ meshes.rotation([0.1 * frame, 0.2 * frame, 0.01]).T for frame in range(6)])
    problem = bonewright.Problem(together, faces, name="Together")
    problem.set_start(bonewright.bake(bonewright.Problem(apart, faces), bones=27).model, keep="weights")
    assert bonewright.bake(problem).report.gaps.worst_mm < 0.05
