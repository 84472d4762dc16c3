"""Other meshes on a bake's bones."""

from dataclasses import replace

import numpy as np
import pytest

import bonewright
import characters
import meshes
from cache_files import obj_text
from gltf_files import Gltf
from support import bake_file, judge, measure_file, needs_shared, refusal, run, save_cache

SOURCE = meshes.banner()


def thickened(positions, triangles, thickness=0.004):
    """Both sides of a sheet, on every frame."""
    normals = thickness / 2 * meshes.vertex_normals(positions, triangles)
    return meshes.join((positions + normals, triangles), (positions - normals, triangles[:, ::-1]))


# The same cloth as other meshes, each with its true motion.
TARGETS = {"Coarse": meshes.banner(23, 17), "Fine": meshes.banner(61, 37), "Thick": thickened(*SOURCE)}


def bake_with(targets, source=SOURCE, rest_pose=None, **options):
    problem = bonewright.Problem(*source, rest=rest_pose)
    for name, (positions, triangles) in targets.items():
        problem.add_target(name, positions[0], triangles)
    return bonewright.bake(problem, **options)


def played_meshes(model, frames=24, fps=30):
    ends = np.cumsum([len(mesh.positions) for mesh in model.meshes])
    return np.split(np.array([model.play(0, frame / fps) for frame in range(frames)]), ends[:-1], axis=1)


def test_each_target_comes_about_as_close_as_the_source():
    baked = bake_with(TARGETS, engine="unreal", influences=4)
    assert [mesh.name for mesh in baked.model.meshes] == [*TARGETS, ""]
    for (truth, _), frames, gaps, mesh in zip(
        TARGETS.values(), played_meshes(baked.model), baked.report.targets, baked.model.meshes, strict=False
    ):
        true_mm = 1000 * np.linalg.norm(frames - truth, axis=2)
        assert true_mm.max() < 1.5 * baked.report.gaps.worst_mm + 2  # half the thickness, which bones must turn
        assert gaps.worst_mm == pytest.approx(true_mm.max(), rel=0.25)
        assert gaps.rms_mm == pytest.approx(np.sqrt(np.mean(true_mm**2)), rel=0.25)
        assert np.array_equal(mesh.joints, baked.model.meshes[-1].joints)
        assert mesh.skin_weights.shape[1] == 4
        assert np.abs(255 * mesh.skin_weights - np.round(255 * mesh.skin_weights)).max() < 1e-3


def test_targets_do_not_change_the_sources_result():
    assert np.array_equal(played_meshes(bake_with({}).model)[-1], played_meshes(bake_with(TARGETS).model)[-1])


def test_a_kept_rest_pose_keeps_the_targets_too():
    mesh = bake_with({"Thick": TARGETS["Thick"]}, rest="keep").model.meshes[0]
    assert np.array_equal(mesh.positions, TARGETS["Thick"][0][0])


def test_a_targets_seams_stay_shut():
    positions, triangles = TARGETS["Coarse"]
    frames = played_meshes(bake_with({"Split": meshes.unwelded(positions, triangles)}).model)[0]
    first_copy = np.unique(triangles.ravel(), return_index=True)[1]
    assert np.array_equal(frames, frames[:, first_copy[triangles.ravel()]])


@pytest.mark.parametrize("frame", [0, 10])
def test_a_target_may_lie_on_the_first_frame_or_on_the_rest_pose(frame):
    truth, triangles = TARGETS["Coarse"]
    baked = bake_with({"Coarse": (truth[frame:], triangles)}, rest_pose=SOURCE[0][10])
    assert 1000 * np.linalg.norm(played_meshes(baked.model)[0] - truth, axis=2).max() < 1.5 * baked.report.gaps.worst_mm


def test_on_a_rig_a_targets_waistband_follows_the_body_in_every_clip():
    rig = characters.column()
    source = characters.skirt(rig)
    fine = meshes.subdivided(*source)
    problem = bonewright.Problem(*source, fps=24, name="Sway")
    problem.set_rig(rig)
    problem.add_target("Fine", fine[0][0], fine[1])
    baked = bonewright.bake(problem, bones=8)
    true_mm = 1000 * np.linalg.norm(played_meshes(baked.model, 25, 24)[1] - fine[0], axis=2)
    assert baked.report.targets[0].worst_mm == pytest.approx(true_mm.max(), rel=1e-3)
    assert baked.report.targets[0].rms_mm < 1.5 * baked.report.gaps.rms_mm
    elsewhere = characters.skirt(rig, swing=0, clip="Other")[0][7, :24]
    assert np.allclose(baked.model.play("Other", 7 / 24)[len(characters.REST) :][:24], elsewhere, atol=0.002)


@pytest.fixture
def files(tmp_path):
    for name, (positions, triangles) in TARGETS.items():
        (tmp_path / f"{name}.obj").write_text("o banner\n" + obj_text(positions[0], triangles))
    return save_cache(tmp_path / "banner.npz", *SOURCE), tmp_path / "out.glb"


@needs_shared
def test_the_file_has_every_mesh_on_one_skin(files):
    source, output = files
    report = bake_file(
        source, output, *(word for name in TARGETS for word in ("--target", source.with_name(f"{name}.obj")))
    )
    assert [(t["name"], t["vertices"]) for t in report["targets"]] == [(n, t[0].shape[1]) for n, t in TARGETS.items()]
    tree, result = Gltf.load(output).json, judge().Asset(output)
    assert len(tree["skins"]) == 1
    assert [node["name"] for node in tree["nodes"] if "mesh" in node] == ["banner2", "banner3", "banner4", "banner"]
    for mesh, (truth, _) in zip(result.meshes, TARGETS.values(), strict=False):
        gaps = [
            np.linalg.norm(result.positions(mesh, result.state("banner", i / 24)) - truth[i], axis=1) for i in range(24)
        ]
        assert 1000 * np.max(gaps) < 1.5 * report["worst_mm"] + 2
    assert measure_file(source, output)["worst_mm"] == pytest.approx(report["worst_mm"], rel=1e-4)


