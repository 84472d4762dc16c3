# SPDX-License-Identifier: GPL-3.0-or-later
"""What several panels draw."""

import math
import textwrap
from collections.abc import Container, Iterable, Sequence
from typing import Any

import bpy
from bpy.types import UILayout

from ..scene import records
from ..tools.results import plural
from . import save_page
from .lengths import bytes_text, gap_text
from .operator_settings import has_default
from .options import MORE_OPTIONS
from .settings import settings

_PIXELS_PER_LETTER = 6.3
_MARGIN_PIXELS = 45
_SHORT_LABELS = {  # for the sidebar's usual width
    "influences": "Bones / Vertex",
    "bonewright_influences": "Bones / Vertex",
    "memory_limit": "Memory (GB)",
    "every": "Every Nth",
    "key_tolerance_mm": "Tolerance (mm)",
    "fail_above_mm": "Warn Above",
    "skip_below_mm": "Skip Below",
    "shapes": "From Shape Keys",
    "other_clips": "Garment",  # it is in the section Other Actions
}
_CURVE_ROWS = 8
_LABEL_WIDTH = 0.4  # of a row, as Blender splits a property's


def _letters_per_line() -> int:
    pixels = bpy.context.region.width / bpy.context.preferences.system.ui_scale - _MARGIN_PIXELS
    return max(16, int(pixels / _PIXELS_PER_LETTER))


def paragraph(layout: UILayout, text: str) -> None:
    column = layout.column(align=True)
    column.scale_y = 0.75
    for line in textwrap.wrap(text, _letters_per_line()):
        column.label(text=line, translate=False)


def draw_props(layout: UILayout, owner: Any, *names: str) -> None:
    column = layout.column()
    for name in names:
        column.prop(owner, name, **({"text": _SHORT_LABELS[name]} if name in _SHORT_LABELS else {}))


def draw_number_or_auto(layout: UILayout, owner: Any, name: str) -> None:
    """One row with the switch `auto_<name>`, and while that is off the number."""
    split = layout.split(factor=_LABEL_WIDTH)
    split.use_property_split = False
    heading = split.row()
    heading.alignment = "RIGHT"
    heading.label(text=owner.bl_rna.properties[name].name)
    row = split.row(align=True)
    row.prop(owner, f"auto_{name}", text="Auto", toggle=True)
    if not getattr(owner, f"auto_{name}"):
        row.prop(owner, name, text="")


def section(layout: UILayout, label: str, *, in_use: bool = False, tool: str = "") -> UILayout | None:
    """A sub-panel that starts closed. Returns its body while it is open. `tool` tells equal labels apart."""
    header, body = layout.panel(f"bonewright_{tool}{label}", default_closed=True)
    header.label(text=label)
    if in_use:
        header.label(text="", icon="CHECKMARK")
    return body


def draw_more_options(layout: UILayout, owner: Any, tool: str, hidden: Container[str] = ()) -> None:
    """A section for the rows of the library's table that have no place of their own in the panel, if there are any."""
    names = [row.name for row in MORE_OPTIONS[tool] if row.name not in hidden]
    in_use = not all(has_default(owner, name) for name in names)
    if names and (body := section(layout, "More Options", in_use=in_use, tool=tool)):
        draw_props(body, owner, *names)


def draw_choices(layout: UILayout, items: str, owner: Any, collection: str, active: str) -> UILayout:
    layout.template_list("BONEWRIGHT_UL_choices", items, owner, collection, owner, active, rows=4)
    row, choices = layout.row(align=True), getattr(owner, collection)
    row.label(text=f"{sum(item.use for item in choices)} of {len(choices)}")  # most of a long list is out of sight
    for label, use in (("All", True), ("None", False)):
        button = row.operator("bonewright.tick_all", text=label)
        button.items, button.use = items, use
    return row


def draw_actions(layout: UILayout, items: str, owner: Any) -> None:
    row = draw_choices(layout, items, owner, "actions", "active_action")
    row.operator("bonewright.list_actions", text="", icon="FILE_REFRESH").items = items


def draw_key_button(layout: UILayout, tool: str) -> None:
    if any(made.has_driver for made in records.all_bakes(tool)):
        layout.operator("bonewright.key_new_actions", icon="ACTION")


def _table(layout: UILayout, rows: Iterable[Sequence[str]]) -> None:
    table = layout.column(align=True)
    for name, *figures in rows:
        fits = len(name) < _letters_per_line() // (1 + len(figures))
        if not fits:  # Blender would cut it short
            table.label(text=name, translate=False)
        row = table.row(align=True)
        for cell in (name if fits else "", *figures):
            row.label(text=cell, translate=False)


def main_button(layout: UILayout, operator: str, icon: str) -> None:
    row = layout.row()
    row.scale_y = 1.4
    row.operator(f"bonewright.{operator}", icon=icon)


