"""Prints the figures in docs/assets.md, faces.md and detail-keys.md. It needs `make build`, gltfpack and ../shared."""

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


def run(folder: Path, *words: object) -> Report:
    report = folder / "report.json"
    command = [ROOT / "build/bin/bonewright", *words, "--report", report, "--force"]
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return dict(json.loads(report.read_text()))


def bake(folder: Path, *words: object, output: str = "out.glb") -> Report:
    return run(folder, "bake", *words, "-o", folder / output)


def time_ratio(folder: Path, source: Path, options: tuple[object, ...], plain_options: tuple[object, ...]) -> float:
    """Of two solves that are run in turns."""
    turns = [
        [bake(folder, source, *words)["solve_seconds"] for words in (options, plain_options)] for _ in range(TIMED_RUNS)
    ]
    seconds, plain_seconds = map(min, zip(*turns, strict=True))
    return float(seconds / plain_seconds)


def kilobytes(file: Path) -> str:
    return f"{file.stat().st_size / 1000:,.0f} kB"


def row(case: str, gaps: Report, remark: str = "") -> None:
    print(f"| {case} | {gaps['worst_mm']:.3g} / {gaps['typical_mm']:.3g} / {gaps['rms_mm']:.3g} | {remark} |")


def largest_gap(folder: Path, name: str, limit: float) -> None:
    source = SIMULATIONS / f"{name}.npz"
    grown = bake(folder, source, "--max-gap", limit)
    ratio = time_ratio(folder, source, ("--max-gap", limit), ("--bones", grown["bones"]))
    row(f"{name}, `--max-gap {limit}`", grown, f"{grown['bones']} bones, in {ratio:.1f} times an ordinary bake's time")


def clips(folder: Path) -> None:
    walk, jog, rig = SIMULATIONS / "skirt_walk.npz", SIMULATIONS / "skirt_jog.npz", DATA / "characters/mannequin.glb"
    row("skirt_walk and skirt_jog together", bake(folder, walk, jog))
    bake(folder, walk, output="walk.glb")
    row("skirt_jog `--onto` the walk alone", bake(folder, jog, "--onto", folder / "walk.glb"))
    looped = bake(folder, jog, "--rig", rig, "--clips", "Jog_Fwd_Loop", "--loop")
    row("skirt_jog on the mannequin", bake(folder, jog, "--rig", rig, "--clips", "Jog_Fwd_Loop"))
    row("The same, `--loop`", looped)
    row("flag, `--loop`", bake(folder, SIMULATIONS / "flag.npz", "--loop"))
    found = bake(folder, SIMULATIONS / "flag.npz", "--find-loop", 1)
    row("flag, `--find-loop 1`", found, "{frames} frames, from frame {first_frame}".format(**found["clips"][0]))

    row("cape", bake(folder, SIMULATIONS / "cape.npz"))
    thinned = bake(folder, SIMULATIONS / "cape.npz", "--key-tolerance", 2)
    row(
        "The same, `--key-tolerance 2`", thinned, "{keys} keyframes of {keys_before}".format(**thinned["key_reduction"])
    )


def packed(folder: Path) -> None:
    source, small = SIMULATIONS / "skirt.npz", folder / "small.glb"
    flags = "-cc", "-af", "30", "-vp", "16", "-ar", "16", "-kn", "-ke", "-km"
    for case, words in (("", ()), (", and 8 detail keys with opposites", ("--detail-keys", 8, "--positive-amounts"))):
        report = bake(folder, source, "--engine", "unreal", "--influences", 4, *words)
        row(f"skirt, with weights of 8 bits{case}", report, kilobytes(folder / "out.glb"))
        subprocess.run(["gltfpack", "-i", str(folder / "out.glb"), "-o", str(small), *flags], check=True)
        moved_mm = run(folder, "measure", folder / "out.glb", small)["worst_mm"]
        remark = f"{kilobytes(small)}. No vertex moved by more than {moved_mm:.2f} mm"
        row("The same, after gltfpack", run(folder, "measure", source, small), remark)


def detail_keys(folder: Path) -> None:
    print("\n| Source | Keys | RMS gap, mm | Shading angle | File | Time |\n|---|--:|--:|--:|--:|--:|")
    for name in ("skirt", "cape", "flag", "jelly"):
        source = SIMULATIONS / f"{name}.npz"
        for keys in (0, 4, 8, 16):
            ratio = time_ratio(folder, source, ("--detail-keys", keys), ()) if keys else 1
            report = bake(folder, source, "--detail-keys", keys)
            figures = f"{report['rms_mm']:.2f} | {report['shading_deg']:.1f} | {kilobytes(folder / 'out.glb')}"
            print(f"| {'' if keys else name} | {keys} | {figures} | {ratio:.1f} |")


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
    packed(folder)
    starts(folder)
    face(folder)
    detail_keys(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
