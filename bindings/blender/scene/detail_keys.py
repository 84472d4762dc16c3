# SPDX-License-Identifier: GPL-3.0-or-later
"""A bake's detail keys.

Their amounts are custom properties of one bone, and drivers copy those to the shape keys. The amounts' keyframes are
therefore in the armature's actions, and play with the bones' keyframes wherever those do.
"""

import re

from bpy.types import FCurve, Object, ShapeKey

from . import records
from .drivers import new_driver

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


def drive_by_amount(key: ShapeKey, rig: Object, path: str) -> None:
    """`path` leads from the armature to the amount."""
    key.slider_min, key.slider_max = -_MOST_AMOUNT, _MOST_AMOUNT
    driver = new_driver(key)
    driver.type = "SUM"
    target = driver.variables.new().targets[0]
    target.id, target.data_path = rig, path


def detail_keys_of(mesh: Object | None) -> dict[int, ShapeKey]:
    """By their numbers, rising. They are found by their drivers, so they may have been renamed."""
    return {number: key for number, key, _ in sorted(_driven(mesh), key=lambda found: found[0])}


def copy_detail_drivers(original: Object, copy: Object, rig: Object) -> None:
    """Makes the detail keys of a copy of a mesh read `rig`, which is the original's armature or a copy of that."""
    for _, key, curve in _driven(original):
        own = copy.data.shape_keys.key_blocks[key.name]
        own.driver_remove("value")
        drive_by_amount(own, rig, curve.driver.variables[0].targets[0].data_path)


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
