"""Where `make release` leaves its files, and the tools that it made them with."""

import bonewright
from support import ROOT

RELEASE = ROOT / "build/release"
TOOLCHAINS = ROOT / "build/toolchains"

TAGS = {
    "linux-x64": "manylinux_2_28_x86_64",
    "linux-arm64": "manylinux_2_28_aarch64",
    "windows-x64": "win_amd64",
    "macos-arm64": "macosx_11_0_arm64",
}


def wheel_of(platform):
    return RELEASE / f"bonewright-{bonewright.version()}-py3-none-{TAGS[platform]}.whl"


def extension_of(platform):
    return RELEASE / f"bonewright-{bonewright.version()}-{platform.replace('-', '_')}.zip"
