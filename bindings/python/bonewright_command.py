"""The `bonewright` command of an installed wheel.

It stands outside the package, since importing numpy would take longer than a small bake.
"""

import os
import sys


def main() -> int:
    program = os.path.join(os.path.dirname(__file__), "bonewright", "bonewright")
    os.environ.setdefault("BONEWRIGHT_PYTHON", sys.executable)  # where it looks for the `bpy` module
    if sys.platform != "win32":
        os.execv(program, [program, *sys.argv[1:]])

    import signal
    import subprocess

    signal.signal(signal.SIGINT, lambda *_: None)  # the program hears Ctrl+C too, and ends in good order
    return subprocess.call([f"{program}.exe", *sys.argv[1:]])
