"""The command line: its files, its messages and its exit status."""

import io
import os
import pty
import select
import signal
import subprocess
import zipfile

import numpy as np
import pytest

import meshes
from gltf_files import Gltf
from support import EXAMPLE, PROGRAM, bake_file, measure_file, refusal, run, save_cache

POSITIONS, TRIANGLES = meshes.banner(20, 10)


@pytest.fixture
def cache(tmp_path):
    return save_cache(tmp_path / "banner.npz", POSITIONS, TRIANGLES)


def baked_bytes(source, *options):
    bake_file(source, source.parent / "out.glb", *options)
    return (source.parent / "out.glb").read_bytes()


def test_the_summary_sets_the_gaps_beside_the_quick_method(cache):
    report = bake_file(cache, cache.with_suffix(".glb"), "--bones", 4)
    done = run("bake", cache, "-o", cache.parent / "again.glb", "--bones", 4)
    for name, figure in (("Worst gap", "worst_mm"), ("Typical gap", "typical_mm")):
        line = next(line for line in done.stdout.splitlines() if name in line).split()
        assert line[2:] == [f"{report[figure]:.2f}", "mm", "quick", "method", f"{report['baseline'][figure]:.2f}", "mm"]
    assert f"frame {report['worst_frame']}," in done.stdout
    assert not done.stderr
    assert (report["format"], report["version"], report["device"]) == ("bonewright-report", 1, "cpu")
    assert report["solve_seconds"] > 0


def test_the_file_is_a_skinned_animated_mesh_in_the_sources_order(cache):
    bake_file(cache, cache.with_suffix(".glb"), "--rest", 4, "--engine", "unreal", "--prefix", 'A "b"')
    gltf = Gltf.load(cache.with_suffix(".glb"))
    (primitive,), (skin,), (clip,) = gltf.json["meshes"][0]["primitives"], gltf.json["skins"], gltf.json["animations"]
    assert set(primitive["attributes"]) == {"POSITION", "NORMAL", "JOINTS_0", "WEIGHTS_0", "JOINTS_1", "WEIGHTS_1"}
    assert np.array_equal(gltf.attribute("POSITION"), POSITIONS[4])
    assert np.array_equal(gltf.read(primitive["indices"]).reshape(-1, 3), TRIANGLES)
    assert gltf.json["accessors"][primitive["attributes"]["POSITION"]]["max"] == POSITIONS[4].max(axis=0).tolist()
    assert gltf.attribute("NORMAL")[:, 2].min() > 0.5
    assert (gltf.json["nodes"][0]["name"], gltf.json["nodes"][0]["children"]) == ('A "b"_Root', skin["joints"][1:])
    assert {channel["target"]["path"] for channel in clip["channels"]} == {"translation", "rotation"}
    assert (clip["name"], gltf.read(clip["samplers"][0]["input"])[-1, 0]) == ("banner", pytest.approx(23 / 24))


def test_the_file_is_the_same_at_any_thread_count(tmp_path):
    source = tmp_path / "skirt.npz"
    source.symlink_to(EXAMPLE)
    assert len({baked_bytes(source, "--threads", threads) for threads in (1, 2, 5)}) == 1


@pytest.mark.parametrize(
    "changes",
    [
        {"save": np.savez_compressed},
        {"positions": POSITIONS.astype("f8"), "triangles": TRIANGLES.astype("u2"), "fps": 24},
        {"positions": np.asfortranarray(POSITIONS), "triangles": np.asfortranarray(TRIANGLES), "fps": [24.0]},
        {"positions": POSITIONS.astype(">f4"), "triangles": TRIANGLES.astype(">i4"), "note": "more arrays"},
    ],
    ids=["deflated", "other types", "Fortran order", "big-endian"],
)
def test_a_cache_saved_another_way_gives_the_same_file(cache, changes):
    folder = cache.parent / "ça va"
    folder.mkdir()
    other = save_cache(folder / "banner.NPZ", **({"positions": POSITIONS, "triangles": TRIANGLES} | changes))
    assert baked_bytes(other) == baked_bytes(cache)


def test_units_up_axis_and_frame_rate_are_converted(cache):
    z_up = POSITIONS[..., [0, 2, 1]] * np.float32([100, -100, 100])
    other = save_cache(cache.parent / "other.npz", z_up, TRIANGLES, fps=1)
    report = bake_file(other, cache.parent / "out.glb", "--units", "cm", "--up", "z", "--fps", 24)
    assert measure_file(cache, cache.parent / "out.glb")["rms_mm"] == pytest.approx(report["rms_mm"], abs=0.001)
    assert report["rms_mm"] < 1


