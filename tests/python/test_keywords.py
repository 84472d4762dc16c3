"""The package's keywords come from the library's table of options, and its messages name them."""

import enum
import json
import pickle
import re

import numpy as np
import pytest

import bonewright
import generate_options
import limbs
import meshes
from bonewright import InputError, Problem, check_options, option_table

BANNER = meshes.banner(8, 6, 8)
TOOLS = ("bake", "budget", "correct", "run")


def error_of(function, *arguments, **options):
    with pytest.raises(bonewright.Error) as raised:
        function(*arguments, **options)
    return raised.value


def test_the_generated_files_are_up_to_date():
    for path, content in generate_options.generated_files().items():
        assert path.read_text(encoding="utf-8") == content, f"{path.name} is stale: run scripts/generate_options.py"


def test_the_table_describes_each_type_of_option():
    bake, correct = option_table("bake"), option_table("correct")
    gap = bake["max_gap_mm"]
    assert (gap.type, gap.unit, gap.least, gap.tool, gap.is_input) == ("number", "mm", 0, "bake", False)
    assert (bake["quality"].choices, bake["quality"].default) == (("fast", "normal", "best"), "normal")
    assert [bake["every"].default, bake["prefix"].default, correct["twist"].default] == [1, "Bone", True]
    assert (correct["clips"].type, bake["threads"].tool, bake["rig"].is_input) == ("names", "run", True)


@pytest.mark.parametrize("tool", TOOLS)
def test_every_row_takes_its_default_and_refuses_what_is_out_of_range(tool):
    table = option_table(tool)
    check_options(tool, **{name: option.default for name, option in table.items()})
    for name, option in table.items():
        if option.type in ("integer", "number", "choice"):
            bad = "other" if option.choices else int(min(option.least, option.default)) - 1
            error = error_of(check_options, tool, **{name: bad})
            assert error.code == ("unknown_choice" if option.choices else "option_out_of_range")
            assert error.arguments[0].name == name
            assert name in str(error)


def test_a_choice_may_be_a_string_enum_and_a_huge_number_is_out_of_range():
    class Quality(str, enum.Enum):
        FAST = "fast"

    check_options("bake", quality=Quality.FAST)
    assert error_of(check_options, "bake", max_memory=10**400).code == "option_out_of_range"


def test_an_estimate_knows_the_engines_limit():
    assert (
        error_of(bonewright.estimate_memory, 100, 300, 10, influences=9, engine="godot").code == "conflicting_options"
    )


def test_a_bake_with_every_default_spelled_out_is_the_usual_bake():
    defaults = {name: option.default for name, option in option_table("bake").items() if not option.is_input}
    spelled_out, usual = (bonewright.bake(Problem(*BANNER), **options) for options in (defaults, {}))
    assert np.array_equal(spelled_out.model.play(0, 0.1), usual.model.play(0, 0.1))


@pytest.mark.parametrize("options", [{"bones": 2.5}, {"loop": "no"}, {"smoothness": "1"}, {"rig": True}, {"fps": 30}])
def test_a_value_of_another_type_or_a_keyword_of_no_job_is_a_type_error(options):
    with pytest.raises(TypeError):
        bonewright.bake(Problem(*BANNER), **options)


def test_a_conflict_is_found_without_data_and_as_the_job_finds_it():
    early = error_of(check_options, "bake", shapes=True, key_tolerance_mm=1)
    face = Problem(BANNER[0][:3], BANNER[1])
    face.set_shapes(["Smile", "Frown"])
    late = error_of(bonewright.bake, face, key_tolerance_mm=1)
    assert early.message == late.message
    assert (late.code, [argument.name for argument in late.arguments]) == (
        "conflicting_options",
        ["shapes", "key_tolerance_mm"],
    )
    assert re.search(r"\(set_shapes\) cannot go with .* \(key_tolerance_mm\)", str(late))


def test_an_error_names_a_keywords_value():
    error = error_of(check_options, "bake", start=True, keep="weights", bones=3)
    assert "(keep='weights')" in str(error)
    assert "(" not in error.message.text


def test_an_error_has_its_numbers_and_survives_pickling():
    error = pickle.loads(pickle.dumps(error_of(bonewright.bake, Problem(*BANNER), max_memory=1000)))
    assert (type(error), error.code) == (bonewright.MemoryLimitError, "over_memory_limit")
    assert error.message.value("bytes") > error.message.value("limit_bytes") == 1000
    assert "(max_memory)" in str(error)


def test_an_error_of_the_packages_own_has_a_code_too():
    error = error_of(Problem, [])
    assert (type(error), error.code, error.arguments) == (InputError, "bad_input", ())


def test_a_note_has_its_code_and_numbers():
    report = bonewright.bake(Problem(*BANNER), max_gap_mm=0.001, bones=2, every=2).report
    (note,) = [note for note in report.note_details if note.code == "max_gap_not_met"]
    assert [note.value(name) for name in ("limit_mm", "cap")] == [0.001, 2]
    assert note.value("worst_mm") == pytest.approx(report.gaps.worst_mm)
    assert str(note) in report.notes
    assert "(out_fps)" in str(note)
    assert [detail.text for detail in report.note_details] == json.loads(report.json)["notes"]


@pytest.mark.parametrize("name", ["Röck --bones (--loop)", "{clip} {} [a loop](loop) 布"])
def test_a_users_own_name_stays_as_it_is(name):
    earlier = bonewright.bake(Problem(*BANNER, name=name), bones=2).model
    again = Problem(*BANNER, name=name)
    again.set_start(earlier, keep="weights")
    report = bonewright.bake(again).report
    (note,) = [note for note in report.note_details if note.code == "clip_replaced"]
    assert note.value("clip") == name
    assert re.fullmatch(rf""".*"{re.escape(name)}".* another name \(Problem's name\)\.""", str(note))

    error = error_of(bonewright.budget, limbs.arm([limbs.flex(elbow=30, wrist=0, finger=0)]), clips=[name])
    assert f'"{name}"' in str(error)
