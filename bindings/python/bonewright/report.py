"""How close a model came. docs/report.md defines the figures."""

import ctypes
import math
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _abi
from ._arrays import Doubles, Floats, copy_of, pointer, shaped
from ._files_library import FilePath, checked_path
from ._library import Error, InputError, Owned, call, decode, get, sized
from ._page import Page
from .colliders import Collider, collider_from
from .messages import Message, message_from


@dataclass(frozen=True, eq=False)
class Gaps:
    worst_mm: float
    typical_mm: float
    rms_mm: float
    worst_clip: int
    worst_frame: int  # within that clip
    worst_vertex: int
    frame_worst_mm: Floats = field(repr=False)  # over all clips, one after another
    frame_typical_mm: Floats = field(repr=False)
    vertex_worst_mm: Floats = field(repr=False)


@dataclass(frozen=True)
class Joint:
    name: str
    node: int
    gap_mm: float  # plain skinning's largest, with it alone bent
    keys: int


@dataclass(frozen=True)
class GrowthStep:
    bones: int
    worst_mm: float
    measured: bool  # else estimated on a sample of the vertices


@dataclass(frozen=True)
class ReportClip:
    """The frames of one of the problem's clips that a report is of."""

    name: str
    first_frame: int  # the source's own number: where the clip starts, or where a loop was found
    frames: int
    looped: bool


@dataclass(frozen=True)
class Chain:
    """Connected bones that only rotate. Each points along its Y axis at the next, and the last at the end node."""

    name: str
    nodes: range  # its bones, in the baked model
    end_node: int  # it carries no vertex


@dataclass(frozen=True)
class AssetCost:
    """What a bake adds to a game. Bytes are as glTF stores them, without UVs and colours."""

    detail_keys: int
    mesh_bytes: int  # with the detail keys
    detail_bytes: int  # those alone
    animation_bytes: int


@dataclass(frozen=True)
class KeyStep:
    keys: int
    typical_mm: float
    rms_mm: float
    measured: bool  # else estimated on a sample of the frames and vertices


@dataclass(frozen=True)
class KeyCost:
    """What corrective keys add to a game."""

    shape_bytes: int  # in a glTF file
    animation_bytes: int  # and their amounts there, in every clip
    memory_bytes: int  # the shapes as the engine holds them
    mean_active: float  # how many keys are on at once, over the fitted frames
    most_active: int
    curve: list[KeyStep] = field(repr=False)  # by rising keys

    @property
    def file_bytes(self) -> int:
        return self.shape_bytes + self.animation_bytes


@dataclass(frozen=True)
class SimulatedClip:
    name: str
    driven_rms_mm: float  # with the driver in place of its solved keys
    left_out_rms_mm: float | None  # with a driver that was fitted without it


@dataclass(frozen=True)
class OtherClip:
    name: str
    novelty: float  # 0 if it is like a simulated clip, and above 1 if it is far from them all
    inside_pct: float
    stretch: float  # of an edge over its longest in the simulations, at the 99.9th percentile
    loops: bool


@dataclass(frozen=True)
class GarmentReport:
    """How far to trust a garment's driver."""

    anchor: str  # the bone in whose space it works
    expected_rms_mm: float | None  # in clips that were not simulated
    inside_pct: float
    simulate_next: list[str]
    simulated: list[SimulatedClip] = field(repr=False)
    others: list[OtherClip] = field(repr=False)  # the most novel first
    colliders: list[Collider] = field(repr=False)
    colliders_given: bool
    fit_seconds: float
    springs: bool = False  # the driver is spring bones


