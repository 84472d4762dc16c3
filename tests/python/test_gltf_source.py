"""glTF files as sources: their skins and morph targets are played."""

import json

import numpy as np
import pytest

import meshes
from bonewright import Channel, Clip
from characters import column, to_gltf
from gltf_files import Gltf
from support import SHARED, bake_file, judge, measure_file, needs_shared, refusal, run, save_cache

U, V, TRIANGLES = meshes.grid(12, 4)
REST = np.stack([U, 0.2 * V, 0 * U], axis=1)
BULGE = np.stack([0 * U, 0 * U, 0.1 * np.maximum(0, U - 0.5)], axis=1)
BEND = np.round(np.clip(3 * U - 1, 0, 1) * 255) / 255


def arm(layout="packed", weights="floats", mode=4):
    """A strip on two bones, with a morph target. Over a second the elbow bends by a radian and the target comes in."""
    gltf = Gltf()
    pairs = np.stack([1 - BEND, BEND, 0 * U, 0 * U], axis=1)
    attributes = {
        "POSITION": gltf.accessor(REST, layout=layout),
        "NORMAL": gltf.accessor(np.tile([0, 0.6, 0.8], (len(U), 1))),
        "TEXCOORD_0": gltf.accessor(np.stack([U, V], axis=1)),
        "JOINTS_0": gltf.accessor(np.tile([0, 1, 0, 0], (len(U), 1)), "uint8"),
        "WEIGHTS_0": gltf.accessor(np.round(255 * pairs), "uint8", normalized=True)
        if weights == "bytes"
        else gltf.accessor(pairs / 3),
    }
    if weights == "two sets":
        attributes |= {
            "WEIGHTS_0": gltf.accessor(pairs * [1, 0, 0, 0]),
            "JOINTS_1": attributes["JOINTS_0"],
            "WEIGHTS_1": gltf.accessor(pairs * [0, 1, 0, 0]),
        }
    targets = [{"POSITION": gltf.accessor(BULGE, layout=layout)}]
    indices = gltf.accessor(TRIANGLES.ravel(), "uint16")
    gltf.add("meshes", primitives=[{"attributes": attributes, "indices": indices, "targets": targets, "mode": mode}])
    elbow = np.eye(4)
    elbow[3, 0] = -0.5
    gltf.add("skins", joints=[2, 0], inverseBindMatrices=gltf.accessor([np.eye(4), elbow]))
    gltf.add("nodes", name="Elbow", translation=[0.5, 0, 0])
    gltf.add("nodes", name="Arm", mesh=0, skin=0, translation=[9, 9, 9])  # a skinned mesh ignores its own node
    gltf.add("nodes", name="Shoulder", children=[0])
    turn = [[0, 0, 0, 1], [0, 0, np.sin(0.5), np.cos(0.5)]]
    gltf.clip("Bend", (0, "rotation", [0, 1], turn, "LINEAR"), (1, "weights", [0, 1], [0, 1], "LINEAR"))
    gltf.clip("Drop", (2, "translation", [0, 0.5], [[0, 0, 0], [0, -1, 0]], "STEP"))
    return gltf


def bend(t):
    shaped = REST + t * BULGE
    turned = (shaped - [0.5, 0, 0]) @ meshes.rotation([0, 0, t]).T + [0.5, 0, 0]
    return shaped + BEND[:, None] * (turned - shaped)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("arm.glb", {}),
        ("arm.gltf", {"layout": "sparse", "weights": "bytes"}),
        ("ARM.GLB", {"layout": "interleaved", "weights": "two sets"}),
    ],
)
def test_a_skin_and_a_morph_target_play_as_the_formulas_say(tmp_path, name, options):
    truth = save_cache(tmp_path / "truth.npz", np.array([bend(i / 24) for i in range(25)]), TRIANGLES)
    assert measure_file(truth, arm(**options).save(tmp_path / name))["worst_mm"] < 0.001


