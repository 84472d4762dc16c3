# SPDX-License-Identifier: GPL-3.0-or-later
"""A character's clips, and playing them."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Action, Depsgraph, FCurve, NlaStrip, NlaTrack, Object

from . import records
from .simulations import discard_inexact_caches, first_simulated_frame
from .state import SavedProperties, overridden
from .steps import Progress, Refusal, Steps, quoted_list
from .versions import Channelbag, assign, channelbag_of, channelbags_in, data_paths

TIMELINE = "Timeline"

_BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]')
AT_REST = {
    "location": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
}


@dataclass(frozen=True)
class Clip:
    """An action that is played alone. With no `channelbag`, it is the timeline as the scene has it."""

    name: str
    frames: range
    channelbag: Channelbag | None = None
    armatures: tuple[Object, ...] = ()
    simulated: bool = False  # run simulations up for this action, as is always done for the timeline
    run_up_from: int | None = None  # otherwise the run-up begins where the earliest simulation does
    pose: Callable[[], AbstractContextManager[None]] | None = None  # it holds the rig in a stored pose on each frame

    @property
    def action(self) -> Action | None:
        return self.channelbag and self.channelbag.action

    def thinned(self, every: int) -> "Clip":
        return replace(self, frames=self.frames[::every])


Recorder = Callable[[Depsgraph, str], None]  # the text names the current frame, for error messages


def bone_of(curve: FCurve) -> str | None:
    found = _BONE_PATH.match(curve.data_path)
    return bpy.utils.unescape_identifier(found[1]) if found else None


def playing_tracks(item: Object) -> list[NlaTrack]:
    """The NLA tracks that play, lowest first."""
    data = item.animation_data
    tracks = list(data.nla_tracks) if data and data.use_nla else []
    return [track for track in tracks if track.is_solo] or [t for t in tracks if not t.mute and unmuted_strips(t)]


def unmuted_strips(track: NlaTrack) -> list[NlaStrip]:
    return [strip for strip in track.strips if not strip.mute]


def channelbags_on(item: Object) -> list[Channelbag]:
    """The F-curves of the object's active action, and of its NLA strips."""
    data = item.animation_data
    users = [data, *(strip for track in data.nla_tracks for strip in track.strips)] if data else []
    return [bag for user in users if (bag := channelbag_of(user))]


def constraint_targets(item: Object) -> list[Object]:
    """What the constraints of the object, and of its bones, follow."""
    constraints = (c for owner in (item, *(item.pose.bones if item.pose else ())) for c in owner.constraints)
    aimed = (aim for constraint in constraints for aim in getattr(constraint, "targets", [constraint]))
    return [target for aim in aimed for name in ("target", "pole_target") if (target := getattr(aim, name, None))]


def controllers_of(rig: Object) -> list[Object]:
    """The rig, then the armatures that its constraints follow."""
    found = [rig]
    for armature in found:  # it grows as it is walked
        for target in constraint_targets(armature):
            if target.type == "ARMATURE" and target not in found:
                found.append(target)
    return found


def action_clips(rig: Object) -> list[Clip]:
    """A clip for each action that is assigned to the rig or its controllers, or mostly animates their bones."""
    armatures = controllers_of(rig)
    assigned = {bag: armature for armature in armatures for bag in channelbags_on(armature)}
    own_bones = [set(armature.data.bones.keys()) for armature in armatures]
    helpers = {name for fit in records.all_bakes("budget") for name in fit.bones}  # of a copy that shares the actions
    clips = []
    for action in bpy.data.actions:
        if records.is_garment_action(action):
            continue
        fits = []
        for bag in channelbags_in(action):
            bones = {name for curve in bag.curves if (name := bone_of(curve))} - helpers
            for rank, (armature, own) in enumerate(zip(armatures, own_bones, strict=True)):
                fraction = len(bones & own) / max(1, len(bones))
                if fraction > (0 if assigned.get(bag) == armature else 0.5):
                    merit = (assigned.get(bag) == armature, bag.is_named_after(armature), fraction, rank)
                    fits.append((merit, bag, armature))
        if fits:
            _, bag, armature = max(fits, key=lambda fit: fit[0])
            first, last = action.frame_range
            frames = range(math.floor(first + 1e-3), max(math.ceil(last - 1e-3), math.floor(first + 1e-3)) + 1)
            clips.append(Clip(action.name, frames, bag, (armature,)))
    return clips


def scene_frames() -> range:
    return range(bpy.context.scene.frame_start, bpy.context.scene.frame_end + 1)


def clips_of(rig: Object) -> list[Clip]:
    """The rig's actions. The timeline is a clip too if NLA strips are playing, or if there is no action."""
    clips = action_clips(rig)
    return [*clips, _timeline_beside(clips)] if not clips or _plays_strips(rig) else clips


def playing_clip(rig: Object) -> Clip:
    """What the scene shows: the rig's active action if that plays alone, or else the timeline."""
    clips = action_clips(rig)
    active = [bag for armature in controllers_of(rig) if (bag := channelbag_of(armature.animation_data))]
    alone = active if len(active) == 1 and not _plays_strips(rig) else []
    return next((clip for clip in clips if clip.channelbag in alone), _timeline_beside(clips))


