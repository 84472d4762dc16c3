"""What must hold for any input: seeded motions, options, rigid moves and units."""

from dataclasses import replace

import numpy as np
import pytest

import bonewright
import characters
import limbs
import meshes
from support import EXAMPLE, EXAMPLE_RMS_MM, EXAMPLE_WORST_MM, SHARED, needs_shared
from test_accuracy import assert_thresholds, each_case

ENGINES = bonewright.engines()
UNITS = (1000, 100, 1 / 0.0254, 0.01)  # in a metre


def seeds(in_every_run, in_all):
    return pytest.mark.parametrize(
        "seed", [pytest.param(seed, marks=[pytest.mark.full] * (seed >= in_every_run)) for seed in range(in_all)]
    )


def pick(random, choices):
    return list(choices)[random.integers(len(choices))]


def any_placing(random):
    """A rotation, a shift in metres, and the units in a metre."""
    return meshes.rotation(random.uniform(-3, 3, 3)), random.uniform(-20, 20, 3), pick(random, UNITS)


def placed(positions, turn, shift, unit):
    return ((positions @ turn.T + shift) * unit).astype("f4")


def any_motion(random):
    frames, seed = int(random.integers(1, 14)), int(random.integers(1000))
    kinds = [
        lambda: meshes.banner(*random.integers(2, 16, 2), frames),
        lambda: meshes.debris(int(random.integers(1, 9)), frames, seed),
        lambda: meshes.skinned_tube(2, random.uniform(0, 1), frames, seed),
        lambda: meshes.rolled_strip(random.uniform(0, 2), frames),
        lambda: (random.normal(size=(frames, 30, 3)), random.integers(30, size=(40, 3))),
    ]
    positions, triangles = meshes.join(*(pick(random, kinds)() for _ in range(random.integers(1, 3))))
    squash = pick(random, [(1, 1, 1), (1, 1, 1), (1, 1, 0), (1, 0, 0)])  # flat, or all on a line
    return placed(positions * squash, *any_placing(random)), pick(random, [triangles, triangles, ()])


def any_limits(random, engines=ENGINES):
    engine = pick(random, engines)
    return {"engine": engine, "influences": int(random.integers(1, ENGINES[engine].most_influences + 1))}


def assert_valid_weights(mesh, engine, influences):
    weights, profile = mesh.skin_weights, ENGINES[engine]
    assert ((weights == 0) | (weights >= profile.least_weight)).all()
    assert np.abs(weights.sum(axis=1) - 1).max() < 1e-5
    assert (weights > 0).sum(axis=1).max() <= influences
    assert np.abs(weights * profile.rounding - np.round(weights * profile.rounding)).max() < 0.01
    used = np.sort(np.where(weights > 0, mesh.skin_joints, -1 - np.arange(weights.shape[1])), axis=1)
    assert (np.diff(used, axis=1) > 0).all()
    assert used.max() < len(mesh.joints)


@seeds(40, 400)
def test_any_bake_has_valid_weights_and_proper_rotations(seed):
    random = np.random.default_rng(seed)
    positions, triangles = any_motion(random)
    limits, bones = any_limits(random), int(random.integers(1, 24))
    baked = bonewright.bake(
        bonewright.Problem(positions, triangles),
        bones=bones,
        quality=pick(random, ["fast", "normal", "best"]),
        rest=pick(random, ["auto", "solve", "keep"]),
        smoothness=pick(random, [0, 1, 100]),
        every=int(random.integers(1, 4)),
        **limits,
    )
    assert_valid_weights(baked.model.meshes[0], **limits)
    assert baked.report.bones <= bones

    for seconds in random.uniform(0, len(positions) / 30, 4):
        axes = baked.model.pose(0, seconds)[:, :3, :3]
        assert np.abs(axes @ axes.swapaxes(1, 2) - np.eye(3)).max() < 1e-5
        assert (np.linalg.det(axes) > 0).all()

    played = np.array([baked.model.play(0, frame / 30) for frame in range(len(positions))])
    rounding = 1e-6 * float(np.abs(positions).max())
    worst = np.linalg.norm(played - positions, axis=2).max()
    assert baked.report.gaps.worst_mm / 1000 == pytest.approx(worst, rel=1e-3, abs=rounding)


@seeds(10, 50)
def test_any_budget_has_valid_weights_and_is_no_worse_than_limit_total(seed):
    random = np.random.default_rng(seed)
    limits = any_limits(random, list(ENGINES)[1:])  # with none named, a vertex that fits keeps even tiny weights
    character = characters.column([characters.swaying("Sway", seed)], scale=pick(random, UNITS))
    refitted = bonewright.budget(character, **limits)
    assert_valid_weights(refitted.model.meshes[0], **limits)
    storing_mm = 100 * ENGINES[limits["engine"]].least_weight  # Limit Total is spared that; bones part by some 10 cm
    assert refitted.report.gaps.rms_mm <= refitted.report.baseline.rms_mm + storing_mm


