"""Prints the figures in docs/assets.md and docs/faces.md. It needs `make build`, and the data in ../shared."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared/data"
SIMULATIONS, SAMPLES = DATA / "simulations", DATA / "caches/dem-bones"
TIMED_RUNS = 7

Report = dict[str, Any]


def bake(folder: Path, *words: object, output: str = "out.glb") -> Report:
    report = folder / "report.json"
    command = [ROOT / "build/bin/bonewright", "bake", *words, "-o", folder / output, "--report", report, "--force"]
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return dict(json.loads(report.read_text()))


def row(case: str, gaps: Report, remark: str = "") -> None:
    print(f"| {case} | {gaps['worst_mm']:.3g} / {gaps['typical_mm']:.3g} / {gaps['rms_mm']:.3g} | {remark} |")


def largest_gap(folder: Path, name: str, limit: float) -> None:
    source = SIMULATIONS / f"{name}.npz"
    grown = bake(folder, source, "--max-gap", limit)
    turns = [
        [bake(folder, source, *words)["solve_seconds"] for words in (("--max-gap", limit), ("--bones", grown["bones"]))]
        for _ in range(TIMED_RUNS)
    ]
    searched, plain = map(min, zip(*turns, strict=True))
    row(
        f"{name}, `--max-gap {limit}`",
        grown,
        f"{grown['bones']} bones, in {searched / plain:.1f} times a plain bake's time",
    )


def clips(folder: Path) -> None:
    walk, jog, rig = SIMULATIONS / "skirt_walk.npz", SIMULATIONS / "skirt_jog.npz", DATA / "characters/mannequin.glb"
    row("skirt_walk and skirt_jog together", bake(folder, walk, jog))
    bake(folder, walk, output="walk.glb")
    row("skirt_jog `--onto` the walk alone", bake(folder, jog, "--onto", folder / "walk.glb"))
    looped = bake(folder, jog, "--rig", rig, "--clips", "Jog_Fwd_Loop", "--loop")
    row("skirt_jog on the mannequin", looped["loop"]["unlooped"])
    row("The same, `--loop`", looped)

    row("cape", bake(folder, SIMULATIONS / "cape.npz"))
    thinned = bake(folder, SIMULATIONS / "cape.npz", "--key-tolerance", 2)
    row("The same, `--key-tolerance 2`", thinned, "{keys} keys of {keys_before}".format(**thinned["key_reduction"]))


def starts(folder: Path) -> None:
    source = (SAMPLES / "Bone_Anim.abc", "--units", "cm", "--blender", ROOT / "build/venv-blender/bin/python")
    for name, words, remark in (
        ("Trans", ("--keep", "bones"), "Weights solved"),
        ("Skin", ("--keep", "weights"), "Motion solved"),
        ("All", (), "Both refined"),
        ("Helpers", ("--lock-bones", ",".join(f"joint{i}" for i in range(1, 7))), "Six bones locked, two helpers free"),
    ):
        row(f"Dem Bones' Bone_{name}", bake(folder, *source, "--start", SAMPLES / f"Bone_{name}.fbx", *words), remark)


def face(folder: Path) -> None:
    report = bake(folder, DATA / "faces/ict_facekit.npz", "--shapes", "--bones", 40, "--influences", 8)
    row("Each shape", report, f"Solved in {report['solve_seconds']:.1f} s")
    row("200 mixes", report["mixes"])


def main(folder: Path) -> None:
    print("| Case | Worst / typical / RMS mm | |\n|---|---|---|")
    for name, limit in (("skirt", 40), ("skirt", 20), ("cape", 20)):
        largest_gap(folder, name, limit)
    clips(folder)
    starts(folder)
    face(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
