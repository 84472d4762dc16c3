# SPDX-License-Identifier: GPL-3.0-or-later
"""A closed section that only lists settings."""

from collections.abc import Container, Sequence

from bpy.types import UILayout

from . import widgets
from .operator_settings import has_default
from .settings import settings


def draw_section(layout: UILayout, tool: str, label: str, names: Sequence[str], hidden: Container[str] = ()) -> None:
    """`tool` names the settings in `scene.bonewright`. A number that has a switch `auto_<name>` is drawn with that."""
    values = getattr(settings(), tool)
    shown = [name for name in names if name not in hidden]
    in_use = not all(has_default(values, name) for name in shown)
    if shown and (body := widgets.section(layout, label, in_use=in_use, tool=tool)):
        for name in shown:
            draw = widgets.draw_number_or_auto if f"auto_{name}" in values.bl_rna.properties else widgets.draw_props
            draw(body, values, name)
