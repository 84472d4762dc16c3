# SPDX-License-Identifier: GPL-3.0-or-later
"""Times bakes of many rigid pieces with the default settings, from Use Selected to the report."""

import argparse
import sys
import time
from pathlib import Path
from typing import Any, TextIO

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/blender"))
import installing
from published import run_and_leave

FRAMES, COLUMNS = 100, 40
CASES = ("keyed", "keyed, joined", "rigid bodies", "rigid bodies, baked", "instances")


def build(case: str, pieces: int) -> list[Any]:
    """The objects to select."""
    import bpy

    import scenes

    scenes.new_file()
    bpy.context.scene.frame_end = FRAMES
    if case == "instances":
        return [scenes.debris(pieces)]
    if case.startswith("keyed"):
        return list(scenes.keyed_wall(COLUMNS, pieces // COLUMNS))
    bricks = scenes.falling_wall(COLUMNS, pieces // COLUMNS)[0]
    if case.endswith("baked"):
        cache = bpy.context.scene.rigidbody_world.point_cache
        cache.frame_end = FRAMES
        with bpy.context.temp_override(point_cache=cache):
            bpy.ops.ptcache.bake(bake=True)
    bpy.context.scene.frame_set(1)
    return list(bricks)


def run(arguments: argparse.Namespace, out: TextIO) -> None:
    installing.install()  # the modules below need the extension
    import bpy

    from judging import ops, settings
    from scenes import select

    print(f"Blender {bpy.app.version_string}, {arguments.pieces} pieces, {FRAMES} frames.", file=out)
    print("\n| Source | Seconds | CPU seconds | Bones | Worst gap, mm |\n|---|--:|--:|--:|--:|", file=out)
    for case in arguments.case or CASES:
        select(*build(case, arguments.pieces))
        began, cpu = time.perf_counter(), time.process_time()
        ops.use_selected()
        ops.bake(join=case.endswith("joined"))
        seconds, cpu, report = time.perf_counter() - began, time.process_time() - cpu, settings().bake.report
        print(f"| {case} | {seconds:.1f} | {cpu:.1f} | {report.bones} | {report.worst_mm:.3f} |", file=out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", action="append", choices=CASES, help="only this one; may be repeated")
    parser.add_argument("--pieces", type=int, default=1000, help=f"a multiple of {COLUMNS}")
    run_and_leave(run, parser.parse_args())


if __name__ == "__main__":
    main()
