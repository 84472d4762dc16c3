"""A character's one driver table: how the tools add to it and carry it on, and what `drive` keys from it."""

import json
import shutil
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

import bonewright
from blenders import blender, in_blender  # noqa: F401 (a fixture)
from bonewright import Clip, DriverTable, InputError, Model
from characters import NAMES, swaying, to_gltf
from dressing import body, dressed, garment_frames, new_channels, renamed, rms_mm, save_files
from gltf_files import Gltf
from support import measure_file, run

QUICK_CORRECT = ("--max-keys", 4, "--mixed-poses", 10, "--smoothing", 3, "--every", 4)


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    return save_files(tmp_path_factory.mktemp("table")).parent


@pytest.fixture
def here(sources, tmp_path, monkeypatch):
    shutil.copytree(sources, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def skirt(character, output, *more, clip="Sway", status=0):
    return run(
        "bake", f"{clip}.npz", "--rig", character, "--clips", clip, "--bones", 4, "-o", output, *more, status=status
    )


def collar(character, output):
    return run("bake", "collar_Sway.npz", "--rig", character, "--clips", "Sway", "--bones", 3, "-o", output)


def correct(character, output, *more):
    return run("correct", character, "-o", output, *QUICK_CORRECT, *more)


def helpers(character, output):
    return run("budget", character, "-o", output, "--influences", 2, "--helper-bones", 1, "--clips", "Sway")


def table(path):
    return DriverTable.from_json(path.read_bytes())


def counts(path):
    found = table(path)
    return len(found.keys), len(found.garments), len(found.helpers)


def keyed_in(path, clip):
    """The values of each node's and property's channel, where it has more than one key."""
    gltf = Gltf.load(path)
    animation = next(a for a in gltf.json["animations"] if a["name"] == clip)
    found = {}
    for channel in animation["channels"]:
        target, sampler = channel["target"], animation["samplers"][channel["sampler"]]
        name = gltf.json["nodes"][target["node"]]["name"], target["path"]
        assert name not in found
        found[name] = gltf.read(sampler["output"])
    return {name: values for name, values in found.items() if len(values) > 1}


ORDERS = [(skirt, correct, helpers, collar), (correct, helpers, collar, skirt), (helpers, collar, skirt, correct)]
SLOW_ORDERS = [order for order in permutations(ORDERS[0]) if order not in ORDERS]


@pytest.mark.parametrize(
    "order",
    [*ORDERS, *(pytest.param(order, marks=pytest.mark.full) for order in SLOW_ORDERS)],
    ids=lambda order: "-".join(step.__name__ for step in order),
)
def test_one_table_holds_all_in_any_order_and_drive_keys_all(here, order):
    file = "hero.glb"
    for step in order:
        before, file = file, f"{step.__name__}.glb"
        assert "driver" not in step(before, file).stderr
    whole = table((here / file).with_suffix(".drivers.json"))
    assert counts((here / file).with_suffix(".drivers.json")) == (4, 2, 1)

    summary = run("drive", file, "hero.glb", "--clips", "Other", "-o", "out.glb").stdout
    assert "out.glb: the amounts of 4 keys, 1 helper bone, 2 garments, in Other" in summary
    keyed = keyed_in(here / "out.glb", "Other")
    for bone in (bone for driver in (*whole.garments, *whole.helpers) for bone in driver.outputs):
        assert np.ptp(keyed[bone, "rotation"], axis=0).max() > 1e-3
    assert any(path == "weights" for _, path in keyed)
    assert table(here / "out.drivers.json").json == whole.json


def test_the_released_fields_alone_give_the_same_amounts(here):
    """Those are all that a reader of the first release looks at. Unity's JsonUtility reads no list of lists."""
    correct("hero.glb", "corrected.glb")
    helpers("corrected.glb", "helped.glb")
    skirt("helped.glb", "out.glb")
    before, after = (json.loads((here / f"{name}.drivers.json").read_text()) for name in ("corrected", "out"))
    assert {name: after[name] for name in before} == before
    assert [item["version"] for item in (*after["garments"], *after["helpers"])] == [1, 1]
    assert "[[" not in json.dumps(after)

    skirt("hero.glb", "alone.glb")
    alone = json.loads((here / "alone.drivers.json").read_text())
    assert (alone["version"], alone["joints"], alone["keys"]) == (1, [], [])


def test_correct_keeps_a_tables_own_keys():
    smile = bonewright.Shape("Smile", np.ones((1, 3)), vertices=[0])
    rig = body()
    joint = {"bone": "Head", "parent": "Chest", "node": 5, "rest": [0, 0, 0, 1], "frame": [0, 0, 0, 1]}
    key = {"shape": "Smile", "joint": 0, "axis": "twist", "angles": [0, 0.2, 0.2, 1]}
    own = DriverTable.from_json(
        json.dumps({"format": "bonewright-drivers", "version": 1, "joints": [joint], "keys": [key]})
    )
    character = Model(rig.nodes, [replace(rig.meshes[0], shapes=[smile])], rig.clips, own)
    both = bonewright.correct(character, max_keys=2, mixed_poses=5, smoothing=3).drivers
    assert [key.shape for key in both.keys][2:] == ["Smile"]
    played = [(both.amounts(rig, 0, time)[2], own.amounts(rig, 0, time)[0]) for time in (0, 0.25, 0.5, 0.75)]
    assert np.ptp(played, axis=1).max() == 0 < np.max(played)


def test_a_script_that_removes_only_its_output_runs_again_and_loses_nothing(here):
    skirt("hero.glb", "out.glb")
    first = (here / "out.drivers.json").read_text()
    (here / "out.glb").unlink()
    assert "drivers" not in skirt("hero.glb", "out.glb").stderr
    (here / "out.glb").unlink()
    assert "which is now out.drivers.old1.json" in skirt("hero.glb", "out.glb", clip="Lean").stderr
    assert (here / "out.drivers.old1.json").read_text() == first
    assert table(here / "out.drivers.json").garments[0].simulated == ("Lean",)

    skirt("hero.glb", "out.glb", "--force")
    assert (here / "out.drivers.json").read_text() == first
    (here / "out.drivers.json").write_text("mine")
    skirt("hero.glb", "out.glb", "--force")
    assert [path.read_text() for path in sorted(here.glob("out.drivers.old*"))] == [first, "mine"]


def test_a_table_from_another_run_is_never_taken_for_the_characters(here):
    skirt("hero.glb", "out.glb")
    again = skirt("hero.glb", "out.glb", "--other-clips", "rest", "--force", "--frames", "0:15")
    assert "out.drivers.json is from another run" in again.stderr
    assert "has another rest pose" in run("drive", "out.glb", "hero.glb", "-o", "driven.glb", status=2).stderr
    assert "is ignored. out.drivers.json: " in collar("out.glb", "both.glb").stderr
    assert counts(here / "both.drivers.json") == (0, 1, 0)
    assert "has another rest pose" in skirt("out.glb", "named.glb", "--drivers", "out.drivers.json", status=2).stderr


@pytest.mark.parametrize("content", ["mine", None])
def test_a_foreign_table_beside_the_input_gets_a_note(here, content):
    correct("hero.glb", "corrected.glb")
    (here / "hero.drivers.json").write_text(content or (here / "corrected.drivers.json").read_text())
    assert "The driver table beside hero.glb is ignored" in skirt("hero.glb", "out.glb").stderr
    assert counts(here / "out.drivers.json") == (0, 1, 0)


def test_a_lost_table_is_noticed_and_can_be_named(here):
    correct("hero.glb", "corrected.glb")
    skirt("corrected.glb", "dressed.glb")
    (here / "dressed.drivers.json").rename(here / "moved.json")
    said = helpers("dressed.glb", "lacking.glb").stderr
    assert 'Nothing drives the bone "Bone_001" and 3 more: the character has no driver table' in said
    assert 'Nothing drives the shape key "BW_' in said
    said = run("drive", "dressed.glb", "hero.glb", "--drivers", "corrected.drivers.json", "-o", "old.glb").stderr
    assert "3 more: corrected.drivers.json lacks the driver" in said
    assert "drives" not in run("budget", "dressed.glb", "--drivers", "moved.json", "-o", "out.glb").stderr
    assert table(here / "out.drivers.json").json == table(here / "moved.json").json


def test_the_inputs_table_is_not_replaced_by_an_output_with_its_stem(here):
    correct("hero.glb", "corrected.glb")
    (here / "corrected.glb").rename(here / "corrected.vrm")
    skirt("corrected.vrm", "corrected.glb", "--force")
    assert counts(here / "corrected.drivers.json") == (4, 0, 0)
    assert counts(here / "corrected.glb.drivers.json") == (4, 1, 0)
    assert "1 garment" in run("drive", "corrected.glb", "hero.glb", "-o", "out.glb").stdout
    assert (
        "named twice"
        in skirt("corrected.vrm", "a.glb", "--report", "corrected.drivers.json", "--force", status=2).stderr
    )


def test_the_table_of_correct_keeps_its_usual_name_after_a_bake(here):
    skirt("hero.glb", "out.glb")
    (here / "out.glb").rename(here / "out.vrm")
    assert "which is now out.vrm.drivers.json" in correct("out.vrm", "out.glb").stderr
    assert counts(here / "out.drivers.json") == (4, 1, 0)
    assert counts(here / "out.vrm.drivers.json") == (0, 1, 0)

    skirt("hero.glb", "again.glb")
    (here / "again.glb").unlink()
    correct("hero.glb", "again.glb")
    assert counts(here / "again.drivers.json") == (4, 0, 0)
    assert counts(here / "again.drivers.old1.json") == (0, 1, 0)


def test_a_start_keeps_the_driver_and_its_table_learns_the_new_clip(here):
    skirt("hero.glb", "dressed.glb")
    assert "driver" not in run("bake", "Lean.npz", "--onto", "dressed.glb", "--clips", "Lean", "-o", "more.glb").stderr
    assert table(here / "more.drivers.json").garments[0].simulated == ("Sway", "Lean")
    summary = run("drive", "more.glb", "hero.glb", "-o", "out.glb").stdout
    assert "keyed by its driver in 2 clips, and keeps its solved keys in Sway, Lean." in summary
    gaps = [
        measure_file(here / "Lean.npz", here / f"{name}.glb", "--clips", "Lean")["rms_mm"]
        for name in ("out", "more", "dressed")
    ]
    assert gaps[0] == gaps[1] < gaps[2]

    said = run("bake", "Sway.npz", "--start", "dressed.glb", "--clips", "Sway", "-o", "refined.glb").stderr
    assert "was fitted to its earlier weights" in said
    assert counts(here / "refined.drivers.json") == (0, 1, 0)


@pytest.mark.parametrize(("scale", "noted"), [(1, False), (0.01, True), (100, True)])
def test_clips_whose_bones_are_in_another_unit_get_a_note(here, scale, noted):
    skirt("hero.glb", "dressed.glb")
    rig = body(scale)
    bob = bonewright.Channel(1, "translation", [0, 1], np.outer([1, 1.1], rig.nodes[1].translation))
    to_gltf(Model(rig.nodes, rig.meshes, [Clip("Bob", [bob])])).save(here / "clips.glb")
    said = run("drive", "dressed.glb", "clips.glb", "-o", "out.glb").stderr
    assert (f"The bones of clips.glb are {1 / scale:g} times as long" in said) == noted


@pytest.mark.full
def test_the_table_goes_through_fbx_and_back(here, blender):  # noqa: F811
    helpers("hero.glb", "helped.glb")
    skirt("helped.glb", "dressed.glb")
    skirt("helped.glb", "other.fbx")
    assert "driver" not in correct("other.fbx", "corrected.glb").stderr
    assert counts(here / "corrected.drivers.json") == (4, 1, 1)
    run("drive", "other.fbx", "hero.glb", "-o", "from_fbx.glb")
    gaps = [
        measure_file(here / "Other.npz", here / name, "--clips", "Other")["rms_mm"]
        for name in ("from_fbx.glb", "dressed.glb")
    ]
    assert gaps[0] == pytest.approx(gaps[1], rel=0.1)


def test_a_table_drives_its_character_saved_as_usd(here, blender):  # noqa: F811
    skirt("hero.glb", "dressed.glb")
    in_blender(blender, "usd", "dressed.glb", "dressed.usdc")
    assert "1 garment" in run("drive", "dressed.usdc", "hero.glb", "--clips", "Other", "-o", "from_usd.glb").stdout
    gaps = [
        measure_file(here / "Other.npz", here / name, "--clips", "Other")["rms_mm"]
        for name in ("from_usd.glb", "dressed.glb")
    ]
    assert gaps[0] == pytest.approx(gaps[1], rel=0.1)


@pytest.fixture(scope="module")
def model():
    return dressed(body(), ["Sway", "Lean"]).model


class TestWhichKeysDriveKeeps:
    @staticmethod
    def gap_to_solved(model, animations):
        driven = bonewright.drive(model, model.drivers, animations, clips=["Sway"])
        return rms_mm(garment_frames(driven, 0), garment_frames(model, "Sway")), driven.drivers.garments[0].simulated

    def test_a_simulated_clip_gets_the_characters_solved_keys(self, model):
        assert self.gap_to_solved(model, body()) == (0, ("Sway", "Lean"))

    def test_its_own_keys_come_first(self, model):
        edited = [
            replace(c, values=c.values + 0.01) if c.target >= len(NAMES) and c.property == "translation" else c
            for c in model.clips[0].channels
        ]
        assert self.gap_to_solved(model, Model(model.nodes, clips=[Clip("Sway", edited)]))[0] > 10

    def test_keys_at_rest_and_those_of_another_bake_are_not_its_own(self, model):
        other = dressed(body(), ["Sway"], bones=9, other_clips="rest").model
        still = dressed(body(), ["Sway", "Lean"], other_clips="rest").model
        at_rest = Clip("Sway", [*body().clips[0].channels, *new_channels(still, "Other")])
        for animations in (other, Model(still.nodes, clips=[at_rest])):
            assert self.gap_to_solved(model, animations)[0] == 0

    def test_another_motion_with_that_name_gets_the_drivers_keys(self, model):
        changed = Model(body().nodes, clips=[swaying("Sway", 9), swaying("New", 9)])
        driven = bonewright.drive(model, model.drivers, changed)
        assert np.array_equal(garment_frames(driven, "Sway"), garment_frames(driven, "New"))
        assert driven.drivers.garments[0].simulated == ("Lean",)

    def test_other_clips_get_the_drivers_keys_whatever_they_have(self, model):
        copies = [Model(source.nodes, clips=[renamed(source.clips[0], "Copy")]) for source in (model, body())]
        played = [garment_frames(bonewright.drive(model, model.drivers, copy), 0) for copy in copies]
        assert np.array_equal(*played)

    def test_another_skeleton_is_refused(self, model):
        nodes = [replace(node, name=node.name.replace("Spine", "Back")) for node in body().nodes]
        with pytest.raises(InputError, match="animations' skeleton has no bone \"Spine"):
            bonewright.drive(model, model.drivers, Model(nodes, clips=body().clips))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda garments: garments[0].update(version=2), "garment 0 of the driver table has version 2"),
        (lambda garments: garments[0]["outputs"][0].update(local_rest=[1]), 'has 1 numbers in "local_rest"'),
        (lambda garments: garments.append(garments[0]), 'moves the bone "Bone_001" twice'),
    ],
)
def test_a_damaged_garment_is_refused(here, change, message):
    skirt("hero.glb", "out.glb")
    tree = json.loads((here / "out.drivers.json").read_text())
    change(tree["garments"])
    (here / "out.drivers.json").write_text(json.dumps(tree))
    assert message in run("drive", "out.glb", "hero.glb", "-o", "driven.glb", status=2).stderr
