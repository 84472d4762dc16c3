"""Installing as users do, outside the checkout: with pip, and with `cmake --install`."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import bonewright
import shipped
from manual import python_by_heading
from shipped import EXAMPLE_PRINTS, output_of
from support import EXAMPLE, EXAMPLE_RMS_MM, ROOT

VERSION = bonewright.version()
CLEAN = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "BONEWRIGHT_LIBRARY")}

BAKE_IN_PYTHON = """
import sys, numpy, bonewright
assert bonewright.__file__.startswith(sys.prefix)
assert bonewright._library.path_of("bonewright").is_relative_to(sys.prefix)
cache = numpy.load(sys.argv[1])
print(bonewright.bake(bonewright.Problem(cache["positions"], cache["triangles"], fps=24)).report.gaps.rms_mm)
"""


@pytest.fixture(scope="module")
def wheel():
    found = list((ROOT / "build/dist").glob(f"bonewright-{VERSION}-py3-none-*.whl"))
    assert len(found) == 1, "run `make extension`"
    return found[0]


def pip_install(python, folder, *arguments):
    """Into a new environment, which it returns."""
    environment = folder / "an environment"
    output_of(python, "-m", "venv", environment, *(["--without-pip"] if python == sys.executable else []))
    pip = [environment / "bin/python", "-m", "pip"]
    if python == sys.executable:  # seconds are saved by borrowing this one's pip and numpy
        (packages,) = environment.glob("lib/*/site-packages")
        (packages / "borrowed.pth").write_text(str(Path(np.__file__).parents[1]))
    output_of(*pip, "install", "--disable-pip-version-check", *arguments, cwd=folder, env=CLEAN)
    return environment


def assert_it_bakes(environment, folder):
    command = [environment / "bin/bonewright", "bake", shutil.copy(EXAMPLE, folder), "-o", "out.glb"]
    output_of(*command, "--report", "out.json", cwd=folder, env=CLEAN)
    assert json.loads((folder / "out.json").read_text())["rms_mm"] < EXAMPLE_RMS_MM
    assert subprocess.run(command, cwd=folder, env=CLEAN, capture_output=True).returncode == 2  # it exists now
    printed = output_of(environment / "bin/python", "-c", BAKE_IN_PYTHON, EXAMPLE, cwd=folder, env=CLEAN)
    assert float(printed) < EXAMPLE_RMS_MM
    (recipe,) = python_by_heading("docs/recipes.md")["A folder of assets"]
    (folder / "caches").mkdir()
    shutil.copy(EXAMPLE, folder / "caches")
    assert "worst gap" in output_of(environment / "bin/python", "-c", recipe, cwd=folder, env=CLEAN)
    assert (folder / "baked/skirt_walk.glb").read_bytes().startswith(b"glTF")
    shipped.assert_only_the_c_runtime_is_linked(shipped.binaries_in(next(environment.glob("lib/*/*/bonewright"))))


def test_pip_installs_the_wheel(wheel, tmp_path):
    environment = pip_install(sys.executable, tmp_path, wheel)
    assert_it_bakes(environment, tmp_path)
    if (ROOT / "build/lib/libbonewright_cuda.so").exists():
        assert "module" not in output_of(environment / "bin/bonewright", "devices")


@pytest.mark.full
@pytest.mark.parametrize("version", ["3.10", "3.13"])
def test_the_same_wheel_serves_other_pythons(version, wheel, tmp_path):
    python = ROOT / output_of(ROOT / "scripts/setup.sh", f"python{version}").strip()
    assert_it_bakes(pip_install(python, tmp_path, wheel), tmp_path)


@pytest.mark.full
@pytest.mark.parametrize("version", ["3.10", "3.11", "3.13"])
def test_the_extra_brings_blender_where_there_is_one_and_the_error_says_so_elsewhere(version, wheel, tmp_path):
    python = (
        sys.executable if version == "3.11" else ROOT / output_of(ROOT / "scripts/setup.sh", f"python{version}").strip()
    )
    environment = pip_install(python, tmp_path, f"{wheel}[blender]")
    script = "import bonewright as b, sys; b.bake(b.load_problem(sys.argv[1])).save('a.fbx'); b.load_model('a.fbx')"
    commands = [["python", "-c", script, EXAMPLE], ["bonewright", "bake", EXAMPLE, "-o", "b.fbx"]]
    for program, *arguments in commands:
        done = subprocess.run(
            [environment / "bin" / program, *arguments], cwd=tmp_path, env={}, capture_output=True, text=True
        )
        assert (done.returncode == 0) == (version != "3.10"), done.stderr
        assert ('`pip install "bonewright[blender]"`' in done.stderr) == (version == "3.10")
    shutil.rmtree(environment)  # it has a gigabyte


def built_as_this_checkout():
    """Settings with which ccache has all of pip's objects already."""
    cache = dict(re.findall(r"^(\w+):\w+=(.*)$", (ROOT / "build/CMakeCache.txt").read_text(), re.MULTILINE))
    names = ("CMAKE_CXX_COMPILER", "BONEWRIGHT_STRICT", "BONEWRIGHT_UNITY_BUILD")
    same = [f"cmake.define.{name}={cache[name] or 'OFF'}" for name in names]
    return [
        f"--config-settings={setting}" for setting in [*same, "cmake.define.BONEWRIGHT_CUDA=OFF", "build-dir=build"]
    ]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git checkout")
