"""Colours, UV sets, shading, materials and names, on their way through Blender."""

import json
import struct
import zlib

import numpy as np
import pytest

from blenders import NEWEST, OLDEST, in_blender, looked_at
from bonewright import Channel, Clip
from characters import NAMES, REST, TRIANGLES, column, swaying, to_gltf
from fbx_files import TICKS, Fbx, node, read_fbx, settings, values_in
from gltf_files import Gltf
from support import EXAMPLE, run

full = pytest.mark.full

LONG = "a_name_that_is_longer_than_the_sixty_three_bytes_that_Blender_keeps_"
TINT = [1, 0.25, 0.5]


@pytest.fixture(scope="module")
def painted(blender, tmp_path_factory):
    folder = tmp_path_factory.mktemp("painted")
    in_blender(blender, "paint", folder)
    return folder


def corners_of(path):
    """Each attribute of a glTF file's first mesh, on the corners of its triangles; and each corner's material."""
    gltf, found = Gltf.load(path), {}
    for primitive in gltf.json["meshes"][0]["primitives"]:
        corners = gltf.read(primitive["indices"]).ravel()
        for name, index in primitive["attributes"].items():
            found.setdefault(name, []).extend(gltf.read(index)[corners])
        found.setdefault("material", []).extend([gltf.json["materials"][primitive["material"]]] * len(corners))
    return {name: np.array(values) for name, values in found.items()}


def assert_painted(uv_sets, colour_sets):
    """As blender_files.py makes them: each is a function of the first UV set."""
    assert np.ptp(uv_sets[0], axis=0).min() > 0.9
    assert uv_sets[1] == pytest.approx(uv_sets[0][:, ::-1] / 2, abs=1e-4)
    for colours, expected in zip(colour_sets, (uv_sets[0], 1 - uv_sets[0]), strict=False):
        assert colours[:, :2] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("bake", "painted.blend"),
        ("budget", "painted.fbx"),
        *(pytest.param("bake", f"painted.{suffix}", marks=full) for suffix in ("fbx", "usdc", "abc")),
        *(pytest.param("budget", f"painted.{suffix}", marks=full) for suffix in ("blend", "usdc")),
    ],
)
def test_colours_uv_sets_and_flat_faces_reach_gltf(painted, tmp_path, command, name):
    notes = run(command, painted / name, "-o", tmp_path / "out.glb").stderr
    found = corners_of(tmp_path / "out.glb")
    uv_sets = [found[f"TEXCOORD_{index}"] * [1, -1] + [0, 1] for index in (0, 1)]
    assert_painted(uv_sets, [found["COLOR_0"], found["COLOR_1"]])

    normals, is_lower = found["NORMAL"].reshape(-1, 3, 3), uv_sets[0][:, 1].reshape(-1, 3).mean(axis=1) < 0.5
    assert ((np.ptp(normals, axis=1).max(axis=1) < 0.01) == is_lower).all()
    if name.endswith((".blend", ".fbx")):
        (tinted, *_) = (m["pbrMetallicRoughness"] for m in found["material"] if m["name"] == "Tinted")
        assert tinted["baseColorFactor"][:3] == pytest.approx(TINT)
        assert tinted["baseColorTexture"].get("texCoord", 0) == name.endswith(".blend")
    if name.endswith(".blend"):
        assert found["_WEAR"][:, 0] == pytest.approx(uv_sets[0][:, 0], abs=1e-4)
        assert "tension" in notes


@pytest.mark.parametrize("command", ["bake", pytest.param("budget", marks=full)])
def test_colours_uv_sets_and_flat_faces_reach_fbx(blender, painted, tmp_path, command):
    notes = run(command, painted / "painted.blend", "-o", tmp_path / "out.fbx").stderr
    found = looked_at(blender, tmp_path / "out.fbx")["Painted"]
    uv_sets = np.reshape(found["uvs"], (2, -1, 2))
    assert_painted(uv_sets, np.reshape(found["colours"], (2, -1, 4)))
    assert found["flat"] == (uv_sets[0, :, 1].reshape(-1, 4).mean(axis=1) < 0.5).tolist()
    assert 'attributes "_WEAR"' in notes
    assert 'textures and nodes of "Tinted"' in notes  # it is on the second UV set


def png(grey):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header, pixels = struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0), zlib.compress(bytes([0, grey]))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")


def setting_of(item, name):
    return next(values[4:] for values in values_in(item, "P") if values[0] == name)


@pytest.mark.parametrize("is_lit", [True, pytest.param(False, marks=full)])
def test_a_tinted_texture_is_a_colour_beside_its_image_in_fbx(blender, tmp_path, is_lit):
    gltf = to_gltf(column([swaying("Sway", 1)]))
    attributes = gltf.json["meshes"][0]["primitives"][0]["attributes"]
    attributes |= {"TEXCOORD_0": gltf.accessor(REST[:, :2]), "COLOR_0": gltf.accessor(np.abs(REST) / 2)}
    for grey in (10, 20):
        gltf.add("textures", source=gltf.add("images", bufferView=gltf.view(png(grey)), mimeType="image/png"))
    base = {"baseColorFactor": [*TINT, 1], "baseColorTexture": {"index": 0}}
    glow = {"emissiveTexture": {"index": 1}, "emissiveFactor": [0, 0.5, 1]}
    gltf.json["materials"] = [
        {"pbrMetallicRoughness": base} | (glow if is_lit else {"extensions": {"KHR_materials_unlit": {}}})
    ]
    assert "textures" not in run("budget", gltf.save(tmp_path / "rig.glb"), "-o", tmp_path / "out.fbx").stderr
    objects = read_fbx(tmp_path / "out.fbx")
    assert setting_of(objects["Material"][0][2], b"DiffuseColor") == pytest.approx(TINT)
    assert {values_in(video, "Content")[0][0] for *_, video in objects["Video"]} == {png(10), png(20 if is_lit else 10)}
    assert all(values_in(video, "RelativeFilename")[0][0].endswith(b".png") for *_, video in objects["Video"])