@dataclass(frozen=True, eq=False)
class Report:
    gaps: Gaps
    baseline: Gaps | None  # the quick method's, Limit Total's or plain skinning's; None from `measure` and `compare`
    facet_deg: float | None  # these three are None but from `bake` and `measure`
    shading_deg: float | None  # and this for a model without normals
    rest_stretch: float | None
    bounds: Doubles  # 2 x 3: the least and the greatest coordinates on any frame
    bones: int
    influences: int
    solve_seconds: float
    notes: list[str]  # they name Python's keywords and methods
    joints: list[Joint] = field(repr=False)  # this and the next four are of `correct`
    keys: int
    frames_worse: int
    moved: Gaps | None  # over only the vertices that a key moves, if there are any
    moved_baseline: Gaps | None
    max_gap_met: bool | None  # these are of `bake`, and None or empty without their option
    curve: list[GrowthStep] = field(repr=False)
    targets: list[Gaps]
    unlooped: Gaps | None  # the fit alone, without the loops' cost
    bone_keys: int | None  # that `key_tolerance_mm` left
    bone_keys_dropped: int | None
    pinned_mm: float | None
    mixes: Gaps | None  # of a problem with shapes, also from `measure`
    json: str = field(repr=False)  # as `--report` writes it
    _page: Page = field(repr=False)
    note_details: list[Message] = field(default_factory=list, repr=False)  # each note's code and arguments
    garment: GarmentReport | None = None  # of a bake on a rig, unless it had `other_clips="rest"`
    driven: Gaps | None = None  # of `budget` with helper bones: with their drivers in place of their solved keys
    clips: list[ReportClip] = field(default_factory=list, repr=False)
    cost: AssetCost | None = None  # these three are of `bake`
    loop_cost_mm: float | None = None  # what the loops add to the worst gap
    detail_keys_would_help: bool = False  # it has none, and its shading angle is large
    chains: list[Chain] = field(default_factory=list, repr=False)  # that `bake` made
    smoothing: int | None = None  # the iterations of Delta Mush, if the job had it
    key_cost: KeyCost | None = None  # of `correct`

    @property
    def above_limit(self) -> Message | None:
        """The note that says so, if the job had `fail_above_mm` and the worst gap is larger."""
        return next((note for note in self.note_details if note.code == "worst_gap_above_limit"), None)

    def html(self, title: str = "", *, up: Literal["y", "z"] = "y", json: str | None = None) -> str:
        """One page that needs no other file. If the job had `preview_bytes`, it plays the source and the result.

        `up` is the axis that is drawn upwards. `json` is the report's own with your changes, to show in its place.
        """
        return self._page.html(title, up, json)

    def save(self, path: FilePath, *, force: bool = False) -> None:
        """Writes a .json file or an .html page. One that exists is replaced only with `force`."""
        file = checked_path(path)
        if file.suffix.lower() not in (".json", ".html"):
            raise InputError(f"{file}: the report must be a .json or an .html file")
        if os.path.exists(file) and not force:
            raise InputError(f"{file} exists; add force=True to replace it")
        text = self.json if file.suffix.lower() == ".json" else self.html(file.stem)
        try:
            with tempfile.TemporaryDirectory(prefix=".bonewright-", dir=file.parent) as folder:
                (whole := Path(folder, file.name)).write_bytes(text.encode())
                whole.replace(file)
        except OSError as error:
            raise Error(f"{file} cannot be written: {error.strerror}") from None


def count_worse_frames(worst_mm: ArrayLike, baseline_worst_mm: ArrayLike) -> int:
    """From two `Gaps.frame_worst_mm`: how many frames are worse than their baseline, by the rule of `frames_worse`."""
    frames, count = np.size(worst_mm), ctypes.c_size_t()
    ours, baseline = shaped("worst_mm", worst_mm, frames), shaped("baseline_worst_mm", baseline_worst_mm, frames)
    call("bw_count_worse_frames", pointer(ours), pointer(baseline), frames, count)
    return count.value


def _gaps(g: Any) -> Gaps:
    return Gaps(
        g.worst_mm,
        g.typical_mm,
        g.rms_mm,
        g.worst_clip,
        g.worst_frame,
        g.worst_vertex,
        copy_of(g.frame_worst_mm, g.frame_count),
        copy_of(g.frame_typical_mm, g.frame_count),
        copy_of(g.vertex_worst_mm, g.vertex_count),
    )


def _known(figure: float) -> float | None:
    return None if math.isnan(figure) else figure


def _garment(handle: Owned) -> GarmentReport:
    def each(kind: str, count: int) -> list[Any]:
        return [get(getattr(_abi, f"bw_{kind}"), f"bw_report_get_{kind}", handle, index) for index in range(count)]

    figures = get(_abi.bw_garment_figures, "bw_report_get_garment", handle)
    simulated, others = each("simulated_clip", figures.simulated_clips), each("other_clip", figures.other_clips)
    return GarmentReport(
        decode(figures.anchor),
        _known(figures.expected_rms_mm),
        figures.inside_pct,
        [decode(c.name) for c in sorted(others, key=lambda c: c.simulate_next) if c.simulate_next],
        [SimulatedClip(decode(c.name), c.driven_rms_mm, _known(c.left_out_rms_mm)) for c in simulated],
        [OtherClip(decode(c.name), c.novelty, c.inside_pct, c.stretch, bool(c.loops)) for c in others],
        [collider_from(collider) for collider in each("collider", figures.colliders)],
        bool(figures.colliders_given),
        figures.fit_seconds,
        bool(figures.springs),
    )