def test_a_bake_keeps_the_clips_the_uvs_and_the_artists_normals(tmp_path):
    source = arm().save(tmp_path / "arm.glb")
    report = bake_file(source, tmp_path / "out.glb", "--bones", 6, "--rest", "keep")
    assert [(clip["name"], clip["frames"]) for clip in report["clips"]] == [("Bend", 31), ("Drop", 16)]
    assert report["worst_mm"] < 1
    assert measure_file(source, tmp_path / "out.glb")["worst_mm"] == report["worst_mm"]

    result = Gltf.load(tmp_path / "out.glb")
    assert result.json["meshes"][0]["name"] == "Arm"
    assert "targets" not in result.json["meshes"][0]["primitives"][0]
    assert result.attribute("TEXCOORD_0") == pytest.approx(np.stack([U, V], axis=1))
    assert result.attribute("NORMAL") == pytest.approx(np.tile([0, 0.6, 0.8], (len(U), 1)))

    chosen = bake_file(source, tmp_path / "out.glb", "--clips", "Drop", "--fps", 10)
    assert ([clip["frames"] for clip in chosen["clips"]], chosen["bones"]) == ([6], 1)


def test_every_mesh_is_baked_and_a_mirrored_one_still_faces_outwards(tmp_path):
    gltf = arm()
    gltf.add("nodes", name="Mirrored", mesh=0, matrix=[-2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 0, 0, 1, 1])
    bake_file(gltf.save(tmp_path / "arms.glb"), tmp_path / "out.glb", "--rest", "keep")
    result = Gltf.load(tmp_path / "out.glb")
    assert [mesh["name"] for mesh in result.json["meshes"]] == ["Arm", "Mirrored"]
    positions = result.attribute("POSITION", mesh=1)
    assert positions == pytest.approx(REST * [-2, 2, 2] + [0, 0, 1])
    a, b, c = positions[result.read(result.json["meshes"][1]["primitives"][0]["indices"]).reshape(-1, 3).T]
    assert (np.cross(b - a, c - a)[:, 2] > 0).all()


def test_a_mesh_of_points_stays_one(tmp_path):
    bake_file(arm(mode=0).save(tmp_path / "points.glb"), tmp_path / "out.glb")
    assert Gltf.load(tmp_path / "out.glb").json["meshes"][0]["primitives"][0]["mode"] == 0


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda json: json.pop("animations"), "no animation"),
        (lambda json: json.update(extensionsRequired=["VENDOR_packing"]), "VENDOR_packing"),
        (lambda json: json["nodes"][0].update(children=[2]), "cycle"),
        (lambda json: json["skins"][0].update(joints=[2]), "uses joint 1"),
        (lambda json: json["accessors"][0].update(count=10**9), "too short"),
        (lambda json: json["nodes"][1].update(mesh=7), "mesh 7"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, damage, words):
    gltf = arm()
    damage(gltf.json)
    message = refusal(gltf.save(tmp_path / "bad.glb"))
    assert "bad.glb" in message
    assert words in message


def test_an_unknown_clip_lists_the_known_ones(tmp_path):
    assert 'no clip "Wave"; it has Bend, Drop' in refusal(arm().save(tmp_path / "arm.glb"), "--clips", "Bend,Wave")


@needs_shared
@pytest.mark.parametrize(
    ("name", "clips", "bones", "worst_mm"),
    [
        ("CesiumMan.glb", None, 19, 10),
        ("RiggedFigure.glb", None, 19, 1),
        ("RiggedSimple.glb", None, 2, 1),
        ("SimpleSkin.gltf", None, 2, 1),
        ("AnimatedMorphCube.gltf", None, 8, 1),
        ("MorphStressTest.gltf", None, 32, 10),
        ("mannequin.glb", "Walk_Loop,Sword_Attack", 53, 10),
        ("arnaud.glb", "run", 53, 10),
    ],
)
def test_real_characters_agree_with_the_judge(tmp_path, name, clips, bones, worst_mm):
    source = SHARED / "data/characters" / name
    options = ["--fps", 30, *(["--clips", clips] if clips else [])]  # the judge's rate
    report = bake_file(source, tmp_path / "out.glb", "--bones", bones, *options)
    score = judge().score_character(source, tmp_path / "out.glb", clips and clips.split(","))
    for figure in ("worst_mm", "typical_mm", "rms_mm"):
        assert report[figure] == pytest.approx(score[figure], abs=0.01)
    assert score["worst_mm"] < worst_mm


