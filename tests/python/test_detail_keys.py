"""Morph targets for what the bones miss."""

import json

import numpy as np
import pytest

import bonewright
import dressing
import meshes
from bonewright import InputError
from characters import TIMES
from gltf_files import Gltf
from support import (
    SHARED,
    angles_deg,
    bake,
    bake_file,
    channels_of,
    distances_mm,
    judge,
    measure_file,
    needs_shared,
    note_codes,
    played,
    refusal,
    run,
    save_cache,
)

FRAMES = 24
SOURCE = meshes.wrinkled(frames=FRAMES)
KEYS = {"bones": 6, "detail_keys": 4}


@pytest.fixture(scope="module")
def plain():
    return bake(*SOURCE, bones=6)


@pytest.fixture(scope="module")
def keyed():
    return bake(*SOURCE, **KEYS)


def shading_deg(model):
    return angles_deg(played(model, FRAMES, normals=True), meshes.vertex_normals(*SOURCE)).mean()


def test_keys_bring_back_the_wrinkles_and_their_lighting(plain, keyed):
    gaps = distances_mm(played(keyed.model, FRAMES), SOURCE[0])
    assert keyed.report.gaps.worst_mm == pytest.approx(gaps.max(), rel=1e-3)
    assert keyed.report.gaps.rms_mm < 0.5 * plain.report.gaps.rms_mm
    assert shading_deg(keyed.model) < 0.4 * shading_deg(plain.model)
    assert keyed.report.shading_deg == pytest.approx(shading_deg(keyed.model), rel=0.1)


def test_keys_are_named_and_keyed_within_one(keyed):
    shapes, (amounts,) = keyed.model.meshes[0].shapes, channels_of(keyed.model, "amounts")
    assert [shape.name for shape in shapes] == [f"Bone_Detail_{n}" for n in (1, 2, 3, 4)]
    assert all(shape.normal_offsets is not None and shape.amount == 0 for shape in shapes)
    assert np.abs(amounts.values).max(axis=0) == pytest.approx(1)


def test_solving_them_with_the_bones_beats_adding_them_afterwards(plain, keyed):
    mesh = plain.model.meshes[0]
    matrices = np.array([plain.model.pose(0, frame / 30)[mesh.joints] @ mesh.inverse_binds for frame in range(FRAMES)])
    blends = np.einsum("vi,fviab->fvab", mesh.skin_weights, matrices[:, mesh.skin_joints, :3, :3])
    missed = np.linalg.solve(blends, (SOURCE[0] - played(plain.model, FRAMES))[..., None]).reshape(FRAMES, -1)
    left = np.linalg.svd(missed, compute_uv=False)[KEYS["detail_keys"] :]
    assert keyed.report.gaps.rms_mm < 1000 * np.sqrt(np.square(left).sum() / (missed.size / 3))


def test_a_key_leaves_out_the_vertices_that_it_does_not_move():
    positions, triangles = meshes.mostly_still()
    shapes = bake(positions, triangles, bones=8, detail_keys=4).model.meshes[0].shapes
    assert max(len(shape.vertices) for shape in shapes) < 0.1 * positions.shape[1]


def test_unreal_gets_no_offset_that_it_would_drop(keyed):
    def lengths_mm(baked):
        return 1000 * np.linalg.norm(np.vstack([shape.offsets for shape in baked.model.meshes[0].shapes]), axis=1)

    unreal = bake(*SOURCE, engine="unreal", **KEYS)
    assert lengths_mm(keyed).min() < 0.15 < lengths_mm(unreal).min()
    assert unreal.report.gaps.rms_mm < 1.1 * keyed.report.gaps.rms_mm


def test_godot_gets_morphed_normals_of_unit_length(plain):
    baked = bake(*SOURCE, engine="godot", **KEYS)
    mesh = baked.model.meshes[0]
    for shape in mesh.shapes:
        assert np.linalg.norm(mesh.normals[shape.vertices] + shape.normal_offsets, axis=1) == pytest.approx(1, abs=1e-4)
    assert shading_deg(baked.model) < 0.5 * shading_deg(plain.model)


def test_seams_stay_shut():
    positions, triangles = meshes.wrinkled(24, 12)
    frames = played(bake(*meshes.unwelded(positions, triangles), **KEYS).model, FRAMES)
    first_copy = np.unique(triangles.ravel(), return_index=True)[1]
    assert np.array_equal(frames, frames[:, first_copy[triangles.ravel()]])


