"""Compares the C API with the stored description of the last release's, or with --write stores the present one.

What is described is a library of empty functions, made from the header. It has the same ABI as the real one, whose
exports are tested against the header, and no trace of the compiler's C++ library.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[1]
HEADERS = [ROOT / "include/bonewright" / name for name in ("bonewright.h", "files.h")]
STORED = ROOT / "capi/bonewright.abi"


def present_header() -> str:
    """Both libraries' headers as one."""
    joined = "".join(path.read_text() for path in HEADERS)
    return re.sub(r"^BW_FILES_API ", "BW_API ", joined.replace('#include "bonewright.h"', ""), flags=re.MULTILINE)


def without_comments(header: str) -> str:
    return re.sub(r"/\*.*?\*/", "", header, flags=re.DOTALL)


def without_growth(header: str) -> str:
    """Cuts each struct that may grow to the number of fields that it had: abidiff would call the rest a change."""
    stored = ElementTree.parse(STORED).iter("class-decl")
    fields = {struct.get("name"): len(struct.findall("data-member")) for struct in stored}

    def cut(struct: re.Match[str]) -> str:
        kept = struct[2].split(";")[:-1][: fields.get(struct[1])]
        return f"struct {struct[1]} {{{';'.join(kept)};}}"

    return re.sub(r"struct (\w+) \{(\s*size_t struct_size;[^}]*)\}", cut, header)


def compile_stand_in(header: str, folder: Path) -> Path:
    """The constants have no type of their own, so a function is added that takes them."""
    constants = [
        name for names in re.findall(r"enum \{(.*?)\}", header, re.DOTALL) for name in re.findall(r"BW_\w+", names)
    ]
    source = re.sub(r"^(BW_API [^;]*);", r"\1 {}", header, flags=re.MULTILINE)
    source += f"enum constants {{{', '.join(f'{name}_ = {name}' for name in constants)}}};"
    source += "void constants(enum constants constant) {}\n"
    (folder / "bonewright.c").write_text(source)
    subprocess.run(["gcc", "-g", "-w", "-shared", "-fPIC", "bonewright.c", "-o", "stand-in.so"], cwd=folder, check=True)
    return folder / "stand-in.so"


def breaks(header: str) -> str:
    """What would break a program that was built on the last release, in abidiff's words. Empty if nothing would."""
    with tempfile.TemporaryDirectory() as folder:
        library = compile_stand_in(without_growth(without_comments(header)), Path(folder))
        command = [
            "abidiff",
            "--no-added-syms",
            "--no-architecture",
            "--no-default-suppression",
            str(STORED),
            str(library),
        ]
        done = subprocess.run(command, capture_output=True, text=True)
    return "" if done.returncode == 0 else f"{done.stdout}{done.stderr}abidiff's status is {done.returncode}"


def write(header: str) -> None:
    brief = ["--no-architecture", "--no-comp-dir-path", "--no-corpus-path", "--no-elf-needed", "--no-show-locs"]
    with tempfile.TemporaryDirectory() as folder:
        library = compile_stand_in(without_comments(header), Path(folder))
        subprocess.run(["abidw", *brief, "--type-id-style", "hash", "--out-file", STORED, library], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true")
    if parser.parse_args().write:
        write(present_header())
    elif found := breaks(present_header()):
        sys.exit(found)


if __name__ == "__main__":
    main()
