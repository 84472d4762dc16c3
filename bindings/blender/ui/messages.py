# SPDX-License-Identifier: GPL-3.0-or-later
"""Words the library's errors and notes with the labels of the extension's settings."""

from collections.abc import Mapping
from typing import Any

import bonewright

from .lengths import gap_text
from .settings import settings

# The library's options that a setting of another name stands for.
SETTING_OF_OPTION = {
    "loop_seconds": "loop_frames",
    "locked_vertices": "locked_group",
    "pins": "pin_group",
    "importance": "importance_group",
    "rest_mesh": "keep_rest",
    "max_memory": "memory_limit",
    "target_kind": "target",
    "skip_vertices": "skip_group",
}


def worded(message: bonewright.Message, tool: str, setting_of: Mapping[str, str] = SETTING_OF_OPTION) -> str:
    """The message as the panel of `tool` shows it. `tool` names its settings in `scene.bonewright`, or is empty."""
    # These quote the limit that the library was given, which is a little below Max Gap. So they get their own text.
    if message.code == "max_gap_not_met":
        skips_frames = any(argument.name == "every" for argument in message.arguments)
        return (
            f"Max Gap was not met, with Most Bones at {float(message.value('cap')):.0f}. This is the closest result: "
            f"{gap_text(float(message.value('worst_mm')))}, with {float(message.value('bones')):.0f} of them."
        ) + " Bones cannot close a gap between two keyframes: try setting Every Nth Frame to 1." * skips_frames
    if message.code == "max_gap_met_outside_loop":
        return "Max Gap is met, except on the frames where the loop blends the end into the start."
    if message.code == "skin_over_engine_limit":  # the library's result has the limited weights, but the scene does not
        return (
            f"The keys are fitted to the skin as the engine plays it, with {float(message.value('influences')):.0f} "
            f"bones per vertex. {float(message.value('vertices')):.0f} vertices have more. Your vertex groups were not "
            "changed, so Blender still plays their extra weights, and the gaps here include that. For a better skin, "
            "use Engine Budget first, and build the correctives on its copy."
        )

    def label_of(option: bonewright.Argument) -> str | None:
        setting = _find_setting(tool, setting_of.get(option.name, option.name))
        choice = getattr(setting, "enum_items", {}).get(str(option.value).upper())
        value = choice.name if choice else "Auto" if option.value == "auto" else ""
        return setting and _label(setting) + (f": {value}" if value else "")

    text = message.with_names(label_of)
    return text[:1].upper() + text[1:] if message.arguments and message.arguments[0].type == "option" else text


def label(tool: str, name: str) -> str:
    return _label(_find_setting(tool, name))


def _find_setting(tool: str, name: str) -> Any:
    groups = [getattr(settings(), tool), settings()] if tool else [settings()]
    return next((group.bl_rna.properties[name] for group in groups if name in group.bl_rna.properties), None)


def _label(setting: Any) -> str:
    """Without its unit."""
    return str(setting.name).partition(" (")[0]
