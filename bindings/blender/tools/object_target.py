# SPDX-License-Identifier: GPL-3.0-or-later
"""Another object with a skin's vertices as the target of correctives: a simulation, a cache or a film rig."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object

from ..scene import checks
from ..scene.character import model_scale
from ..scene.clips import Clip, chosen_clips, clips_of, frame_count, frame_slices, play, playing_clip
from ..scene.dependencies import follows_any_action
from ..scene.matrices import Array
from ..scene.recorders import MeshRecorder
from ..scene.steps import Refusal, Steps, quoted_list
from .corrective_shape_keys import correctives_enabled
from .corrective_skins import vertex_slices
from .given_targets import FAR, TargetFrames, median_distance, size_of, without_subdivision
from .results import vertex_count

# These are fractions of the character's size.
_SHIFTED = 0.005
_VISIBLE_STEP = 0.001  # from one frame to the next
_OWN_MOTION = 0.01  # RMS. Flesh may shake by this much while the character stands still


@dataclass(frozen=True)
class ObjectTarget:
    rig: Object
    item: Object
    mesh: Object  # the skin that it stands for
    vertices: slice  # that skin's, among those of all
    whole_clips: list[Clip]  # with every frame, which a simulation needs
    every: int
    notes: list[str]

    @classmethod
    def checked(
        cls,
        rig: Object,
        skins: Sequence[Object],
        item: Object | None,
        mesh: Object | None,
        ticked: Sequence[str] | None,
        every: int,
    ) -> "ObjectTarget":
        if item is None:
            raise Refusal("There is no target object: choose an Object under Target, and build the correctives")
        if not checks.is_in_scene(item):
            raise Refusal(f'The target "{item.name}" has been deleted: choose another Object, and build again')
        checks.require_evaluated(item)
        mesh = _skin_for(item, rig, skins, mesh)
        clips, notes = _clips_for(item, rig, ticked)
        return cls(rig, item, mesh, vertex_slices(skins)[mesh], clips, every, notes)

    @property
    def clips(self) -> list[Clip]:
        return [clip.thinned(self.every) for clip in self.whole_clips]

    def read(self, plain: Array) -> Steps[TargetFrames]:
        """The skins keep all their modifiers meanwhile, since the object may be bound to them or collide with them."""
        skin, frames, size = plain[:, self.vertices], plain.copy(), size_of(plain[0])
        for clip, rows in zip(self.whole_clips, frame_slices(self.clips), strict=True):
            recorder = MeshRecorder([self.item], frame_count([clip]), self.rig, model_scale(self.rig))
            with correctives_enabled(self.rig, False), without_subdivision(self.item, [skin.shape[1]]):
                yield from play([replace(clip, simulated=True)], f"Reading the target in {clip.name}", recorder)
            if recorder.counts != [skin.shape[1]]:
                raise _other_vertices(self.item, recorder.counts[0], [self.mesh])
            frames[rows, self.vertices] = recorder.frames[:: self.every]
            self._require_same_motion(clip.thinned(self.every), frames[rows, self.vertices], skin[rows], size)
        return TargetFrames(frames, [self.mesh], self.notes + self._shift_notes(frames[:, self.vertices], skin, size))

    def _require_same_motion(self, clip: Clip, target: Array, skin: Array, size: float) -> None:
        name, mesh = self.item.name, self.mesh.name
        if not np.isfinite(target).all():
            raise Refusal(f'"{name}" has vertices at no finite place in "{clip.name}": repair its simulation or cache')
        if min(map(median_distance, target, skin)) > FAR * size:
            raise Refusal(
                f'"{name}" does not lie on "{mesh}" in "{clip.name}": give it the same place, size and vertex order'
            )
        for index, frame in enumerate(clip.frames[1:], 1):
            stands = np.array_equal(target[index], target[index - 1])
            if stands and np.abs(skin[index] - skin[index - 1]).max() > _VISIBLE_STEP * size:
                raise Refusal(
                    f'"{name}" stands still on frame {frame} of "{clip.name}", where "{mesh}" moves: make its cache or '
                    "animation cover those frames, or shorten the action with its Manual Frame Range"
                )
        if _rms_motion(target - skin) > max(0.5 * _rms_motion(skin), _OWN_MOTION * size):
            raise Refusal(
                f'"{name}" does not move with "{mesh}" in "{clip.name}": play the action that it was made for, on the '
                "same frames"
            )

    def _shift_notes(self, target: Array, skin: Array, size: float) -> list[str]:
        least = min(map(median_distance, target, skin))
        return [
            f'On every frame, half of "{self.item.name}" is {1000 * least:.0f} mm or more from "{self.mesh.name}". '
            "Keys are off at rest, so they cannot make up for a shift or for another rest shape."
        ] * (least > _SHIFTED * size)


def _rms_motion(frames: Array) -> float:
    """About each vertex's mean position."""
    return float(np.sqrt(frames.var(axis=0, dtype=np.float64).sum(axis=1).mean()))


def _skin_for(item: Object, rig: Object, skins: Sequence[Object], chosen: Object | None) -> Object:
    if chosen and chosen not in skins:
        raise Refusal(f'"{chosen.name}" is not a mesh of "{rig.name}" that gets keys: change Stands For, and build')
    candidates = [chosen] if chosen else skins
    with without_subdivision(item, [len(mesh.data.vertices) for mesh in candidates]):
        count = vertex_count([item])
    found = [mesh for mesh in candidates if len(mesh.data.vertices) == count]
    if not found:
        raise _other_vertices(item, count, candidates)
    if len(found) > 1:
        names = quoted_list([mesh.name for mesh in found])
        raise Refusal(f'"{item.name}" has as many vertices as each of {names}: choose one as Stands For')
    return found[0]


def _other_vertices(item: Object, count: int, skins: Sequence[Object]) -> Refusal:
    counts = ", ".join(f'"{mesh.name}" has {len(mesh.data.vertices)}' for mesh in skins)
    return Refusal(f'The target "{item.name}" has {count} vertices, but {counts}: it needs the same vertices')


def _clips_for(item: Object, rig: Object, ticked: Sequence[str] | None) -> tuple[list[Clip], list[str]]:
    """A cache has one shape for each frame of the scene, whatever action plays. It fits only the one that plays now."""
    clips = chosen_clips(rig, ticked)
    if follows_any_action(item, rig):
        return clips, []
    playing, cause = playing_clip(rig), f'"{item.name}" follows the scene\'s time, and not the actions'
    if playing not in clips and playing in clips_of(rig):
        raise Refusal(f'{cause}. "{playing.name}" is playing: tick it under Actions, or play the action that it fits')
    return [playing], [f'{cause}, so only "{playing.name}" was used, which is playing.'] * (clips != [playing])