def _plays_strips(rig: Object) -> bool:
    return any(playing_tracks(armature) for armature in controllers_of(rig))


def _timeline_beside(actions: Sequence[Clip]) -> Clip:
    taken = any(clip.name == TIMELINE for clip in actions)
    return Clip(f"{TIMELINE} of the scene" if taken else TIMELINE, scene_frames())


def chosen_clips(rig: Object, names: Sequence[str] | None) -> list[Clip]:
    """The clips with these names, or with None all of them."""
    clips = [clip for clip in clips_of(rig) if names is None or clip.name in names]
    if not clips:
        raise Refusal(f'No action of "{rig.name}" is ticked: tick one under Actions, or All Actions')
    return clips


def lengthened_notes(clips: Sequence[Clip]) -> list[str]:
    """A note on the actions that begin or end between two frames, as after an import at another frame rate."""
    spans = {
        clip.name: len(clip.frames) - 1 - np.ptp(clip.channelbag.action.frame_range)
        for clip in clips
        if clip.channelbag
    }
    longer = [name for name, added in spans.items() if added > 0.01]
    return [
        f"{quoted_list(longer)} had to be lengthened to whole frames, so a loop will pause. To avoid that, give the "
        "scene the frame rate at which it was keyed, and scale its keys to match."
    ] * bool(longer)


def frame_count(clips: Sequence[Clip]) -> int:
    return sum(len(clip.frames) for clip in clips)


def frame_slices(clips: Sequence[Clip]) -> list[slice]:
    """Each clip's rows in an array that holds the frames of all the clips, one after another."""
    ends = np.cumsum([len(clip.frames) for clip in clips]).tolist()
    return [slice(end - len(clip.frames), end) for clip, end in zip(clips, ends, strict=True)]


def play(clips: Sequence[Clip], stage: str, *recorders: Recorder) -> Steps[None]:
    """Steps through the clips, calling the recorders on each frame. It moves the playhead: use `preserved_scene`."""
    scene = bpy.context.scene
    total, done = frame_count(clips), 0
    animated = _animated_bone_properties(clips)
    for clip in clips:
        discard_inexact_caches()
        with _soloed(clip, animated):
            run_up = _run_up_frames(clip)
            for index, frame in enumerate(run_up):
                yield Progress("Running the simulation up", index / len(run_up))
                scene.frame_set(frame)
            for frame in clip.frames:
                yield Progress(stage, done / total)
                scene.frame_set(frame)
                where = f'frame {frame} of "{clip.name}"' if clip.channelbag else f"frame {frame}"
                with clip.pose() if clip.pose else nullcontext():
                    for record in recorders:
                        record(bpy.context.evaluated_depsgraph_get(), where)
                done += 1


def _run_up_frames(clip: Clip) -> range:
    first = clip.frames[0]
    if clip.run_up_from is not None:
        return range(clip.run_up_from, first)
    return range(first_simulated_frame(first) if clip.simulated or clip.channelbag is None else first, first)


@contextmanager
def on_first_frame(clip: Clip) -> Iterator[None]:
    with _soloed(clip, _animated_bone_properties([clip])):
        bpy.context.scene.frame_set(clip.frames[0])
        yield


def _animated_bone_properties(clips: Sequence[Clip]) -> set[str]:
    """The paths of the bones' transforms and amounts that any action animates. The timeline does not need them."""
    actions = bpy.data.actions if any(clip.channelbag for clip in clips) else ()
    paths = data_paths(bag for action in actions for bag in channelbags_in(action))
    return {path for path in paths if path.startswith("pose.bones") and _value_at_rest(path) is not None}


def _value_at_rest(path: str) -> tuple[int, ...] | float | None:
    return 0.0 if f'"]["{records.DETAIL_AMOUNT}' in path else AT_REST.get(path.rpartition(".")[2])


@contextmanager
def _soloed(clip: Clip, animated: set[str]) -> Iterator[None]:
    """Makes the clip's action the only one that plays.

    The `animated` properties that it lacks are put at rest, or they would keep the pose of the action that played last.
    """
    with ExitStack() as stack:
        for armature in clip.armatures:
            assert clip.channelbag
            changed = animated | data_paths([clip.channelbag, *channelbags_on(armature)])
            stack.callback(SavedProperties(armature, changed).restore)
            resting = SavedProperties(armature, ())
            resting.values = {path: _value_at_rest(path) for path in animated}
            if armature.animation_data is None:
                armature.animation_data_create()
                stack.callback(armature.animation_data_clear)
            data = armature.animation_data
            stack.enter_context(overridden(data, use_tweak_mode=False, use_nla=False))
            stack.enter_context(overridden(data, action_influence=1.0, action_blend_type="REPLACE"))
            stack.callback(assign, data, channelbag_of(data) or (data.action and Channelbag(data.action)))
            assign(data, clip.channelbag)
            resting.restore()
        yield
