"""The figures that the wardrobe's garments must reach in clips that were not simulated, by the outside scorer."""

import numpy as np
import pytest

import wardrobe
from dressing import rms_mm as rms_mm_of
from support import judge, needs_shared, run
from wardrobe import FITTED, FOLDER, MANNEQUIN, UNSEEN

pytestmark = needs_shared


def dress(folder, name, clips, *options):
    sources = [FOLDER / name / f"{clip}.npz" for clip in clips]
    run("bake", *sources, "--rig", MANNEQUIN, "--clips", ",".join(clips), *options, "-o", folder / "out.glb")
    return folder / "out.glb"


def score(name, file, clips, springs=False):
    judge()
    from score_garment import score_garment

    return score_garment(FOLDER / name, file, list(clips), springs)


@pytest.mark.parametrize(
    ("name", "clips", "rms_mm", "inside_pct", "stretch"),
    [
        pytest.param("skirt", FITTED, 52, 0.2, 1.4, marks=pytest.mark.full, id="skirt-11"),
        pytest.param("cape", FITTED, 65, 0.2, 1.4, marks=pytest.mark.full, id="cape-11"),
        pytest.param("skirt", FITTED[:1], 95, 0.4, 2, id="skirt-walk"),
        pytest.param("cape", FITTED[:1], 75, 0.4, 2, id="cape-walk"),
    ],
)
def test_unseen_clips_come_this_close(tmp_path, name, clips, rms_mm, inside_pct, stretch):
    output = dress(tmp_path, name, clips, "--bones", 32)
    figures = score(name, output, UNSEEN)
    most = {"rms_mm": rms_mm, "inside_pct": inside_pct, "stretch": stretch, "roughness": 1.1, "seam_mm": 10}
    assert {figure: figures[figure] for figure in most if figures[figure] > most[figure]} == {}
    assert 0.7 <= figures["liveliness"] <= 1.3
    assert (tmp_path / "out.drivers.json").stat().st_size < 500_000

    run("drive", output, MANNEQUIN, "--clips", ",".join(UNSEEN), "-o", tmp_path / "driven.glb")
    assert score(name, tmp_path / "driven.glb", UNSEEN) == pytest.approx(figures, rel=0.05, abs=0.05)


@pytest.mark.full
@pytest.mark.parametrize("name", ["skirt", "cape"])
def test_no_clip_of_the_mannequin_tears_it(name):
    model, longest = wardrobe.dressed(name), wardrobe.longest_edges(name)
    mesh, stretches = model.meshes[-1], {}
    for clip in model.clips:
        times = np.arange(0, clip.duration + 1e-6, 1 / 24)
        frames = np.array([model.play(clip.name, time)[-len(mesh.positions) :] for time in times])
        stretches[clip.name] = np.percentile(wardrobe.edge_lengths(frames, mesh.faces) / longest, 99.9)
    assert len(stretches) == 44
    assert {clip: stretch for clip, stretch in stretches.items() if not stretch <= 2} == {}


@pytest.mark.full
@pytest.mark.parametrize(("name", "bones", "rms_mm"), [("skirt", 56, 7), ("cape", 42, 5)])
def test_chains_come_this_close_and_stay_together_between_frames(tmp_path, name, bones, rms_mm):
    clips = ("Walk_Loop", "Jog_Fwd_Loop")
    output = dress(tmp_path, name, clips, "--bones", bones, "--skeleton", "chains")
    assert score(name, output, clips)["rms_mm"] <= rms_mm

    asset, jog = judge().Asset(output), np.load(FOLDER / name / "Jog_Fwd_Loop.npz")["positions"]
    assert any(node["name"].startswith("Bone_") and node["name"].endswith(".L") for node in asset.nodes)
    halves = [asset.positions(asset.meshes[-1], asset.state(clips[1], (i + 0.5) / 24)) for i in range(len(jog) - 1)]
    assert rms_mm_of(np.array(halves), (jog[1:] + jog[:-1]) / 2) < 35


@pytest.mark.full
@pytest.mark.parametrize(("name", "bones", "rms_mm", "stretch"), [("skirt", 56, 100, 4), ("cape", 42, 78, 2)])
def test_springs_come_this_close_in_unseen_clips(tmp_path, name, bones, rms_mm, stretch):
    figures = score(name, dress(tmp_path, name, FITTED, "--bones", bones, "--springs"), UNSEEN, springs=True)
    most = {"rms_mm": rms_mm, "inside_pct": 0.8, "stretch": stretch, "roughness": 1.1}
    assert {figure: figures[figure] for figure in most if figures[figure] > most[figure]} == {}
