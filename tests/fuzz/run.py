"""Runs each fuzzer that a preset built, and prints how many inputs it tried.

An input that fails is left in build/PRESET/failed, and the command that is printed runs it again.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/python"))

from seeds import OTHER_SEEDS, seeds  # noqa: E402

# No input of a few kilobytes has a reason to take more memory than this.
LIMITS = ("-malloc_limit_mb=100", "-rss_limit_mb=1500", "-max_len=8192")
# With a mutator of our own, libFuzzer would try long inputs from the start. Its entropic schedule searches a list for
# each edge that an input takes, which in a program of this size takes several times as long as the input.
TUNING = ("-len_control=100", "-entropic=0")


def targets(build):
    """A command and its seeds for each name."""
    readers = {name: ([build / "bin/fuzz_readers", f"--reader={name}"], own) for name, own in seeds().items()}
    others = [source.stem for source in Path(__file__).parent.glob("*.cpp") if source.stem != "readers"]
    return readers | {name: ([build / f"bin/fuzz_{name}"], OTHER_SEEDS[name]) for name in others}


def fuzz(build, name, command, inputs, seconds):
    slow = name == "api"  # each of its inputs is a whole job or two, and libFuzzer runs every seed
    runs, cuts, patience = (40, 1, 600) if slow else (2000, 50, 60)
    length = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", f"-runs={runs}"]
    corpus = build / "corpus" / name
    shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir(parents=True)
    for index, seed in enumerate(inputs):
        for size in range(len(seed), 0, -1 - len(seed) // cuts):  # whole, and cut short
            (corpus / f"seed{index}-{size}").write_bytes(seed[:size])
    flags = [*LIMITS, *TUNING, *length, f"-timeout={patience}", "-print_final_stats=1"]
    flags.append(f"-artifact_prefix={build}/failed/{name}-")
    in_memory = {"TMPDIR": "/dev/shm"} if os.access("/dev/shm", os.W_OK) else {}  # each input is a file
    done = subprocess.run(
        [*command, *flags, corpus], env=os.environ | in_memory, capture_output=True, text=True, errors="replace"
    )
    if done.returncode != 0:
        print(f"{done.stderr[-6000:]}\n{name} FAILED: {' '.join(map(str, command))} FILE", flush=True)
        return False
    runs, edges = (re.findall(pattern, done.stderr)[-1] for pattern in (r"executed_units: (\d+)", r"cov: (\d+)"))
    print(f"{name}: {runs} inputs, {edges} edges", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the fuzzers to run [all]")
    parser.add_argument("--seconds", type=int, help="for each, from a new seed; without it, a short seeded run")
    parser.add_argument("--preset", default="fuzz", choices=("fuzz", "fuzz-long"))
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    build = ROOT / "build" / arguments.preset
    known = targets(build)
    (build / "failed").mkdir(exist_ok=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        passed = list(
            pool.map(lambda name: fuzz(build, name, *known[name], arguments.seconds), arguments.names or known)
        )
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
