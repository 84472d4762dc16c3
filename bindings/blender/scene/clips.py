# SPDX-License-Identifier: GPL-3.0-or-later
"""A character's clips, and playing them."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import bpy
import numpy as np
from bpy.types import Depsgraph, FCurve, NlaStrip, NlaTrack, Object

from . import records
from .simulations import discard_inexact_caches, first_simulated_frame
from .state import Channels, overridden
from .steps import Progress, Refusal, Steps
from .versions import Take, assign, take_of, takes_in

TIMELINE = "Timeline"

_BONE_PATH = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]')
_AT_REST = {
    "location": (0, 0, 0),
    "rotation_quaternion": (1, 0, 0, 0),
    "rotation_euler": (0, 0, 0),
    "rotation_axis_angle": (0, 0, 1, 0),
    "scale": (1, 1, 1),
}


@dataclass(frozen=True)
class Clip:
    """An action played alone; or, with no take, the scene as it stands."""

    name: str
    frames: range
    take: Take | None = None
    players: tuple[Object, ...] = ()
    simulated: bool = False  # simulations are run up to an action too, as they always are to the timeline

    def thinned(self, every: int) -> "Clip":
        return replace(self, frames=self.frames[::every])


Recorder = Callable[[Depsgraph, str], None]  # it is also told where the playhead is, for its messages


def bone_of(curve: FCurve) -> str | None:
    found = _BONE_PATH.match(curve.data_path)
    return bpy.utils.unescape_identifier(found[1]) if found else None


def live_tracks(item: Object) -> list[NlaTrack]:
    """The NLA tracks that play, lowest first."""
    data = item.animation_data
    tracks = list(data.nla_tracks) if data and data.use_nla else []
    return [track for track in tracks if track.is_solo] or [t for t in tracks if not t.mute and live_strips(t)]


def live_strips(track: NlaTrack) -> list[NlaStrip]:
    return [strip for strip in track.strips if not strip.mute]


def takes_on(item: Object) -> list[Take]:
    """Its active one, and those of its strips."""
    data = item.animation_data
    players = [data, *(strip for track in data.nla_tracks for strip in track.strips)] if data else []
    return [take for player in players if (take := take_of(player))]


def controllers_of(rig: Object) -> list[Object]:
    """The rig, then the armatures that its constraints follow."""
    found = [rig]
    for armature in found:  # it grows as it is walked
        for constraint in (c for owner in (armature, *armature.pose.bones) for c in owner.constraints):
            for aimed in getattr(constraint, "targets", [constraint]):
                target = getattr(aimed, "target", None)
                if target and target.type == "ARMATURE" and target not in found:
                    found.append(target)
    return found


def action_clips(rig: Object) -> list[Clip]:
    """The actions that are on the rig or its controllers, and those whose bones are mostly theirs."""
    armatures = controllers_of(rig)
    worn = {take: armature for armature in armatures for take in takes_on(armature)}
    own_bones = [set(armature.data.bones.keys()) for armature in armatures]
    helpers = {name for fit in records.all_bakes("budget") for name in fit.bones}  # of a copy that shares the actions
    clips = []
    for action in bpy.data.actions:
        if records.is_garment_action(action):
            continue
        fits = []
        for take in takes_in(action):
            bones = {name for curve in take.curves if (name := bone_of(curve))} - helpers
            for rank, (armature, own) in enumerate(zip(armatures, own_bones, strict=True)):
                share = len(bones & own) / max(1, len(bones))
                if share > (0 if worn.get(take) == armature else 0.5):
                    fits.append(((worn.get(take) == armature, share, rank), take, armature))
        if fits:
            _, take, armature = max(fits, key=lambda fit: fit[0])
            first, last = action.frame_range
            frames = range(math.floor(first + 1e-3), max(math.ceil(last - 1e-3), math.floor(first + 1e-3)) + 1)
            clips.append(Clip(action.name, frames, take, (armature,)))
    return clips


def scene_frames() -> range:
    return range(bpy.context.scene.frame_start, bpy.context.scene.frame_end + 1)


def clips_of(rig: Object) -> list[Clip]:
    """Its actions; and the timeline, if that shows something which no action does alone."""
    clips = action_clips(rig)
    if not clips or any(live_tracks(armature) for armature in controllers_of(rig)):
        name = TIMELINE if all(clip.name != TIMELINE for clip in clips) else f"{TIMELINE} of the scene"
        clips.append(Clip(name, scene_frames()))
    return clips


def chosen_clips(rig: Object, names: Sequence[str] | None) -> list[Clip]:
    """With no names, all."""
    clips = [clip for clip in clips_of(rig) if names is None or clip.name in names]
    if not clips:
        raise Refusal(f'No action of "{rig.name}" is ticked: tick one under Actions, or All Actions')
    return clips


def frame_count(clips: Sequence[Clip]) -> int:
    return sum(len(clip.frames) for clip in clips)


def rows_of(clips: Sequence[Clip]) -> list[slice]:
    """Where each clip is in a recording of them all."""
    ends = np.cumsum([len(clip.frames) for clip in clips]).tolist()
    return [slice(end - len(clip.frames), end) for clip, end in zip(clips, ends, strict=True)]


def play(clips: Sequence[Clip], stage: str, *recorders: Recorder) -> Steps[None]:
    """Use it within `kept_scene`: it leaves the playhead where it ends."""
    scene = bpy.context.scene
    total, done = frame_count(clips), 0
    for clip in clips:
        discard_inexact_caches()
        with _alone(clip):
            simulated = clip.simulated or clip.take is None
            run_up = range(first_simulated_frame(clip.frames[0]), clip.frames[0]) if simulated else ()
            for index, frame in enumerate(run_up):
                yield Progress("Running the simulation up", index / len(run_up))
                scene.frame_set(frame)
            for frame in clip.frames:
                yield Progress(stage, done / total)
                scene.frame_set(frame)
                where = f'frame {frame} of "{clip.name}"' if clip.take else f"frame {frame}"
                for record in recorders:
                    record(bpy.context.evaluated_depsgraph_get(), where)
                done += 1


@contextmanager
def _alone(clip: Clip) -> Iterator[None]:
    """Bones that other actions move, and this one does not, are at rest."""
    with ExitStack() as stack:
        for player in clip.players:
            assert clip.take
            stack.callback(Channels(player, [clip.take, *takes_on(player)]).restore)
            resting = Channels(player, takes_on(player))
            resting.values = {
                path: _AT_REST[name]
                for path in resting.values
                if path.startswith("pose.bones") and (name := path.rpartition(".")[2]) in _AT_REST
            }
            if player.animation_data is None:
                player.animation_data_create()
                stack.callback(player.animation_data_clear)
            data = player.animation_data
            stack.enter_context(overridden(data, use_tweak_mode=False, use_nla=False))
            stack.enter_context(overridden(data, action_influence=1.0, action_blend_type="REPLACE"))
            stack.callback(assign, data, take_of(data) or (data.action and Take(data.action)))
            assign(data, clip.take)
            resting.restore()
        yield
