"""Chains: connected bones that only rotate, alone and on a rig."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest

import bonewright
import meshes
from bonewright import InputError, Model, Node
from chains import assert_only_rotate, half_and_half, joints_of
from characters import NAMES, TIMES
from dressing import SIMULATED, body, dressed, garment_frames, hanging, rms_mm
from support import note_codes, played, refusal, save_cache
from wardrobe import edge_lengths


def flag(frames=16, phase=0.0):
    """A metre of cloth that waves without stretching, from a pole at x = 0."""
    u, v, triangles = meshes.grid(21, 9)
    turns = 0.5 * np.sin(5 * u + 2 * v + phase - 2 * np.pi * np.linspace(0, 1, frames)[:, None]).reshape(frames, 21, 9)
    x, z = (np.cumsum(step / 20, axis=1) - step[:, :1] / 20 for step in (np.cos(turns), np.sin(turns)))
    return np.stack(np.broadcast_arrays(x.reshape(frames, -1), 0.6 * v, z.reshape(frames, -1)), -1).astype(
        "f4"
    ), triangles


def chains_of(positions, triangles, bones=13, **options):
    return bonewright.bake(bonewright.Problem(positions, triangles), bones=bones, skeleton="chains", **options)


@pytest.fixture(scope="module")
def waving():
    return chains_of(*flag())


@pytest.fixture(scope="module")
def skirt():
    return dressed(body(), bones=16, skeleton="chains")


def test_a_flags_chains_hang_from_its_pole_and_follow_it(waving):
    model, chains = waving.model, waving.report.chains
    assert waving.report.gaps.rms_mm < 12
    assert sum(len(chain.nodes) for chain in chains) == 12  # and one bone holds the pole
    assert {model.nodes[model.nodes[chain.nodes[0]].parent].name for chain in chains} == {"Bone_001"}
    for chain in chains:
        assert abs(joints_of(model, chain)[0, 0]) < 0.03 < 0.8 < joints_of(model, chain)[-1, 0]
    assert np.abs(played(model, 16) - flag()[0])[:, :9].max() < 1e-5
    assert_only_rotate(model, chains)
    assert note_codes(waving.report) == []


@pytest.mark.parametrize("baked", ["waving", "skirt"])
def test_each_bone_points_along_y_at_its_child_with_a_steady_roll(request, baked):
    baked = request.getfixturevalue(baked)
    nodes, mesh = baked.model.nodes, baked.model.meshes[-1]
    weighted = set(mesh.joints[mesh.skin_joints[mesh.skin_weights > 0]])
    for chain in baked.report.chains:
        for parent, child in zip(chain.nodes, [*chain.nodes[1:], chain.end_node], strict=True):
            assert nodes[child].parent == parent
            assert nodes[child].translation[0] == nodes[child].translation[2] == 0 < nodes[child].translation[1]
            assert abs(nodes[child].rotation[1]) < 1e-6
        assert chain.end_node not in weighted
        assert set(chain.nodes) <= weighted


def test_a_symmetric_skirt_gets_mirrored_chains_that_are_named_by_their_places(skirt):
    model = skirt.model
    rests = {node.name: matrix for node, matrix in zip(model.nodes, model.pose(None), strict=True)}
    new = list(rests)[len(NAMES) :]
    assert all(re.fullmatch(r"Bone_(Front|Back|Side)\d_(\d\d|End)(\.[LR])?", name) for name in new)
    assert sum(name.endswith(".L") for name in new) >= len(new) / 4
    mirror = np.diag([-1, 1, 1, 1])
    for name in new:
        image = name[:-1] + {"L": "R", "R": "L"}.get(name[-1], name[-1])
        assert rests[image] == pytest.approx(mirror @ rests[name] @ mirror, abs=1e-4)
        x, _, z = rests[name][:3, 3]
        assert x > 0 or not name.endswith(".L")
        assert "Side" in name or (z > 0) == ("Front" in name)


def test_a_skirt_that_is_longer_on_one_side_is_not_mirrored():
    positions, triangles = hanging(body(), "Sway")
    ring = np.tile(positions[:, :16], (1, 8, 1))
    longer = 1 + 0.5 * np.tile(np.cos(np.linspace(0, 2 * np.pi, 16, endpoint=False)), 8)[:, None]
    problem = bonewright.Problem(ring + (positions - ring) * longer, triangles, fps=24, name="Sway")
    problem.set_rig(body())
    names = [chain.name for chain in bonewright.bake(problem, skeleton="chains", other_clips="rest").report.chains]
    assert not any(name.endswith((".L", ".R")) for name in names)
    assert {re.sub(r"Bone_|\d", "", name) for name in names} & {"Left", "Right"}


def test_left_is_where_the_rigs_names_put_it():
    """As in VRM 0.x, which faces the other way."""
    rig = body()
    hands = [Node("LeftHand", 3, (-0.3, 0, 0)), Node("RightHand", 3, (0.3, 0, 0))]
    mesh, joints = rig.meshes[0], rig.meshes[0].skin_joints.copy()
    joints[-1], joints[-2] = len(NAMES), len(NAMES) + 1
    binds = np.linalg.inv(Model([*rig.nodes, *hands]).pose(None))
    mesh = replace(mesh, skin_joints=joints, joints=np.arange(len(binds)), inverse_binds=binds)
    baked = dressed(Model([*rig.nodes, *hands], [mesh], rig.clips), ["Sway"], skeleton="chains", other_clips="rest")
    sides = {chain.name[-2:]: joints_of(baked.model, chain)[-1, 0] for chain in baked.report.chains}
    assert sides[".L"] < 0 < sides[".R"]


def test_the_up_axis_names_a_flags_chains():
    positions, triangles = flag()
    problem = bonewright.Problem(positions[..., [0, 2, 1]], triangles)
    problem.set_up((0, 0, 2))
    baked = bonewright.bake(problem, bones=9, skeleton="chains", quality="fast")
    by_height = sorted(baked.report.chains, key=lambda chain: joints_of(baked.model, chain)[0, 2])
    assert by_height[0].name.startswith("Bone_Bottom")
    assert by_height[-1].name == "Bone_Top1"
    with pytest.raises(InputError, match="up"):
        problem.set_up((0, 0, 0))


def test_chains_on_a_rig_follow_a_clip_that_was_not_simulated(skirt):
    truth = hanging(body(), "Other")[0]
    free = dressed(body(), bones=16).model
    assert rms_mm(garment_frames(skirt.model, "Other"), truth) < 1.25 * rms_mm(garment_frames(free, "Other"), truth)
    assert_only_rotate(skirt.model, skirt.report.chains)

    table = bonewright.DriverTable.from_json(skirt.model.drivers.json)
    assert table.json == skirt.model.drivers.json
    driven = bonewright.drive(skirt.model, table, body(), fps=24)
    assert garment_frames(driven, "Other") == pytest.approx(garment_frames(skirt.model, "Other"), abs=1e-5)


def test_a_player_keeps_the_joints_shut(skirt):
    player, rest = bonewright.Player(skirt.model.drivers, skirt.model), skirt.model.pose(None, local=True)
    for time in TIMES:
        local = player.step(skirt.model.pose("Other", time, local=True), TIMES[1])
    assert local[len(NAMES) :, :3, 3] == pytest.approx(rest[len(NAMES) :, :3, 3], abs=1e-5)
    assert np.abs(local - rest)[len(NAMES) :].max() > 0.02


def test_a_blend_of_two_clips_does_not_shrink_the_mesh():
    """The flag swings to one side of its pole in one clip, and to the other in the other."""
    positions, triangles = flag()

    def swung(angle):
        turn = angle * np.linspace(0, 1, 16)[:, None]
        x, y, z = positions.transpose(2, 0, 1)
        return np.stack([x * np.cos(turn) - z * np.sin(turn), y, x * np.sin(turn) + z * np.cos(turn)], -1)

    def length_in_blend(skeleton):
        problem = bonewright.Problem(swung(1.1), triangles, name="Left")
        problem.add_clip(swung(-1.1), name="Right")
        blend = half_and_half(bonewright.bake(problem, bones=13, skeleton=skeleton).model, "Left", "Right", 0.5)
        return np.linalg.norm(np.diff(blend.reshape(21, 9, 3), axis=0), axis=2).sum(axis=0).mean()

    assert length_in_blend("free") < 0.8 < 0.95 < length_in_blend("chains") < 1.05


def test_a_posed_bone_moves_only_the_cloth_below_it(waving):
    model, chain = waving.model, waving.report.chains[0]
    bone, nodes = chain.nodes[-1], list(model.nodes)
    nodes[bone] = replace(nodes[bone], rotation=(0.26, 0, 0, 0.97))
    rest, posed = model.play(None), Model(nodes, model.meshes).play(None)
    moved = np.linalg.norm(posed - rest, axis=1)
    assert moved.max() > 0.03
    assert moved[rest[:, 0] < joints_of(model, chain)[-3, 0] - 0.1].max() < 0.003
    assert (edge_lengths(posed[None], flag()[1]) / edge_lengths(rest[None], flag()[1])).max() < 1.6


def test_without_a_rig_the_chains_hang_from_the_part_that_moves_rigidly():
    positions, triangles = hanging(body(), "Sway")
    baked = chains_of(positions, triangles, quality="fast")
    assert np.abs(played(baked.model, len(TIMES)) - positions)[:, :16].max() < 1e-5
    for chain in baked.report.chains:
        assert np.linalg.norm(positions[0, :16] - joints_of(baked.model, chain)[0], axis=1).min() < 0.05
    assert "chains_not_held" not in note_codes(baked.report)


def test_pins_choose_where_they_hang_and_without_any_a_note_asks_for_some():
    positions, triangles = flag()
    positions = positions * np.linspace(1, 1.05, 16, dtype="f4")[:, None, None] + [0, 0, 0.1] * positions[:, 40:41]
    assert "chains_not_held" in note_codes(chains_of(positions, triangles, quality="fast").report)

    problem = bonewright.Problem(positions, triangles)
    problem.set_pins(np.arange(180, 189))
    baked = bonewright.bake(problem, bones=16, skeleton="chains", quality="fast")
    assert "chains_not_held" not in note_codes(baked.report)
    assert all(joints_of(baked.model, chain)[0, 0] > 0.8 for chain in baked.report.chains)


def test_each_strand_of_hair_gets_a_chain_that_is_as_long_as_it():
    positions, triangles = flag()
    strands = [(positions * [size, 0.05, size] + [0, i, 0], triangles) for i, size in enumerate((1, 0.4, 0.7))]
    baked = chains_of(*meshes.join(*strands), bones=19)
    lengths = {}
    for chain in baked.report.chains:
        joints = joints_of(baked.model, chain)
        lengths[round(joints[0, 1])] = np.linalg.norm(np.diff(joints, axis=0), axis=1).sum()
    assert [lengths[i] for i in range(3)] == pytest.approx([1, 0.4, 0.7], rel=0.12)


def test_a_source_with_nothing_loose_gets_no_chains_and_a_note():
    positions, triangles = flag()
    baked = chains_of(positions[:1].repeat(3, axis=0), triangles)
    assert (baked.report.chains, baked.report.gaps.worst_mm) == ([], pytest.approx(0, abs=0.01))
    assert "no_chains" in note_codes(baked.report)


def test_chains_on_what_swells_get_a_note():
    positions, triangles = flag()
    swelling = positions * np.linspace(1, 3, 16, dtype="f4")[:, None, None]
    assert "chains_do_not_suit" in note_codes(chains_of(swelling, triangles, quality="fast").report)


def test_a_dense_flag_gets_chains_that_all_reach_its_end():
    """Its sample is irregular, unlike its grid."""
    baked = chains_of(*meshes.banner(90, 54, 8), bones=25, quality="fast")
    assert all(joints_of(baked.model, chain)[-1, 0] > 0.85 for chain in baked.report.chains)


def test_a_largest_gap_finds_the_number_of_bones(waving):
    limit = 1.3 * waving.report.gaps.worst_mm
    baked = chains_of(*flag(), bones=64, max_gap_mm=limit)
    assert baked.report.max_gap_met
    assert baked.report.gaps.worst_mm <= limit
    assert baked.report.bones <= 16
    assert_only_rotate(baked.model, baked.report.chains)


def test_a_loop_a_target_an_engine_and_fewer_keys_go_with_chains(waving):
    positions, triangles = flag()
    problem = bonewright.Problem(positions[:14], triangles)
    problem.add_target("LOD", positions[0], triangles, influences=2)
    baked = bonewright.bake(problem, bones=13, skeleton="chains", loop=True, engine="unreal", key_tolerance_mm=3)
    model, report = baked.model, baked.report
    assert_only_rotate(model, report.chains)
    assert model.play(0, 0) == pytest.approx(model.play(0, 13 / 30), abs=1e-5)
    assert report.unlooped.rms_mm < 2 * waving.report.gaps.rms_mm
    assert report.targets[0].rms_mm < 2 * report.gaps.rms_mm
    assert report.bone_keys_dropped > 0
    steps = 255 * model.meshes[-1].skin_weights
    assert steps == pytest.approx(np.round(steps), abs=1e-3)


@pytest.mark.parametrize("keep", ["weights", "nothing"])
def test_a_starts_chains_stay_chains(waving, keep):
    problem = bonewright.Problem(*flag(phase=0.4), name="Later")
    problem.set_start(waving.model, keep=keep)
    baked = bonewright.bake(problem)
    assert len(baked.model.nodes) == len(waving.model.nodes)
    assert_only_rotate(baked.model, waving.report.chains)
    assert baked.report.gaps.rms_mm < 1.5 * waving.report.gaps.rms_mm
    with pytest.raises(InputError, match=r"set_start.*bone_scale"):
        bonewright.bake(problem, bone_scale="uniform")


def test_a_second_garment_gets_another_prefix(skirt):
    both = dressed(skirt.model, SIMULATED[:1], garment=("Head", 1.1, 0.2), bones=2, quality="fast")
    assert [garment.name for garment in both.model.drivers.garments] == ["Bone", "Bone2"]


def test_the_result_is_the_same_on_any_number_of_threads(waving):
    assert np.array_equal(played(chains_of(*flag(), threads=1).model, 16), played(waving.model, 16))


def test_the_json_lists_the_chains(waving):
    assert json.loads(waving.report.json)["chains"] == [
        {"name": c.name, "bones": len(c.nodes), "first_node": c.nodes[0], "end_node": c.end_node}
        for c in waving.report.chains
    ]


@pytest.mark.parametrize(
    "options",
    [("--bone-scale", "axes"), ("--bones", "1"), ("--start", "start.glb")],
    ids=lambda options: options[0],
)
def test_what_contradicts_chains_is_refused_naming_both(tmp_path, options):
    message = refusal(save_cache(tmp_path / "flag.npz", *flag()), "--skeleton", "chains", *options)
    assert "--skeleton" in message
    assert options[0] in message
