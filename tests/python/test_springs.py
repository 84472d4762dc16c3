"""Spring bones that are fitted to a simulation, and written as VRMC_springBone."""

import json

import numpy as np
import pytest

import bonewright
from bonewright import Collider, InputError
from chains import assert_only_rotate
from characters import NAMES, TIMES, assert_only_added_to, to_gltf
from dressing import SIMULATED, body, dressed, garment_frames, hanging, new_channels, rms_mm, save_files
from gltf_files import Gltf
from support import ROOT, bake_file, judge, needs_shared, refusal, run

OPTIONS = ("--clips", "Sway", "--bones", 12, "--springs", "--quality", "fast")


@pytest.fixture(scope="module")
def sprung():
    return dressed(body(), bones=16, springs=True)


@pytest.fixture(scope="module")
def hero(tmp_path_factory):
    return save_files(tmp_path_factory.mktemp("springs"))


@pytest.fixture(scope="module")
def written(hero):
    output = hero.with_name("sprung.glb")
    return output, bake_file(hero.with_name("Sway.npz"), output, "--rig", hero, *OPTIONS)


def assert_valid(tree):
    """By the schema of VRMC_springBone 1.0, and the rules in its text."""
    extension, nodes = tree["extensions"]["VRMC_springBone"], tree["nodes"]
    assert tree["extensionsUsed"].count("VRMC_springBone") == 1
    assert extension["specVersion"] == "1.0"
    assert all(extension.get(name, [0]) for name in ("colliders", "colliderGroups", "springs"))
    for collider in extension.get("colliders", []):
        ((kind, shape),) = collider["shape"].items()
        assert kind in ("sphere", "capsule")
        assert 0 <= collider["node"] < len(nodes)
        assert shape["radius"] >= 0
    for group in extension.get("colliderGroups", []):
        assert set() < set(group["colliders"]) <= set(range(len(extension["colliders"])))
    joints = [joint for spring in extension["springs"] for joint in spring["joints"]]
    assert len({joint["node"] for joint in joints}) == len(joints)
    for joint in joints:
        assert min(joint.get(name, 0) for name in ("hitRadius", "stiffness", "gravityPower", "dragForce")) >= 0
        assert joint.get("dragForce", 0) <= 1
    for spring in extension["springs"]:
        assert spring.get("colliderGroups", [0])
        assert set(spring.get("colliderGroups", [])) <= set(range(len(extension.get("colliderGroups", []))))
        for joint, below in zip(spring["joints"], spring["joints"][1:], strict=False):
            assert below["node"] in nodes[joint["node"]]["children"]


def test_fitted_springs_follow_a_clip_that_was_not_simulated(sprung):
    truth = hanging(body(), "Other")[0]
    held = dressed(body(), bones=16, skeleton="chains", other_clips="rest", quality="fast").model
    assert rms_mm(garment_frames(sprung.model, "Other"), truth) < 0.6 * rms_mm(garment_frames(held, "Other"), truth)
    assert_only_rotate(sprung.model, sprung.report.chains)


def test_the_search_finds_more_drag_for_a_source_that_has_more(sprung):
    def drag_found(drag):
        table = json.loads(sprung.model.drivers.json)
        for joint in table["garments"][0]["outputs"]:
            joint |= {"stiffness": 0.1, "gravity_power": 0.2, "drag_force": drag, "hit_radius": 0}
        source = bonewright.drive(sprung.model, bonewright.DriverTable.from_json(json.dumps(table)), body(), fps=24)
        problem = bonewright.Problem(garment_frames(source, "Sway"), source.meshes[-1].faces, fps=24, name="Sway")
        problem.set_rig(body())
        (garment,) = bonewright.bake(problem, springs=True).model.drivers.garments
        return np.mean([joint.drag_force for joint in garment.springs])

    assert drag_found(0.8) > 2 * drag_found(0.05)


