"""Alembic, USD, FBX and .blend, which the program reads and writes by running Blender."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from blenders import NEWEST, OLDEST, in_blender, looked_at
from cache_files import obj_text, save_files
from characters import column, swaying, to_gltf
from gltf_files import Gltf
from support import EXAMPLE, PROGRAM, ROOT, SHARED, bake_file, measure_file, needs_shared, refusal, run, save_cache
from test_mesh_files import CUBE, SIDE_UVS, SIDES, tumbling

DEM_BONES, UFBX = SHARED / "data/caches/dem-bones", SHARED / "data/caches/ufbx"
full = pytest.mark.full


@pytest.fixture(scope="module")
def scenes(blender, tmp_path_factory):
    """In a folder whose name would do harm as code."""
    folder = tmp_path_factory.mktemp("scenes") / "é $(x) '\"; #"
    folder.mkdir()
    in_blender(blender, "make", folder)
    return folder


def facing_out(result):
    a, b, c = result.attribute("POSITION")[
        result.read(result.json["meshes"][0]["primitives"][0]["indices"]).reshape(-1, 3).T
    ]
    return (np.sum(np.cross(b - a, c - a) * (a - result.attribute("POSITION").mean(axis=0)), axis=1) > 0).all()


@pytest.mark.parametrize("name", ["cloth.abc", "cloth.usdc"])
def test_all_of_a_files_meshes_bake_at_its_own_rate(blender, scenes, tmp_path, name):
    report = bake_file(scenes / name, tmp_path / "out.glb", "--bones", 12)
    assert [(clip["name"], clip["frames"], clip["fps"]) for clip in report["clips"]] == [("cloth", 12, 30)]
    truth = measure_file(scenes / "cloth.npz", tmp_path / "out.glb")
    assert truth["clips"][0]["frame_worst_mm"] == pytest.approx(report["clips"][0]["frame_worst_mm"], abs=0.01)
    result = Gltf.load(tmp_path / "out.glb")
    assert [len(result.attribute("TEXCOORD_0", mesh)) for mesh in (0, 1)] == [24, 35]
    assert facing_out(result)


def test_a_blend_file_gives_its_unit_and_materials_but_runs_no_script(scenes, tmp_path):
    options = ["--object", "Sh*", "--frames", "3:7", "--rest", "keep", "--force"]
    notes = run("bake", scenes / "cloth.blend", "-o", tmp_path / "out.glb", *options).stderr
    assert not (scenes / "ran").exists()
    assert "were not run" in notes
    assert "weave.png" in notes
    result = Gltf.load(tmp_path / "out.glb")
    sheet = np.load(scenes / "cloth.npz")["positions"][3, 8:]
    assert result.attribute("POSITION") == pytest.approx(sheet / 2, abs=1e-6)
    assert (result.json["materials"][0]["name"], "images" in result.json) == ("Linen", False)

    run(
        "bake",
        scenes / "cloth.blend",
        "-o",
        tmp_path / "out.glb",
        *options,
        "--outside-files",
        "--units",
        "cm",
        "--up",
        "z",
    )
    result = Gltf.load(tmp_path / "out.glb")
    assert result.attribute("POSITION") == pytest.approx(sheet / 100, abs=1e-6)
    assert b"\x89PNG" in result.buffer


def test_what_a_blend_file_lacks_or_leaves_out_is_named(scenes, tmp_path):
    notes = run("bake", scenes / "untidy.blend", "-o", tmp_path / "out.glb").stderr
    for words in ('gone.pc2"', 'in viewports were left out ("Disabled")', 'text were left out ("Text")'):
        assert words in notes


def test_of_an_alembic_files_blurred_samples_those_on_the_frames_are_taken(scenes, tmp_path):
    bake_file(scenes / "blurred.abc", tmp_path / "out.glb")
    assert measure_file(scenes / "slide.npz", tmp_path / "out.glb")["worst_mm"] < 0.01


def test_an_alembic_files_animated_visibility_is_noted(scenes, tmp_path):
    assert 'visibility of "Cube" is' in run("bake", scenes / "blinking.abc", "-o", tmp_path / "a.glb").stderr
    assert "visibility" not in run("bake", scenes / "blurred.abc", "-o", tmp_path / "b.glb").stderr


@pytest.mark.parametrize("times", ["startTimeCode = 0\nendTimeCode = 1", ""])
def test_usd_time_codes_need_not_be_frames(tmp_path, times):
    source = tmp_path / "seconds.usda"
    source.write_text(f"""#usda 1.0
        (\n{times}\nframesPerSecond = 10\ntimeCodesPerSecond = 1\nmetersPerUnit = 1\nupAxis = "Y"\n)
        def Xform "Absent" (references = @gone.usda@) {{}}
        def Mesh "Flap" {{
            int[] faceVertexCounts = [3]
            int[] faceVertexIndices = [0, 1, 2]
            point3f[] points.timeSamples = {{0: [(0,0,0), (1,0,0), (0,1,0)], 1: [(0,0,2), (1,0,2), (0,1,2)]}}
        }}\n""")
    assert "gone.usda" in run("bake", source, "-o", tmp_path / "out.glb", "--blender", NEWEST).stderr
    truth = np.eye(3)[[2, 0, 1]] * [1, 1, 0] + np.linspace(0, 2, 11)[:, None, None] * [0, 0, 1]
    truth_file = save_cache(tmp_path / "truth.npz", truth, [[0, 1, 2]], fps=10)
    assert measure_file(truth_file, tmp_path / "out.glb")["worst_mm"] < 0.01


@pytest.mark.parametrize("fps", [29.97, pytest.param(12.5, marks=full)])
def test_fbx_keeps_a_fractional_rate_and_the_polygons_of_an_untidy_mesh(blender, tmp_path, fps):
    frames = np.concatenate([[[9, 9, 9]], CUBE]) + np.linspace(0, 3, 60)[:, None, None]
    faces = [*(SIDES + 1), [1, 1, 2]]
    folder = save_files(
        tmp_path / "cube", {f"{i}.obj": obj_text(frame, faces) for i, frame in enumerate(frames)}
    ).parent
    run("bake", folder, "-o", tmp_path / "out.fbx", "--fps", fps)
    assert looked_at(blender, tmp_path / "out.fbx")["cube"]["faces"] == SIDES.tolist()
    on_faces = save_cache(tmp_path / "cube.npz", frames[:, 1:], SIDES[:, :3], fps=fps)
    assert measure_file(on_faces, tmp_path / "out.fbx")["worst_mm"] < 0.05


def test_fbx_takes_a_rate_on_which_all_keys_lie(blender, tmp_path):
    sources = [
        save_cache(tmp_path / f"{fps}.npz", tumbling(CUBE)[[0, 3, 1, 5]], SIDES[:, :3], fps=fps) for fps in (24, 30)
    ]
    assert "has 120 frames a second" in run("bake", *sources, "-o", tmp_path / "out.fbx").stderr
    assert measure_file(sources[1], tmp_path / "out.fbx", "--clips", "30")["worst_mm"] < 0.05


def test_fbx_gets_the_sources_vertices_polygons_and_uvs(blender, tmp_path):
    frames = tumbling(CUBE) * np.linspace(1, 2, 6)[:, None, None]
    files = {
        f"cube_{i}.obj": obj_text(frame, SIDES, SIDE_UVS, labels={3: ["usemtl Wood"]}) for i, frame in enumerate(frames)
    }
    folder = save_files(tmp_path / "cube", files).parent
    report = bake_file(folder, tmp_path / "out.fbx", "--bones", 3, "--fps", 25, "--engine", "unreal")
    found = looked_at(blender, tmp_path / "out.fbx")
    assert (found["cube"]["vertices"], found["cube"]["faces"], found["fps"]) == (8, SIDES.tolist(), 25)
    assert found["cube"]["uvs"] == pytest.approx(SIDE_UVS, abs=1e-6)
    assert "Wood" in found["cube"]["materials"]
    played = measure_file(folder, tmp_path / "out.fbx", "--fps", 25)
    assert played["clips"][0]["frame_worst_mm"] == pytest.approx(report["clips"][0]["frame_worst_mm"], abs=0.05)


@pytest.mark.parametrize(
    ("name", "clip"),
    [
        ("bar.fbx", "Armature|Bow"),
        pytest.param("bar.blend", "Bow", marks=full),
        pytest.param("bar.usda", "bar", marks=full),
    ],
)
def test_a_character_plays_as_blender_plays_it(blender, scenes, tmp_path, name, clip):
    truth = shutil.copy(scenes / ("Twist.npz" if clip == "bar" else "Bow.npz"), tmp_path)
    run("budget", scenes / name, "-o", tmp_path / "out.glb")
    assert measure_file(truth, tmp_path / "out.glb", "--clips", clip)["worst_mm"] < 0.05


@full
def test_clips_keep_their_order_and_names_in_fbx_even_without_any(blender, tmp_path):
    gltf = to_gltf(column([swaying("Sway", 1), swaying("Bow", 2), swaying("Nod", 3)]))
    del gltf.json["animations"][1]["name"]
    run("budget", source := gltf.save(tmp_path / "rig.glb"), "-o", tmp_path / "out.fbx")
    report = measure_file(source, tmp_path / "out.fbx")
    assert [clip["name"] for clip in report["clips"]] == ["Sway", "1", "Nod"]
    assert report["worst_mm"] < 0.1


@full
def test_an_fbx_files_takes_are_its_clips(scenes, tmp_path):
    report = bake_file(scenes / "bar.fbx", tmp_path / "out.glb", "--bones", 3, "--units", "cm")
    assert [(clip["name"], clip["frames"]) for clip in report["clips"]] == [
        ("Armature|Bow", 12),
        ("Armature|Twist", 12),
    ]
    truth = measure_file(scenes / "Twist.npz", tmp_path / "out.glb", "--clips", "Armature|Twist")
    assert truth["clips"][0]["frame_worst_mm"] == pytest.approx(report["clips"][1]["frame_worst_mm"], abs=0.05)
    assert 'no clip "Run"; it has Armature|Bow, Armature|Twist' in refusal(scenes / "bar.fbx", "--clips", "Run")


@full
@pytest.mark.parametrize("name", ["bar.fbx", "bar.blend", "bar.usda"])
def test_shape_keys_are_read_in_the_rest_pose(scenes, tmp_path, name):
    report = bake_file(scenes / name, tmp_path / "out.glb", "--shapes", "--bones", 1)
    assert (report["shapes"], report["clips"][0]["frames"]) == (["Swell"], 2)
    assert np.ptp(Gltf.load(tmp_path / "out.glb").attribute("POSITION"), axis=0) == pytest.approx(
        [0.26, 1, 0.3], abs=1e-3
    )
    assert report["worst_mm"] > 100  # one bone cannot swell


@full
def test_every_command_takes_and_gives_fbx(blender, scenes, tmp_path):
    bar, faces = scenes / "bar.fbx", looked_at(blender, scenes / "bar.fbx")["Bar"]["faces"]
    run("correct", bar, "-o", tmp_path / "corrected.fbx", "--mixed-poses", 20)
    run("drive", tmp_path / "corrected.fbx", bar, "-o", tmp_path / "driven.fbx")
    keys = len(json.loads((tmp_path / "corrected.drivers.json").read_text())["keys"])
    driven = looked_at(blender, tmp_path / "driven.fbx")["Bar"]
    assert (driven["faces"], driven["keys"]) == (faces, 1 + keys)
    gaps = [measure_file(scenes / "Bow.npz", tmp_path / f"{name}.fbx")["rms_mm"] for name in ("corrected", "driven")]
    assert gaps[0] == pytest.approx(gaps[1], abs=0.05)
    assert gaps[0] > 0.1  # the keys play

    options = ["--rig", bar, "--clips", "Armature|Bow"]
    report = bake_file(scenes / "Bow.npz", tmp_path / "dressed.fbx", "--mesh", bar, *options)
    assert [mesh["faces"] for name, mesh in looked_at(blender, tmp_path / "dressed.fbx").items() if name != "fps"] == [
        faces
    ] * 2
    assert report["worst_mm"] < 5
    assert "no skin" in refusal(scenes / "Bow.npz", "--rig", scenes / "unskinned.fbx")


@pytest.mark.parametrize(
    "name", ["cloth.abc", *(pytest.param(n, marks=full) for n in ("cloth.usdc", "cloth.blend", "bar.fbx"))]
)
def test_a_file_that_is_cut_short_is_refused_by_name(scenes, tmp_path, name):
    whole = (scenes / name).read_bytes()
    for fraction in (0.5,) if name == "cloth.abc" else (0, 0.01, 0.3, 0.6, 0.9):
        assert f"{name}: " in refusal(save_files(tmp_path, {name: whole[: int(fraction * len(whole))]}))


def test_without_blender_the_message_says_how_to_get_one(tmp_path, monkeypatch):
    monkeypatch.delenv("BONEWRIGHT_BLENDER", raising=False)
    monkeypatch.setenv("PATH", str(ROOT / "build/venv/bin"))
    source = save_files(tmp_path, {"cloth.abc": "Ogawa"})
    assert '3.11 or 3.13, `pip install "bonewright[blender]"`' in refusal(source)
    assert "python3 has no bpy" in run("bake", EXAMPLE, "-o", tmp_path / "out.fbx", status=2).stderr
    assert "there is no Blender at absent" in refusal(source, "--blender", "absent")
    assert "is not Blender" in refusal(source, "--blender", "/bin/true")
    monkeypatch.setenv("PATH", str(OLDEST.parent))
    assert "cut off" in refusal(source)


def test_stopping_ends_blender_and_leaves_nothing(tmp_path):
    stuck = save_files(
        tmp_path,
        {"blender": f"#!/bin/sh\necho $$ >{tmp_path}/id; mv {tmp_path}/id {tmp_path}/started; exec sleep 600\n"},
    )
    stuck.chmod(0o755)
    (scratch := tmp_path / "scratch").mkdir()
    command = [PROGRAM, "bake", EXAMPLE, "-o", scratch / "out.fbx", "--blender", stuck]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}) as process:
        while not (tmp_path / "started").exists() and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
    assert process.returncode == 1
    assert not Path("/proc", (tmp_path / "started").read_text().strip()).exists()
    assert not list(scratch.iterdir())


@needs_shared
@full
def test_dem_bones_sample_goes_from_alembic_to_fbx(blender, tmp_path):
    source = DEM_BONES / "Bone_Anim.abc"
    report = bake_file(source, tmp_path / "out.fbx", "--units", "cm")
    assert (report["vertices"], report["clips"][0]["frames"]) == (754, 400)
    assert measure_file(source, tmp_path / "out.fbx", "--units", "cm")["worst_mm"] == pytest.approx(
        report["worst_mm"], abs=0.01
    )
    theirs = Path(shutil.copy(DEM_BONES / "Decomposition_20.fbx", tmp_path))
    assert measure_file(source, theirs, "--units", "cm")["rms_mm"] < 0.2  # its own fit, of a mesh 37 mm long


@needs_shared
def test_an_ascii_fbx_file_plays_in_blender_5(tmp_path):
    source, newest = Path(shutil.copy(DEM_BONES / "Bone_PartiallySkinned.fbx", tmp_path)), ("--blender", NEWEST)
    options = ("--start", source, "--keep", "bones", "--units", "cm", *newest)
    report = bake_file(DEM_BONES / "Bone_Anim.abc", tmp_path / "skinned.glb", *options)
    assert (report["bones"], report["frames"]) == (6, 400)
    assert report["rms_mm"] < 0.3
    assert "ASCII FBX takes 5.0" in refusal(source, "--blender", OLDEST)
    cut = source.read_bytes().partition(b";AnimCurve::")[0]
    assert "cut off" in refusal(save_files(tmp_path, {"cut.fbx": cut}), *newest)


@needs_shared
@full
@pytest.mark.parametrize(
    ("cache", "base", "vertices"),
    [
        ("max_cache_box_7500_binary_fpc/max_cache_box.pc2", "max_cache_box_7500_binary.fbx", 770),
        ("marvelous_quad.xml", "marvelous_quad_7700_binary.fbx", 216),
        ("caches/sine_mxsf_regular/cache.xml", "maya_cache_sine_7500_binary.fbx", 72),
    ],
)
def test_a_real_cache_bakes_on_its_fbx(blender, tmp_path, cache, base, vertices):
    report = bake_file(UFBX / cache, tmp_path / "out.glb", "--mesh", UFBX / base, "--units", "cm")
    assert report["vertices"] == vertices
    assert report["rms_mm"] < 0.2 * report["baseline"]["rms_mm"]
