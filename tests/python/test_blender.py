"""Blender imports what the program writes; and the extension works in a real window."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

from characters import column, skirt, swaying, to_gltf
from support import EXAMPLE, ROOT, bake_file, save_cache

pytestmark = pytest.mark.full

DEBIAN_13 = ROOT / "build/debian13"


def played_in_blender(file, fps, frames):
    script, output = Path(__file__).with_name("blender_play.py"), file.with_suffix(".npy")
    subprocess.run([ROOT / "build/venv-blender/bin/python", script, file, str(fps), str(frames), output], check=True)
    return np.load(output)


@pytest.mark.parametrize("engine", ["unity", "unreal"])
def test_blender_sees_the_reported_gap_on_every_frame(tmp_path, engine):
    cache = np.load(EXAMPLE)
    report = bake_file(EXAMPLE, tmp_path / "out.glb", "--engine", engine)
    played = played_in_blender(tmp_path / "out.glb", int(cache["fps"]), len(cache["positions"]))
    worst_mm = 1000 * np.linalg.norm(played - cache["positions"], axis=2).max(axis=1)
    assert worst_mm == pytest.approx(report["clips"][0]["frame_worst_mm"], abs=0.01)


def test_blender_plays_a_garment_on_its_character(tmp_path):
    rig = column([swaying("Sway", 1)], scale=0.01)
    positions, triangles = skirt(rig)
    source = save_cache(tmp_path / "skirt.npz", positions, triangles)
    report = bake_file(source, tmp_path / "out.glb", "--rig", to_gltf(rig).save(tmp_path / "rig.glb"))
    worst_mm = 1000 * np.linalg.norm(played_in_blender(tmp_path / "out.glb", 24, 25) - positions, axis=2).max(axis=1)
    assert worst_mm == pytest.approx(report["clips"][0]["frame_worst_mm"], abs=0.01)


@pytest.fixture
def folder():
    """One that Debian 13 sees too, with the extension's test scripts in it."""
    with tempfile.TemporaryDirectory(dir=DEBIAN_13 / "tmp") as name:
        shutil.copytree(ROOT / "tests/blender", name, dirs_exist_ok=True)
        yield Path(name)


def in_debian_13(folder, command):
    """Runs it in the folder, as this user, and returns what it printed."""
    root = ["chroot", f"--userspec={os.getuid()}:{os.getgid()}", DEBIAN_13]
    script = f"cd /tmp/{folder.name} && HOME=$PWD PATH=/usr/bin timeout 400 {command}"
    done = subprocess.run(
        [*(["sudo"] if os.getuid() else []), *root, "sh", "-c", script], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_the_extension_in_a_real_window(folder):
    shutil.copy(max(ROOT.glob("build/dist/*64.zip"), key=os.path.getmtime), folder / "extension.zip")
    display = "xvfb-run --auto-servernum --server-args='-screen 0 1280x1400x24 -fbdir .'"
    blender = "blender --window-geometry 0 0 1280 1400 --python in_window.py -- $PWD/extension.zip $PWD"
    try:
        printed = in_debian_13(folder, f"{display} {blender}")
    finally:
        (ROOT / "build/screenshots").mkdir(exist_ok=True)
        for screenshot in folder.glob("*.xwd"):
            shutil.copy(screenshot, ROOT / "build/screenshots")
    assert printed.count("passed:") == 6
    assert "Traceback" not in printed  # a panel that fails to draw only prints
