# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the actions that changed after a bake's bones were keyframed in them, by hashes of their F-curves."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
from bpy.types import Action, FCurve, Object

from ..scene import records
from ..scene.clips import Clip, bone_of
from ..scene.meshes import read
from ..scene.steps import quoted_list
from ..scene.versions import Channelbag


@dataclass
class OutdatedClips:
    """The clips whose keyframes for a bake's bones are missing, or were made for another motion."""

    to_key: list[Clip] = field(default_factory=list)
    solved: list[Clip] = field(default_factory=list)  # their keyframes come from a simulation
    edited: list[Clip] = field(default_factory=list)  # the user has changed their keyframes


def motion_hashes(clips: Iterable[Clip]) -> dict[Action, str]:
    """For each action, a hash of its frame range and of its F-curves, apart from those of added bones."""
    added = {name for tool in ("bake", "budget") for made in records.all_bakes(tool) for name in made.bones}
    return {
        clip.action: _hash(curve for curve in clip.channelbag.curves if bone_of(curve) not in added)
        + f"{clip.frames[0]}-{clip.frames[-1]}"
        for clip in clips
        if clip.channelbag
    }


def mark_as_keyed(made: records.Bake, clips: Sequence[Clip], motions: Mapping[Action, str] | None = None) -> None:
    """`motions` are the hashes from when the clips were played, if the user could have edited them since."""
    motions, bones = motions or motion_hashes(clips), set(made.bones)
    for clip in clips:
        if clip.action in motions:
            made.set_fingerprint(
                clip.action, records.Fingerprint(motions[clip.action], _keys_hash(clip.channelbag, bones))
            )


@contextmanager
def fingerprint_kept(made: records.Bake, bag: Channelbag) -> Iterator[None]:
    """What the block does to the bake's F-curves does not count as an edit by the user."""
    then, bones = made.fingerprint(bag.action), set(made.bones)
    unedited = then and then.keys == _keys_hash(bag, bones)
    yield
    if then and unedited:
        made.set_fingerprint(bag.action, then._replace(keys=_keys_hash(bag, bones)))


def outdated_clips(made: records.Bake, clips: Sequence[Clip]) -> OutdatedClips:
    driver, bones, motions, found = made.driver, set(made.bones), motion_hashes(clips), OutdatedClips()
    assert driver
    for clip in clips:
        if clip.action is None or clip.action in driver.layered:
            continue
        keys, then = _keys_hash(clip.channelbag, bones), made.fingerprint(clip.action)
        if keys == _NO_CURVES:
            found.to_key.append(clip)
        elif then and then.motion == motions[clip.action]:
            continue
        elif clip.action in driver.solved:
            found.solved.append(clip)
        elif then and then.keys != keys:
            found.edited.append(clip)
        else:
            found.to_key.append(clip)
    return found


def outdated_notes(rig: Object, clips: Sequence[Clip]) -> list[str]:
    """For Export: a note for each garment or set of helper bones that still needs keyframes in some of the clips."""
    notes = []
    for made in records.bakes_with_bones_in(rig):
        if (driver := made.driver) and driver.keys_actions and (outdated := outdated_clips(made, clips).to_key):
            names = quoted_list([clip.name for clip in outdated])
            notes.append(f'"{made.name}" has no keys or old keys in {names}: press Key New Actions, and export again.')
    return notes


def _keys_hash(bag: Channelbag | None, bones: set[str]) -> str:
    assert bag
    return _hash(curve for curve in bag.curves if bone_of(curve) in bones)


def _hash(curves: Iterable[FCurve]) -> str:
    """It does not depend on the curves' order, or on the bones' names."""
    return hashlib.blake2b(b"".join(sorted(map(_content, curves))), digest_size=8).hexdigest()


def _content(curve: FCurve) -> bytes:
    points, muted = curve.keyframe_points, curve.mute or bool(curve.group and curve.group.mute)
    fields = [read(points, name, 2) for name in ("co", "handle_left", "handle_right")]
    fields += [read(points, "interpolation", kind=np.int32), np.array([curve.array_index, muted, len(curve.modifiers)])]
    return b"".join(values.astype(np.float32).tobytes() for values in fields)


_NO_CURVES = _hash(())
