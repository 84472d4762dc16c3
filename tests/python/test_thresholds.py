"""How close each solver must come, on inputs that the project generates or ships.

The gaps are found here, from the result as it plays. Other rounding, as with another instruction set, leads a bake to
another local minimum. So its limits come from 40 runs with the input's last bits changed: about a twentieth above the
largest RMS gap, and a fifth above the largest worst gap. Each is below the gap of the input without the solver.
"""

from dataclasses import replace

import numpy as np
import pytest

import bonewright
import characters
import limbs
import meshes
from bonewright import Channel, Clip, Model, Problem
from support import EXAMPLE

with np.load(EXAMPLE) as cache:
    SKIRT = cache["positions"], cache["triangles"]
BANNER = meshes.banner()


def frames_of(model, count, clip=0, fps=30):
    return np.array([model.play(clip, frame / fps) for frame in range(count)])


def gaps_mm(model, source, clip=0, fps=30):
    """Of the model's last vertices."""
    return limbs.gaps_mm(frames_of(model, len(source), clip, fps)[:, -source.shape[1] :], source)


def rms(gaps):
    return np.sqrt(np.mean(gaps**2))


def assert_within(gaps, worst_mm, rms_mm):
    assert gaps.max() < worst_mm
    assert rms(gaps) < rms_mm


@pytest.mark.parametrize(
    ("motion", "options", "worst_mm", "rms_mm"),
    [
        pytest.param(SKIRT, {"quality": "fast"}, 14, 1.58, id="skirt-fast"),
        pytest.param(SKIRT, {"quality": "normal"}, 16, 1.3, id="skirt-normal"),
        pytest.param(SKIRT, {"quality": "best"}, 10, 1.16, id="skirt-best"),
        pytest.param(SKIRT, {"bones": 48}, 3.8, 0.45, id="skirt-48-bones"),
        pytest.param(SKIRT, {"rest": "keep"}, 15.5, 1.48, id="skirt-kept-rest"),
        pytest.param(SKIRT, {"engine": "rigid"}, 40, 3.08, id="skirt-one-influence"),
        pytest.param(meshes.banner(120, 72), {}, 4.5, 0.59, id="banner-sampled"),
        pytest.param(meshes.rolled_strip(), {}, 0.44, 0.043, id="rolled-strip"),
        pytest.param(meshes.skinned_tube(6), {"bones": 6}, 0.13, 0.028, id="skinned-tube"),
        pytest.param(meshes.debris(27), {"bones": 27}, 0.0012, 0.0002, id="rigid-pieces"),
    ],
)
def test_a_plain_bake(motion, options, worst_mm, rms_mm):
    assert_within(gaps_mm(bonewright.bake(Problem(*motion), **options).model, motion[0]), worst_mm, rms_mm)


def test_a_bake_on_a_rig():
    rig = characters.column()
    positions, triangles = characters.skirt(rig)
    problem = Problem(positions, triangles, fps=24, name="Sway")
    problem.set_rig(rig)
    gaps = gaps_mm(bonewright.bake(problem).model, positions, "Sway", 24)
    assert_within(gaps, 1.45, 0.43)
    assert_within(gaps[:, :24], 0.001, 0.0002)  # the waist, which the rig's own bone carries


@pytest.mark.parametrize(("limit_mm", "most_bones"), [(20, 8), (10, 16), (5, 42)])
def test_a_largest_gap_is_met_with_few_bones(limit_mm, most_bones):
    baked = bonewright.bake(Problem(*SKIRT), max_gap_mm=limit_mm)
    assert gaps_mm(baked.model, SKIRT[0]).max() <= limit_mm
    assert len(baked.model.nodes) - 1 <= most_bones


def test_a_target():
    fine, triangles = meshes.subdivided(*SKIRT)
    problem = Problem(*SKIRT)
    problem.add_target("Fine", fine[0], triangles)
    played = frames_of(bonewright.bake(problem).model, len(fine))
    assert_within(limbs.gaps_mm(played[:, : fine.shape[1]], fine), 13, 1.24)


def with_one_bone_a_vertex(model):
    (mesh,) = model.meshes
    heaviest = replace(mesh, skin_joints=mesh.skin_joints[:, :1], skin_weights=np.ones((len(mesh.positions), 1)))
    return Model(model.nodes, [heaviest], model.clips)


def with_keys_a_frame_late(model):
    (clip,) = model.clips
    late = [Channel(c.target, c.property, c.times, np.r_[c.values[:1], c.values[:-1]]) for c in clip.channels]
    return Model(model.nodes, model.meshes, [Clip(clip.name, late)])


