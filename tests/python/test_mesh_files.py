"""OBJ and PLY: sequences, the ways that they are written, and what of their meshes reaches the result."""

import re

import numpy as np
import pytest

import meshes
from cache_files import obj_text, ply_bytes, save_files
from gltf_files import Gltf
from support import bake_file, measure_file, refusal, run, save_cache

POSITIONS, TRIANGLES = meshes.banner(8, 4, frames=12)

# A cube whose faces each have their own normal and their own island of UVs.
CUBE = np.float32([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)])
SIDES = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
SIDE_NORMALS = np.repeat([[-1, 0, 0], [1, 0, 0], [0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1]], 4, axis=0)
SIDE_UVS = np.random.default_rng(1).random((24, 2))


def sequence(folder, write=obj_text, name="frame_{}.obj", frames=POSITIONS, faces=TRIANGLES, first=1):
    save_files(folder, {name.format(first + i): write(frame, faces) for i, frame in enumerate(frames)})
    return folder


def baked(*arguments):
    """With the first argument's folder for the output."""
    output = arguments[0].parent.parent / "out.glb" if arguments[0].suffix else arguments[0].parent / "out.glb"
    run("bake", *arguments, "-o", output, "--fps", 24, "--bones", 4, "--force")
    content = output.read_bytes()
    output.unlink()
    return content


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """What the same motion gives as a .npz."""
    folder = tmp_path_factory.mktemp("clean") / "cache"
    folder.mkdir()
    return baked(save_cache(folder / "banner.npz", POSITIONS, TRIANGLES))


def changed(change):
    return lambda positions, faces: change(obj_text(positions, faces))


def negative_indices(text):
    count = POSITIONS.shape[1]
    return re.sub(r"(?m)^f .*", lambda f: re.sub(r"\d+", lambda i: str(int(i[0]) - count - 1), f[0]), text)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace(" ", " \t").replace("\n", " \n  "),
        lambda text: "# é\nmtllib absent.mtl\n" + text.replace("\n", " # v 1 2 3\n\n#f 1 2\ns 1\nl 1 2\n"),
        lambda text: text.replace("\n", "#close\n") + "vn -1.#IND00 0 1.#QNAN0\n",
        lambda text: text.replace(" ", " \\\n ").rstrip(),
        lambda text: re.sub(r"(?m)^(v .*)", r"\1 1.0", text),
        lambda text: re.sub(r"(?m)^v (\d\S*)", lambda found: f"v {float(found[1]):+.9E}", text),
        negative_indices,
    ],
    ids=[
        "plain",
        "CRLF",
        "CR",
        "BOM",
        "tabs",
        "comments",
        "Windows",
        "joined lines",
        "weights",
        "exponents",
        "negative",
    ],
)
def test_an_obj_sequence_gives_the_same_file_as_a_cache(tmp_path, clean, change):
    assert baked(sequence(tmp_path / "banner", changed(change))) == clean


@pytest.mark.parametrize(
    "write",
    [
        ply_bytes,
        lambda *mesh: b"\xef\xbb\xbf" + ply_bytes(*mesh).replace(b"\n", b"\r\n").replace(b" ", b"\t"),
        lambda *mesh: ply_bytes(*mesh, "binary_little_endian"),
        lambda *mesh: ply_bytes(*mesh, "binary_big_endian", "double"),
    ],
    ids=["text", "untidy text", "binary", "big-endian doubles"],
)
def test_a_ply_sequence_gives_the_same_file_as_a_cache(tmp_path, clean, write):
    assert baked(sequence(tmp_path / "banner", write, "frame_{}.ply")) == clean


def test_a_sequence_may_be_named_in_many_ways(tmp_path, clean, monkeypatch):
    for name in ("LC_ALL", "LANG"):
        monkeypatch.setenv(name, "de_DE.UTF-8")
    folder = sequence(tmp_path / "ça va 2", name="banner.{:04}_lod0.OBJ", first=-3)
    files = sorted(folder.iterdir(), reverse=True)
    (folder / "._banner.0001_lod0.OBJ").write_bytes(b"\0\5")
    assert baked(folder) == clean
    assert baked(*files) == clean

    (folder / "floor.obj").write_text("v 0 0 0")
    assert "floor.obj are not of one sequence" in refusal(folder)
    for number in ("*", "####", "%04d", "$F4", "????"):
        assert baked(folder / f"banner.{number}_lod0.OBJ") == clean
    (folder / "banner.low.0001_lod0.OBJ").write_text("v 0 0 0")
    assert baked(folder / "banner.####_lod0.OBJ") == clean


