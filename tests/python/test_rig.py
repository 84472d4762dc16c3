"""Add to Rig."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import bonewright
import characters
from bonewright import Channel, Clip
from characters import NAMES, TIMES, assert_only_added_to, column, skirt, to_gltf
from gltf_files import Gltf
from support import SHARED, bake_file, judge, measure_file, needs_shared, refusal, run, save_cache

MANNEQUIN = SHARED / "data/characters/mannequin.glb"
SNAGGED_SKIRT = SHARED / "data/simulations/skirt_walk.npz"  # it catches on the legs, which makes it hard
ON_WALK = ("--rig", MANNEQUIN, "--clips", "Walk_Loop")


def bake_on(rig, positions, triangles, bones=(), rest_pose=None, **options):
    problem = bonewright.Problem(positions, triangles, fps=24, name="Sway", rest=rest_pose)
    problem.set_rig(rig, bones=bones)
    return bonewright.bake(problem, **({"bones": 8} | options))


def names_on(model, vertices):
    mesh = model.meshes[-1]
    used = mesh.joints[mesh.skin_joints[vertices][mesh.skin_weights[vertices] > 0]]
    return {model.nodes[node].name for node in used}


@pytest.fixture
def files(tmp_path):
    rig = column()
    return save_cache(tmp_path / "skirt.npz", *skirt(rig)), to_gltf(rig).save(tmp_path / "rig.glb")


@pytest.mark.parametrize("scale", [1, 0.01])
@pytest.mark.parametrize("pinned_to", [(("Spine", 1),), (("Hips", 0.6), ("Spine", 0.4))])
def test_a_waistband_keeps_the_bodys_bones_in_every_clip(pinned_to, scale):
    rig = column(scale=scale)
    baked = bake_on(rig, *skirt(rig, pinned_to))
    assert names_on(baked.model, slice(24)) == {name for name, _ in pinned_to}
    assert baked.report.gaps.vertex_worst_mm[:24].max() < 0.2
    assert baked.report.gaps.rms_mm < baked.report.baseline.rms_mm / 4
    assert (baked.report.bones, baked.report.notes) == (8, [])

    elsewhere = skirt(rig, pinned_to, swing=0, clip="Other")[0]
    for frame in (0, 7):
        gaps = np.linalg.norm(baked.model.play("Other", TIMES[frame])[-elsewhere.shape[1] :] - elsewhere[frame], axis=1)
        assert gaps[:24].max() < 0.002
        assert gaps.max() < 0.15


def test_the_bind_pose_is_for_the_rigs_rest_pose_not_the_shots():
    turned = Channel(0, "rotation", [0], [[0.6, 0, 0, 0.8]])
    walking = Channel(0, "translation", [0, 1], [[3, 0, 0], [3, 0, 2]])
    rig = column([Clip("Sway", [*characters.swaying("", 1).channels, turned, walking])])
    baked = bake_on(rig, *skirt(rig))
    at_rest = skirt(column([Clip("Sway", [])]), swing=0)[0][0]
    gaps = np.linalg.norm(baked.model.meshes[-1].positions - at_rest, axis=1)
    assert gaps[:24].max() < 1e-4
    assert gaps.mean() < 0.025
    assert not baked.report.notes, "root motion is no jump in a loop"


def test_a_mesh_modelled_on_the_rig_can_be_kept_but_a_frame_cannot():
    rig = column()
    at_rest = skirt(column([Clip("Sway", [])]), swing=0)[0][0]
    baked = bake_on(rig, *skirt(rig), rest_pose=at_rest, rest="keep")
    assert np.array_equal(baked.model.meshes[-1].positions, at_rest)
    assert names_on(baked.model, slice(24)) == {"Spine"}
    with pytest.raises(bonewright.InputError, match=r"\(rest_frame\) cannot go with a rig \(set_rig\)"):
        bake_on(rig, *skirt(rig), rest="keep", rest_frame=3)


def test_a_mesh_that_only_follows_the_body_needs_no_new_bones():
    rig = column()
    baked = bake_on(rig, *skirt(rig, swing=0))
    assert (baked.report.bones, len(baked.model.nodes)) == (0, len(NAMES))
    assert baked.report.gaps.worst_mm < 0.01


def test_new_bones_hang_from_near_bones_or_from_the_named_ones():
    rig = column()
    for named, allowed in (((), {"Hips", "Spine"}), (("Chest",), {"Chest"})):
        model = bake_on(rig, *skirt(rig), bones=named).model
        assert {NAMES[node.parent] for node in model.nodes[len(NAMES) :]} <= allowed
        assert names_on(model, slice(None)) & set(NAMES) <= allowed


def test_under_a_parent_that_squashes_the_new_bones_are_keyed_with_scale():
    squash = np.stack([1 + 0.3 * np.sin(2 * np.pi * TIMES), 1 + 0 * TIMES, 1 - 0.2 * np.sin(2 * np.pi * TIMES)], axis=1)
    clips = column().clips
    rig = column([replace(clips[0], channels=[*clips[0].channels, Channel(1, "scale", TIMES, squash)]), clips[1]])
    positions, triangles = skirt(rig)
    baked = bake_on(rig, positions, triangles)
    for clip in baked.model.clips:
        assert sum(c.property == "scale" and c.target >= len(NAMES) for c in clip.channels) == 8

    unscaled = [
        replace(clip, channels=[c for c in clip.channels if c.property != "scale" or c.target < len(NAMES)])
        for clip in baked.model.clips
    ]
    without = bonewright.measure(
        bonewright.Problem(positions, triangles, fps=24, name="Sway"),
        bonewright.Model(baked.model.nodes, baked.model.meshes, unscaled),
    )
    assert baked.report.gaps.rms_mm < 0.6 * without.gaps.rms_mm


def test_nothing_else_in_the_file_changes_and_a_second_garment_can_follow(files, tmp_path):
    cache, rig = files
    first = bake_file(cache, tmp_path / "one.glb", "--rig", rig, "--clips", "Sway", "--bones", 4)
    second = bake_file(cache, tmp_path / "two.glb", "--rig", tmp_path / "one.glb", "--clips", "Sway", "--bones", 4)
    stages = [Gltf.load(file) for file in (rig, tmp_path / "one.glb", tmp_path / "two.glb")]
    for before, after in pairwise(stages):
        assert_only_added_to(before.json, after.json)
        assert after.buffer.startswith(before.buffer)

    nodes = stages[2].json["nodes"]
    assert [node["name"] for node in nodes[len(NAMES) + 1 :]] == [
        name
        for prefix, mesh in (("Bone", "skirt"), ("Bone2", "skirt2"))
        for name in (*(f"{prefix}_00{i}" for i in range(1, 5)), mesh)
    ]
    assert not any("children" in node for node in nodes[len(NAMES) :]), "one garment does not hang on another"
    assert stages[2].json["scenes"][0]["nodes"] == [0, 6, 11, 16]
    assert second["rms_mm"] == first["rms_mm"] == measure_file(cache, tmp_path / "two.glb", "--clips", "Sway")["rms_mm"]
    for clip in stages[2].json["animations"]:
        assert {channel["target"]["node"] for channel in clip["channels"]} >= {7, 8, 9, 10, 12, 13, 14, 15}


def test_a_gltf_with_files_beside_it_comes_out_whole(files, tmp_path):
    gltf = to_gltf(column())
    gltf.add("images", uri="my%20skin.jpg")
    (tmp_path / "my skin.jpg").write_bytes(b"picture")
    (tmp_path / "elsewhere").mkdir()
    bake_file(files[0], tmp_path / "elsewhere/out.glb", "--rig", gltf.save(tmp_path / "rig.gltf"), "--clips", "Sway")
    out = Gltf.load(tmp_path / "elsewhere/out.glb")
    (image,) = out.json["images"]
    view = out.json["bufferViews"][image["bufferView"]]
    assert (out.buffer[view["byteOffset"] :][: view["byteLength"]], image["mimeType"]) == (b"picture", "image/jpeg")
    assert "uri" not in image | out.json["buffers"][0]


def test_a_run_up_is_skipped_and_frames_keep_their_numbers(files, tmp_path):
    cache, rig = files
    positions, triangles = skirt(column())
    late = save_cache(
        tmp_path / "late.npz", np.concatenate([np.full_like(positions[:10], np.nan), positions]), triangles
    )
    plain = bake_file(cache, tmp_path / "plain.glb", "--rig", rig, "--clips", "Sway")
    report = bake_file(late, tmp_path / "out.glb", "--rig", rig, "--clips", "Sway", "--clip-start", 10)
    assert (report["rms_mm"], report["worst_frame"]) == (plain["rms_mm"], plain["worst_frame"] + 10)


@pytest.mark.parametrize("on_rig", [False, True])
def test_keys_can_be_at_the_engines_rate(files, tmp_path, on_rig):
    cache, rig = files
    options = ("--rig", rig, "--clips", "Sway") if on_rig else ()
    plain = bake_file(cache, tmp_path / "out.glb", *options)
    report = bake_file(cache, tmp_path / "out.glb", *options, "--out-fps", 30)
    out = Gltf.load(tmp_path / "out.glb")
    assert out.read(out.json["animations"][0]["samplers"][-1]["input"]).ravel() == pytest.approx(np.arange(31) / 30)
    assert plain["rms_mm"] != report["rms_mm"] < 1.6 * plain["rms_mm"]


def test_each_source_goes_with_its_clip(files, tmp_path):
    cache, rig = files
    other = save_cache(tmp_path / "other.npz", *skirt(column(), clip="Other"))
    report = bake_file(other, tmp_path / "out.glb", cache, "--rig", rig, "--clips", "Other,Sway")
    assert [clip["name"] for clip in report["clips"]] == ["Other", "Sway"]
    assert report["rms_mm"] < 2


def test_lengths_that_differ_are_noted_and_the_clip_keeps_its_own():
    rig = column()
    positions, triangles = skirt(rig)
    short, long = (
        bake_on(rig, positions[:12], triangles),
        bake_on(rig, np.concatenate([positions, positions[1:]]), triangles),
    )
    assert "hold their last pose" in short.report.notes[0]
    assert "loops, but the source does not" in short.report.notes[1]
    assert "last frames are left out" in long.report.notes[0]
    assert long.model.clips[0].duration == 1


def test_a_rest_frame_among_those_left_out_is_refused():
    rig = column()
    positions, triangles = skirt(rig)
    with pytest.raises(bonewright.InputError, match=r"cut to the length .* rest frame \(rest_frame\) is 40"):
        bake_on(rig, np.concatenate([positions, positions[1:]]), triangles, rest_frame=40)


@pytest.mark.parametrize(
    ("spoil", "fps", "cure"),
    [
        (lambda p: 100 * p, 24, ["--units", "cm"]),
        (lambda p: p[..., [0, 2, 1]] * np.float32([1, -1, 1]), 24, ["--up", "z"]),
        (lambda p: p[..., [0, 2, 1]] * np.float32([1000, -1000, 1000]), 24, ["--units", "mm", "--up", "z"]),
        (lambda p: p, 30, ["--fps", "24"]),
        (lambda p: p, 12, ["--fps", "24"]),
    ],
)
def test_a_source_that_disagrees_with_the_rig_is_told_the_cure(files, tmp_path, spoil, fps, cure):
    positions, triangles = skirt(column())
    source = save_cache(tmp_path / "spoilt.npz", spoil(positions), triangles, fps=fps)
    options = ("--rig", files[1], "--clips", "Sway")
    message = refusal(source, *options)
    for flag, value in zip(cure[::2], cure[1::2], strict=True):
        assert f"{flag} {value}" in message
    assert bake_file(source, tmp_path / "out.glb", *options, *cure)["rms_mm"] < 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "rig.glb: name one of its clips with --clips"),
        (["--clips", "Run"], 'rig.glb: there is no clip "Run"; it has Sway, Other'),
        (["--clips", "Sway", "--rig-bones", "Tail"], 'there is no bone "Tail"'),
        (["--clips", "Sway", "--clip-start", 25], "frames are 0 to 24"),
    ],
)
def test_bad_arguments_for_a_rig(files, options, words):
    assert words in refusal(files[0], "--rig", files[1], *options)


def test_a_rig_needs_a_skin_and_is_never_overwritten(files, tmp_path):
    cache, rig = files
    assert "named twice" in run("bake", cache, "--rig", rig, "-o", rig, "--force", status=2).stderr
    gltf = to_gltf(column())
    del gltf.json["nodes"][-1]["skin"]
    assert "rig.glb: it has no skin" in refusal(cache, "--rig", gltf.save(rig), "--clips", "Sway")


@needs_shared
@pytest.mark.parametrize(("bones", "typical_mm"), [(16, 14), (32, 11)])
def test_a_skirt_on_the_mannequin(tmp_path, bones, typical_mm):
    report = bake_file(SNAGGED_SKIRT, tmp_path / "out.glb", *ON_WALK, "--bones", bones)
    score = judge().score_cache(SNAGGED_SKIRT, tmp_path / "out.glb", "Walk_Loop")
    assert score["typical_mm"] <= typical_mm
    assert score["worst_mm"] <= 45
    assert score["rest_stretch"] <= 1.5
    assert report["worst_mm"] == pytest.approx(score["worst_mm"], abs=0.01)
    assert all(any(part in name for part in ("hips", "spine", "thigh", "shin")) for name in report["rig_bones"])
    assert any("loops, but the source does not" in note for note in report["notes"])
    assert_only_added_to(Gltf.load(MANNEQUIN).json, Gltf.load(tmp_path / "out.glb").json)

    asset = judge().Asset(tmp_path / "out.glb")
    mesh, hips = asset.meshes[-1], next(i for i, node in enumerate(asset.nodes) if node["name"] == "DEF-hips")

    def seen_from_hips(clip, time):
        state = asset.state(clip, time)
        world = asset.world_matrices(state)[hips]
        return (asset.positions(mesh, state) - world[:3, 3]) @ world[:3, :3]

    source = np.load(SNAGGED_SKIRT)["positions"]
    for frame in range(0, 32, 5):
        assert (
            np.linalg.norm(asset.positions(mesh, asset.state("Walk_Loop", frame / 24)) - source[frame], axis=1)[
                :96
            ].max()
            < 0.001
        )
    for clip in ("Sword_Attack", "Roll", "Sitting_Enter", "Dance_Loop"):
        assert np.abs(seen_from_hips(clip, 0.5) - seen_from_hips(None, 0))[:96].max() < 0.001


@needs_shared
def test_a_real_cache_that_disagrees_with_the_mannequin(tmp_path):
    cache = np.load(SNAGGED_SKIRT)
    positions, triangles = cache["positions"], cache["triangles"]
    assert "--units cm" in refusal(save_cache(tmp_path / "a.npz", 100 * positions, triangles), *ON_WALK)
    assert "--up z" in refusal(
        save_cache(tmp_path / "a.npz", positions[..., [0, 2, 1]] * [1, -1, 1], triangles), *ON_WALK
    )
    assert "--fps 24" in refusal(save_cache(tmp_path / "a.npz", positions, triangles, fps=30), *ON_WALK)
