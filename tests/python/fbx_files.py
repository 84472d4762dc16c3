"""Small FBX files, written and read without Blender or the product. A node is a tuple (kind, values, children)."""

import struct
import zlib

import numpy as np

TICKS = 46186158000  # in a second
LINEAR, CONSTANT, CUBIC = 0x4, 0x2, 0x408

_NUMBERS = {"B": "?", "C": "?", "Y": "<h", "I": "<i", "L": "<q", "F": "<f", "D": "<d"}
_ARRAYS = {"int32": b"i", "int64": b"l", "float32": b"f", "float64": b"d"}


def node(kind, *values, children=()):
    return kind, list(values), list(children)


def settings(**values):
    """Underscores in a name stand for spaces."""

    def kind_of(name, value):
        if isinstance(value, int):
            return [
                "enum" if name in ("TimeMode", "InheritType") else "int",
                "" if "Axis" not in name else "Integer",
                "",
            ]
        return ["KTime", "Time", ""] if isinstance(value, np.int64) else ["Number", "", "A"]

    found = [(name.replace("_", " "), value) for name, value in values.items()]
    rows = [node("P", n, *kind_of(n, v), *(map(float, v) if isinstance(v, tuple) else [v])) for n, v in found]
    return node("Properties70", children=rows)


class Fbx:
    """In metres, with Y up."""

    def __init__(self, time_mode=11):
        self.objects, self.links, self.time_mode = [], [], time_mode

    def add(self, kind, name, subkind, *children, to=None, sets=None):
        its_class = {"AnimationStack": "AnimStack", "AnimationLayer": "AnimLayer"}.get(kind, kind)
        number = np.int64(100 + len(self.objects))
        self.objects.append(node(kind, number, f"{name}\0\1{its_class}", subkind, children=children))
        if to is not None:
            self.link(number, to, sets)
        return number

    def link(self, source, target, sets=None):
        self.links.append(node("C", "OP" if sets else "OO", source, np.int64(target), *([sets] if sets else [])))

    def mesh(self, name, points, faces, parent=0):
        """Returns the model and its geometry."""
        model = self.add("Model", name, "Mesh", settings(), to=parent)
        corners = np.column_stack([faces[:, :-1], ~faces[:, -1]]).astype("i4")
        arrays = node("Vertices", points.astype("f8")), node("PolygonVertexIndex", corners)
        return model, self.add("Geometry", name, "Mesh", *arrays, to=model)

    def skin(self, geometry, bones, heights, weights, *more):
        """The bones are bound at these heights. `weights` is vertices x bones."""
        skin = self.add("Deformer", "", "Skin", *more, to=geometry)
        for bone, height, own in zip(bones, heights, weights.T, strict=True):
            bind = np.eye(4)
            bind[3, 1] = height
            arrays = {"Indexes": np.arange(len(own), dtype="i4"), "Weights": own, "Transform": np.linalg.inv(bind)}
            parts = [node(kind, values) for kind, values in (arrays | {"TransformLink": bind}).items()]
            self.link(bone, self.add("Deformer", "", "Cluster", *parts, to=skin))

    def shape(self, geometry, name, offsets_by_percent):
        """Returns the channel."""
        percents = node("FullWeights", np.array(list(offsets_by_percent), "f8"))
        blend = self.add("Deformer", name, "BlendShape", to=geometry)
        channel = self.add("Deformer", name, "BlendShapeChannel", node("DeformPercent", 0.0), percents, to=blend)
        for percent, offsets in offsets_by_percent.items():
            moved = np.flatnonzero(offsets.any(axis=1)).astype("i4")
            arrays = node("Indexes", moved), node("Vertices", offsets[moved].astype("f8"))
            self.add("Geometry", name if percent == 100 else f"{name}{percent}", "Shape", *arrays, to=channel)
        return channel

    def take(self, name, start, stop):
        """Returns the take and its layer."""
        span = settings(LocalStart=np.int64(round(start * TICKS)), LocalStop=np.int64(round(stop * TICKS)))
        take = self.add("AnimationStack", name, "", span)
        return take, self.add("AnimationLayer", "BaseLayer", "", to=take)

    def curve(self, layer, target, sets, channel, seconds, values, *more, flags=LINEAR, slopes=(0, 0)):
        group = self.add("AnimationCurveNode", "", "", to=layer)
        self.link(group, target, sets)
        arrays = {
            "KeyTime": np.round(np.array(seconds) * TICKS).astype("i8"),
            "KeyValueFloat": np.array(values, "f4"),
            "KeyAttrFlags": np.array([flags], "i4"),
            "KeyAttrDataFloat": np.array([*slopes, 0, 0], "f4"),
            "KeyAttrRefCount": np.array([len(values)], "i4"),
        }
        self.add(
            "AnimationCurve", "", "", *(node(*pair) for pair in arrays.items()), *more, to=group, sets=f"d|{channel}"
        )

    def save(self, path, *, as_text=False):
        axes = {"UpAxis": 1, "FrontAxis": 2, "CoordAxis": 0}
        stated = settings(**axes, **{f"{axis}Sign": 1 for axis in axes}, UnitScaleFactor=100.0, TimeMode=self.time_mode)
        nodes = [
            node("FBXHeaderExtension", children=[node("FBXVersion", 7400)]),
            node("GlobalSettings", children=[stated]),
            node("Objects", children=self.objects),
            node("Connections", children=self.links),
        ]
        start = b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", 7400)
        path.write_bytes(f"; FBX 7.4.0 project file\n{_text(nodes)}".encode() if as_text else _binary(start, nodes))
        return path