def test_a_gap_or_a_twin_in_the_numbers_is_named(tmp_path):
    folder = sequence(tmp_path / "banner")
    (folder / "frame_9.obj").rename(folder / "frame_08.obj")
    assert "frame_08.obj and frame_8.obj have the same number" in refusal(folder)
    (folder / "frame_08.obj").unlink()
    assert "9 is missing, between frame_8.obj and frame_10.obj" in refusal(folder)
    assert bake_file(folder, tmp_path / "out.glb", "--frames", ":7")["clips"][0]["frames"] == 8
    assert bake_file(folder, tmp_path / "out.glb", "--frames", "8:")["clips"][0]["frames"] == 3


@pytest.mark.parametrize(
    ("number", "per_frame"),
    [
        (lambda i: f"banner.{1 + i / 4:g}", 4),
        (lambda i: f"banner_{i / 2 - 2:07.2f}_lod0", 2),
        (lambda i: f"banner{9 + i / 3:.2f}", 3),
        (lambda i: f"banner.{1.5 + i / 16:.4f}", 16),
        (lambda i: f"banner{i - 5:04}", 1),
        (lambda i: f"banner-{i - 5}", 1),
        (lambda i: f"{i - 20}", 1),
        (lambda i: "banner." + str(i - 5).rjust(4, "0"), 1),
        (lambda i: f"take2.{i}", 1),
    ],
)
def test_numbers_may_be_negative_or_of_sub_frames(tmp_path, number, per_frame):
    files = {f"{number(i)}.obj": obj_text(frame, TRIANGLES) for i, frame in enumerate(POSITIONS)}
    save_files(tmp_path / "frames", files)
    notes = run("bake", tmp_path / "frames", "-o", tmp_path / "out.glb", "--fps", 24).stderr
    assert ("sub-frames" in notes) == (per_frame > 1)
    truth = save_cache(tmp_path / "truth.npz", POSITIONS, TRIANGLES, fps=24 * per_frame)
    assert measure_file(truth, tmp_path / "out.glb")["worst_mm"] == bake_file(truth, tmp_path / "same.glb")["worst_mm"]


def test_a_missing_sub_frame_and_a_second_take_are_named(tmp_path):
    text = obj_text(POSITIONS[0], TRIANGLES)
    save_files(tmp_path / "gap", {f"a.{number}.obj": text for number in (1, 1.25, 1.75, 2)})
    assert "1.5 is missing, between a.1.25.obj and a.1.75.obj" in refusal(tmp_path / "gap")
    save_files(tmp_path / "takes", {f"take{take}.{frame:03}.obj": text for take in (1, 2) for frame in (1, 2)})
    assert "are not of one sequence" in refusal(tmp_path / "takes")


def test_a_missing_rate_and_an_even_step_are_noted(tmp_path):
    folder = sequence(tmp_path / "banner", name="frame_{}0.obj")
    notes = run("bake", folder, "-o", tmp_path / "out.glb").stderr
    assert "steps of 10" in notes
    assert "no frame rate, so 30" in notes


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text.replace(".", ","), "decimal points"),
        (lambda text: re.sub(r"v \S+", "v abc", text, count=1), 'line 1: "abc" is not a number'),
        (lambda text: re.sub(r"\nv \S+", "\nv nan", text, count=1), "frame 4, vertex 1"),
        (lambda text: "v 0 0 0\n" + text, "frame 4 has 33 vertices, but frame 0 has 32"),
        (
            lambda _: obj_text(np.roll(POSITIONS[4], 13, axis=0), (TRIANGLES + 13) % 32),
            "numbers its vertices otherwise",
        ),
        (lambda text: re.sub(r"\nv \S+", "\nv -1.#IND00", text, count=1), "frame 4, vertex 1"),
        (lambda text: text[:-100], "cut off"),
        (lambda text: text.encode("utf-16"), "UTF-16"),
        (lambda text: "", "no vertices"),
    ],
)
def test_a_bad_frame_is_named_by_its_own_file(tmp_path, change, words):
    folder = sequence(tmp_path / "banner")
    save_files(folder, {"frame_5.obj": change(obj_text(POSITIONS[4], TRIANGLES))})
    message = refusal(folder)
    assert "frame_5.obj: " in message
    assert words in message


