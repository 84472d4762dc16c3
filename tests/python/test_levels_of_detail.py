"""Targets with fewer bones and influences than their source."""

import numpy as np
import pytest

import bonewright
import characters
import meshes
from cache_files import obj_text
from support import bake, bake_file, distances_mm, played, refusal, save_cache

SOURCE, COARSE = meshes.banner(), meshes.banner(16, 10)


def with_level(source=SOURCE, level=COARSE, options=None, **limits):
    problem = bonewright.Problem(*source)
    problem.add_target("Far", level[0][0], level[1], **limits)
    return bonewright.bake(problem, **(options or {}))


def used_joints(mesh):
    return set(mesh.skin_joints[mesh.skin_weights > 0])


@pytest.mark.parametrize(("bones", "influences"), [(8, 2), (8, 0), (0, 1), (1, 0)])
def test_a_level_keeps_to_its_limits_on_the_same_skeleton(bones, influences):
    baked = with_level(bones=bones, influences=influences)
    far, near = baked.model.meshes
    assert np.array_equal(far.joints, near.joints)
    assert len(used_joints(far)) == pytest.approx(bones or 16, abs=0 if bones else 3)
    assert (far.skin_weights > 0).sum(axis=1).max() == min(influences or 4, bones or 16)
    assert far.skin_weights.sum(axis=1) == pytest.approx(1, abs=1e-5)

    frames = played(baked.model, 24)
    assert np.array_equal(frames[:, len(far.positions) :], played(bake(*SOURCE).model, 24))
    true_mm = distances_mm(frames[:, : len(far.positions)], COARSE[0])
    assert baked.report.targets[0].rms_mm == pytest.approx(np.sqrt(np.mean(true_mm**2)), rel=0.1)


def test_its_bones_are_chosen_well():
    """Each cube has a smaller one inside it, which slides by 3 mm. So those two should share a bone."""
    alone = meshes.debris(3, 24)
    positions, triangles = meshes.join(alone, alone)
    centres = np.repeat(alone[0].reshape(24, 3, 8, 3).mean(axis=2), 8, axis=1)
    positions[:, 24:] = (alone[0] + centres) / 2
    positions[:, 24:, 0] += np.linspace(0, 0.003, 24)[:, None]
    baked = with_level((positions, triangles), (positions, triangles), {"bones": 6}, bones=3)
    assert baked.report.bones == 6
    assert baked.report.targets[0].worst_mm < 3.1


def test_detail_keys_make_up_for_the_bones_that_it_lacks():
    plain, keyed = (with_level(options={"detail_keys": keys}, bones=6).report.targets[0] for keys in (0, 4))
    assert keyed.rms_mm < 0.7 * plain.rms_mm


def test_a_start_that_is_solved_again_keeps_its_levels_limits():
    problem = bonewright.Problem(*SOURCE)
    problem.set_start(with_level(bones=6, influences=2).model)
    far = bonewright.bake(problem).model.meshes[0]
    assert (len(used_joints(far)), (far.skin_weights > 0).sum(axis=1).max()) == (6, 2)


def test_on_a_rig_the_characters_bones_do_not_count():
    rig = characters.column()
    positions, triangles = characters.skirt(rig)
    problem = bonewright.Problem(positions, triangles, fps=24, name="Sway")
    problem.set_rig(rig)
    problem.add_target("Far", positions[0], triangles, bones=3, influences=2)
    model = bonewright.bake(problem, bones=10).model
    far = model.meshes[1]
    assert sum(far.joints[joint] >= len(characters.NAMES) for joint in used_joints(far)) == 3
    assert distances_mm(model.play("Sway", 0.5)[len(characters.REST) :][:24], positions[12, :24]).max() < 2


def test_the_program_takes_a_limit_for_each_target(tmp_path):
    source, targets = save_cache(tmp_path / "banner.npz", *SOURCE), []
    for name, (positions, triangles) in {"Mid": meshes.banner(23, 17), "Far": COARSE}.items():
        (tmp_path / f"{name}.obj").write_text(obj_text(positions[0], triangles))
        targets += "--target", tmp_path / f"{name}.obj"
    report = bake_file(source, tmp_path / "lod.glb", *targets, "--target-bones", "10,5", "--target-influences", "3,2")
    assert [(each["bones"], each["influences"]) for each in report["targets"]] == [(10, 3), (5, 2)]

    assert "--target-bones" in refusal(source, *targets, "--target-bones", "10,5,3")
    assert "--target" in refusal(source, "--target-bones", 4)
    said = refusal(source, *targets, "--target-influences", "8,2")
    assert "--target-influences" in said
    assert "--influences" in said