def test_the_rest_mesh_may_come_from_the_cache_or_from_a_file(cache):
    rest = POSITIONS[9] + np.float32(1)
    with_rest = save_cache(cache.parent / "with_rest.npz", POSITIONS, TRIANGLES, rest=rest)
    np.savez(cache.parent / "mesh.npz", rest=rest, triangles=TRIANGLES)
    for source, word in ((with_rest, "keep"), (cache, cache.parent / "mesh.npz")):
        assert bake_file(source, cache.parent / "out.glb", "--rest", word)["rest_pose"] == "kept"
        assert np.array_equal(Gltf.load(cache.parent / "out.glb").attribute("POSITION"), rest)


def test_several_caches_give_one_skin_with_a_clip_each(cache):
    backwards = save_cache(cache.parent / "backwards.npz", POSITIONS[:4:-1], TRIANGLES)
    report = bake_file(cache, cache.parent / "out.glb", backwards)
    assert [(clip["name"], clip["frames"]) for clip in report["clips"]] == [("banner", 24), ("backwards", 19)]
    again = measure_file(backwards, cache.parent / "out.glb", "--clips", "backwards")
    assert again["clips"][0]["frame_worst_mm"] == report["clips"][1]["frame_worst_mm"]


@pytest.mark.full
def test_frames_beyond_the_memory_limit_are_streamed(tmp_path):
    source = save_cache(tmp_path / "long.npz", *meshes.banner(250, 200, frames=100), save=np.savez_compressed)
    report = bake_file(source, tmp_path / "out.glb", "--max-memory", "55M")
    assert report["rms_mm"] < 1
    assert (
        measure_file(source, tmp_path / "out.glb")["clips"][0]["frame_worst_mm"] == report["clips"][0]["frame_worst_mm"]
    )


def with_value(array, index, value):
    changed = array.copy()
    changed[index] = value
    return changed


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"positions": with_value(POSITIONS, (17, 123, 1), np.nan)}, "frame 17, vertex 123"),
        ({"positions": with_value(POSITIONS, (23, 199, 2), -np.inf)}, "frame 23, vertex 199"),
        ({"positions": with_value(POSITIONS, (3, 4, 0), 1e20)}, "frame 3, vertex 4"),
        ({"rest": with_value(POSITIONS[0], 8, np.nan)}, "rest pose, vertex 8"),
        ({"triangles": with_value(TRIANGLES, (40, 2), 200)}, "triangle 40 uses vertex 200"),
        ({"triangles": with_value(TRIANGLES, (41, 0), -1)}, "triangle 41 uses vertex -1"),
        ({"rest": POSITIONS[0, 1:]}, 'frame 0 has 200 vertices, but "rest" has 199'),
        ({"positions": np.array([POSITIONS[0], POSITIONS[1, 1:]], object)}, "vertex count changes"),
        ({"positions": POSITIONS[0]}, "frames x vertices x 3"),
        ({"positions": POSITIONS[:0]}, "at least one"),
        ({"positions": POSITIONS.astype("f2")}, "float32"),
        ({"fps": 0}, "frame rate (--fps) is 0"),
    ],
)
def test_bad_data_is_named_and_nothing_is_written(tmp_path, changes, words):
    source = save_cache(tmp_path / "bad.npz", **({"positions": POSITIONS, "triangles": TRIANGLES} | changes))
    message = refusal(source, "--every", 2)
    assert "bad.npz" in message
    assert words in message


def test_a_second_source_with_another_vertex_count_is_named(cache):
    other = save_cache(cache.parent / "other.npz", *meshes.banner(5, 5))
    assert "other.npz: frame 0 has 25 vertices" in refusal(cache, other)


@pytest.mark.parametrize("fraction", [0, 0.01, 0.5, 0.999])
def test_a_file_that_is_cut_off(cache, fraction):
    cache.write_bytes(cache.read_bytes()[: int(fraction * cache.stat().st_size)])
    assert "banner.npz: the file is cut off" in refusal(cache)


def test_an_array_that_is_cut_off_names_where(tmp_path):
    with zipfile.ZipFile(tmp_path / "cut.npz", "w") as archive:
        for name, array, length in (
            ("positions", POSITIONS, 128 + 12 * (200 * 5 + 42)),
            ("triangles", TRIANGLES, None),
        ):
            np.save(data := io.BytesIO(), array)
            archive.writestr(f"{name}.npy", data.getvalue()[:length])
    assert 'cut.npz: "positions" is cut off at frame 5, vertex 42' in refusal(tmp_path / "cut.npz")


