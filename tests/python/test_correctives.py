"""Correctives, through the package."""

import json
from dataclasses import replace

import numpy as np
import pytest

import bonewright
import deformers
import meshes
from bonewright import Channel, Clip, InputError, Model, Node, Shape
from limbs import (
    JOINTS,
    NAMES,
    QUADS,
    REST,
    TRIANGLES,
    WEIGHTS,
    arm,
    axis_angle,
    flex,
    frames_of,
    gaps_mm,
    mushed,
    piece,
)
from support import instruction_sets


@pytest.fixture(scope="module")
def plain():
    return bonewright.correct(arm())


def bones_of(corrected):
    return {joint.bone for joint in corrected.drivers.joints}


@pytest.mark.parametrize("simd", instruction_sets())
def test_the_keys_close_the_gap_and_the_report_says_how_far(simd):
    corrected = bonewright.correct(arm(faces=QUADS), simd=simd)
    target, report = mushed(arm(faces=QUADS)), corrected.report
    before, after = (gaps_mm(frames_of(model), target) for model in (arm(), corrected.model))
    assert after.max() < 0.2 * before.max()
    for gaps, figures in ((before, report.baseline), (after, report.gaps)):
        assert figures.frame_worst_mm == pytest.approx(gaps.max(axis=1), abs=0.01)
        assert figures.typical_mm == pytest.approx(np.median(np.percentile(gaps, 95, axis=1)), abs=0.01)
        assert figures.rms_mm == pytest.approx(np.sqrt(np.mean(gaps**2)), abs=0.01)
    assert report.frames_worse == 0


def test_the_vertices_that_keys_move_are_reported_apart():
    corrected = bonewright.correct(arm(), skip_joints=["Wrist", "Finger"])
    moved = np.unique(np.concatenate([shape.vertices for shape in corrected.model.meshes[0].shapes]))
    before, after = (gaps_mm(frames_of(model), mushed(arm()))[:, moved] for model in (arm(), corrected.model))
    assert 0 < len(moved) < len(REST)
    assert corrected.report.moved.frame_typical_mm == pytest.approx(np.percentile(after, 95, axis=1), abs=0.01)
    assert corrected.report.moved_baseline.rms_mm == pytest.approx(np.sqrt(np.mean(before**2)), abs=0.01)
    assert corrected.report.moved.worst_vertex in moved
    assert bones_of(corrected) == {"Elbow"}


def test_frames_that_every_skips_do_not_get_worse_either():
    """Keys fitted on a clip's two ends alone would miss a target that does something else in between."""
    options = {"every": 30, "mixed_poses": 0}
    poses = bonewright.list_poses(arm(), **options)
    frames = np.array([poses.play(0, second) for second in range(round(poses.clips[0].duration) + 1)])
    frames[30:] = bonewright.delta_mush(arm(), frames[30:])
    corrected = bonewright.correct(arm(), target=bonewright.Problem(frames), **options)
    assert gaps_mm(frames_of(corrected.model), frames[:31])[:30].max() < 0.005
    assert corrected.report.frames_worse == 0


def test_a_key_moves_only_what_its_bone_the_parent_or_the_children_carry(plain):
    assert plain.report.keys == len(plain.drivers.keys) == len(plain.model.meshes[0].shapes)
    for key, shape in zip(plain.drivers.keys, plain.model.meshes[0].shapes, strict=True):
        near = np.abs(JOINTS - plain.drivers.joints[key.joint].node) <= 1
        assert shape.name == key.shape
        assert (near & (WEIGHTS > 0)).any(axis=1)[shape.vertices].all()


def test_every_key_is_exactly_off_at_rest(plain):
    assert not plain.drivers.amounts(arm(), None).any()
    assert np.array_equal(plain.model.play(None), arm().play(None))
    assert np.array_equal(plain.model.play(0, 0), arm().play(0, 0))


def test_the_keys_light_the_surface_as_the_target_does(plain):
    def error(model):
        true = np.zeros_like(target)
        a, b, c = (target[:, TRIANGLES[:, i]] for i in range(3))
        for corner in TRIANGLES.T:
            np.add.at(true, (slice(None), corner), np.cross(b - a, c - a))
        return np.arccos(np.sum(deformers.unit(true) * frames_of(model, normals=True), -1).clip(-1, 1))[
            :, 10:-10
        ].mean()

    target = mushed(arm())
    assert error(plain.model) < 0.5 * error(arm())


