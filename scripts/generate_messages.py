"""Writes docs/messages.md from the errors and notes in the library's source.

`make generate` runs it. A test fails while the page is out of date.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/messages.md"

STRINGS = r'(?:"(?:[^"\\\n]|\\.)*"\s*)+'
# A code is a lower-case literal with an underscore, followed by another literal: its pattern.
CODE_AND_PATTERN = re.compile(rf'(?:\b(?:message|refuse)\(|,)\s*"([a-z]+(?:_[a-z]+)+)",\s*({STRINGS})[,)]')
SOURCES = ("capi", "src")
OPTION_TABLES = ("capi/option_table.cpp", "capi/option_conflicts.cpp")
NOT_MESSAGES = ("src/io", "src/cuda", *OPTION_TABLES, "src/evaluate/report_json.cpp")

HEAD = """<!-- scripts/generate_messages.py writes this page from the library's source. Do not edit it. -->
# Errors and notes

Look up the code of an error or a note here, to act on it in a script or to word it in a tool of your own.
[The C API and Python](api.md#errors-and-notes) shows how to get one. A text may change between versions, but its code
and the names of its arguments stay. Where a code has several texts, only the shortest is shown, and a message has only
the arguments that its own text uses. In a text, `…` stands for words that depend on the cause.

Four codes have no arguments and no fixed text: `cancelled`, `out_of_memory`, `device_unavailable` (the text says why no
GPU can be used) and `failed` (a fault in the library).

| Code | Arguments | Text |
|---|---|---|
"""


def library_sources() -> Iterator[Path]:
    for top in SOURCES:
        for file in sorted((ROOT / top).rglob("*.?pp")):
            if not any(file.is_relative_to(ROOT / other) for other in NOT_MESSAGES):
                yield file


def joined(literals: str) -> str:
    return "".join(re.findall(r'"((?:[^"\\\n]|\\.)*)"', literals)).replace('\\"', '"')


def patterns_by_code() -> dict[str, list[str]]:
    found = defaultdict(list)
    for file in library_sources():
        for code, literals in CODE_AND_PATTERN.findall(file.read_text(encoding="utf-8")):
            if " " in (pattern := joined(literals)) and code != "out_of_memory":
                found[code].append(pattern)
    return dict(sorted(found.items()))


def as_read(pattern: str) -> str:
    words = re.sub(r"\[([^\]]*)\]\([^)]*\)", r"\1", pattern)
    return re.sub(r"\{(\w+)\}", r"`\1`", re.sub(r"(\{\})+", "…", words))


def page() -> str:
    text = HEAD
    for code, patterns in patterns_by_code().items():
        names = dict.fromkeys(name for pattern in patterns for name in re.findall(r"\{(\w+)\}", pattern))
        text += f"| `{code}` | {', '.join(f'`{name}`' for name in names)} | {min(map(as_read, patterns), key=len)} |\n"
    return text


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
