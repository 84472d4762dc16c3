"""What was written for release 0.1.0 still runs, and what that release wrote still opens: see tests/released."""

import dataclasses
import inspect
import json
import os
import runpy
import shutil

import numpy as np
import pytest

import bonewright
from characters import assert_only_added_to, column
from gltf_files import Gltf
from shipped import output_of
from support import PROGRAM, ROOT, bake_file, measure_file, run

RELEASED = ROOT / "tests/released"
INPUTS, WRITTEN = RELEASED / "inputs", RELEASED / "written"
GAPS = ("worst_mm", "typical_mm", "rms_mm")

# The reports that commands.sh writes.
REPORTS = """flag tuned asset late face body_baked lined reweighted refined dressed
    lighter helped joints corrected driven measured"""

# The fields of a report that follow from the command and its input alone. A better solver may change the others.
FIXED = """format version tool vertices frames bones_requested engine rest_pose target shapes start removed_bones
    vertices_over_limit clips.name clips.first_frame clips.frames clips.fps baseline.method max_gap.limit_mm max_gap.met
    targets.name targets.vertices key_reduction.tolerance_mm pinned.vertices mixes.count"""


def stored_report(name):
    return json.loads((WRITTEN / f"{name}.json").read_text())


def fields(value, path=""):
    """Each value of a JSON tree, with the names that lead to it. The items of a list share one path."""
    yield path, value
    if isinstance(value, dict):
        for name, item in value.items():
            yield from fields(item, f"{path}.{name}".lstrip("."))
    elif isinstance(value, list):
        for item in value:
            yield from fields(item, path)


def typed_fields(tree):
    return {(path, float if type(value) is int else type(value)) for path, value in fields(tree)}


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    """The folder in which today's program has run the release's command lines."""
    folder = shutil.copytree(INPUTS, tmp_path_factory.mktemp("released") / "commands")
    environment = os.environ | {"PATH": f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}"}
    output_of("bash", RELEASED / "commands.sh", cwd=folder, env=environment)
    return folder


@pytest.fixture
def written(tmp_path):
    return shutil.copytree(WRITTEN, tmp_path / "written")


@pytest.mark.parametrize("name", REPORTS.split())
def test_a_command_still_reports_every_field_and_comes_about_as_close(name, today):
    old, new = stored_report(name), json.loads((today / f"{name}.json").read_text())
    # Whether a job has notes is no part of the format.
    assert typed_fields(old) - typed_fields(new) - {("notes", str)} == set()
    if name == "body_baked":  # the release played this clip of 24 frames a second at 30
        old["frames"], old["clips"][0]["frames"], old["clips"][0]["fps"] = 25, 25, 24
        del old["baseline"]
    for path in FIXED.split():
        was, now = ([value for at, value in fields(tree) if at == path] for tree in (old, new))
        assert len(now) >= len(was), path
        assert_only_added_to(was, now, path)
    assert new["rms_mm"] <= 1.25 * old["rms_mm"] + 0.01
    # With a start or a rig, the quick method is bound in a pose that was solved.
    if "baseline" in old and new["bones"] == old["bones"] and not (old.get("start") or old.get("rig_bones")):
        assert [new["baseline"][gap] for gap in GAPS] == pytest.approx([old["baseline"][gap] for gap in GAPS], rel=0.02)


@pytest.mark.parametrize(
    ("name", "source", "clip", "more_figures"),
    [
        ("flag", "flag.npz", "flag", ["facet_deg", "shading_deg", "rest_stretch"]),
        ("lined", "flag.npz", "flag", ["facet_deg", "shading_deg"]),
        ("dressed", "skirt.npz", "Sway", ["facet_deg", "shading_deg", "rest_stretch"]),
        ("lighter", "body.glb", "Sway", []),
    ],
)
def test_a_stored_result_measures_today_as_its_report_says(name, source, clip, more_figures, written):
    old, new = stored_report(name), measure_file(INPUTS / source, written / f"{name}.glb", "--clips", clip)
    for figure in (*GAPS, *more_figures):
        assert new[figure] == pytest.approx(old[figure], abs=0.002), figure
    for figure in ("worst_clip", "vertices", "frames", "influences"):
        assert new[figure] == old[figure], figure
    assert new["clips"][0]["frame_worst_mm"][old["worst_frame"]] == pytest.approx(old["worst_mm"], abs=0.002)
    for curve in ("frame_worst_mm", "frame_typical_mm"):
        assert new["clips"][0][curve] == pytest.approx(old["clips"][0][curve], abs=0.002)
    for corner in ("min", "max"):
        assert new["bounds"][corner] == pytest.approx(old["bounds"][corner], abs=1e-5)


