"""An OBJ file's materials come from its .mtl file, with their textures."""

import io
import json

import numpy as np
import pytest
from PIL import Image

import meshes
from blenders import OLDEST, in_blender
from cache_files import obj_text, pc2_bytes, save_files
from gltf_files import Gltf
from support import run

FRAMES, FACES = meshes.banner(4, 3, 3)
UVS = FRAMES[0][FACES.ravel(), :2]
PIXELS = np.random.default_rng(0).integers(256, size=(4, 6, 4), dtype="u1")
WOOD = "newmtl Dark wood\nKd 0.5 0.25 0\nNs 250\nmap_Kd wood.png\n"


def image_bytes(pixels, kind="PNG"):
    Image.fromarray(pixels).save(data := io.BytesIO(), kind)
    return data.getvalue()


def baked(folder, files, *options, mtllib="flag.mtl", uvs=UVS):
    """The result, its first material, and the notes."""
    text = obj_text(FRAMES[0], FACES, uvs, labels={0: [f"mtllib {mtllib}", "usemtl Dark wood"]})
    cache = save_files(folder, {"flag.pc2": pc2_bytes(FRAMES), "flag.obj": text} | files)
    done = run(
        "bake",
        cache,
        "--mesh",
        folder / "flag.obj",
        "--fps",
        24,
        "--bones",
        2,
        "-o",
        folder / "out.glb",
        "--force",
        *options,
    )
    result = Gltf.load(folder / "out.glb")
    return result, result.json["materials"][0], done.stderr


def stored_image(result, reference):
    image = result.json["images"][result.json["textures"][reference["index"]]["source"]]
    view = result.json["bufferViews"][image["bufferView"]]
    data = result.buffer[view["byteOffset"] : view["byteOffset"] + view["byteLength"]]
    assert Image.open(io.BytesIO(data)).get_format_mimetype() == image["mimeType"]
    return data


def pixels_of(result, reference):
    return np.array(Image.open(io.BytesIO(stored_image(result, reference))).convert("RGBA"))


@pytest.mark.parametrize(
    ("statements", "surface", "others"),
    [
        ("Kd 0.5 0.25 2\nNs 250", {"baseColorFactor": [0.5, 0.25, 1, 1], "roughnessFactor": 0.5}, {}),
        ("Kd 0.5\nd 0.25", {"baseColorFactor": [0.5, 0.5, 0.5, 0.25]}, {"alphaMode": "BLEND"}),
        ("Kd 1 1 1\nTr 0.25", {"baseColorFactor": [1, 1, 1, 0.75]}, {"alphaMode": "BLEND"}),
        ("Kd 1 1 1\nTr 1\nillum 2\nKa 1 1 1", {"baseColorFactor": [1, 1, 1, 1], "metallicFactor": 0}, {}),
        ("Ns 900\nPr 0.75\nPm 0.5", {"roughnessFactor": 0.75, "metallicFactor": 0.5}, {}),
        ("Ke 0.5 0 1", {}, {"emissiveFactor": [0.5, 0, 1]}),
    ],
)
def test_numbers_become_gltfs(tmp_path, statements, surface, others):
    _, material, notes = baked(tmp_path, {"flag.mtl": f"newmtl Other\nd 0.5\nnewmtl Dark wood\n{statements}"})
    assert material.pop("pbrMetallicRoughness").items() >= surface.items()
    assert material == {"name": "Dark wood", **others}
    assert notes == ""


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TGA", "BMP"])
def test_png_and_jpeg_are_kept_as_they_are_and_others_converted(tmp_path, kind):
    image = image_bytes(PIXELS[..., :3], kind)
    result, material, _ = baked(tmp_path, {"flag.mtl": WOOD, "wood.png": image})
    texture = material["pbrMetallicRoughness"]["baseColorTexture"]
    if kind in ("PNG", "JPEG"):
        assert stored_image(result, texture) == image
    else:
        assert np.array_equal(pixels_of(result, texture)[..., :3], PIXELS[..., :3])
    assert material["pbrMetallicRoughness"]["baseColorFactor"] == [1, 1, 1, 1]  # Maya writes black beside a texture


def test_opacity_roughness_and_metal_are_packed_as_gltf_has_them(tmp_path):
    images = {
        "wood.png": PIXELS[..., :3],
        "d.png": PIXELS[..., 3],
        "r.png": PIXELS[..., 0],
        "m.png": PIXELS[::2, ::2, 1],
    }
    files = {name: image_bytes(pixels) for name, pixels in images.items()}
    result, material, _ = baked(tmp_path, files | {"flag.mtl": WOOD + "map_d d.png\nmap_Pr r.png\nmap_Pm m.png"})
    surface = material["pbrMetallicRoughness"]
    assert np.array_equal(pixels_of(result, surface["baseColorTexture"]), PIXELS)
    packed = pixels_of(result, surface["metallicRoughnessTexture"])
    assert np.array_equal(packed[..., 1], images["r.png"])
    assert np.array_equal(packed[..., 2], images["m.png"].repeat(2, 0).repeat(2, 1))
    assert (material["alphaMode"], surface["roughnessFactor"], surface["metallicFactor"]) == ("BLEND", 1, 1)