def test_a_target_can_join_an_earlier_result(files):
    source, output = files
    first = bake_file(source, output)
    later = output.with_name("later.glb")
    said = run("bake", source, "--onto", output, "--target", source.with_name("Coarse.obj"), "-o", later).stdout
    assert float(said.split("Target Coarse: ")[1].split("worst gap ")[1].split()[0]) < 1.5 * first["worst_mm"]
    assert len(Gltf.load(later).json["meshes"]) == 2


def test_a_target_in_another_unit_is_refused(files):
    source, _ = files
    positions, triangles = TARGETS["Coarse"]
    (target := source.with_name("Large.obj")).write_text(obj_text(100 * positions[0], triangles))
    assert 'the target "Large" lies' in refusal(source, "--target", target)


@pytest.mark.parametrize(("keep", "options"), [(None, {"bones": 8}), ("bones", {"influences": 2})])
def test_a_start_that_is_solved_again_takes_its_targets_along(keep, options):
    start = bake_with({"Coarse": TARGETS["Coarse"]}, bones=6).model
    problem = bonewright.Problem(*SOURCE)
    problem.set_start(start, keep=keep)
    baked = bonewright.bake(problem, **options)
    coarse = baked.model.meshes[0]
    assert len(baked.model.meshes) == 2
    assert np.array_equal(coarse.positions, start.meshes[0].positions)
    assert (coarse.skin_weights > 0).sum(axis=1).max() == options.get("influences", 4)
    worst_mm = 1000 * np.linalg.norm(played_meshes(baked.model)[0] - TARGETS["Coarse"][0], axis=2).max()
    assert worst_mm < 1.3 * baked.report.gaps.worst_mm
    assert baked.report.targets[0].worst_mm == pytest.approx(worst_mm, abs=3)


def test_a_mesh_of_the_start_that_lies_elsewhere_keeps_its_weights_with_a_note():
    start = bake_with({"Coarse": TARGETS["Coarse"]}, bones=6).model
    apart = replace(start.meshes[0], positions=start.meshes[0].positions + 1)
    problem = bonewright.Problem(*SOURCE)
    problem.set_start(bonewright.Model(start.nodes, [apart, start.meshes[1]], start.clips))
    baked = bonewright.bake(problem)
    assert np.array_equal(baked.model.meshes[0].skin_weights, apart.skin_weights)
    assert '"Coarse" does not lie on the source' in baked.report.notes[0]


def test_a_later_target_of_the_sources_size_is_not_taken_for_the_source(tmp_path):
    source = save_cache(tmp_path / "banner.npz", *SOURCE)
    (shell := tmp_path / "shell.obj").write_text(obj_text(SOURCE[0][0] + [0, 0, 0.03], SOURCE[1]))
    bake_file(source, tmp_path / "one.glb")
    report = bake_file(source, tmp_path / "two.glb", "--onto", tmp_path / "one.glb", "--target", shell)
    assert measure_file(source, tmp_path / "two.glb")["worst_mm"] == pytest.approx(report["worst_mm"], rel=1e-4)


def opening_pleat(frames=12):
    """Its two layers begin 3 mm apart."""
    u, v, triangles = meshes.grid(41, 8)

    def position(t):
        side = np.abs(u - 0.5)
        return side * np.cos(t * np.sign(u - 0.5)), 0.3 * v, np.sign(u - 0.5) * (0.0015 + side * np.sin(t))

    return meshes.frames_of(position, frames), triangles


def test_a_thick_target_that_reaches_into_another_fold_stays_on_its_own():
    positions, triangles = opening_pleat()
    positions[0, (positions[0, :, 2] > 0) & (positions[0, :, 0] < 0.35), 2] += 0.02  # they touch only near the hem
    shell = thickened(positions, triangles, 0.005)
    baked = bake_with({"Thick": shell}, (positions, triangles), rest="keep")
    assert 1000 * np.linalg.norm(played_meshes(baked.model, 12)[0] - shell[0], axis=2).max() < 30
    assert not [note for note in baked.report.notes if "tears" in note]


def test_a_target_across_parts_that_move_apart_gets_a_note():
    positions, triangles = opening_pleat()
    across = positions[:1, [0, 7, 327]], [[0, 1, 2]]
    assert '"Across" tears' in bake_with({"Across": across}, (positions, triangles)).report.notes[0]


def test_a_new_clip_measures_the_targets_that_are_there_and_measure_finds_the_source():
    problem = bonewright.Problem(*SOURCE)
    start = bake_with({"Coarse": TARGETS["Coarse"]}).model
    problem.set_start(start, keep="weights")
    problem.add_target("Shell", SOURCE[0][0] + [0, 0, 0.03], SOURCE[1])
    baked = bonewright.bake(problem)
    assert len(baked.report.targets) == 2
    assert np.array_equal(baked.model.meshes[0].skin_weights, start.meshes[0].skin_weights)
    assert bonewright.measure(problem, baked.model).gaps.worst_mm == baked.report.gaps.worst_mm
