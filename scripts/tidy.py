"""tidy.py FILE...: runs clang-tidy on these sources, with the flags that the build in build/ has for them.

Most of its time goes on the headers that all files share, so files with the same flags are first checked joined into
one. Only a group that is not clean is then checked file by file, and that is what is reported.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "build/tidy"
GROUP_SIZE = 24  # larger groups save little more, and cost more where there is a finding

# A directive makes readability-duplicate-include forget the includes before it.
BETWEEN_FILES = "\n#undef BW_NEXT_FILE\n"

Flags = tuple[str, ...]


def flags_of_sources() -> dict[Path, Flags]:
    """The kernels are compiled for several instruction sets; checking them for the first is enough."""
    found: dict[Path, Flags] = {}
    for entry in json.loads((ROOT / "build/compile_commands.json").read_text()):
        words, file = shlex.split(entry["command"]), Path(entry["file"])
        flags = tuple(word for word in words[: words.index("-o")] if not re.match(r"-O\d|-Wshadow=|--param=", word))
        members = re.findall(r'#include "(.+)"', file.read_text()) if file.parent.name == "Unity" else [file]
        for member in members:
            found.setdefault(Path(member).resolve(), flags)
    return found


def groups_of(files: list[Path], flags: dict[Path, Flags]) -> list[list[Path]]:
    alike = defaultdict(list)
    for file in files:
        alike[flags.get(file, file)].append(file)
    groups = [same[at : at + GROUP_SIZE] for same in alike.values() for at in range(0, len(same), GROUP_SIZE)]
    return sorted(groups, key=len, reverse=True)


def join(group: list[Path], joined: Path) -> Flags:
    """By copying, since some checks look only at the main file. Returns the flags that it needs beside theirs."""
    joined.write_text(BETWEEN_FILES.join(file.read_text() for file in group))
    return tuple(f"-iquote{folder}" for folder in sorted({file.parent for file in group}))


def findings(file: Path) -> str:
    done = subprocess.run(["clang-tidy", "-p", FOLDER, "--quiet", file], capture_output=True, text=True)
    return "" if done.returncode == 0 else f"{done.stdout}{done.stderr}{file} failed\n"


def main() -> int:
    FOLDER.mkdir(exist_ok=True)
    flags = flags_of_sources()
    members: dict[Path, list[Path]] = {}
    for index, group in enumerate(groups_of([Path(name).resolve() for name in sys.argv[1:]], flags)):
        if len(group) == 1:
            members[group[0]] = []
        else:
            joined = FOLDER / f"group_{index}{group[0].suffix}"
            members[joined] = group
            flags[joined] = flags[group[0]] + join(group, joined)
    commands = [{"directory": str(FOLDER), "file": str(f), "arguments": [*flags[f], str(f)]} for f in flags]
    (FOLDER / "compile_commands.json").write_text(json.dumps(commands))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        unclean = {file: found for file, found in zip(members, pool.map(findings, members), strict=True) if found}
        report = "".join(found for file, found in unclean.items() if not members[file])
        report += "".join(pool.map(findings, [member for file in unclean for member in members[file]]))
    print(report, end="")
    return 1 if report else 0


if __name__ == "__main__":
    sys.exit(main())
