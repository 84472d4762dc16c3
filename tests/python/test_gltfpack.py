"""Results survive gltfpack, and `measure` can show it."""

import numpy as np
import pytest

import bonewright
import dressing
import meshes
from gltf_files import gltfpack
from manual import commands_by_heading
from support import bake_file, distances_mm, judge, measure_file, needs_shared, note_codes, run, save_cache

(PACK,) = commands_by_heading("docs/recipes.md", "gltfpack")["Small files"]
FLAGS = PACK[4:]


def vanishing(times, random):
    return np.clip((0.5 + 0.4 * random[:, :1] - times) / 0.4, 0, 1)


CASES = {
    "cloth": (meshes.banner(), ("--bones", 8)),
    "detail keys": (meshes.wrinkled(), ("--bones", 6, "--detail-keys", 4, "--positive-amounts")),
    "fewer keyframes": (
        meshes.wrinkled(frames=60),
        ("--detail-keys", 2, "--positive-amounts", "--key-tolerance", 1, "--loop"),
    ),
    "scale": (meshes.scaling_debris(12, vanishing), ("--bones", 12, "--bone-scale", "axes")),
}


@pytest.mark.parametrize("case", CASES)
def test_a_bake_keeps_its_gaps(tmp_path, case):
    motion, options = CASES[case]
    source, baked = save_cache(tmp_path / "in.npz", *motion, fps=30.0), tmp_path / "baked.glb"
    before = bake_file(source, baked, *options, "--engine", "unreal", "--influences", 4)
    packed = gltfpack(baked, tmp_path / "packed.glb", *FLAGS)
    assert packed.stat().st_size < 0.6 * baked.stat().st_size

    after = measure_file(source, packed)
    assert measure_file(baked, packed)["worst_mm"] < 0.5
    assert after["rms_mm"] == pytest.approx(before["rms_mm"], rel=0.1, abs=0.2)
    assert after["shading_deg"] == pytest.approx(before["shading_deg"], abs=1)


def test_a_packed_character_is_still_driven_by_its_table(tmp_path):
    hero, dressed = dressing.save_files(tmp_path), tmp_path / "dressed.glb"
    options = "--rig", hero, "--clips", "Sway", "--bones", 4, "--detail-keys", 2, "--positive-amounts", "--out-fps", 30
    before = bake_file(tmp_path / "Sway.npz", dressed, *options)
    packed = gltfpack(dressed, tmp_path / "packed.glb", *FLAGS)
    assert measure_file(tmp_path / "Sway.npz", packed, "--clips", "Sway")["rms_mm"] < before["rms_mm"] + 1
    run("drive", packed, hero, "--drivers", tmp_path / "dressed.drivers.json", "-o", tmp_path / "driven.glb")


@needs_shared
def test_measure_agrees_with_another_player_on_a_reordered_file(tmp_path):
    source, baked = save_cache(tmp_path / "in.npz", *meshes.banner(24, 12), fps=30.0), tmp_path / "baked.glb"
    bake_file(source, baked)
    packed = gltfpack(baked, tmp_path / "packed.glb", "-vp", "10")
    asset, positions = judge().Asset(packed), np.load(source)["positions"]
    frames = judge().play(asset, asset.meshes, [asset.state("in", frame / 30) for frame in range(24)])
    order = distances_mm(frames[0][:, None], positions[0]).argmin(axis=1)
    assert (order != np.arange(len(order))).mean() > 0.9

    report = measure_file(source, packed)
    assert report["worst_mm"] == pytest.approx(distances_mm(frames, positions[:, order]).max(), rel=0.01)
    assert [note["code"] for note in report["note_details"]] == ["other_vertex_order"]


def test_a_grid_that_is_numbered_from_its_other_end_is_matched():
    positions, triangles = meshes.banner(24, 12)
    baked = bonewright.bake(bonewright.Problem(positions, triangles))
    measured = bonewright.measure(bonewright.Problem(positions[:, ::-1], triangles), baked.model)
    assert measured.gaps.worst_mm == pytest.approx(baked.report.gaps.worst_mm)
    assert note_codes(measured) == ["other_vertex_order"]


def test_a_result_that_is_merely_far_off_is_not_reordered():
    positions, triangles = meshes.banner(24, 12)
    model = bonewright.bake(bonewright.Problem(positions, triangles), bones=4).model
    slid = bonewright.measure(bonewright.Problem(positions + np.float32([0.1, 0, 0]), triangles), model)
    assert slid.gaps.rms_mm == pytest.approx(100, abs=2)
    assert not note_codes(slid)
