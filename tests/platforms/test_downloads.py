"""The files of a release, for every platform."""

import sys
import zipfile

import pytest

import bonewright
from release_files import RELEASE, TAGS, extension_of, wheel_of
from shipped import output_of
from support import ROOT


def test_one_folder_has_each_platforms_wheel_and_extension_and_the_zips_for_games():
    version = bonewright.version()
    built = {file_of(name) for name in TAGS for file_of in (wheel_of, extension_of)}
    for_games = {RELEASE / f"bonewright-{version}-godot.zip", RELEASE / f"bonewright-runtime-{version}.zip"}
    assert set(RELEASE.iterdir()) == built | for_games


@pytest.mark.parametrize("platform", TAGS)
@pytest.mark.parametrize("blender", ["venv-blender", "venv-blender5"])
def test_blender_finds_the_extension_valid(blender, platform):
    (checker,) = ROOT.glob(f"build/{blender}/lib/*/*/bpy/*/scripts/addons_core/bl_pkg/cli/blender_ext.py")
    assert "Success" in output_of(sys.executable, checker, "validate", extension_of(platform))


@pytest.mark.parametrize("platform", TAGS)
def test_the_extension_names_its_platform_and_has_the_released_wheel(platform):
    wheel = wheel_of(platform)
    with zipfile.ZipFile(extension_of(platform)) as extension:
        assert f'platforms = ["{platform}"]' in extension.read("blender_manifest.toml").decode()
        assert extension.read(f"wheels/{wheel.name}") == wheel.read_bytes()
