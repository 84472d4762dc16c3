"""Detail keys and bones that scale, in the FBX files that the program writes and reads."""

import numpy as np
import pytest

import dressing
import meshes
from fbx_files import read_fbx, values_in
from gltf_files import Gltf
from support import bake_file, measure_file, run, save_cache

Y_UP_TO_Z_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])


def test_an_fbx_has_the_solved_normals_and_plays_negative_amounts(blender, tmp_path):
    source, glb, fbx = (
        save_cache(tmp_path / "in.npz", *meshes.wrinkled(16, 8, 8)),
        tmp_path / "a.glb",
        tmp_path / "a.fbx",
    )
    options = "--bones", 2, "--detail-keys", 2, "--engine", "unity"
    report = bake_file(source, glb, *options)
    assert "Note" not in run("bake", source, "-o", fbx, *options).stderr

    gltf = Gltf.load(glb)
    shapes = [item for _, kind, item in read_fbx(fbx)["Geometry"] if kind == "Shape"]
    for shape, target in zip(shapes, gltf.json["meshes"][0]["primitives"][0]["targets"], strict=True):
        vertices, normals = (values_in(shape, kind)[0][0] for kind in ("Indexes", "Normals"))
        assert normals.reshape(-1, 3) == pytest.approx(gltf.read(target["NORMAL"])[vertices] @ Y_UP_TO_Z_UP, abs=1e-4)
    assert measure_file(source, fbx)["rms_mm"] == pytest.approx(report["rms_mm"], rel=1e-3)


@pytest.mark.full
def test_a_dressed_fbx_is_driven_with_a_note_on_its_normals(blender, tmp_path):
    hero, dressed, driven = dressing.save_files(tmp_path), tmp_path / "dressed.fbx", tmp_path / "driven.glb"
    options = "--rig", hero, "--clips", "Sway", "--bones", 2, "--detail-keys", 3, "--positive-amounts"
    report = bake_file(tmp_path / "Sway.npz", dressed, *options)
    assert "does not read the normals of shape keys" in run("drive", dressed, hero, "-o", driven).stderr
    measured = measure_file(tmp_path / "Sway.npz", driven, "--clips", "Sway")
    assert measured["rms_mm"] == pytest.approx(report["rms_mm"], abs=0.05)


@pytest.mark.parametrize("kind", [pytest.param("uniform", marks=pytest.mark.full), "axes"])
def test_pieces_that_vanish_survive_fbx(blender, tmp_path, kind):
    motion = meshes.scaling_debris(6, lambda times, random: np.clip((0.5 + 0.4 * random[:, :1] - times) / 0.4, 0, 1))
    source, fbx = save_cache(tmp_path / "in.npz", *motion), tmp_path / "out.fbx"
    assert "Blender plays" not in run("bake", source, "-o", fbx, "--bones", 6, "--bone-scale", kind).stderr
    assert measure_file(source, fbx)["worst_mm"] < 0.1