def _binary(data, nodes):
    for kind, values, children in nodes:
        start, packed = len(data), b"".join(map(_packed, values))
        data += bytes(12) + bytes([len(kind)]) + kind.encode() + packed
        data = _binary(data, children) if children else data
        data = data[:start] + struct.pack("<III", len(data), len(values), len(packed)) + data[start + 12 :]
    return data + bytes(13)


def _packed(value):
    if isinstance(value, str):
        return b"S" + struct.pack("<I", len(value.encode())) + value.encode()
    if isinstance(value, np.ndarray):
        return _ARRAYS[value.dtype.name] + struct.pack("<III", value.size, 0, value.nbytes) + value.tobytes()
    letter = "L" if isinstance(value, np.int64) else "I" if isinstance(value, int) else "D"
    return letter.encode() + struct.pack(_NUMBERS[letter], value)


def _text(nodes):
    def word(kind, value):
        if isinstance(value, str):
            return '"' + "::".join(reversed(value.split("\0\1"))) + '"'
        if isinstance(value, np.ndarray):
            numbers = value.view("i4") if kind == "KeyAttrDataFloat" else value.ravel()
            return f"*{value.size} {{\na: {','.join(map(str, numbers))}\n}}"
        return str(value)

    return "".join(
        f"{kind}: {', '.join(word(kind, v) for v in values)}" + (f" {{\n{_text(children)}}}\n" if children else "\n")
        for kind, values, children in nodes
    )


def read_fbx(path):
    """A binary file's objects, as a list for each kind of (name, subkind, node)."""
    with path.open("rb") as file:

        def take(layout):
            return struct.unpack(layout, file.read(struct.calcsize(layout)))

        def value(letter):
            if letter in _NUMBERS:
                return take(_NUMBERS[letter])[0]
            if letter in "SR":
                return file.read(*take("<I"))
            _, is_packed, size = take("<III")
            data = file.read(size)
            return np.frombuffer(zlib.decompress(data) if is_packed else data, _NUMBERS[letter.upper()])

        def nodes(until):
            while file.tell() < until and (header := take("<IIIB"))[0]:
                kind = file.read(header[3]).decode()
                yield kind, [value(file.read(1).decode()) for _ in range(header[1])], list(nodes(header[0]))

        file.seek(27)
        objects = next(children for kind, _, children in nodes(path.stat().st_size) if kind == "Objects")
    found = {}
    for item in objects:
        found.setdefault(item[0], []).append((item[1][1].split(b"\0")[0].decode(), item[1][2].decode(), item))
    return found


def values_in(parent, kind):
    """The values of each node of that kind, at any depth."""
    return [found for child in parent[2] for found in ([child[1]] if child[0] == kind else values_in(child, kind))]
