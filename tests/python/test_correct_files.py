"""`bonewright correct` and `drive` on files, and the figures that they must reach on real characters."""

import json

import numpy as np
import pytest

import bonewright
import deformers
from characters import assert_only_added_to, to_gltf
from gltf_files import Gltf
from limbs import NORMALS, REST, TRIANGLES, arm, flex
from support import SHARED, judge, needs_shared, run

CHARACTERS = SHARED / "data/characters"


def correct_file(source, output, *options):
    run("correct", source, "-o", output, "--report", output.with_suffix(".json"), "--force", *options)
    return json.loads(output.with_suffix(".json").read_text())


def arm_gltf(*clips):
    gltf = to_gltf(arm(clips or [flex(), flex("Other", elbow=50)]))
    gltf.json["meshes"][0]["primitives"][0]["attributes"]["NORMAL"] = gltf.accessor(NORMALS)
    return gltf


def amounts_in(gltf, clip):
    animation = next(a for a in gltf.json["animations"] if a["name"] == clip)
    samplers = [animation["samplers"][c["sampler"]] for c in animation["channels"] if c["target"]["path"] == "weights"]
    return [
        (gltf.read(s["input"]).ravel(), gltf.read(s["output"]).reshape(len(gltf.read(s["input"])), -1))
        for s in samplers
    ]


def test_the_file_gains_sparse_named_targets_and_every_clip_the_tables_amounts(tmp_path):
    source = arm_gltf()
    report = correct_file(source.save(tmp_path / "in.glb"), tmp_path / "out.glb", "--clips", "Flex")
    written = Gltf.load(tmp_path / "out.glb")
    assert_only_added_to(json.loads(json.dumps(source.json)), written.json)
    assert written.buffer.startswith(source.buffer)

    table, mesh = (
        bonewright.DriverTable.from_json((tmp_path / "out.drivers.json").read_bytes()),
        written.json["meshes"][0],
    )
    assert mesh["extras"]["targetNames"] == [key.shape for key in table.keys]
    assert mesh["weights"] == [0] * report["keys"]
    for target in mesh["primitives"][0]["targets"]:
        assert all(
            written.json["accessors"][target[name]]["sparse"]["count"] < len(REST) for name in ("POSITION", "NORMAL")
        )
    ((times, amounts),) = amounts_in(written, "Other")
    other = arm([flex(elbow=50)])
    assert amounts == pytest.approx(np.array([table.amounts(other, 0, time) for time in times]), abs=1e-6)
    assert len(report["clips"][0]["baseline"]["frame_worst_mm"]) == len(report["clips"][0]["frame_worst_mm"]) == 31


def test_driven_amounts_are_left_out_and_drive_puts_them_in(tmp_path):
    source = arm_gltf().save(tmp_path / "in.glb")
    correct_file(source, tmp_path / "keyed.glb")
    correct_file(source, tmp_path / "driven.glb", "--amounts", "driven")
    assert amounts_in(Gltf.load(tmp_path / "driven.glb"), "Flex") == []

    bones = arm_gltf(flex("New"), flex())
    del bones.json["nodes"][-1]["mesh"]
    run("drive", tmp_path / "driven.glb", bones.save(tmp_path / "clips.gltf"), "-o", tmp_path / "out.glb")
    written = Gltf.load(tmp_path / "out.glb")
    assert [animation["name"] for animation in written.json["animations"]] == ["Flex", "Other", "New"]
    for clip in ("Flex", "New"):
        assert np.array_equal(
            amounts_in(written, clip)[0][1], amounts_in(Gltf.load(tmp_path / "keyed.glb"), "Flex")[0][1]
        )


