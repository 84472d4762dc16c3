"""Correctives from a simulation or from sculpts, parts that are kept out, and what the summary says of the cost."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import bonewright
import limbs
from cache_files import maya_files, mdd_bytes, obj_text, pc2_bytes, ply_bytes, save_files
from characters import to_gltf
from gltf_files import Gltf
from limbs import NORMALS, QUADS, REST, TRIANGLES, arm, gaps_mm
from muscles import TIMES, armoured, bend, bulge, offsets_in, played, shapes_in, simulated, skinned
from support import note_codes, run, save_cache

CURL, WAVE = 100 * TIMES, 70 * np.sin(np.pi * TIMES)
SWEEP = np.arange(121.0)
OUT = Path("out.glb")
SHUFFLED = np.random.default_rng(0).permutation(len(REST))


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def hero(*clips, **changes):
    model = arm(clips or [bend("Curl", CURL), bend("Wave", WAVE)], **changes)
    return to_gltf(model).save(Path("hero.glb"))


def cache(name, frames, order=None, **more):
    """A .npz file. With `order`, its vertices are those of the arm in that order."""
    order = np.arange(len(REST)) if order is None else order
    return save_cache(Path(name), frames[:, order], np.argsort(order)[TRIANGLES], **({"fps": 30.0} | more))


def sculpt(name, positions, order=None):
    order = np.arange(len(REST)) if order is None else order
    Path(name).write_text(obj_text(positions[order], np.argsort(order)[QUADS]))
    return name


def correct(*options):
    """Returns the report."""
    run("correct", "hero.glb", "-o", OUT, "--report", "out.json", "--force", *options)
    return json.loads(Path("out.json").read_text())


def refusal(*options):
    """Checks that nothing is written, and returns the message."""
    before = set(Path().iterdir())
    done = run("correct", "hero.glb", "-o", "refused.glb", *options, status=2)
    assert set(Path().iterdir()) == before
    return done.stderr


def assert_follows_the_simulation(clip="Curl", degrees=CURL):
    """The bulge is up to 20 mm high."""
    assert gaps_mm(played(OUT, clip, degrees), simulated(degrees)).max() < 2.5


def test_a_simulated_muscle_is_followed_in_its_own_clip_and_in_another():
    hero()
    report = correct("--target", cache("Curl.npz", simulated(CURL)))
    assert (report["target"], report["smoothing"], report["notes"]) == ("clips", None, [])
    assert [clip["name"] for clip in report["clips"]] == ["Curl"]
    assert report["baseline"]["worst_mm"] == pytest.approx(1000 * np.linalg.norm(bulge(), axis=1).max(), rel=0.01)
    assert gaps_mm(played(OUT, "Curl", CURL), simulated(CURL)).max() == pytest.approx(report["worst_mm"], abs=0.01)
    assert_follows_the_simulation()
    assert_follows_the_simulation("Wave", WAVE)
    assert not offsets_in(OUT, "Curl", 1).any()


def sequence(frames):
    return {f"frame_{number}.obj": obj_text(frame, QUADS) for number, frame in enumerate(frames)}


@pytest.mark.parametrize(
    ("files", "options"),
    [
        (lambda frames: {"a.pc2": pc2_bytes(frames)}, ["sim/a.pc2", "--mesh", "arm.obj"]),
        (lambda frames: {"a.mdd": mdd_bytes(frames, TIMES)}, ["sim/a.mdd", "--mesh", "hero.glb"]),
        (lambda frames: maya_files({"arm": frames}), ["sim/cache.xml", "--mesh", "arm.obj", "--fps", 30]),
        (sequence, ["sim"]),
        (lambda frames: {f"{i}.ply": ply_bytes(frame, QUADS) for i, frame in enumerate(frames)}, ["sim/*.ply"]),
    ],
    ids=["pc2", "mdd", "maya", "obj", "ply"],
)
def test_a_target_may_have_any_format_that_a_bake_reads(files, options):
    hero()
    sculpt("arm.obj", REST)
    save_files(Path("sim"), files(simulated(CURL)))
    correct("--clips", "Curl", "--target", *options)
    assert_follows_the_simulation()


def test_a_gltf_target_names_its_own_clips_in_any_order():
    hero()
    clips = {"Idle": 0 * CURL, "Wave": WAVE, "Curl": CURL}
    film = to_gltf(arm([]))
    film.json["meshes"][0]["primitives"][0]["targets"] = [{"POSITION": film.accessor(bulge())}]
    for name, degrees in clips.items():
        turns = (1, "rotation", TIMES, bend(name, degrees).channels[0].values, "LINEAR")
        film.clip(name, turns, (len(limbs.NAMES), "weights", TIMES, (degrees / 100) ** 2, "LINEAR"))
    film.save(Path("film.glb"))
    for asked in (["Curl", "Wave"], ["Curl"]):
        report = correct("--target", "film.glb", "--clips", ",".join(asked))
        assert sorted(clip["name"] for clip in report["clips"]) == asked
        assert_follows_the_simulation()
    assert "(Idle, Wave, Curl); it has Curl, Wave" in refusal("--target", "film.glb")


def test_an_object_of_a_larger_scene_is_the_target():
    hero()
    faces = [*QUADS, len(REST) + np.arange(3)]
    labels = {0: ["o Arm"], len(QUADS): ["o Floor"]}
    texts = [obj_text(np.vstack([frame, np.eye(3)]), faces, labels=labels) for frame in simulated(CURL)]
    save_files(Path("sim"), {f"{number}.obj": text for number, text in enumerate(texts)})
    correct("--target", "sim", "--clips", "Curl", "--object", "Arm")
    assert_follows_the_simulation()


def with_a_seam():
    """The changes that split the arm's vertices along a ring through the bulge, and the vertices that are copied."""
    mesh, ring = arm().meshes[0], np.flatnonzero(np.isclose(REST[:, 1], 0.125))
    copies = np.arange(len(REST))
    copies[ring] = len(REST) + np.arange(len(ring))
    faces = np.where((REST[TRIANGLES, 1].mean(axis=1) > 0.125)[:, None], copies[TRIANGLES], TRIANGLES)
    old = np.r_[np.arange(len(REST)), ring]
    names = ("positions", "normals", "skin_joints", "skin_weights")
    return {name: getattr(mesh, name)[old] for name in names} | {"faces": faces}, old


