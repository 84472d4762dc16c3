"""The program's flags follow the library's table of options, and its messages name them."""

import json
import re

import pytest

import meshes
from bonewright.options import option_table
from support import refusal, run, save_cache

COMMANDS = ("bake", "budget", "correct")

# The first release fixed these spellings. Each of the first four stands for more than its row, and has its own help.
SPELT_OTHERWISE = {
    "rest": "--rest",
    "rest_frame": "--rest",
    "metres_per_unit": "--units",
    "preview_bytes": "--preview-size",
    "rest_mesh": "--rest",
    "loop_seconds": "--loop-blend",
    "find_loop_seconds": "--find-loop",
    "locked_bones": "--lock-bones",
    "locked_vertices": "--lock-vertices",
    "pins": "--pin",
    "targets": "--target",
    "target_kind": "--sculpt",
}
WITH_THEIR_OWN_HELP = [*list(SPELT_OTHERWISE)[:4], "fail_above_mm", "target_kind"]
NOT_OFFERED = {
    "skinning": "glTF and FBX results are always played with linear blend skinning",
    "twist_axis": "only Blender's drivers need twist about Y",
}
NOT_OFFERED_BY_BUDGET = {"target": "only a host can pose the character for a deformation of its own"}


def table(command):
    return option_table(command).values()


def flag_of(row):
    prefix = "--no-" if row.type == "switch" and row.default else "--"
    return SPELT_OTHERWISE.get(row.name, prefix + row.name.removesuffix("_mm").replace("_", "-"))


def help_by_flag(command):
    entries = re.split(r"\n  (?=--)", run(command, "--help").stdout)[1:]
    return {entry.split()[0]: " ".join(entry.split()) for entry in entries}


@pytest.fixture
def cache(tmp_path):
    return save_cache(tmp_path / "banner.npz", *meshes.banner(12, 6))


@pytest.mark.parametrize("command", COMMANDS)
def test_each_option_has_a_flag_with_the_tables_help_default_and_range(command):
    entries = help_by_flag(command)
    rows = table(command)
    assert len(rows) > 10
    for row in rows:
        if row.name in NOT_OFFERED or (command == "budget" and row.name in NOT_OFFERED_BY_BUDGET):
            assert flag_of(row) not in entries
            continue
        entry = entries[flag_of(row)]
        if row.is_input or row.name in WITH_THEIR_OWN_HELP:
            continue
        assert row.help in entry
        if row.type != "switch":
            assert f"[{row.default_help.replace('_', '-')}]" in entry
        if row.type in ("integer", "number") and row.most < 1e6:
            zero_is_off = row.type == "number" and row.default == 0  # and so may not be typed
            assert (f"(up to {row.most:g})" if zero_is_off else f"({row.least:g} to {row.most:g})") in entry
        if row.name in ("smoothing", "max_keys"):
            assert "N|auto" in entry
        if row.type == "choice":
            assert "|".join(row.choices).replace("_", "-") in entry


def test_the_exceptions_are_all_in_the_table():
    assert {*SPELT_OTHERWISE, *NOT_OFFERED} <= {row.name for command in COMMANDS for row in table(command)}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_number_out_of_range_is_refused_by_its_flag_before_any_file_is_read(command, tmp_path):
    for row in table(command):
        if row.type in ("integer", "number") and row.name not in WITH_THEIR_OWN_HELP and row.unit != "bytes":
            message = run(command, "absent.glb", "-o", tmp_path / "a.glb", flag_of(row), int(row.most) + 1, status=2)
            assert flag_of(row) in message.stderr
            assert "absent" not in message.stderr


@pytest.mark.parametrize(
    "flag", ["--influences", "--iterations", "--threads", "--max-gap", "--out-fps", "--fail-above"]
)
def test_zero_is_not_taken_for_the_default(cache, flag):
    assert f"{flag} is 0" in refusal(cache, flag, 0)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--start", "a.glb", "--rig", "b.glb"], "a start (--start, --onto) cannot go with a rig (--rig): "),
        (["--onto", "a.glb", "--bones", 2], "weights (--keep weights, --onto) cannot go with new bones (--bones): "),
        (["--start", "a.glb", "--rest", "b.obj"], "cannot go with another rest pose (--rest): "),
        (["--shapes", "--loop"], "shapes (--shapes) cannot go with a loop (--loop): "),
        (
            ["--max-gap", 2, "--fail-above", 1],
            "(--max-gap) cannot go with a lower limit on the worst gap (--fail-above)",
        ),
        (["--key-tolerance", 2, "--fail-above", 1], "(--key-tolerance) cannot go with a lower limit"),
        (["--loop-blend", 1], "a blend's length (--loop-blend) needs a loop (--loop)"),
        (["--lock-bones", "Hip"], "(--lock-bones) needs a start (--start, --onto)"),
        (["--rig-bones", "Hip"], "(--rig-bones) needs a rig (--rig)"),
    ],
)
def test_a_conflict_names_both_flags_before_any_file_is_read(tmp_path, options, words):
    assert words in refusal(tmp_path / "absent.npz", *options)


@pytest.mark.parametrize("flag", ["--smoothing", "--max-keys"])
def test_a_number_that_may_be_automatic_takes_no_other_word(flag, tmp_path):
    command = "correct", "absent.glb", "-o", tmp_path / "a.glb", flag
    assert f'{flag} is "few"; it must be a whole number, or auto' in run(*command, "few", status=2).stderr
    assert "absent.glb: there is no such file" in run(*command, "Auto", status=2).stderr


def test_an_error_from_a_file_has_its_name_and_the_flag(cache):
    (cache.parent / "few.txt").write_text("1 2 3")
    message = refusal(cache, "--importance", cache.parent / "few.txt")
    assert "few.txt: the importance (--importance) has 3 values" in message


def test_a_note_names_the_flag_in_the_terminal_the_report_and_the_page(cache):
    report, page = cache.with_suffix(".json"), cache.with_suffix(".html")
    outputs = "-o", cache.with_suffix(".glb"), "--report", report, "--report", page
    done = run("bake", cache, *outputs, "--max-gap", 0.001, "--bones", 2)
    written = json.loads(report.read_text())
    note = written["notes"][[details["code"] for details in written["note_details"]].index("max_gap_not_met")]
    assert "the cap of 2 bones (--bones)." in note
    assert f"Note: {note}\n" in done.stderr
    assert note in page.read_text()


def test_a_users_text_is_not_mistaken_for_an_option(cache):
    result = cache.with_suffix(".glb")
    run("bake", cache, "-o", result)
    message = run("measure", cache, result, "--clips", "[a loop](loop)", status=2).stderr
    assert 'no clip "[a loop](loop)"' in message
    assert "--loop" not in message
