"""A limit on the worst gap: the result is still given, and the report and the exit status say that it failed."""

import ctypes
import json
import re

import pytest

import bonewright
import meshes
from bonewright._library import Owned, call
from bonewright.options import option_structs
from characters import column, to_gltf
from limbs import arm
from support import run, save_cache

POSITIONS, TRIANGLES = meshes.banner(12, 6)
CODE = "worst_gap_above_limit"


def bake(**options):
    return bonewright.bake(bonewright.Problem(POSITIONS, TRIANGLES), **({"bones": 3} | options))


JOBS = {
    "bake": lambda **run: bake(**run).report,
    "budget": lambda **run: bonewright.budget(column(), influences=1, **run).report,
    "correct": lambda **run: bonewright.correct(arm(), mixed_poses=0, **run).report,
    "measure": lambda **run: bonewright.measure(bonewright.Problem(POSITIONS, TRIANGLES), bake().model, **run),
    "compare": lambda **run: bonewright.compare(*map(bonewright.Problem, (POSITIONS, POSITIONS[::-1])), **run),
}


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_only_a_larger_gap_gets_the_note_and_the_result_is_the_same(job):
    plain = job()
    worst_mm = plain.gaps.worst_mm
    assert plain.above_limit is None
    assert job(fail_above_mm=worst_mm).above_limit is None

    failed = job(fail_above_mm=0.9999 * worst_mm)
    note = failed.above_limit
    assert (note.code, note.value("worst_mm"), note.value("limit_mm")) == (CODE, worst_mm, 0.9999 * worst_mm)
    gap, limit = map(float, re.findall(r"([\d.]+) mm", note.text))
    assert gap > limit, "the text has enough digits to show it"
    assert failed.gaps.rms_mm == plain.gaps.rms_mm


def test_a_target_mesh_counts_and_is_named():
    problem = bonewright.Problem(POSITIONS, TRIANGLES)
    problem.add_target("Lining", POSITIONS[0] + [0, 0, 0.04], TRIANGLES)
    plain = bonewright.bake(problem).report
    assert plain.targets[0].worst_mm > plain.gaps.worst_mm
    note = bonewright.bake(problem, fail_above_mm=plain.gaps.worst_mm).report.above_limit
    assert (note.value("target"), note.value("worst_mm")) == ("Lining", plain.targets[0].worst_mm)


@pytest.mark.parametrize("other", ["max_gap_mm", "key_tolerance_mm"])
def test_an_option_that_allows_a_larger_gap_is_refused(other):
    with pytest.raises(bonewright.InputError, match=rf"\({other}\) cannot go with .* \(fail_above_mm\)"):
        bake(fail_above_mm=1, **{other: 2})
    assert bake(fail_above_mm=500, **{other: 500}).report.gaps.worst_mm > 0


def test_a_job_that_measures_nothing_is_refused():
    problem, structs = bonewright.Problem(POSITIONS, TRIANGLES), option_structs("bake", {"fail_above_mm": 1})
    no_report = ctypes.POINTER(ctypes.c_void_p)()
    with pytest.raises(bonewright.InputError, match="needs a report"):
        call("bw_bake", problem._handle, structs.solve, structs.keys, structs.run, Owned("model").out, no_report)
    corrected = bonewright.correct(arm(), mixed_poses=0)
    with pytest.raises(bonewright.InputError, match="measures no gap"):
        bonewright.drive(corrected.model, corrected.drivers, arm(), fail_above_mm=1)


@pytest.mark.parametrize("command", ["bake", "budget", "correct", "measure"])
def test_the_program_writes_everything_and_ends_with_status_3(tmp_path, command):
    cache = save_cache(tmp_path / "banner.npz", POSITIONS, TRIANGLES)
    character, result = to_gltf(arm()).save(tmp_path / "arm.glb"), tmp_path / "out.glb"
    arguments = {
        "bake": [cache, "-o", result, "--bones", 3],
        "budget": [character, "-o", result, "--influences", 1],
        "correct": [character, "-o", result, "--mixed-poses", 0],
        "measure": [cache, result],
    }[command]
    if command == "measure":
        run("bake", cache, "-o", result, "--bones", 3)
    report, page = tmp_path / "out.json", tmp_path / "out.html"

    failed = run(command, *arguments, "--report", report, "--report", page, "--fail-above", 0.001, status=3)
    written, figures = result.read_bytes(), json.loads(report.read_text())
    assert "Worst gap" in failed.stdout
    assert figures["note_details"][-1]["code"] == CODE
    for text in (failed.stderr, figures["notes"][-1], page.read_text()):
        assert "above the limit (--fail-above) of 0.001 mm." in text

    assert "--fail-above" not in run(command, *arguments, "--force", "--fail-above", 1.01 * figures["worst_mm"]).stderr
    assert result.read_bytes() == written


def test_listing_joints_has_no_result_to_fail():
    message = run("correct", "absent.glb", "--list-joints", "--fail-above", 1, status=2).stderr
    assert "--list-joints" in message
    assert "--fail-above" in message
