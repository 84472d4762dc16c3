"""What `make release` has packed for Linux and Windows, each run under Wine, under qemu, or on glibc 2.28."""

import json
import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

import characters
import meshes
import shipped
from bonewright import _abi, _files_abi
from cache_files import obj_text
from release_files import TOOLCHAINS, wheel_of
from shipped import EXAMPLE_PRINTS, output_of
from support import EXAMPLE, EXAMPLE_RMS_MM, ROOT, SHARED, instruction_sets, measure_file, needs_shared
from test_accuracy import assert_thresholds, each_case
from test_devices import assert_no_spills_at_four_bones_per_vertex

X64_ROOT, ARM64_ROOT = (TOOLCHAINS / f"gcc/{name}-conda-linux-gnu/sysroot" for name in ("x86_64", "aarch64"))
WINE = ["env", f"WINEPREFIX={TOOLCHAINS / 'wine'}", "WINEDEBUG=-all", "LC_ALL=C.UTF-8", "wine"]

# What comes before a program's path to run it.
RUNNERS = {
    "linux-x64": [X64_ROOT / "lib64/ld-2.28.so", "--library-path", X64_ROOT / "lib64"],
    "linux-arm64": ["qemu-aarch64", "-L", ARM64_ROOT],
    "windows-x64": WINE,
}


@dataclass
class Platform:
    name: str
    package: Path  # as unpacked from the wheel

    @property
    def is_windows(self):
        return self.name.startswith("windows")

    def run(self, *arguments, **options):
        program = self.package / ("bonewright.exe" if self.is_windows else "bonewright")
        program.chmod(0o755)
        return output_of(*RUNNERS[self.name], program, *arguments, **options)


@pytest.fixture(scope="module", params=RUNNERS)
def platform(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param) / "Équipe 骨"
    return Platform(request.param, shipped.unpacked(wheel_of(request.param), folder) / "bonewright")


def test_only_the_c_runtime_is_linked_and_none_newer_than_blenders(platform):
    binaries = shipped.binaries_in(platform.package)
    shipped.assert_only_the_c_runtime_is_linked(binaries)
    for binary in [] if platform.is_windows else binaries:
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", output_of("readelf", "-V", binary)))) <= 28
        assert str(ROOT) not in output_of("readelf", "-d", binary)


@pytest.mark.parametrize(("name", "header"), [("bonewright", _abi), ("bonewright_files", _files_abi)])
def test_each_library_exports_its_header_and_nothing_else(platform, name, header):
    if platform.is_windows:
        table = output_of("objdump", "-p", platform.package / f"{name}.dll").split("Name Pointer] Table")[1]
        exports = re.findall(r"\] (\S+)", table.split("\n\n")[0])
    else:
        exports = output_of("nm", "--defined-only", "--dynamic", platform.package / f"lib{name}.so.1").split()[2::3]
    assert set(exports) == set(header.SIGNATURES)


def test_paths_with_accents_work_and_the_result_plays_here_as_it_did_there(platform, tmp_path):
    folder = tmp_path / "Mémé 布"
    folder.mkdir()
    source, result, report = folder / "jupe à 布.npz", folder / "résultat 布.glb", folder / "écart.json"
    shutil.copy(EXAMPLE, source)
    platform.run("bake", source, "-o", result, "--report", report)
    assert "résultat 布.glb" in platform.run("bake", source, "-o", result, "--force")
    figures = json.loads(report.read_bytes())
    assert figures["worst_clip"] == "jupe à 布"
    assert figures["rms_mm"] < EXAMPLE_RMS_MM
    assert measure_file(source, result)["rms_mm"] == pytest.approx(figures["rms_mm"], abs=1e-3)


def test_a_folder_of_frames_with_accents_gives_a_page(platform, tmp_path):
    positions, triangles = meshes.banner(6, 4, 5)
    (tmp_path / "étoffe 布").mkdir()
    for frame, points in enumerate(positions):
        (tmp_path / f"étoffe 布/pli é_{frame}.obj").write_text(obj_text(points, triangles))
    printed = platform.run("bake", "étoffe 布", "-o", "é.glb", "--report", "é.html", cwd=tmp_path)
    assert "24 vertices, 5 frames" in printed
    assert (tmp_path / "é.html").read_bytes().rstrip().endswith(b"</html>")


