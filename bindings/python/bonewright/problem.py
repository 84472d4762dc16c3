"""The input of a bake: a mesh and its motion."""

import ctypes
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _abi, _files_library
from ._arrays import Faces, Indices, faces_struct, indices, pointer, shaped, vectors
from ._files_library import FileAccess, FilePath, encode_path, info, new_handle
from ._library import Borrowed, InputError, Owned, call, choice, decode, encode, encode_all, sized
from ._origin import BakeInputs
from ._source_options import names_in, source_options
from .colliders import Collider, collider_struct
from .model import Model
from .options import check_options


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


def _count(name: str, count: int) -> int:
    if not 0 <= count < 2**32 or count != int(count):
        raise InputError(f"{name} is {count}; it must be a whole number, from zero up")
    return int(count)


def _set_list(struct: Any, name: str, count: str, values: ArrayLike) -> None:
    numbers = indices(name, values).ravel()
    setattr(struct, name, pointer(numbers, _abi.Indices))
    setattr(struct, count, len(numbers))


class Problem:
    """A mesh, and one or more clips of its vertices' motion.

    `frames` is an array of frames x vertices x 3, which is read in place and must not change while the problem
    is in use; or any other iterable of frames, which are copied as they come; or `Pulled`. `faces` is an array
    of faces x corners, or a list of polygons. `rest` is the pose to start from, in place of the first frame.
    `start` is the frame at the clip's time zero: those before it are a run-up. `load_problem` makes one
    of a file.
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
        self._begin(Owned("problem"), faces, BakeInputs(fps=fps))
        self.add_clip(frames, fps=fps, name=name, start=start)
        if rest is not None:
            normals = None if rest_normals is None else vectors("rest_normals", rest_normals)
            call("bw_problem_set_rest", self._handle, vectors("rest", rest), normals)
        elif rest_normals is not None:
            raise InputError("rest_normals needs rest")

    def _begin(self, handle: Owned, faces: Faces, inputs: BakeInputs) -> None:
        self._handle, self._faces, self._inputs = handle, faces, inputs
        self._failures: list[BaseException] = []
        self._vertices = 0
        self._clips: list[str] = []
        self._clips_from_files = False  # the user has not chosen their names
        self._reading = source_options()  # for target meshes' files
        self._target_kind: str | None = None  # if it is from `load_target`

    @classmethod
    def _of_source(cls, source: Owned, reading: Any, access: FileAccess) -> "Problem":
        found, problem = info("source", source), cls.__new__(cls)
        problem._begin(Borrowed(found.problem, source), (), BakeInputs(source=source, access=access))
        problem._vertices, problem._reading = found.vertex_count, reading
        problem._clips = [decode(name) for name in found.clips[: found.clip_count]]
        problem._clips_from_files = not reading.clip_count
        return problem

    @property
    def clip_names(self) -> list[str]:
        return list(self._clips)

    @property
    def vertex_count(self) -> int:
        return self._vertices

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
        clips: Sequence[str] = (),
        bones: Sequence[str] = (),
        meshes: Sequence[int] = (),
        colliders: Iterable[Collider | Mapping[str, Any]] | None = None,
        up: Literal["y", "z"] | ArrayLike = "y",
    ) -> None:
        """Add to Rig: a bake then adds its bones and mesh to this character.

        Clips go together by name, unless `clips` names the rig's clip for each of the problem's.
        `bones` are those that the mesh may follow, by default the ones near it; `meshes` are the character's body.
        The garment is kept outside `colliders`, which by default are fitted. `up` is an axis or a vector.
        """
        if clips and len(names_in(clips)) != len(self._clips):
            raise InputError(f"clips must name one of the rig's for each of the problem's {len(self._clips)}")
        if rig._origin.is_from_file and not len(meshes):
            found = info("character", rig._origin.character)
            if not (meshes := found.body_meshes[: found.body_mesh_count]):
                raise InputError("the rig has no skin: none of its meshes is bound to bones")
        struct = sized(_abi.bw_rig, model=rig._handle._as_parameter_, up=_up_vector(up))
        _set_list(struct, "bones", "bone_count", _nodes(rig, bones))
        _set_list(struct, "meshes", "mesh_count", meshes)
        names = tuple(node.name for node in rig.nodes)
        capsules = [] if colliders is None else [collider_struct(collider, names) for collider in colliders]
        call("bw_problem_set_rig", self._handle, struct)
        if colliders is not None:
            call("bw_problem_set_colliders", self._handle, (_abi.bw_collider * len(capsules))(*capsules), len(capsules))
        self._inputs = replace(self._inputs, base=rig._origin)
        self._name_clips(names_in(clips) or self._names_with(rig))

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
        check_options("bake", start=True, merge=bool(self._reading.merge))
        model, own_meshes = self._with_own_mesh(model, for_measure=False)
        struct = sized(_abi.bw_start, model=model._handle._as_parameter_, keep=kept)
        _set_list(struct, "meshes", "mesh_count", meshes if len(meshes) else own_meshes)
        _set_list(struct, "bones", "bone_count", _nodes(model, bones))
        _set_list(struct, "locked_bones", "locked_bone_count", _nodes(model, locked_bones))
        locked = _chosen_vertices("locked_vertices", locked_vertices, self._vertices)
        _set_list(struct, "locked_vertices", "locked_vertex_count", locked)
        call("bw_problem_set_start", self._handle, struct)
        self._inputs = replace(self._inputs, base=model._origin)
        self._name_clips(self._clips if keep == "weights" else self._names_with(model))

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
        struct = sized(
            _abi.bw_target,
            name=encode(name),
            positions=ctypes.pointer(vectors("positions", positions)),
            normals=None if normals is None else ctypes.pointer(vectors("normals", normals)),
            faces=ctypes.pointer(faces_struct(faces)),
            bones=_count("bones", bones),
            influences=_count("influences", influences),
        )
        call("bw_problem_add_target", self._handle, struct)
        self._inputs = replace(self._inputs, target_meshes=(*self._inputs.target_meshes, None))

    def add_target_file(self, path: FilePath, *, bones: int = 0, influences: int = 0) -> None:
        """As `add_target`, for a mesh's file. It is read in the source's unit and axes, and keeps its materials."""
        mesh, limits = new_handle("source"), (_count("bones", bones), _count("influences", influences))
        arguments = (encode_path(path), self._handle, *limits, self._reading)
        self._inputs.access.call("bw_source_open_target_mesh", *arguments, made=mesh)
        self._inputs = replace(self._inputs, target_meshes=(*self._inputs.target_meshes, mesh))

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
        self._inputs = replace(self._inputs, shapes=tuple(names))

    def _names_with(self, model: Model) -> list[str]:
        """The clips' names beside a model. If it has as many and none of their files' names, they go by place."""
        theirs = model._clip_names if self._clips_from_files else []
        return theirs if len(theirs) == len(self._clips) and set(theirs).isdisjoint(self._clips) else self._clips

    def _name_clips(self, names: list[str]) -> None:
        for clip, (old, new) in enumerate(zip(self._clips, names, strict=True)):
            if new != old:
                call("bw_problem_set_clip_name", self._handle, clip, encode(new))
        self._clips = list(names)

    def _with_own_mesh(self, model: Model, *, for_measure: bool) -> tuple[Model, list[int]]:
        """An earlier result with its vertices as this source has them, and the meshes that are the source's."""
        if not self._inputs.source:
            return model, []
        matched = new_handle("character", model._origin.character)
        _files_library.call(
            "bw_character_for_source", model._origin.character, self._inputs.source, for_measure, matched.out
        )
        found = info("character", matched)
        origin = model._origin.with_character(matched)
        return Model._adopt(Borrowed(found.model, matched), origin), found.source_meshes[: found.source_mesh_count]

    def _raise_any_failure(self) -> None:
        """For a job that has failed: if a frame could not be read, that says more than the job's own error."""
        if self._failures:
            raise self._failures.pop()
        if self._inputs.source:
            _files_library.call("bw_source_check_frames", self._inputs.source)

    def _begin_clip(self, vertices: int, name: str, fps: float, start: int) -> None:
        if not self._vertices:  # the first frame tells the mesh's size
            call("bw_problem_create", vertices, faces_struct(self._faces), self._handle.out)
            self._vertices, self._faces = vertices, ()
        if vertices != self._vertices:
            raise InputError(f"clip {name!r}, frame 0 has {vertices} vertices, but the mesh has {self._vertices}")
        call("bw_problem_add_clip", self._handle, encode(name), fps)
        self._clips.append(name)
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