def test_an_artists_hard_edges_stay_hard():
    positions, triangles = meshes.unwelded(*meshes.wrinkled(24, 12))
    flat = meshes.vertex_normals(positions, triangles)
    problem = bonewright.Problem(positions, triangles, rest=positions[0], rest_normals=flat[0])
    model = bonewright.bake(problem, bones=4, detail_keys=16).model
    assert angles_deg(played(model, FRAMES, normals=True), flat).mean() < 2


def test_what_bones_meet_exactly_gets_no_keys_and_a_note():
    baked = bake(*meshes.debris(3), detail_keys=4)
    assert not baked.model.meshes[0].shapes
    assert "unused_detail_keys" in note_codes(baked.report)
    assert baked.report.gaps.worst_mm < 0.01


@pytest.mark.parametrize("frames", [2, 3, 5])
def test_there_may_be_more_keys_than_frames(frames):
    positions, triangles = meshes.wrinkled(frames=frames)
    baked = bake(positions, triangles, bones=2, detail_keys=64)
    assert len(baked.model.meshes[0].shapes) <= frames
    assert distances_mm(played(baked.model, frames), positions).max() < 0.5


def test_a_long_clip_that_never_repeats_still_gains():
    u, v, triangles = meshes.grid(16, 8)
    times = np.arange(1500)[:, None]
    heights = sum(0.01 * np.sin(n * 3 * u + n % 3 * 4 * v + 0.07 * n**0.5 * times) for n in range(1, 9))
    positions = np.stack(np.broadcast_arrays(u, v, heights), axis=-1).astype("f4")
    plain, keyed = (bake(positions, triangles, bones=2, detail_keys=keys).report for keys in (0, 2))
    assert keyed.cost.detail_keys == 2
    assert keyed.gaps.rms_mm < 0.95 * plain.gaps.rms_mm


def test_pinned_vertices_stay_exact():
    problem = bonewright.Problem(*SOURCE)
    problem.set_pins(range(24))
    assert distances_mm(played(bonewright.bake(problem, **KEYS).model, FRAMES), SOURCE[0])[:, :24].max() < 0.01


def test_threads_do_not_change_the_result(keyed):
    one = bake(*SOURCE, threads=1, **KEYS)
    assert np.array_equal(played(one.model, FRAMES), played(keyed.model, FRAMES))


def test_frames_that_are_streamed_come_as_close():
    positions, triangles = meshes.wrinkled(80, 50, 60)
    problem = bonewright.Problem(bonewright.Pulled(60, positions.__getitem__), triangles)
    options = KEYS | {"threads": 1}
    limit = (
        bonewright.estimate_memory(positions.shape[1], triangles.size, 60, pulled=True, **options)
        - positions.nbytes // 2
    )
    held, streamed = (bonewright.bake(problem, max_memory=most, **options).report for most in (2 * limit, limit))
    assert (streamed.gaps.rms_mm, streamed.shading_deg) == pytest.approx((held.gaps.rms_mm, held.shading_deg), rel=0.03)


def test_a_target_gets_the_same_keys(plain):
    truth, triangles = meshes.subdivided(*SOURCE)
    problem = bonewright.Problem(*SOURCE)
    problem.add_target("Fine", truth[0], triangles)
    baked = bonewright.bake(problem, **KEYS)
    fine, own = baked.model.meshes
    assert [shape.name for shape in fine.shapes] == [shape.name for shape in own.shapes]
    gaps = distances_mm(played(baked.model, FRAMES)[:, : truth.shape[1]], truth)
    assert np.sqrt(np.mean(gaps**2)) < 0.6 * plain.report.gaps.rms_mm
    assert baked.report.targets[0].worst_mm == pytest.approx(gaps.max(), rel=0.01)


def test_a_loop_closes_the_amounts():
    baked = bake(*SOURCE, loop=True, **KEYS)
    (amounts,) = channels_of(baked.model, "amounts")
    assert np.array_equal(amounts.values[0], amounts.values[-1])
    assert baked.report.unlooped.rms_mm < 0.7 * bake(*SOURCE, loop=True, bones=6).report.unlooped.rms_mm


def test_the_tolerance_answers_for_bones_and_amounts_together():
    source = meshes.wrinkled(24, 12, 120)
    full, fewer = (bake(*source, key_tolerance_mm=mm, **KEYS).model for mm in (0, 2))
    assert 1.5 < distances_mm(played(full, 120), played(fewer, 120)).max() <= 2
    assert len(channels_of(fewer, "amounts")[0].times) < 0.7 * 120