@pytest.mark.parametrize("first_frame", [0, 25], ids=["from rest", "from a bulge"])
def test_a_welded_cache_in_another_order_is_matched_to_a_mesh_with_seams(first_frame):
    changes, old = with_a_seam()
    degrees = np.roll(CURL, -first_frame)
    frames = np.array([skinned(angle, 0, bulge(0.04) * angle / 100) for angle in degrees], "f4")
    hero(bend("Curl", degrees), **changes)
    assert correct("--target", cache("sim.npz", frames, SHUFFLED))["notes"] == []
    wanted = bulge(0.04)[old] * degrees[:, None, None] / 100
    assert gaps_mm(offsets_in(OUT, "Curl", len(degrees)), wanted).max() < 4


def test_a_few_vertices_in_another_order_are_not_taken_for_a_deformation():
    hero()
    order = np.arange(len(REST))
    swapped = np.flatnonzero(np.isclose(REST[:, 1], 0.3))
    order[swapped] = swapped[::-1]
    correct("--target", cache("Curl.npz", simulated(CURL), order))
    assert_follows_the_simulation()


def test_targets_go_with_clips_by_the_flag_by_their_names_or_in_order():
    hero()
    for name, degrees in {"a": CURL, "Curl": CURL, "b": WAVE, "Wave": WAVE}.items():
        cache(f"{name}.npz", simulated(degrees))
    results = set()
    for first, second, *more in (["a", "b"], ["b", "a", "--clips", "Wave,Curl"], ["Wave", "Curl"]):
        correct("--target", f"{first}.npz", "--target", f"{second}.npz", *more)
        results.add(OUT.read_bytes())
    assert len(results) == 1
    assert_follows_the_simulation("Wave", WAVE)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "with --clips for each target (a); it has Curl, Near"),
        (["--clips", "Curl,Near"], "with --clips for each target"),
        (["--clips", "Walk"], 'no clip "Walk"'),
        (["--clips", "Curl,Curl", "--target", "a.npz"], '--clips names "Curl" twice'),
        (["--clips", "Near"], 'the target for clip "Near" has the poses of clip "Curl"'),
    ],
)
def test_a_target_that_is_not_clearly_of_one_clip_is_refused(options, words):
    hero(bend("Curl", CURL), bend("Near", 0.95 * CURL))
    assert words in refusal("--target", cache("a.npz", simulated(CURL)), *options)