def test_joints_are_listed_with_their_gaps_and_those_at_rest_are_not():
    joints = bonewright.find_joints(arm())
    assert {(joint.name, joint.node) for joint in joints} == {("Elbow", 1), ("Wrist", 2), ("Finger", 3)}
    assert [joint.gap_mm for joint in joints] == sorted((joint.gap_mm for joint in joints), reverse=True)
    bent = arm([flex(elbow=120, wrist=0, finger=0)])  # as far as the keys for 100 degrees go
    assert joints[0].gap_mm == pytest.approx(gaps_mm(frames_of(bent), mushed(bent)).max(), rel=0.05)


def test_joints_with_small_gaps_are_skipped():
    *kept, least = bonewright.find_joints(arm())
    assert least.name not in bones_of(corrected := bonewright.correct(arm(), skip_below_mm=least.gap_mm + 0.01))
    assert kept[0].name in bones_of(corrected)


@pytest.mark.parametrize("degrees", [15, 30, 45])
def test_keys_stand_at_the_sample_angle_across_the_range(degrees):
    table = bonewright.correct(arm(), sample_every=degrees).drivers
    elbow = [k for k in table.keys if table.joints[k.joint].bone == "Elbow" and k.axis == "swing_x" and k.angles[0] > 0]
    assert np.degrees([key.angles[1] for key in elbow]) == pytest.approx(np.arange(degrees, 115 + degrees, degrees))


def test_twist_can_be_switched_off(plain):
    without = bonewright.correct(arm(), twist=False)
    assert {key.axis for key in without.drivers.keys} == {"swing_x", "swing_z"}
    assert without.report.gaps.rms_mm > 1.5 * plain.report.gaps.rms_mm


def test_few_keys_go_where_they_help_and_are_refitted(plain):
    few = bonewright.correct(arm(), max_keys=4)
    assert len(few.drivers.keys) == 4
    assert few.report.gaps.rms_mm < 0.3 * few.report.baseline.rms_mm
    assert gaps_mm(frames_of(few.model), mushed(arm())).max() == pytest.approx(few.report.gaps.worst_mm, abs=0.01)
    assert bonewright.correct(arm(), max_keys=1000).drivers.json == plain.drivers.json


def test_every_frame_is_measured_though_fewer_are_fitted(plain):
    report = bonewright.correct(arm(), every=15).report
    assert report.baseline.frame_worst_mm == pytest.approx(plain.report.baseline.frame_worst_mm)
    assert report.gaps.rms_mm > plain.report.gaps.rms_mm


def test_smoothing_sets_the_targets_iterations():
    report = bonewright.correct(arm(), smoothing=5).report
    assert report.baseline.worst_mm == pytest.approx(gaps_mm(frames_of(arm()), mushed(arm(), 0, 5)).max(), abs=0.01)


def dual_quaternion_frames(model):
    mesh = model.meshes[0]
    amounts = next((c.values for c in model.clips[0].channels if c.property == "amounts"), None)
    times = next((c.times for c in model.clips[0].channels if c.property == "amounts"), None)
    offsets = np.array([shape.dense(len(REST)) for shape in mesh.shapes])
    frames = []
    for seconds in np.arange(31) / 30:
        rest = REST if amounts is None else REST + np.tensordot(amounts[np.abs(times - seconds).argmin()], offsets, 1)
        frames.append(
            deformers.dual_quaternion_skin(rest, JOINTS, WEIGHTS, model.pose(0, seconds) @ mesh.inverse_binds)
        )
    return np.array(frames)


def test_dual_quaternions_can_be_the_target():
    corrected, target = bonewright.correct(arm(), deformer="dual_quaternion"), dual_quaternion_frames(arm())
    before, after = (gaps_mm(frames_of(model), target).max() for model in (arm(), corrected.model))
    assert corrected.report.baseline.worst_mm == pytest.approx(before, abs=0.01)
    assert after < 0.15 * before


def test_a_character_may_be_played_with_dual_quaternions():
    corrected = bonewright.correct(arm(), skinning="dual_quaternion")
    target = deformers.delta_mush(REST.astype(float), TRIANGLES, dual_quaternion_frames(arm()))
    after = gaps_mm(dual_quaternion_frames(corrected.model), target).max()
    assert corrected.report.gaps.worst_mm == pytest.approx(after, abs=0.01)
    assert after < 0.2 * corrected.report.baseline.worst_mm


