"""Prints the tables in docs/performance.md of what correctives cost, and how close they come.

It needs `make build`, and the data and the glTF player in ../shared. The references are made with numpy.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[1]
sys.path += [str(ROOT.parent / "shared/tools"), str(ROOT / "tests/python")]

import score  # noqa: E402

import deformers  # noqa: E402

CHARACTERS = ROOT.parent / "shared/data/characters"
UNITY = ("--engine", "unity")

# All of a character's other clips are unseen.
FITTED_CLIPS = {
    "mannequin": "Walk_Loop,Sword_Attack,Crouch_Fwd_Loop,Roll",
    "horse": "Walk,Run,Rear",
    "arnaud": "walk,run",
    "human": "Angry,Backflip,Bow",
}


def correct(name: str, output: Path, *flags: str) -> Any:
    """Returns the report."""
    report = output.with_suffix(".json")
    command = ["correct", CHARACTERS / f"{name}.glb", "-o", output, "--report", report, "--force", *flags]
    subprocess.run([ROOT / "build/bin/bonewright", *map(str, command)], check=True, capture_output=True)
    return json.loads(report.read_text(encoding="utf-8"))


def pair(gaps: dict[str, float]) -> str:
    return f"{gaps['worst_mm']:.3g} / {gaps['typical_mm']:.3g}"


def cost_row(name: str, output: Path) -> str:
    report = correct(name, output, *UNITY)
    added = output.stat().st_size - (CHARACTERS / f"{name}.glb").stat().st_size
    cells = [name, len(report["clips"]), report["smoothing"], report["keys"], f"{added / 1e6:.2f}"]
    cells += [f"{report['bytes']['memory'] / 1e6:.2f}", "{mean:.0f} / {most}".format(**report["active_keys"])]
    return " | ".join(map(str, [*cells, pair(report["baseline"]), pair(report)]))


def frame_gaps_mm(source: Any, result: Any, clip: str, smoothing: int) -> NDArray[np.float64]:
    """For plain skinning and then the result, each frame's worst and typical gap."""
    plain, corrected = (
        score.play(asset, asset.meshes, score.clip_states(asset, [clip], source)) for asset in (source, result)
    )
    parts, start = [], 0
    for mesh in source.meshes:
        first, point = deformers.weld(mesh.rest, mesh.joints, mesh.weights)
        posed = plain[:, start + first]
        parts.append(deformers.delta_mush(mesh.rest[first], point[mesh.triangles], posed, smoothing)[:, point])
        start += len(mesh.rest)
    gaps = 1000 * np.linalg.norm(np.array([plain, corrected]) - np.concatenate(parts, axis=1), axis=-1)
    return np.stack([gaps.max(axis=-1), np.percentile(gaps, 95, axis=-1)], axis=-1)


def unseen_row(name: str, output: Path, *flags: str) -> str:
    report = correct(name, output, "--clips", FITTED_CLIPS[name], *flags)
    source, result = score.Asset(CHARACTERS / f"{name}.glb"), score.Asset(output)
    unseen = [clip for clip in source.clips if clip not in FITTED_CLIPS[name].split(",")]
    clips = [frame_gaps_mm(source, result, clip, report["smoothing"]) for clip in unseen]
    left = np.array([gaps[1, :, 0].max() / gaps[0, :, 0].max() for gaps in clips if gaps[0].max() > 0.01])
    before, after = (
        pair({"worst_mm": gaps[:, 0].max(), "typical_mm": float(np.median(gaps[:, 1]))})
        for gaps in np.concatenate(clips, axis=1)
    )
    cells = [
        f"{name}, {'Unity' if flags else 'defaults'}",
        report["keys"],
        f"{pair(report['baseline'])} to {pair(report)}",
    ]
    cells += [f"{before} to {after}", f"{np.sum(left > 1)} of {len(left)}", f"{left.max():.2f}"]
    return " | ".join(map(str, cells))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "corrected.glb")
        for name in FITTED_CLIPS:
            print(f"| {cost_row(name, output)} |", flush=True)
        print()
        for name in FITTED_CLIPS:
            for flags in (UNITY, ()):
                print(f"| {unseen_row(name, output, *flags)} |", flush=True)


if __name__ == "__main__":
    main()
