"""What a sample of the mesh misses, and what a few odd vertices or frames must not spoil."""

import numpy as np
import pytest

import bonewright
import characters
import meshes
from bonewright import Problem
from support import bake, played


def gaps_mm(baked, positions):
    return 1000 * np.linalg.norm(played(baked.model, len(positions)) - positions, axis=2)


def codes(baked):
    return [note.code for note in baked.report.note_details]


def rms(gaps):
    return np.sqrt(np.mean(gaps**2))


@pytest.mark.parametrize(("parts", "seed", "shells"), [(15, 1, 60), (30, 2, 20), (6, 3, 300)])
@pytest.mark.parametrize("spare", [0, 4])
def test_a_rigid_model_of_many_shells_comes_back_exactly(parts, seed, shells, spare):
    baked = bake(*meshes.hard_surface(parts, seed, shells), bones=parts + spare)
    assert baked.report.gaps.worst_mm < 0.05
    assert baked.report.bones == parts
    assert codes(baked) == ["unused_bones"] * (spare > 0)


def test_so_does_one_whose_parts_are_joined_by_edges():
    positions, triangles = meshes.hard_surface(10, seed=5)
    corners = np.arange(0, positions.shape[1] - 16, 8)
    joined = np.r_[triangles, np.c_[corners, corners + 8, corners + 16]]
    assert bake(positions, joined, bones=16).report.gaps.worst_mm < 0.05


@pytest.mark.parametrize("seed", range(6))
def test_no_note_says_that_more_bones_would_not_help_while_a_gap_is_left(seed):
    random = np.random.default_rng(seed)
    baked = bake(random.normal(size=(5, 12, 3)).astype("f4"), random.integers(12, size=(20, 3)), bones=40, iterations=1)
    assert baked.report.bones < 40
    assert ("unused_bones" in codes(baked)) == (baked.report.gaps.worst_mm < 0.1)


def sheet_with_patches():
    positions, triangles = meshes.banner(200, 150)
    for speed, place in ((0.5, (0.37, 0.41)), (0.8, (0.71, 0.14))):
        patch = np.argsort(np.linalg.norm(positions[0, :, :2] - place, axis=1))[:5]
        positions[:, patch, 2] += 0.05 * np.sin(speed * np.arange(len(positions)))[:, None]
    return positions, triangles


@pytest.mark.parametrize("quality", ["fast", "normal"])
def test_a_small_patch_that_moves_on_its_own_gets_a_bone(quality):
    plain = bake(*meshes.banner(200, 150), bones=24, quality=quality).report.gaps
    gaps = bake(*sheet_with_patches(), bones=26, quality=quality).report.gaps
    assert gaps.worst_mm < max(2 * plain.worst_mm, 10)
    assert gaps.typical_mm < 1.5 * plain.typical_mm


def growing(axes=(1, 1, 1)):
    positions, triangles = meshes.banner(frames=40)
    centres = positions.mean(axis=1, keepdims=True)
    size = 1 - np.array(axes) * np.maximum(1 - np.arange(40) / 3, 0)[:, None, None]
    return (centres + (positions - centres) * size).astype("f4"), triangles


@pytest.mark.parametrize("axes", [(1, 1, 1), (0, 1, 0), (0.9, 0.9, 0.9)])
@pytest.mark.parametrize("rest", ["auto", "solve"])
def test_a_collapsed_first_frame_is_not_the_rest_pose(axes, rest):
    positions, triangles = growing(axes)
    forwards, backwards = (bake(frames, triangles, rest=rest) for frames in (positions, positions[::-1]))
    assert set(codes(forwards)) - {"scale_would_help"} == {"degenerate_rest"}
    assert set(codes(backwards)) <= {"scale_would_help"}
    assert forwards.report.gaps.typical_mm < 1.3 * backwards.report.gaps.typical_mm
    assert forwards.report.shading_deg < 1.3 * backwards.report.shading_deg


@pytest.mark.parametrize("options", [{"rest": "keep"}, {"rest": "keep", "rest_frame": 1}])
def test_unless_it_is_kept(options):
    positions, triangles = growing()
    baked = bonewright.bake(Problem(positions, triangles), **options)
    assert "degenerate_rest_kept" in codes(baked)
    assert np.array_equal(baked.model.meshes[0].positions, positions[options.get("rest_frame", 0)])


def test_nor_on_a_rig():
    rig = characters.column()
    positions, triangles = characters.skirt(rig, swing=0.03)

    def later_rms_mm(frames):
        problem = Problem(frames, triangles, fps=24, name="Sway")
        problem.set_rig(rig)
        return rms(bonewright.bake(problem).report.gaps.frame_typical_mm[2:])

    first, last = positions.copy(), positions.copy()
    first[0], last[1] = (positions[i].mean(axis=0) + 0.3 * (positions[i] - positions[i].mean(axis=0)) for i in (0, 1))
    assert later_rms_mm(first) < 1.5 * later_rms_mm(last)


THROWS = {
    "one vertex 10 km": (np.s_[12], [777], 1e4),
    "one vertex 8 m": (np.s_[12], [777], 8),
    "on the first frame": (np.s_[0], [0], 1e4),
    "from a frame on": (np.s_[6:], [400], 300),
    "a patch": (np.s_[10:13], [400, 401, 402, 424, 425, 426, 448, 449, 450], 1e3),
}