@needs_shared
def test_primitives_existing_targets_and_a_mesh_shown_twice_play_as_reported(tmp_path):
    gltf = arm_gltf(flex())
    mesh, half = gltf.json["meshes"][0], len(TRIANGLES) // 2
    mesh["primitives"][0]["targets"] = [{"POSITION": gltf.accessor(0.2 * REST * [1, 0, 1])}]
    mesh["primitives"] = [
        mesh["primitives"][0] | {"indices": gltf.accessor(t.ravel(), "uint16")}
        for t in (TRIANGLES[:half], TRIANGLES[half:])
    ]
    gltf.json["scenes"][0]["nodes"].append(gltf.add("nodes", name="Twin", mesh=0, skin=0, weights=[0.5]))
    gltf.clip(
        "Flex and swell",
        (1, "rotation", flex().channels[0].times, flex().channels[0].values, "LINEAR"),
        (5, "weights", [0, 1], [0, 1], "LINEAR"),
    )
    report = correct_file(gltf.save(tmp_path / "in.glb"), tmp_path / "out.glb")
    before, after = (gaps_against_delta_mush(tmp_path / "in.glb", tmp_path / name) for name in ("in.glb", "out.glb"))
    assert report["baseline"]["rms_mm"] == pytest.approx(np.sqrt(np.mean(before**2)), abs=0.01)
    assert report["rms_mm"] == pytest.approx(np.sqrt(np.mean(after**2)), abs=0.01)
    assert report["rms_mm"] < 0.5 * report["baseline"]["rms_mm"]


def test_list_joints_prints_them_and_writes_nothing(tmp_path):
    source = arm_gltf().save(tmp_path / "in.glb")
    lines = run("correct", source, "--list-joints").stdout.splitlines()[-3:]
    joints = bonewright.find_joints(arm())
    assert [line.split() for line in lines] == [[f"{joint.gap_mm:.2f}", "mm", joint.name] for joint in joints]
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--sample-every 20 --no-twist --every 4", {"sample_every": 20, "twist": False, "every": 4}),
        ("--smoothing 7 --smoothing-type length-weight", {"smoothing": 7, "smoothing_type": "length_weight"}),
        ("--deformer dual-quaternion --max-keys 5", {"deformer": "dual_quaternion", "max_keys": 5}),
        ("--skip-joints Elbow,Tip --mixed-poses 0", {"skip_joints": ["Elbow", "Tip"], "mixed_poses": 0}),
        ("--units cm --skip-below 0.15 --fps 12", {"metres_per_unit": 0.01, "skip_below_mm": 0.15, "fps": 12}),
    ],
)
def test_each_flag_is_the_librarys_option(tmp_path, flags, options):
    report = correct_file(arm_gltf(flex()).save(tmp_path / "in.glb"), tmp_path / "out.glb", *flags.split())
    expected = bonewright.correct(arm(), **options).report
    assert (report["keys"], report["rms_mm"]) == (expected.keys, pytest.approx(expected.gaps.rms_mm, abs=1e-5))


def test_refusals_name_the_cause_and_leave_nothing(tmp_path):
    source, output = arm_gltf().save(tmp_path / "in.glb"), tmp_path / "out.glb"
    (table := tmp_path / "out.drivers.json").write_text("mine")
    for arguments, message in (
        (["correct", source, "-o", output], "out.drivers.json"),
        (["correct", source, "-o", output, "--force", "--report", table], "named twice"),
        (["correct", source], "--output is required"),
        (["correct", source, "-o", output, "--list-joints"], "excludes"),
        (
            ["correct", source, "--list-joints", "--smoothing", 5, "--deformer", "dual-quaternion"],
            "--smoothing needs Delta Mush as the deformer (--deformer)",
        ),
        (["drive", source, source, "-o", output], "in.drivers.json: there is no such driver table"),
        (["drive", source, source, "-o", output, "--drivers", table], "out.drivers.json: the driver table is not JSON"),
    ):
        assert message in run(*arguments, status=2).stderr
    assert set(tmp_path.iterdir()) == {source, table}
    assert table.read_text() == "mine"


