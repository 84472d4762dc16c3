# SPDX-License-Identifier: GPL-3.0-or-later
"""The operators for sculpts. Each docstring is its button's tooltip."""

from ..scene.sculpt_records import Sculpt
from ..tools import sculpts
from .job import InstantOperator
from .properties import string_property
from .settings import required_rig, settings


class BONEWRIGHT_OT_add_sculpt(InstantOperator):
    """Store the pose, and put posed copies of the selected meshes, or of all, beside the character to sculpt on"""

    bl_idname, bl_label = "bonewright.add_sculpt", "Add Sculpt"

    def act(self) -> None:
        sculpt = sculpts.add_sculpt(required_rig())
        settings().correctives.target = "SCULPTS"
        self.report({"INFO"}, f'Shape "{sculpt.name}" in Sculpt Mode or Edit Mode, then press Build Correctives')


class OfOneSculpt(InstantOperator):
    sculpt: string_property("Sculpt", "The sculpt's name. If empty, that of the active object, or the only one")

    def find(self) -> Sculpt:
        return sculpts.find_sculpt(required_rig(), self.sculpt)


class BONEWRIGHT_OT_go_to_sculpt(OfOneSculpt):
    """Give the armature the sculpt's pose. No keyframes are set"""

    bl_idname, bl_label = "bonewright.go_to_sculpt", "Go to Pose"

    def act(self) -> None:
        sculpts.go_to_pose(self.find())


class BONEWRIGHT_OT_remove_sculpt(OfOneSculpt):
    """Delete the sculpt and its copies. Shape keys that were built from it stay until you build again"""

    bl_idname, bl_label = "bonewright.remove_sculpt", "Remove Sculpt"

    def act(self) -> None:
        sculpts.remove_sculpt(self.find())


CLASSES = tuple(value for name, value in globals().items() if name.startswith("BONEWRIGHT_OT_"))
