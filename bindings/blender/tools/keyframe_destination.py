# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the actions that get the keyframes of bones added to a character: those that play on the baked frames."""

import math
from dataclasses import dataclass, field

from bpy.types import NlaStrip, NlaTrack, Object

from ..scene.clips import bone_of, playing_tracks, unmuted_strips
from ..scene.curves import is_cyclic
from ..scene.steps import Refusal
from ..scene.versions import Channelbag, channelbag_of

_PLAIN_BLENDS = ("REPLACE", "COMBINE")  # over a bone that no other layer keys, both give the keys as they are

OWN_TRACK_NOTE = "The rig's strips repeat, blend or leave frames out, so the keys are on an NLA track of their own."


@dataclass(frozen=True)
class ActionSpan:
    """Scene frames during which one action plays. The action's own time is `offset + rate * frame`."""

    channelbag: Channelbag
    frames: range
    offset: float = 0
    rate: float = 1
    limits: tuple[float, float] = (-math.inf, math.inf)  # of its keyframes' times
    cyclic: bool = False  # Cycles modifiers repeat these frames

    @classmethod
    def whole(cls, bag: Channelbag, frames: range) -> "ActionSpan":
        """An action that plays alone. If it ends between two frames, the new keyframes do not lengthen it."""
        ends = (*bag.action.frame_range, *bag.action.curve_frame_range)
        cyclic = any(is_cyclic(curve) and tuple(curve.range()) == (frames[0], frames[-1]) for curve in bag.curves)
        return cls(bag, frames, limits=(min(ends), max(ends)), cyclic=cyclic)


@dataclass(frozen=True)
class KeyframeDestination:
    spans: list[ActionSpan] = field(default_factory=list)  # if empty, a new action is needed
    new_track: bool = False  # that action gets an NLA track, and does not become the active one
    above: list[Channelbag] = field(default_factory=list)  # NLA layers whose keyframes would override the bake's
    combined: list[Channelbag] = field(default_factory=list)  # lower layers whose keyframes would add to the bake's


def find_keyframe_destination(rig: Object, frames: range) -> KeyframeDestination:
    data = rig.animation_data
    active, tracks = channelbag_of(data), playing_tracks(rig)
    if not tracks:
        return KeyframeDestination([ActionSpan(require_editable_action(active), frames)] if active else [])
    soloed = tracks[0].is_solo
    if active and not (data.use_tweak_mode or soloed) and _can_hold_keyframes(rig, active, frames):
        combined = _played_on(tracks, frames) if data.action_blend_type == "COMBINE" else []
        return KeyframeDestination([ActionSpan(require_editable_action(active), frames)], combined=combined)

    above = [active] if active and not data.use_tweak_mode else []
    for track in reversed(tracks):
        strips = [s for s in unmuted_strips(track) if _overlaps(s, frames)]
        bags = [bag for strip in strips if (bag := channelbag_of(strip))]
        if any(bone_of(curve) for bag in bags for curve in bag.curves):
            if spans := _spans_in(rig, strips, frames):
                combines = any(strip.blend_type == "COMBINE" for strip in strips)
                combined = _played_on(tracks[: tracks.index(track)], frames) if combines else []
                return KeyframeDestination(spans, above=above, combined=combined)
            break
        above += [bag for strip in unmuted_strips(track) if (bag := channelbag_of(strip))]
    if soloed or data.use_tweak_mode:
        raise Refusal(f'"{rig.name}" needs a new NLA track for these frames: leave Tweak Mode and Solo first')
    return KeyframeDestination(new_track=True, above=[active] if active else [])


def _overlaps(strip: NlaStrip, frames: range) -> bool:
    return bool(strip.frame_start <= frames[-1] and strip.frame_end >= frames[0])


def _played_on(tracks: list[NlaTrack], frames: range) -> list[Channelbag]:
    strips = [strip for track in tracks for strip in unmuted_strips(track)]
    held = [strip for strip in strips if strip.extrapolation != "NOTHING" or _overlaps(strip, frames)]
    return [bag for strip in held if (bag := channelbag_of(strip))]


def require_editable_action(bag: Channelbag) -> Channelbag:
    if bag.action.library or bag.action.override_library:
        raise Refusal(f'The action "{bag.action.name}" is linked from a library: make it local first')
    return bag


def _can_hold_keyframes(rig: Object, active: Channelbag, frames: range) -> bool:
    """Whether the active action can take the keyframes. Unless it is held, lengthening it changes the body's motion."""
    data, (first, last) = rig.animation_data, active.action.frame_range
    covers = data.action_extrapolation == "HOLD" or (first <= frames[0] and frames[-1] <= last)
    return bool(covers and data.action_influence == 1 and data.action_blend_type in _PLAIN_BLENDS)


def _spans_in(rig: Object, strips: list[NlaStrip], frames: range) -> list[ActionSpan]:
    """A span for each strip, or an empty list unless every frame maps to a different time in one of their actions."""
    playing = [channelbag_of(strip) for track in playing_tracks(rig) for strip in unmuted_strips(track)]
    found = []
    for strip in strips:
        bag = channelbag_of(strip)
        within = range(max(frames[0], math.ceil(strip.frame_start)), min(frames[-1], math.floor(strip.frame_end)) + 1)
        if not within:
            continue
        length = strip.action_frame_end - strip.action_frame_start
        repeats = within[-1] > strip.frame_start + length * strip.scale + 1e-3
        if bag is None or repeats or playing.count(bag) > 1 or not _is_plain(strip):
            return []
        rate = (-1 if strip.use_reverse else 1) / strip.scale
        action_frame = strip.action_frame_end if strip.use_reverse else strip.action_frame_start
        found.append(ActionSpan(require_editable_action(bag), within, action_frame - rate * strip.frame_start, rate))
    covered = {frame for span in found for frame in span.frames}
    return found if len(covered) == len(frames) else []


def _is_plain(strip: NlaStrip) -> bool:
    fades = strip.blend_in or strip.blend_out or strip.use_animated_influence
    return not (fades or strip.use_animated_time or strip.modifiers) and strip.blend_type in _PLAIN_BLENDS
