# SPDX-License-Identifier: GPL-3.0-or-later
"""The extension has all that the program has: each flag has a counterpart, or a reason to have none."""

import re
import subprocess
from typing import NamedTuple

import bpy
import pytest

import bonewright
from exported_files import Glb
from installing import ROOT
from judging import assert_reported, gaps_mm, ops, played, refused, saved_page, settings
from scenes import character, duplicate, mixamo, ripple, select, sheet


class Without(NamedTuple):
    reason: str


FILES = Without("the scene is the input, and Export chooses the unit and the axes")
BY_SCENE = Without("clips are played, keyframed and exported at the scene's frame rate")
BY_MODIFIER = Without("a cache's modifier has its own frame offset")
FOR_TESTS = Without("it is for testing the library, and the extension brings its own")

# A counterpart is a path from `scene.bonewright`, "ops.NAME" or "object.NAME". "=WORD" adds a choice that it must have.
# A flag that is not listed must be the tool's setting of the same name, perhaps with "_mm", and have the same choices.
ANY_COMMAND = {
    **dict.fromkeys(("--mesh", "--units", "--up", "--outside-files", "--blender"), FILES),
    **dict.fromkeys(("--simd", "--cuda-module"), FOR_TESTS),
    "--output": "export.filename",
    "--force": "export.overwrite",
    "--report": "ops.save_page",
    "--preview-size": "preview_size",
    "--drivers": Without("the drivers are stored on the armature"),
    "--object": Without("objects are selected"),
    "--clips": "actions",
    "--fps": BY_SCENE,
    "--device": "device",
    "--threads": "threads",
    "--max-memory": "memory_limit",
}
COMMANDS = {
    "bake": {
        "--rest": "bake.rest=FRAME",
        "--merge": "bake.join",
        "--skeleton": "bake.skeleton=CHAINS",
        "--out-fps": BY_SCENE,
        "--loop-blend": "bake.loop_frames",
        "--find-loop": "bake.find_loop_seconds",
        "--colliders": "bake.collider_file",
        "--target": "bake.targets",
        "--target-bones": "object.bonewright_bones",
        "--target-influences": "object.bonewright_influences",
        "--importance": "bake.importance_group",
        "--pin": "bake.pin_group",
        "--onto": "ops.add_clip",
        "--lock-bones": "bake.locked_bones",
        "--lock-vertices": "bake.locked_group",
        "--clips": "bake.clips",
        "--clip-start": "bake.frame_start",
        "--frames": "bake.frame_end",
    },
    "budget": {},
    "correct": {
        "--engine": "correctives.engine=GODOT",  # Roblox plays no shape keys, and Rigid is Bones per Vertex: 1
        "--list-joints": "ops.find_joints",
        "--skip-joints": "correctives.joints",
        "--skip-vertices": "correctives.skip_group",
        "--no-twist": "correctives.twist",
        "--amounts": "ops.export_driven",
        "--deformer": "correctives.target=DUAL_QUATERNION",
        "--target": "correctives.target_object",
        "--sculpt": "ops.add_sculpt",
        "--clip-start": BY_MODIFIER,
        "--target-units": FILES,
    },
    "drive": {"--clips": "ops.key_new_actions"},
    "measure": {
        "--clips": "ops.measure_selected",
        **dict.fromkeys(("--frames", "--clip-start"), Without("the scene's frame range is measured")),
        "--shapes": "ops.measure",
        "--fail-above": "bake.fail_above_mm",
    },
    "devices": {},
}


def help_of(*command):
    return subprocess.check_output([ROOT / "build/bin/bonewright", *command, "--help"], text=True)


def flags_of(command):
    """Each with its choices, if it has any."""
    found = re.findall(r"^  (?:-\w,)?(--[\w-]+)(?: ([a-z-]+(?:\|[a-z-]+)+)\s)?", help_of(command), re.MULTILINE)
    return {flag: words.upper().replace("-", "_").split("|") if words else [] for flag, words in found[1:]}


