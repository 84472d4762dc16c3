"""The layers of the C++ source, and the wording of the library's messages."""

import re

import pytest

import bonewright
import generate_messages
import layers


def tree(root, files):
    for name, included in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("".join(f'#include "{other}"\n' for other in included))
    return root


def test_the_source_keeps_to_its_layers():
    assert len(list(layers.includes(generate_messages.ROOT))) > 500
    assert layers.faults(generate_messages.ROOT) == []


@pytest.mark.parametrize(
    ("files", "complaint"),
    [
        ({"src/model/a.hpp": ["solver/b.hpp"], "src/solver/b.hpp": []}, "src/solver is not below src/model"),
        ({"src/cpu/a.hpp": ["cuda/b.hpp"], "src/cuda/b.hpp": []}, "src/cuda is not below src/cpu"),
        ({"cli/a.cpp": ["model/b.hpp"], "src/model/b.hpp": []}, "cli must go through the C API"),
        ({"src/other/a.hpp": ["core/b.hpp"], "src/core/b.hpp": []}, "in no layer"),
        ({"src/core/a.hpp": ["b.hpp"], "src/core/b.hpp": ["core/a.hpp"]}, "in a circle"),
        (
            {
                "src/tools/x/a.cpp": ["tools/y/b.hpp"],
                "src/tools/y/b.cpp": ["tools/x/a.hpp"],
                "src/tools/x/a.hpp": [],
                "src/tools/y/b.hpp": [],
            },
            "in a circle",
        ),
    ],
)
def test_an_include_that_points_up_or_round_is_found(tmp_path, files, complaint):
    assert complaint in "\n".join(layers.faults(tree(tmp_path, files)))


def test_the_page_of_codes_is_up_to_date():
    assert generate_messages.PAGE.read_text() == generate_messages.page(), "run `make generate`"


def test_no_text_of_the_library_names_a_flag():
    root = generate_messages.ROOT
    sources = [f for top in ("src", "capi") for f in (root / top).rglob("*.?pp") if root / "src/io" not in f.parents]
    texts = [generate_messages.joined(t) for f in sources for t in re.findall(generate_messages.STRINGS, f.read_text())]
    assert any("cannot go with" in text for text in texts)
    assert [text for text in texts if re.search(r"(?<![\w-])--[a-z]", text)] == []


def test_messages_speak_only_of_options_that_exist():
    known = {name for tool in ("bake", "budget", "correct") for name in bonewright.option_table(tool)}
    known |= {
        "units",
        "up",
        "source_fps",
        "target_influences",
        "clip_names",
    }  # how a host read the source, as bonewright.h lists them
    sources = [
        *generate_messages.library_sources(),
        *map(generate_messages.ROOT.joinpath, generate_messages.OPTION_TABLES),
    ]
    texts = [generate_messages.joined(t) for f in sources for t in re.findall(generate_messages.STRINGS, f.read_text())]
    named = {name for text in texts for name in re.findall(r"\[[^\]]*\]\((\w+)", text)}
    assert len(named) > 20
    assert named - known == set()
