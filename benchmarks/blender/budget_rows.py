# SPDX-License-Identifier: GPL-3.0-or-later
"""BoneBake's figures for Engine Budget. Each is worst / typical mm, from Limit Total's to the result's."""

import functools
import itertools
from dataclasses import dataclass
from typing import Any

import bpy

from judging import gaps_mm, limit_total, ops, part, settings, worst_and_typical
from reference_characters import MANNEQUIN_FITTED, MANNEQUIN_UNSEEN, open_character, use_clips
from rows import SAME, Change, Row, data, program_report, stand_in

ROUNDING_MM = 0.001
TWIST_BONES = "upperarm02,lowerarm02,upperleg02"
HELPER_BONES = 6  # as many as are removed

# For each character, the clips to fit on and the clips to check on. With none, it is fitted on all.
CLIPS = {
    "makehuman_moving.glb": (("MovesA",), ("MovesB",)),
    "mannequin.glb": (MANNEQUIN_FITTED, MANNEQUIN_UNSEEN),
    **dict.fromkeys(("CesiumMan.glb", "Fox.glb", "RiggedFigure.glb", "RiggedSimple.glb"), ((), ())),
}


@dataclass(frozen=True)
class Fit:
    fitted: Change
    unseen: Change | None
    notes: str


def unseen_change(rig: Any, names: tuple[str, ...], *meshes: Any) -> Change:
    """`meshes` are the original, Limit Total's and the fitted one."""
    clips = part("scene.clips")
    chosen = clips.chosen_clips(rig, names)
    recorders = [part("scene.recorders").MeshRecorder([mesh], clips.frame_count(chosen)) for mesh in meshes]
    list(clips.play(chosen, "Measuring", *recorders))
    return Change(*(worst_and_typical(gaps_mm(recorders[0].frames, other.frames)) for other in recorders[1:]))


@functools.cache
def fit(name: str, influences: int) -> Fit:
    (rig, mesh), (fitted, unseen) = open_character(name), CLIPS[name]
    use_clips(*fitted)
    ops.budget(engine="CUSTOM", influences=influences)  # which, like Limit Total, does not round the weights
    report, copy = settings().budget.report, bpy.data.objects[f"{mesh.name}_Budget{influences}"]
    others = unseen_change(rig, unseen, mesh, limit_total(mesh, influences), copy) if unseen else None
    return Fit(Change.of(report), others, report.notes)


def never_worse() -> str:
    excess_mm = {}
    for name, influences in itertools.product(CLIPS, (2, 4)):
        for clips, change in (("fitted", fit(name, influences).fitted), ("other", fit(name, influences).unseen)):
            if change:
                excess_mm[f"{name} at {influences}, {clips} clips"] = change.after[0] - change.before[0]
    worse = [f"{case}, by {mm:.2g} mm" for case, mm in excess_mm.items() if mm > ROUNDING_MM]
    return "; ".join([f"{len(worse)} of {len(excess_mm)}", *worse])


def fox() -> str:
    return f'At 2 per vertex, {fit("Fox.glb", 2).fitted}. At 4, "{fit("Fox.glb", 4).notes}"'


def without_twist(helpers: int) -> str:
    options = "--remove-bones", TWIST_BONES, *(("--helper-bones", helpers) if helpers else ())
    report = program_report(f"twist{helpers}", "budget", data("characters/makehuman_moving.glb"), *options)
    return str(Change(*((gaps["worst_mm"], gaps["typical_mm"]) for gaps in (report["baseline"], report))))


_MANY_BONES = stand_in("MakeHuman, 9 per vertex, MovesA")
_MANNEQUIN = stand_in("another mannequin, a walk and an attack")
_SIX = stand_in("those three, Fox, RiggedFigure and RiggedSimple, at 2 and 4; no BrainStem")

ROWS = (
    Row(
        "Mannequin, 4 bones per vertex, fitted clips",
        "9.59 / 0.363 to 6.85 / 0.183",
        lambda: str(fit("makehuman_moving.glb", 4).fitted),
        _MANY_BONES,
    ),
    Row(
        "The same, other clips",
        "11.99 / 0.265 to 8.90 / 0.218",
        lambda: str(fit("makehuman_moving.glb", 4).unseen),
        stand_in("MovesB"),
    ),
    Row(
        "Mannequin, 2 bones per vertex, fitted clips",
        "typical 5.35 to 4.63",
        lambda: str(fit("mannequin.glb", 2).fitted),
        _MANNEQUIN,
    ),
    Row(
        "The same, other clips",
        "typical 5.85 to 5.58",
        lambda: str(fit("mannequin.glb", 2).unseen),
        stand_in("an idle and a punch"),
    ),
    Row(
        "CesiumMan, 2 bones per vertex", "49.9 / 5.60 to 46.8 / 4.86", lambda: str(fit("CesiumMan.glb", 2).fitted), SAME
    ),
    Row("Cases whose worst gap is above Limit Total's", "none, on six models", never_worse, _SIX),
    Row("Fox", "a gain close to zero, and it says so", fox, SAME),
    Row(
        "Twist bones removed",
        "worst about 100 either way",
        lambda: without_twist(0),
        stand_in("MakeHuman, played by the library"),
    ),
    Row(
        f"The same, with `--helper-bones {HELPER_BONES}`",
        "not offered",
        lambda: without_twist(HELPER_BONES),
        stand_in("the same"),
    ),
)
