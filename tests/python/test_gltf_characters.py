"""Characters as other tools save them: as VRM, with weights that glTF forbids, with primitives that share vertices."""

import copy

import numpy as np
import pytest

from characters import JOINTS, REST, TRIANGLES, WEIGHTS, assert_only_added_to, column, skirt, to_gltf
from gltf_files import Gltf
from support import bake_file, measure_file, refusal, run, save_cache

VRM_0 = {
    "VRM": {
        "meta": {"title": "Column"},
        "humanoid": {"humanBones": [{"bone": "hips", "node": 1}]},
        "firstPerson": {"meshAnnotations": [{"mesh": 0, "firstPersonFlag": "Auto"}]},
        "blendShapeMaster": {"blendShapeGroups": [{"name": "A", "binds": [{"mesh": 0, "index": 0, "weight": 100}]}]},
        "secondaryAnimation": {"boneGroups": [], "colliderGroups": []},
        "materialProperties": [{"name": "Skin", "shader": "VRM/MToon", "keywordMap": {}}],
    }
}
VRM_1 = {
    "VRMC_vrm": {
        "specVersion": "1.0",
        "humanoid": {"humanBones": {"hips": {"node": 1}}},
        "expressions": {"preset": {"aa": {"morphTargetBinds": [{"node": 6, "index": 0, "weight": 1}]}}},
    },
    "VRMC_springBone": {"specVersion": "1.0", "springs": [{"joints": [{"node": 4}, {"node": 5}]}]},
}


def avatar(extensions):
    """Its two primitives share their vertices and name their morph target, as those of VRM 0.x do."""
    gltf = to_gltf(column())
    gltf.json |= {
        "extensions": copy.deepcopy(extensions),
        "extensionsUsed": [*extensions],
        "extensionsRequired": [*extensions],
    }
    (whole,) = gltf.json["meshes"][0]["primitives"]
    whole |= {"targets": [{"POSITION": gltf.accessor(0.01 * REST), "TANGENT": -1}], "extras": {"targetNames": ["A"]}}
    halves = np.array_split(TRIANGLES, 2)
    gltf.json["meshes"][0]["primitives"] = [whole | {"indices": gltf.accessor(h.ravel(), "uint16")} for h in halves]
    return gltf


@pytest.mark.parametrize("extensions", [VRM_0, VRM_1], ids=["0.x", "1.0"])
def test_a_vrm_keeps_its_extensions_and_its_shared_vertices(tmp_path, extensions):
    run("budget", avatar(extensions).save(tmp_path / "in.vrm"), "-o", tmp_path / "lighter.vrm", "--influences", 2)
    run("correct", tmp_path / "lighter.vrm", "-o", tmp_path / "out.VRM")
    tree = Gltf.load(tmp_path / "out.VRM").json
    assert (tree["extensions"], tree["extensionsUsed"]) == (extensions, [*extensions])
    (mesh,) = tree["meshes"]
    first, second = mesh["primitives"]
    assert (first["attributes"], first["targets"]) == (second["attributes"], second["targets"])
    names = mesh["extras"]["targetNames"]
    assert (names[0], first["extras"]["targetNames"]) == ("A", names)
    assert len(names) == len(first["targets"]) > 1


def test_a_garments_material_gets_its_entry_in_a_vrms_list(tmp_path):
    positions, triangles = skirt(column())
    faces = "usemtl Silk\n" + "".join(f"f {a} {b} {c}\n" for a, b, c in triangles + 1)
    (tmp_path / "skirt.obj").write_text("".join(f"v {x} {y} {z}\n" for x, y, z in positions[0]) + faces)
    cache, rig = save_cache(tmp_path / "skirt.npz", positions, triangles), avatar(VRM_0).save(tmp_path / "in.vrm")
    bake_file(cache, tmp_path / "out.vrm", "--mesh", tmp_path / "skirt.obj", "--rig", rig, "--clips", "Sway")
    tree = Gltf.load(tmp_path / "out.vrm").json
    assert_only_added_to(VRM_0, tree["extensions"])
    listed = [(entry["name"], entry["shader"]) for entry in tree["extensions"]["VRM"]["materialProperties"]]
    assert listed == [("Skin", "VRM/MToon"), ("Silk", "VRM_USE_GLTFSHADER")]


