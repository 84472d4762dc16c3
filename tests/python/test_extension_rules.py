"""The extension's zip, against those of Blender's rules for its extensions site that a test can hold."""

import ast
import re
import zipfile

import pytest

import bonewright
from support import ROOT

# They change how modules load, run code that a reviewer cannot read, start threads or programs, or use the network.
FORBIDDEN = re.compile(
    r"(sys\.(path|modules|meta_path|path_hooks)|site|pip|ensurepip|exec|eval|compile|__import__|marshal|pickle"
    r"|threading|concurrent|multiprocessing|subprocess|os\.(system|popen)|socket|http|urllib|requests)(\..*)?"
)


@pytest.fixture(scope="module")
def files():
    found = list((ROOT / "build/dist").glob(f"bonewright-{bonewright.version()}-*64.zip"))
    assert len(found) == 1, "run `make extension`"
    with zipfile.ZipFile(found[0]) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def outside_names(source):
    """What it imports from outside its package, the attributes that it takes of a name, and the names that it calls."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names, level=0):
                yield from (f"{module}.{alias.name}" for alias in names)
            case ast.Attribute(ast.Name("sys" | "os" as module), attribute):
                yield f"{module}.{attribute}"
            case ast.Call(ast.Name(function)):
                yield function


def forbidden_in(source):
    return set(filter(FORBIDDEN.fullmatch, outside_names(source)))


def test_its_wheel_is_the_released_one_byte_for_byte(files):
    (wheel,) = (ROOT / "build/dist").glob(f"bonewright-{bonewright.version()}-*.whl")
    assert {name: files[name] for name in files if name.endswith(".whl")} == {
        f"wheels/{wheel.name}": wheel.read_bytes()
    }


def test_beside_its_modules_it_has_only_the_manifest_the_licence_the_wheel_and_the_unity_package(files):
    others = {name.partition("/")[0] for name in files if not name.endswith(".py")}
    assert others == {"blender_manifest.toml", "LICENSE", "wheels", "unity"}
    assert files["LICENSE"].split()[:6] == b"GNU GENERAL PUBLIC LICENSE Version 3,".split()


def test_no_module_does_what_the_site_forbids(files):
    assert forbidden_in((ROOT / "bindings/blender/exchange/launch.py").read_bytes()) == {"sys.path"}
    modules = {name: files[name] for name in files if name.endswith(".py")}
    assert "__init__.py" in modules
    assert {name: found for name in modules if (found := forbidden_in(modules[name]))} == {}


def test_the_manifest_credits_each_library_in_the_wheel(files):
    credited = re.findall(r'^  "\d{4}.* \((.+)\)",$', files["blender_manifest.toml"].decode(), re.MULTILINE)
    licensed = {path.stem for path in (ROOT / "build/licences").iterdir()} - {"bonewright", "blender-scripts"}
    assert {name.split()[0].lower() for name in credited} == licensed | {"cub"}  # which comes with the toolkit
