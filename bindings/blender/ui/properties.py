# SPDX-License-Identifier: GPL-3.0-or-later
"""Declares Blender properties, by hand or from a row of the library's table of options."""

import functools
import math
from collections.abc import Mapping
from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

import bonewright

_NO_PRACTICAL_LIMIT = 1e6  # a property does not clamp to so large a limit: the library refuses what is above it


def _property(kind: Any, name: str, description: str, **more: Any) -> Any:
    """It cannot be animated, and an operator does not remember it from one call to the next."""
    return kind(name=name, description=description, options={"SKIP_SAVE"}, **more)


int_property, float_property, bool_property, string_property, enum_property = (
    functools.partial(_property, kind)
    for kind in (IntProperty, FloatProperty, BoolProperty, StringProperty, EnumProperty)
)


def table_property(
    option: bonewright.Option,
    label: str = "",
    description: str = "",
    choices: Mapping[str, tuple[str, str]] | None = None,
    **overrides: Any,
) -> Any:
    """A property with the option's type, range, default and choices. Its label and tooltip default to the table's too.

    `choices` has a label and a tooltip for any of the option's words. `overrides` go to `bpy.props`.
    """
    label = label or _title(option.name.removesuffix("_mm")) + " (mm)" * (option.unit == "mm")
    description = description or option.help[0].upper() + option.help[1:]
    if option.type == "choice":
        items = [(word.upper(), *(choices or {}).get(word, (_title(word), ""))) for word in option.choices]
        return enum_property(label, description, items=items, default=option.default.upper(), **overrides)
    if option.type == "switch":
        return bool_property(label, description, default=option.default, **overrides)
    if option.type in ("text", "names"):
        return string_property(label, description, default=option.default or "", **overrides)

    numbers = {"default": option.default, "min": min(option.least, option.default)}
    if option.most < _NO_PRACTICAL_LIMIT:
        numbers["max"] = max(option.most, option.default)
    if option.type == "integer":
        return int_property(label, description, **{field: int(n) for field, n in numbers.items()} | overrides)
    if option.unit == "degrees":
        numbers = {field: math.radians(number) for field, number in numbers.items()} | {"subtype": "ANGLE"}
    return float_property(label, description, **numbers | overrides)


def library_value(option: bonewright.Option, value: Any) -> Any:
    """Converts the value of a `table_property` to what the library takes."""
    if option.type == "choice":
        return value.lower()
    if option.type == "names":
        return [name.strip() for name in value.split(",") if name.strip()]
    return round(math.degrees(value), 3) if option.unit == "degrees" else value


def _title(name: str) -> str:
    return name.replace("_", " ").title()
