"""What the tests share: where things are, and running the program."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import bonewright

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
PROGRAM = ROOT / "build/bin/bonewright"
EXAMPLE = ROOT / "examples/skirt_walk.npz"
EXAMPLE_RMS_MM, EXAMPLE_WORST_MM = 1.37, 16  # what a default bake of it stays within, wherever it is placed

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared is absent")


def judge():
    """The scorer that owes nothing to this project."""
    sys.path.append(str(SHARED / "tools"))
    import score

    return score


def instruction_sets():
    """Those that this processor has: the library lists them when it is asked for another."""
    with pytest.raises(bonewright.InputError, match="it has ") as refused:
        bonewright.estimate_memory(1, 0, 1, simd="none")
    return str(refused.value).split("it has ")[1].split(", ")


def run(*arguments, status=0):
    done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stderr
    return done


def bake_file(source, output, *options):
    """Returns the report."""
    report = output.with_suffix(".json")
    run("bake", source, "-o", output, "--report", report, "--force", *options)
    return json.loads(report.read_text())


def measure_file(source, result, *options):
    report = result.with_suffix(".measured.json")
    run("measure", source, result, "--report", report, "--force", *options)
    return json.loads(report.read_text())


def refusal(source, *options):
    """Checks that a bake ends with status 2 and leaves nothing behind, and returns its message."""
    before = set(source.parent.iterdir())
    done = run(
        "bake", source, "-o", source.parent / "out.glb", "--report", source.parent / "out.json", *options, status=2
    )
    assert set(source.parent.iterdir()) == before
    assert not done.stdout
    return done.stderr


def save_cache(path, positions, triangles, save=np.savez, **more):
    with path.open("wb") as file:
        save(file, **({"positions": positions, "triangles": triangles, "fps": 24.0} | more))
    return path


def bake(positions, faces, **options):
    """In memory, at 30 frames a second. Checks what must hold for every bake."""
    baked = bonewright.bake(bonewright.Problem(positions, faces), **options)
    mesh = baked.model.meshes[0]
    assert mesh.skin_weights.min() >= 0
    assert np.abs(mesh.skin_weights.sum(axis=1) - 1).max() < 1e-5
    assert set(mesh.skin_joints[mesh.skin_weights > 0]) == set(range(1, len(mesh.joints)))
    assert baked.report.bones == len(mesh.joints) - 1 <= options.get("bones", 16)
    assert np.allclose(np.linalg.norm(mesh.normals, axis=1), 1)
    for channel in channels_of(baked.model, "rotation"):
        assert np.allclose(np.linalg.norm(channel.values, axis=1), 1)
        assert (np.sum(channel.values[1:] * channel.values[:-1], axis=1) >= 0).all()
    return baked


def channels_of(model, kind, clip=0):
    return [channel for channel in model.clips[clip].channels if channel.property == kind]


def played(model, frames, *, normals=False):
    return np.array([model.play(0, frame / 30, normals=normals) for frame in range(frames)])


def distances_mm(a, b):
    return 1000 * np.linalg.norm(a - b, axis=-1)


def angles_deg(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), np.sum(a * b, axis=-1)))


def note_codes(report):
    return [note.code for note in report.note_details]
