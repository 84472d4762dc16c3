"""Checks that includes point only down the layout in docs/development.md, and never in a circle."""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# From the top down. Folders on one line may not include each other.
LAYERS = [
    ["cli"],
    ["src/io"],
    ["capi"],
    ["include"],
    ["src/tools"],
    ["src/evaluate"],
    ["src/solver"],
    ["src/skeleton"],
    ["src/geometry"],
    ["src/cpu", "src/cuda"],
    ["src/backend"],
    ["src/model"],
    ["runtime"],
    ["src/core"],
]
DEPTHS = {folder: depth for depth, folders in enumerate(LAYERS) for folder in folders}

# Hosts reach the library only through its C API, and share the inline code of src/core.
OPEN_TO_HOSTS = {"src/io", "include", "src/core"}
HOSTS = {"cli", "src/io"}

SUFFIXES = {".c", ".h", ".cpp", ".hpp", ".cu", ".cuh"}
INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)


def includes(root: Path) -> Iterator[tuple[Path, Path]]:
    """Each source and each file of the project that it includes, both relative to the root."""
    for top in ("cli", "capi", "include", "runtime", "src"):
        for source in sorted(file for file in (root / top).rglob("*") if file.suffix in SUFFIXES):
            for name in INCLUDE.findall(source.read_text(encoding="utf-8")):
                places = (folder / name for folder in (source.parent, root / "src", root / "include", root / "runtime"))
                if found := next((place for place in places if place.is_file()), None):  # else the build makes it
                    yield source.relative_to(root), found.resolve().relative_to(root)


def layer_of(file: Path) -> str | None:
    return next((folder for folder in DEPTHS if file.is_relative_to(folder)), None)


def fault(source: Path, included: Path) -> str | None:
    upper, lower = layer_of(source), layer_of(included)
    if upper is None or lower is None:
        return "one of them is in no layer"
    if upper == lower:
        return None
    if DEPTHS[lower] <= DEPTHS[upper]:
        return f"{lower} is not below {upper}"
    if upper in HOSTS and lower not in OPEN_TO_HOSTS:
        return f"{upper} must go through the C API"
    return None


def circles(edges: list[tuple[Path, Path]]) -> Iterator[str]:
    graph = defaultdict(set)
    for source, included in edges:
        if source != included:
            graph[source].add(included)
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        yield "these include each other in a circle: " + ", ".join(place.as_posix() for place in error.args[1])


def faults(root: Path) -> list[str]:
    edges = list(includes(root.resolve()))
    found = [f"{a.as_posix()} includes {b.as_posix()}: {why}" for a, b in edges if (why := fault(a, b))]
    side_by_side = [(a.parent, b.parent) for a, b in edges if a.parent.parent == b.parent.parent]
    return [*found, *circles(edges), *circles(side_by_side)]


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).parents[1])) or 0)
