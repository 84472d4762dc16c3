"""Packs a finished build into a wheel, the Blender extension's zip and the C runtime's, or packs the Godot add-on."""

import argparse
import configparser
import os
import platform
import sys
import zipfile
from modulefinder import ModuleFinder
from pathlib import Path

from scikit_build_core.build import build_wheel

ROOT = Path(__file__).resolve().parents[1]

# For Blender's name of each platform, the tag of a wheel that runs wherever Blender does.
TAGS = {
    "linux-x64": "manylinux_2_28_x86_64",
    "linux-arm64": "manylinux_2_28_aarch64",
    "windows-x64": "win_amd64",
    "windows-arm64": "win_arm64",
    "macos-x64": "macosx_11_0_x86_64",
    "macos-arm64": "macosx_11_0_arm64",
}

Files = dict[str, bytes]


def this_platform() -> tuple[str, str]:
    """Its name and tag. A Linux build with the system's own compiler promises nothing about other systems."""
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
    name = f"{system}-{'x64' if platform.machine().lower() in ('x86_64', 'amd64') else 'arm64'}"
    return name, TAGS[name].replace("manylinux_2_28", "linux")


def write_wheel(build: Path, tag: str, folder: Path) -> Path:
    settings: dict[str, str | list[str]] = {
        "cmake.source-dir": "cmake/built",
        "cmake.define.BUILT": build.as_posix(),
        "cmake.args": "--no-warn-unused-cli",
        "wheel.tags": f"py3-none-{tag}",
    }
    return folder / build_wheel(str(folder), settings)


def files_in(folder: Path, prefix: str = "") -> Files:
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {prefix + path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_zip(path: Path, files: Files) -> None:
    """The same files always give the same bytes."""
    with zipfile.ZipFile(path, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)


def add_on_files() -> Files:
    """Without the modules that the add-on never imports: only the program runs those."""
    folder = ROOT / "bindings/blender"
    finder = ModuleFinder([str(folder.parent)])
    finder.import_hook(folder.name)
    sources = (getattr(module, "__file__", None) for module in finder.modules.values())
    imported = {Path(source) for source in sources if source}
    files = files_in(folder)
    return {name: files[name] for name in files if not name.endswith(".py") or folder / name in imported}


def write_extension(wheel: Path, blender_platform: str, folder: Path) -> Path:
    version = wheel.name.split("-")[1]
    files = add_on_files() | files_in(ROOT / "unity", "unity/")
    files[f"wheels/{wheel.name}"] = wheel.read_bytes()
    manifest = files["blender_manifest.toml"].decode().partition("\n")[2]
    for blank, value in {"@VERSION@": version, "@PLATFORM@": blender_platform, "@WHEEL@": wheel.name}.items():
        manifest = manifest.replace(blank, value)
    files["blender_manifest.toml"] = manifest.encode()
    extension = folder / f"bonewright-{version}-{blender_platform.replace('-', '_')}.zip"
    write_zip(extension, files)
    return extension


def write_runtime(build: Path, version: str, folder: Path) -> Path:
    path = folder / f"bonewright-runtime-{version}.zip"
    write_zip(path, files_in(build / "runtime", "bonewright-runtime/"))
    return path


def write_godot_addon(folder: Path) -> Path:
    """It unzips into a project's own folder."""
    addon, settings = "addons/bonewright/", configparser.ConfigParser()
    files = files_in(ROOT / "godot" / addon, addon) | {addon + "LICENSE": (ROOT / "LICENSE").read_bytes()}
    settings.read_string(files[addon + "plugin.cfg"].decode())
    version = settings["plugin"]["version"].strip('"')
    path = folder / f"bonewright-{version}-godot.zip"
    folder.mkdir(parents=True, exist_ok=True)
    write_zip(path, files)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "preset", nargs="?", choices=TAGS, help="pack build/PRESET into build/release, and not build into build/dist"
    )
    parser.add_argument("--godot", type=Path, metavar="FOLDER", help="pack only the Godot add-on, into that folder")
    arguments = parser.parse_args()
    if arguments.godot:
        print(write_godot_addon(arguments.godot))
        return
    preset = arguments.preset
    name, tag = (preset, TAGS[preset]) if preset else this_platform()
    build, folder = ROOT / "build" / (preset or ""), ROOT / "build" / ("release" if preset else "dist")
    if not (build / "cmake_install.cmake").exists():
        sys.exit(f"{build} has no build: make it first")

    os.chdir(ROOT)  # where scikit-build-core looks for pyproject.toml
    folder.mkdir(exist_ok=True)
    wheel = write_wheel(build, tag, folder)
    extension = write_extension(wheel, name, folder)
    print(wheel, extension, write_runtime(build, wheel.name.split("-")[1], folder), sep="\n")


if __name__ == "__main__":
    main()
