"""Reads the commands and scripts out of a page of the manual, for its tests and its pictures."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def commands_by_heading(page: str, program: str = "bonewright") -> dict[str, list[list[str]]]:
    """The arguments of each indented command of that program. Headings with no command under them are left out."""
    commands: dict[str, list[list[str]]] = {}
    heading = ""
    for line in (ROOT / page).read_text(encoding="utf-8").splitlines():
        if title := re.fullmatch(r"#+ (.+)", line):
            heading = title[1]
        elif command := re.fullmatch(rf" {{4,}}(?:build/bin/)?{program} (.+)", line):
            commands.setdefault(heading, []).append(shlex.split(command[1], comments=True))
    return commands


def python_by_heading(page: str) -> dict[str, list[str]]:
    """The blocks of Python under each heading."""
    _, *sections = re.split(r"^#{2,} (.+)$", (ROOT / page).read_text(encoding="utf-8"), flags=re.MULTILINE)
    blocks = (re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL) for text in sections[1::2])
    return dict(zip(sections[::2], blocks, strict=True))


def writing_gltf(arguments: list[str]) -> list[str]:
    """The same command, with a .glb file as its output in place of an .fbx file."""
    return [re.sub(r"\.fbx$", ".glb", word) for word in arguments]
