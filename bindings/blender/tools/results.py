# SPDX-License-Identifier: GPL-3.0-or-later
"""The settings and the result that all tools share, and measuring one set of frames against another."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from bpy.types import Object

import bonewright

from ..scene.character import problem_of
from ..scene.checks import GIGABYTE, require_memory
from ..scene.clips import Clip, frame_count
from ..scene.matrices import Array
from ..scene.meshes import evaluated
from ..scene.recorders import BYTES_PER_POSITION
from .page import PREVIEW_BYTES, Page

_SETTING_OF_FLAG = {
    "--bones": "Bones",
    "--engine": "Engine",
    "--every": "Every Nth Frame",
    "--influences": "Bones per Vertex",
    "--key-tolerance": "Key Tolerance",
    "--loop": "Loop",
    "--max-gap": "Max Gap",
    "--max-keys": "Most Keys",
    "--max-memory": "the Memory Limit",
    "--mixed-poses": "Mixed Poses",
    "--sample-every": "Sample Every",
}


@dataclass(frozen=True)
class RunSettings:
    device: str
    memory_limit: float  # gigabytes

    @property
    def memory_bytes(self) -> int:
        return int(self.memory_limit * GIGABYTE)

    def require_memory_for(self, meshes: Sequence[Object], clips: Sequence[Clip], copies: int) -> None:
        """Refuses if that many recordings of the meshes would exceed the memory limit."""
        needed = copies * vertex_count(meshes) * frame_count(clips) * BYTES_PER_POSITION
        require_memory(meshes[0].name, needed, self.memory_bytes, "use fewer frames or actions")


@dataclass(frozen=True)
class GapSummary:
    worst_mm: float
    typical_mm: float
    worst_clip: Clip
    worst_frame: int  # as Blender counts them
    vertex_worst_mm: Array


@dataclass(frozen=True)
class Row:
    """A further line of a report's table."""

    name: str
    worst_mm: float
    typical_mm: float | None = None


@dataclass(frozen=True)
class ToolResult:
    summary: str
    gaps: GapSummary
    meshes: Sequence[tuple[Object, int]]  # whose vertices the figures count, and how many of each
    baseline: GapSummary | None = None
    notes: Sequence[str] = field(default_factory=list)
    frames_worse: int = 0
    page: Page | None = None
    rows: Sequence[Row] = ()
    curve: Sequence[tuple[int, float]] = ()  # the worst gap against the bones


def vertex_count(meshes: Sequence[Object]) -> int:
    return sum(len(evaluated(mesh).data.vertices) for mesh in meshes)


def gaps_between(reference: Array, played: Array, clips: Sequence[Clip], run_settings: RunSettings) -> bonewright.Gaps:
    problems = problem_of(reference, clips), problem_of(played, clips)
    return bonewright.compare(*problems, max_memory=run_settings.memory_bytes).gaps


def compare_for_page(
    reference: Array, played: Array, triangles: Array, clips: Sequence[Clip], run_settings: RunSettings
) -> bonewright.Report:
    problems = problem_of(reference, clips, triangles), problem_of(played, clips)
    return bonewright.compare(*problems, max_memory=run_settings.memory_bytes, preview_bytes=PREVIEW_BYTES)


def summarize(gaps: bonewright.Gaps, clips: Sequence[Clip]) -> GapSummary:
    clip = clips[gaps.worst_clip]
    return GapSummary(gaps.worst_mm, gaps.typical_mm, clip, clip.frames[gaps.worst_frame], gaps.vertex_worst_mm)


def in_blender_terms(message: str) -> str:
    """The library's advice names the program's options. Here they are settings, or do not apply."""
    message = re.sub(r"^The largest gap of \S+ mm", "Max Gap", message)  # the library is given a little less
    message = re.sub(r"(?<=cap of )(\d+ bones) \(--bones\)", r"\1 (Most Bones)", message)
    message = re.sub(r"--[a-z-]+", lambda flag: _SETTING_OF_FLAG.get(flag[0], flag[0]), message)
    return re.sub(r" \([^()]*--[^()]*\)|(?<=\.) [^.]*--[^.]*\.", "", message)


def plural(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
