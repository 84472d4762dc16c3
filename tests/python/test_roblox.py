"""Roblox's rules for a skinned mesh."""

import numpy as np
import pytest

import bonewright
import characters
import meshes
from bonewright import Channel, Clip, Mesh, Model, Node
from gltf_files import Gltf
from limbs import arm, axis_angle, flex, frames_of, gaps_mm


def codes(solved):
    return {note.code for note in solved.report.note_details}


def weighted_nodes(mesh):
    return set(np.asarray(mesh.joints)[mesh.skin_joints[mesh.skin_weights > 0]].tolist())


def swung_arm():
    swing = Channel(0, "rotation", [0, 1], axis_angle([0, 0, 1], np.array([0, 50])))
    return arm([Clip("Flex", [*flex().channels, swing])])


@pytest.mark.parametrize("options", [{}, {"remove_bones": ["Wrist"], "helper_bones": 1}])
def test_the_roots_weights_go_to_a_child_that_plays_the_same(options):
    ours, usual = (bonewright.budget(swung_arm(), engine=engine, **options) for engine in ("roblox", "custom"))
    assert 0 in weighted_nodes(usual.model.meshes[0])
    assert 0 not in weighted_nodes(ours.model.meshes[0])
    assert (ours.model.nodes[-1].name, ours.model.nodes[-1].parent) == ("Shoulder_Skin", 0)
    assert gaps_mm(frames_of(ours.model), frames_of(usual.model)).max() < 0.001
    assert "root_weights_moved" in codes(ours) - codes(usual)
    assert len(bonewright.budget(ours.model, engine="roblox").model.nodes) == len(ours.model.nodes)


def test_the_file_has_no_weight_on_its_root(tmp_path):
    source = characters.to_gltf(swung_arm()).save(tmp_path / "arm.glb")
    characters.budget_file(source, tmp_path / "out.glb", "--engine", "roblox")
    result = Gltf.load(tmp_path / "out.glb")
    joints = np.array(result.json["skins"][0]["joints"])
    assert 0 not in joints[result.attribute("JOINTS_0")[result.attribute("WEIGHTS_0") > 0]]
    assert joints[-1] in result.json["nodes"][0]["children"]


def tetrahedron(copies=1, root=(0, 0, 0), clips=()):
    corners, faces = np.r_[np.zeros((1, 3)), np.eye(3)], np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])
    rest = np.tile(corners[faces.ravel()], (copies, 1))
    skin = np.ones((len(rest), 1), int), np.ones((len(rest), 1))
    mesh = Mesh("Solid", rest, None, np.arange(len(rest)).reshape(-1, 3), *skin, [0, 1], [np.eye(4)] * 2)
    return Model([Node("Root", None, root), Node("Bone", 0)], [mesh], [Clip("Still", []), *clips])


@pytest.mark.parametrize(
    ("character", "broken"),
    [
        (lambda: tetrahedron(5000), set()),
        (lambda: tetrahedron(5001), {"too_many_triangles_for_engine"}),
        (lambda: tetrahedron(root=(0, 1, 0)), {"root_off_origin"}),
        (
            lambda: tetrahedron(clips=[Clip("Grow", [Channel(1, "scale", [0, 1], [[1, 1, 1], [1, 2, 1]])])]),
            {"bones_scaled_for_engine", "one_clip_for_engine"},
        ),
        (arm, {"root_weights_moved", "mesh_not_watertight"}),
    ],
)
def test_each_rule_that_is_broken_gets_a_note(character, broken):
    assert codes(bonewright.budget(character(), engine="roblox")) - {"already_within_budget"} == broken


def test_a_bake_is_checked_too():
    problem = bonewright.Problem(*meshes.banner(frames=10))
    baked = bonewright.bake(problem, bones=2, engine="roblox")
    assert "mesh_not_watertight" in codes(baked)
    assert "open edges: (unnamed)." in " ".join(baked.report.notes)
    assert "mesh_not_watertight" not in codes(bonewright.bake(problem, bones=2))
