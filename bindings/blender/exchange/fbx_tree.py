# SPDX-License-Identifier: GPL-3.0-or-later
"""An FBX file as a tree of nodes, binary or ASCII, to edit what Blender's importers and its exporter get wrong."""

import array
import importlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..scene.matrices import Array

_ASCII_START = b"FBXHeaderExtension:"
_ASCII_TOKEN = re.compile(
    rb"""\s*(?: ;[^\n]* | (?P<kind>[\w|-]+): | (?P<text>"[^"]*") | (?P<array>\*\d+\s*\{[^}]*\})
    | (?P<mark>[{},]) | (?P<word>[^\s,{}";]+) )""",
    re.VERBOSE,
)
_INTEGER = re.compile(rb"-?\d+")
_ARRAY_KINDS: dict[str, type] = {
    "b": np.bool_,
    "c": np.byte,
    "i": np.int32,
    "l": np.int64,
    "f": np.single,
    "d": np.double,
}
_TYPE_NAMES = {  # by the format's letters, as the methods of Blender's writer have them
    **{"B": "bool", "C": "char", "Z": "int8", "Y": "int16", "I": "int32", "L": "int64", "F": "float32"},
    **{"D": "float64", "R": "bytes", "S": "string", "b": "bool_array", "c": "byte_array", "i": "int32_array"},
    **{"l": "int64_array", "f": "float32_array", "d": "float64_array"},
}
_CLASS_MARK = b"\x00\x01"  # between an object's name and its class, in a binary file


class _Verbatim(bytes):
    """A value of an ASCII file that is written back as it was read."""


@dataclass(eq=False)
class Node:
    kind: str
    values: list[Any] = field(default_factory=list)
    types: str = ""  # a letter for each value; an ASCII file has none
    children: list["Node"] = field(default_factory=list)

    def child(self, kind: str) -> "Node":
        """The first of that kind, or else an empty node that is no part of the tree."""
        return next((child for child in self.children if child.kind == kind), None) or Node(kind)

    def value(self, kind: str, default: Any = None) -> Any:
        return next(iter(self.child(kind).values), default)

    def numbers(self, kind: str, dtype: type = np.double) -> Array:
        """A child's array, which is empty if there is no such child."""
        found = self.value(kind, ())
        if isinstance(found, _Verbatim):
            found = found.partition(b"a:")[2].rstrip(b"}").replace(b",", b" ").split()
        return np.array(found).astype(dtype)

    def put(self, kind: str, types: str, *values: Any) -> None:
        """Replaces the children of that kind with one."""
        old = self.child(kind)
        place = self.children.index(old) if old in self.children else len(self.children)
        self.children = [child for child in self.children if child.kind != kind]
        self.children.insert(place, Node(kind, list(values), types))

    def setting(self, name: bytes) -> list[Any]:
        """The values of one of its properties, or none."""
        return next((p.values[4:] for p in self.child("Properties70").children if p.values[:1] == [name]), [])

    def put_setting(self, new: "Node") -> None:
        settings = self.child("Properties70")
        settings.children = [*(p for p in settings.children if p.values[:1] != new.values[:1]), new]

    def descendants(self) -> Iterator["Node"]:
        for child in self.children:
            yield child
            yield from child.descendants()


def setting(name: bytes, kind: bytes, types: str, *values: Any) -> Node:
    """A child for a Properties70 node."""
    return Node("P", [name, kind, b"", b"", *values], "SSSS" + types)


def is_ascii(path: Path) -> bool:
    with path.open("rb") as file:
        return _ASCII_START in file.read(4096)


