# SPDX-License-Identifier: GPL-3.0-or-later
"""A bake's source: one object or many. Its pieces are their own meshes, and the meshes that they instance."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import Any, TypeVar

import bpy
from bpy.types import Depsgraph, Modifier, Object

Value = TypeVar("Value")

PieceId = tuple[int, ...]  # an instance's persistent id, outermost first
OWN_MESH: PieceId = ()

_UNUSED_ID = 2**31 - 1  # fills a persistent id beyond the instance's depth


@dataclass(frozen=True)
class Source:
    """Its vertices are numbered object after object, and in each the own mesh comes before the instances."""

    objects: tuple[Object, ...]
    collection_name: str = field(default="", compare=False)

    @classmethod
    def of(cls, *objects: Object) -> "Source":
        return cls(objects)

    @property
    def name(self) -> str:
        """That of its collection or its one object, or else what its objects' names begin with."""
        names = [item.name for item in self.objects]
        if self.collection_name or len(names) == 1:
            return self.collection_name or str(names[0])
        shared = takewhile(lambda letters: letters[0] == letters[1], zip(min(names), max(names), strict=False))
        stem = "".join(letter for letter, _ in shared).rstrip("0123456789._- ")
        return stem if len(stem) > 1 else "Pieces"

    @property
    def has_several(self) -> bool:
        return len(self.objects) > 1

    @cached_property
    def instancers(self) -> list[Object]:
        return [item for item in self.objects if may_instance(item)]

    @property
    def may_have_pieces(self) -> bool:
        return self.has_several or bool(self.instancers)


def only_shades(modifier: Modifier) -> bool:
    return bool(modifier.type == "NODES" and modifier.node_group and "Smooth by Angle" in modifier.node_group.name)


def _has_geometry_nodes(item: Object) -> bool:
    return any(m.type == "NODES" and m.show_viewport and not only_shades(m) for m in item.modifiers)


def may_instance(item: Object) -> bool:
    """Blender lists the mesh of a text or a curve as an instance too."""
    return item.type != "MESH" or item.instance_type != "NONE" or _has_geometry_nodes(item)


def can_be_baked(item: Object) -> bool:
    """Whether it may give meshes. Lights, cameras, plain empties and paths do not."""
    if item.type in ("MESH", "FONT", "SURFACE") or _has_geometry_nodes(item):
        return True
    if item.type == "CURVE":
        return bool(item.data.bevel_depth or item.data.bevel_object or item.data.extrude)
    return item.instance_type == "COLLECTION" and item.instance_collection is not None


def in_name_order(objects: Iterable[Object]) -> tuple[Object, ...]:
    return tuple(sorted(set(objects), key=lambda item: item.name_full))


@contextmanager
def instances_shown(source: Source) -> Iterator[None]:
    """Blender lists no instances of a hidden object."""
    hidden = [item for item in source.instancers if item.hide_get()]
    for item in hidden:
        item.hide_set(False)
    try:
        yield
    finally:
        for item in hidden:
            item.hide_set(True)


def read_pieces(
    objects: Sequence[Object],
    instancers: Sequence[Object],
    graph: Depsgraph,
    read: Callable[[Object, Any, bool], Value],
) -> list[dict[PieceId, Value]]:
    """For each object, what `read` returns for each of its pieces, in the order of their ids.

    `read` gets an evaluated mesh object, its world matrix and whether it is an instance. The first two are valid only
    during the call. Only the instances of `instancers` are read, and never particles.
    """
    found: list[dict[PieceId, Value]] = []
    for item in objects:
        shown = item.evaluated_get(graph)
        found.append({OWN_MESH: read(shown, shown.matrix_world, False)} if item.type == "MESH" else {})
    if not instancers:
        return found
    wanted = set(instancers)
    pieces_of = {item: pieces for item, pieces in zip(objects, found, strict=True) if item in wanted}
    for instance in graph.object_instances:
        if not instance.is_instance or (pieces := pieces_of.get(instance.parent.original)) is None:
            continue
        shown = instance.object
        if shown.type == "MESH" and not instance.particle_system and shown.data.vertices:
            key = tuple(number for number in instance.persistent_id[:][::-1] if number != _UNUSED_ID)
            while key in pieces or key == OWN_MESH:
                key += (0,)
            pieces[key] = read(shown, instance.matrix_world, True)
    return [dict(sorted(pieces.items())) if len(pieces) > 1 else pieces for pieces in found]


def count_geometry(source: Source) -> tuple[int, int]:
    """Its vertices and its faces' corners, on the current frame."""

    def sizes(shown: Object, *_: Any) -> tuple[int, int]:
        return len(shown.data.vertices), len(shown.data.loops)

    with instances_shown(source):
        found = read_pieces(source.objects, source.instancers, bpy.context.evaluated_depsgraph_get(), sizes)
    all_sizes = [size for pieces in found for size in pieces.values()]
    return sum(vertices for vertices, _ in all_sizes), sum(corners for _, corners in all_sizes)
