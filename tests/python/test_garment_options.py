"""What a bake on a rig does in the other clips, its colliders, and its report."""

import json
from dataclasses import asdict

import numpy as np
import pytest

import bonewright
from bonewright import Collider, InputError
from characters import NAMES, to_gltf
from dressing import SIMULATED, body, dressed, garment_frames, hanging, new_channels, rms_mm, save_files
from gltf_files import Gltf
from support import bake_file, refusal, run, save_cache
from wardrobe import edge_lengths

HIPS = {"bone": "Hips", "ends": [[0, 0.1, 0], [0, 0.45, 0]], "radii": [0.11, 0.1]}


@pytest.fixture(scope="module")
def followed():
    return dressed(body())


@pytest.fixture(scope="module")
def hero(tmp_path_factory):
    return save_files(tmp_path_factory.mktemp("garment"))


def on_sway(hero):
    return "--rig", hero, "--clips", "Sway", "--bones", 4


def test_the_driver_follows_a_clip_that_was_not_simulated(followed):
    held, truth = dressed(body(), other_clips="rest"), hanging(body(), "Other")[0]
    gaps = [rms_mm(garment_frames(baked.model, "Other"), truth) for baked in (followed, held)]
    assert gaps[0] < 0.6 * gaps[1]
    assert 1 / 3 < followed.report.garment.expected_rms_mm / gaps[0] < 3
    for clip in SIMULATED:
        assert np.array_equal(garment_frames(followed.model, clip), garment_frames(held.model, clip))
    assert (held.model.drivers, held.report.garment) == (None, None)
    assert all(len(channel.times) == 1 for channel in new_channels(held.model, "Other"))


def test_driven_leaves_the_keys_to_drive(followed):
    driven = dressed(body(), other_clips="driven").model
    assert new_channels(driven, "Other") == []
    assert driven.drivers.json == followed.model.drivers.json
    keyed = bonewright.drive(driven, driven.drivers, body(), fps=24)
    for clip in (*SIMULATED, "Other"):
        assert garment_frames(keyed, clip) == pytest.approx(garment_frames(followed.model, clip), abs=1e-5)


def test_the_table_names_the_garments_bones_and_clips(followed):
    (garment,) = followed.model.drivers.garments
    assert garment.outputs == tuple(node.name for node in followed.model.nodes[6:])
    assert garment.simulated == SIMULATED
    assert garment.inputs[0] == followed.report.garment.anchor == "Spine"


def test_python_has_the_figures_of_the_json(followed):
    garment, written = asdict(followed.report.garment), json.loads(followed.report.json)["garment"]
    assert written.pop("other_clips") == "follow"
    assert json.loads(json.dumps(garment), parse_float=lambda digits: pytest.approx(float(digits), abs=1e-6)) == written
    assert [clip["name"] for clip in written["simulated"]] == list(SIMULATED)
    assert [(clip["name"], clip["loops"]) for clip in written["others"]] == [("Other", True)]


def with_a_squash():
    """The body, with one more clip in which the skirt's bone is squashed, which its waistband follows."""
    rig = body()
    squash = bonewright.Channel(NAMES.index("Spine"), "scale", [0, 1], [[1, 1, 1], [6, 1, 1 / 6]])
    return bonewright.Model(rig.nodes, rig.meshes, [*rig.clips, bonewright.Clip("Squash", [squash])])


def test_the_report_gives_the_stretch_and_a_note_where_it_is_large(followed):
    baked = dressed(with_a_squash())
    faces = baked.model.meshes[-1].faces
    longest = np.max([edge_lengths(hanging(body(), clip)[0], faces).max(axis=0) for clip in SIMULATED], axis=0)
    for clip in baked.report.garment.others:
        stretch = np.percentile(edge_lengths(garment_frames(baked.model, clip.name), faces) / longest, 99.9)
        assert clip.stretch == pytest.approx(stretch, rel=0.05)
    (note,) = (note for note in baked.report.note_details if note.code == "garment_stretches")
    assert (note.value("clip"), note.value("clips")) == ("Squash", 1)
    assert "garment_stretches" not in [note.code for note in followed.report.note_details]


def test_the_drivers_keys_are_thinned_and_counted_with_the_solved_ones(followed):
    thinned = dressed(body(), key_tolerance_mm=2)

    def keys(model, clips):
        return sum(len(channel.times) for clip in clips for channel in new_channels(model, clip))

    assert keys(thinned.model, ["Other"]) < 0.9 * keys(followed.model, ["Other"])
    moved = garment_frames(thinned.model, "Other") - garment_frames(followed.model, "Other")
    assert np.linalg.norm(moved, axis=2).max() < 0.002
    assert thinned.report.bone_keys == keys(thinned.model, [*SIMULATED, "Other"])


