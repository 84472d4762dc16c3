# SPDX-License-Identifier: GPL-3.0-or-later
"""The zip, as Blender has installed it."""

import sys
import zipfile
from pathlib import Path

from installing import the_zip

PACKAGE = "bl_ext.user_default.bonewright"


def test_it_has_exactly_the_modules_that_enabling_it_imports():
    folder = Path(sys.modules[PACKAGE].__file__).parent
    imported = {Path(module.__file__) for name, module in sys.modules.items() if name.startswith(PACKAGE)}
    with zipfile.ZipFile(the_zip()) as archive:
        assert {folder / name for name in archive.namelist() if name.endswith(".py")} == imported
