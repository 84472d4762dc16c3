"""Small valid files for each reader, which the fuzzer starts from."""

import io
import json
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from cache_files import maya_files, mdd_bytes, obj_text, pc2_bytes, ply_bytes
from gltf_files import Gltf, draco_file, gltfpack

POINTS = np.float32([[0, 0, 0], [2, 0, 0], [1, 0.2, 0], [1, 2, 0], [3, 0, 0], [4, 0, 0], [4, 1, 1]])
FRAMES = np.array([POINTS, POINTS + 1, POINTS * 2])
FACES = [[0, 1, 2, 3], [0, 3, 1], [4, 5, 6]]
CORNERS = POINTS[np.concatenate(FACES)]
COLLIDERS = b'[{"bone": "Hips", "ends": [[0, 1, 0], [0, 1.2, -1e-2]], "radii": [0.1, 0.12]}]'

TABLES = [path.read_bytes() for path in sorted(Path(__file__).parents[1].glob("python/stored/*.drivers.json"))]


def chain_with_detail_keys():
    """The stored tables have neither."""
    table = next(table for table in map(json.loads, TABLES) if "helpers" in table)
    (garment,) = table["garments"]
    garment["outputs"][0]["tail"] = [0, 1, 0]
    garment["detail_keys"] = ["Fold"]
    garment["detail"] = garment["regression"] | {"output_count": 1, "decoder": []}
    return json.dumps(table).encode()


# For the fuzzers that are not of a reader.
OTHER_SEEDS = {
    "api": [np.random.default_rng(seed).integers(255, size=2000, dtype="u1").tobytes() for seed in range(20)],
    "drivers": TABLES,
    "runtime": [*TABLES, chain_with_detail_keys()],
}


def npz(save, **changes):
    arrays = {"positions": FRAMES, "triangles": np.int32(FACES[1:]), "fps": 24, "rest": POINTS} | changes
    save(data := io.BytesIO(), **arrays)
    return data.getvalue()


def gltf(suffix, layout):
    file = Gltf()
    attributes = {
        "POSITION": file.accessor(POINTS, layout=layout),
        "NORMAL": file.accessor(POINTS, "int16", normalized=True),
        "TEXCOORD_0": file.accessor(POINTS[:, :2]),
        "JOINTS_0": file.accessor(np.tile([0, 1, 0, 0], (7, 1)), "uint8"),
        "WEIGHTS_0": file.accessor(np.tile([1, 2, 0, 0], (7, 1))),
        "COLOR_0": file.accessor(np.ones((7, 4)), "uint8", normalized=True),
        "_ID": file.accessor([0, 1, 2, 3, 4, 0, 1]),
    }
    file.add("images", bufferView=file.view(b"png"), mimeType="image/png")
    file.add("textures", source=0, sampler=file.add("samplers"))
    file.add("materials", normalTexture={"index": 0}, extensions={"KHR_materials_x": {"xTexture": {"index": 0}}})
    first = {"attributes": attributes, "targets": [{"POSITION": 0}], "indices": file.accessor([0, 1, 2], "uint16")}
    second = {"attributes": attributes, "mode": 5, "material": 0}
    file.add("meshes", primitives=[first, second], weights=[0.5], extras={"targetNames": ["Smile"]})
    file.add("skins", joints=[0, 1], inverseBindMatrices=file.accessor([np.eye(4), np.eye(4)]))
    file.add("nodes", name="Root", children=[1], matrix=np.eye(4).ravel().tolist())
    file.add("nodes", name="Body", mesh=0, skin=0, scale=[1, -1, 1])
    file.clip("Clip", (1, "rotation", [0, 1], np.ones((6, 4)), "CUBICSPLINE"), (1, "weights", [0, 1], [0, 1], "STEP"))
    with tempfile.TemporaryDirectory() as folder:
        return file.save(Path(folder, f"seed{suffix}")).read_bytes()


def compressed():
    with tempfile.TemporaryDirectory() as scratch:
        folder, obj = Path(scratch), obj_text(POINTS, FACES, CORNERS[:, :2])
        files = [draco_file(folder, obj, 10, 12, "-cl", level).save(folder / f"{level}.glb") for level in ("0", "4")]
        files.append(gltfpack(folder / "mesh.obj", folder / "meshopt.glb", "-cc"))
        return [file.read_bytes() for file in files]


def maya(**options):
    xml, data, *_ = maya_files({"aShape": FRAMES, "aShape_normals": FRAMES, "b": FRAMES[:, :3]}, **options).values()
    return xml + b"\0" + data


def mtl(kind):
    maps = "map_Kd -s 1 2 -clamp on a.png\nmap_d a.png\nmap_Pr -o 1 ./a.png\nbump -bm 2 a.png\nmap_Ks b"
    Image.new("RGB", (3, 2), (200, 100, 0)).save(image := io.BytesIO(), kind)
    return f"newmtl a\nKd 1 0 0\nKe 2\nNs 9\nd -halo 0.5\n{maps}\0".encode() + image.getvalue()


def seeds():
    """By reader."""
    labels = {0: ["g a", "usemtl red"], 1: ["usemtl blue"], 2: ["g b # note", "s off"]}
    layouts = ("ascii", "binary_little_endian", "binary_big_endian")
    return {
        "obj": [
            obj_text(POINTS, FACES, CORNERS[:, :2], CORNERS, labels).encode(),
            b"\xef\xbb\xbfo a\r\nv 0 0 0 1 1 1\r\nv\t1e0 +0 0\r\nv 0 1 \\\r\n0\r\nvn 0 0 1\r\nf -3//1 -2//1 -1//-1\r\n",
        ],
        "mtl": [mtl(kind) for kind in ("PNG", "JPEG", "TGA", "BMP")],
        "ply": [ply_bytes(POINTS, FACES, layout, corner_uvs=CORNERS[:, :2], colours=True) for layout in layouts]
        + [ply_bytes(POINTS, FACES, kind="double", vertex_uvs=POINTS[:, :2])],
        "npz": [
            npz(np.savez),
            npz(np.savez_compressed),
            npz(np.savez, shapes=FRAMES, names=["a", "é", "c"]),
            npz(np.savez, positions=np.asfortranarray(FRAMES, ">f8")),
        ],
        "pc2": [pc2_bytes(FRAMES)],
        "mdd": [mdd_bytes(FRAMES, [0, 0.04, 0.08])],
        "gltf": [gltf(".glb", "sparse"), gltf(".glb", "interleaved"), gltf(".gltf", "packed"), *compressed()],
        "maya": [maya(), maya(wide=False, doubles=True, step=125), maya(wide=False, per_frame=True)],
        "colliders": [COLLIDERS, b'{"format": "bonewright-colliders", "version": 1, "colliders": %s}' % COLLIDERS],
        "names": [
            b"*#%04d$F4*\nx\n",
            b"t?_*.obj\nt2_10_a1.obj\nt2_9_a1.obj\nt2_-1_a1.obj\nt2_012_a1.obj\n",
            b"*\nc.-0.5.obj\nc.0.obj\nc.0.5.obj\n",
        ],
        "list": [b"# waist\r\n0-9, 12\t999\n", b"\xef\xbb\xbf1 0.5 2e-3\n+0\n"],
    }