def test_a_cache_that_is_out_of_step_is_refused_until_its_run_up_is_skipped():
    hero(bend("Curl", CURL))
    cache("late.npz", simulated([0, *CURL]))
    message = refusal("--target", "late.npz")
    assert "frame 1 has the pose of frame 0" in message
    assert "--clip-start" in message
    assert "frame 0 has the pose of frame 1" in refusal("--target", cache("early.npz", simulated(CURL[1:])))
    correct("--target", "late.npz", "--clip-start", 1)
    assert_follows_the_simulation()


def test_a_cache_keeps_its_own_rate_and_may_lack_its_last_frame():
    hero(bend("Curl", CURL))
    report = correct("--target", cache("a.npz", simulated(100 * np.arange(24) / 24), fps=24.0))
    assert (report["frames"], report["clips"][0]["fps"]) == (24, 24)
    assert_follows_the_simulation()


def test_a_cache_in_centimetres_with_z_up_needs_both_flags():
    hero()
    cache("Curl.npz", 100 * simulated(CURL)[..., [0, 2, 1]] * [1, -1, 1])
    for flags in ([], ["--up", "z"], ["--target-units", "cm"]):
        assert "--target-units, --up" in refusal("--target", "Curl.npz", *flags)
    correct("--target", "Curl.npz", "--up", "z", "--target-units", "cm")
    assert_follows_the_simulation()


@pytest.mark.parametrize(("scale", "flags"), [(100, []), (1, ["--target-units", "m"])])
def test_a_character_in_centimetres_keeps_its_unit_which_is_the_targets_by_default(scale, flags):
    model = arm([bend("Curl", CURL)])
    binds = model.meshes[0].inverse_binds.copy()
    binds[:, :3, 3] *= 100
    nodes = [replace(node, translation=tuple(100 * np.array(node.translation))) for node in model.nodes]
    mesh = replace(model.meshes[0], positions=100 * REST, inverse_binds=binds)
    to_gltf(bonewright.Model(nodes, [mesh], model.clips)).save(Path("hero.glb"))
    report = correct("--units", "cm", "--target", cache("a.npz", scale * simulated(CURL)), *flags)
    assert report["baseline"]["worst_mm"] == pytest.approx(19, abs=1)
    assert gaps_mm(offsets_in(OUT, "Curl", len(CURL))[-1] / 100, bulge()).max() < 2.5


def test_a_wrong_target_is_refused_with_its_cause():
    hero(bend("Curl", CURL))
    frames = simulated(CURL)
    assert "absent.npz: there is no such file" in refusal("--target", "absent.npz")
    assert '20 frames for clip "Curl", which has 31' in refusal("--target", cache("short.npz", frames[:20]))
    assert "use --sculpt" in refusal("--target", sculpt("still.obj", REST))
    Path("points.pc2").write_bytes(pc2_bytes(frames))
    assert "--mesh" in refusal("--target", "points.pc2")

    coarse = save_cache(Path("coarse.npz"), frames[:, ::2], [[0, 1, 2]], fps=30.0)
    assert f"{len(REST) // 2} vertices do not lie on the character's ({len(REST)})" in refusal("--target", coarse)
    frames[7, 3] = np.nan
    assert "broken.npz: frame 7, vertex 3" in refusal("--target", cache("broken.npz", frames))

    hero(bend("Curl", CURL), bend("Wave", WAVE))
    assert "coarse.npz" in refusal("--target", cache("a.npz", simulated(CURL)), "--target", coarse)
    to_gltf(arm([])).save(Path("hero.glb"))
    assert "hero.glb: it has no clips" in refusal("--target", "a.npz")


