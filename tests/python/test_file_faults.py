"""Files that are cut short or claim too much, and outputs that cannot be written."""

import io
import resource
import struct
import subprocess
import zipfile

import numpy as np
import pytest

import meshes
from cache_files import maya_files, mdd_bytes, obj_text, pc2_bytes, ply_bytes, save_files
from characters import column, swaying, to_gltf
from support import EXAMPLE, PROGRAM, SHARED, needs_shared, refusal, run, save_cache

POSITIONS, TRIANGLES = meshes.banner(5, 3, frames=4)
BILLION = 10**9


def limited(kind, amount, *arguments):
    return subprocess.run(
        [PROGRAM, *map(str, arguments)],
        preexec_fn=lambda: resource.setrlimit(kind, (amount, amount)),
        capture_output=True,
        text=True,
    )


def npz_claiming(shape):
    np.lib.format.write_array_header_1_0(
        header := io.BytesIO(), {"descr": "<f4", "fortran_order": True, "shape": shape}
    )
    np.savez(data := io.BytesIO(), triangles=TRIANGLES, fps=24)
    with zipfile.ZipFile(data, "a") as archive:
        archive.writestr("positions.npy", header.getvalue() + POSITIONS.tobytes())
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("frames.npz", npz_claiming((BILLION, 15, 3))),
        ("vertices.npz", npz_claiming((4, BILLION // 10, 3))),
        ("frames.pc2", pc2_bytes(POSITIONS)[:28] + struct.pack("<i", BILLION) + POSITIONS.tobytes()),
        ("vertices.pc2", pc2_bytes(POSITIONS).replace(struct.pack("<i", 15), struct.pack("<i", BILLION // 10), 1)),
        ("frames.mdd", struct.pack(">i", BILLION) + mdd_bytes(POSITIONS, np.arange(4))[4:]),
        ("vertices.ply", ply_bytes(POSITIONS[0], TRIANGLES).replace(b"vertex 15", b"vertex 100000000")),
        ("deep.gltf", b'{"extras": ' + b"[" * 100_000),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_false_claim_is_refused_within_100_mb(tmp_path, name, content):
    file = save_files(tmp_path, {name: content})
    done = limited(resource.RLIMIT_AS, 100 << 20, "bake", file, "-o", tmp_path / "out.glb")
    assert done.returncode == 2, done.stderr
    assert any(words in done.stderr for words in ("may be", "cut off", "nested more than"))


def vast_accessor(gltf):
    positions = gltf.json["accessors"][gltf.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"]]
    positions["count"] = BILLION // 10
    del positions["bufferView"]  # it stands for zeros


def endless_clip(gltf):
    gltf.clip("Ages", (0, "translation", [0, BILLION / 30], [[0, 0, 0], [1, 1, 1]], "LINEAR"))


def many_instances(gltf):
    gltf.json["meshes"][0]["primitives"] *= 300
    gltf.json["nodes"] += [{"mesh": 0}] * 3000


@pytest.mark.parametrize("swell", [vast_accessor, endless_clip, many_instances])
def test_a_small_gltf_that_stands_for_a_vast_one_is_refused_within_100_mb(tmp_path, swell):
    swell(gltf := to_gltf(column([swaying("Sway", 1)])))
    done = limited(resource.RLIMIT_AS, 100 << 20, "bake", gltf.save(tmp_path / "a.glb"), "-o", tmp_path / "out.glb")
    assert done.returncode == 2, done.stderr
    assert "the most is" in done.stderr


def test_an_image_past_the_end_of_its_buffer_is_refused(tmp_path):
    gltf = to_gltf(column([swaying("Sway", 1)]))
    view = gltf.add("bufferViews", buffer=0, byteOffset=BILLION, byteLength=4)
    gltf.add("images", bufferView=view, mimeType="image/png")
    assert "an image lies past the end of its buffer" in refusal(gltf.save(tmp_path / "a.glb"))


@pytest.mark.parametrize("field", ["attributes", "sampler", "path"])
def test_a_damaged_primitive_or_channel_is_refused_and_not_left_out(tmp_path, field):
    gltf = to_gltf(column([swaying("Sway", 1)]))
    primitives, channels = gltf.json["meshes"][0]["primitives"], gltf.json["animations"][0]["channels"]
    if field == "attributes":
        primitives.append({"attributes": primitives[0]["attributes"] | {"NORMAL": "1"}})
    else:
        channels.append(
            {"target": channels[0]["target"]} if field == "sampler" else {"sampler": 0, "target": {"node": 0}}
        )
    assert field in refusal(gltf.save(tmp_path / "a.glb"))


@pytest.mark.parametrize("index", [0.5, -1.5, 1e38])
def test_an_index_that_is_no_whole_number_is_refused(tmp_path, index):
    gltf = to_gltf(column([swaying("Sway", 1)]))
    gltf.add("samplers")
    texture = gltf.add("textures", sampler=index)
    gltf.json["meshes"][0]["primitives"][0]["material"] = gltf.add("materials", emissiveTexture={"index": texture})
    assert "where glTF needs an index" in refusal(gltf.save(tmp_path / "a.glb"))


def statuses_when_cut(file, source, *options, cuts=24):
    """Of bakes with `file` cut short. One that fails names a file, and leaves none."""
    whole, output = file.read_bytes(), file.parent.parent / "out.glb"
    lengths = {*np.linspace(0, len(whole) - 2, cuts, dtype=int), *np.geomspace(1, len(whole) - 2, cuts // 2, dtype=int)}
    found = set()
    for length in sorted(lengths):
        file.write_bytes(whole[:length])
        arguments = [PROGRAM, "bake", source, "-o", output, "--bones", "1", *options]
        done = subprocess.run(arguments, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0 or file.parent.name in done.stderr, (length, done.stderr)
        assert output.exists() == (done.returncode == 0)
        output.unlink(missing_ok=True)
        found.add(done.returncode)
    file.write_bytes(whole)
    return found


@pytest.mark.parametrize("name", ["a.pc2", "a.mdd", "cache.xml", "cache.mcx", "a.npz", "a.glb", "a.gltf", "a.ply"])
def test_a_file_that_is_cut_short_anywhere_is_refused(tmp_path, name):
    files = {"a.pc2": pc2_bytes(POSITIONS), "a.mdd": mdd_bytes(POSITIONS, np.arange(4)), **maya_files({"a": POSITIONS})}
    folder = save_files(
        tmp_path / "in", files | {"a.ply": ply_bytes(POSITIONS[0], TRIANGLES, "binary_big_endian")}
    ).parent
    save_cache(folder / "a.npz", POSITIONS, TRIANGLES)
    for character in ("a.glb", "a.gltf"):
        to_gltf(column([swaying("Sway", 1)])).save(folder / character)
    source, options = folder / name.replace("ply", "pc2"), [] if "gl" in name else ["--mesh", folder / "a.ply"]
    assert statuses_when_cut(folder / name, source, *options) == {2}


def test_an_obj_frame_that_is_cut_short_is_refused_or_whole_in_its_vertices(tmp_path):
    first = save_files(tmp_path / "in", {f"{i}.obj": obj_text(frame, TRIANGLES) for i, frame in enumerate(POSITIONS)})
    for file in (first, first.with_name("2.obj")):
        assert statuses_when_cut(file, first.parent) <= {0, 2}


# Other programs' files in ../shared/data. A point cache comes with the mesh that it moves.
SINE, QUAD, BOX = "maya_cache_sine_12.obj", "marvelous_quad_12.obj", "max_cache_box_44.obj"
SAMPLES = {
    "caches/houdini_cloth.npz": None,
    "faces/ict_facekit.npz": None,
    "simulations/skirt_jog.npz": None,
    "characters/AnimatedMorphCube.gltf": None,
    "characters/MorphStressTest.gltf": None,
    "characters/SimpleSkin.gltf": None,
    "characters/CesiumMan.glb": None,
    "characters/Fox.glb": None,
    "characters/RiggedFigure.glb": None,
    "characters/RiggedSimple.glb": None,
    "characters/arnaud.glb": None,
    "characters/horse.glb": None,
    "characters/human.glb": None,
    "characters/makehuman_moving.glb": None,
    "characters/mannequin.glb": None,
    f"caches/ufbx/{SINE}": None,
    f"caches/ufbx/{QUAD}": None,
    f"caches/ufbx/{BOX}": None,
    "caches/ufbx/caches/sine_mcsd_oversample/cache.mc": SINE,
    "caches/ufbx/caches/sine_mcsd_oversample/cache.xml": SINE,
    "caches/ufbx/caches/sine_mxsf_regular/cache.mcx": SINE,
    "caches/ufbx/caches/sine_mxsf_regular/cache.xml": SINE,
    "caches/ufbx/maya_cache_sine_7500_binary_fpc/pCubeShape1.mcx": SINE,
    "caches/ufbx/maya_cache_sine_7500_binary_fpc/pCubeShape1.xml": SINE,
    "caches/ufbx/marvelous_quad.mcx": QUAD,
    "caches/ufbx/marvelous_quad.xml": QUAD,
    "caches/ufbx/max_cache_box_7500_binary_fpc/max_cache_box.pc2": BOX,
}


@needs_shared
@pytest.mark.full
@pytest.mark.parametrize("name", SAMPLES)
def test_a_real_file_that_is_cut_short_is_refused(tmp_path, name):
    sample, mesh = SHARED / "data" / name, SAMPLES[name]
    companions = {other.name: other.read_bytes() for other in sample.parent.glob(f"{sample.stem}.*")}
    file = save_files(tmp_path / "in", companions).with_name(sample.name)
    options = ["--mesh", SHARED / "data/caches/ufbx" / mesh] if mesh else []
    assert statuses_when_cut(file, file, *options, cuts=40) == {2}


@pytest.mark.parametrize("room", [0, 1000, 60_000])
def test_a_disk_that_fills_up_leaves_the_old_file_and_nothing_else(tmp_path, room):
    output = save_files(tmp_path, {"out.glb": "old"})
    arguments = ["bake", EXAMPLE, "-o", output, "--report", tmp_path / "out.json", "--force", "--quality", "fast"]
    done = limited(resource.RLIMIT_FSIZE, room, *arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert "out.glb cannot be written" in done.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


WHOLE_FILES = {
    "a.gltf": lambda path: to_gltf(column()).save(path).read_bytes(),
    "a.glb": lambda path: to_gltf(column()).save(path).read_bytes(),
    "a.vrm": lambda path: to_gltf(column()).save(path).read_bytes(),
    "a.npz": lambda path: save_cache(path, POSITIONS, TRIANGLES).read_bytes(),
    "a.ply": lambda _: ply_bytes(POSITIONS[0], TRIANGLES, "binary_big_endian"),
    "a.obj": lambda _: obj_text(POSITIONS[0], TRIANGLES).encode(),
    "a.pc2": lambda _: pc2_bytes(POSITIONS),
    "a.mdd": lambda _: mdd_bytes(POSITIONS, np.arange(4)),
    "a.xml": lambda _: maya_files({"a": POSITIONS})["cache.xml"],
    "a.mcx": lambda _: maya_files({"a": POSITIONS})["cache.mcx"],
}


@pytest.mark.parametrize("name", WHOLE_FILES)
def test_an_empty_or_cut_file_is_bad_input(tmp_path, name):
    file = tmp_path / name
    whole = WHOLE_FILES[name](file)
    for content in (b"", b"\n", b"\xef\xbb\xbf", *(whole[:size] for size in (3, 12, 21, len(whole) // 2, -5))):
        file.write_bytes(content)
        for command in ("bake", "budget"):
            assert name in run(command, file, "-o", tmp_path / "out.glb", status=2).stderr