def test_the_table_and_the_report_say_that_they_are_springs(sprung):
    (garment,) = sprung.model.drivers.garments
    assert len(garment.springs) == len(garment.outputs) == 16
    assert garment.simulated == ()
    assert sprung.report.garment.springs
    assert bonewright.DriverTable.from_json(sprung.model.drivers.json).json == sprung.model.drivers.json


def test_a_stored_table_of_springs_opens():
    table = bonewright.DriverTable.from_json((ROOT / "tests/python/stored/springs.drivers.json").read_text())
    (garment,) = table.garments
    assert garment.outputs == ("Spine", "Cloth")
    assert (garment.springs[1].drag_force, *garment.springs[1].tail) == pytest.approx((0.4, 0, 0.2, 0))
    assert garment.spring_colliders[0].radius == pytest.approx(0.1)


def test_drive_keys_them_as_the_bake_did(sprung):
    driven = bonewright.drive(sprung.model, sprung.model.drivers, body(), fps=24)
    assert garment_frames(driven, "Other") == pytest.approx(garment_frames(sprung.model, "Other"), abs=1e-5)
    assert rms_mm(garment_frames(driven, SIMULATED[0]), garment_frames(sprung.model, SIMULATED[0])) < 8


def test_driven_leaves_the_other_clips_to_the_engine():
    assert (
        new_channels(dressed(body(), ["Sway"], springs=True, iterations=1, other_clips="driven").model, "Other") == []
    )


def test_a_player_gives_the_same_at_any_step_rate_and_any_speed_through_the_world(sprung):
    def last_pose(rate, speed):
        player, placement = bonewright.Player(sprung.model.drivers, sprung.model), np.eye(4)
        for step in range(2 * rate + 1):
            placement[0, 3] = speed * step / rate
            local = player.step(sprung.model.pose("Other", step / rate % 1, local=True), 1 / rate, placement=placement)
        return local[len(NAMES) :]

    usual, rest = last_pose(60, 0), sprung.model.pose(None, local=True)[len(NAMES) :]
    assert np.abs(usual - rest).max() > 0.05
    assert last_pose(60, 5) == pytest.approx(usual, abs=1e-4)
    for rate in (30, 144):
        assert last_pose(rate, 0) == pytest.approx(usual, abs=0.02)


def test_given_colliders_keep_their_size_and_push_the_springs():
    wide = Collider("Hips", [(0, 0.1, 0), (0, 0.25, 0)], [0.3, 0.32])
    baked = dressed(body(), ["Sway"], springs=True, iterations=1, colliders=[wide])
    (collider,) = baked.model.drivers.garments[0].spring_colliders
    assert collider.radius == pytest.approx(0.31)
    ends = baked.model.pose("Other", 0.5)[[chain.end_node for chain in baked.report.chains], :3, 3]
    assert np.hypot(ends[:, 0], ends[:, 2]).mean() > 0.28


def test_a_target_a_loop_and_an_engine_go_with_springs():
    positions, triangles = hanging(body(), "Sway")
    problem = bonewright.Problem(positions, triangles, fps=24, name="Sway")
    problem.set_rig(body())
    problem.add_target("Copy", positions[0], triangles)
    baked = bonewright.bake(problem, springs=True, iterations=2, loop=True, engine="unreal")
    assert baked.report.targets[0].rms_mm == pytest.approx(baked.report.gaps.rms_mm, rel=0.1)
    assert baked.model.play("Sway", 0) == pytest.approx(baked.model.play("Sway", 1), abs=1e-5)
    steps = 255 * baked.model.meshes[-1].skin_weights
    assert steps == pytest.approx(np.round(steps), abs=1e-3)


def test_the_file_has_a_valid_spring_for_each_chain(written):
    output, report = written
    tree = Gltf.load(output).json
    assert_valid(tree)
    springs = tree["extensions"]["VRMC_springBone"]["springs"]
    assert [[joint["node"] for joint in spring["joints"]] for spring in springs] == [
        [*range(chain["first_node"], chain["first_node"] + chain["bones"]), chain["end_node"]]
        for chain in report["chains"]
    ]
    assert {spring["center"] for spring in springs} == {0}