@pytest.mark.parametrize("as_text", [False, pytest.param(True, marks=full)])
def test_an_fbx_files_textures_are_found_beside_it_or_named(tmp_path, as_text):
    fbx = Fbx()
    model, _ = fbx.mesh("Body", REST, TRIANGLES)
    fbx.curve(fbx.take("Slide", 0, 0.25)[1], model, "Lcl Translation", "X", (0, 0.25), (0, 1))
    material = fbx.add("Material", "Skin", "", settings(), to=model)
    for sets, name in (("DiffuseColor", "colour.png"), ("NormalMap", "gone.png")):
        paths = node("FileName", f"D:/art/{name}"), node("RelativeFilename", f"..\\art\\{name}")
        fbx.add("Texture", name, "", node("Type", "TextureVideoClip"), *paths, to=material, sets=sets)
    (tmp_path / "colour.png").write_bytes(png(10))
    source = fbx.save(tmp_path / "body.fbx", as_text=as_text)
    notes = run("bake", source, "-o", tmp_path / "out.glb", "--blender", NEWEST if as_text else OLDEST).stderr
    assert 'missing ("gone.png")' in notes
    assert png(10) in Gltf.load(tmp_path / "out.glb").buffer


def unit_normals(points):
    a, b, c = points[TRIANGLES.T]
    sums = np.zeros_like(points)
    np.add.at(sums, TRIANGLES, np.cross(b - a, c - a)[:, None])
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def test_an_fbx_and_its_driver_table_have_the_same_names_and_its_shapes_have_normals(blender, tmp_path):
    gltf = to_gltf(column([swaying(f"{LONG}clip", 1)]))
    names = ["Root", "", f"{LONG}1", f"{LONG}2", "Twin", "Twin"]
    for item, name in zip(gltf.json["nodes"], names, strict=False):
        item["name"] = name
    mesh = gltf.json["meshes"][0]
    mesh["primitives"][0]["attributes"]["NORMAL"] = gltf.accessor(unit_normals(REST))
    mesh["primitives"][0]["targets"] = [{"POSITION": gltf.accessor(REST * [[1, 0, 0]] * (REST[:, 1:2] > 0.6))}] * 2
    mesh["extras"] = {"targetNames": [f"{LONG}shape", "Basis"]}
    options = ("--mixed-poses", 0, "--max-keys", 24, "--amounts", "driven")
    run("correct", gltf.save(tmp_path / "rig.glb"), "-o", tmp_path / "out.fbx", *options)

    objects, table = read_fbx(tmp_path / "out.fbx"), json.loads((tmp_path / "out.drivers.json").read_text())
    bones = [name for name, kind, _ in objects["Model"] if kind == "LimbNode"]
    assert bones == ["Root", "Node_1", *names[2:5], "Twin.001"]
    assert len(table["joints"]) >= 4
    assert all([joint["parent"], joint["bone"]] == bones[joint["node"] - 1 :][:2] for joint in table["joints"])
    shapes = {name: item for name, kind, item in objects["Geometry"] if kind == "Shape"}
    assert list(shapes) == [f"{LONG}shape", "Basis", *(key["shape"] for key in table["keys"])]
    assert [name for name, *_ in objects["AnimationStack"]] == [f"{LONG}clip"]

    (geometry,) = (item for _, kind, item in objects["Geometry"] if kind == "Mesh")
    rest = values_in(geometry, "Vertices")[0][0].reshape(-1, 3)
    for shape in shapes.values():
        moved, normals = rest.copy(), unit_normals(rest)
        vertices, offsets, changes = (values_in(shape, kind)[0][0] for kind in ("Indexes", "Vertices", "Normals"))
        moved[vertices] += offsets.reshape(-1, 3)
        normals[vertices] += changes.reshape(-1, 3)
        assert normals == pytest.approx(unit_normals(moved), abs=2e-4)

    run("drive", tmp_path / "out.fbx", tmp_path / "out.fbx", "-o", tmp_path / "driven.glb")
    driven = Gltf.load(tmp_path / "driven.glb").json
    assert driven["meshes"][0]["extras"]["targetNames"] == list(shapes)
    assert set(bones) < {item["name"] for item in driven["nodes"]}


@pytest.mark.parametrize(
    ("fps", "frames"), [(24, 13), pytest.param(25, 7, marks=full), pytest.param(60, 11, marks=full)]
)
def test_a_clip_of_two_keyframes_keeps_its_length_in_fbx(blender, tmp_path, fps, frames):
    turn = Channel(NAMES.index("Spine"), "rotation", [0, frames / fps], [[0, 0, 0, 1], [0.6, 0, 0, 0.8]])
    source = to_gltf(column([Clip("Bow", [turn])])).save(tmp_path / "rig.glb")
    run("correct", source, "-o", tmp_path / "out.fbx", "--mixed-poses", 0, "--max-keys", 2)
    ((*_, take),) = read_fbx(tmp_path / "out.fbx")["AnimationStack"]
    assert setting_of(take, b"LocalStop")[0] / TICKS == pytest.approx(frames / fps, abs=1e-6)


def test_more_than_four_bones_per_vertex_for_unity_in_gltf_get_a_note(tmp_path):
    def notes(*options):
        return run("bake", EXAMPLE, "-o", tmp_path / "out.glb", "--force", "--frames", "0:5", *options).stderr

    assert "Write an FBX file for Unity" in notes("--engine", "unity", "--influences", 8)
    assert "FBX" not in notes("--engine", "unity") + notes("--engine", "unreal")
