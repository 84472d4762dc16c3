# SPDX-License-Identifier: GPL-3.0-or-later
"""The characters, and choosing their clips."""

from typing import Any

import bpy

from judging import settings
from rows import data
from scenes import imported, select
from sources import new_file

# The manuals' mannequin has a walk, an idle and two attacks. They fit on the first two here, and check on the rest.
MANNEQUIN_FITTED = ("Walk_Loop", "Sword_Attack")
MANNEQUIN_UNSEEN = ("Idle_Loop", "Punch_Cross")

METRES_PER_UNIT = {"Fox.glb": 0.01}


def open_character(name: str) -> tuple[Any, Any]:
    """Its armature and its largest mesh, which is selected."""
    data(f"characters/{name}")
    new_file()
    rig, meshes = imported(name)
    bpy.context.scene.unit_settings.scale_length = METRES_PER_UNIT.get(name, 1)
    select(mesh := max(meshes, key=lambda item: len(item.data.vertices)))
    return rig, mesh


def use_clips(*names: str) -> None:
    """With no names, all."""
    settings().all_actions = not names
    for action in settings().actions:
        action.use = action.name in names
    assert not names or len(settings().enabled_actions) == len(names), names