@pytest.mark.parametrize("options", [{"every": 2}, {"out_fps": 60}])
def test_amounts_are_keyed_when_the_bones_are(options):
    baked = bake(*SOURCE, **KEYS, **options)
    assert len({tuple(channel.times) for channel in baked.model.clips[0].channels}) == 1
    assert baked.report.gaps.rms_mm < bake(*SOURCE, bones=6, **options).report.gaps.rms_mm


def test_a_gap_is_met_with_fewer_bones():
    without, baked = (bonewright.bake(bonewright.Problem(*SOURCE), max_gap_mm=8, detail_keys=n) for n in (0, 4))
    assert distances_mm(played(baked.model, FRAMES), SOURCE[0]).max() <= 8
    assert baked.report.bones < 0.7 * without.report.bones


def test_a_new_clip_on_an_earlier_result_gets_amounts(plain, keyed):
    problem = bonewright.Problem(SOURCE[0][::-1], SOURCE[1], name="Back")
    problem.set_start(keyed.model, keep="weights")
    baked = bonewright.bake(problem)
    assert channels_of(baked.model, "amounts", clip=1)
    assert note_codes(baked.report) == ["start_detail_keys"]
    assert baked.report.gaps.rms_mm < 0.8 * plain.report.gaps.rms_mm


@pytest.fixture(scope="module")
def garment():
    return dressing.dressed(dressing.body(), bones=2, detail_keys=4)


def test_on_a_rig_the_driver_sets_the_amounts(garment):
    (driver,), model = garment.model.drivers.garments, garment.model
    assert driver.detail_keys == tuple(shape.name for shape in model.meshes[-1].shapes)
    assert garment.report.gaps.rms_mm < 0.7 * dressing.dressed(dressing.body(), bones=2).report.gaps.rms_mm

    (amounts,) = channels_of(model, "amounts", dressing.CLIPS.index("Other"))
    assert 0.05 < np.abs(amounts.values).max() <= 1

    rig = dressing.body()
    again = bonewright.Model(rig.nodes, rig.meshes, [dressing.renamed(rig.clips[0], "Again")])
    (driven,) = channels_of(bonewright.drive(model, model.drivers, again, fps=24), "amounts")
    (solved,) = channels_of(model, "amounts")
    assert np.corrcoef(driven.values.ravel(), solved.values.ravel())[0, 1] > 0.3


def test_drive_and_the_player_give_the_amounts_that_the_bake_keyed(garment):
    other = dressing.CLIPS.index("Other")
    (keyed,) = channels_of(garment.model, "amounts", other)
    driven = dressing.dressed(dressing.body(), bones=2, detail_keys=4, other_clips="driven").model
    table = bonewright.DriverTable.from_json(driven.drivers.json)
    (again,) = channels_of(bonewright.drive(driven, table, dressing.body(), fps=24), "amounts", other)
    assert again.values == pytest.approx(keyed.values, abs=1e-4)

    player, seen = bonewright.Player(table, driven), []
    for time in np.tile(TIMES[:-1], 6):
        player.step(driven.pose("Other", time, local=True), 1 / 24)
        seen.append(list(player.detail_amounts.values()))
    assert np.array(seen[-24:]) == pytest.approx(keyed.values[:-1], abs=0.05)


@pytest.mark.parametrize("options", [{}, {"loop": True, "key_tolerance_mm": 1}])
def test_with_positive_amounts_it_plays_as_with_signed_ones(options):
    signed, positive = (bake(*SOURCE, positive_amounts=wanted, **KEYS, **options) for wanted in (False, True))
    assert [shape.name for shape in positive.model.meshes[0].shapes[3:5]] == ["Bone_Detail_4", "Bone_Detail_1_Negative"]
    assert channels_of(signed.model, "amounts")[0].values.min() < -0.5
    assert channels_of(positive.model, "amounts")[0].values.min() == 0
    assert positive.report.cost.detail_bytes == 2 * signed.report.cost.detail_bytes
    for normals in (False, True):
        expected = played(signed.model, FRAMES, normals=normals)
        assert played(positive.model, FRAMES, normals=normals) == pytest.approx(expected, abs=1e-5)