@pytest.mark.parametrize(
    ("face", "words"),
    [("f 1 2 99", "face 42 refers past the file's 32 vertices"), ("f 0 1 2", "index 0"), ("f 1 2", "three corners")],
)
def test_a_bad_face_is_named(tmp_path, face, words):
    assert words in refusal(sequence(tmp_path / "banner", changed(lambda text: text + face)))


def test_one_file_is_a_mesh_with_no_animation(tmp_path):
    folder = sequence(tmp_path / "banner")
    assert "no animation; for a sequence" in refusal(folder / "frame_1.obj")
    bake_file(folder, tmp_path / "out.glb", "--rest", folder / "frame_7.obj")
    assert np.array_equal(Gltf.load(tmp_path / "out.glb").attribute("POSITION"), POSITIONS[6])


def tumbling(points, frames=6):
    return np.float32([points @ meshes.rotation([0.2 * i, 0.1 * i, 0]).T for i in range(frames)])


def triangle_corners(result, name, mesh=0):
    """An attribute's value at each corner of each primitive."""
    primitives = result.json["meshes"][mesh]["primitives"]
    return np.concatenate([result.read(p["attributes"][name])[result.read(p["indices"]).ravel()] for p in primitives])


FAN = (4 * np.arange(6)[:, None] + [0, 1, 2, 0, 2, 3]).ravel()


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("cube_{}.obj", lambda *mesh: obj_text(*mesh, SIDE_UVS)),
        ("cube_{}.ply", lambda *mesh: ply_bytes(*mesh, corner_uvs=SIDE_UVS)),
    ],
)
def test_uv_seams_are_split_after_the_sources_vertices_and_stay_shut(tmp_path, name, write):
    folder = sequence(tmp_path / "cube", write, name, tumbling(CUBE) * np.linspace(1, 2, 6)[:, None, None], SIDES)
    report = bake_file(folder, tmp_path / "out.glb", "--bones", 3, "--rest", "keep")
    result = Gltf.load(tmp_path / "out.glb")
    origins = result.attribute("_ID").ravel().astype(int)
    assert (len(origins), report["vertices"]) == (24, 8)
    assert np.array_equal(result.attribute("POSITION")[:8], CUBE)
    for attribute in ("POSITION", "NORMAL", "JOINTS_0", "WEIGHTS_0"):
        assert np.array_equal(result.attribute(attribute), result.attribute(attribute)[origins])
    assert triangle_corners(result, "TEXCOORD_0") == pytest.approx(SIDE_UVS[FAN] * [1, -1] + [0, 1], abs=1e-6)
    assert measure_file(folder, tmp_path / "out.glb")["worst_mm"] == report["worst_mm"] > 1


def test_uvs_without_a_seam_split_nothing(tmp_path):
    folder = sequence(tmp_path / "banner", lambda *mesh: ply_bytes(*mesh, vertex_uvs=POSITIONS[0, :, :2]), "{}.ply")
    bake_file(folder, tmp_path / "out.glb")
    uvs = Gltf.load(tmp_path / "out.glb").attribute("TEXCOORD_0")
    assert uvs == pytest.approx(POSITIONS[0, :, :2] * [1, -1] + [0, 1], abs=1e-6)


def test_hard_edges_and_material_names_are_kept(tmp_path):
    labels = {0: ["usemtl Red paint"], 2: ["usemtl Wood"]}
    folder = sequence(
        tmp_path / "cube", lambda *mesh: obj_text(*mesh, None, SIDE_NORMALS, labels), frames=tumbling(CUBE), faces=SIDES
    )
    bake_file(folder, tmp_path / "out.glb", "--rest", "keep")
    result = Gltf.load(tmp_path / "out.glb")
    assert triangle_corners(result, "NORMAL") == pytest.approx(SIDE_NORMALS[FAN])
    primitives = result.json["meshes"][0]["primitives"]
    used = [(result.json["materials"][p["material"]]["name"], len(result.read(p["indices"]))) for p in primitives]
    assert used == [("Red paint", 12), ("Wood", 24)]
    assert measure_file(folder, tmp_path / "out.glb")["worst_mm"] < 0.01


