"""What a bake keeps of a mesh beside its positions, and its notes on what it does not keep."""

import numpy as np
import pytest

import meshes
from cache_files import obj_text, ply_bytes, save_files
from gltf_files import Gltf
from support import bake_file, run

U, V, TRIANGLES = meshes.grid(5, 4)
SHEET = np.stack([U, V, 0.3 * np.sin(3 * U)], axis=1)
RANDOM = np.random.default_rng(1).random((len(U), 4))
ROOF = np.float32([[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1], [2, 0, 0], [2, 0, 1]])
SLOPES = [[0, 1, 3, 2], [2, 3, 5, 4]]
LEFT, UP, RIGHT = np.array([-1, 1, 0]) / 2**0.5, np.array([0, 1, 0]), np.array([1, 1, 0]) / 2**0.5


def rising(gltf, *primitives):
    """A sheet for each dictionary of a primitive's fields."""
    shared = {"POSITION": gltf.accessor(SHEET)}
    indices = gltf.accessor(TRIANGLES.ravel(), "uint16")
    listed = [{"indices": indices} | own | {"attributes": shared | own.get("attributes", {})} for own in primitives]
    node = gltf.add("nodes", name="Sheet", mesh=gltf.add("meshes", primitives=listed))
    gltf.clip("Rise", (node, "translation", [0, 0.1], [[0, 0, 0], [0, 1, 0]], "LINEAR"))
    return gltf


def baked(source, *options):
    """The result and the notes."""
    output = source.parent / "out.glb"
    notes = run("bake", source, "-o", output, "--bones", 1, "--force", *options).stderr
    return Gltf.load(output), notes


def baked_frames(tmp_path, extension, write, positions=ROOF):
    save_files(tmp_path / "roof", {f"{i}.{extension}": write(positions + np.float32([0, 0, i])) for i in range(3)})
    return baked(tmp_path / "roof", "--fps", 24)


def ridge_is_hard(result):
    """If so, each side of the roof must have its own slope's normal there."""
    at_gable = np.linalg.norm(result.attribute("POSITION") - ROOF[2], axis=1) < 0.01
    normals = np.unique(result.attribute("NORMAL")[at_gable].round(3), axis=0)
    assert len(normals) == 1 or normals == pytest.approx(np.array([LEFT, RIGHT]), abs=2e-3)
    return len(normals) > 1


def test_a_gltf_mesh_keeps_all_its_colours_uv_sets_and_own_attributes(tmp_path):
    gltf = Gltf()
    wanted = {
        "COLOR_1": RANDOM[:, :3],
        "TEXCOORD_0": RANDOM[:, :2],
        "TEXCOORD_1": RANDOM[:, 2:],
        "_WIND": RANDOM[:, :1],
    }
    attributes = {name: gltf.accessor(values) for name, values in wanted.items()}
    attributes["COLOR_0"] = gltf.accessor(np.round(255 * RANDOM), "uint8", normalized=True)
    result, notes = baked(rising(gltf, {"attributes": attributes}).save(tmp_path / "in.glb"))
    for name, values in (wanted | {"COLOR_0": np.round(255 * RANDOM) / 255}).items():
        assert result.attribute(name) == pytest.approx(values, abs=1e-6)
    assert "Not carried over" not in notes


def test_a_primitive_with_no_colour_or_no_alpha_stays_white_and_opaque(tmp_path):
    gltf = Gltf()
    coloured = [{"attributes": {"COLOR_0": gltf.accessor(RANDOM[:, :width])}} for width in (3, 4)]
    result, _ = baked(rising(gltf, {}, *coloured).save(tmp_path / "in.glb"))
    wanted = np.vstack([np.ones_like(RANDOM), np.c_[RANDOM[:, :3], np.ones(len(U))], RANDOM])
    assert result.attribute("COLOR_0") == pytest.approx(wanted, abs=1e-6)


def test_only_the_primitives_without_normals_stay_without(tmp_path):
    gltf = Gltf()
    smooth = {"attributes": {"NORMAL": gltf.accessor(np.tile([0, 0, 1], (len(U), 1)))}}
    result, _ = baked(rising(gltf, {}, smooth).save(tmp_path / "in.glb"))
    written = [primitive["attributes"] for primitive in result.json["meshes"][0]["primitives"]]
    assert [("NORMAL" in own, len(result.read(own["POSITION"]))) for own in written] == [(False, 20), (True, 20)]


def test_a_mesh_without_normals_is_not_reported_as_badly_shaded(tmp_path):
    assert bake_file(rising(Gltf(), {}).save(tmp_path / "in.glb"), tmp_path / "out.glb")["shading_deg"] < 0.1


def test_a_note_speaks_of_a_mesh_that_has_no_name(tmp_path):
    gltf = Gltf()
    rising(gltf, {"attributes": {"TANGENT": gltf.accessor(RANDOM)}})
    for item in (*gltf.json["nodes"], *gltf.json["meshes"]):
        item.pop("name", None)
    assert "from a mesh with no name: tangents" in baked(gltf.save(tmp_path / "in.glb"))[1]


def test_what_a_gltf_mesh_loses_is_noted_by_a_bake_alone(tmp_path):
    gltf = Gltf()
    first = {
        "attributes": {"TANGENT": gltf.accessor(RANDOM)},
        "targets": [{"POSITION": gltf.accessor(SHEET)}],
        "extensions": {"KHR_materials_variants": {"mappings": []}},
    }
    source = rising(gltf, first, {"mode": 1}, {"mode": 0})
    source.json["nodes"][0]["extras"] = {"health": 3}
    _, notes = baked(source.save(tmp_path / "in.glb"))
    for lost in ("tangents", "morph targets", "material variants", "lines", "points", "custom properties"):
        assert f'Not carried over from "Sheet": {lost}' in notes
    assert "carried" not in run("measure", tmp_path / "in.glb", tmp_path / "out.glb").stderr


