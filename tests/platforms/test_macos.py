"""Every binary in the wheel for macOS, as far as it can be checked without running it."""

import re
import stat
import zipfile
from pathlib import Path

import pytest

import mach_o
import shipped
from bonewright import _abi, _files_abi, _library
from release_files import TAGS, TOOLCHAINS, wheel_of
from support import ROOT

WHEEL = wheel_of("macos-arm64")
SYSTEM = "/usr/lib/libSystem.B.dylib"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return shipped.unpacked(WHEEL, tmp_path_factory.mktemp("macos")) / "bonewright"


@pytest.fixture(scope="module")
def binaries(package):
    found = shipped.binaries_in(package)
    assert {"bonewright", "libbonewright.1.dylib"} <= {binary.name for binary in found}
    return found


@pytest.fixture(scope="module")
def libraries(binaries):
    return [binary for binary in binaries if binary.name != "bonewright"]


def test_all_are_for_arm64_and_the_system_in_the_wheels_tag(binaries):
    for binary in binaries:
        assert re.search(r"MH_MAGIC_64 +ARM64 +ALL .* NOUNDEFS .*TWOLEVEL", mach_o.dump(binary, "--private-header"))
        (version,) = mach_o.load_commands(binary, "LC_BUILD_VERSION")
        assert version["platform"] == "macos"
        assert TAGS["macos-arm64"] == f"macosx_{version['minos'].replace('.', '_')}_arm64"


def test_the_libraries_export_only_the_c_api_and_the_program_nothing(package, libraries):
    assert {library.name: mach_o.exports(library) for library in libraries} == {
        "libbonewright.1.dylib": {f"_{name}" for name in _abi.SIGNATURES},
        "libbonewright_files.1.dylib": {f"_{name}" for name in _files_abi.SIGNATURES},
    }
    assert mach_o.exports(package / "bonewright") == set()


def test_each_links_only_the_system_and_libraries_that_it_finds_beside_itself(binaries, libraries):
    ours = {f"@rpath/{library.name}" for library in libraries}
    for library in libraries:
        assert [own["name"] for own in mach_o.load_commands(library, "LC_ID_DYLIB")] == [f"@rpath/{library.name}"]
    for binary in binaries:
        linked = {command["name"] for command in mach_o.load_commands(binary, "LC_(?!ID_).*DYLIB")}
        searched = [command["path"] for command in mach_o.load_commands(binary, "LC_RPATH")]
        assert linked - ours == {SYSTEM}
        assert all(path.startswith("@loader_path") for path in searched)
        assert len(set(searched)) == len(searched)  # the loader refuses a repeated one
        assert linked == {SYSTEM} or searched[0] == "@loader_path"


def test_each_import_is_in_macos_11_or_in_one_of_the_libraries(binaries, libraries):
    """A function that is newer than the least system version is imported weakly."""
    for binary in binaries:
        imports = mach_o.imports(binary)
        assert imports["_malloc"] == "external (from libSystem)"
        unresolved = {name for name, how in imports.items() if how != "external (from libSystem)"}
        assert unresolved <= set().union(*map(mach_o.exports, libraries))


def test_no_cpp_symbol_is_shared_with_the_host(binaries):
    """Each has a libc++ of its own. The loader would merge a weak symbol with one of the same name in Blender."""
    for binary in binaries:
        assert not re.search("WEAK_DEFINES|BINDS_TO_WEAK", mach_o.dump(binary, "--private-header"))
        assert [name for name in mach_o.imports(binary) if name.startswith("__Z")] == []


def test_each_can_unwind_an_exception(binaries):
    for binary in binaries:
        assert "__Unwind_RaiseException" in mach_o.imports(binary)
        assert {"__unwind_info", "__gcc_except_tab"} <= set(mach_o.dump(binary, "--section-headers").split())
        assert re.search(r"Personality functions: \(count = 1\)", mach_o.dump(binary, "--unwind-info"))


def test_each_has_an_ad_hoc_signature_of_its_bytes_as_packed(binaries):
    for binary in binaries:
        data = binary.read_bytes()
        (command,) = mach_o.load_commands(binary, "LC_CODE_SIGNATURE")
        start, size = int(command["dataoff"]), int(command["datasize"])
        signature = mach_o.parse_signature(data[start:])
        assert (signature.signed_bytes, start + size) == (start, len(data))
        assert (signature.flags, signature.hash_type) == (mach_o.ADHOC | mach_o.LINKER_SIGNED, mach_o.SHA256)
        assert signature.holds_for(data)
        assert not signature.holds_for(data[: start - 1] + bytes([data[start - 1] ^ 1]))


def test_none_holds_a_path_of_the_computer_that_built_it(binaries):
    for binary in binaries:
        for folder in (ROOT, TOOLCHAINS.resolve(), Path.home() / ".cache", "/usr/include", "/tmp/tmp"):
            assert str(folder).encode() not in binary.read_bytes(), binary.name


def test_pip_makes_the_program_executable():
    with zipfile.ZipFile(WHEEL) as wheel:
        assert stat.filemode(wheel.getinfo("bonewright/bonewright").external_attr >> 16) == "-rwxr-xr-x"


def test_the_package_finds_its_libraries(package, monkeypatch):
    monkeypatch.delenv("BONEWRIGHT_LIBRARY", raising=False)
    monkeypatch.setattr(_library, "__file__", str(package / "_library.py"))
    monkeypatch.setattr("sys.platform", "darwin")
    for name in ("bonewright", "bonewright_files"):
        assert _library.path_of(name) == package / f"lib{name}.1.dylib"
