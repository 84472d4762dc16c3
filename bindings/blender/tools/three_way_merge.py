# SPDX-License-Identifier: GPL-3.0-or-later
"""The rules of a three-way merge: of a mesh as it was copied, as the user edited it, and as it is copied now."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

Item = TypeVar("Item")


@dataclass
class Merge:
    """What became of the user's edits. Each list has the parts of the mesh, in the words of a note."""

    recorded: bool  # otherwise what was copied is only a guess
    kept: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)  # they were kept, though the source changed them too
    lost: list[str] = field(default_factory=list)

    def takes_edit(self, part: str, copied: Any, edited: Any, fresh: Any) -> bool:
        """An edit wins a conflict, since the source's version is still in the source. None stands for a lack."""
        if edited in (copied, fresh) or (edited is None and not self.recorded):
            return False
        self.keep(part, conflict=fresh != copied)
        return True

    def choose(self, part: str, copied: Item, edited: Item, fresh: Item) -> Item:
        return edited if self.takes_edit(part, copied, edited, fresh) else fresh

    def keep(self, part: str, *, conflict: bool = False) -> None:
        self.kept.append(part)
        self.conflicts += [part] * conflict

    def order(self, part: str, edited: Mapping[Hashable, Any], fresh: Mapping[Hashable, Any]) -> list[Hashable]:
        """The identities of both, in the user's order if that is not the one that was copied."""
        unmoved = sorted(edited, key=lambda key: key if isinstance(key, int) else float("inf"))
        if list(edited) == unmoved:
            return [*{**fresh, **edited}]
        self.keep(part)
        return [*{**edited, **fresh}]


def identified(copied: Sequence[Any], items: Sequence[Item], *traits: Callable[[Any], Any]) -> dict[Hashable, Item]:
    """The items in their order, each by the index of the copied one that it was.

    That is the one with the same trait, or else in the same place. An added item goes by its first trait, so that two
    sides which added the same agree.
    """
    pairs = [(now, then) for now in range(len(items)) for then in range(len(copied))]
    pairs.sort(key=lambda pair: abs(pair[0] - pair[1]))
    alike = [(now, then) for trait in traits for now, then in pairs if trait(items[now]) == trait(copied[then])]
    origins: dict[int, Hashable] = {}
    for now, then in [*alike, *(pair for pair in pairs if pair[0] == pair[1])]:
        if now not in origins and then not in origins.values():
            origins[now] = then
    found: dict[Hashable, Item] = {}
    for now, item in enumerate(items):
        added = ((traits[0](item), repeat) for repeat in range(len(items)))
        found[origins[now] if now in origins else next(key for key in added if key not in found)] = item
    return found