def test_a_concave_polygon_is_cut_within_its_outline(tmp_path):
    comb = np.float32([[0, 2, 0], [0, 0, 0], [3, 0, 0], [3, 2, 0], [2, 2, 0], [2, 1, 0], [1, 1, 0], [1, 2, 0]])
    folder = sequence(tmp_path / "comb", frames=tumbling(comb), faces=[range(8)])
    bake_file(folder, tmp_path / "out.glb", "--rest", "keep")
    a, b, c = triangle_corners(Gltf.load(tmp_path / "out.glb"), "POSITION").reshape(-1, 3, 3).swapaxes(0, 1)
    areas = np.cross(b - a, c - a)[:, 2] / 2
    assert areas.min() >= 0
    assert areas.sum() == 5


def test_objects_bake_together_unless_some_are_picked(tmp_path):
    frames = np.concatenate([tumbling(CUBE + 2 * i) + i for i in range(3)], axis=1)
    labels = {0: ["o Crate_É"], 6: ["o Barrel"], 9: ["g lid"], 12: ["o Crate_2"]}
    faces = np.concatenate([SIDES + 8 * i for i in range(3)])
    folder = sequence(tmp_path / "props", lambda *mesh: obj_text(*mesh, labels=labels), frames=frames, faces=faces)
    whole, picked = tmp_path / "whole.glb", tmp_path / "picked.glb"
    bake_file(folder, whole)
    assert [mesh["name"] for mesh in Gltf.load(whole).json["meshes"]] == ["Crate_É", "Barrel", "Crate_2"]
    assert len(Gltf.load(whole).json["skins"]) == 1
    assert measure_file(folder, whole, "--object", "Crate_2", "--object", "B*l")["worst_mm"] < 0.01

    lone = save_files(tmp_path, {"lone.obj": obj_text(frames[2, 8:16], SIDES)})
    for rest in (lone, folder / "frame_3.obj"):
        bake_file(folder, picked, "--object", "Barrel", "--rest", rest)
        assert np.array_equal(Gltf.load(picked).attribute("POSITION"), frames[2, 8:16])

    bake_file(folder, picked, "--object", "Crate_?", "--rest", "keep")
    assert np.array_equal(Gltf.load(picked).attribute("POSITION", mesh=1), frames[0, 16:])
    assert np.array_equal(triangle_corners(Gltf.load(picked), "POSITION", 1), frames[0, 16:][SIDES.ravel()[FAN]])
    assert '"Crate" names none of its meshes; it has Crate_É, Barrel, Crate_2' in refusal(folder, "--object", "Crate")


def test_a_frame_may_grow_or_cut_its_faces_otherwise(tmp_path):
    folder = sequence(tmp_path / "banner")
    save_files(folder, {"frame_4.obj": obj_text(3 * POSITIONS[3], TRIANGLES)})
    save_files(folder, {"frame_5.obj": obj_text(POSITIONS[4], TRIANGLES[::-1])})
    assert bake_file(folder, tmp_path / "out.glb")["frames"] == 12


def test_objects_that_change_places_or_cannot_be_parted_are_named(tmp_path):
    def two_cubes(names, faces):
        return obj_text(
            np.concatenate([CUBE, CUBE + 2]), np.concatenate(faces), labels={0: [f"o {names[0]}"], 6: [f"o {names[1]}"]}
        )

    swapped = {f"f{i}.obj": two_cubes(names, [SIDES, SIDES + 8]) for i, names in enumerate(("LR", "RL"))}
    assert "frame 1 has its objects in another order" in refusal(save_files(tmp_path / "swapped", swapped).parent)
    crossed = {f"f{i}.obj": two_cubes("RL", [SIDES + 8, SIDES]) for i in range(2)}
    assert "it has R+L" in refusal(save_files(tmp_path / "crossed", crossed).parent, "--object", "R")


def test_a_rest_mesh_in_another_unit_is_noted(tmp_path):
    rest = save_files(tmp_path, {"cm.obj": obj_text(100 * POSITIONS[0], TRIANGLES)})
    notes = run("bake", sequence(tmp_path / "banner"), "--rest", rest, "-o", tmp_path / "out.glb").stderr
    assert "cm.obj is 100 times the source's size" in notes
