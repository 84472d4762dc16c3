# SPDX-License-Identifier: GPL-3.0-or-later
"""The meshes, poses and target that a job of Correctives works on, and reading them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from bpy.types import Object

from ..scene import drivers, records
from ..scene.character import Character, model_scale, read_character
from ..scene.clips import Clip, chosen_clips, frame_count
from ..scene.corrective_records import OBJECT, SCULPTS, Reference
from ..scene.recorders import MeshRecorder
from ..scene.skeleton import skeleton_of
from ..scene.state import all_overridden
from ..scene.steps import Steps
from .corrective_shape_keys import correctives_enabled
from .corrective_skins import checked_skins
from .delta_mush import up_to_skinning
from .given_targets import GivenTarget
from .object_target import ObjectTarget
from .results import RunSettings
from .sculpt_target import SculptTarget


@dataclass(frozen=True)
class CorrectiveScene:
    rig: Object
    skins: list[Object]
    clips: list[Clip]
    target: GivenTarget | None  # None for Delta Mush

    @classmethod
    def checked(
        cls, rig: Object, reference: Reference, ticked: Sequence[str] | None, every: int, run_settings: RunSettings
    ) -> "CorrectiveScene":
        skins = checked_skins(rig, reference.target_object)
        target: GivenTarget | None = None
        if reference.target == OBJECT:
            target = ObjectTarget.checked(rig, skins, reference.target_object, reference.target_mesh, ticked, every)
        elif reference.target == SCULPTS:
            target = SculptTarget.checked(rig, skins)
        clips = target.clips if target else [clip.thinned(every) for clip in chosen_clips(rig, ticked)]
        with up_to_skinning(skins):
            run_settings.require_memory_for(skins, clips, 5 if target else 4)
        if isinstance(target, ObjectTarget):
            run_settings.require_memory_for([target.item], [max(target.whole_clips, key=lambda c: len(c.frames))], 1)
        return cls(rig, skins, clips, target)

    def recorder(self) -> MeshRecorder:
        return MeshRecorder(self.skins, frame_count(self.clips), self.rig, model_scale(self.rig))

    @contextmanager
    def skinning(self, *, corrected: bool) -> Iterator[None]:
        """Shows the skins as an engine gets them. A target object is disabled, since it may be slow to simulate."""
        unneeded = [self.target.item] if isinstance(self.target, ObjectTarget) else []
        with (
            correctives_enabled(self.rig, corrected),
            up_to_skinning(self.skins),
            all_overridden(unneeded, hide_viewport=True),
        ):
            yield

    def read(self, *recorders: MeshRecorder) -> Steps[Character]:
        """Reads the character, without its correctives."""
        rig, skins = self.rig, self.skins
        skeleton = skeleton_of(rig, without=records.baked_bones(rig))
        ours = [key for mesh in skins for key in drivers.driven_shape_keys(mesh, rig)]
        with self.skinning(corrected=False):
            reading = read_character(rig, skeleton, skins, self.clips, *recorders, left_out=ours, with_shear=False)
            return (yield from reading)
