"""PC2, MDD and Maya caches on a mesh; and the options that pick from any source."""

import zipfile

import numpy as np
import pytest

import meshes
from cache_files import maya_files, mdd_bytes, obj_text, pc2_bytes, save_files
from characters import column, swaying, to_gltf
from gltf_files import Gltf
from support import SHARED, bake_file, measure_file, needs_shared, refusal, run, save_cache

POSITIONS, TRIANGLES = meshes.banner(7, 3, frames=12)  # an odd count, so that Maya's chunks are padded
TIMES = np.arange(12) / 24
UFBX = SHARED / "data/caches/ufbx"


@pytest.fixture
def base(tmp_path):
    """In another pose and unit than the cache's, which must not matter."""
    return save_files(tmp_path, {"banner.obj": obj_text(100 * POSITIONS[5], TRIANGLES)})


def baked(source, *options):
    bake_file(source, source.parent / "result.glb", "--bones", 4, *options)
    return (source.parent / "result.glb").read_bytes()


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"banner.PC2": pc2_bytes(POSITIONS)}, ["--fps", 24]),
        ({"banner.pc2": pc2_bytes(POSITIONS, frames_per_sample=0.5)}, ["--fps", 12]),
        ({"banner.mdd": mdd_bytes(POSITIONS, 1 + TIMES)}, []),
        ({"banner.mdd": mdd_bytes(POSITIONS, TIMES**2)}, ["--fps", 24]),
        (maya_files({"a_normals": POSITIONS[::-1], "a": POSITIONS}, name="banner"), []),
        (dict(reversed(maya_files({"a": POSITIONS}, wide=False, doubles=True, name="banner").items())), []),
        (maya_files({"a": POSITIONS}, step=125, per_frame=True, name="banner"), ["--fps", 12]),
        (dict(reversed(maya_files({"a": POSITIONS}, wide=False, per_frame=True, name="banner").items())), []),
    ],
    ids=["PC2", "PC2 halves", "MDD", "MDD retimed", "mcx", "mc doubles", "file per sample", "by a frame's file"],
)
def test_a_point_cache_on_its_mesh_gives_the_same_file_as_a_whole_cache(tmp_path, base, files, options):
    whole = save_cache(tmp_path / "banner.npz", POSITIONS, TRIANGLES)
    assert baked(save_files(tmp_path, files), "--mesh", base, *options) == baked(whole)


def without(files, name):
    return {other: content for other, content in files.items() if other != name}


PER_FRAME = maya_files({"a": POSITIONS}, per_frame=True)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a.pc2": pc2_bytes(POSITIONS[:, 1:])}, "it has 20 vertices, but"),
        ({"a.pc2": pc2_bytes(POSITIONS)[: 32 + 12 * (21 * 5 + 3)]}, "cut off at frame 5, vertex 3"),
        ({"a.pc2": mdd_bytes(POSITIONS, TIMES)}, "not a PC2 file"),
        ({"a.mdd": mdd_bytes(POSITIONS, TIMES**2)}, "times are uneven"),
        ({"a.mdd": mdd_bytes(np.where(TIMES[:, None, None] > 0.1, np.nan, POSITIONS), TIMES)}, "frame 3, vertex 0"),
        (without(PER_FRAME, "cacheFrame4.mcx"), "between Maya's frames 3 and 5"),
        (without(PER_FRAME, "cacheFrame12.mcx"), "cut off after frame 10"),
        (without(PER_FRAME, "cache.xml"), "cache.xml, is not beside it"),
        (maya_files({"a": [POSITIONS[0], POSITIONS[1, 1:]]}), "frame 1 has 20 vertices of a, but frame 0 has 21"),
        (maya_files({"a_normals": POSITIONS}), "no channel of positions"),
        ({"a.xml": "<html/>"}, "does not describe a Maya cache"),
    ],
)
def test_a_bad_cache_is_named_with_its_fault(tmp_path, base, files, words):
    assert words in refusal(save_files(tmp_path, files), "--mesh", base)