def any_surface(random):
    """A motion with a shape to it: cloth, a skin or a rigid model, or cloth with a small patch that moves alone."""
    seed = int(random.integers(1000))
    positions, triangles = pick(
        random,
        [
            lambda: meshes.banner(*random.integers(20, 90, 2)),
            lambda: meshes.skinned_tube(int(random.integers(3, 7)), random.uniform(0.2, 1), seed=seed),
            lambda: meshes.rolled_strip(random.uniform(0.5, 2)),
            lambda: meshes.hard_surface(int(random.integers(3, 9)), seed, 30),
            meshes.mostly_still,
        ],
    )()
    if random.random() < 0.3:
        patch = np.argsort(np.linalg.norm(positions[0] - pick(random, positions[0]), axis=1))[:4]
        positions[:, patch, 2] += 0.04 * np.sin(0.7 * np.arange(len(positions)))[:, None]
    return positions, triangles


def worst_mm(positions, triangles, bones=16, rest=None):
    return bonewright.bake(bonewright.Problem(positions, triangles, rest=rest), bones=bones).report.gaps.worst_mm


SLOW_TO_CLOSE_MM = 1  # on a metre: docs/method.md says why a smooth skin comes back only to about this


@seeds(6, 60)
def test_more_bones_do_not_make_the_worst_gap_much_larger(seed):
    motion = any_surface(np.random.default_rng(seed))
    gaps = np.array([worst_mm(*motion, bones) for bones in (4, 8, 12, 16, 20, 28, 40)])
    assert (gaps <= 1.5 * np.minimum.accumulate(gaps) + SLOW_TO_CLOSE_MM).all(), gaps


@seeds(6, 60)
def test_the_worst_gap_is_about_the_same_reversed_moved_scaled_or_shuffled(seed):
    random = np.random.default_rng(seed)
    positions, triangles = any_surface(random)
    order, unit = random.permutation(positions.shape[1]), pick(random, UNITS)
    gaps = [
        worst_mm(positions, triangles),
        worst_mm(positions[::-1], triangles, rest=positions[0]),
        worst_mm(placed(positions, *any_placing(random)[:2], 1), triangles),
        worst_mm(positions * np.float32(unit), triangles) / unit,
        worst_mm(positions[:, order], np.argsort(order)[triangles]),
    ]
    assert max(gaps) <= 2 * min(gaps) + SLOW_TO_CLOSE_MM, gaps
    # Reversed, and bound on its own first frame, a skin has lost its bind pose.
    assert worst_mm(positions[::-1], triangles) <= 2 * max(gaps) + 2 * SLOW_TO_CLOSE_MM


def figures_after_placing(file, bones, random):
    """In the original's millimetres."""
    cache, placing = np.load(file), any_placing(random)
    rest = {"rest": placed(cache["rest"], *placing)} if "rest" in cache else {}
    problem = bonewright.Problem(placed(cache["positions"], *placing), cache["triangles"], **rest)
    report = bonewright.bake(problem, bones=bones).report
    gaps = {name: getattr(report.gaps, name) / placing[2] for name in ("worst_mm", "typical_mm", "rms_mm")}
    return gaps | {"facet_deg": report.facet_deg, "shading_deg": report.shading_deg}


@needs_shared
@each_case
@seeds(2, 10)
def test_the_accuracy_thresholds_hold_after_a_rigid_move_and_a_change_of_unit(case, seed):
    assert_thresholds(figures_after_placing(SHARED / case["file"], case["bones"], np.random.default_rng(seed)), case)


@seeds(4, 20)
def test_so_do_the_examples(seed):
    figures = figures_after_placing(EXAMPLE, 16, np.random.default_rng(seed))
    assert figures["rms_mm"] < EXAMPLE_RMS_MM
    assert figures["worst_mm"] < EXAMPLE_WORST_MM


@seeds(2, 20)
def test_correctives_close_as_much_after_a_rigid_move_and_a_change_of_unit(seed):
    random = np.random.default_rng(seed)
    arm, unit, turn = limbs.arm(), pick(random, UNITS), random.normal(size=4)
    root = replace(
        arm.nodes[0],
        translation=unit * random.uniform(-5, 5, 3),
        rotation=turn / np.linalg.norm(turn),
        scale=[unit] * 3,
    )
    moved = bonewright.Model([root, *arm.nodes[1:]], arm.meshes, arm.clips)
    usual = bonewright.correct(arm).report.gaps.rms_mm
    assert bonewright.correct(moved, metres_per_unit=1 / unit).report.gaps.rms_mm == pytest.approx(usual, rel=0.05)
