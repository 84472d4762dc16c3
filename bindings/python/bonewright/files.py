"""Opening files, with the program's own readers. docs/formats.md lists the formats, and what is kept of each."""

from collections.abc import Iterable, Sequence
from typing import Literal

from . import _files_abi
from ._files_library import FileAccess, FilePath, encode_path, encode_paths, new_handle
from ._library import sized
from ._source_options import Units, metres_per_unit, source_options
from .model import Model
from .options import option_table
from .problem import Problem


def load_problem(
    path: FilePath | Iterable[FilePath],
    *,
    clips: str | Sequence[str] = (),
    objects: str | Sequence[str] = (),
    mesh: FilePath | None = None,
    rest: FilePath | None = None,
    frames: tuple[int | None, int | None] | None = None,
    clip_start: int = 0,
    fps: float | None = None,
    units: Units | None = None,
    up: Literal["y", "z"] = "y",
    shapes: bool = False,
    merge: bool = False,
    outside_files: bool = False,
    blender: FilePath | None = None,
) -> Problem:
    """A cache, a sequence of meshes or an animated scene, in metres with Y up. Several files give several clips.

    The mesh is read now, and the frames when a job needs them. A bake of it is saved with its UVs and materials.

    clips: those to take from a file that names its clips. For caches, a name for each, in place of the file's.
    objects: the meshes to take, by name, with * and ?.
    mesh: the file that has the faces for a cache of points.
    rest: a mesh's file with the rest pose. With `bake(rest="keep")` it is the bind mesh.
    frames: the first and the last to take, counted from 0. Either may be None.
    clip_start: the frame where the clip begins, after a run-up.
    fps: a cache's frame rate, or the rate to play glTF at.
    units, up: the file's unit, as a word or in metres, and its up axis.
    shapes: take the neutral mesh and each shape key, in place of the animation.
    merge: save the source's meshes as one, with a primitive for each material.
    outside_files: let the file refer to others outside its folder.
    blender: Blender, or a Python with bpy, for FBX, USD, Alembic and .blend.
    """
    options = source_options(
        clips=clips,
        objects=objects,
        mesh=mesh,
        rest=rest,
        frames=frames,
        clip_start=clip_start,
        fps=fps,
        units=units,
        up=up,
        shapes=shapes,
        merge=merge,
    )
    access, paths, source = FileAccess(blender, outside_files), encode_paths(path), new_handle("source")
    access.call("bw_source_open", paths, len(paths), options, made=source)
    return Problem._of_source(source, options, access)


def load_model(
    path: FilePath,
    *,
    units: Units | None = None,
    drivers: FilePath | None = None,
    weld: bool = False,
    outside_files: bool = False,
    blender: FilePath | None = None,
) -> Model:
    """A character, or a file of clips. What a job makes of it is saved with all else that the file has.

    units: the file's unit, which `budget` and `correct` measure gaps by. The model keeps it.
    drivers: its driver table, by default the one beside it.
    weld: join the vertices that glTF splits at seams, to pair the model with arrays of your own.
    """
    options = sized(
        _files_abi.bw_character_options,
        driver_table=encode_path(drivers),
        metres_per_unit=metres_per_unit(units),
        weld=bool(weld),
    )
    access, character = FileAccess(blender, outside_files), new_handle("character")
    access.call("bw_character_open", encode_path(path), options, made=character)
    return Model._of_file(character, access)


def load_target(
    path: FilePath | Iterable[FilePath],
    character: Model,
    *,
    sculpts: bool = False,
    clips: str | Sequence[str] = (),
    objects: str | Sequence[str] = (),
    mesh: FilePath | None = None,
    clip_start: int = 0,
    fps: float | None = None,
    units: Units | None = None,
    up: Literal["y", "z"] = "y",
    outside_files: bool = False,
    blender: FilePath | None = None,
) -> Problem:
    """A deformation of your own for `correct(character, target=...)`, in the character's unit.

    It is a cache of each of the character's `clips`; or with `sculpts`, a mesh that is sculpted in each one's pose.
    `clips` may be left out if the files' names, or else their order, tell. The rest is as in `load_problem`.
    """
    options = source_options(
        clips=clips, objects=objects, mesh=mesh, clip_start=clip_start, fps=fps, units=units, up=up
    )
    kind = "sculpts" if sculpts else "clips"
    number = option_table("correct")["target_kind"].choices.index(kind)
    access, paths, source = FileAccess(blender, outside_files), encode_paths(path), new_handle("source")
    access.call("bw_source_open_target", paths, len(paths), character._origin.character, number, options, made=source)
    target = Problem._of_source(source, options, access)
    target._target_kind = kind
    return target
