"""Starts, new clips and lists of vertices, through the program's files."""

import numpy as np
import pytest

import characters
import meshes
from cache_files import obj_text, save_files
from characters import NAMES, TIMES, assert_only_added_to, column, to_gltf
from gltf_files import Gltf
from support import ROOT, SHARED, bake_file, judge, measure_file, needs_shared, refusal, run, save_cache

SIMULATIONS = SHARED / "data/simulations"


@pytest.fixture
def swaying(tmp_path):
    frames = np.array([column().play("Sway", time) for time in TIMES])
    return save_cache(tmp_path / "sway.npz", frames, characters.TRIANGLES)


def test_a_new_clip_only_adds_to_a_result(tmp_path):
    positions, triangles = meshes.banner(frames=48)
    first, second = (
        save_cache(tmp_path / f"{n}.npz", p, triangles) for n, p in (("a", positions[::2]), ("b", positions[::-1]))
    )
    before = bake_file(first, tmp_path / "one.glb")
    report = bake_file(second, tmp_path / "two.glb", "--onto", tmp_path / "one.glb")
    assert report["rms_mm"] < 1.1 * before["rms_mm"]
    assert report["start"] == {"keep": "weights", "locked_bones": [], "locked_vertices": positions.shape[1]}

    one, two = (Gltf.load(tmp_path / name).json for name in ("one.glb", "two.glb"))
    del one["buffers"]
    assert_only_added_to(one, two)
    assert [clip["name"] for clip in two["animations"]] == ["a", "b"]
    for source, expected in ((first, before), (second, report)):
        measured = measure_file(source, tmp_path / "two.glb", "--clips", source.stem)
        assert measured["worst_mm"] == pytest.approx(expected["worst_mm"], rel=1e-4)


def test_a_clip_of_the_same_name_is_replaced(tmp_path):
    positions, triangles = meshes.banner()
    source = save_cache(tmp_path / "a.npz", positions, triangles)
    bake_file(source, tmp_path / "one.glb")
    save_cache(source, positions[10:], triangles)
    report = bake_file(source, tmp_path / "two.glb", "--onto", tmp_path / "one.glb")
    assert 'clip "a" is replaced' in report["notes"][0]
    (clip,) = (result := Gltf.load(tmp_path / "two.glb")).json["animations"]
    assert [len(result.read(sampler["input"])) for sampler in clip["samplers"]] == [14] * 32
    assert measure_file(source, tmp_path / "two.glb")["worst_mm"] == pytest.approx(report["worst_mm"], rel=1e-4)


def test_new_weights_reach_every_copy_at_a_seam(tmp_path):
    positions, triangles = meshes.banner(12, 8, 10)
    uvs = np.random.default_rng(0).random((triangles.size, 2))
    (tmp_path / "frames").mkdir()
    save_files(tmp_path, {f"frames/f{i}.obj": obj_text(frame, triangles, uvs) for i, frame in enumerate(positions)})
    rough = bake_file(tmp_path / "frames", tmp_path / "one.glb", "--bones", 4, "--influences", 1)
    refined = bake_file(tmp_path / "frames", tmp_path / "two.glb", "--start", tmp_path / "one.glb", "--bones", 2)
    assert (refined["bones"], refined["influences"]) == (6, 4)
    assert refined["rms_mm"] < rough["rms_mm"] / 2
    assert measure_file(tmp_path / "frames", tmp_path / "two.glb")["rms_mm"] == pytest.approx(
        refined["rms_mm"], rel=1e-4
    )

    result = Gltf.load(tmp_path / "two.glb")
    origins = result.attribute("_ID").astype(int).ravel()
    first_copy = np.unique(origins, return_index=True)[1]
    assert np.array_equal(result.attribute("WEIGHTS_0"), result.attribute("WEIGHTS_0")[first_copy[origins]])


def test_a_mesh_with_no_skin_gets_one(tmp_path, swaying):
    gltf = to_gltf(column([characters.swaying("Sway", 1)]))
    del gltf.json["skins"]
    (node,) = (node for node in gltf.json["nodes"] if "mesh" in node)
    del node["skin"]
    for name in ("JOINTS_0", "WEIGHTS_0"):
        del gltf.json["meshes"][0]["primitives"][0]["attributes"][name]
    report = bake_file(swaying, tmp_path / "out.glb", "--start", gltf.save(tmp_path / "bare.glb"), "--keep", "bones")
    assert report["rms_mm"] < 0.15
    assert measure_file(swaying, tmp_path / "out.glb")["worst_mm"] == pytest.approx(report["worst_mm"], abs=1e-3)


def test_locks_are_read_from_names_and_a_list(tmp_path, swaying):
    start = to_gltf(column([characters.swaying("Take", 5)])).save(tmp_path / "start.glb")
    (tmp_path / "locked.txt").write_bytes("\ufeff# the foot\r\n0-23, 30\t31\r\n5\r\n".encode())
    locks = ("--lock-bones", "Hips,Head", "--lock-vertices", tmp_path / "locked.txt")
    report = bake_file(swaying, tmp_path / "out.glb", "--start", start, *locks)
    assert report["start"] == {"keep": "nothing", "locked_bones": ["Hips", "Head"], "locked_vertices": 26}
    assert [clip["name"] for clip in report["clips"]] == ["Take"]
    assert measure_file(swaying, tmp_path / "out.glb")["worst_mm"] == pytest.approx(report["worst_mm"], rel=1e-4)
    (tmp_path / "out.glb").unlink()
    (tmp_path / "out.json").unlink()
    assert f"it has {', '.join(NAMES)}" in refusal(swaying, "--start", start, "--lock-bones", "Tail")


