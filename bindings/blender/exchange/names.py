# SPDX-License-Identifier: GPL-3.0-or-later
"""Carries names through Blender, which cuts long ones off, and numbers those that are taken."""

import itertools
import zlib
from typing import Any

MOST_NAME_BYTES = 63
_BASIS = "Basis"  # the shape key that Blender adds


class Aliases:
    """Gives a short name in place of each that Blender would change, and puts the full ones back afterwards."""

    def __init__(self) -> None:
        self.full_names: dict[str, str] = {}

    def short(self, name: str, room: int = 0) -> str:
        """`room` is for the bytes that an importer adds to the name."""
        encoded, most = name.encode(errors="replace"), MOST_NAME_BYTES - room
        if len(encoded) <= most and name != _BASIS:
            return name
        mark = f"~{zlib.crc32(encoded):08x}"
        alias = encoded[: most - len(mark)].decode(errors="ignore") + mark
        self.full_names[alias] = name
        return alias

    def restored(self, text: str) -> str:
        """The text with the full name in place of each alias in it."""
        for alias, name in self.full_names.items() if "~" in text else ():
            text = text.replace(alias, name)
        return text

    def restore_within(self, tree: Any) -> None:
        """Restores each text in nested lists and dictionaries."""
        for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
            if isinstance(value, str):
                tree[key] = self.restored(value)
            elif isinstance(value, dict | list):
                self.restore_within(value)


def made_unique(names: list[str]) -> list[str]:
    """Numbers the later ones of equal names, as Blender does."""
    taken, seen, unique = set(names), set(), []
    for name in names:
        if name in seen:
            name = next(numbered for n in itertools.count(1) if (numbered := f"{name}.{n:03}") not in taken)
        taken.add(name)
        seen.add(name)
        unique.append(name)
    return unique