@pytest.mark.parametrize("axis", [(1, 0, 0), (0, 0, -1), (0.6, 0.6, 0.53)])
def test_bones_need_not_point_along_y(plain, axis):
    axis = deformers.unit(np.array(axis, float))
    q = deformers.unit(np.append(np.cross([0, 1, 0], axis), 1 + axis[1]))
    into = np.eye(4)
    into[:3, :3] = meshes.rotation(deformers.unit(q[:3]) * 2 * np.arccos(q[3]))
    channels = [replace(c, values=np.c_[c.values[:, :3] @ into[:3, :3].T, c.values[:, 3]]) for c in flex().channels]
    nodes = [replace(node, translation=tuple(into[:3, :3] @ node.translation)) for node in arm().nodes]
    mesh = arm().meshes[0]
    mesh = replace(mesh, positions=REST @ into[:3, :3].T, inverse_binds=into @ mesh.inverse_binds @ into.T)
    turned = Model(nodes, [mesh], [Clip("Flex", channels)])

    corrected = bonewright.correct(turned, max_keys=5)
    assert {(corrected.drivers.joints[key.joint].bone, key.axis == "twist") for key in corrected.drivers.keys} >= {
        ("Wrist", True),
        ("Elbow", False),
    }
    assert bonewright.correct(turned).report.gaps.rms_mm < 1.3 * plain.report.gaps.rms_mm
    assert {joint.frame for joint in bonewright.correct(turned, twist_axis="y").drivers.joints} == {(0, 0, 0, 1)}


def test_a_mesh_in_centimetres_under_a_scaled_root_gives_the_same(plain):
    nodes = [replace(n, translation=tuple(100 * np.array(n.translation))) for n in arm().nodes]
    nodes[0] = replace(nodes[0], scale=(0.01,) * 3)
    binds = arm().meshes[0].inverse_binds.copy()
    binds[:, :3, 3] *= 100
    mesh = replace(arm().meshes[0], positions=100 * REST, inverse_binds=binds)
    corrected = bonewright.correct(Model(nodes, [mesh], [flex()]))
    assert gaps_mm(frames_of(corrected.model), frames_of(plain.model)).max() < 0.02

    large = bonewright.correct(Model([arm().nodes[0], *nodes[1:]], [mesh], [flex()]), metres_per_unit=0.01)
    assert large.report.gaps.worst_mm == pytest.approx(plain.report.gaps.worst_mm, abs=0.02)


def test_root_motion_far_from_the_origin_costs_nothing(plain):
    away = Channel(0, "translation", [0, 1], [[5000, 0, 0], [5000, 0, 9]])
    report = bonewright.correct(arm([Clip("Flex", [*flex().channels, away])])).report
    assert report.gaps.frame_worst_mm == pytest.approx(plain.report.gaps.frame_worst_mm, abs=0.01)


def test_a_file_saved_in_a_pose_is_fitted_from_its_bind_pose(plain):
    nodes = arm().nodes.copy()
    nodes[1] = replace(nodes[1], rotation=tuple(axis_angle([1, 0, 0], 60)))
    corrected = bonewright.correct(Model(nodes, arm().meshes, [flex()]))
    assert gaps_mm(frames_of(corrected.model), frames_of(plain.model)).max() < 0.02
    assert [(s.name, round(s.amount, 3)) for s in corrected.model.meshes[0].shapes if s.amount > 1e-3] == [
        ("BW_Elbow_swing_x_p60", 1)
    ]


def test_a_seam_stays_shut_within_a_mesh_and_between_two(plain):
    mesh, lower = arm().meshes[0], REST[TRIANGLES].mean(axis=1)[:, 1] < 0.2
    (first, old_first), (second, old_second) = piece(mesh, TRIANGLES[lower]), piece(mesh, TRIANGLES[~lower])
    flat, old_flat = piece(replace(mesh, faces=None), TRIANGLES)[0], TRIANGLES.ravel()
    lists = {name: getattr(flat, name)[old_flat] for name in ("positions", "normals", "skin_joints", "skin_weights")}
    flat = replace(flat, faces=np.arange(len(old_flat)).reshape(-1, 3), **lists)
    for parts, old in (([first, second], np.r_[old_first, old_second]), ([flat], old_flat)):
        played = frames_of(bonewright.correct(Model(arm().nodes, parts, [flex()])).model)
        assert gaps_mm(played, frames_of(plain.model)[:, old]).max() < 0.02
        assert np.array_equal(played, played[:, np.unique(old, return_index=True)[1][old]])