def test_gravity_follows_the_rigs_up_axis():
    rig, quarter = body(), np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
    nodes = [bonewright.Node("Root", rotation=(0.5**0.5, 0, 0, 0.5**0.5)), *rig.nodes[1:]]
    turned = bonewright.Model(nodes, rig.meshes, rig.clips)

    def played_with(up):
        positions, triangles = hanging(rig, "Sway")
        problem = bonewright.Problem(positions @ quarter.T, triangles, fps=24, name="Sway")
        problem.set_rig(turned, up=up)
        model = bonewright.bake(problem, bones=8).model
        gravity = np.array(json.loads(model.drivers.json)["garments"][0]["cloth"]["gravity"])
        return garment_frames(model, "Other"), gravity / np.linalg.norm(gravity)

    (frames, down), (same, _), (wrong, _) = map(played_with, ("z", [0, 0, 2], "y"))
    assert down == pytest.approx([0, 0, -1])
    assert np.array_equal(frames, same)
    assert rms_mm(frames, wrong) > 3


@pytest.mark.parametrize("scale", [1, 0.01])
def test_a_given_collider_holds_the_garment_out(scale):
    """It is wider than the skirt's hem, and a rig's own scale does not change what its numbers mean."""
    ball = Collider("Root", ((0, 0.1, 0), (0, 0.1, 0.001)), (0.3, 0.3))
    free, held = (dressed(body(scale), ["Sway"], colliders=given) for given in ([], [ball]))
    assert (free.report.garment.colliders, free.report.garment.colliders_given) == ([], True)
    (reported,) = held.report.garment.colliders
    assert np.r_[np.ravel(reported.ends), reported.radii] == pytest.approx(
        [0, 0.1, 0, 0, 0.1, 0.001, 0.3, 0.3], abs=1e-6
    )
    depths = [0.3 - np.linalg.norm(garment_frames(b.model, "Other") - [0, 0.1, 0], axis=2) for b in (free, held)]
    assert np.maximum(depths[1], 0).mean() < 0.5 * np.maximum(depths[0], 0).mean()


def test_the_summary_says_how_far_to_trust_the_driver(hero, tmp_path):
    sources = [hero.with_name(f"{clip}.npz") for clip in SIMULATED[:2]]
    output, report = tmp_path / "out.glb", tmp_path / "out.json"
    summary = run("bake", *sources, "--rig", hero, "--clips", "Sway,Lean", "-o", output, "--report", report).stdout
    garment = json.loads(report.read_text())["garment"]
    assert "keyed by its driver in 2 other clips" in summary
    assert f"Expect an RMS gap of about {garment['expected_rms_mm']:.2f} mm" in summary
    assert f"Inside the body: {garment['inside_pct']:.2f}%" in summary
    assert f"simulated clips: {', '.join(garment['simulate_next'])}." in summary
    assert f"The driver table is {tmp_path / 'out.drivers.json'}." in summary


@pytest.mark.parametrize(
    ("scale", "choice", "noted"),
    [(100, "follow", True), (0.01, "driven", True), (100, "rest", False), (1, "follow", False)],
)
def test_a_driver_on_a_rig_that_is_not_in_metres_gets_a_note(tmp_path, scale, choice, noted):
    rig, gltf = body(), to_gltf(body())
    gltf.json["nodes"][0]["scale"] = [scale] * 3
    positions, triangles = hanging(rig, "Sway")
    source = save_cache(tmp_path / "Sway.npz", scale * positions, triangles)
    flags = *on_sway(gltf.save(tmp_path / "hero.glb")), "--other-clips", choice
    said = run("bake", source, "-o", tmp_path / "out.glb", *flags).stderr
    assert ("the garment's driver has the wrong gravity" in said) == noted