def test_the_tools_for_characters_work(platform, tmp_path):
    characters.to_gltf(characters.column()).save(tmp_path / "héros.glb")
    for tool, *options in (["budget", "--influences", 2], ["correct"]):
        platform.run(tool, "héros.glb", "-o", f"{tool} é.glb", "--report", f"{tool}.json", *options, cwd=tmp_path)
        report = json.loads((tmp_path / f"{tool}.json").read_bytes())
        assert report["rms_mm"] < report["baseline"]["rms_mm"]
    platform.run("drive", "correct é.glb", "héros.glb", "-o", "joué.glb", cwd=tmp_path)
    assert (tmp_path / "joué.glb").stat().st_size > (tmp_path / "héros.glb").stat().st_size


@needs_shared
@each_case
def test_each_instruction_set_meets_the_accuracy_thresholds(platform, case, tmp_path):
    for simd in ["neon"] if "arm64" in platform.name else instruction_sets():
        options = ["--bones", case["bones"], "--simd", simd, "--report", "out.json", "--force"]
        platform.run("bake", SHARED / case["file"], "-o", "out.glb", *options, cwd=tmp_path)
        report = json.loads((tmp_path / "out.json").read_bytes())
        assert report["simd"] == simd
        assert_thresholds(report, case)


def test_an_outside_project_uses_both_libraries_on_windows(tmp_path):
    output_of("cmake", "--install", ROOT / "build/windows-x64", "--prefix", tmp_path)
    toolchain = ["--toolchain", ROOT / "cmake/toolchains/windows-x64.cmake"]
    project = shipped.outside_project(tmp_path / "project")
    output_of(
        "cmake", "-G", "Ninja", *toolchain, "-S", project, "-B", tmp_path / "bin", f"-DCMAKE_PREFIX_PATH={tmp_path}"
    )
    output_of("cmake", "--build", tmp_path / "bin")
    for name, is_shared in (("with_shared.exe", True), ("with_static.exe", False)):
        assert EXAMPLE_PRINTS.match(output_of(*WINE, tmp_path / "bin" / name))
        assert ("bonewright.dll" in shipped.libraries_of(tmp_path / "bin" / name)) == is_shared


def test_the_package_passes_its_tests_in_python_for_windows(tmp_path):
    """numpy 2 calls a function that Debian 12's Wine lacks."""
    packages = tmp_path / "packages"
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--platform=win_amd64",
        "--python-version=3.11",
        "--only-binary=:all:",
    ]
    output_of(*pip, "--target", packages, wheel_of("windows-x64"), "numpy<2", "pytest", "colorama")
    for file in ("test_package.py", "deformers.py", "limbs.py", "meshes.py"):
        shutil.copy(ROOT / "tests/python" / file, tmp_path)
    shutil.copy(EXAMPLE, tmp_path / "jupe é.npz")

    python = [*WINE, TOOLCHAINS / "windows-python/python.exe"]
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": "packages"}, "input": ""}
    assert " passed" in output_of(*python, "-m", "pytest", "test_package.py", **options)
    command = "import sys, bonewright_command; sys.exit(bonewright_command.main())"
    assert "16 bones" in output_of(*python, "-c", command, "bake", "jupe é.npz", "-o", "é.glb", **options)
    script = "import bonewright as b; b.bake(b.load_problem('jupe é.npz')).save('布.glb'); b.load_model('布.glb')"
    output_of(*python, "-c", script, **options)
    assert (tmp_path / "布.glb").read_bytes() == (tmp_path / "é.glb").read_bytes()


def test_no_kernel_spills_registers_on_any_card():
    kernels = ROOT / "build/linux-x64/src/cuda/kernels.txt"
    if not kernels.exists():
        pytest.skip("the CUDA toolkit is absent")
    assert_no_spills_at_four_bones_per_vertex(kernels)