@pytest.mark.parametrize(
    "options",
    [
        "--target a.npz --sculpt b.obj",
        "--target a.npz --deformer dual-quaternion",
        "--target a.npz --deformer delta-mush",
        "--target a.npz --smoothing 5",
        "--target a.npz --smoothing 20",
        "--target a.npz --smoothing auto",
        "--target a.npz --mixed-poses 10",
        "--sculpt a.obj --smoothing-type length-weight",
        "--sculpt a.obj --every 2",
        "--sculpt a.obj --sample-every 10",
    ],
)
def test_contradictory_flags_are_both_named_before_any_file_is_read(options):
    message = refusal(*options.split())
    assert all(flag in message for flag in options.split()[::2])
    assert "no such file" not in message


@pytest.mark.parametrize("option", ["--mesh a.obj", "--object Arm", "--clip-start 1", "--up z", "--target-units cm"])
def test_a_flag_for_reading_targets_needs_one(option):
    assert f"{option.split()[0]} needs --target or --sculpt" in refusal(*option.split())


@pytest.mark.parametrize(
    "options",
    [
        "--target kept.glb -o kept.glb",
        "--sculpt kept.glb -o ./kept.glb",
        "--target a.pc2 --mesh kept.glb -o kept.glb",
        "--skip-vertices kept.json -o out.glb --report kept.json",
    ],
)
def test_an_output_never_takes_the_place_of_an_input(options):
    hero()
    for name in ("kept.glb", "kept.json"):
        Path(name).write_text("1")
    assert "is named twice" in run("correct", "hero.glb", "--force", *options.split(), status=2).stderr
    assert Path("kept.glb").read_text() == Path("kept.json").read_text() == "1"


def test_the_joints_can_be_listed_for_a_target():
    hero()
    listed = run("correct", "hero.glb", "--list-joints", "--target", cache("Curl.npz", simulated(CURL))).stdout
    assert re.search(r"(19|20)\.\d\d mm  Elbow", listed)


@pytest.mark.parametrize(
    ("order", "options"), [(None, []), (SHUFFLED, ["--engine", "unity"])], ids=["in order", "shuffled"]
)
def test_a_sculpted_bulge_is_met_at_its_pose_fades_smoothly_and_leaves_the_rest_pose_alone(order, options):
    hero(bend("Sweep", SWEEP), bend("Bent", 90), bend("Wrist", [0, 0], wrist=60))
    sculpted = skinned(90, 0, bulge(0.04, centre=0.2))
    report = correct("--sculpt", sculpt("Bent.obj", sculpted, order), *options)
    assert (report["target"], report["keys"], report["notes"]) == ("sculpts", 1, [])
    assert gaps_mm(played(OUT, "Bent", [90]), sculpted).max() < 1
    assert gaps_mm(played(OUT, "Sweep", SWEEP)[90], sculpted).max() < 1

    offsets = offsets_in(OUT, "Sweep", len(SWEEP))
    assert not offsets[0].any()
    assert (np.diff(np.linalg.norm(offsets[:91], axis=2), axis=0) >= 0).all()
    assert gaps_mm(offsets[1:], offsets[:-1]).max() < 2 * 40 / 90
    assert not offsets[:, ~bulge(centre=0.2).any(axis=1)].any()
    assert not offsets_in(OUT, "Wrist", 2).any()
    assert np.array_equal(Gltf.load(OUT).attribute("POSITION"), REST)


