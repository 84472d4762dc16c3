"""The Python package's own work: converting data, keeping it alive, and passing on errors."""

import gc
import json
import signal
from dataclasses import replace

import numpy as np
import pytest

import bonewright
import limbs
import meshes
from bonewright import Channel, Clip, Mesh, Model, Node, Problem, Pulled, Shape

POSITIONS, TRIANGLES = meshes.banner(20, 10)


@pytest.fixture(scope="module")
def baked():
    return bonewright.bake(Problem(POSITIONS, TRIANGLES), bones=6)


@pytest.mark.parametrize(
    "frames",
    [
        lambda: POSITIONS.astype("f8"),
        lambda: np.asfortranarray(POSITIONS),
        lambda: POSITIONS.astype(">f4"),
        lambda: np.dstack([POSITIONS, POSITIONS])[..., :3],
        lambda: POSITIONS[:, ::-1].copy()[:, ::-1],
        POSITIONS.tolist,
        lambda: (frame.copy() for frame in POSITIONS),
        lambda: Pulled(len(POSITIONS), POSITIONS.__getitem__),
    ],
)
def test_any_layout_of_the_frames_gives_the_same_result(frames, baked):
    problem = Problem(frames(), TRIANGLES.tolist())
    gc.collect()
    assert bonewright.bake(problem, bones=6).report.gaps.rms_mm == baked.report.gaps.rms_mm


def test_the_arrays_of_a_result_play_as_the_library_does(baked):
    mesh, (clip,) = baked.model.meshes[0], baked.model.clips
    world = np.tile(np.eye(4), (len(mesh.joints), 1, 1))
    for index, channel in enumerate(clip.channels):
        if channel.property == "translation":
            world[channel.target, :3, 3] = channel.values[9]
        else:
            x, y, z = np.diag(baked.model.euler(0, index)[9])
            world[channel.target, :3, :3] = meshes.rotation(z) @ meshes.rotation(y) @ meshes.rotation(x)
    assert baked.model.pose(0, 9 / 30) == pytest.approx(world, abs=1e-5)

    blend = np.einsum("vk,vkij->vij", mesh.skin_weights, (world @ mesh.inverse_binds)[mesh.skin_joints])
    positions = np.einsum("vij,vj->vi", blend[:, :3, :3], mesh.positions) + blend[:, :3, 3]
    assert baked.model.play(0, 9 / 30) == pytest.approx(positions, abs=1e-5)
    worst_mm = 1000 * np.linalg.norm(positions - POSITIONS[9], axis=1).max()
    assert baked.report.gaps.frame_worst_mm[9] == pytest.approx(worst_mm, abs=0.01)
    assert json.loads(baked.report.json)["rms_mm"] == pytest.approx(baked.report.gaps.rms_mm, abs=1e-6)


def test_a_model_can_be_taken_apart_changed_and_measured(baked):
    problem, model = Problem(POSITIONS, TRIANGLES), baked.model
    same = bonewright.measure(problem, Model(model.nodes, model.meshes, model.clips))
    assert (same.gaps.rms_mm, same.shading_deg, same.baseline) == (
        baked.report.gaps.rms_mm,
        baked.report.shading_deg,
        None,
    )

    raised = [replace(model.nodes[0], translation=(0, 1, 0)), *model.nodes[1:]]
    moved = bonewright.measure(problem, Model(raised, [replace(model.meshes[0], normals=None)], model.clips))
    assert moved.gaps.rms_mm == pytest.approx(1000, abs=1)
    assert moved.shading_deg is None


def test_shapes_and_each_interpolation_play_as_gltf_defines():
    point = Mesh(
        "Point", np.zeros((1, 3)), None, [], [[0]], [[1]], [1], [np.eye(4)], [Shape("Out", [[2, 0, 0]], amount=0.5)]
    )
    quarter_turn = [[0, 0, 0, 1], [0, 0, -(0.5**0.5), -(0.5**0.5)]]
    clips = [
        Clip("Step", [Channel(0, "amounts", [0, 1], [[0], [1]], "step")]),
        Clip("Cubic", [Channel(0, "amounts", [0, 2], [[0, 0, 1], [0, 1, 0]], "cubic")]),
        Clip("Turn", [Channel(0, "rotation", [0, 3], quarter_turn)]),
    ]
    model = Model([Node("Parent", scale=(3, 3, 3)), Node("Child", 0, (0, 0, 1))], [point], clips)
    assert model.play(None)[0] == pytest.approx([3, 0, 3])
    assert [model.play("Step", t)[0, 0] for t in (-1, 0.99, 1, 9)] == [0, 0, 6, 6]
    assert model.play("Cubic", 1)[0, 0] == pytest.approx(6 * (0.5 + 0.125 * 2))
    assert model.play("Turn", 1)[0] == pytest.approx([3 * np.cos(np.pi / 6), 1.5, 3])
    assert model.pose(None, local=True)[1, 2, 3] == 1
    assert model.meshes[0].shapes[0].name == "Out"


