"""A source's meshes, joined into one."""

import numpy as np
import pytest

import meshes
from cache_files import obj_text, save_files
from gltf_files import Gltf
from support import bake_file, measure_file, refusal

PIECES = 9
TRIANGLES = meshes.triangulate(meshes.CUBE_QUADS)
COLOURS = np.random.default_rng(0).random((8, 3))


@pytest.fixture
def wall(tmp_path):
    """Pieces that fly apart. They are of stone or of wood in turn, and only the first has colours."""
    gltf, channels = Gltf(), []
    for name in ("Stone", "Wood"):
        gltf.add("materials", name=name)
    for piece in range(PIECES):
        attributes = {"POSITION": gltf.accessor(meshes.CUBE), "TEXCOORD_0": gltf.accessor(np.full((8, 2), piece))}
        attributes |= {} if piece else {"COLOR_0": gltf.accessor(COLOURS)}
        primitive = {
            "attributes": attributes,
            "indices": gltf.accessor(TRIANGLES.ravel(), "uint16"),
            "material": piece % 2,
        }
        node = gltf.add("nodes", name=f"Piece{piece}", mesh=gltf.add("meshes", primitives=[primitive]))
        channels.append((node, "translation", [0, 0.5], [[2 * piece, 0, 0], [2 * piece, piece, 1]], "LINEAR"))
    gltf.clip("Fall", *channels)
    return gltf.save(tmp_path / "wall.glb")


def test_there_is_one_mesh_with_a_primitive_for_each_material(wall):
    apart, merged = wall.with_name("apart.glb"), wall.with_name("merged.glb")
    bake_file(wall, apart)
    assert len(Gltf.load(apart).json["meshes"]) == PIECES
    assert bake_file(wall, merged, "--merge")["worst_mm"] < 0.01
    assert measure_file(wall, merged)["worst_mm"] < 0.01

    result = Gltf.load(merged)
    (mesh,) = result.json["meshes"]
    assert sum("mesh" in node for node in result.json["nodes"]) == 1
    assert [result.json["materials"][each["material"]]["name"] for each in mesh["primitives"]] == ["Stone", "Wood"]
    for first, primitive in enumerate(mesh["primitives"]):
        corners = result.read(primitive["indices"]).ravel()
        uvs, colours = (result.read(primitive["attributes"][name])[corners] for name in ("TEXCOORD_0", "COLOR_0"))
        assert np.array_equal(uvs[:, 0], np.repeat(np.arange(first, PIECES, 2), TRIANGLES.size))
        assert (colours[uvs[:, 0] > 0] == 1).all()
        assert np.allclose(colours[uvs[:, 0] == 0], COLOURS[TRIANGLES.ravel()][: (uvs[:, 0] == 0).sum()])


def test_a_sequences_objects_are_merged_with_their_detail_keys(tmp_path):
    positions, triangles = meshes.wrinkled(16, 8, 6)
    count = positions.shape[1]

    def frame(points):
        second = obj_text(points + np.array([0, 1, 0]), triangles + count)
        return f"o Left\nusemtl Red\n{obj_text(points, triangles)}o Right\nusemtl Blue\n{second}"

    save_files(tmp_path / "flags", {f"{i}.obj": frame(points) for i, points in enumerate(positions)})
    source, output = tmp_path / "flags", tmp_path / "out.glb"
    report = bake_file(source, output, "--fps", 24, "--bones", 4, "--detail-keys", 2, "--merge")
    (mesh,) = Gltf.load(output).json["meshes"]
    assert [len(primitive["targets"]) for primitive in mesh["primitives"]] == [2, 2]
    assert measure_file(source, output, "--fps", 24)["rms_mm"] == pytest.approx(report["rms_mm"], rel=1e-3)


def test_a_merged_result_takes_a_new_clip_but_a_start_is_not_merged(wall):
    merged, again = wall.with_name("merged.glb"), wall.with_name("again.glb")
    bake_file(wall, merged, "--merge")
    assert bake_file(wall, again, "--onto", merged)["worst_mm"] < 0.01
    said = refusal(wall, "--onto", merged, "--merge")
    assert "--onto" in said
    assert "--merge" in said