def test_amounts_stay_positive_in_driven_clips_and_in_later_ones(garment):
    rig = dressing.body()
    model = dressing.dressed(rig, bones=2, detail_keys=4, positive_amounts=True).model
    problem = bonewright.Problem(*dressing.hanging(rig, "Other"), fps=24, name="Other")
    problem.set_start(model, keep="weights")
    driven = bonewright.drive(model, model.drivers, rig, fps=24)
    for each in (model, driven, bonewright.bake(problem).model):
        for clip in range(len(dressing.CLIPS)):
            (amounts,) = channels_of(each, "amounts", clip)
            assert amounts.values.min() == 0 < amounts.values[:, 4:].max()
    expected = dressing.garment_frames(garment.model, "Other")
    assert dressing.garment_frames(driven, "Other") == pytest.approx(expected, abs=1e-5)


def test_at_rest_in_other_clips_the_amounts_are_zero():
    model = dressing.dressed(dressing.body(), bones=2, detail_keys=4, other_clips="rest").model
    (amounts,) = channels_of(model, "amounts", dressing.CLIPS.index("Other"))
    assert not amounts.values.any()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"engine": "roblox"}, "detail keys.*Roblox"),
        ({"detail_keys": 65}, "detail keys.*64"),
        ({"detail_keys": 0, "positive_amounts": True}, "positive amounts.*detail keys"),
    ],
)
def test_what_cannot_be_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        bake(*SOURCE, **(KEYS | options))


def test_the_summary_gives_the_shading_angle_the_cost_and_advice(tmp_path):
    source, output = save_cache(tmp_path / "cloth.npz", *SOURCE), tmp_path / "out.glb"
    said = run("bake", source, "-o", output, "--bones", 6).stdout
    assert "degrees, so an engine will light the folds flat" in said
    assert "--detail-keys" in said

    options = "--bones", 6, "--detail-keys", 4, "--report", tmp_path / "out.json", "--force"
    said = run("bake", source, "-o", output, *options).stdout
    report = json.loads((tmp_path / "out.json").read_text())
    assert f"The shading angle is {report['shading_deg']:.1f} degrees." in said
    assert f"6 bones, 4 detail keys, {report['bytes']['mesh'] / 1000:.1f} kB of mesh" in said
    stored = len(Gltf.load(output).buffer)
    assert report["bytes"]["mesh"] + report["bytes"]["animation"] == pytest.approx(stored, rel=0.03)
    assert measure_file(source, output)["rms_mm"] == pytest.approx(report["rms_mm"], rel=1e-3)


def test_keys_cannot_be_added_to_an_earlier_result(tmp_path):
    source = save_cache(tmp_path / "cloth.npz", *SOURCE)
    bake_file(source, tmp_path / "first.glb")
    said = refusal(source, "--onto", tmp_path / "first.glb", "--detail-keys", 2)
    assert "--detail-keys" in said
    assert "--onto" in said


def test_a_rigs_file_gets_the_keys_and_drive_plays_them(tmp_path):
    hero, output = dressing.save_files(tmp_path), tmp_path / "out.glb"
    options = "--rig", hero, "--clips", "Sway", "--bones", 2, "--detail-keys", 3
    report = bake_file(tmp_path / "Sway.npz", output, *options)
    tree = Gltf.load(output).json
    assert tree["meshes"][-1]["extras"]["targetNames"] == [f"Bone_Detail_{n}" for n in (1, 2, 3)]
    assert set(tree["meshes"][-1]["primitives"][0]["targets"][0]) == {"POSITION", "NORMAL"}
    run("drive", output, hero, "-o", tmp_path / "driven.glb")
    for clip in Gltf.load(tmp_path / "driven.glb").json["animations"]:
        assert [channel["target"]["path"] for channel in clip["channels"]].count("weights") == 1
    measured = measure_file(tmp_path / "Sway.npz", tmp_path / "driven.glb", "--clips", "Sway")
    assert measured["rms_mm"] == pytest.approx(report["rms_mm"], rel=1e-3)


@needs_shared
@pytest.mark.parametrize(("name", "rms_mm", "degrees"), [("skirt", 3.3, 5.5), ("cape", 2.4, 6.3), ("flag", 2.3, 5.1)])
def test_simulated_cloth_with_16_bones_and_8_keys(tmp_path, name, rms_mm, degrees):
    source = SHARED / f"data/simulations/{name}.npz"
    report = bake_file(source, tmp_path / "out.glb", "--detail-keys", 8)
    score = judge().score_cache(source, tmp_path / "out.glb")
    assert (score["bones_used"], score["morph_targets"]) == (16, 8)
    assert score["rms_mm"] < rms_mm
    assert score["shading_deg"] < degrees
    assert (report["rms_mm"], report["shading_deg"]) == pytest.approx((score["rms_mm"], score["shading_deg"]), rel=0.01)