@pytest.mark.parametrize(("frames", "vertices", "metres"), THROWS.values(), ids=THROWS)
def test_thrown_vertices_are_named_and_the_rest_is_fitted_without_them(frames, vertices, metres):
    clean, triangles = meshes.banner()
    positions = clean.copy()
    positions[frames, vertices, 1] += metres
    baked, expected = bake(positions, triangles), gaps_mm(bake(clean, triangles), clean)
    (note,) = (note for note in baked.report.note_details if note.code == "thrown_vertices")
    assert note.value("vertex") in vertices
    assert baked.report.gaps.worst_mm == pytest.approx(1000 * metres, rel=0.01)
    assert rms(gaps_mm(baked, clean)) < 1.2 * rms(expected)
    assert gaps_mm(baked, clean).max() < 2 * expected.max() + 5


def test_a_thrown_corner_leaves_a_rigid_piece_exact():
    clean, triangles = meshes.debris(8)
    positions = clean.copy()
    positions[5, 11] += 1e4
    assert gaps_mm(bake(positions, triangles, bones=8), clean).max() < 0.05


def test_the_search_for_a_largest_gap_leaves_them_out_too():
    clean, triangles = meshes.banner()
    positions = clean.copy()
    positions[12, 777] += 1e4
    baked, expected = (bonewright.bake(Problem(frames, triangles), max_gap_mm=10) for frames in (positions, clean))
    assert not baked.report.max_gap_met
    assert baked.report.bones <= 1.25 * expected.report.bones + 1


def test_a_far_tip_that_is_meant_is_followed():
    u, v, triangles = meshes.grid(2, 24, closed=True)
    cone = np.c_[0.05 * np.cos(2 * np.pi * v), 0.02 * u, 0.05 * np.sin(2 * np.pi * v)]
    cone, triangles = np.r_[cone, [[0, 5, 0]]], np.r_[triangles, [[48, 24 + i, 24 + (i + 1) % 24] for i in range(24)]]
    positions = (cone @ meshes.rotation(np.outer(np.linspace(0, 1, 12), (1, 0, 0)))).astype("f4")
    baked = bake(positions, triangles, bones=1)
    assert baked.report.gaps.worst_mm < 0.05
    assert not codes(baked)


@pytest.mark.parametrize("parked", [np.s_[:], np.s_[:10], np.s_[10:]], ids=["always", "at first", "later"])
@pytest.mark.parametrize("metres", [200, 1e4])
def test_a_parked_piece_is_named_and_takes_one_bone_and_nothing_else(parked, metres):
    cloth, piece = meshes.banner(), meshes.debris(1, frames=24)
    positions, triangles = meshes.join(cloth, piece)
    positions[parked, -8:, 1] -= metres
    baked = bake(positions, triangles, bones=17)
    (note,) = (note for note in baked.report.note_details if note.code == "far_piece")
    assert note.value("vertex") >= cloth[0].shape[1]
    gaps = gaps_mm(baked, positions)
    assert rms(gaps[:, :-8]) < 1.25 * bake(*cloth, bones=16).report.gaps.rms_mm
    assert gaps[:, -8:].max() < 0.1 + 2e-3 * metres  # a float has steps of a millimetre at 10 km


def test_the_parked_piece_may_have_most_of_the_vertices():
    cloth, (prop, faces) = meshes.banner(), meshes.hard_surface(1, seed=3, shells=400, frames=24)
    assert prop.shape[1] > cloth[0].shape[1]
    positions, triangles = meshes.join(cloth, (prop - np.float32([0, 1000, 0]), faces))
    gaps = gaps_mm(bake(positions, triangles, bones=17), positions)[:, : cloth[0].shape[1]]
    assert rms(gaps) < 1.4 * bake(*cloth, bones=16).report.gaps.rms_mm


def test_a_frame_on_which_the_whole_mesh_blows_up_is_named():
    positions, triangles = meshes.banner()
    positions[20] += np.random.default_rng(0).normal(0, 500, positions[20].shape)
    (note,) = (note for note in bake(positions, triangles).report.note_details if note.code == "huge_frame")
    assert note.value("place") == "frame 20"


def teleporting(after, moved=np.s_[:], metres=50):
    positions, triangles = meshes.join(meshes.banner(20, 12, 31), meshes.debris(1, 31))
    positions[after + 1 :, moved, 0] += metres
    return positions, triangles


@pytest.mark.parametrize("options", [{"every": 2}, {"every": 4}, {"out_fps": 12}, {"out_fps": 50, "every": 3}])
@pytest.mark.parametrize(
    "jump",
    [(14,), (0,), (29,), (17, np.s_[-8:]), (13, np.s_[:], 0.4)],
    ids=["middle", "first", "last", "piece", "near"],
)
def test_both_sides_of_a_teleport_are_keyed(options, jump):
    smooth = bake(*teleporting(0, metres=0), **options).report.gaps.worst_mm
    assert bake(*teleporting(*jump), **options).report.gaps.worst_mm < 1.5 * smooth + 3


def test_a_higher_rate_shows_no_pose_on_the_way():
    positions, triangles = teleporting(14)
    model = bake(positions, triangles, out_fps=90).model
    for frame in range(91):
        assert min(abs(model.play(0, frame / 90)[0, 0] - place) for place in (0, 50)) < 0.1


def test_speed_alone_is_no_teleport():
    positions, triangles = meshes.banner(10, 6, 25)
    positions[:, :, 0] += 10 * np.maximum(np.arange(25) - 8, 0)[:, None]
    assert len(bake(positions, triangles, every=4).model.clips[0].channels[0].times) == 7


@pytest.mark.parametrize("frames", [1, 10])
def test_a_source_in_which_nothing_moves_gets_a_note(frames):
    positions, triangles = meshes.banner()
    still = positions[[3] * frames]
    assert "still_source" in codes(bake(still, triangles))
    still = np.r_[still, still[:1]]
    still[-1, 555, 2] += 1e-3
    assert "still_source" not in codes(bake(still, triangles))
