# SPDX-License-Identifier: GPL-3.0-or-later
"""The jobs that the `bonewright` program asks of Blender. src/io/blender/formats.cpp is the other side."""

from pathlib import Path
from typing import Any

import bpy

from ..scene.state import frames_per_second
from ..scene.steps import Refusal
from .conversion import character_to_gltf, gltf_to_fbx
from .opening import UnsupportedBlender, check_images, open_file
from .sampling import save_mesh, save_motion, save_shapes

_READERS = {"mesh": save_mesh, "motion": save_motion, "shapes": save_shapes, "character": character_to_gltf}


def answer(request: dict[str, Any], file: Path, folder: Path) -> dict[str, Any]:
    if request["job"] == "nothing":
        return {"notes": []}
    try:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        if request["job"] == "fbx":
            return gltf_to_fbx(request, file, folder / "result.fbx")
        opened = open_file(file, folder, request["job"])
        opened.notes += check_images(file, outside_files=request["outside_files"])
        if opened.unit_hint and not request["tell_unit"]:
            opened.notes.append(opened.unit_hint)
        found = _READERS[request["job"]](opened, request, folder)
        found |= {"fps": frames_per_second(), "unit": opened.unit, "notes": opened.notes}
        opened.aliases.restore_within(found)
        return found
    except Refusal as refusal:
        return {"refused": str(refusal)}
    except OSError as error:  # as a rule, the temporary folder is full
        return {"failed": str(error)}
    except UnsupportedBlender as lack:
        return {"unfit": str(lack)}
