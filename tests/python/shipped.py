"""What the tests of installed and released files share."""

import re
import shutil
import subprocess
import zipfile

from support import ROOT

C_RUNTIME = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread))\.so\.\d+|(kernel32|api-ms-win-crt-.*)\.dll", re.IGNORECASE)
OUR_OWN = {"libbonewright.so.1", "bonewright.dll", "bonewright_files.dll"}
BINARY_STARTS = (b"\x7fELF", b"MZ", b"\xcf\xfa\xed\xfe")  # on Linux, Windows and macOS
EXAMPLE_PRINTS = re.compile(r"6 bones, worst gap [0-4]\.\d+ mm")


def output_of(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, encoding="utf-8", errors="replace", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def binaries_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return [path for path in files if path.read_bytes().startswith(BINARY_STARTS)]


def unpacked(archive, folder):
    """With the wheel inside it, if it is an extension."""
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(folder)
    for wheel in folder.glob("wheels/*.whl"):
        unpacked(wheel, folder / "wheel")
    return folder


def libraries_of(binary):
    if binary.read_bytes().startswith(b"MZ"):
        return set(re.findall(r"DLL Name: (\S+)", output_of("objdump", "-p", binary)))
    return set(re.findall(r"NEEDED.*\[(.+)\]", output_of("readelf", "-d", binary)))


def assert_only_the_c_runtime_is_linked(binaries):
    assert binaries
    for binary in binaries:
        libraries = libraries_of(binary)
        assert libraries
        assert {name for name in libraries - OUR_OWN if not C_RUNTIME.fullmatch(name)} == set(), binary


def outside_project(folder):
    shutil.copytree(ROOT / "tests/outside", folder)
    for example in ("bake.c", "bake_file.c"):
        shutil.copy(ROOT / "examples" / example, folder)
    return folder
