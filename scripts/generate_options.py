"""Writes the Python package's keyword types and docs/options.md from the built library's table of options.

Run it after a change to capi/option_table.cpp. A test fails while either file is out of date.
"""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "bindings/python"))

from bonewright.options import Option, Tool, option_table  # noqa: E402

CLASSES: dict[Tool, str] = {
    "run": "RunOptions",
    "bake": "Options",
    "budget": "BudgetOptions",
    "correct": "CorrectOptions",
}
HEADINGS: dict[Tool, str] = {
    "bake": "`bake`: Motion to Bones",
    "budget": "`budget`: Engine Budget",
    "correct": "`correct`: Correctives",
    "run": "Every job",
}
TYPES = {
    "integer": "int",
    "number": "float",
    "switch": "bool",
    "text": "str | os.PathLike[str]",
    "names": "Sequence[str]",
}
NO_PRACTICAL_LIMIT = 1e9

KEYWORDS_HEAD = '''"""The jobs' keyword arguments, for type checkers and editors. docs/options.md describes them.

scripts/generate_options.py writes this file from the library's table of options. Do not edit it.
"""

import os
from collections.abc import Sequence
from typing import Literal, TypedDict
'''

PAGE_HEAD = """<!-- scripts/generate_options.py writes this page from capi/option_table.cpp. Do not edit it. -->
# Options

Look up an option's range and default here. The names are Python's keywords, as in `bake(problem, bones=24)`, and the
names that C passes to `bw_options_set_number` and its relatives. `bonewright COMMAND --help` lists the program's flags
for the same options, and [the Blender extension](blender.md) shows them as settings.
"""


def own_options(tool: Tool) -> list[Option]:
    return [option for option in option_table(tool).values() if option.tool == tool and not option.is_input]


def python_type(option: Option) -> str:
    if option.name == "engine":  # so that a key of `engines()` can be passed
        return "str"
    if option.can_be_auto:
        return 'int | Literal["auto"]'
    words = ", ".join(f'"{word}"' for word in option.choices)
    return f"Literal[{words}]" if option.type == "choice" else TYPES[option.type]


def keywords_module() -> str:
    text = KEYWORDS_HEAD
    for tool, name in CLASSES.items():
        text += f"\n\nclass {name}({'TypedDict' if tool == 'run' else 'RunOptions'}, total=False):\n"
        text += "".join(f"    {option.name}: {python_type(option)}\n" for option in own_options(tool))
    return text


def allowed_values(option: Option) -> str:
    if option.type in ("integer", "number"):
        least, most = (f"{end:,.6f}".rstrip("0").rstrip(".") for end in (option.least, option.most))
        unit = f" {option.unit}".rstrip()
        numbers = f"{least}{unit} or more" if option.most >= NO_PRACTICAL_LIMIT else f"{least} to {most}{unit}"
        return f"{numbers}, or `auto`" if option.can_be_auto else numbers
    others = {"switch": "on or off", "text": "text", "names": "a list of names"}
    return others.get(option.type) or ", ".join(f"`{word}`" for word in option.choices)


def reference_page() -> str:
    text = PAGE_HEAD
    for tool, heading in HEADINGS.items():
        text += f"\n## {heading}\n\n| Group | Option | Meaning | Values | Default |\n|---|---|---|---|---|\n"
        options = own_options(tool)
        for section in dict.fromkeys(option.section for option in options):
            for index, option in enumerate(option for option in options if option.section == section):
                cells = "" if index else section, f"`{option.name}`", option.help, allowed_values(option)
                text += f"| {' | '.join(cells)} | {option.default_help} |\n"
    return text


def generated_files() -> dict[Path, str]:
    return {
        ROOT / "bindings/python/bonewright/_keywords.py": keywords_module(),
        ROOT / "docs/options.md": reference_page(),
    }


if __name__ == "__main__":
    for path, content in generated_files().items():
        path.write_text(content, encoding="utf-8", newline="\n")
