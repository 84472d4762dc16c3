"""The accuracy that the product promises, as an outside judge scores the written file."""

import json

import pytest

from support import (
    EXAMPLE,
    EXAMPLE_RMS_MM,
    EXAMPLE_WORST_MM,
    SHARED,
    bake_file,
    instruction_sets,
    judge,
    measure_file,
    needs_shared,
)

CASES = json.loads((SHARED / "baselines.json").read_text()) if SHARED.is_dir() else [{"file": "absent", "bones": 0}]
each_case = pytest.mark.parametrize("case", CASES, ids=[f"{c['file'].split('/')[-1]}-{c['bones']}" for c in CASES])


def scored(case, tmp_path, *options):
    report = bake_file(SHARED / case["file"], tmp_path / "out.glb", "--bones", case["bones"], *options)
    score = judge().score_cache(SHARED / case["file"], tmp_path / "out.glb")
    for figure in ("worst_mm", "typical_mm", "rms_mm", "facet_deg", "shading_deg", "rest_stretch"):
        assert report[figure] == pytest.approx(score[figure], abs=0.01), figure
    assert report["bones"] == score["bones_used"] <= case["bones"]
    assert score["most_influences"] <= 4
    assert score["rigidity_error"] < 1e-6
    assert score["rest_stretch"] <= 1.5
    assert report["baseline"]["rms_mm"] == pytest.approx(case["quick_method"]["rms_mm"], rel=0.02)
    return score


def assert_thresholds(score, case):
    peer = case["dem_bones"]
    assert score["rms_mm"] <= min(0.65 * peer["rms_mm"], case["dem_bones_tuned"]["rms_mm"])
    assert score["typical_mm"] <= max(0.65 * peer["typical_mm"], 1)
    assert score["typical_mm"] <= max(1.3 * case["trial"]["typical_mm"], 1.5)
    assert score["worst_mm"] <= 0.8 * peer["worst_mm"]
    assert score["facet_deg"] <= peer["facet_deg"]
    assert score["shading_deg"] <= 1.2 * peer["shading_deg"]


@needs_shared
@each_case
def test_the_defaults_beat_dem_bones(case, tmp_path):
    assert_thresholds(scored(case, tmp_path), case)


@needs_shared
@each_case
def test_so_does_every_instruction_set(case, tmp_path):
    for simd in instruction_sets():
        report = bake_file(SHARED / case["file"], tmp_path / "out.glb", "--bones", case["bones"], "--simd", simd)
        assert report["simd"] == simd
        assert_thresholds(report, case)


@pytest.mark.full
@needs_shared
@each_case
def test_fast_is_no_worse_than_dem_bones(case, tmp_path):
    assert scored(case, tmp_path, "--quality", "fast")["rms_mm"] <= case["dem_bones"]["rms_mm"]


@pytest.mark.full
@needs_shared
@each_case
def test_best_beats_the_trial_solver(case, tmp_path):
    score = scored(case, tmp_path, "--quality", "best")
    for figure in ("rms_mm", "worst_mm", "shading_deg"):
        assert score[figure] < case["trial"][figure], figure


@needs_shared
@pytest.mark.parametrize("options", [("--every", 3), ("--engine", "unreal"), ("--engine", "rigid", "--rest", 5)])
def test_the_report_describes_the_file_as_it_plays(options, tmp_path):
    report = bake_file(EXAMPLE, tmp_path / "out.glb", *options)
    score = judge().score_cache(EXAMPLE, tmp_path / "out.glb")
    for figure in ("worst_mm", "typical_mm", "rms_mm"):
        assert report[figure] == pytest.approx(score[figure], abs=0.001)


def test_the_example_bakes_well_and_measures_the_same_again(tmp_path):
    report = bake_file(EXAMPLE, tmp_path / "out.glb")
    assert report["rms_mm"] < EXAMPLE_RMS_MM
    assert report["worst_mm"] < EXAMPLE_WORST_MM
    again = measure_file(EXAMPLE, tmp_path / "out.glb")
    for figure in ("worst_mm", "worst_frame", "typical_mm", "rms_mm", "shading_deg", "bones", "bounds"):
        assert again[figure] == report[figure]