def test_a_sculpt_that_moves_every_vertex_is_matched_by_its_rest_mesh():
    hero(bend("Bent", 90))
    sculpted = skinned(90, 0, 0.02 * NORMALS)
    assert "--mesh" in refusal("--sculpt", sculpt("Bent.obj", sculpted, SHUFFLED))
    correct("--sculpt", "Bent.obj", "--mesh", sculpt("rest.obj", REST, SHUFFLED))
    assert gaps_mm(played(OUT, "Bent", [90]), sculpted).max() < 1


def test_several_sculpts_are_each_met_from_files_of_their_own_or_from_one_cache():
    poses = {"Half": (45, 0, -0.5 * bulge()), "Full": (110, 0, bulge()), "Hand": (0, 60, bulge(centre=0.4))}
    hero(*(bend(name, [elbow] * 5, wrist) for name, (elbow, wrist, _) in poses.items()), bend("Both", [45, 110]))
    correct(*(word for name in poses for word in ("--sculpt", sculpt(f"{name}.obj", skinned(*poses[name])))))
    for name, (elbow, wrist, offsets) in poses.items():
        assert gaps_mm(played(OUT, name, [elbow], wrist), skinned(elbow, wrist, offsets)).max() < 1

    both = np.array([skinned(*poses["Half"]), skinned(*poses["Full"])])
    correct("--sculpt", cache("Both.npz", both))
    assert gaps_mm(played(OUT, "Both", [45, 110]), both).max() < 1


@pytest.mark.parametrize(
    ("clip", "words"),
    [
        ("Sweep", "which moves over 121 frames"),
        ("Step", "which moves over 2 frames"),
        ("Less", 'has the poses of clip "Bent"'),
    ],
)
def test_a_sculpt_needs_a_clip_that_holds_its_pose(clip, words):
    hero(bend("Sweep", SWEEP), bend("Step", [85, 90]), bend("Less", 85), bend("Bent", 90))
    assert words in refusal("--sculpt", sculpt("a.obj", skinned(90, 0, bulge())), "--clips", clip)


def test_a_sculpt_of_the_rest_pose_cannot_be_met_and_says_so():
    hero(bend("Rest", 0), bend("Sweep", SWEEP))
    report = correct("--sculpt", sculpt("Rest.obj", skinned(0, 0, bulge())))
    assert report["keys"] == 0
    assert [note["code"] for note in report["note_details"]] == ["sculpt_not_met"]


def test_python_fits_a_simulation_of_some_of_the_meshes():
    model = arm([bend("Wave", WAVE), bend("Curl", CURL)])
    sleeve = replace(model.meshes[0], name="Sleeve", positions=(REST + 0.03 * NORMALS).astype("f4"))
    dressed = bonewright.Model(model.nodes, [sleeve, model.meshes[0]], model.clips)
    target = bonewright.Problem(simulated(CURL), name="Curl")
    corrected = bonewright.correct(dressed, target=target, target_kind="clips")
    assert gaps_mm(limbs.frames_of(corrected.model, "Wave")[:, len(REST) :], simulated(WAVE)).max() < 2.5
    assert not corrected.model.meshes[0].shapes
    assert note_codes(corrected.report) == ["meshes_not_in_target"]
    with pytest.raises(bonewright.InputError, match="has 5 frames"):
        bonewright.correct(dressed, target=bonewright.Problem(simulated(CURL[:5]), name="Curl"), target_kind="clips")


def test_a_mesh_that_the_target_has_is_not_left_out_because_it_cannot_be_matched():
    model = arm([bend("Bent", 90)])
    sleeve = replace(model.meshes[0], name="Sleeve", positions=(REST + 0.03 * NORMALS).astype("f4"))
    dressed = bonewright.Model(model.nodes, [model.meshes[0], sleeve], model.clips)
    sculpted = np.vstack([skinned(90, 0, 0.03 * NORMALS), skinned(90, 0, -bulge(0.08))[SHUFFLED]])
    without_faces = bonewright.Problem(sculpted[None].astype("f4"), name="Bent")
    with pytest.raises(bonewright.InputError, match="do not lie on"):
        bonewright.correct(dressed, target=without_faces, target_kind="sculpts")


