# SPDX-License-Identifier: GPL-3.0-or-later
"""What the operators that end in a report share."""

from ..tools.outcome import Outcome
from .job import Job
from .options import Chosen
from .settings import settings

SECONDS_TO_PLAY = 5e-7  # one vertex on one frame, on two cores. It need only tell seconds from minutes


class Measured(Job):
    """A job whose result is a report."""

    tool = ""

    @property
    def chosen(self) -> Chosen:
        return Chosen(self, getattr(settings(), self.tool))

    def finish(self, result: Outcome) -> None:
        getattr(settings(), self.tool).report.fill(result)
        gaps = f"worst gap {result.figures.worst_mm:.3g} mm, typical {result.figures.typical_mm:.3g} mm"
        self.report({"INFO"}, f"{result.summary}: {gaps}")
