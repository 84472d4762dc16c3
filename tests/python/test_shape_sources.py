"""--shapes: the neutral and then each shape, from every kind of file that has them."""

import numpy as np
import pytest

from cache_files import mdd_bytes, obj_text, save_files
from gltf_files import Gltf
from support import bake_file, measure_file, refusal, save_cache
from test_gltf_source import BULGE, REST, TRIANGLES, arm

OFFSETS = np.float32([BULGE, BULGE[:, ::-1]])
FRAMES = np.float32([REST, *(REST + OFFSETS)])


def face(folder, **more):
    np.savez(folder / "face.npz", rest=FRAMES[0], triangles=TRIANGLES, shapes=OFFSETS, **more)
    return [folder / "face.npz"]


def morphs(folder):
    """With one shape on by default, and clips that must play no part."""
    gltf = arm()
    mesh = gltf.json["meshes"][0]
    mesh["primitives"][0]["targets"].append({"POSITION": gltf.accessor(OFFSETS[1], layout="sparse")})
    mesh |= {"weights": [1, 0], "extras": {"targetNames": ["Smile"]}}
    del gltf.json["animations"][0]
    return [gltf.save(folder / "face.glb")]


def objs(folder, *names):
    files = {f"{name}.obj": obj_text(frame, TRIANGLES) for name, frame in zip(names, FRAMES, strict=True)}
    return [save_files(folder / "face", files).parent]


def cache(folder):
    files = {"face.mdd": mdd_bytes(FRAMES, [0, 1, 5]), "base.obj": obj_text(REST, TRIANGLES)}
    return [save_files(folder, files), "--mesh", folder / "base.obj"]


@pytest.mark.parametrize(
    ("save", "names"),
    [
        (lambda folder: face(folder, names=["Smile", "é 顔 🙂"]), ["Smile", "é 顔 🙂"]),
        (lambda folder: face(folder, names=[b"a", b"bc"]), ["a", "bc"]),
        (face, ["shape_0", "shape_1"]),
        (morphs, ["Smile", "shape_1"]),
        (lambda folder: objs(folder, "the_neutral", "blink", "smile"), ["blink", "smile"]),
        (lambda folder: objs(folder, "s_9", "s_10", "s_11"), ["s_10", "s_11"]),
        (cache, ["shape_0", "shape_1"]),
    ],
)
def test_frame_0_is_the_neutral_and_each_shape_follows(tmp_path, save, names):
    source, *options = save(tmp_path)
    report = bake_file(source, tmp_path / "out.glb", "--shapes", "--bones", 3, *options)
    assert (report["shapes"], report["clips"][0]["fps"]) == (names, 30)
    assert Gltf.load(tmp_path / "out.glb").attribute("POSITION") == pytest.approx(REST, abs=1e-6)
    truth = measure_file(save_cache(tmp_path / "truth.npz", FRAMES, TRIANGLES, fps=30), tmp_path / "out.glb")
    assert truth["clips"][0]["frame_worst_mm"] == pytest.approx(report["clips"][0]["frame_worst_mm"], abs=0.001)


def test_shapes_of_one_name_on_two_meshes_are_one(tmp_path):
    gltf = arm()
    gltf.add("nodes", name="Twin", mesh=0, translation=[0, 1, 0])
    report = bake_file(gltf.save(tmp_path / "two.glb"), tmp_path / "out.glb", "--shapes")
    assert (report["shapes"], report["vertices"]) == (["shape_0"], 2 * len(REST))


def test_what_does_not_go_with_shapes_is_named(tmp_path):
    (file,) = face(tmp_path)
    assert "add --shapes" in refusal(file)
    assert "--shapes takes one source" in refusal(file, file, "--shapes")
    assert "--frames excludes --shapes" in refusal(file, "--shapes", "--frames", "0:1")
    assert "has no shapes" in refusal(save_files(tmp_path, {"a.obj": obj_text(REST, TRIANGLES)}), "--shapes")
    assert '"neutral"' in refusal(*objs(tmp_path, "a", "b", "c"), "--shapes")
    assert "2 shapes, but 1 names" in refusal(*face(tmp_path, names=["a"]), "--shapes")
    assert "never loaded" in refusal(*face(tmp_path, names=np.array(["a", "b"], object)), "--shapes")
