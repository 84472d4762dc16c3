"""A Python script as it was written for release 0.1.0. It uses all three tools on a flag, and checks what they give."""

import json
from pathlib import Path

import numpy as np

import bonewright

cache = np.load(Path(__file__).parent / "inputs/flag.npz")
frames, triangles = cache["positions"], cache["triangles"]


def worst_mm(model, clip):
    played = np.array([model.play(clip, seconds=frame / 24) for frame in range(len(frames))])
    return 1000 * np.linalg.norm(played[:, -frames.shape[1] :] - frames, axis=2).max()


# Motion to Bones
problem = bonewright.Problem(frames, triangles, fps=24, name="Wind")
stages = []
baked = bonewright.bake(problem, bones=6, engine="unity", prefix="Flag", progress=lambda stage, _: stages.append(stage))
report, mesh = baked.report, baked.model.meshes[0]
assert stages
assert [node.name for node in baked.model.nodes[:2]] == ["Flag_Root", "Flag_001"]
assert mesh.skin_weights.shape == (frames.shape[1], bonewright.engines()["unity"].influences)
assert abs(report.gaps.worst_mm - worst_mm(baked.model, "Wind")) < 0.01
assert report.gaps.rms_mm < report.baseline.rms_mm / 5
assert json.loads(report.json)["bones"] == report.bones == 6
assert "My flag" in report.html("My flag", up="z")
assert abs(bonewright.measure(problem, baked.model).gaps.rms_mm - report.gaps.rms_mm) < 0.001

asset = bonewright.Problem(bonewright.Pulled(len(frames), lambda frame: frames[frame]), triangles, fps=24)
asset.add_target("Copy", frames[0], triangles)
asset.set_pins(range(8))
asset.set_importance(np.ones(frames.shape[1]))
job = bonewright.start_bake(asset, max_gap_mm=15, key_tolerance_mm=1, loop=True, loop_seconds=0.2, device="cpu")
while not job.poll(1):
    assert 0 <= job.done <= 1
report = job.result().report
assert report.max_gap_met
assert report.unlooped.worst_mm <= 15
assert report.pinned_mm < 0.01
assert report.bones in [step.bones for step in report.curve]
assert len(report.targets) == 1

gust = bonewright.Problem(frames, triangles, fps=24, name="Gust")
gust.set_start(baked.model, keep="weights")
both = bonewright.bake(gust).model
assert [clip.name for clip in both.clips] == ["Wind", "Gust"]
assert worst_mm(both, "Gust") < 1.5 * baked.report.gaps.worst_mm

# Engine Budget, on that bake as a character
character = bonewright.Model(baked.model.nodes, baked.model.meshes, baked.model.clips)
lighter = bonewright.budget(character, influences=2, clips=["Wind"], fps=24)
assert (lighter.model.meshes[0].skin_weights > 0).sum(axis=1).max() == 2
assert lighter.report.gaps.rms_mm < lighter.report.baseline.rms_mm

# Correctives
joints = bonewright.find_joints(character, smoothing=2)
corrected = bonewright.correct(character, smoothing=2, max_keys=20, mixed_poses=20, skip_joints=[joints[-1].name])
assert 0 < corrected.report.keys == len(corrected.model.meshes[0].shapes) <= 20
assert corrected.report.gaps.rms_mm < corrected.report.baseline.rms_mm
table = bonewright.DriverTable.from_json(corrected.drivers.json)
assert [key.shape for key in table.keys] == [shape.name for shape in corrected.model.meshes[0].shapes]
assert table.amounts(character, "Wind", seconds=0.25).max() > 0
driven = bonewright.drive(corrected.model, table, character)
assert np.allclose(driven.play("Wind", 0.2), corrected.model.play("Wind", 0.2), atol=1e-5)

# Errors
for options, kind in (({"bones": 5000}, bonewright.InputError), ({"max_memory": 1000}, bonewright.MemoryLimitError)):
    try:
        bonewright.bake(problem, **options)
    except kind:
        continue
    raise AssertionError(f"{options} was not refused")