def test_a_flipped_bit_fails_the_checksum(cache):
    data = bytearray(cache.read_bytes())
    data[data.index(POSITIONS[7, 50].tobytes())] ^= 1
    cache.write_bytes(data)
    assert "checksum" in refusal(cache)


@pytest.mark.parametrize("options", [(), ("--max-memory", "1G")], ids=["whole", "in pieces"])
def test_a_deflated_cache_bakes_as_a_stored_one_and_its_checksum_is_checked(cache, options):
    deflated = cache.parent / "deflated" / cache.name
    deflated.parent.mkdir()
    np.savez_compressed(deflated, **np.load(cache))
    assert baked_bytes(deflated, *options) == baked_bytes(cache)

    checksum = zipfile.ZipFile(deflated).getinfo("positions.npy").CRC
    deflated.write_bytes(deflated.read_bytes().replace(*(n.to_bytes(4, "little") for n in (checksum, checksum ^ 1))))
    assert "checksum" in refusal(deflated, "--force", *options)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--bones", 0], "--bones"),
        (["--bones", -3], "--bones"),
        (["--bones", 5000], "from 0 to 4096"),
        (["--influences", 13], "from 1 to 12"),
        (["--engine", "rigid", "--influences", 2], "--influences is 2, but the engine (--engine) rigid"),
        (["--engine", "quake"], "unity|unreal|godot|roblox|rigid"),
        (["--smoothness", "nan"], "smoothness"),
        (["--rest", 24], "frames are 0 to 23"),
        (["--rest", "absent.npz"], "absent.npz: there is no such file"),
        (["--clips", "A,B"], "one name for each source"),
        (["--simd", "mmx"], "no instruction set"),
        (["--max-memory", "1.5M"], "limit is 1.5 MB"),
        (["--max-memory", "lots"], "--max-memory"),
        (["--wings"], "--wings"),
    ],
)
def test_a_bad_argument_is_named(cache, options, words):
    assert words in refusal(cache, *options)


def test_a_device_that_is_absent_is_not_the_arguments_fault(cache):
    assert "CUDA" in run("bake", cache, "-o", cache.with_suffix(".glb"), "--device", "cuda", status=1).stderr


def test_nothing_is_replaced_without_force_and_an_input_never(cache):
    output = cache.with_suffix(".glb")
    output.write_text("mine")
    assert "--force" in run("bake", cache, "-o", output, status=2).stderr
    run("bake", cache, "-o", output, "--force", "--bones", 5000, status=2)
    assert output.read_text() == "mine"

    run("bake", cache, "-o", output, "--force")
    assert "named twice" in run("bake", output, "-o", f"{cache.parent}/./{output.name}", "--force", status=2).stderr
    assert "does not exist" in run("bake", cache, "-o", cache.parent / "absent/out.glb", status=2).stderr
    assert ".glb" in run("bake", cache, "-o", cache.with_suffix(".dae"), status=2).stderr


def test_measure_names_a_result_that_is_of_another_mesh_or_lacks_the_clip(cache):
    result = cache.with_suffix(".glb")
    run("bake", cache, "-o", result)
    assert (
        "banner.glb: the source has 1344 vertices, but the result has 200"
        in run("measure", EXAMPLE, result, status=2).stderr
    )
    assert 'no clip "Run"; it has banner' in run("measure", cache, result, "--clips", "Run", status=2).stderr


def test_a_terminal_gets_a_progress_bar_and_ctrl_c_leaves_nothing(tmp_path):
    ours, theirs = pty.openpty()
    command = [PROGRAM, "bake", EXAMPLE, "-o", tmp_path / "out.glb", "--bones", "64", "--iterations", "10000"]
    with subprocess.Popen(command, stderr=theirs) as process:
        seen = b""
        while b"Placing bones" not in seen:
            assert select.select([ours], [], [], 60)[0]
            seen += os.read(ours, 1000)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 1
    assert b"\r[#" in seen
    while b"nothing was written" not in seen:
        assert select.select([ours], [], [], 60)[0]
        seen += os.read(ours, 1000)
    assert not list(tmp_path.iterdir())
    os.close(ours)
    os.close(theirs)


def test_help_and_version():
    assert "--engine" in run("bake", "--help").stdout
    assert run("--version").stdout.startswith("bonewright ")
    assert "bake, budget, correct, drive, measure or devices" in run(status=2).stderr
