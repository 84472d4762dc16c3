"""The input of a bake: a mesh and its motion."""

import ctypes
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _abi
from ._arrays import Faces, Indices, faces_struct, indices, pointer, shaped, vectors
from ._library import InputError, Owned, call, choice, encode, encode_all, sized
from .colliders import Collider, collider_struct
from .model import Model


@dataclass(frozen=True)
class Pulled:
    """Frames that are read when a job needs them, so that they need not all fit in memory.

    `read(frame)` returns vertices x 3. It is called on the job's thread, perhaps more than once for a frame.
    """

    count: int
    read: Callable[[int], ArrayLike]


Frames = Iterable[ArrayLike] | Pulled


def _nodes(model: Model, bones: Sequence[str]) -> list[int]:
    names = tuple(node.name for node in model.nodes)
    return [choice("bone", name, names) for name in ([bones] if isinstance(bones, str) else bones)]


def _chosen_vertices(name: str, values: ArrayLike, vertices: int) -> Indices:
    """Vertex indices, from indices or from a mask of booleans."""
    array = np.asarray(values)
    if array.dtype == bool and array.size:
        return indices(name, np.flatnonzero(shaped(name, array, vertices)))
    if array.size == vertices > 2 and array.max() <= 1:
        raise InputError(f"{name} looks like a mask, which must be of booleans")
    return indices(name, array).ravel()


def _up_vector(up: Literal["y", "z"] | ArrayLike) -> Any:
    direction = np.eye(3)[1 + choice("up", up, _abi.UPS)] if isinstance(up, str) else shaped("up", up, 3)
    return (ctypes.c_double * 3)(*direction)


def _set_list(struct: Any, name: str, count: str, values: ArrayLike) -> None:
    numbers = indices(name, values).ravel()
    setattr(struct, name, pointer(numbers, _abi.Indices))
    setattr(struct, count, len(numbers))