@pytest.mark.parametrize("settings", [built_as_this_checkout, pytest.param(list, marks=pytest.mark.full, id="plain")])
def test_pip_builds_the_last_commit_from_a_git_url(settings, tmp_path):
    commit = output_of("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    assert_it_bakes(pip_install(sys.executable, tmp_path, *settings(), f"git+{ROOT.as_uri()}@{commit}"), tmp_path)


def test_the_wheel_has_the_licences_of_the_decoders(wheel, tmp_path):
    licences = shipped.unpacked(wheel, tmp_path) / "bonewright/licences"
    assert "Apache" in (licences / "draco.txt").read_text()
    assert "MIT" in (licences / "meshoptimizer.txt").read_text()


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after it was installed, so nothing may hold its first path."""
    folder = tmp_path_factory.mktemp("install")
    output_of("cmake", "--install", ROOT / "build", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "prefix")


def test_the_installed_program_finds_its_library(prefix, tmp_path):
    assert "16 bones" in output_of(prefix / "bin/bonewright", "bake", EXAMPLE, "-o", tmp_path / "out.glb", env=CLEAN)
    assert str(ROOT) not in output_of("ldd", prefix / "bin/bonewright")
    shipped.assert_only_the_c_runtime_is_linked(shipped.binaries_in(prefix))


def test_an_outside_cmake_project_uses_each_library(prefix, tmp_path):
    project, build = shipped.outside_project(tmp_path / "project"), tmp_path / "build"
    output_of("cmake", "-G", "Ninja", "-S", project, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", build)
    for name, is_shared in (("with_shared", True), ("with_static", False)):
        assert EXAMPLE_PRINTS.match(output_of(build / name))
        assert ("libbonewright.so.1" in shipped.libraries_of(build / name)) == is_shared
    output_of(build / "with_files", EXAMPLE, tmp_path / "from_c.glb")
    output_of(prefix / "bin/bonewright", "bake", EXAMPLE, "-o", tmp_path / "from_program.glb")
    assert (tmp_path / "from_c.glb").read_bytes() == (tmp_path / "from_program.glb").read_bytes()


@pytest.mark.parametrize("package", ["bonewright", "bonewright-static"])
def test_pkg_config_gives_what_a_c_compiler_needs(package, prefix, tmp_path):
    (files,) = prefix.glob("**/pkgconfig")
    pkg_config = ["pkg-config", f"--with-path={files}", package]
    assert output_of(*pkg_config, "--modversion").strip() == VERSION
    flags = shlex.split(output_of(*pkg_config, "--cflags", "--libs"))
    output_of("cc", ROOT / "examples/bake.c", *flags, "-lm", "-o", tmp_path / "bake")
    is_shared = package == "bonewright"
    assert EXAMPLE_PRINTS.match(
        output_of(tmp_path / "bake", env={"LD_LIBRARY_PATH": str(files.parent)} if is_shared else {})
    )


def test_the_static_library_shares_no_code_with_a_hosts_eigen(prefix):
    (archive,) = prefix.glob("**/libbonewright.a")
    symbols = output_of("nm", "--defined-only", "--extern-only", "--demangle", archive)
    assert "bw_bake" in symbols
    assert "Eigen::" not in symbols


STRICT = ("-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Wundef", "-Werror")


def test_the_runtime_is_one_source_and_one_header_that_run_the_example(prefix, tmp_path):
    folder = shutil.copytree(prefix / "share/bonewright/runtime", tmp_path / "runtime")
    files = {"bonewright_runtime.c", "bonewright_runtime.h", "LICENSE", "play.c", "arm.drivers.json"}
    assert {path.name for path in folder.iterdir()} == files
    output_of("cc", "-std=c99", *STRICT, "play.c", "bonewright_runtime.c", "-lm", "-o", "play", cwd=folder)
    lines = output_of(folder / "play", "arm.drivers.json", cwd=folder).splitlines()
    bends, tassels, first, second = np.array([re.findall(r" (-?[\d.]+)", line) for line in lines], float).T
    assert list(bends) == [0, 15, 30, 45, 60]
    assert (list(first), list(second)) == ([0, 0.5, 1, 0.5, 0], [0, 0, 0, 0.5, 1])
    assert bends + tassels == pytest.approx(0, abs=8)  # it hangs nearly straight down


@pytest.mark.parametrize("standard", ["c++11", "c++20"])
def test_the_runtime_compiles_as_cpp(standard, prefix):
    source = prefix / "share/bonewright/runtime/bonewright_runtime.c"
    assert output_of("c++", "-x", "c++", f"-std={standard}", *STRICT, "-fsyntax-only", source) == ""


def test_the_library_keeps_the_runtime_to_itself(prefix):
    (library,) = prefix.glob("**/libbonewright.so.1")
    exported = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    assert {name[:3] for name in exported} == {"bw_"}
