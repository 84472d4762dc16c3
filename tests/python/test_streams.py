"""Standard streams that are closed, full or unread, and the summary's layout."""

import itertools
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import meshes
from characters import column, to_gltf
from limbs import arm
from support import PROGRAM, run, save_cache

POSITIONS, TRIANGLES = meshes.banner(12, 6)


@pytest.fixture
def bake(tmp_path):
    """Its size gets a note before the solve, and its gap one after."""
    cache = save_cache(tmp_path / "sail.npz", 100 * POSITIONS, TRIANGLES)
    outputs = ["-o", tmp_path / "out.glb", "--report", tmp_path / "out.json", "--report", tmp_path / "out.html"]
    return [PROGRAM, "bake", cache, *outputs, "--bones", "2", "--fail-above", "0.1"]


def take_outputs(folder):
    """Checks and removes the three files, and returns the result's bytes."""
    result, report, page = (folder / f"out.{ending}" for ending in ("glb", "json", "html"))
    assert json.loads(report.read_text())["tool"] == "bake"
    assert page.read_text().lower().startswith("<!doctype")
    written = result.read_bytes()
    for file in (result, report, page):
        file.unlink()
    return written


def test_closed_streams_change_neither_the_files_nor_the_status(bake, tmp_path):
    assert subprocess.run(bake, capture_output=True).stderr.count(b"Note: ") >= 2
    wanted = take_outputs(tmp_path)
    for closing in itertools.product(("", "<&-"), ("", ">&-"), ("", "2>&-")):
        done = subprocess.run(["sh", "-c", f'"$@" {" ".join(closing)}', "sh", *bake], capture_output=True)
        assert (done.returncode, take_outputs(tmp_path)) == (3, wanted), closing


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
@pytest.mark.parametrize(("limit", "status"), [("0.1", 3), ("1e6", 0)])
def test_a_pipe_with_no_reader_changes_neither(bake, tmp_path, stream, limit, status):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*bake[:-1], limit], **{stream: writer})
    os.close(writer)
    assert done.returncode == status
    assert take_outputs(tmp_path).startswith(b"glTF")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_stdout_is_an_error_that_keeps_the_files_and_the_notes(bake, tmp_path):
    with Path("/dev/full").open("w") as full:
        for command in ([PROGRAM, "--help"], [PROGRAM, "devices"], bake[:-2]):
            done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
            assert done.returncode == 1
            assert "stdout cannot be written" in done.stderr
        assert take_outputs(tmp_path).startswith(b"glTF")
        done = subprocess.run(bake, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 3
    assert "above the limit" in done.stderr


def assert_in_columns(lines):
    """Each figure stands apart from its label, and the units are below each other."""
    assert lines
    assert all(re.fullmatch(r"([A-Za-z\d ]* \d+\.\d+ mm)+(  .*)?", line) for line in lines), lines
    assert len({tuple(unit.start() for unit in re.finditer(" mm", line)) for line in lines}) == 1, lines


@pytest.mark.parametrize("scale", [1e-5, 1, 1e6])
def test_figures_of_any_size_stay_in_their_columns(tmp_path, scale):
    cache, result = save_cache(tmp_path / "a.npz", np.float32(scale) * POSITIONS, TRIANGLES), tmp_path / "a.glb"
    summaries = [
        run("bake", cache, "-o", result, "--bones", 24, "--max-gap", 0.001 * scale).stdout,
        run("measure", cache, result).stdout,
    ]
    for command, model, options in (("budget", column(), ["--influences", 1]), ("correct", arm(), ["--list-joints"])):
        gltf = to_gltf(model)
        gltf.json["nodes"][0]["scale"] = [scale] * 3
        output = ["-o", tmp_path / "b.glb"] if command == "budget" else []
        summaries.append(run(command, gltf.save(tmp_path / "in.glb"), *output, *options).stdout)

    for summary in summaries:
        assert_in_columns(summary.splitlines()[1:4])
    if scale >= 1:
        assert_in_columns(summaries[0].partition("Bones")[2].splitlines()[1:-1])
        assert_in_columns(summaries[3].partition("Joint")[2].splitlines()[1:])