def test_python_meets_a_sculpt():
    model, sculpted = arm([bend("Bent", 90), bend("Curl", CURL)]), skinned(90, 0, bulge()).astype("f4")
    target = bonewright.Problem(sculpted[None], name="Bent")
    corrected = bonewright.correct(model, target=target, target_kind="sculpts").model
    assert gaps_mm(corrected.play("Curl", 0.9), sculpted).max() < 1
    assert np.array_equal(corrected.play("Curl", 0), model.play("Curl", 0))


ELBOW = np.flatnonzero(np.abs(REST[:, 1] - 0.2) < 0.03)


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(map(str, ELBOW)).encode(),
        ("\ufeff# the elbow pad\r\n" + "".join(f"{vertex},\r\n" for vertex in ELBOW) + "\r\n").encode(),
        f"{ELBOW[0]}, {ELBOW[0]}\t{ELBOW[1]}-{ELBOW[-1]}  # a range\n".encode(),
    ],
    ids=["plain", "windows", "ranges"],
)
def test_no_shape_key_moves_the_listed_vertices(text):
    hero(limbs.flex())
    Path("pad.txt").write_bytes(text)
    correct("--skip-vertices", "pad.txt", "--mixed-poses", 0)
    moved = shapes_in(OUT).any(axis=(0, 2))
    assert not moved[ELBOW].any()
    assert moved[[ELBOW[0] - 1, ELBOW[-1] + 1]].all()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"1\n{len(REST)}", f"0 to {len(REST) - 1}"),
        ("1\n-2", "line 2"),
        ("1\npCube1.vtx[3]", "line 2"),
        ("# nothing\n", "lists no vertex"),
    ],
)
def test_a_bad_vertex_list_is_refused(text, words):
    hero()
    Path("pad.txt").write_text(text)
    message = refusal("--skip-vertices", "pad.txt")
    assert "pad.txt" in message
    assert words in message


def test_a_skipped_mesh_gets_no_shape_keys():
    armoured().save(Path("hero.glb"))
    message = refusal("--skip-meshes", "Armor")
    assert all(words in message for words in ("--skip-meshes", "Body, Armour"))
    correct("--skip-meshes", "Armour", "--mixed-poses", 0)
    assert (shapes_in(OUT, 0).any(), shapes_in(OUT, 1).any()) == (True, False)


def test_the_summary_gives_the_smoothing_the_curve_and_the_cost_that_the_file_has():
    hero(limbs.flex())
    summary = run("correct", "hero.glb", "-o", OUT, "--engine", "unity", "--report", "out.json").stdout
    report = json.loads(Path("out.json").read_text())
    assert re.search(rf"Delta Mush has {report['smoothing']} iterations? of smoothing", summary)

    rows = re.findall(r"^ +(\d+) +([\d.]+) mm +([\d.]+) mm(  \(estimated\))?$", summary, re.MULTILINE)
    assert len(rows) > 2
    for (keys, typical, rms, estimated), step in zip(rows, report["key_curve"], strict=True):
        assert (int(keys), not estimated) == (step["keys"], step["measured"])
        assert [float(typical), float(rms)] == pytest.approx([step["typical_mm"], step["rms_mm"]], abs=0.006)

    file, memory = re.search(r"cost is ([\d.]+) kB in the file .* and ([\d.]+) kB in the engine's", summary).groups()
    assert 1000 * float(file) == pytest.approx(OUT.stat().st_size - Path("hero.glb").stat().st_size, rel=0.2)
    assert 1000 * float(memory) == pytest.approx(report["bytes"]["memory"], abs=51)

    table = bonewright.DriverTable.from_json(Path("out.drivers.json").read_bytes())
    active = [np.count_nonzero(table.amounts(arm(), 0, seconds)) for seconds in TIMES]
    mean, most = re.search(r"Keys on at once: ([\d.]+) on average, and (\d+) at most", summary).groups()
    assert [float(mean), int(most)] == pytest.approx([np.mean(active), max(active)], abs=0.3)