def test_a_copied_mesh_keeps_its_vrm_expressions(tmp_path):
    gltf = avatar(VRM_0)
    gltf.add("nodes", name="Twin", mesh=0, skin=0)
    run("correct", gltf.save(tmp_path / "in.vrm"), "-o", tmp_path / "out.vrm")
    vrm = Gltf.load(tmp_path / "out.vrm").json["extensions"]["VRM"]
    for items in (vrm["blendShapeMaster"]["blendShapeGroups"][0]["binds"], vrm["firstPerson"]["meshAnnotations"]):
        assert [item["mesh"] for item in items] == [0, 1]


def test_what_would_be_no_vrm_is_not_saved_as_one(tmp_path):
    vrm, glb = avatar(VRM_1).save(tmp_path / "in.vrm"), to_gltf(column()).save(tmp_path / "in.glb")
    for command, source in (("bake", vrm), ("budget", glb)):
        assert "that was a VRM" in run(command, source, "-o", tmp_path / "out.vrm", status=2).stderr
        assert not (tmp_path / "out.vrm").exists()
    assert "the file's VRM data" in run("bake", vrm, "-o", tmp_path / "out.glb", "--bones", 2).stderr


def test_every_accessor_has_data_where_a_key_misses_a_primitive(tmp_path):
    gltf = to_gltf(column())
    badge = {"POSITION": np.eye(3), "WEIGHTS_0": np.tile([1, 0, 0, 0], (3, 1))}
    attributes = {name: gltf.accessor(values) for name, values in badge.items()}
    attributes["JOINTS_0"] = gltf.accessor(np.zeros((3, 4)), "uint8")
    empty = gltf.add("accessors", componentType=5126, type="VEC3", count=3)  # as the first release wrote them
    gltf.json["meshes"][0]["primitives"].append({"attributes": attributes, "targets": [{"POSITION": empty}]})
    run("correct", gltf.save(tmp_path / "in.glb"), "-o", tmp_path / "out.glb")
    tree = Gltf.load(tmp_path / "out.glb").json
    assert len(tree["meshes"][0]["primitives"][1]["targets"]) > 1
    assert all("bufferView" in accessor or "sparse" in accessor for accessor in tree["accessors"])


def with_weights(path, first_vertex):
    gltf, weights = to_gltf(column()), WEIGHTS.copy()
    weights[0] = first_vertex
    gltf.json["meshes"][0]["primitives"][0]["attributes"]["WEIGHTS_0"] = gltf.accessor(weights)
    return gltf.save(path)


@pytest.mark.parametrize(
    ("given", "taken", "words"),
    [
        ([0, 0, 0, 0], [1, 0, 0, 0], "1 vertex has no weight"),
        ([0.51, 0.51, -0.02, 0], [0.5, 0.5, 0, 0], "down to -0.02"),
    ],
)
def test_a_missing_or_slightly_negative_weight_is_mended_with_a_note(tmp_path, given, taken, words):
    source, output = with_weights(tmp_path / "in.glb", given), tmp_path / "out.glb"
    assert measure_file(with_weights(tmp_path / "valid.glb", taken), source)["worst_mm"] < 0.001
    assert words in run("correct", source, "-o", output).stderr
    saved = Gltf.load(output)
    assert saved.attribute("WEIGHTS_0")[0] == pytest.approx(taken)
    assert saved.attribute("JOINTS_0")[0, 0] in JOINTS[0, : np.count_nonzero(taken)]


def test_a_large_negative_weight_is_refused(tmp_path):
    assert "vertex 0 has the weight -0.5" in refusal(with_weights(tmp_path / "in.glb", [1.5, -0.5, 0, 0]))
