"""What an engine plays: nodes, meshes, clips and drivers."""

import ctypes
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from . import _abi, parts
from ._arrays import Doubles, Floats, indices, matrices_from, pointer
from ._files_library import FileAccess, FilePath, info
from ._library import Borrowed, InputError, Owned, call, choice, decode, encode, encode_all, get
from ._origin import Origin
from .drivers import DriverTable
from .parts import Clip, Mesh, Node


class Model:
    """A job's result, a character's file, or a host's own data. Only its `drivers` can change later.

    Where a method takes a clip, that is its name or its number, or None for the rest pose.
    """

    def __init__(
        self,
        nodes: Sequence[Node],
        meshes: Sequence[Mesh] = (),
        clips: Sequence[Clip] = (),
        drivers: DriverTable | None = None,
    ) -> None:
        self._handle = handle = Owned("model")
        self._origin = Origin.of_arrays(handle)
        structs = [parts.node_struct(node) for node in nodes]
        call("bw_model_create", (_abi.bw_node * len(structs))(*structs), len(structs), handle.out)
        for index, mesh in enumerate(meshes):
            call("bw_model_add_mesh", handle, parts.mesh_struct(mesh))
            for shape in mesh.shapes:
                call("bw_model_add_shape", handle, index, parts.shape_struct(shape, len(mesh.positions)))
        for clip in clips:
            call("bw_model_add_clip", handle, encode(clip.name))
            for channel in clip.channels:
                call("bw_model_add_channel", handle, parts.channel_struct(channel))
        self.drivers = drivers

    @classmethod
    def _adopt(cls, handle: Owned, origin: Origin | None = None) -> "Model":
        model = cls.__new__(cls)
        model._handle, model._origin = handle, origin or Origin.of_arrays(handle)
        return model

    @classmethod
    def _of_file(cls, character: Owned, access: FileAccess) -> "Model":
        return cls._adopt(Borrowed(info("character", character).model, character), Origin.of_file(character, access))

    def save(
        self, path: FilePath, *, force: bool = False, fps: float | None = None, blender: FilePath | None = None
    ) -> None:
        """Writes a .glb, .vrm or .fbx file, and any driver table beside it.

        If the model was made of files, this keeps all else that they have. A file that exists is replaced only with
        `force`, and never if it is one of those. `fps` is the rate of an FBX file's keyframes, and `blender` writes it.
        """
        self._origin.save(path, force, fps, blender)

    @cached_property
    def nodes(self) -> list[Node]:
        return [parts.node_from(node) for node in self._all("node", self._counts.nodes)]

    @cached_property
    def meshes(self) -> list[Mesh]:
        return [
            parts.mesh_from(m, [parts.shape_from(s) for s in self._all("shape", m.shape_count, i)])
            for i, m in enumerate(self._all("mesh", self._counts.meshes))
        ]

    @cached_property
    def clips(self) -> list[Clip]:
        return [
            Clip(decode(clip.name), [parts.channel_from(c) for c in self._all("channel", clip.channel_count, i)])
            for i, clip in enumerate(self._all("clip", self._counts.clips))
        ]

    @property
    def drivers(self) -> DriverTable | None:
        """A copy of its driver table, if it has one. Do not set it during a job."""
        handle = Owned("drivers")
        try:
            call("bw_model_get_drivers", self._handle, handle.out)
        except InputError:
            return None
        return DriverTable(handle)

    @drivers.setter
    def drivers(self, table: DriverTable | None) -> None:
        call("bw_model_set_drivers", self._handle, table._handle if table else None)

    def pose(self, clip: int | str | None = 0, seconds: float = 0, *, local: bool = False) -> Doubles:
        """Nodes x 4 x 4: each node's matrix into the world, or into its parent's space."""
        columns = np.empty((self._counts.nodes, 4, 3))
        out = pointer(columns, _abi.Doubles)
        call("bw_model_pose", self._handle, self._number(clip), seconds, *((out, None) if local else (None, out)))
        return matrices_from(columns)

    def play(self, clip: int | str | None = 0, seconds: float = 0, *, normals: bool = False) -> Floats:
        """Vertices x 3, mesh after mesh: their positions in the world, or their normals."""
        played = np.empty((sum(m.vertex_count for m in self._all("mesh", self._counts.meshes)), 3), np.float32)
        out = pointer(played)
        call("bw_model_play", self._handle, self._number(clip), seconds, *((None, out) if normals else (out, None)))
        return played

    def euler(self, clip: int | str, channel: int) -> Doubles:
        """Keys x 3: a rotation channel as continuous angles about X, then Y, then Z."""
        number = self._number(clip)
        angles = np.empty((get(_abi.bw_channel, "bw_model_get_channel", self._handle, number, channel).key_count, 3))
        call("bw_model_get_euler", self._handle, number, channel, pointer(angles, _abi.Doubles))
        return angles

    @cached_property
    def _counts(self) -> Any:
        return get(_abi.bw_model_counts, "bw_model_get_counts", self._handle)

    @property
    def _clip_names(self) -> list[str]:
        return [decode(clip.name) for clip in self._all("clip", self._counts.clips)]

    def _all(self, kind: str, count: int, *within: int) -> list[Any]:
        struct = getattr(_abi, f"bw_{kind}")
        return [get(struct, f"bw_model_get_{kind}", self._handle, *within, index) for index in range(count)]

    def _number(self, clip: int | str | None) -> int:
        if isinstance(clip, str):
            return choice("clip", clip, tuple(self._clip_names))
        return _abi.NO_CLIP if clip is None else clip


def find_free_prefix(prefix: str, bones: int, taken: Iterable[str]) -> str:
    """The first of PREFIX, PREFIX2, PREFIX3... that gives a root and that many numbered bones no name in `taken`."""
    names, number = encode_all(taken), ctypes.c_size_t()
    call("bw_find_free_prefix", encode(prefix), int(indices("bones", [bones])[0]), names, len(names), number)
    return f"{prefix}{number.value or ''}"