def test_levels_of_detail_stay_apart_and_a_prop_is_left_alone():
    mesh = arm().meshes[0]
    coarse, old = piece(mesh, QUADS[REST[QUADS].mean(axis=1)[:, 1] < 0.4])
    prop = replace(mesh, skin_joints=JOINTS[:, :0], skin_weights=WEIGHTS[:, :0], joints=[1], inverse_binds=[np.eye(4)])
    alone, model = (  # the limits in validation poses are shared by all the meshes on a bone
        bonewright.correct(Model(arm().nodes, parts, [flex()]), mixed_poses=0).model
        for parts in ([mesh], [mesh, coarse, prop])
    )
    assert gaps_mm(frames_of(model)[:, : len(REST)], frames_of(alone)).max() < 0.3
    assert model.meshes[1].shapes[0].vertices.max() < len(old)
    assert not model.meshes[2].shapes


def test_a_loose_triangle_that_smoothing_shrinks_to_nothing_is_left_as_skinned():
    faces = np.r_[TRIANGLES[~np.isin(TRIANGLES, [61, 62, 71]).any(axis=1)], [[61, 62, 71]]]
    report = bonewright.correct(arm(faces=faces)).report
    assert not report.baseline.vertex_worst_mm[[61, 62, 71]].any()
    assert not report.gaps.vertex_worst_mm[[61, 62, 71]].any()


@pytest.mark.parametrize("interpolation", ["linear", "step", "cubic"])
def test_existing_shapes_are_fitted_with_and_play_as_before(interpolation):
    bulge = Shape("Bulge", 0.3 * REST * [1, 0, 1] * np.exp(-(((REST[:, [1]] - 0.2) / 0.2) ** 2)))
    values = [[0, 0, 2], [-1, 1, 3], [0, 0.2, 0]] if interpolation == "cubic" else [[0], [1], [0.2]]
    clip = Clip("Flex", [*flex().channels, Channel(0, "amounts", [0, 0.41, 1], values, interpolation)])
    character = arm([clip], shapes=[bulge])
    corrected = bonewright.correct(character)
    after = gaps_mm(frames_of(corrected.model), mushed(character)).max()
    assert corrected.report.gaps.worst_mm == pytest.approx(after, abs=0.01)

    mesh = corrected.model.meshes[0]
    blank = [mesh.shapes[0], *(replace(s, offsets=0 * s.offsets) for s in mesh.shapes[1:])]
    without = Model(character.nodes, [replace(mesh, shapes=blank)], corrected.model.clips)
    for seconds in np.r_[np.linspace(0, 1, 97), 0.409, 0.411]:
        assert without.play(0, seconds) == pytest.approx(character.play(0, seconds), abs=1e-6)


def test_a_character_with_no_clips_gets_a_range_of_motion():
    corrected = bonewright.correct(arm([]))
    assert bones_of(corrected) == set(NAMES[1:])
    assert "generated range of motion" in corrected.report.notes[0]
    assert not corrected.model.clips
    gentle = arm([flex(elbow=45, wrist=45)])
    driven = bonewright.drive(corrected.model, corrected.drivers, gentle)
    assert gaps_mm(frames_of(driven), mushed(gentle)).max() < 0.25 * gaps_mm(frames_of(gentle), mushed(gentle)).max()


def test_clips_that_bend_nothing_give_no_keys_and_say_so():
    corrected = bonewright.correct(arm([flex(elbow=0, wrist=0, finger=0)]))
    assert json.loads(corrected.drivers.json)["keys"] == []
    assert corrected.report.moved is None
    assert "No joint needs a key" in corrected.report.notes[0]


def test_bones_with_long_equal_or_no_names_get_keys_of_their_own():
    nodes = [replace(n, name=name) for n, name in zip(arm().nodes, ["", "é" * 50, "é" * 50, "", ""], strict=True)]
    corrected = bonewright.correct(Model(nodes, arm().meshes, [flex()]))
    names = [key.shape for key in corrected.drivers.keys]
    assert len(set(names)) == len(names)
    assert all(len(name.encode()) <= 63 and "\ufffd" not in name for name in names)
    assert corrected.report.gaps.worst_mm < 0.2 * corrected.report.baseline.worst_mm


