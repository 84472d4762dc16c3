# SPDX-License-Identifier: GPL-3.0-or-later
"""Where the keys of bones that are added to a character go: into what is playing, in its own time."""

import math
from dataclasses import dataclass, field

from bpy.types import NlaStrip, Object

from ..scene import records
from ..scene.clips import bone_of, live_strips, live_tracks, takes_on
from ..scene.steps import Refusal
from ..scene.versions import Take, take_of

_PLAIN_BLENDS = ("REPLACE", "COMBINE")  # over a bone that no other layer keys, both give the keys as they are

OWN_TRACK_NOTE = "The rig's strips repeat, blend or leave frames out, so the keys are on an NLA track of their own."


@dataclass(frozen=True)
class Stretch:
    """Scene frames during which one take plays, at its time `offset + rate * frame`."""

    take: Take
    frames: range
    offset: float = 0
    rate: float = 1


@dataclass(frozen=True)
class Placement:
    stretches: list[Stretch] = field(default_factory=list)  # with none, a new action is needed
    new_track: bool = False  # for that action, in place of being the active one
    above: list[Take] = field(default_factory=list)  # layers in which a key would override the bake's


def place_keys(rig: Object, frames: range) -> Placement:
    data = rig.animation_data
    active, tracks = take_of(data), live_tracks(rig)
    if not tracks:
        return Placement([Stretch(require_editable_take(active), frames)] if active else [])
    soloed = tracks[0].is_solo
    if active and not (data.use_tweak_mode or soloed) and _plays_plainly(rig, active, frames):
        return Placement([Stretch(require_editable_take(active), frames)])

    above = [active] if active and not data.use_tweak_mode else []
    for track in reversed(tracks):
        strips = [s for s in live_strips(track) if s.frame_start <= frames[-1] and s.frame_end >= frames[0]]
        takes = [take for strip in strips if (take := take_of(strip))]
        if any(bone_of(curve) for take in takes for curve in take.curves):
            if stretches := _stretches(rig, strips, frames):
                return Placement(stretches, above=above)
            break
        above += [take for strip in live_strips(track) if (take := take_of(strip))]
    if soloed or data.use_tweak_mode:
        raise Refusal(f'"{rig.name}" needs a new NLA track for these frames: leave Tweak Mode and Solo first')
    return Placement(new_track=True, above=[active] if active else [])


def require_editable_take(take: Take) -> Take:
    if take.action.library or take.action.override_library:
        raise Refusal(f'The action "{take.action.name}" is linked from a library: make it local first')
    return take


def _plays_plainly(rig: Object, active: Take, frames: range) -> bool:
    """Where the action is not held, keys beyond its ends would lengthen it, and so change how the body moves."""
    data, (first, last) = rig.animation_data, active.action.frame_range
    covers = data.action_extrapolation == "HOLD" or (first <= frames[0] and frames[-1] <= last)
    return bool(covers and data.action_influence == 1 and data.action_blend_type in _PLAIN_BLENDS)


def _stretches(rig: Object, strips: list[NlaStrip], frames: range) -> list[Stretch]:
    """None, unless every frame has a moment of its own in one of the strips' actions."""
    playing = [take_of(strip) for track in live_tracks(rig) for strip in live_strips(track)]
    found = []
    for strip in strips:
        take = take_of(strip)
        within = range(max(frames[0], math.ceil(strip.frame_start)), min(frames[-1], math.floor(strip.frame_end)) + 1)
        if not within:
            continue
        length = strip.action_frame_end - strip.action_frame_start
        repeats = within[-1] > strip.frame_start + length * strip.scale + 1e-3
        if take is None or repeats or playing.count(take) > 1 or not _is_plain(strip):
            return []
        rate = (-1 if strip.use_reverse else 1) / strip.scale
        start = strip.action_frame_end if strip.use_reverse else strip.action_frame_start
        found.append(Stretch(require_editable_take(take), within, start - rate * strip.frame_start, rate))
    covered = {frame for stretch in found for frame in stretch.frames}
    return found if len(covered) == len(frames) else []


def _is_plain(strip: NlaStrip) -> bool:
    fades = strip.blend_in or strip.blend_out or strip.use_animated_influence
    return not (fades or strip.use_animated_time or strip.modifiers) and strip.blend_type in _PLAIN_BLENDS


def needs_rest_keys(rig: Object, take: Take, others: list[Object]) -> bool:
    """Whether the take is this rig's to change: not linked, and not only another armature's."""
    if take.action.library or take.action.override_library or records.is_garment_action(take.action):
        return False
    return take in takes_on(rig) or not any(take in takes_on(other) for other in others)
