# SPDX-License-Identifier: GPL-3.0-or-later
"""Prints the figures that BoneBake's and JointForge's manuals give, beside those of the installed extension."""

import argparse
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests/blender"))
import installing

# For each table, its tool and the add-on whose manual it quotes.
TABLES = {
    "bake": ("Motion to Bones", "BoneBake"),
    "budget": ("Engine Budget", "BoneBake"),
    "correctives": ("Correctives", "JointForge"),
}


def take_standard_output() -> TextIO:
    """Blender's own chatter then goes to standard error."""
    tables = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    return tables


def run(arguments: argparse.Namespace, out: TextIO) -> None:
    installing.install()  # the modules below need the extension
    import bpy

    import bake_rows
    import budget_rows
    import corrective_rows

    if arguments.cesium_man:
        return print(corrective_rows.cesium_man(), file=out)
    rows = {"bake": bake_rows.ROWS, "budget": budget_rows.ROWS, "correctives": corrective_rows.ROWS}
    print(f"Blender {bpy.app.version_string}, on {os.cpu_count()} cores.", file=out)
    for name in arguments.table or TABLES:
        print("\n| {} | {} | Bonewright | Input |\n|---|---|---|---|".format(*TABLES[name]), file=out)
        for row in rows[name]:
            print("|", " | ".join(row.cells()), "|", file=out)


def run_and_leave(benchmark: Callable[[argparse.Namespace, TextIO], None], arguments: argparse.Namespace) -> None:
    try:
        benchmark(arguments, take_standard_output())
    except Exception:
        traceback.print_exc()
        installing.leave(1)
    installing.leave(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", action="append", choices=TABLES, help="only this one; may be repeated")
    parser.add_argument("--cesium-man", action="store_true", help="one figure alone, to compare two Blenders by")
    run_and_leave(run, parser.parse_args())


if __name__ == "__main__":
    main()
