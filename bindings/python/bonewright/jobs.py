"""The jobs. They run on native threads, so Ctrl-C and other Python threads keep working."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from . import _abi
from ._files_library import FilePath
from ._library import InputError, MemoryLimitError, Owned, call, decode, get, sized
from ._origin import Origin
from .model import Model
from .options import BudgetOptions, Options, RunOptions, option_structs
from .problem import Problem
from .report import Report, read_report

if TYPE_CHECKING:
    from typing_extensions import Unpack

Result = TypeVar("Result")
Progress = Callable[[str, float], object]

_SECONDS_BETWEEN_POLLS = 0.05


@dataclass(frozen=True)
class Solved:
    model: Model
    report: Report

    def save(
        self, path: FilePath, *, force: bool = False, fps: float | None = None, blender: FilePath | None = None
    ) -> None:
        """As `Model.save`."""
        self.model.save(path, force=force, fps=fps, blender=blender)


class Job(Generic[Result]):
    """A job that is running. Poll it from a timer, or wait for its result. Dropping it cancels it."""

    def __init__(self, handle: Owned, collect: Callable[[Owned, Owned], Result], *problems: Problem | None) -> None:
        self.stage = ""
        self.done = 0.0  # from 0 to 1
        self._handle, self._collect, self._problems = handle, collect, [p for p in problems if p]
        self._results: list[Result] = []
        handle.keeps.extend(problems)

    def poll(self, seconds: float = 0) -> bool:
        """Waits up to `seconds`, brings `stage` and `done` up to date, and returns whether the job has ended."""
        state = get(_abi.bw_job_state, "bw_job_poll", self._handle, seconds)
        self.stage, self.done = decode(state.stage), state.done
        return bool(state.ended)

    def cancel(self) -> None:
        """Unless the job has already ended, `result` will raise `Cancelled`."""
        call("bw_job_cancel", self._handle)

    def result(self, progress: Progress | None = None) -> Result:
        """Waits, calling `progress(stage, done)` on this thread. An exception from it cancels the job."""
        try:
            ended = False
            while not ended:
                ended = self.poll(_SECONDS_BETWEEN_POLLS)
                if progress:
                    progress(self.stage, self.done)
        except BaseException:
            self.cancel()
            raise
        if not self._results:
            self._results.append(self._finish())
        return self._results[0]

    def _finish(self) -> Result:
        model, report = Owned("model"), Owned("report")
        try:
            call("bw_job_finish", self._handle, model.out, report.out)
        except Exception as error:
            failure = error
        else:
            return self._collect(model, report)
        for problem in self._problems:
            problem._raise_any_failure()
        raise failure


def _solved(origin_of: Callable[[Owned], Origin]) -> Callable[[Owned, Owned], Solved]:
    return lambda model, report: Solved(Model._adopt(model, origin_of(model)), read_report(report, with_baseline=True))


def _measured(_model: Owned, report: Owned) -> Report:
    return read_report(report, with_baseline=False)


def source_of(target: Problem | None) -> Owned | None:
    return target._inputs.source if target else None


def target_handle(target: Problem | None, character: Model) -> Any:
    """The `target` for a job's options."""
    if target is None:
        return None
    is_in_metres = character._origin.job_defaults.get("metres_per_unit", 1) == 1
    if target._inputs.source and not target._target_kind and not is_in_metres:
        raise InputError("load_problem gives metres, but the character has another unit: use load_target")
    return target._handle._as_parameter_


def start_bake(problem: Problem, **options: Unpack[Options]) -> Job[Solved]:
    """Starts `bake`, and returns at once."""
    job, structs = Owned("job"), option_structs("bake", options)
    call("bw_bake_start", problem._handle, structs.solve, structs.keys, structs.run, job.out)
    inputs = problem._inputs
    return Job(job, _solved(lambda model: Origin.after_bake(model, inputs, options)), problem)


def bake(problem: Problem, *, progress: Progress | None = None, **options: Unpack[Options]) -> Solved:
    """Motion to Bones: a skeleton, a skinned mesh and a clip for each of the problem's, and how close they came."""
    return start_bake(problem, **options).result(progress)


def start_budget(character: Model, *, target: Problem | None = None, **options: Unpack[BudgetOptions]) -> Job[Solved]:
    """Starts `budget`, and returns at once."""
    job = Owned("job")
    job.keeps.append(character)
    origin = character._origin
    structs = option_structs("budget", origin.with_defaults(options, *([] if target else ["deformer"])))
    structs.budget.contents.target = target_handle(target, character)
    call("bw_budget_start", character._handle, structs.budget, structs.run, job.out)
    return Job(job, _solved(lambda model: origin.after_fit(model, source_of(target), options, "budget")), target)


def budget(
    character: Model,
    *,
    target: Problem | None = None,
    progress: Progress | None = None,
    **options: Unpack[BudgetOptions],
) -> Solved:
    """Engine Budget: the character within its bones per vertex, fitted to its skin, a `deformer` or a `target`."""
    return start_budget(character, target=target, **options).result(progress)


def measure(problem: Problem, model: Model, *, progress: Progress | None = None, **run: Unpack[RunOptions]) -> Report:
    """Plays a model on the problem's frames. Clips go together by name; the problem's unnamed ones, by place."""
    job, structs, names = Owned("job"), option_structs("run", run), problem.clip_names
    model = problem._with_own_mesh(model, for_measure=True)[0]
    job.keeps.append(model)
    problem._name_clips(problem._names_with(model))
    try:
        call("bw_measure_start", problem._handle, model._handle, structs.run, job.out)
    finally:
        problem._name_clips(names)  # the job has its own copy
    return Job(job, _measured, problem).result(progress)


def compare(source: Problem, played: Problem, *, progress: Progress | None = None, **run: Unpack[RunOptions]) -> Report:
    """The gaps between two problems with as many vertices, clips and frames: for a result as its host plays it."""
    job = Owned("job")
    structs = option_structs("run", run)
    call("bw_compare_start", source._handle, played._handle, structs.run, job.out)
    return Job(job, _measured, source, played).result(progress)


def estimate_memory(
    vertices: int, corners: int, frames: int, *, pulled: bool = False, **options: Unpack[Options]
) -> int:
    """The peak memory, in bytes, of a bake of this size with its frames. Above `max_memory` it is refused."""
    size = sized(_abi.bw_problem_size, vertices=vertices, corners=corners, frames=frames, pulled_frames=frames * pulled)
    needed, structs = ctypes.c_uint64(), option_structs("bake", options)
    with contextlib.suppress(MemoryLimitError):
        call("bw_estimate_bake", size, structs.solve, structs.keys, structs.run, needed)
    return needed.value