@pytest.mark.parametrize(("choice", "keys", "table"), [("follow", 25, True), ("driven", 0, True), ("rest", 1, False)])
def test_each_choice_gives_its_file(hero, tmp_path, choice, keys, table):
    bake_file(hero.with_name("Sway.npz"), tmp_path / "out.glb", *on_sway(hero), "--other-clips", choice)
    gltf = Gltf.load(tmp_path / "out.glb")
    other = gltf.json["animations"][-1]
    samplers = [other["samplers"][c["sampler"]] for c in other["channels"] if c["target"]["node"] > 6]
    assert max((len(gltf.read(sampler["input"])) for sampler in samplers), default=0) == keys
    assert (tmp_path / "out.drivers.json").exists() == table


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (json.dumps([HIPS]), [HIPS]),
        (json.dumps({"format": "bonewright-colliders", "version": 1, "colliders": [HIPS | {"note": "x"}]}), [HIPS]),
        ("\ufeff" + json.dumps([HIPS], indent="\t").replace("\n", "\r\n"), [HIPS]),
        ("[]", []),
    ],
)
def test_a_file_of_colliders_is_what_the_report_lists(hero, tmp_path, content, expected):
    (file := tmp_path / "colliders.json").write_bytes(content.encode())
    garment = bake_file(hero.with_name("Sway.npz"), tmp_path / "out.glb", *on_sway(hero), "--colliders", file)[
        "garment"
    ]
    assert (garment["colliders"], garment["colliders_given"]) == (expected, True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[{", "it is not JSON"),
        (HIPS, "it must be a list of colliders"),
        ({"version": 2, "capsules": []}, "it has version 2, and this Bonewright reads 1"),
        ({"format": "bonewright-drivers", "version": 1}, 'its "format" must be "bonewright-colliders"'),
        ([HIPS, HIPS | {"ends": [0, 1, 0]}], 'collider 1 needs "ends"'),
        ([HIPS | {"radii": ["0.1", "0.1"]}], 'collider 0 needs "radii"'),
        ([HIPS | {"bone": "Pelvis"}], 'there is no bone "Pelvis"'),
        ([HIPS | {"radii": [0.1, -0.1]}], "neither may be below zero"),
        ([HIPS | {"ends": [[0, 30, 0], [0, 45, 0]], "radii": [11, 10]}], '"Hips" is far from the body'),
        ([HIPS | {"radii": [11, 10]}], "holds the whole body"),
        ([HIPS] * 33, "there are 33 colliders; the most is 32"),
    ],
)
def test_a_bad_file_of_colliders_is_refused_with_the_cause(hero, tmp_path, content, message):
    (file := tmp_path / "colliders.json").write_text(content if isinstance(content, str) else json.dumps(content))
    said = refusal(hero.with_name("Sway.npz"), *on_sway(hero), "--colliders", file)
    assert said.startswith(f"bonewright: {file}: ")
    assert message in said


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("--other-clips rest", ["--other-clips", "--rig"]),
        ("--other-clips follow", ["--other-clips", "--rig"]),
        ("--other-clips driven --start a.glb", ["--other-clips", "--rig"]),
        ("--colliders a.json", ["--colliders", "--rig"]),
        ("--rig a.glb --colliders a.json --other-clips rest", ["--colliders", "--other-clips rest"]),
        ("--drivers a.json", ["--drivers", "--rig"]),
    ],
)
def test_conflicts_name_both_flags(hero, flags, names):
    said = refusal(hero.with_name("Sway.npz"), *flags.split())
    assert all(name in said for name in names), said


def test_python_refuses_the_same():
    with pytest.raises(InputError, match=r"set_rig's colliders.*other_clips='rest'"):
        dressed(body(), ["Sway"], colliders=[], other_clips="rest")
    for collider, message in (({"bone": "Hips"}, "needs a bone, and ends"), (HIPS | {"radii": [1, np.nan]}, "finite")):
        with pytest.raises(InputError, match=message):
            dressed(body(), ["Sway"], colliders=[collider])


def test_a_key_tolerance_thins_the_drivers_keyframes_too():
    rig = body()
    full, thinned = (dressed(rig, ["Sway"], key_tolerance_mm=mm).model for mm in (0, 3))
    counts = [sum(len(channel.times) for channel in new_channels(model, "Other")) for model in (full, thinned)]
    assert counts[1] < 0.9 * counts[0]
    moved = garment_frames(thinned, "Other") - garment_frames(full, "Other")
    assert np.linalg.norm(moved, axis=2).max() <= 0.003


def test_correctives_leave_a_driven_garment_alone(followed):
    model = bonewright.correct(followed.model, max_keys=6, mixed_poses=5, smoothing=3, every=4).model
    assert model.meshes[0].shapes
    assert not model.meshes[-1].shapes


def test_a_garment_of_one_vertex_has_a_table_that_reads_back():
    rig = body()
    problem = bonewright.Problem(hanging(rig, "Sway")[0][:, -1:], fps=24, name="Sway")
    problem.set_rig(rig)
    model = bonewright.bake(problem, bones=1).model
    assert len(bonewright.DriverTable.from_json(model.drivers.json).garments) == 1
    assert np.isfinite(garment_frames(model, "Other")).all()
