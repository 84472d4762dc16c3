"""Files with meshopt or Draco compression, as their own tools write them."""

import json
from pathlib import Path

import numpy as np
import pytest

import meshes
from cache_files import obj_text
from characters import column, skirt, to_gltf
from gltf_files import Gltf, draco_file, gltfpack
from support import bake_file, measure_file, refusal, run, save_cache

DRACO_LIMB = Path(__file__).parent / "stored/limb_draco.glb"  # its buffer also has each attribute uncompressed
U, V, SHEET_TRIANGLES = meshes.grid(9, 7)
SHEET = np.stack([U, V, 0.2 * np.sin(3 * U)], axis=1)


@pytest.fixture
def plain(tmp_path):
    gltf = to_gltf(column())
    del gltf.json["skins"][0]["extras"]
    return gltf.save(tmp_path / "plain.glb")


def figures(command, source, *options):
    output = source.with_name(f"{command}_{source.stem}.glb")
    notes = run(command, source, "-o", output, "--report", output.with_suffix(".json"), *options).stderr
    assert ("saved without the compression" in notes) == (source.stem != "plain")
    assert b"_compression" not in output.read_bytes()
    return json.loads(output.with_suffix(".json").read_text()), output


def sheet(folder, *options):
    obj = obj_text(SHEET, SHEET_TRIANGLES, SHEET[SHEET_TRIANGLES.ravel(), :2])
    return draco_file(folder, obj, len(SHEET), SHEET_TRIANGLES.size, *options)


@pytest.mark.parametrize(("name", "option"), [("a.glb", "-c"), ("a.gltf", "-c"), ("a.glb", "-cf")])
def test_meshopt_plays_as_the_same_file_without_it(tmp_path, plain, name, option):
    quantised, packed = gltfpack(plain, tmp_path / "quantised.glb"), gltfpack(plain, tmp_path / name, option)
    assert measure_file(quantised, packed)["worst_mm"] < 0.001


def test_the_khronos_name_of_the_extension_is_read_too(tmp_path, plain):
    packed = gltfpack(plain, tmp_path / "packed.glb", "-cc")
    (tmp_path / "renamed.glb").write_bytes(packed.read_bytes().replace(b"EXT_meshopt", b"KHR_meshopt"))
    assert measure_file(packed, tmp_path / "renamed.glb")["worst_mm"] < 0.001


@pytest.mark.parametrize(
    "job", [("budget", "--influences", 2), ("budget", "--influences", 1, "--helper-bones", 2), ("correct",)], ids=str
)
def test_a_quantised_character_is_changed_as_the_plain_one_is(tmp_path, plain, job):
    packed = gltfpack(plain, tmp_path / "packed.glb", "-cc", "-vp", "16", "-ar", "16", "-af", "24")
    (wanted, wanted_file), (found, found_file) = (figures(job[0], file, *job[1:]) for file in (plain, packed))
    assert found["rms_mm"] == pytest.approx(wanted["rms_mm"], rel=0.15)
    moved = [measure_file(*files)["rms_mm"] for files in ((plain, wanted_file), (packed, found_file))]
    assert moved[1] == pytest.approx(moved[0], rel=0.15)


def test_a_garment_goes_on_a_compressed_rig(tmp_path, plain):
    cache = save_cache(tmp_path / "skirt.npz", *skirt(column()))
    packed = gltfpack(plain, tmp_path / "packed.glb", "-c", "-ar", "16", "-af", "24")
    wanted = bake_file(cache, tmp_path / "wanted.glb", "--rig", plain, "--clips", "Sway")
    found = bake_file(cache, tmp_path / "found.glb", "--rig", packed, "--clips", "Sway")
    assert found["rms_mm"] < 1.3 * wanted["rms_mm"]
    measured = measure_file(cache, tmp_path / "found.glb", "--clips", "Sway")
    assert measured["worst_mm"] == pytest.approx(found["worst_mm"], abs=0.01)


@pytest.mark.parametrize("level", ["0", "7", "10"])
def test_draco_gives_the_vertices_their_uvs_and_the_faces(tmp_path, level):
    bake_file(sheet(tmp_path, "-cl", level).save(tmp_path / "sheet.gltf"), tmp_path / "out.glb", "--rest", "keep")
    result = Gltf.load(tmp_path / "out.glb")
    positions = result.attribute("POSITION")
    nearest = np.linalg.norm(positions[:, None] - SHEET, axis=2).argmin(axis=1)
    assert positions == pytest.approx(SHEET[nearest], abs=1e-3)
    assert result.attribute("TEXCOORD_0") == pytest.approx(SHEET[nearest, :2], abs=1e-3)
    triangles = nearest[result.read(result.json["meshes"][0]["primitives"][0]["indices"]).reshape(-1, 3)]
    assert sorted(map(sorted, triangles.tolist())) == sorted(map(sorted, SHEET_TRIANGLES.tolist()))


def test_a_draco_character_is_saved_plain_with_its_new_weights(tmp_path):
    gltf = Gltf.load(DRACO_LIMB)
    packed = gltf.save(tmp_path / "packed.glb")
    del (
        gltf.json["extensionsUsed"],
        gltf.json["extensionsRequired"],
        gltf.json["meshes"][0]["primitives"][0]["extensions"],
    )
    for index in range(1, 6):
        gltf.json["accessors"][index]["bufferView"] = index
    wanted, _ = figures("budget", gltf.save(tmp_path / "plain.glb"), "--influences", 1)
    found, output = figures("budget", packed, "--influences", 1)
    assert found["worst_mm"] == pytest.approx(wanted["worst_mm"], abs=0.5)
    assert measure_file(packed, output)["worst_mm"] == pytest.approx(found["worst_mm"], abs=0.01)
    assert (np.count_nonzero(Gltf.load(output).attribute("WEIGHTS_0"), axis=1) == 1).all()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"count": 10**9}, "too short for the"),
        ({"byteStride": 3}, "do not go together"),
        ({"byteLength": 5}, "cut off or damaged"),
        ({"byteOffset": 10**9}, "too long for its buffer"),
        ({"mode": 1}, "not described as glTF requires"),
    ],
)
def test_damaged_meshopt_is_refused(tmp_path, plain, change, words):
    gltf = Gltf.load(gltfpack(plain, tmp_path / "packed.glb", "-c"))
    gltf.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"] |= change
    assert words in refusal(gltf.save(tmp_path / "bad.glb"))


def test_damaged_draco_is_refused(tmp_path):
    gltf = sheet(tmp_path)
    gltf.json["bufferViews"][0]["byteLength"] //= 2
    assert "Draco data is cut off or damaged" in refusal(gltf.save(tmp_path / "bad.glb"))
    gltf.buffer = gltf.buffer[:12] + b"\xff\xff\xff\x7f" + gltf.buffer[16:]  # the count of vertices
    assert "claims 268435455 vertices or faces" in refusal(gltf.save(tmp_path / "bad.glb"))