class Document:
    """A file's tree, with its objects and the connections between them. It has no objects before FBX 7."""

    def __init__(self, path: Path) -> None:
        self.is_ascii = is_ascii(path)
        if self.is_ascii:
            self.root = _parsed_ascii(path.read_bytes())
            self.version = int(self.root.child("FBXHeaderExtension").value("FBXVersion", 0))
        else:
            root, self.version = importlib.import_module("io_scene_fbx.parse_fbx").parse(str(path))
            self.root = _from_binary(root)
        objects = self.root.child("Objects").children if self.version >= 7000 else []
        self._objects = {node.values[0]: node for node in objects if len(node.values) >= 3}
        self._sources: dict[int, list[Node]] = defaultdict(list)
        self._targets: dict[int, list[Node]] = defaultdict(list)
        self._last_id = 0
        for link in self.root.child("Connections").children:
            self._index(link)

    def objects(self, kind: str, subkind: bytes | None = None) -> list[Node]:
        return [node for node in self._objects.values() if _is_of(node, kind, subkind)]

    def sources(self, node: Node, kind: str, subkind: bytes | None = None) -> list[Node]:
        """The objects that are connected to `node`, in the order of their connections."""
        return list(dict.fromkeys(n for n, _ in self.source_properties(node) if _is_of(n, kind, subkind)))

    def targets(self, node: Node, kind: str, subkind: bytes | None = None) -> list[Node]:
        return list(dict.fromkeys(n for n, _ in self.target_properties(node) if _is_of(n, kind, subkind)))

    def source_properties(self, node: Node) -> list[tuple[Node, bytes]]:
        """Each object that is connected to `node`, with the property of `node` that it sets, if any."""
        return self._ends(self._sources[node.values[0]], 1)

    def target_properties(self, node: Node) -> list[tuple[Node, bytes]]:
        return self._ends(self._targets[node.values[0]], 2)

    def name_of(self, node: Node) -> str:
        label = node.values[1]
        name = label.partition(b"::")[2] if self.is_ascii else label.partition(_CLASS_MARK)[0]
        return str(name.decode(errors="replace"))

    def rename(self, node: Node, name: str) -> None:
        label = node.values[1]
        node.values[1] = self._label(name, label.split(b"::")[0] if self.is_ascii else label.split(_CLASS_MARK)[-1])

    def add(self, kind: str, name: str, its_class: bytes, subkind: bytes = b"", *children: Node) -> Node:
        self._last_id += 1
        while self._last_id in self._objects:
            self._last_id += 1
        node = Node(kind, [self._last_id, self._label(name, its_class), subkind], "LSS", list(children))
        self._objects[self._last_id] = node
        self.root.child("Objects").children.append(node)
        return node

    def connect(self, source: Node, target: Node, name: bytes = b"") -> None:
        """`name` is that of the target's property, if the source sets one."""
        ends = [source.values[0], target.values[0]]
        link = Node("C", [b"OP", *ends, name], "SLLS") if name else Node("C", [b"OO", *ends], "SLL")
        self.root.child("Connections").children.append(link)
        self._index(link)

    def disconnect(self, source: Node, target: Node) -> None:
        for link in [link for link in self._targets[source.values[0]] if link.values[2] == target.values[0]]:
            for links in (
                self._targets[link.values[1]],
                self._sources[link.values[2]],
                self.root.child("Connections").children,
            ):
                links.remove(link)

    def remove(self, nodes: list[Node]) -> None:
        """Their numbers are not used again."""
        gone = {node.values[0] for node in nodes}
        objects, links = self.root.child("Objects"), self.root.child("Connections")
        objects.children = [node for node in objects.children if gone.isdisjoint(node.values[:1])]
        links.children = [link for link in links.children if gone.isdisjoint(link.values[1:3])]
        for node in nodes:
            node.kind = ""

    def save(self, path: Path) -> None:
        if self.is_ascii:
            path.write_bytes(b"; FBX %d.%d.0 project file\n" % divmod(self.version // 100, 10) + _as_ascii(self.root))
        else:
            writer = importlib.import_module("io_scene_fbx.encode_bin")
            writer.write(str(path), _as_binary(self.root, writer), self.version)

    def _label(self, name: str, its_class: bytes) -> bytes:
        return its_class + b"::" + name.encode() if self.is_ascii else name.encode() + _CLASS_MARK + its_class

    def _index(self, link: Node) -> None:
        if len(link.values) >= 3:
            self._targets[link.values[1]].append(link)
            self._sources[link.values[2]].append(link)

    def _ends(self, links: list[Node], end: int) -> list[tuple[Node, bytes]]:
        known = [link.values for link in links if link.values[end] in self._objects]
        return [(self._objects[values[end]], values[3] if values[0] == b"OP" else b"") for values in known]


def _is_of(node: Node, kind: str, subkind: bytes | None) -> bool:
    return node.kind == kind and subkind in (None, node.values[2])


def _from_binary(element: Any) -> Node:
    children = [_from_binary(child) for child in element.elems if child]
    return Node(element.id.decode("latin-1"), element.props, element.props_type.decode(), children)


def _as_binary(node: Node, writer: Any) -> Any:
    element = writer.FBXElem(node.kind.encode("latin-1"))
    for letter, value in zip(node.types, node.values, strict=True):
        if letter in _ARRAY_KINDS and not isinstance(value, array.array):
            value = np.ravel(value).astype(_ARRAY_KINDS[letter])
        getattr(element, f"add_{_TYPE_NAMES[letter]}")(value)
    element.elems = [_as_binary(child, writer) for child in node.children]
    return element


def _parsed_ascii(text: bytes) -> Node:
    open_nodes = [node := Node("")]
    for token in _ASCII_TOKEN.finditer(text):
        found = token[token.lastgroup] if token.lastgroup else b""
        if token.lastgroup == "kind":
            open_nodes[-1].children.append(node := Node(found.decode()))
        elif found == b"{":
            open_nodes.append(node)
        elif found == b"}" and len(open_nodes) > 1:
            open_nodes.pop()
        elif token.lastgroup == "text":
            node.values.append(found[1:-1].replace(b"&quot;", b'"'))
        elif _INTEGER.fullmatch(found):
            node.values.append(int(found))
        elif token.lastgroup in ("array", "word"):
            node.values.append(_Verbatim(found))
        elif found == b"," and not node.values:  # as before an embedded file
            node.values.append(_Verbatim())
    if len(open_nodes) > 1 or not any(child.kind == "Connections" for child in open_nodes[0].children):
        raise ValueError("it is cut off")
    return open_nodes[0]


def _as_ascii(parent: Node) -> bytes:
    lines = []
    for node in parent.children:
        line = node.kind.encode() + b": " + b", ".join(map(_ascii_value, node.values))
        lines.append(line + b" {\n" + _as_ascii(node) + b"}\n" if node.children or not node.values else line + b"\n")
    return b"".join(lines)


def _ascii_value(value: Any) -> bytes:
    if isinstance(value, _Verbatim):
        return value
    if isinstance(value, bytes):
        return b'"' + value.replace(b'"', b"&quot;") + b'"'
    if isinstance(value, np.ndarray):
        return f"*{value.size} {{\na: {','.join(map(repr, value.ravel().tolist()))}\n}}".encode()
    return repr(value).encode()