@pytest.mark.parametrize(
    ("mtllib", "files"),
    [
        ("flag.mtl", {"flag.mtl": "\ufeff# é\r\n" + WOOD.replace("\n", " \r\n").replace("Kd", "\tKd", 1)}),
        ("flag.mtl", {"flag.mtl": WOOD.replace("map_Kd", "map_kd -bm 1 -blendu on -mm 0 1")}),
        ("flag.mtl", {"flag.mtl": WOOD.replace("wood.png", r"C:\Users\An artist\wood.png")}),
        ("flag.mtl", {"flag.mtl": WOOD.replace("wood.png", '".\\wood.png"')}),
        ("flag.mtl", {"flag.mtl": WOOD + "newmtl Unused\nKa spectral a.rfl\nKe\n"}),
        ("flag.mtl", {"flag.mtl": WOOD.replace("wood.png", "wood.png -bm 0.5")}),
        ("my flag.mtl", {"my flag.mtl": WOOD}),
        ("none.mtl more.mtl", {"none.mtl": "", "more.mtl": WOOD}),
        ("renamed.mtl", {"flag.mtl": WOOD}),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_result(tmp_path, mtllib, files):
    wood = {"wood.png": image_bytes(PIXELS)}
    clean, _, _ = baked(tmp_path / "clean", wood | {"flag.mtl": WOOD})
    result, _, notes = baked(tmp_path / "saved", wood | files, mtllib=mtllib)
    assert (result.json, result.buffer, notes) == (clean.json, clean.buffer, "")


@pytest.mark.parametrize(
    ("files", "note"),
    [
        ({}, "the materials in flag.mtl (it is missing)"),
        ({"flag.mtl": "newmtl Dark wood\nKd 0,5 0 0"}, "line 2"),
        ({"flag.mtl": "newmtl Other"}, "the material Dark wood (no .mtl file defines it)"),
        ({"flag.mtl": WOOD}, "the texture wood.png (it is missing)"),
        ({"flag.mtl": WOOD, "wood.png": "II*\0"}, "the texture wood.png (it is damaged, or is not PNG"),
        ({"flag.mtl": WOOD, "wood.png": image_bytes(PIXELS)[:60]}, "the texture wood.png (it is cut off)"),
        ({"flag.mtl": "newmtl Dark wood\nmap_Pr r.jpg", "r.jpg": image_bytes(PIXELS[..., 0], "JPEG")}, "and not JPEG"),
        ({"flag.mtl": "newmtl Dark wood\nmap_Ks shine.png"}, "shine.png (glTF's materials have no map_ks)"),
        ({"flag.mtl": "newmtl Dark wood\nbump h.png", "h.png": image_bytes(PIXELS[..., 0])}, "it has heights"),
    ],
)
def test_what_cannot_be_used_is_noted_and_the_bake_goes_on(tmp_path, files, note):
    result, material, notes = baked(tmp_path, files)
    assert note in notes
    assert (material["name"], "images" in result.json) == ("Dark wood", False)


def test_a_damaged_texture_does_not_take_its_partner_with_it(tmp_path):
    files = {"flag.mtl": "newmtl Dark wood\nmap_Pr r.png\nmap_Pm m.png", "r.png": image_bytes(PIXELS), "m.png": "?"}
    result, material, notes = baked(tmp_path, files)
    surface = material["pbrMetallicRoughness"]
    assert np.array_equal(pixels_of(result, surface["metallicRoughnessTexture"])[..., 1], PIXELS[..., 0])
    assert (surface["metallicFactor"], "m.png" in notes, "r.png" in notes) == (0, True, False)


def test_a_mesh_with_no_uvs_gets_the_colour_without_the_texture(tmp_path):
    result, material, notes = baked(tmp_path, {"flag.mtl": WOOD, "wood.png": image_bytes(PIXELS)}, uvs=None)
    assert (material["pbrMetallicRoughness"]["baseColorFactor"], "images" in result.json) == ([0.5, 0.25, 0, 1], False)
    assert "no UVs" in notes


def test_a_texture_outside_the_folder_is_taken_only_on_request(tmp_path):
    save_files(tmp_path, {"private.png": image_bytes(PIXELS)})
    files = {"flag.mtl": WOOD.replace("wood.png", "../private.png")}
    result, _, notes = baked(tmp_path / "mesh", files)
    assert "images" not in result.json
    assert "--outside-files" in notes
    assert "images" in baked(tmp_path / "mesh", files, "--outside-files")[0].json


def test_blender_exports_the_same_materials_from_the_obj(tmp_path):
    statements = "map_Kd -s 2 3 1 -o 0.25 0.5 0 wood.png\nmap_Bump -bm 0.5 normal.png\nNs 360\n"
    files = {"wood.png": image_bytes(PIXELS[..., :3]), "normal.png": image_bytes(PIXELS[..., 1:])}
    result, ours, _ = baked(tmp_path, files | {"flag.mtl": f"newmtl Dark wood\n{statements}illum 3\nKa 0.25 0.25 0.25"})
    in_blender(OLDEST, "obj_to_gltf", tmp_path / "flag.obj")
    exported = Gltf.load(tmp_path / "flag.glb")

    def comparable(gltf, material):
        def decoded(item):
            return item | {"index": pixels_of(gltf, item).tolist()} if "index" in item else item

        tree = json.loads(json.dumps(material), parse_float=lambda text: round(float(text), 4), object_hook=decoded)
        return (
            tree.pop("pbrMetallicRoughness") | tree | {"baseColorFactor": None, "doubleSided": None, "extensions": None}
        )

    assert comparable(result, ours) == comparable(exported, exported.json["materials"][0])