def draw_report(layout: UILayout, tool: str, baseline: str = "", result: str = "") -> None:
    report = getattr(settings(), tool).report
    if not report.summary:
        return
    box = layout.box()
    paragraph(box, report.summary)
    rows = [("", "Worst", "Typical"), (result or "Gap", gap_text(report.worst_mm), gap_text(report.typical_mm))]
    if report.has_baseline:
        rows.insert(1, (baseline, gap_text(report.baseline_worst_mm), gap_text(report.baseline_typical_mm)))
    rows += [(r.name, gap_text(r.worst_mm), gap_text(r.typical_mm) if r.has_typical else "") for r in report.rows]
    rows += [("Loop adds", gap_text(report.loop_cost_mm), "")] * report.has_loop
    _table(box, rows)
    if not report.worst_sculpt:  # each sculpt has a row
        clip = f' of "{report.worst_clip}"' if report.worst_clip else ""
        paragraph(box, f"Worst on frame {report.worst_frame}{clip}")
    _draw_shading_and_cost(box, report)
    _draw_smoothing_and_key_cost(box, report)
    if report.above_limit:
        box.label(text="Above the limit", icon="ERROR")
    if report.frames_worse:
        box.label(text=f"Worse on {report.frames_worse} frame{'s' * (report.frames_worse > 1)}", icon="ERROR")
    row = box.row(align=True)
    row.operator("bonewright.heat_map", depress=settings().heat_map == tool.upper()).tool = tool.upper()
    row.operator("bonewright.jump_to_worst").tool = tool.upper()
    if tool in save_page.TOOLS:
        box.operator("bonewright.save_page", icon="URL").tool = tool.upper()
    if report.has_driver:
        _draw_garment_figures(box, report)
    for note in report.notes.splitlines():
        paragraph(box, note)
    if report.curve and (body := section(layout, "Gap against Bones")):
        _table(
            body, [("Bones", "Worst"), *((str(step.bones), gap_text(step.worst_mm)) for step in _some(report.curve))]
        )
    if len(report.key_cost.curve) > 1 and (body := section(layout, "Gap against Keys")):
        _draw_key_curve(body, report.key_cost)


def _some(curve: Any) -> list[Any]:
    """Evenly spread steps, with the last."""
    return list(curve)[:: -math.ceil(len(curve) / _CURVE_ROWS)][::-1]


def _draw_smoothing_and_key_cost(layout: UILayout, report: Any) -> None:
    rows, cost = [("Smoothing", plural(report.smoothing, "iteration"))] * bool(report.smoothing), report.key_cost
    if cost.count:
        memory = "In memory" if cost.engine == "custom" else f"{cost.engine.title()} memory"
        rows += [
            ("Keys", str(cost.count)),
            ("In the file", bytes_text(cost.file_bytes)),
            (memory, bytes_text(cost.memory_bytes)),
            ("On at once", f"{cost.mean_active:.1f}, most {cost.most_active}"),
        ]
    if rows:
        _table(layout, rows)


def _draw_key_curve(layout: UILayout, cost: Any) -> None:
    counts, rows = {step.count for step in _some(cost.curve)} | {cost.curve[0].count, cost.count}, []
    for step in (step for step in cost.curve if step.count in counts):
        mark = " (built)" if step.count == cost.count else "" if step.measured else " *"
        rows.append((f"{step.count}{mark}", gap_text(step.typical_mm), gap_text(step.rms_mm)))
    _table(layout, [("Keys", "Typical", "RMS"), *rows])
    paragraph(layout, "Over all vertices." + " * Estimated." * any(name.endswith("*") for name, *_ in rows))


def _draw_shading_and_cost(layout: UILayout, report: Any) -> None:
    if report.has_shading:
        paragraph(layout, f"Shading angle: {report.shading_deg:.1f}\u00b0")
    if report.detail_keys_would_help:
        paragraph(layout, "An engine will light the folds flat. Try 8 Detail Keys, under Folds and Scale.")
    if report.mesh_bytes:
        counts = f"{plural(report.bones, 'bone')}, {plural(report.detail_keys, 'detail key')}"
        sizes = f"{bytes_text(report.mesh_bytes)} of mesh, {bytes_text(report.animation_bytes)} of animation"
        paragraph(layout, f"Cost: {counts}, {sizes}")


def _draw_garment_figures(layout: UILayout, report: Any) -> None:
    layout.label(text="In other actions")
    expected = [("Expected RMS", gap_text(report.expected_rms_mm))] * bool(report.expected_rms_mm)
    _table(layout, [*expected, ("Inside body", f"{report.inside_pct:.1f}%")])
    if not report.expected_rms_mm:
        paragraph(layout, "The gap to expect is known once several actions are simulated.")
    if report.simulate_next:
        paragraph(layout, f"Simulate next: {', '.join(report.simulate_next.keys())}")
        layout.operator("bonewright.tick_suggested")