def _key_cost(handle: Owned, step_count: int) -> KeyCost:
    cost = get(_abi.bw_key_cost, "bw_report_get_key_cost", handle)
    steps = (get(_abi.bw_key_step, "bw_report_get_key_step", handle, index) for index in range(step_count))
    curve = [KeyStep(step.keys, step.typical_mm, step.rms_mm, bool(step.measured)) for step in steps]
    return KeyCost(cost.shape_bytes, cost.animation_bytes, cost.memory_bytes, cost.mean_active, cost.most_active, curve)


def _driven(handle: Owned) -> Gaps | None:
    try:
        return _gaps(get(_abi.bw_gaps, "bw_report_get_driven", handle))
    except InputError:
        return None


def read_report(handle: Owned, *, with_baseline: bool) -> Report:
    figures = get(_abi.bw_figures, "bw_report_get_figures", handle)
    json = ctypes.c_char_p()
    call("bw_report_get_json", handle, json)
    joints = (get(_abi.bw_joint, "bw_report_get_joint", handle, index) for index in range(figures.joints))
    moved = [sized(_abi.bw_gaps), sized(_abi.bw_gaps)]
    if figures.moved_vertices:
        call("bw_report_get_moved", handle, *moved)
    bake = get(_abi.bw_bake_figures, "bw_report_get_bake", handle)
    steps = (get(_abi.bw_growth_step, "bw_report_get_growth", handle, index) for index in range(bake.growth_steps))
    notes = [message_from(get(_abi.bw_message, "bw_report_get_note", handle, i)) for i in range(figures.note_count)]
    clips = (get(_abi.bw_report_clip, "bw_report_get_clip", handle, index) for index in range(bake.clips))
    chains = (get(_abi.bw_chain, "bw_report_get_chain", handle, index) for index in range(bake.chains))
    cost = AssetCost(bake.detail_keys, bake.mesh_bytes, bake.detail_bytes, bake.animation_bytes)
    return Report(
        _gaps(get(_abi.bw_gaps, "bw_report_get_gaps", handle)),
        _gaps(get(_abi.bw_gaps, "bw_report_get_baseline", handle)) if with_baseline else None,
        _known(figures.facet_deg),
        _known(figures.shading_deg),
        _known(figures.rest_stretch),
        np.array([figures.bounds_min, figures.bounds_max]),
        figures.bones,
        figures.influences,
        figures.solve_seconds,
        [str(note) for note in notes],
        [Joint(decode(j.name), j.node, j.gap_mm, j.keys) for j in joints],
        figures.keys,
        figures.frames_worse,
        _gaps(moved[0]) if figures.moved_vertices else None,
        _gaps(moved[1]) if figures.moved_vertices else None,
        bool(bake.max_gap_met) if bake.growth_steps else None,
        [GrowthStep(step.bones, step.worst_mm, bool(step.measured)) for step in steps],
        [_gaps(get(_abi.bw_gaps, "bw_report_get_target", handle, index)) for index in range(bake.targets)],
        _gaps(get(_abi.bw_gaps, "bw_report_get_unlooped", handle)) if bake.looped else None,
        bake.keys if bake.keys_before else None,
        bake.keys_before - bake.keys if bake.keys_before else None,
        _known(bake.pinned_mm),
        _gaps(get(_abi.bw_gaps, "bw_report_get_mixes", handle)) if bake.shapes else None,
        decode(json.value or b""),
        Page(handle),
        notes,
        _garment(handle) if bake.garments else None,
        _driven(handle),
        [ReportClip(decode(clip.name), clip.first_frame, clip.frame_count, bool(clip.looped)) for clip in clips],
        cost if cost.mesh_bytes else None,
        bake.loop_cost_mm if bake.looped else None,
        bool(bake.detail_keys_would_help),
        [Chain(decode(c.name), range(c.first_node, c.first_node + c.bone_count), c.end_node) for c in chains],
        figures.smoothing or None,
        _key_cost(handle, figures.key_steps) if figures.key_steps else None,
    )