def test_a_mesh_whose_vertices_are_in_another_order_is_refused(tmp_path):
    positions, triangles = meshes.banner(20, 10, frames=2)
    shuffled = positions[:, np.random.default_rng(1).permutation(200)]
    cache = save_files(tmp_path, {"a.pc2": pc2_bytes(shuffled), "a.obj": obj_text(positions[0], triangles)})
    assert "another order" in refusal(cache, "--mesh", tmp_path / "a.obj")


def test_a_point_cache_asks_for_its_mesh(tmp_path):
    assert "--mesh" in refusal(save_files(tmp_path, {"a.pc2": pc2_bytes(POSITIONS)}))


def test_mayas_channels_find_their_meshes_by_name(tmp_path):
    both = np.concatenate([POSITIONS, POSITIONS[::-1] + 1], axis=1)
    text = obj_text(both[0], [*TRIANGLES, *TRIANGLES + 21], labels={0: ["g flag1"], len(TRIANGLES): ["g flag2"]})
    base = save_files(tmp_path, {"flags.obj": text})
    channels = {"rig:flagShape2": both[:, 21:], "rig:flagShape1": both[:, :21]}
    for count, expected in ((2, both[0]), (1, both[0, 21:])):
        cache = save_files(tmp_path, maya_files(dict(list(channels.items())[:count])))
        bake_file(cache, tmp_path / "result.glb", "--mesh", base, "--rest", "keep")
        result = Gltf.load(tmp_path / "result.glb")
        assert np.array_equal(np.concatenate([result.attribute("POSITION", i) for i in range(count)]), expected)

    lone = save_files(tmp_path, {"lone.pc2": pc2_bytes(POSITIONS)})
    assert "(flag1: 21, flag2: 21); --object picks" in refusal(lone, "--mesh", base)
    assert bake_file(lone, tmp_path / "result.glb", "--mesh", base, "--object", "*2")["vertices"] == 21


def vertices_of(obj):
    return np.array([line.split()[1:] for line in obj.read_text().splitlines() if line.startswith("v ")], float)