def has(counterpart):
    path, *choices = counterpart.split("=")
    owner, _, name = path.rpartition(".")
    if owner == "ops":
        return name in dir(ops)
    group = bpy.types.Object if owner == "object" else getattr(settings(), owner) if owner else settings()
    found = group.bl_rna.properties.get(name)
    return found is not None and all(choice in found.enum_items for choice in choices)


def test_every_command_is_in_the_table():
    assert re.findall(r"^  (\w+) ", help_of().partition("Subcommands:")[2], re.MULTILINE) == list(COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_has_a_counterpart_or_a_reason_to_have_none(command):
    flags, listed = flags_of(command), ANY_COMMAND | COMMANDS[command]
    tool = {"budget": "budget", "correct": "correctives"}.get(command, "bake")
    assert flags
    assert COMMANDS[command].keys() <= flags.keys()
    for flag, choices in flags.items():
        name = f"{tool}.{flag[2:].replace('-', '_')}"
        if isinstance(listed.get(flag), Without):
            assert not any(map(has, (name, name.partition(".")[2]))), f"{command} {flag} has a counterpart now"
        else:
            candidates = [listed[flag]] if flag in listed else ["=".join([name, *choices]), f"{name}_mm"]
            assert any(map(has, candidates)), f"{command} {flag} has no counterpart"


def test_any_mesh_is_measured_against_another(tmp_path):
    source = ripple()
    other = duplicate(source, "Other")
    other.modifiers["Wave"].height, other.location.x = 0.05, 0.002
    select(source, other)
    ops.measure_selected(fail_above_mm=1)
    report = settings().bake.report
    assert_reported(report, gaps_mm(played(source), played(other)))
    assert (report.worst_mesh, report.above_limit) == (other, True)
    assert ops.save_page(tool="BAKE", filepath=str(tmp_path / "page.html")) == {"FINISHED"}
    select(source, sheet("Coarse", cuts=2))
    refused(ops.measure_selected, '"Coarse" has 9 vertices and "Sheet" has 81')
    select(source)
    refused(ops.measure_selected, "Select two meshes")


def test_correctives_stand_in_for_preserve_volume(tmp_path):
    _, body = character()
    skinning, plain = body.modifiers[0], played(body)
    skinning.use_deform_preserve_volume = True
    truth = played(body)
    refused(ops.build_correctives, 'Preserve Volume is on already for "Body"', target="DUAL_QUATERNION")
    skinning.use_deform_preserve_volume = False
    ops.build_correctives(target="DUAL_QUATERNION", engine="GODOT", mixed_poses=20)
    gaps, report = gaps_mm(truth, played(body)), settings().correctives.report
    assert not skinning.use_deform_preserve_volume
    assert gaps.mean() < 0.5 * gaps_mm(truth, plain).mean()
    ops.measure_correctives()
    assert report.worst_mm == pytest.approx(gaps.max(), abs=0.01)
    assert saved_page("CORRECTIVES", tmp_path / "page.html")["target"] == "dual quaternion"


@pytest.mark.parametrize("engine", ["GODOT", "UNREAL"])
def test_an_export_with_drivers_has_a_table_in_place_of_the_correctives_keyframes(engine, tmp_path):
    _, body = mixamo()
    refused(ops.export_driven, "has no correctives", engine=engine, directory=str(tmp_path))
    ops.build_correctives(mixed_poses=0, max_keys=6)
    refused(ops.export_driven, "Roblox runs no drivers", engine="ROBLOX", directory=str(tmp_path))
    ops.export_driven(engine=engine, directory=str(tmp_path))
    assert settings().export.report.worst_mm < 0.05
    table = bonewright.DriverTable.from_json((tmp_path / "Rig.drivers.json").read_text())
    assert [key.shape for key in table.keys] == body.data.shape_keys.key_blocks.keys()[1:]
    if engine == "GODOT":
        tree = Glb(tmp_path / "Rig.glb").tree
        assert len(tree["meshes"][0]["primitives"][0]["targets"]) == 6
        assert "weights" not in {c["target"]["path"] for clip in tree["animations"] for c in clip["channels"]}
