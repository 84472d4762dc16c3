"""Chains and springs, in the FBX files that the program writes and reads."""

import json

import pytest

import dressing
from fbx_files import read_fbx
from support import bake_file, measure_file, run


def bones_in(fbx):
    return {name for name, kind, _ in read_fbx(fbx)["Model"] if kind == "LimbNode"}


@pytest.mark.full
def test_chains_without_a_rig_play_as_reported_and_keep_their_end_nodes(blender, tmp_path):
    dressing.save_files(tmp_path)
    source, fbx = tmp_path / "Sway.npz", tmp_path / "out.fbx"
    report = bake_file(source, fbx, "--skeleton", "chains", "--bones", 17)
    assert measure_file(source, fbx)["worst_mm"] == pytest.approx(report["worst_mm"], abs=0.1)
    firsts = {name for name in bones_in(fbx) if "_01" in name}
    assert firsts
    assert {name.replace("_01", "_End") for name in firsts} <= bones_in(fbx)


@pytest.mark.full
@pytest.mark.parametrize("kind", [("--skeleton", "chains"), ("--springs",)], ids=["chains", "springs"])
def test_the_table_of_a_dressed_fbx_drives_it_as_it_was_keyed(blender, tmp_path, kind):
    hero, dressed, driven = dressing.save_files(tmp_path), tmp_path / "dressed.fbx", tmp_path / "driven.glb"
    report = bake_file(tmp_path / "Sway.npz", dressed, "--rig", hero, "--clips", "Sway", "--bones", 12, *kind)
    (garment,) = json.loads((tmp_path / "dressed.drivers.json").read_text())["garments"]
    assert ("springs" in garment) == ("--springs" in kind)
    assert {output["bone"] for output in garment["outputs"]} < bones_in(dressed)
    assert measure_file(tmp_path / "Sway.npz", dressed, "--clips", "Sway")["rms_mm"] == pytest.approx(
        report["rms_mm"], abs=0.05
    )

    run("drive", dressed, hero, "--fps", 24, "-o", driven)
    keyed, again = (measure_file(tmp_path / "Other.npz", file, "--clips", "Other") for file in (dressed, driven))
    assert again["rms_mm"] == pytest.approx(keyed["rms_mm"], abs=0.5)