@needs_shared
def test_the_report_is_of_the_springs_as_another_player_plays_them(hero, written):
    asset = judge().Asset(written[0])
    from spring_player import play_springs

    states = play_springs(asset, "Sway", TIMES.astype(float), loops=True)
    frames = np.array([asset.positions(asset.meshes[-1], state) for state in states])
    assert rms_mm(frames, hanging(body(), "Sway")[0]) == pytest.approx(written[1]["rms_mm"], rel=0.01)


def test_they_are_added_to_a_vrms_own_springs_and_only_once(hero, tmp_path):
    gltf = to_gltf(body())
    own = {
        "specVersion": "1.0",
        "colliders": [{"node": 1, "shape": {"sphere": {"radius": 0.1}}}],
        "colliderGroups": [{"colliders": [0]}],
        "springs": [{"joints": [{"node": 4}, {"node": 5}], "colliderGroups": [0]}],
    }
    gltf.json["extensions"] = {"VRMC_vrm": {"specVersion": "1.0"}, "VRMC_springBone": own}
    gltf.json["extensionsUsed"] = ["VRMC_vrm", "VRMC_springBone"]
    capsule = {"bone": "Hips", "ends": [[0, 0.1, 0], [0, 0.45, 0]], "radii": [0.1, 0.1]}
    (tmp_path / "body.json").write_text(json.dumps([capsule]))
    rig = ("--rig", gltf.save(tmp_path / "hero.vrm"), "--colliders", tmp_path / "body.json")
    run("bake", hero.with_name("Sway.npz"), *rig, *OPTIONS, "-o", tmp_path / "out.vrm")
    tree = Gltf.load(tmp_path / "out.vrm").json
    assert_valid(tree)
    extension = tree["extensions"]["VRMC_springBone"]
    assert_only_added_to(own, extension)
    assert extension["colliderGroups"][1]["colliders"] == extension["springs"][-1]["colliderGroups"] == [1]

    run("drive", tmp_path / "out.vrm", hero, "-o", tmp_path / "again.vrm")
    assert Gltf.load(tmp_path / "again.vrm").json["extensions"] == tree["extensions"]


def test_a_vrm_of_version_0_gets_a_note(hero, tmp_path):
    gltf = to_gltf(body())
    gltf.json |= {"extensions": {"VRM": {}}, "extensionsUsed": ["VRM"]}
    rig = gltf.save(tmp_path / "old.vrm")
    done = run("bake", hero.with_name("Sway.npz"), "--rig", rig, *OPTIONS, "-o", tmp_path / "out.vrm")
    assert "VRM 0.x" in done.stderr


@pytest.mark.parametrize(
    ("field", "value"), [("drag_force", 1.5), ("stiffness", -1), ("tail", [0, 0]), ("parent_input", 99)]
)
def test_a_table_with_a_bad_spring_is_refused(sprung, field, value):
    table = json.loads(sprung.model.drivers.json)
    table["garments"][0]["outputs"][1][field] = value
    with pytest.raises(InputError, match=field):
        bonewright.DriverTable.from_json(json.dumps(table))


@pytest.mark.parametrize(
    "options",
    [
        ("--skeleton", "free"),
        ("--max-gap", 9),
        ("--detail-keys", 2),
        ("--other-clips", "rest"),
        ("--bone-scale", "axes"),
    ],
    ids=lambda options: options[0],
)
def test_what_contradicts_springs_is_refused_naming_both(hero, options):
    message = refusal(hero.with_name("Sway.npz"), "--rig", hero, "--springs", *options)
    assert "--springs" in message
    assert options[0] in message


def test_springs_need_a_rig(hero):
    assert "--rig" in refusal(hero.with_name("Sway.npz"), "--springs")
