# SPDX-License-Identifier: GPL-3.0-or-later
"""The base class of the operators that end in a report."""

from collections.abc import Sequence

from bpy.types import Object

from ..scene.clips import chosen_clips, frame_count
from ..tools.results import ToolResult, vertex_count
from .job import JobOperator
from .lengths import gap_text
from .messages import worded
from .operator_settings import OperatorSettings
from .settings import required_rig, settings

SECONDS_TO_PLAY = 5e-7  # for one vertex on one frame, on two cores. It is only for a rough estimate
SECONDS_TO_CORRECT = 4e-6  # likewise


def position_count(meshes: Sequence[Object]) -> int:
    """How many vertex positions the meshes have over all the enabled actions of the active rig."""
    return vertex_count(meshes) * frame_count(chosen_clips(required_rig(), settings().enabled_actions))


class ReportingOperator(JobOperator):
    """A job that stores its result as the report of `tool`."""

    tool = ""

    @property
    def settings(self) -> OperatorSettings:
        return OperatorSettings(self, getattr(settings(), self.tool))

    def finish(self, result: ToolResult) -> None:
        notes = [note if isinstance(note, str) else worded(note, self.tool) for note in result.shown_notes]
        getattr(settings(), self.tool).report.fill(result, notes)
        gaps = f"worst gap {gap_text(result.gaps.worst_mm)}, typical {gap_text(result.gaps.typical_mm)}"
        self.report({"INFO"}, f"{result.summary}: {gaps}")
        if result.above_limit:
            self.report({"WARNING"}, worded(result.above_limit, self.tool))
