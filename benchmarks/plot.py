"""plot.py FIGURES.json OUT.png: draws gap against time from a run of the baselines suite with a peer."""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt

QUALITIES = ("fast", "normal", "best")


def main(figures: Path, picture: Path) -> None:
    cases = json.loads(figures.read_text())["baselines"]["cases"]
    cases = [case for case in cases if case["baselines"]["dem_bones"]["bones_used"] > 1]
    figure, grid = plt.subplots(2, (len(cases) + 1) // 2, figsize=(13, 5.6), sharex=True, layout="constrained")
    for case, axes in zip(cases, grid.flat, strict=False):
        ours = [case["modes"][quality] for quality in QUALITIES]
        peer, tuned = case["baselines"]["dem_bones"], case["baselines"]["dem_bones_tuned"]
        axes.plot(
            [m["solve_seconds"] for m in ours],
            [m["rms_mm"] for m in ours],
            "o-",
            label="Bonewright's solve: fast, normal, best",
        )
        whole = case["command"]["command_seconds"]
        axes.plot(whole, case["modes"]["normal"]["rms_mm"], "*", markersize=11, label="Bonewright's whole command")
        axes.plot(case["peer_seconds"], peer["rms_mm"], "s", label="Dem Bones' solve")
        scaled = case["peer_seconds"] * tuned["seconds"] / peer["seconds"]
        axes.plot(scaled, tuned["rms_mm"], "D", label="Dem Bones, tuned (time scaled from its recorded ratio)")
        axes.set(
            xscale="log", ylim=(0, 1.1 * peer["rms_mm"]), title=f"{case['name']}, {case['baselines']['bones']} bones"
        )
        axes.grid(alpha=0.3)
    figure.supxlabel("seconds")
    figure.supylabel("RMS gap, mm")
    figure.legend(*grid.flat[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(picture, dpi=80)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
