# SPDX-License-Identifier: GPL-3.0-or-later
"""All that differs between Blender 4.2 and its successors."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import bpy
from bpy.types import ID, Action

_SLOTTED = bpy.app.version >= (4, 4)


@dataclass(frozen=True)
class Channelbag:
    """The F-curves that an action has for one data-block: since Blender 4.4 those of one slot, and before that all."""

    action: Action
    slot: Any = None

    @property
    def curves(self) -> list[Any]:
        return [curve for bag, owner in _owners(self.action) if bag == self for curve in owner.fcurves]

    def is_named_after(self, item: ID) -> bool:
        """Whether its slot has the data-block's name, by which Blender too chooses among an action's slots."""
        return bool(self.slot and self.slot.name_display == item.name)

    def owner(self) -> Any:
        """The Blender struct that has the `fcurves` and `groups`. It is created if it is missing."""
        if not _SLOTTED:
            return self.action
        layers = self.action.layers
        strips = (layers[0] if layers else layers.new("Layer")).strips
        return (strips[0] if strips else strips.new(type="KEYFRAME")).channelbag(self.slot, ensure=True)


def _owners(action: Action) -> list[tuple[Channelbag, Any]]:
    if not _SLOTTED:
        return [(Channelbag(action), action)]
    all_found = [found for layer in action.layers for strip in layer.strips for found in strip.channelbags]
    return [(Channelbag(action, found.slot), found) for found in all_found]


def channelbags_in(action: Action) -> list[Channelbag]:
    return [bag for bag, _ in _owners(action)]


def new_curve(owner: Any, path: str, index: int, group: str) -> Any:
    """An F-curve in the group of that name, if any. `owner` is a channelbag's."""
    if not _SLOTTED:
        return owner.fcurves.new(path, index=index, action_group=group)
    if bpy.app.version >= (5, 0):
        return owner.fcurves.new(path, index=index, group_name=group)
    curve = owner.fcurves.new(path, index=index)
    if group:
        curve.group = owner.groups.get(group) or owner.groups.new(group)
    return curve


def data_paths(bags: Iterable[Channelbag]) -> set[str]:
    return {curve.data_path for bag in bags for curve in bag.curves}


def new_channelbag(name: str, animated: ID) -> Channelbag:
    action = bpy.data.actions.new(name)
    return Channelbag(action, action.slots.new(animated.id_type, animated.name) if _SLOTTED else None)


def channelbag_of(user: Any) -> Channelbag | None:
    """The F-curves that an AnimData or an NLA strip plays."""
    if user is None or user.action is None or (_SLOTTED and user.action_slot is None):
        return None
    return Channelbag(user.action, user.action_slot if _SLOTTED else None)


def assign(user: Any, bag: Channelbag | None) -> None:
    user.action = bag.action if bag else None
    if bag and _SLOTTED:
        user.action_slot = bag.slot


def set_quietly(group: Any, name: str, value: ID | None) -> None:
    """Sets a pointer in a group of the scene's settings without its update, which discards the rigid bodies' cache."""
    group.property_unset(name)
    if value is not None:
        stored = group.bl_system_properties_get(do_create=True) if bpy.app.version >= (5, 0) else group
        stored[name] = value


def refresh_context() -> None:
    """Avoids a crash in 4.2, where reading `layer_collection` leaves the scene's address in `bpy.context`.

    Rigify reads it. The address outlives the file, and the glTF add-on then writes through it. Reading it again renews
    it.
    """
    _ = bpy.context.layer_collection


def known_options(operator: Any, **options: Any) -> dict[str, Any]:
    """Filters `options` down to those that this version's importer or exporter has."""
    known = operator.get_rna_type().properties
    return {name: value for name, value in options.items() if name in known}
