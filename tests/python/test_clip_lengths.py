"""A glTF clip keeps its length, and its rate if that is a usual one."""

import numpy as np
import pytest

from bonewright import Channel, Clip
from characters import budget_file, column, to_gltf
from gltf_files import Gltf
from support import bake_file, measure_file, run, save_cache


def bending(name, times):
    """It moves fastest at its end."""
    half = 0.3 * (np.asarray(times) / times[-1]) ** 2
    return Clip(name, [Channel(2, "rotation", times, np.stack([0 * half, 0 * half, np.sin(half), np.cos(half)], 1))])


def key_times(path, clip=0):
    gltf = Gltf.load(path)
    return [gltf.read(sampler["input"]).ravel() for sampler in gltf.json["animations"][clip]["samplers"]]


def test_each_clip_is_played_at_its_own_rate_to_its_exact_end(tmp_path):
    keys_and_steps = {
        "film": (np.arange(20) / 24, 19),
        "PAL": (np.arange(14) / 25, 13),
        "fast": (np.arange(32) / 60, 31),
        "four times film": (np.arange(30) / 96, 29),
        "NTSC": (np.arange(20) * 1.001 / 24, 19),
        "milliseconds": (np.round(np.arange(20) / 24, 3), 19),
        "thinned": (np.array([0, 1, 2, 3, 9, 10, 19]) / 24, 19),
        "from frame 1": (np.arange(1, 20) / 24, 19),
        "sparse": (np.array([0, 0.5, 1]), 30),
        "uneven": (np.array([0, 0.123, 0.456, 0.789]), 24),
        "brief": (np.array([0, 0.013]), 1),
    }
    clips = [bending(name, times) for name, (times, _) in keys_and_steps.items()]
    source, output = to_gltf(column(clips)).save(tmp_path / "in.glb"), tmp_path / "out.glb"
    report = bake_file(source, output, "--bones", 4)
    assert report["worst_mm"] < 0.5
    assert measure_file(source, output)["worst_mm"] == report["worst_mm"]
    for clip, (times, steps) in enumerate(keys_and_steps.values()):
        assert max(key_times(output, clip), key=len) == pytest.approx(np.linspace(0, times[-1], steps + 1), abs=1e-6)


def test_a_given_rate_that_cuts_the_end_is_noted(tmp_path):
    source = to_gltf(column([bending("Bend", np.arange(20) / 24)])).save(tmp_path / "in.glb")
    for fps, cut in ((30, True), (48, False)):
        notes = run("bake", source, "-o", tmp_path / f"{fps}.glb", "--bones", 2, "--fps", fps).stderr
        assert ("loses its end" in notes) == cut


def test_a_changed_character_is_measured_on_the_frames_of_its_report(tmp_path):
    source = to_gltf(column()).save(tmp_path / "in.glb")
    report = budget_file(source, tmp_path / "out.glb", "--influences", 2)
    measured = measure_file(source, tmp_path / "out.glb")
    assert (measured["frames"], measured["worst_mm"]) == pytest.approx((62, report["worst_mm"]), abs=0.002)


def test_helper_bones_and_corrective_keys_are_keyed_to_the_clips_end(tmp_path):
    source = to_gltf(column([bending("Bend", np.arange(20) / 24)])).save(tmp_path / "in.glb")
    run("budget", source, "-o", tmp_path / "helped.glb", "--influences", 1, "--helper-bones", 1)
    run("correct", source, "-o", tmp_path / "corrected.glb")
    run("drive", tmp_path / "corrected.glb", source, "-o", tmp_path / "driven.glb")
    for name in ("helped.glb", "corrected.glb", "driven.glb"):
        ends = [times[-1] for times in key_times(tmp_path / name) if len(times) > 1]
        assert len(ends) > 1
        assert set(ends) == {np.float32(19 / 24)}


@pytest.mark.parametrize("command", ["correct", "start"])
def test_a_node_that_gets_keys_loses_its_matrix(tmp_path, command):
    model = column([bending("Bend", np.arange(7) / 24)])
    gltf = to_gltf(model)
    for node in gltf.json["nodes"][:2] + gltf.json["nodes"][3:]:
        node.pop("scale", None)
        node["matrix"] = [*np.eye(4).ravel()[:12], *node.pop("translation", [0, 0, 0]), 1]
    source, output = gltf.save(tmp_path / "in.glb"), tmp_path / "out.glb"
    if command == "correct":
        run("correct", source, "-o", output)
    else:
        moved = np.array([column().play(0, frame / 24) for frame in range(7)])
        cache = save_cache(tmp_path / "Bend.npz", moved, np.reshape(model.meshes[0].faces, (-1, 3)))
        run("bake", cache, "-o", output, "--start", source, "--keep", "weights")
    tree = Gltf.load(output).json
    animated = {channel["target"]["node"] for clip in tree["animations"] for channel in clip["channels"]}
    assert len(animated) > 1
    assert not any("matrix" in tree["nodes"][node] for node in animated)
