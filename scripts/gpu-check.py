#!/usr/bin/env python3
"""Checks the CUDA backend on this machine's card: the tests, compute-sanitizer and the benchmark.

It ends with a table of the times, in Markdown. The exit status is 0 if all passed, 1 if any failed, and 77
if none failed but some were skipped.
"""

from __future__ import annotations

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
SKIPPED = 77
SECONDS_IN_ALL = 460  # so that it ends within eight minutes, whatever hangs
RUNNING: set[int] = set()  # the process groups of the checks


@dataclass
class Check:
    name: str
    command: list[str]
    most_seconds: float
    lacking: str = ""  # why it cannot run here


@dataclass
class Outcome:
    name: str
    status: str  # passed, failed or skipped
    seconds: float
    output: str


def run(check: Check, environment: dict[str, str], deadline: float) -> Outcome:
    if check.lacking:
        return Outcome(check.name, "skipped", 0, check.lacking)
    start = time.monotonic()
    limit = max(0.0, min(check.most_seconds, deadline - start))
    with subprocess.Popen(
        check.command,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        start_new_session=True,  # the benchmark and the sanitizer start processes of their own
    ) as process:
        RUNNING.add(process.pid)
        try:
            output = process.communicate(timeout=limit)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            output = process.communicate()[0] + f"\nStopped after {limit:.0f} s."
        finally:
            RUNNING.discard(process.pid)
    status = {0: "passed", SKIPPED: "skipped"}.get(process.returncode, "failed")
    return Outcome(check.name, status, round(time.monotonic() - start, 1), output[-20_000:])


def interrupt(*_: object) -> None:
    for group in list(RUNNING):
        os.killpg(group, signal.SIGKILL)
    raise KeyboardInterrupt


def rounds(programs: Path, arguments: argparse.Namespace, figures: Path) -> list[list[Check]]:
    """The checks of one round run side by side. The benchmark runs alone."""
    tests = [str(programs / "bonewright_tests"), "--warn", "NoTests"]
    bench = [str(programs / "bonewright-bench"), "gpu", "--example", str(HERE / "example.npz"), "--json", str(figures)]
    bench += ["--cuda-module", str(arguments.module), "--threads", str(len(os.sched_getaffinity(0)))]
    bench += ["--tiny"] if arguments.tiny else []
    no_baselines = "" if arguments.baselines.is_file() else f"there is no {arguments.baselines}"

    sanitizer = shutil.which("compute-sanitizer") or shutil.which("compute-sanitizer", path="/usr/local/cuda/bin")
    no_sanitizer = "left out by --tiny" if arguments.tiny else "" if sanitizer else "compute-sanitizer is not installed"
    sanitizers = []
    for tool in ("memcheck", "racecheck", "synccheck", "initcheck"):
        command = [str(sanitizer), "--tool", tool, "--error-exitcode", "1"]
        if tool in ("racecheck", "synccheck"):  # only our own kernels' barriers are in question
            command += ["--kernel-name", "kns=for_each_"]
        sanitizers.append(Check(tool, [*command, *tests, "[sanitize]"], 180, no_sanitizer))
    return [
        [Check("steps", [*tests, "[backend]"], 60)],
        [Check("solves", [*tests, "[cuda]"], 90), Check("baselines", [*tests, "[baselines]"], 90, no_baselines)],
        [Check("benchmark", bench, 150)],
        sanitizers,
    ]


def check_all(folder: Path, arguments: argparse.Namespace) -> int:
    """The programs are unpacked in that folder."""
    deadline = time.monotonic() + SECONDS_IN_ALL
    environment = dict(
        os.environ,
        LD_LIBRARY_PATH=os.pathsep.join(filter(None, [str(folder / "lib"), os.environ.get("LD_LIBRARY_PATH")])),
        BONEWRIGHT_TEST_MODULE=str(arguments.module),
        BONEWRIGHT_TEST_BASELINES=str(arguments.baselines),
    )
    listing = [str(folder / "bin/bonewright"), "devices", "--cuda-module", str(arguments.module)]
    devices = run(Check("devices", listing, 60), environment, deadline)
    print(devices.output, end="", flush=True)

    outcomes: list[Outcome] = []
    figures = folder / "figures.json"
    for checks in rounds(folder / "bin", arguments, figures):
        if outcomes and outcomes[0].status == "skipped":  # the first finds out whether there is a card
            checks = [Check(check.name, [], 0, "there is no card") for check in checks]
        with ThreadPoolExecutor(len(checks)) as pool:
            for outcome in pool.map(lambda check: run(check, environment, deadline), checks):
                print(f"{outcome.name:10} {outcome.status:8} {outcome.seconds:6.1f} s", flush=True)
                outcomes.append(outcome)

    result = {
        "format": "bonewright-gpu-check",
        "version": 2,
        "devices": devices.output.splitlines(),
        "checks": [asdict(outcome) for outcome in outcomes],
        "benchmark": json.loads(figures.read_text())["gpu"] if figures.exists() else None,
    }
    arguments.json.write_text(json.dumps(result, indent=2) + "\n")
    if result["benchmark"]:
        print(next(outcome.output for outcome in outcomes if outcome.name == "benchmark"), end="")
    statuses = {outcome.status for outcome in [devices, *outcomes]}
    return 1 if "failed" in statuses else SKIPPED if "skipped" in statuses else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", nargs="?", type=Path, default=Path("gpu-check.json"), help="the file to write")
    parser.add_argument("--baselines", type=Path, default=HERE / "baselines.json", help="cases, beside their data")
    parser.add_argument("--module", type=Path, help="a module to check in place of this folder's")
    parser.add_argument("--tiny", action="store_true", help="for an emulated card: a tiny benchmark, and no sanitizer")
    arguments = parser.parse_args()
    arguments.json.write_text("")  # a bad name should cost no time
    signal.signal(signal.SIGINT, interrupt)

    with tempfile.TemporaryDirectory(dir=arguments.json.resolve().parent) as name:  # /tmp may not let programs run
        with tarfile.open(HERE / "programs.tar.gz") as programs:
            programs.extractall(name)
        arguments.module = arguments.module or Path(name) / "lib/libbonewright_cuda.so"
        return check_all(Path(name), arguments)


if __name__ == "__main__":
    sys.exit(main())