@pytest.mark.parametrize("uri", ["../secret.png", "%2E%2E/secret.png", "link.png"])
def test_a_file_outside_the_folder_is_read_only_when_allowed(tmp_path, uri):
    (folder := tmp_path / "model").mkdir()
    (tmp_path / "secret.png").write_bytes(b"of the user's")
    (folder / "link.png").symlink_to(tmp_path / "secret.png")
    gltf, output = to_gltf(column()), tmp_path / "out.glb"
    gltf.add("images", uri=uri)
    command = ["budget", gltf.save(folder / "in.gltf"), "-o", output]
    assert "secret.png, which is outside its folder; --outside-files" in run(*command, status=2).stderr
    assert not output.exists()
    run(*command, "--outside-files")
    assert b"of the user's" in output.read_bytes()


def test_a_file_in_the_working_directory_does_not_stand_in_for_a_missing_one(tmp_path, monkeypatch):
    (folder := tmp_path / "model").mkdir()
    (tmp_path / "secret.png").write_bytes(b"of the user's")
    gltf = to_gltf(column())
    gltf.add("images", uri="secret.png")
    gltf.save(folder / "in.gltf")
    monkeypatch.chdir(tmp_path)
    run("budget", "model/in.gltf", "-o", "out.glb")
    assert b"of the user's" not in (tmp_path / "out.glb").read_bytes()


def test_a_bake_keeps_materials_with_only_the_textures_that_they_use(tmp_path):
    gltf = arm()
    (tmp_path / "skin.png").write_bytes(b"beside")
    for image in (
        {"uri": "absent.png"},
        {"bufferView": gltf.view(b"inside"), "mimeType": "image/png"},
        {"uri": "skin.png"},
    ):
        gltf.add("textures", source=gltf.add("images", **image))
    gltf.json["extensionsUsed"] = ["KHR_materials_sheen", "KHR_lights_punctual"]
    gltf.add("materials", name="Unused")
    gltf.json["meshes"][0]["primitives"][0]["material"] = gltf.add(
        "materials",
        name="Skin",
        normalTexture={"index": 2},
        occlusionTexture={"index": 1, "texCoord": 1},
        extensions={"KHR_materials_sheen": {"sheenColorTexture": {"index": 1}}},
    )
    source = gltf.save(tmp_path / "in.glb")
    bake_file(source, tmp_path / "baked.glb")

    result = Gltf.load(tmp_path / "baked.glb")
    (material,) = result.json["materials"]

    def pixels(texture):
        image = result.json["images"][result.json["textures"][texture["index"]]["source"]]
        view = result.json["bufferViews"][image["bufferView"]]
        return result.buffer[view["byteOffset"] :][: view["byteLength"]]

    assert pixels(material["normalTexture"]) == b"beside"
    assert pixels(material["extensions"]["KHR_materials_sheen"]["sheenColorTexture"]) == b"inside"
    assert (pixels(material["occlusionTexture"]), material["occlusionTexture"]["texCoord"]) == (b"inside", 1)
    assert (len(result.json["images"]), result.json["extensionsUsed"]) == (2, ["KHR_materials_sheen"])
    assert result.json["meshes"][0]["primitives"][0]["material"] == 0

    gltf.json["materials"][1]["normalTexture"]["index"] = 9
    assert "item 9 of its textures" in refusal(gltf.save(source))


