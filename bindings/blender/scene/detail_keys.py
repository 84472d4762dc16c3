# SPDX-License-Identifier: GPL-3.0-or-later
"""A bake's detail keys.

Their amounts are custom properties of one bone, and drivers copy those to the shape keys. The amounts' keyframes are
therefore in the armature's actions, and play with the bones' keyframes wherever those do.

With Positive Amounts, key n has an opposite, which has the number -n here. The key gets the positive part of the one
amount, and its opposite the negative part.
"""

import re
from collections.abc import Collection

from bpy.types import FCurve, Object, ShapeKey

from . import records
from .drivers import new_driver

OPPOSITE = "_Negative"  # after the name of its key, as the library finds it

_PART_OF_AMOUNT = {1: "max(0, amount)", -1: "max(0, -amount)"}
_MOST_AMOUNT = 10  # the widest slider. A driver's value is clamped to the slider, and a loop may take it past 1
_AMOUNT_PATH = re.compile(rf'\["{records.DETAIL_AMOUNT}(\d+)"\]$')


def amount_curve(number: int) -> str:
    """The path of a key's amount, from the pose bone that holds it. Keys are numbered from 1."""
    return f'["{records.DETAIL_AMOUNT}{number}"]'


def add_amounts(rig: Object, bone: str, count: int) -> None:
    for number in range(1, count + 1):
        rig.pose.bones[bone][f"{records.DETAIL_AMOUNT}{number}"] = 0.0
    rig.update_tag()  # or a driver would not find them in the evaluated armature, and would stay disabled


def amount_count(rig: Object, bone: str) -> int:
    return sum(name.startswith(records.DETAIL_AMOUNT) for name in rig.pose.bones[bone].keys())  # noqa: SIM118


def bone_with_amounts(bake: records.Bake) -> str | None:
    return next((name for name in bake.bones if amount_count(bake.rig, name)), None)


def key_name(stem: str, number: int) -> str:
    return f"{stem}_{abs(number)}" + OPPOSITE * (number < 0)


def drive_by_amount(key: ShapeKey, rig: Object, path: str, part: int) -> None:
    """`path` leads from the armature to the amount. `part` is 1 or -1 for the part with that sign, or 0 for all."""
    key.slider_min, key.slider_max = -_MOST_AMOUNT, _MOST_AMOUNT
    driver = new_driver(key)
    variable = driver.variables.new()
    variable.name, variable.targets[0].id, variable.targets[0].data_path = "amount", rig, path
    driver.expression = _PART_OF_AMOUNT.get(part, "amount")


def detail_keys_of(mesh: Object | None) -> dict[int, ShapeKey]:
    """By their numbers, rising, and then any opposites. They are found by their drivers, so they may be renamed."""
    found = {-number if _part_of(curve) < 0 else number: key for number, key, curve in _driven(mesh)}
    return dict(sorted(found.items(), key=lambda item: (item[0] < 0, abs(item[0]))))


def are_complete(numbers: Collection[int], count: int) -> bool:
    """Whether they are those of that many keys, with either all their opposites or none."""
    keys = set(range(1, count + 1))
    return set(numbers) in (keys, keys | {-number for number in keys})


def copy_detail_drivers(original: Object, copy: Object, rig: Object) -> None:
    """Makes the detail keys of a copy of a mesh read `rig`, which is the original's armature or a copy of that."""
    for _, key, curve in _driven(original):
        own = copy.data.shape_keys.key_blocks[key.name]
        own.driver_remove("value")
        drive_by_amount(own, rig, curve.driver.variables[0].targets[0].data_path, _part_of(curve))


def _part_of(curve: FCurve) -> int:
    return next((part for part, text in _PART_OF_AMOUNT.items() if curve.driver.expression == text), 0)


def _driven(mesh: Object | None) -> list[tuple[int, ShapeKey, FCurve]]:
    keys = mesh.data.shape_keys if mesh else None
    if not (keys and keys.animation_data):
        return []
    by_path = {key.path_from_id("value"): key for key in keys.key_blocks}
    return [
        (int(found[1]), by_path[curve.data_path], curve)
        for curve in keys.animation_data.drivers
        if curve.data_path in by_path and curve.driver.variables
        if (found := _AMOUNT_PATH.search(curve.driver.variables[0].targets[0].data_path))
    ]
