# SPDX-License-Identifier: GPL-3.0-or-later
"""A published figure, and what it takes to measure ours."""

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from installing import HOME, ROOT

DATA: Path = ROOT.parent / "shared/data"
SCRATCH = Path(HOME)  # it is removed at the end

SAME = "The same file"
NO_UNITY = "**Cannot be run here**: no Unity"


class Unavailable(Exception):
    """This machine lacks what a row needs."""


@dataclass(frozen=True)
class Row:
    figure: str
    published: str
    measure: Callable[[], str]
    input: str  # how ours stands to theirs

    def cells(self) -> tuple[str, ...]:
        try:
            return self.figure, self.published, self.measure(), self.input
        except Unavailable as reason:
            return self.figure, self.published, "", f"**Cannot be run here**: {reason}"


def stand_in(what: str) -> str:
    return f"*Stand-in*: {what}"


def note(*words: object) -> None:
    """Progress, apart from the tables."""
    print(*words, file=sys.stderr, flush=True)


def data(name: str) -> Path:
    if not (DATA / name).is_file():
        raise Unavailable(f"no {name} in ../shared/data")
    return DATA / name


def program_report(name: str, *arguments: object) -> Any:
    """Runs `bonewright`, with NAME.glb in the scratch folder as its output."""
    report = SCRATCH / f"{name}.json"
    words = (ROOT / "build/bin/bonewright", *arguments, "-o", report.with_suffix(".glb"), "--report", report)
    subprocess.run(list(map(str, words)), check=True, stdout=sys.stderr)
    return json.loads(report.read_text())


def figure(value: float) -> str:
    """Three significant digits."""
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


@dataclass(frozen=True)
class Change:
    """The worst and the typical gap in millimetres, of a baseline and then of the result."""

    before: tuple[float, float]
    after: tuple[float, float]

    @classmethod
    def of(cls, report: Any) -> "Change":
        return cls((report.baseline_worst_mm, report.baseline_typical_mm), (report.worst_mm, report.typical_mm))

    def __str__(self) -> str:
        return " to ".join(" / ".join(map(figure, gaps)) for gaps in (self.before, self.after))

    def percents(self) -> str:
        return " / ".join(f"{after / before - 1:+.0%}" for before, after in zip(self.before, self.after, strict=True))