def test_cubic_keys_and_several_primitives_and_skins_play_as_the_formulas_say(tmp_path):
    gltf = arm()
    gltf.json["meshes"][0]["primitives"] = [gltf.json["meshes"][0]["primitives"][0] | {"material": i} for i in (1, 0)]
    gltf.json["materials"] = [{"name": "Cuff"}, {"name": "Sleeve"}]
    gltf.add("nodes", name="Twin", mesh=0, skin=gltf.add("skins", joints=[2, 2]))
    gltf.json["animations"] = []
    keys = [[0, 0, 0], [0, 0, 0], [0, 0, 0], [0, 3, 0], [0, 1, 0], [0, 0, 0]]  # y = t ** 3
    gltf.clip("Rise", (2, "translation", [0, 1], keys, "CUBICSPLINE"))
    source = gltf.save(tmp_path / "arms.glb")
    frames = np.array([np.tile(REST, (4, 1)) + np.array([0, (i / 24) ** 3, 0]) for i in range(25)])
    truth = save_cache(tmp_path / "truth.npz", frames, TRIANGLES)
    assert measure_file(truth, source)["worst_mm"] < 0.001

    bake_file(source, tmp_path / "out.glb", "--fps", 24)
    assert measure_file(truth, tmp_path / "out.glb")["worst_mm"] < 0.01
    result = Gltf.load(tmp_path / "out.glb").json
    assert [result["materials"][p["material"]]["name"] for p in result["meshes"][1]["primitives"]] == ["Sleeve", "Cuff"]


def test_what_is_not_played_and_a_late_first_key_are_noted(tmp_path):
    late = Clip("Shot", [Channel(0, "translation", [10, 11], [[0, 0, 0], [0, 0, 1]])])
    gltf = to_gltf(column([late]))
    gltf.json["extensionsUsed"] = ["EXT_mesh_gpu_instancing"]
    notes = run("bake", gltf.save(tmp_path / "shot.glb"), "-o", tmp_path / "out.glb", "--bones", 1).stderr
    assert "ignored here (EXT_mesh_gpu_instancing)" in notes
    assert "--frames 300: starts there" in notes


def test_a_note_gives_the_gap_between_frames_that_the_report_cannot_show(tmp_path):
    gltf, angles = arm(), np.array([0, 0.1, 1.3, 1.4])
    turns = np.stack([0 * angles, 0 * angles, np.sin(angles / 2), np.cos(angles / 2)], axis=1)
    gltf.clip("Swing", (2, "rotation", np.arange(4) / 24, turns, "LINEAR"))
    source = gltf.save(tmp_path / "arm.glb")

    def notes(*options):
        done = run("bake", source, "-o", tmp_path / "out.glb", "--bones", "2", "--force", *options)
        return " ".join((done.stdout + done.stderr).split())

    sagitta_mm = 1000 * np.hypot(1, 0.2) * (1 - np.cos(1.2 / 2))
    assert f'Between frames 1 and 2 of "Swing" the mesh moves in an arc, {sagitta_mm:.0f} mm' in notes()
    assert f"{sagitta_mm / 100:.0f} mm from" in notes("--units", "cm")
    for options in (("--fps", "240"), ("--clips", "Bend,Drop"), ("--clips", "Swing", "--frames", "2:")):
        assert "in an arc" not in notes(*options)


@pytest.mark.parametrize("command", ["bake", "budget", "correct"])
def test_integers_may_be_written_with_a_zero_fraction(tmp_path, command):
    results = []
    for name, number in (("plain", int), ("fractions", float)):
        gltf = arm("interleaved")
        gltf.json = json.loads(json.dumps(gltf.json), parse_int=number)
        options = {"bake": ["--bones", "2"], "budget": ["--influences", "1"], "correct": []}[command]
        source, report = gltf.save(tmp_path / f"{name}.glb"), tmp_path / f"{name}.json"
        run(command, source, "-o", tmp_path / f"{name}-out.glb", "--report", report, *options)
        results.append(json.loads(report.read_text())["rms_mm"])
    assert results[0] == results[1] > 0
