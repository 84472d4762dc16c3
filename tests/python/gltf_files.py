"""Small glTF files, written without the product's help."""

import base64
import json
import struct
import subprocess

import numpy as np

COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125, "float32": 5126}
TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


class Gltf:
    def __init__(self):
        self.json = {"asset": {"version": "2.0"}}
        self.buffer = b""

    @classmethod
    def load(cls, path):
        gltf, data = cls(), path.read_bytes()
        (length,) = struct.unpack_from("<I", data, 12)
        gltf.json, gltf.buffer = json.loads(data[20 : 20 + length]), data[28 + length :]
        return gltf

    def read(self, index):
        accessor = self.json["accessors"][index]
        kind = next(name for name, code in COMPONENTS.items() if code == accessor["componentType"])
        width = next(width for width, name in TYPES.items() if name == accessor["type"])
        view, size = self.json["bufferViews"][accessor["bufferView"]], np.dtype(kind).itemsize
        offset, stride = view["byteOffset"] + accessor.get("byteOffset", 0), view.get("byteStride", width * size)
        return np.ndarray((accessor["count"], width), kind, self.buffer, offset, (stride, size))

    def attribute(self, name, mesh=0):
        return self.read(self.json["meshes"][mesh]["primitives"][0]["attributes"][name])

    def add(self, array, **item):
        self.json.setdefault(array, []).append(item)
        return len(self.json[array]) - 1

    def view(self, data, **more):
        index = self.add("bufferViews", buffer=0, byteOffset=len(self.buffer), byteLength=len(data), **more)
        self.buffer += data + b"\0" * (-len(data) % 4)
        return index

    def accessor(self, values, kind="float32", layout="packed", **more):
        values = np.asarray(values, kind).reshape(len(values), -1)
        more |= {"componentType": COMPONENTS[kind], "count": len(values), "type": TYPES[values.shape[1]]}
        if layout == "sparse":
            rows = np.flatnonzero(values.any(axis=1)).astype("u2")
            indices = {"bufferView": self.view(rows.tobytes()), "componentType": COMPONENTS["uint16"]}
            more["sparse"] = {
                "count": len(rows),
                "indices": indices,
                "values": {"bufferView": self.view(values[rows].tobytes())},
            }
        elif layout == "interleaved":
            wide = np.hstack([np.ones_like(values), values])
            more |= {"bufferView": self.view(wide.tobytes(), byteStride=wide[0].nbytes), "byteOffset": values[0].nbytes}
        else:
            more["bufferView"] = self.view(values.tobytes())
        return self.add("accessors", **more)

    def clip(self, name, *channels):
        """Each channel is (node, path, times, values, interpolation)."""
        self.add(
            "animations",
            name=name,
            samplers=[
                {"input": self.accessor(t), "output": self.accessor(v), "interpolation": i} for *_, t, v, i in channels
            ],
            channels=[{"sampler": i, "target": {"node": c[0], "path": c[1]}} for i, c in enumerate(channels)],
        )

    def save(self, path):
        self.json["buffers"] = [{"byteLength": len(self.buffer)}, *self.json.get("buffers", [])[1:]]
        if path.suffix == ".gltf":
            self.json["buffers"][0]["uri"] = (
                "data:application/octet-stream;base64," + base64.b64encode(self.buffer).decode()
            )
            path.write_text(json.dumps(self.json))
        else:
            tree = json.dumps(self.json).encode()
            tree += b" " * (-len(tree) % 4)
            body = (
                struct.pack("<I4s", len(tree), b"JSON")
                + tree
                + struct.pack("<I4s", len(self.buffer), b"BIN")
                + self.buffer
            )
            path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
        return path


def gltfpack(source, output, *options):
    """Compresses and quantises a file as meshoptimizer's own tool does."""
    subprocess.run(["gltfpack", "-i", source, "-o", output, "-kn", *options], check=True, capture_output=True)
    return output


def draco_file(folder, obj, vertices, corners, *options):
    """A node that rises, with this OBJ text's positions and UVs as Draco's own tool compresses them."""
    (folder / "mesh.obj").write_text(obj)
    command = ["draco_encoder", "-i", folder / "mesh.obj", "-o", folder / "mesh.drc", *options]
    subprocess.run(command, check=True, capture_output=True)
    gltf, name = Gltf(), "KHR_draco_mesh_compression"
    gltf.json |= {"extensionsUsed": [name], "extensionsRequired": [name]}
    draco = {
        "bufferView": gltf.view((folder / "mesh.drc").read_bytes()),
        "attributes": {"POSITION": 0, "TEXCOORD_0": 1},
    }
    for kind, shape, count in (("float32", 3, vertices), ("float32", 2, vertices), ("uint16", 1, corners)):
        gltf.add("accessors", componentType=COMPONENTS[kind], type=TYPES[shape], count=count)
    gltf.add("meshes", primitives=[{"attributes": draco["attributes"], "indices": 2, "extensions": {name: draco}}])
    gltf.clip("Rise", (gltf.add("nodes", mesh=0), "translation", [0, 0.1], [[0, 0, 0], [0, 1, 0]], "LINEAR"))
    return gltf