def test_a_start_takes_long_lists_of_bones_and_vertices():
    count, triangle = 400, np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)], np.float32)
    rest = (triangle + 2 * np.arange(count)[:, None, None]).reshape(-1, 3).astype(np.float32)
    nodes = [Node("Root", None), *(Node(f"Bone{number}", 0) for number in range(count))]
    joints, faces = np.arange(count).repeat(3)[:, None], np.arange(3 * count).reshape(-1, 3)
    binds = np.tile(np.eye(4), (count, 1, 1))
    mesh = Mesh("Mesh", rest, None, faces, joints, np.ones(joints.shape), np.arange(1, count + 1), binds)
    problem, names = Problem(np.array([rest, rest + 1]), faces), [node.name for node in nodes[1:]]
    problem.set_start(Model(nodes, [mesh]), bones=names, locked_bones=names[1:], locked_vertices=range(3, 3 * count))
    moved = bonewright.bake(problem).model.play(0, 1 / 30) - rest
    np.testing.assert_allclose(moved, np.repeat([1, 0], [3, 3 * count - 3])[:, None] * np.ones(3), atol=1e-2)


def test_polygons_come_back_as_they_went_in():
    positions, _ = meshes.debris(1)
    for faces in (meshes.CUBE_QUADS.tolist(), [[0, 1, 3], [4, 6, 7, 5], [0, 4, 5, 7, 3]]):
        mesh = bonewright.bake(Problem(positions, faces)).model.meshes[0]
        assert [list(face) for face in mesh.faces] == faces


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Problem(POSITIONS[0]), "frame 0 has the shape"),
        (lambda: Problem([]), "no frames"),
        (lambda: Problem([POSITIONS[0], POSITIONS[1, 1:]]), "frame 1 has 199 vertices"),
        (lambda: Problem(POSITIONS, [[0, 1, -1]]), "-1 .* not an index"),
        (lambda: Problem(POSITIONS, [[0, 1, 200]]), "face 0 uses vertex 200"),
        (lambda: Problem(POSITIONS, fps=0), "frame rate"),
        (lambda: bonewright.bake(Problem(POSITIONS), bones=2**32 + 4), "bones is 4294967300"),
        (lambda: bonewright.bake(Problem(POSITIONS), engine="quake"), "one of custom, unity"),
        (lambda: bonewright.bake(Problem(POSITIONS), rest_frame=24), "frames are 0 to 23"),
        (lambda: Model([Node("A", 1), Node("B", 0)]), "cycle"),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises(bonewright.InputError, match=message):
        make()


def test_an_unknown_option_is_a_type_error():
    with pytest.raises(TypeError, match="bone"):
        bonewright.bake(Problem(POSITIONS), bone=3)


def test_an_exception_in_a_frame_reader_reaches_the_caller():
    with pytest.raises(IndexError):
        bonewright.bake(Problem(Pulled(30, POSITIONS.__getitem__)))


def test_a_job_can_be_polled_and_cancelled():
    job = bonewright.start_bake(Problem(POSITIONS, TRIANGLES))
    while not job.poll(0.001):
        assert 0 <= job.done <= 1
    assert job.result() is job.result()

    job = bonewright.start_bake(Problem(*meshes.banner(60, 60)), iterations=10_000)
    job.cancel()
    with pytest.raises(bonewright.Cancelled):
        job.result()


def test_ctrl_c_stops_a_bake():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job begins with it ignored
    with pytest.raises(KeyboardInterrupt):
        bonewright.bake(
            Problem(*meshes.banner(60, 60)), iterations=10_000, progress=lambda *_: signal.raise_signal(signal.SIGINT)
        )


def test_the_memory_estimate_counts_the_frames_unless_they_can_be_streamed():
    size = {"vertices": 3_000_000, "corners": 18_000_000, "frames": 200}
    assert bonewright.estimate_memory(**size) > 12 * 3_000_000 * 200
    assert bonewright.estimate_memory(**size, pulled=True) <= 3 * 2**30


def test_drivers_are_part_of_a_model():
    arm = limbs.arm([limbs.flex(elbow=60, wrist=0, finger=0)])
    corrected = bonewright.correct(arm, mixed_poses=0)
    model, table = corrected.model, corrected.drivers
    assert arm.drivers is None
    assert model.drivers.keys == table.keys != []

    rebuilt = Model(model.nodes, model.meshes, model.clips, table)
    assert bonewright.budget(rebuilt, influences=2).model.drivers.json == table.json
    rebuilt.drivers = None
    assert rebuilt.drivers is None
    with pytest.raises(bonewright.InputError, match="Elbow"):
        Model([Node("Other")], drivers=table)


def test_a_free_prefix_gives_no_bone_a_name_that_is_taken():
    taken = ["Cape_003", "Cape2_Root", "Cape_Clasp"]
    assert [bonewright.find_free_prefix("Cape", bones, taken) for bones in (2, 3)] == ["Cape", "Cape3"]


def test_a_frame_is_worse_only_beyond_rounding():
    assert bonewright.count_worse_frames([1, 2.00001, 3.1, 4], [1, 2, 3, 5]) == 1
    with pytest.raises(bonewright.InputError, match="baseline_worst_mm has the shape"):
        bonewright.count_worse_frames([1, 2], [1])
