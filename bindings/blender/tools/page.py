# SPDX-License-Identifier: GPL-3.0-or-later
"""The report's HTML page, with the gaps that Blender itself gave."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import bpy
import numpy as np
from bpy.types import Object

import bonewright

from ..scene.clips import Clip
from ..scene.matrices import Array
from ..scene.meshes import triangle_vertices

MEGABYTE = 1 << 20
PREVIEW_BYTES = 8 * MEGABYTE  # the page then still goes by mail

_GAPS = ("worst_mm", "typical_mm", "rms_mm")
_MEASURED = (*_GAPS, "worst_frame", "worst_clip", "worst_vertex", "vertices", "frames", "clips", "shading_deg")
_EACH_FRAME = ("frame_worst_mm", "frame_typical_mm")

Fields = dict[str, Any]


@dataclass(frozen=True)
class Page:
    """The data for a page. It refers to nothing in the scene, so it survives an undo."""

    title: str
    measured: bonewright.Report  # with its preview, unless `lit` has that
    fields: Fields = field(repr=False)  # as docs/report.md has them
    up: Literal["y", "z"] = "z"
    lit: bonewright.Report | None = None  # of the same result as an engine plays it, with its normals

    @classmethod
    def of(cls, title: str, measured: bonewright.Report, clips: Sequence[Clip], **more: Any) -> "Page":
        fields = json.loads(measured.json) | more
        for its_fields, clip in zip(fields["clips"], clips, strict=True):
            its_fields |= {"first_frame": clip.frames.start, "frame_step": clip.frames.step}
        fields["worst_frame"] = clips[measured.gaps.worst_clip].frames[measured.gaps.worst_frame]
        return cls(title, measured, fields)

    def beside(self, method: str, baseline: bonewright.Gaps) -> "Page":
        clips, first = [], 0
        for clip in self.fields["clips"]:
            rows = slice(first, first := first + clip["frames"])
            clips.append(clip | {"baseline": {name: getattr(baseline, name)[rows].tolist() for name in _EACH_FRAME}})
        return replace(self, fields=self.fields | {"clips": clips, "baseline": gap_fields(baseline, method=method)})

    def after(self, solve: bonewright.Report) -> "Page":
        """Adds what only the solver knows: its bones, its time, and its baseline if Blender played none."""
        fields = json.loads(solve.json)
        own = {name: self.fields[name] for name in (*_MEASURED, "baseline", "moved") if name in self.fields}
        if "loop" in fields:
            own["clips"] = [clip | {"looped": its.looped} for clip, its in zip(own["clips"], solve.clips, strict=True)]
        if own["shading_deg"] is None:
            del own["shading_deg"]
        page = replace(self, fields=self.fields | fields | own)
        if "baseline" not in own and solve.baseline and fields["frames"] == own["frames"]:
            return page.beside(fields["baseline"]["method"], solve.baseline)
        return page

    def html(self, notes: Sequence[str]) -> str:
        return (self.lit or self.measured).html(self.title, up=self.up, json=json.dumps(self.fields | {"notes": notes}))


def gap_fields(gaps: bonewright.Gaps, **more: Any) -> Fields:
    return {name: getattr(gaps, name) for name in _GAPS} | more


def triangles_of(meshes: Sequence[Object]) -> Array:
    """The meshes' evaluated triangles, with the vertices numbered mesh after mesh."""
    parts, first, graph = [], 0, bpy.context.evaluated_depsgraph_get()
    for mesh in (item.evaluated_get(graph).data for item in meshes):
        parts.append(first + triangle_vertices(mesh))
        first += len(mesh.vertices)
    return np.concatenate(parts)