def frame_read(tmp_path, cache, base, frame):
    """As the bind mesh of a bake has it, without the copies at seams. Also returns the frame rate."""
    report = bake_file(UFBX / cache, tmp_path / "result.glb", "--mesh", base, "--rest", frame, "--bones", 2)
    result = Gltf.load(tmp_path / "result.glb")
    count = len(result.json["meshes"])
    parts = [result.attribute("POSITION", mesh)[: report["vertices"] // count] for mesh in range(count)]
    return np.concatenate(parts), report["clips"][0]["fps"]


@needs_shared
@pytest.mark.parametrize("number", [12, 18])
@pytest.mark.parametrize(
    ("cache", "vertices", "samples_per_frame"),
    [
        ("maya_cache_sine_7500_binary_fpc/pCubeShape1.xml", 36, 1),
        ("caches/sine_mxsf_regular/cache.mcx", 72, 1),
        ("caches/sine_mcsd_oversample/cache.mc", 72, 2),
    ],
)
def test_mayas_caches_hold_its_reference_frames(tmp_path, cache, vertices, samples_per_frame, number):
    obj = UFBX / f"maya_cache_sine_{number}.obj"
    read, fps = frame_read(tmp_path, cache, obj, (number - 1) * samples_per_frame)
    read[36:, 1] += 2  # where the second cube stands
    assert fps == 24 * samples_per_frame
    assert read == pytest.approx(vertices_of(obj)[:vertices], abs=1e-5)


@needs_shared
@pytest.mark.parametrize("number", [12, 22])
def test_marvelous_designers_cache_holds_its_reference_frames(tmp_path, number):
    obj = UFBX / f"marvelous_quad_{number}.obj"
    frame, fraction = divmod(number * 10 / 24 - 1, 1)  # the references are at 24 frames a second, and the cache at 10
    (before, fps), (after, _) = (frame_read(tmp_path, "marvelous_quad.mcx", obj, int(frame) + i) for i in (0, 1))
    assert fps == 10
    assert before + fraction * (after - before) == pytest.approx(vertices_of(obj), abs=1e-3)


@needs_shared
@pytest.mark.parametrize("number", [44, 48])
def test_3ds_maxs_cache_holds_its_reference_frames_whose_vertices_are_in_another_order(tmp_path, number):
    cache, obj = "max_cache_box_7500_binary_fpc/max_cache_box.pc2", UFBX / f"max_cache_box_{number}.obj"
    assert "another order" in run("bake", UFBX / cache, "--mesh", obj, "-o", tmp_path / "out.glb", status=2).stderr
    points = save_files(tmp_path, {"points.obj": obj_text(vertices_of(obj), [])})
    read = frame_read(tmp_path, cache, points, number - 40)[0] + [0, -0.0017, 10]  # where the box stands
    distances = np.linalg.norm(read[:, None] - vertices_of(obj), axis=2)
    assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) < 2e-4


def test_frames_picks_a_range_and_they_keep_their_numbers(tmp_path):
    spoilt = np.where(np.isin(np.arange(12), [2, 9])[:, None, None], np.nan, POSITIONS)
    whole = save_cache(tmp_path / "banner.npz", spoilt, TRIANGLES)
    (tmp_path / "part").mkdir()
    assert baked(whole, "--frames", "3:8") == baked(save_cache(tmp_path / "part/banner.npz", POSITIONS[3:9], TRIANGLES))
    assert "frame 9, vertex 0" in refusal(whole, "--frames", "3:")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--frames", "0:12"], "frame 12 was asked for, but its frames are 0 to 11"),
        (["--frames", "5:2"], "ends before it starts"),
        (["--frames", "5"], "FIRST:LAST"),
        (["--frames", "1-5:"], "FIRST:LAST"),
        (["--frames", "1:5", "--clip-start", 2], "--clip-start excludes --frames"),
    ],
)
def test_a_bad_range_is_named(tmp_path, options, words):
    assert words in refusal(save_cache(tmp_path / "banner.npz", POSITIONS, TRIANGLES), *options)


@pytest.mark.parametrize(("scale", "units", "warned"), [(1, "m", 0), (100, "m", 1), (100, "cm", 0), (1, "mm", 1)])
def test_an_unlikely_size_is_noted(tmp_path, scale, units, warned):
    cache = save_cache(tmp_path / "banner.npz", scale * POSITIONS, TRIANGLES)
    assert run("bake", cache, "-o", tmp_path / "result.glb", "--units", units).stderr.count("--units") == warned
    rig = to_gltf(column([swaying("Sway", 1)])).save(tmp_path / "rig.glb")
    notes = run("budget", rig, "-o", tmp_path / "budget.glb", "--units", units).stderr
    assert ("--units" in notes) == (units == "mm")


def test_a_zip64_archive_gives_the_same_file(tmp_path, monkeypatch):
    plain = baked(save_cache(tmp_path / "banner.npz", POSITIONS, TRIANGLES))
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 1)
    wide = save_cache(tmp_path / "banner.npz", POSITIONS, TRIANGLES)
    assert b"PK\6\6" in wide.read_bytes()
    assert baked(wide) == plain


def test_a_large_array_in_fortran_order_is_read_alike(tmp_path):
    positions, triangles = meshes.banner(130, 130, frames=24)  # as doubles, more than one tile
    bake_file(save_cache(tmp_path / "c.npz", positions, triangles), tmp_path / "result.glb", "--quality", "fast")
    fortran = save_cache(tmp_path / "f.npz", np.asfortranarray(positions, "f8"), triangles)
    gaps = [measure_file(file, tmp_path / "result.glb")["clips"] for file in (fortran, tmp_path / "c.npz")]
    assert gaps[0] == gaps[1]
