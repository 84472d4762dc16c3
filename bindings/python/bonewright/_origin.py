"""Where a model came from: all that its file needs beside the model itself."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from . import _abi, _files_abi
from ._files_library import FileAccess, FilePath, call, encode_path, info, new_handle
from ._library import InputError, Owned, choice, encode_all, sized
from .options import engines


class _Character:
    """A `bw_character`. It is made when it is first needed, so a script with no files never loads their library."""

    def __init__(self, make: Callable[[], Owned]) -> None:
        self._made: Owned | Callable[[], Owned] = make

    def get(self) -> Owned:
        if not isinstance(self._made, Owned):
            self._made = self._made()
        return self._made


def _created(function: str, model: Owned, *inputs: Any, keeps: object = None) -> Owned:
    character = new_handle("character", model, keeps)
    call(function, model, *inputs, character.out)
    return character


@dataclass(frozen=True)
class BakeInputs:
    """The files behind a problem, or what stands for them."""

    base: Origin | None = None  # of the rig or the warm start
    source: Owned | None = None
    target_meshes: Sequence[Owned | None] = ()
    fps: float = 0
    shapes: Sequence[str] = ()
    access: FileAccess = FileAccess()  # noqa: RUF009 it is frozen


@dataclass(frozen=True)
class Origin:
    _character: _Character
    is_from_file: bool = False  # it is, or a job made it of, a character's file
    job_defaults: Mapping[str, Any] = field(default_factory=dict)  # the options that follow from that file
    access: FileAccess = FileAccess()  # noqa: RUF009 it is frozen
    engine: str = "custom"  # these three are of the jobs that made it
    fps: float = 0
    table_is_main_output: bool = False

    @property
    def character(self) -> Owned:
        return self._character.get()

    @staticmethod
    def of_arrays(model: Owned) -> Origin:
        return Origin(_Character(lambda: _created("bw_character_create", model)))

    @staticmethod
    def of_file(character: Owned, access: FileAccess) -> Origin:
        found = info("character", character)
        defaults: dict[str, Any] = {"metres_per_unit": found.metres_per_unit}
        if found.fps:
            defaults["fps"] = min(max(found.fps, 1), 1000)  # the option's range
        if found.dual_quaternions:
            defaults["deformer"] = "dual_quaternion"
        return Origin(_Character(lambda: character), True, defaults, access)

    @staticmethod
    def after_bake(model: Owned, inputs: BakeInputs, options: Mapping[str, Any]) -> Origin:
        def make() -> Owned:
            base = inputs.base.character if inputs.base else None
            meshes = [mesh._as_parameter_ if mesh else None for mesh in inputs.target_meshes]
            struct = sized(
                _files_abi.bw_bake_inputs,
                base=base._as_parameter_ if base else None,
                source=inputs.source._as_parameter_ if inputs.source else None,
                target_meshes=(_abi.Handle * len(meshes))(*meshes),
                target_mesh_count=len(meshes),
                fps=inputs.fps,
                shapes=encode_all(inputs.shapes),
                shape_count=len(inputs.shapes),
            )
            return _created("bw_character_after_bake", model, struct, keeps=base)

        character = _Character(make)
        if inputs.source:
            character.get()  # now, so that the result does not hold the source's files open
        base = inputs.base or Origin(character)
        access = inputs.access if inputs.access.blender else base.access
        return replace(base, access=access)._after_job(character, options, "out_fps", "bake")

    def after_fit(self, model: Owned, target: Owned | None, options: Mapping[str, Any], tool: str) -> Origin:
        """Of the result of `budget` or `correct`. `target` is the source of the job's target, if that is from files."""
        character = _Character(
            lambda: _created("bw_character_after_fit", model, self.character, target, keeps=self.character)
        )
        if target:
            character.get()  # now, so that the result does not hold the target's files open
        return self._after_job(character, options, "fps", tool)

    def after_drive(self, model: Owned, animations: Origin, options: Mapping[str, Any]) -> Origin:
        def make() -> Owned:
            driven = new_handle("character", model, self.character)
            self.access.call("bw_character_after_drive", model, self.character, animations.character, made=driven)
            return driven

        character = _Character(make)
        if self.is_from_file and animations.is_from_file:
            character.get()  # now, for its note on their units
        return self._after_job(character, options, "fps", "drive")

    def _after_job(self, character: _Character, options: Mapping[str, Any], rate: str, tool: str) -> Origin:
        """`options` are those that the user gave, and `rate` is the one that sets the keyframes' rate."""
        defaults = {name: value for name, value in self.job_defaults.items() if (name, tool) != ("deformer", "budget")}
        return replace(
            self,
            _character=character,
            job_defaults=defaults,
            engine=options.get("engine", self.engine),
            fps=options.get(rate, self.fps),
            table_is_main_output=tool == "correct",
        )

    def with_character(self, character: Owned) -> Origin:
        return replace(self, _character=_Character(lambda: character))

    def with_defaults(self, options: Mapping[str, Any], *names: str) -> dict[str, Any]:
        """A job's options, with the file's unit and frame rate, and its values for any other `names`."""
        wanted = ("metres_per_unit", "fps", *names)
        return {name: value for name, value in self.job_defaults.items() if name in wanted} | dict(options)

    def save(self, path: FilePath, force: bool, fps: float | None, blender: FilePath | None) -> None:
        options = sized(
            _files_abi.bw_save_options,
            fps=self.fps if fps is None else positive("fps", fps),
            engine=choice("engine", self.engine, tuple(engines())),
            replace=bool(force),
            table_is_main_output=self.table_is_main_output,
        )
        access = self.access if blender is None else FileAccess(blender)
        access.call("bw_character_save", self.character, encode_path(path), options)


def positive(name: str, value: float) -> float:
    if not value > 0:
        raise InputError(f"{name} is {value}; it must be above zero")
    return value