def gaps_against_delta_mush(source, result, clips=None, smoothing=20, targets={}):  # noqa: B006 (a cache)
    """Frames x vertices, in mm, as an outside player shows them."""
    score = judge()
    character, played = score.Asset(source), score.Asset(result)
    clips = tuple(clips or character.clips)
    if (source, clips, smoothing) not in targets:
        states, parts = score.clip_states(character, clips, character), []
        for mesh in character.meshes:
            first, point = deformers.weld(mesh.rest, mesh.joints, mesh.weights)
            posed = score.play(character, [mesh], states)[:, first]
            parts.append(deformers.delta_mush(mesh.rest[first], point[mesh.triangles], posed, smoothing)[:, point])
        targets[source, clips, smoothing] = np.concatenate(parts, axis=1)
    frames = score.play(played, played.meshes, score.clip_states(played, clips, character))
    return 1000 * np.linalg.norm(frames - targets[source, clips, smoothing], axis=2)


def figures(gaps):
    return np.array([gaps.max(), np.median(np.percentile(gaps, 95, axis=1))])


MANNEQUIN = "Walk_Loop,Sword_Attack,Crouch_Fwd_Loop,Roll"


@needs_shared
@pytest.mark.parametrize(
    ("name", "clips", "options", "down", "unseen", "unseen_down"),  # as fractions of the worst and the typical gap
    [
        ("CesiumMan", "0", [], (1 - 6 / 57.6, 1 - 0.8 / 12.5), "", ()),
        ("Fox", "Survey,Walk,Run", [], (0.5, 0.7), "", ()),
        pytest.param(
            "mannequin",
            MANNEQUIN,
            [],
            (0.55, 0.88),
            "Jog_Fwd_Loop,Punch_Cross,Sitting_Enter,Dance_Loop",
            (0.3, 0.75),
            marks=pytest.mark.full,
        ),
        pytest.param("mannequin", MANNEQUIN, ["--max-keys", 64], (0, 0.6), "", (), marks=pytest.mark.full),
        ("horse", "Walk,Run,Rear", [], (0.45, 0.88), "Trot,Kick,Eating", (0.3, 0.2)),
        pytest.param("arnaud", "walk,run", [], (0.45, 0.88), "jog,crossarms", (0.3, 0.45), marks=pytest.mark.full),
    ],
)
def test_real_characters_come_this_close(tmp_path, name, clips, options, down, unseen, unseen_down):
    source, gltf = CHARACTERS / f"{name}.glb", Gltf.load(CHARACTERS / f"{name}.glb")
    gltf.json["animations"] = [a for a in gltf.json["animations"] if a.get("name", "0") in clips.split(",")]
    report = correct_file(gltf.save(tmp_path / "in.glb"), tmp_path / "out.glb", *options)
    before, after = (gaps_against_delta_mush(source, file, clips.split(",")) for file in (source, tmp_path / "out.glb"))
    assert (1 - figures(after) / figures(before) >= down).all()
    assert [report["worst_mm"], report["typical_mm"]] == pytest.approx(figures(after), rel=0.01)
    assert report["frames_worse"] == np.sum(after.max(axis=1) > before.max(axis=1)) == 0
    if unseen:
        run("drive", tmp_path / "out.glb", source, "--clips", unseen, "-o", tmp_path / "driven.glb")
        before, after = (
            gaps_against_delta_mush(source, f, unseen.split(",")) for f in (source, tmp_path / "driven.glb")
        )
        assert (1 - figures(after) / figures(before) >= unseen_down).all()


@pytest.mark.full
@needs_shared
def test_mixed_poses_teach_what_the_clips_leave_out(tmp_path):
    def unseen(*options):
        correct_file(source, tmp_path / "out.glb", "--clips", "Walk,Run,Rear", *options)
        return figures(gaps_against_delta_mush(source, tmp_path / "out.glb", ["Trot", "Kick", "Eating"]))

    source = CHARACTERS / "horse.glb"
    assert (unseen() < np.array([0.97, 0.9]) * unseen("--mixed-poses", 0)).all()