@pytest.mark.parametrize(
    ("keep", "damage", "worst_mm", "rms_mm"),
    [
        ("bones", [with_one_bone_a_vertex], 12, 1.28),
        ("weights", [with_keys_a_frame_late], 14.5, 1.29),
        (None, [with_one_bone_a_vertex, with_keys_a_frame_late], 15, 1.29),
    ],
    ids=["bones", "weights", "neither"],
)
def test_a_start_is_mended_with_each_part_kept(keep, damage, worst_mm, rms_mm):
    problem = Problem(*SKIRT)
    start = bonewright.bake(problem).model
    for change in damage:
        start = change(start)
    assert rms(gaps_mm(start, SKIRT[0])) > 2 * rms_mm
    problem.set_start(start, keep=keep)
    assert_within(gaps_mm(bonewright.bake(problem).model, SKIRT[0]), worst_mm, rms_mm)


def test_a_face():
    rest, shapes, triangles = meshes.face()
    frames = np.concatenate([[rest], rest + shapes])
    problem = Problem(frames, triangles)
    problem.set_shapes([f"Shape {index}" for index in range(len(shapes))])
    baked = bonewright.bake(problem, bones=12)
    assert_within(gaps_mm(baked.model, frames), 1.4, 0.104)
    assert baked.report.mixes.worst_mm < 2.1


def test_pins():
    problem, waist = Problem(*SKIRT), np.arange(56)
    assert gaps_mm(bonewright.bake(problem).model, SKIRT[0])[:, waist].max() > 1
    problem.set_pins(waist)
    gaps = gaps_mm(bonewright.bake(problem).model, SKIRT[0])
    assert_within(gaps[:, waist], 0.001, 0.0002)
    assert_within(gaps, 14, 1.32)


def test_importance():
    problem, corner = Problem(*BANNER), BANNER[0][0, :, 0] > 0.8
    plain = gaps_mm(bonewright.bake(problem, bones=8).model, BANNER[0])[:, corner]
    problem.set_importance(np.where(corner, 100, 1))
    assert_within(gaps_mm(bonewright.bake(problem, bones=8).model, BANNER[0])[:, corner], 9, 1.09)
    assert rms(plain) > 1.3


def test_a_loop():
    positions = SKIRT[0]
    model = bonewright.bake(Problem(*SKIRT), loop=True).model
    played = frames_of(model, len(positions))
    assert limbs.gaps_mm(positions[0], positions[-1]).max() > 10
    assert limbs.gaps_mm(played[0], played[-1]).max() < 0.01
    assert_within(limbs.gaps_mm(played, positions), 37, 4.2)


def test_key_reduction():
    positions, triangles = meshes.banner(frames=120)
    full, fewer = (bonewright.bake(Problem(positions, triangles), key_tolerance_mm=mm).model for mm in (0, 1))
    keys = [sum(len(channel.times) for channel in model.clips[0].channels) for model in (full, fewer)]
    assert gaps_mm(fewer, frames_of(full, 120)).max() <= 1.001
    assert keys[1] / keys[0] < 0.24


@pytest.mark.parametrize(
    ("options", "fitted", "unseen"),
    [
        pytest.param({"influences": 2}, (13.6, 3.95), (14.6, 4.7), id="two-influences"),
        pytest.param({"remove_bones": ["twist"]}, (18.6, 5.9), (26.8, 6.9), id="removed-bone"),
        pytest.param({"remove_bones": ["twist"], "helper_bones": 2}, (0.68, 0.165), (0.78, 0.18), id="helper-bones"),
    ],
)
def test_a_budget(options, fitted, unseen):
    character = characters.column()
    lighter = bonewright.budget(character, clips=["Sway"], **options)
    assert_within(gaps_mm(lighter.model, frames_of(character, 31, "Sway"), "Sway"), *fitted)
    assert_within(gaps_mm(lighter.model, frames_of(character, 31, "Other"), "Other"), *unseen)
    assert lighter.report.baseline.rms_mm > fitted[1]


def test_a_budget_that_aims_at_delta_mush():
    arm = limbs.arm()
    assert rms(gaps_mm(arm, limbs.mushed(arm))) > 7
    assert_within(gaps_mm(bonewright.budget(arm, deformer="delta_mush").model, limbs.mushed(arm)), 59, 6.7)


@pytest.mark.parametrize(
    ("options", "fitted", "unseen"),
    [
        pytest.param({}, (3.5, 0.38), (5, 0.55), id="all-keys"),
        pytest.param({"max_keys": 6}, (13.5, 1.75), (13, 2), id="six-keys"),
    ],
)
def test_correctives(options, fitted, unseen):
    arm = limbs.arm([limbs.flex(), limbs.flex("Unseen", elbow=70, wrist=60, finger=-20)])
    corrected = bonewright.correct(arm, clips=["Flex"], **options).model
    for clip, limits in (("Flex", fitted), ("Unseen", unseen)):
        target = limbs.mushed(arm, clip)
        assert_within(gaps_mm(corrected, target, clip), *limits)
        assert rms(gaps_mm(arm, target, clip)) > 2 * limits[1]
