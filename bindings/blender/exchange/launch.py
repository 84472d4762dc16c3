# SPDX-License-Identifier: GPL-3.0-or-later
"""launch.py FOLDER FILE: what the `bonewright` program runs, in Blender or in a Python that may have `bpy`.

It reads FOLDER/request.json, and leaves FOLDER/answer.json with one of the keys `notes` (it worked), `refused` (the
file is at fault), `unfit` (another Blender may do) or `failed`. With none of them, Blender crashed.
"""

import gc
import importlib
import json
import os
import sys
import traceback
from pathlib import Path

OLDEST_BLENDER = (4, 2, 0)


def answer(folder: Path, file: Path) -> object:
    try:
        import bpy
    except ImportError as error:
        return {"unfit": "has no bpy" if error.name == "bpy" else f"cannot load bpy: {error}"}
    if bpy.app.version < OLDEST_BLENDER:
        return {"unfit": f"is Blender {bpy.app.version_string}"}
    package = Path(__file__).parents[1]
    sys.path.insert(0, str(package.parent))
    try:
        requests = importlib.import_module(f"{package.name}.exchange.requests")
    except ImportError as error:
        return {"unfit": f"lacks a module: {error}"}
    return requests.answer(json.loads((folder / "request.json").read_bytes()), file, folder)


def main() -> None:
    folder, file = map(Path, sys.argv[-2:])
    reply = folder / "answer.json"
    reply.write_text("{}")
    gc.disable()  # it would spend a third of the time on the nodes of an FBX file, and the process is short
    try:
        found = answer(folder, file)
    except Exception:
        found = {"failed": traceback.format_exc()}
    reply.write_bytes(json.dumps(found, ensure_ascii=False).encode(errors="replace"))
    os._exit(0)  # the module of 4.2 can crash on its way out


if __name__ == "__main__":
    main()