def without_marks(file):
    gltf = Gltf.load(file)
    (marked,) = (node for node in gltf.json["nodes"] if "bonewright" in node.get("extras", {}))
    del marked["extras"]
    return gltf.save(file.with_name("unmarked.glb"))


def test_a_mesh_with_the_stored_mark_of_a_target_is_not_taken_for_the_source(written):
    marked, unmarked = (
        measure_file(INPUTS / "flag.npz", file)["rms_mm"]
        for file in (written / "lined.glb", without_marks(written / "lined.glb"))
    )
    assert marked == pytest.approx(stored_report("lined")["rms_mm"], abs=0.002)
    assert unmarked > marked + 0.05


def test_a_second_garment_does_not_hang_on_one_with_the_stored_mark(written):
    def bones_followed(rig):
        report = bake_file(INPUTS / "skirt.npz", written / "out.glb", "--rig", rig, "--clips", "Sway", "--bones", 4)
        assert_only_added_to(Gltf.load(rig).json, Gltf.load(written / "out.glb").json)
        return report["rig_bones"]

    assert any(name.startswith("Bone_") for name in bones_followed(without_marks(written / "dressed.glb")))
    assert {"Spine"} <= set(bones_followed(written / "dressed.glb")) <= {node.name for node in column().nodes}


def keyed_amounts(file, clip):
    """The times of a clip's keys, and a row of amounts for each."""
    gltf = Gltf.load(file)
    (animation,) = (item for item in gltf.json["animations"] if item["name"] == clip)
    (channel,) = (item for item in animation["channels"] if item["target"]["path"] == "weights")
    sampler = animation["samplers"][channel["sampler"]]
    times = gltf.read(sampler["input"]).ravel()
    return times, gltf.read(sampler["output"]).reshape(len(times), -1)


def test_the_stored_driver_table_gives_the_amounts_that_the_release_keyed(written):
    text = (written / "corrected.drivers.json").read_text()
    table = bonewright.DriverTable.from_json(text)
    assert_only_added_to(json.loads(text), json.loads(table.json))
    times, amounts = keyed_amounts(written / "corrected.glb", "Other")
    assert amounts.max() > 0.3

    run("drive", written / "corrected.glb", INPUTS / "body.glb", "--clips", "Other", "-o", written / "out.glb")
    new_times, new_amounts = keyed_amounts(written / "out.glb", "Other")
    again = np.transpose([np.interp(times, new_times, curve) for curve in new_amounts.T])
    assert again == pytest.approx(amounts, abs=1e-4)


def test_a_new_table_has_every_field_of_the_stored_one(today):
    old, new = (json.loads((folder / "corrected.drivers.json").read_text()) for folder in (WRITTEN, today))
    assert typed_fields(old) <= typed_fields(new)
    assert new["version"] == old["version"]


def test_the_python_script_still_runs():
    assert runpy.run_path(RELEASED / "script.py")["corrected"].report.keys > 0


def parameters(name, function):
    """A line for each way in which a caller can rely on one."""
    yield name
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name}: {parameter.name} is argument {place}"
        if parameter.kind is parameter.KEYWORD_ONLY:
            yield f"{name}: {parameter.name} is a keyword"
        if parameter.default is not parameter.empty:
            yield f"{name}: {parameter.name} is optional"


def python_interface():
    for name in bonewright.__all__:
        item = getattr(bonewright, name)
        if hasattr(item, "__optional_keys__"):
            yield from (f"{name}: {option} is an option" for option in sorted(item.__optional_keys__))
        elif not inspect.isclass(item):
            yield from parameters(name, item)
        elif issubclass(item, Exception):
            yield from (f"{name} is caught as {base.__name__}" for base in item.__mro__[:-3])
        else:
            if name in ("Problem", "Pulled", "Model", "Node", "Mesh", "Shape", "Channel", "Clip"):  # callers make these
                yield from parameters(name, item)
            members = [field.name for field in dataclasses.fields(item)] if dataclasses.is_dataclass(item) else []
            for member in sorted({*members, *dir(item)}):
                if not member.startswith("_"):
                    value = getattr(item, member, None)
                    yield from parameters(f"{name}.{member}", value) if callable(value) else [f"{name}.{member}"]


def test_the_python_package_keeps_every_name_and_argument():
    assert set((WRITTEN / "python-interface.txt").read_text().splitlines()) - set(python_interface()) == set()