def test_baked_shapes_are_named_in_order_also_from_a_primitives_extras(tmp_path):
    gltf = Gltf()
    face = {"targets": [{"POSITION": gltf.accessor(SHEET * size)} for size in (0.1, 0.2)]}
    face["extras"] = {"targetNames": ["Smile", "Blink"]}
    result, notes = baked(rising(gltf, face).save(tmp_path / "in.glb"), "--shapes")
    assert result.json["animations"][0]["extras"]["bonewright"]["shapes"] == ["Smile", "Blink"]
    assert "morph targets" not in notes


@pytest.mark.parametrize("colour", ["1 0.50196 0", "255 128 0"])
def test_an_objs_colours_become_linear(tmp_path, colour):
    result, _ = baked_frames(tmp_path, "obj", lambda frame: obj_text(frame, SLOPES).replace("\n", f" {colour}\n", 2))
    assert result.attribute("COLOR_0") == pytest.approx(np.array([[1, 0.2159, 0, 1]] * 2 + [[1] * 4] * 4), abs=1e-4)


@pytest.mark.parametrize(
    ("labels", "normals", "hard"),
    [
        ({}, None, False),
        ({0: ["s 1"]}, None, False),
        ({0: ["s off"]}, None, True),
        ({0: ["s 1"], 1: ["s 2"]}, None, True),
        ({0: ["s 0"]}, [UP] * 8, True),  # as from a first frame that is planar
        ({0: ["s off"]}, [LEFT, LEFT, UP, UP, UP, UP, RIGHT, RIGHT], False),
        ({0: ["s 1"], 1: ["s 2"]}, [UP] * 8, False),
    ],
)
def test_an_objs_smoothing_groups_hold_unless_its_normals_overrule_them(tmp_path, labels, normals, hard):
    result, _ = baked_frames(tmp_path, "obj", lambda frame: obj_text(frame, SLOPES, None, normals, labels))
    assert ridge_is_hard(result) == hard


def test_what_an_obj_loses_is_noted(tmp_path):
    labels = {0: ["mtllib roof.mtl", "usemtl Tiles", "l 1 2"]}
    _, notes = baked_frames(tmp_path, "obj", lambda frame: obj_text(frame, SLOPES, labels=labels))
    assert '"roof": lines' in notes
    assert "the materials in roof.mtl (it is missing)" in notes


def ply_text(positions, faces, of_vertices=None, of_faces=None):
    """With further properties, each a declaration and a column."""
    vertices = dict(zip(("float x", "float y", "float z"), positions.T, strict=True)) | (of_vertices or {})
    faces = {"list uchar int vertex_indices": [" ".join(map(str, [len(f), *f])) for f in faces]} | (of_faces or {})
    header, rows = ["ply", "format ascii 1.0"], []
    for name, columns in (("vertex", vertices), ("face", faces)):
        own = [" ".join(map(str, row)) for row in zip(*columns.values(), strict=True)]
        header += [f"element {name} {len(own)}", *(f"property {column}" for column in columns)]
        rows += own
    return "\n".join([*header, "end_header", *rows, ""])


def test_a_plys_colours_become_linear(tmp_path):
    result, _ = baked_frames(tmp_path, "ply", lambda frame: ply_bytes(frame, SLOPES, "binary_big_endian", colours=True))
    assert result.attribute("COLOR_0")[:, 1] == pytest.approx(np.arange(6) / 255 / 12.92)


@pytest.mark.parametrize("white", [1, 255])
def test_a_plys_float_colours_may_run_to_255(tmp_path, white):
    colours = {"float red": [white] * 6, "float green": [white * 128 / 255] * 6, "float blue": [0] * 6}
    result, _ = baked_frames(tmp_path, "ply", lambda frame: ply_text(frame, SLOPES, colours))
    assert result.attribute("COLOR_0") == pytest.approx(np.array([[1, 0.2159, 0, 1]] * 6), abs=1e-4)


def test_a_plys_face_colours_are_kept_and_its_other_properties_noted(tmp_path):
    colours = {"uchar red": [255, 0], "uchar green": [0, 0], "uchar blue": [0, 255], "uchar alpha": [255, 51]}
    result, notes = baked_frames(
        tmp_path, "ply", lambda frame: ply_text(frame, SLOPES, {"float quality": [1] * 6}, colours)
    )
    corners = result.read(result.json["meshes"][0]["primitives"][0]["indices"]).ravel()
    assert result.attribute("COLOR_0")[corners] == pytest.approx(np.repeat([[1, 0, 0, 1], [0, 0, 1, 0.2]], 6, axis=0))
    assert 'each vertex\'s "quality"' in notes


@pytest.mark.parametrize(("left", "right", "hard"), [(UP, UP, False), (LEFT, RIGHT, True)])
def test_a_plys_normals_say_whether_its_seam_is_hard(tmp_path, left, right, hard):
    normals = np.array([LEFT, LEFT, left, left, right, right, RIGHT, RIGHT])
    columns = {f"float n{axis}": column for axis, column in zip("xyz", normals.T, strict=True)}
    split, faces = ROOF[[0, 1, 2, 3, 2, 3, 4, 5]], [[0, 1, 3, 2], [4, 5, 7, 6]]
    result, _ = baked_frames(tmp_path, "ply", lambda frame: ply_text(frame, faces, columns), split)
    assert ridge_is_hard(result) == hard