def test_key_names_hold_nothing_that_parts_a_path_and_stay_apart():
    names = ["Root", "rig:arm/L", "rig/arm:L", "rig_arm_L", "Tip"]
    corrected = bonewright.correct(
        Model([replace(n, name=name) for n, name in zip(arm().nodes, names, strict=True)], arm().meshes, [flex()])
    )
    shapes = [key.shape for key in corrected.drivers.keys]
    assert bones_of(corrected) == set(names[1:4])
    assert all(shape.startswith("BW_rig_arm_L_") for shape in shapes)
    assert len(set(shapes)) == len(shapes)
    assert shapes == [shape.name for shape in corrected.model.meshes[0].shapes]


def test_a_table_from_before_names_were_cleaned_still_drives(plain):
    table = bonewright.DriverTable.from_json(plain.drivers.json.replace("BW_Elbow", "BW_rig:Elbow"))
    mesh = plain.model.meshes[0]
    shapes = [replace(shape, name=shape.name.replace("BW_Elbow", "BW_rig:Elbow")) for shape in mesh.shapes]
    driven = bonewright.drive(Model(arm().nodes, [replace(mesh, shapes=shapes)]), table, arm())
    assert np.array_equal(frames_of(driven), frames_of(plain.model))


def test_over_the_memory_limit_the_message_says_what_to_lower():
    with pytest.raises(bonewright.MemoryLimitError, match=r"needs \d+.* MB .* fewer mixed poses"):
        bonewright.correct(arm(), mixed_poses=50_000, max_memory=50 << 20)
    long = Clip("Long", [replace(channel, times=300 * channel.times) for channel in flex().channels])
    with pytest.raises(bonewright.MemoryLimitError, match="every second or third frame"):
        bonewright.correct(arm([long]), max_memory=50 << 20)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"clips": ["Jump"]}, 'no clip "Jump"; it has Flex'),
        ({"skip_joints": ["Knee"]}, r'no bone "Knee" to skip \(skip_joints\); the joints are Elbow, Wrist, Finger'),
        ({"sample_every": 0}, r"angle between samples \(sample_every\) is 0"),
        ({"smoothing": 0}, "smoothing is 0"),
        ({"skip_below_mm": float("nan")}, r"skip below \(skip_below_mm\) is nan"),
        ({"deformer": "dual_quaternion", "skinning": "dual_quaternion"}, "nothing to correct"),
        ({"target": bonewright.Problem(np.array([REST]))}, r"has 1 frames, but with these options \d+ poses"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        bonewright.correct(arm(), **options)


def test_a_character_without_skin_or_already_corrected_is_refused(plain):
    with pytest.raises(InputError, match="has no skin"):
        bonewright.correct(Model([Node("Only")]))
    for job in (bonewright.correct, bonewright.find_joints, bonewright.list_poses):
        with pytest.raises(InputError, match='already has correctives, such as "BW_Elbow'):
            job(plain.model, sample_every=37)  # whose keys would have other names


def test_two_sets_of_frames_can_be_compared():
    source, played = frames_of(arm()), mushed(arm())
    report = bonewright.compare(bonewright.Problem(source), bonewright.Problem(played))
    assert report.gaps.frame_worst_mm == pytest.approx(gaps_mm(source, played).max(axis=1), abs=0.001)
    assert report.gaps.vertex_worst_mm == pytest.approx(gaps_mm(source, played).max(axis=0), abs=0.001)
    with pytest.raises(InputError, match="31 frames in the source, but 30 in the result"):
        bonewright.compare(bonewright.Problem(source), bonewright.Problem(played[1:]))


def test_a_sparse_shape_is_checked_and_comes_back_as_it_went_in():
    shapes = [Shape("Two", np.ones((2, 3)), vertices=[3, 7]), Shape("None", np.zeros_like(REST))]
    two, none = arm(shapes=shapes).meshes[0].shapes
    assert np.flatnonzero(two.dense(len(REST))[:, 0]).tolist() == [3, 7]
    assert not arm(shapes=[none]).meshes[0].shapes[0].dense(len(REST)).any()
    for vertices in ([7, 3], [3, len(REST)]):
        with pytest.raises(InputError, match="they must rise, and be below"):
            arm(shapes=[Shape("Bad", np.ones((2, 3)), vertices=vertices)])
