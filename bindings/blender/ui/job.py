# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a tool's steps: to the end for a script, and a slice at a time from a button, so that Blender stays alive."""

import time
from typing import Any, ClassVar

import bpy
from bpy.props import BoolProperty
from bpy.types import Context, Event, Operator

import bonewright

from ..scene.steps import Progress, Refusal, Steps
from .messages import worded

_SECONDS_PER_SLICE = 0.1  # of work between two redraws
_TIMER_SECONDS = 0.01
_SECONDS_BEFORE_ESTIMATE = 0.5
_LONG_JOB_SECONDS = 60
_LOOKING_AROUND = ("MIDDLEMOUSE", "WHEELUPMOUSE", "WHEELDOWNMOUSE", "MOUSEMOVE", "TRACKPADPAN", "TRACKPADZOOM")
_EXPECTED = (Refusal, bonewright.Error, OSError, ReferenceError, MemoryError)


def message_of(error: BaseException, tool: str) -> str:
    if isinstance(error, ReferenceError):
        return "An object was deleted while the job ran"
    return worded(error.message, tool) if isinstance(error, bonewright.Error) else str(error) or "Out of memory"


def duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds >= 90 else f"{max(seconds, 1):.0f} s"


class RunningJob:
    """The one job that may be under way."""

    current: ClassVar["RunningJob | None"] = None

    def __init__(self, title: str, steps: Steps[Any]) -> None:
        self.title, self._steps = title, steps
        self.progress = Progress("Starting", 0)
        self.result: Any = None
        self.cancelled = False
        self._stage_began = time.monotonic()

    def step(self, seconds: float = 0) -> bool:
        """Works for about that long, or until it only waits for the solver. Returns whether it has ended."""
        deadline = time.monotonic() + seconds
        try:
            while True:
                progress = next(self._steps)
                new_stage = progress.stage != self.progress.stage
                self.progress = progress
                if new_stage:
                    self._stage_began = time.monotonic()
                if new_stage or progress.scene_is_free or time.monotonic() >= deadline:
                    return False
        except StopIteration as end:
            self.result = end.value
            return True

    def cancel(self) -> None:
        self.cancelled = True
        self._steps.close()

    @property
    def status(self) -> str:
        stage, done, _ = self.progress
        spent = time.monotonic() - self._stage_began
        if spent < _SECONDS_BEFORE_ESTIMATE or done <= 0:
            return stage
        return f"{stage}: {duration(spent * (1 - done) / done)} left"


@bpy.app.handlers.persistent
def cancel_running(*_: Any) -> None:
    """Cancels the job. It runs before an undo or a new file frees the data that the job holds."""
    if RunningJob.current:
        RunningJob.current.cancel()


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


class InstantOperator(Operator):
    """An operator that is done at once."""

    bl_options: ClassVar = {"UNDO"}

    def act(self) -> None:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("A Bonewright job is running")
        return RunningJob.current is None

    def execute(self, context: Context) -> set[str]:
        try:
            self.act()
        except _EXPECTED as error:
            return self.refuse(error)
        redraw()
        return {"FINISHED"}

    def refuse(self, error: BaseException) -> set[str]:
        self.report({"ERROR"}, message_of(error, getattr(self, "tool", "").lower()))
        return {"CANCELLED"}


class JobOperator(InstantOperator):
    """An operator that takes time."""

    confirmed: BoolProperty(description="Start without asking, however long it takes", options={"HIDDEN", "SKIP_SAVE"})

    _asking = False
    _timer: Any = None
    _scene = 0

    def steps(self) -> Steps[Any]:
        raise NotImplementedError

    def finish(self, result: Any) -> None:
        raise NotImplementedError

    def expected_seconds(self) -> float:
        raise NotImplementedError

    def must_ask(self) -> bool:
        return self.expected_seconds() > _LONG_JOB_SECONDS

    def act(self) -> None:
        run = RunningJob(self.bl_label, self.steps())
        try:
            while not run.step():
                pass
        finally:
            run.cancel()  # after Ctrl-C
        self.finish(run.result)

    def execute(self, context: Context) -> set[str]:
        if not self._asking:
            return super().execute(context)
        # Blender frees an operator when its question closes, so a new one does the work.
        given = {name: getattr(self.properties, name) for name in self.properties.keys()}  # noqa: SIM118
        getattr(bpy.ops.bonewright, self.bl_idname.rpartition("_OT_")[2])(
            "INVOKE_DEFAULT", **given | {"confirmed": True}
        )
        return {"CANCELLED"}

    def invoke(self, context: Context, event: Event) -> set[str]:
        manager = context.window_manager
        try:
            steps = self.steps()
            if not self.confirmed and self.must_ask():
                self._asking = True
                question = f"This may take about {duration(self.expected_seconds())}. Esc cancels it."
                return manager.invoke_confirm(self, event, message=question, confirm_text="Start")
        except _EXPECTED as error:
            return self.refuse(error)
        RunningJob.current = RunningJob(self.bl_label, steps)
        self._scene = context.scene.session_uid
        self._timer = manager.event_timer_add(_TIMER_SECONDS, window=context.window)
        manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        run = RunningJob.current
        if run is None or run.cancelled or (event.type == "ESC" and event.value == "PRESS"):
            self.cancel(context)
            self.report({"WARNING"}, "Cancelled")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH" if run.progress.scene_is_free or event.type in _LOOKING_AROUND else "RUNNING_MODAL"}
        if run.progress.scene_is_free and self._user_is_busy(context):
            return {"PASS_THROUGH"}
        try:
            if not run.step(_SECONDS_PER_SLICE):
                context.workspace.status_text_set(f"{run.title}. {run.status}. Esc to cancel")
                redraw()
                return {"PASS_THROUGH"}
            self.finish(run.result)
        except BaseException as error:
            self.cancel(context)
            if not isinstance(error, _EXPECTED):
                raise
            return self.refuse(error)
        self.cancel(context)
        return {"FINISHED"}

    def _user_is_busy(self, context: Context) -> bool:
        """The result must not be written in the middle of a drag, or into another scene."""
        dragging = any(other.bl_idname.startswith("TRANSFORM_OT") for other in context.window.modal_operators)
        return dragging or context.scene.session_uid != self._scene

    def cancel(self, context: Context) -> None:
        if self._timer is None:  # it was only asking
            return
        try:
            cancel_running()
        finally:
            RunningJob.current = None
            context.window_manager.event_timer_remove(self._timer)
            if context.workspace:
                context.workspace.status_text_set(None)
            redraw()