def test_pins_and_importance_are_read_from_text(tmp_path):
    positions, triangles = meshes.banner()
    source = save_cache(tmp_path / "banner.npz", positions, triangles)
    plain = bake_file(source, tmp_path / "out.glb")
    (tmp_path / "pins.txt").write_text("0-23\n")
    pinned = bake_file(source, tmp_path / "out.glb", "--pin", tmp_path / "pins.txt")["pinned"]
    assert pinned["vertices"] == 24
    assert pinned["worst_mm"] < 0.02

    np.savetxt(tmp_path / "importance.txt", positions[0, :, 0] < 0.3)
    weighed = bake_file(source, tmp_path / "out.glb", "--importance", tmp_path / "importance.txt")
    assert weighed["rms_mm"] > 1.5 * plain["rms_mm"]


@pytest.mark.parametrize(
    ("flag", "text", "message"),
    [
        ("--pin", "3\n492", 'line 2: "492" is not among the vertices, which are 0 to 491'),
        ("--pin", "9-2", '"9-2" is not among the vertices'),
        ("--pin", "0.5", '"0.5"'),
        ("--pin", "# none", "it lists no vertex"),
        ("--importance", "1 2 3", "3 values, but the mesh has 492"),
        ("--importance", "0,5", '"0,5"'),
    ],
)
def test_a_bad_list_is_refused(swaying, flag, text, message):
    (file := swaying.with_name("list.txt")).write_text(text)
    said = refusal(swaying, flag, file)
    assert "list.txt" in said
    assert message in said


@pytest.mark.parametrize(
    "words",
    [
        "--start S --rig S",
        "--onto S --start S",
        "--onto S --keep bones",
        "--onto S --bones 4",
        "--onto S --max-gap 5",
        "--onto S --influences 2",
        "--onto S --lock-vertices L",
        "--start S --rest 3",
        "--start S --pin L",
        "--keep=bones --lock-bones=Hips --start S",
        "--keep=bones --loop --start S",
        "--keep=bones --key-tolerance=1 --start S",
        "--shapes --loop",
        "--shapes --every 2",
        "--shapes --key-tolerance 1",
        "--shapes --out-fps 24",
        "--shapes --rest solve",
        "--shapes --rest S",
        "--pin L --bones 1",
        "--max-gap 2 --key-tolerance 2",
    ],
)
def test_options_that_contradict_each_other_are_both_named(swaying, words):
    files = {
        "S": to_gltf(column([characters.swaying("Sway", 1)])).save(swaying.with_name("start.glb")),
        "L": swaying.with_name("list.txt"),
    }
    files["L"].write_text("0")
    said = refusal(swaying, *(files.get(word, word) for word in words.split()))
    for flag in [word.split("=")[0] for word in words.split() if word.startswith("--")][:2]:
        assert flag in said


@pytest.mark.parametrize(
    ("words", "needed"), [("--keep bones", "--start"), ("--lock-bones Hips", "--start"), ("--loop-blend 1", "(--loop)")]
)
def test_an_option_names_the_one_that_it_needs(swaying, words, needed):
    assert needed in refusal(swaying, *words.split())


@pytest.mark.full
@needs_shared
@pytest.mark.parametrize("on_rig", [False, True])
def test_the_walk_and_the_jog_share_one_skin(tmp_path, on_rig):
    sources, output = [SIMULATIONS / "skirt_walk.npz", SIMULATIONS / "skirt_jog.npz"], tmp_path / "both.glb"
    clips = ["Walk_Loop", "Jog_Fwd_Loop"] if on_rig else ["skirt_walk", "skirt_jog"]
    rig = ["--rig", SHARED / "data/characters/mannequin.glb"] if on_rig else []
    run("bake", *sources, "-o", output, "--clips", ",".join(clips), *rig)
    together = [judge().score_cache(source, output, clip) for source, clip in zip(sources, clips, strict=True)]
    assert max(score["rms_mm"] for score in together) < 16

    bake_file(sources[0], walk := tmp_path / "walk.glb", "--clips", clips[0], *rig)
    report = bake_file(sources[1], output, "--onto", walk, "--clips", clips[1])
    assert judge().score_cache(sources[1], output, clips[1])["rms_mm"] == pytest.approx(report["rms_mm"], rel=1e-3)
    assert together[1]["rms_mm"] < report["rms_mm"] < report["baseline"]["rms_mm"]
    assert judge().score_cache(sources[0], output, clips[0]) == judge().score_cache(sources[0], walk, clips[0])


@pytest.mark.full
@needs_shared
@pytest.mark.parametrize(
    ("name", "options", "bones", "rms_mm"),
    [
        ("Trans", ["--keep", "bones"], 6, 0.3),
        ("Skin", ["--keep", "weights"], 6, 0.3),
        pytest.param("All", [], 6, 0.13, marks=pytest.mark.full),
        ("Helpers", ["--lock-bones", ",".join(f"joint{i}" for i in range(1, 7))], 8, 0.2),
    ],
)
def test_dem_bones_own_samples(tmp_path, name, options, bones, rms_mm):
    folder, output = SHARED / "data/caches/dem-bones", tmp_path / "out.glb"
    reading = ("--units", "cm", "--blender", ROOT / "build/venv-blender/bin/python")
    report = bake_file(folder / "Bone_Anim.abc", output, "--start", folder / f"Bone_{name}.fbx", *options, *reading)
    assert (report["bones"], report["frames"], report["notes"]) == (bones, 400, [])
    assert report["rms_mm"] < rms_mm
    assert measure_file(folder / "Bone_Anim.abc", output, *reading)["rms_mm"] == pytest.approx(
        report["rms_mm"], rel=1e-3
    )
