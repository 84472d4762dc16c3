"""The two Blenders that the program is tested with."""

import json
import subprocess
from pathlib import Path

import pytest

from support import ROOT

OLDEST, NEWEST = (ROOT / "build" / name / "bin/python" for name in ("venv-blender", "venv-blender5"))


def in_blender(python, *arguments):
    command = [python, Path(__file__).with_name("blender_files.py"), *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def looked_at(blender, file):
    return json.loads(in_blender(blender, "look", file).splitlines()[-1])


@pytest.fixture(scope="module", params=[OLDEST, pytest.param(NEWEST, marks=pytest.mark.full)], ids=["4.2", "5"])
def blender(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BONEWRIGHT_BLENDER", str(request.param))
        yield request.param
