# SPDX-License-Identifier: GPL-3.0-or-later
"""The settings and the result that all tools share, and measuring one set of frames against another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeGuard

from bpy.types import Object

import bonewright

from ..scene.character import problem_of
from ..scene.checks import GIGABYTE, require_memory
from ..scene.clips import Clip, frame_count
from ..scene.matrices import Array
from ..scene.meshes import evaluated
from ..scene.recorders import BYTES_PER_POSITION
from ..scene.records import GarmentFigures
from .page import PREVIEW_BYTES, Page


@dataclass(frozen=True)
class RunSettings:
    device: str
    memory_limit: float  # gigabytes
    more: Mapping[str, Any]  # further keywords for every job
    preview_bytes: int = PREVIEW_BYTES

    @property
    def memory_bytes(self) -> int:
        return int(self.memory_limit * GIGABYTE)

    @property
    def keywords(self) -> Any:
        """For any of the library's jobs. Only a bake is given `device`."""
        return {"max_memory": self.memory_bytes, **self.more}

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
class Asset:
    """What a bake adds to a game."""

    bones: int
    cost: bonewright.AssetCost
    detail_keys_would_help: bool

    @classmethod
    def of(cls, report: bonewright.Report, bones: int) -> "Asset":
        assert report.cost
        return cls(bones, report.cost, report.detail_keys_would_help)


@dataclass(frozen=True)
class KeyFigures:
    """What correctives add to a game."""

    FIELDS: ClassVar = ("engine", "bytes", "active_keys", "key_curve")  # of a report's JSON

    keys: int
    engine: str
    file_bytes: int
    memory_bytes: int
    mean_active: float
    most_active: int
    curve: Sequence[bonewright.KeyStep]

    @classmethod
    def of(cls, keys: int, fields: Mapping[str, Any]) -> "KeyFigures":
        sizes, active = fields["bytes"], fields["active_keys"]
        curve = [
            bonewright.KeyStep(s["keys"], s["typical_mm"], s["rms_mm"], s["measured"]) for s in fields["key_curve"]
        ]
        return cls(keys, fields["engine"], sizes["file"], sizes["memory"], active["mean"], active["most"], curve)


@dataclass(frozen=True)
class ToolResult:
    summary: str
    gaps: GapSummary
    meshes: Sequence[tuple[Object, int]]  # whose vertices the figures count, and how many of each
    baseline: GapSummary | None = None
    notes: Sequence[str | bonewright.Message] = ()  # the UI words the library's with its own labels
    frames_worse: int = 0
    page: Page | None = None
    rows: Sequence[Row] = ()
    curve: Sequence[tuple[int, float]] = ()  # the worst gap against the bones
    garment: GarmentFigures | None = None  # if a garment's driver was fitted
    shading_deg: float | None = None
    loop_cost_mm: float | None = None  # what the loops add to the worst gap
    asset: Asset | None = None
    smoothing: int | None = None  # the iterations of Delta Mush, if that is the reference
    keys: KeyFigures | None = None

    @property
    def above_limit(self) -> bonewright.Message | None:
        """The note that the worst gap is above its limit: as Blender plays it, or else as the solver measured it."""
        played = self.page.measured.above_limit if self.page else None
        return played or next(filter(_is_about_limit, self.notes), None)

    @property
    def shown_notes(self) -> list[str | bonewright.Message]:
        """With that note first, and only once."""
        others = [note for note in self.notes if not _is_about_limit(note)]
        return [self.above_limit, *others] if self.above_limit else others


def _is_about_limit(note: str | bonewright.Message) -> TypeGuard[bonewright.Message]:
    return isinstance(note, bonewright.Message) and note.code == "worst_gap_above_limit"


def vertex_count(meshes: Sequence[Object]) -> int:
    return sum(len(evaluated(mesh).data.vertices) for mesh in meshes)


def gaps_between(reference: Array, played: Array, clips: Sequence[Clip], run_settings: RunSettings) -> bonewright.Gaps:
    problems = problem_of(reference, clips), problem_of(played, clips)
    return bonewright.compare(*problems, **run_settings.keywords).gaps


def compare_for_page(
    reference: Array,
    played: Array,
    triangles: Array,
    clips: Sequence[Clip],
    run_settings: RunSettings,
    preview_bytes: int | None = None,
) -> bonewright.Report:
    problems = problem_of(reference, clips, triangles), problem_of(played, clips)
    preview_bytes = run_settings.preview_bytes if preview_bytes is None else preview_bytes
    return bonewright.compare(*problems, **run_settings.keywords, preview_bytes=preview_bytes)


def summarize(gaps: bonewright.Gaps, clips: Sequence[Clip]) -> GapSummary:
    clip = clips[gaps.worst_clip]
    return GapSummary(gaps.worst_mm, gaps.typical_mm, clip, clip.frames[gaps.worst_frame], gaps.vertex_worst_mm)


def plural(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