class Problem:
    """A mesh, and one or more clips of its vertices' motion.

    `frames` is an array of frames x vertices x 3, which is read in place and must not change while the problem
    is in use; or any other iterable of frames, which are copied as they come; or `Pulled`. `faces` is an array
    of faces x corners, or a list of polygons. `rest` is the pose to start from, in place of the first frame.
    `start` is the frame at the clip's time zero: those before it are a run-up.
    """

    def __init__(
        self,
        frames: Frames,
        faces: Faces = (),
        *,
        fps: float = 30,
        name: str = "Clip",
        start: int = 0,
        rest: ArrayLike | None = None,
        rest_normals: ArrayLike | None = None,
    ) -> None:
        self._handle = Owned("problem")
        self._failures: list[BaseException] = []
        self._vertices = 0
        self._faces = faces
        self.add_clip(frames, fps=fps, name=name, start=start)
        if rest is not None:
            normals = None if rest_normals is None else vectors("rest_normals", rest_normals)
            call("bw_problem_set_rest", self._handle, vectors("rest", rest), normals)
        elif rest_normals is not None:
            raise InputError("rest_normals needs rest")

    def add_clip(self, frames: Frames, *, fps: float = 30, name: str, start: int = 0) -> None:
        """Adds a clip of the same mesh. All clips get one skeleton and one skin.

        If a frame is refused, the clip stays, with those before it.
        """
        if isinstance(frames, Pulled):
            if frames.count < 1:
                raise InputError(f"clip {name!r} has no frames")
            self._begin_clip(self._vertices or vectors("frame 0", frames.read(0)).count, name, fps, start)
            call("bw_problem_pull_frames", self._handle, frames.count, self._callback(frames.read), None)
            return

        borrowed = isinstance(frames, np.ndarray)
        index = -1
        for index, frame in enumerate(frames):
            positions = vectors(f"frame {index}", frame)
            if index == 0:
                self._begin_clip(positions.count, name, fps, start)
            call("bw_problem_borrow_frame" if borrowed else "bw_problem_push_frame", self._handle, positions)
            if borrowed:
                self._handle.keeps.append(positions)
        if index < 0:
            raise InputError(f"clip {name!r} has no frames")

    def set_rig(
        self,
        rig: Model,
        *,
        bones: Sequence[str] = (),
        meshes: Sequence[int] = (),
        colliders: Iterable[Collider | Mapping[str, Any]] | None = None,
        up: Literal["y", "z"] | ArrayLike = "y",
    ) -> None:
        """Add to Rig: a bake then adds its bones and mesh to this character. Clips go together by name.

        `bones` are those that the mesh may follow, by default the ones near it; `meshes` are the character's body.
        The garment is kept outside `colliders`, which by default are fitted. `up` is an axis or a vector.
        """
        struct = sized(_abi.bw_rig, model=rig._handle._as_parameter_, up=_up_vector(up))
        _set_list(struct, "bones", "bone_count", _nodes(rig, bones))
        _set_list(struct, "meshes", "mesh_count", meshes)
        names = tuple(node.name for node in rig.nodes)
        capsules = [] if colliders is None else [collider_struct(collider, names) for collider in colliders]
        call("bw_problem_set_rig", self._handle, struct)
        if colliders is not None:
            call("bw_problem_set_colliders", self._handle, (_abi.bw_collider * len(capsules))(*capsules), len(capsules))

    def set_start(
        self,
        model: Model,
        *,
        keep: Literal["bones", "weights"] | None = None,
        bones: Sequence[str] = (),
        locked_bones: Sequence[str] = (),
        locked_vertices: ArrayLike = (),
        meshes: Sequence[int] = (),
    ) -> None:
        """A warm start: a bake refines this model's bones, weights and motion, and may add bones to it.

        With `keep="bones"` only weights are solved. With `keep="weights"` only motion is, which adds a new clip to an
        earlier result. `meshes` are the model's meshes that make up the problem's vertices, and `bones` are further
        bones that those may follow.
        """
        kept = choice("keep", keep or "nothing", _abi.KEEPS)
        struct = sized(_abi.bw_start, model=model._handle._as_parameter_, keep=kept)
        _set_list(struct, "meshes", "mesh_count", meshes)
        _set_list(struct, "bones", "bone_count", _nodes(model, bones))
        _set_list(struct, "locked_bones", "locked_bone_count", _nodes(model, locked_bones))
        locked = _chosen_vertices("locked_vertices", locked_vertices, self._vertices)
        _set_list(struct, "locked_vertices", "locked_vertex_count", locked)
        call("bw_problem_set_start", self._handle, struct)

    def add_target(
        self,
        name: str,
        positions: ArrayLike,
        faces: Faces = (),
        normals: ArrayLike | None = None,
        *,
        bones: int = 0,
        influences: int = 0,
    ) -> None:
        """Another mesh to skin to the same bones. It lies on the rest pose, or on the first frame.

        For a level of detail, `bones` is the most of the solved bones that it may use, and `influences` its bones per
        vertex. With 0 it has as many as the problem's own mesh.
        """
        for what, count in (("bones", bones), ("influences", influences)):
            if not 0 <= count < 2**32 or count != int(count):
                raise InputError(f"{what} is {count}; it must be a whole number, from zero up")
        struct = sized(
            _abi.bw_target,
            name=encode(name),
            positions=ctypes.pointer(vectors("positions", positions)),
            normals=None if normals is None else ctypes.pointer(vectors("normals", normals)),
            faces=ctypes.pointer(faces_struct(faces)),
            bones=int(bones),
            influences=int(influences),
        )
        call("bw_problem_add_target", self._handle, struct)

    def set_up(self, direction: Literal["y", "z"] | ArrayLike) -> None:
        """The axis or vector against gravity, by which chains are named. It is Y by default; a rig has its own."""
        call("bw_problem_set_up", self._handle, _up_vector(direction))

    def set_importance(self, values: ArrayLike) -> None:
        """How much each vertex counts. Only their ratios matter."""
        call(
            "bw_problem_set_importance", self._handle, pointer(shaped("values", values, self._vertices)), self._vertices
        )

    def set_pins(self, vertices: ArrayLike) -> None:
        """The vertices that must follow exactly, as their numbers or as a mask."""
        pinned = _chosen_vertices("vertices", vertices, self._vertices)
        call("bw_problem_set_pins", self._handle, pointer(pinned, _abi.Indices), len(pinned))

    def set_shapes(self, names: Sequence[str]) -> None:
        """Declares that the only clip holds blend shapes: the neutral, and then each of these at its full amount."""
        call("bw_problem_set_shapes", self._handle, encode_all(names), len(names))

    def _begin_clip(self, vertices: int, name: str, fps: float, start: int) -> None:
        if not self._vertices:  # the first frame tells the mesh's size
            call("bw_problem_create", vertices, faces_struct(self._faces), self._handle.out)
            self._vertices, self._faces = vertices, ()
        if vertices != self._vertices:
            raise InputError(f"clip {name!r}, frame 0 has {vertices} vertices, but the mesh has {self._vertices}")
        call("bw_problem_add_clip", self._handle, encode(name), fps)
        call("bw_problem_set_clip_start", self._handle, int(indices("start", [start])[0]))

    def _callback(self, read: Callable[[int], ArrayLike]) -> Any:
        shape, failures = (self._vertices, 3), self._failures

        def pull(_user: object, frame: int, positions: Any) -> bool:
            try:
                np.ctypeslib.as_array(positions, shape)[:] = shaped(f"frame {frame}", read(frame), *shape)
            except BaseException as failure:  # it cannot cross the library; the job raises it
                failures.append(failure)
                return False
            return True

        self._handle.keeps.append(callback := _abi.bw_frame_callback(pull))
        return callback
