# SPDX-License-Identifier: GPL-3.0-or-later
"""The operators of Correctives. Each docstring is its button's tooltip."""

from typing import Any

from ..scene.corrective_records import SCULPTS, was_built_for_sculpts
from ..scene.steps import Steps
from ..tools import correctives
from ..tools.corrective_skins import skins_of
from ..tools.results import ToolResult, plural
from .corrective_options import AUTOMATIC_WITH_ENGINE, CorrectiveOptions
from .job import InstantOperator
from .operator_settings import more_keywords
from .options import CORRECT
from .properties import library_value
from .reporting import SECONDS_TO_CORRECT, SECONDS_TO_PLAY, ReportingOperator, position_count
from .settings import refill, required_rig, settings
from .unused import unused_corrective_settings

_SAME_IN_LIBRARY = ("engine", "influences", "sample_every", "twist", "smoothing_type", "skip_below_mm", "mixed_poses")


class Corrective(CorrectiveOptions, ReportingOperator):
    tool = "correctives"
    seconds_per_position = SECONDS_TO_CORRECT

    def gather(self) -> correctives.CorrectiveOptions:
        rig, values = required_rig(), self.settings
        unused = unused_corrective_settings(values)
        values.ignore(unused)
        keywords = {name: library_value(CORRECT[name], getattr(values, name)) for name in _SAME_IN_LIBRARY}
        keywords |= {name: values.number_or_auto(name, by_engine=True) for name in AUTOMATIC_WITH_ENGINE}
        return correctives.CorrectiveOptions(
            rig=rig,
            clips=settings().enabled_actions,
            skip_joints=[joint.name for joint in values.joints if not joint.use and values.joints_of == rig],
            every=values.every,
            keywords={name: v for name, v in keywords.items() if name not in unused} | more_keywords("correct", values),
            run_settings=settings().run_settings(values.fail_above_mm),
            target=values.target.lower(),
            target_object=values.target_object,
            target_mesh=values.target_mesh,
            skip_group=values.skip_group,
            skip_meshes=library_value(CORRECT["skip_meshes"], values.skip_meshes),
        )

    def plays_actions(self) -> bool:
        return bool(self.settings.target.lower() != SCULPTS)

    def expected_seconds(self) -> float:
        positions = position_count(skins_of(required_rig())) if self.plays_actions() else 0
        return float(self.seconds_per_position * positions / self.settings.every)


class BONEWRIGHT_OT_find_joints(Corrective):
    """List the bones whose rotation bends skin, each with its gap from the target at its widest bend"""

    bl_idname, bl_label = "bonewright.find_joints", "Find Joints"
    seconds_per_position = SECONDS_TO_PLAY

    def steps(self) -> Steps[Any]:
        job = self.gather()
        self._searched = job.rig
        return correctives.find_joints(job)

    def finish(self, result: Any) -> None:
        found = settings().correctives
        if found.joints_of != self._searched:
            found.joints.clear()
        joints = sorted(result, key=lambda joint: -joint.gap_mm)
        refill(found.joints, [joint.name for joint in joints])
        found.joints.foreach_set("gap_mm", [joint.gap_mm for joint in joints])
        found.joints_of, found.active_joint = self._searched, 0
        self.report({"INFO"}, f"Found {plural(len(joints), 'joint')}")


class BONEWRIGHT_OT_build_correctives(Corrective):
    """Fit shape keys that the joints drive, and measure them. Earlier correctives are replaced"""

    bl_idname, bl_label = "bonewright.build_correctives", "Build Correctives"

    def steps(self) -> Steps[ToolResult]:
        return correctives.build(self.gather())


class BONEWRIGHT_OT_measure_correctives(Corrective):
    """Measure plain skinning and the corrected mesh against the target that the shape keys were built for"""

    bl_idname, bl_label = "bonewright.measure_correctives", "Measure on Animation"

    def steps(self) -> Steps[ToolResult]:
        run_settings = settings().run_settings(self.settings.fail_above_mm)
        return correctives.measure(required_rig(), settings().enabled_actions, self.settings.every, run_settings)

    def plays_actions(self) -> bool:
        return not was_built_for_sculpts(required_rig())


class BONEWRIGHT_OT_compare(InstantOperator):
    """Switch the correctives off or on"""

    bl_idname, bl_label = "bonewright.compare", "Compare"

    def act(self) -> None:
        correctives.toggle(required_rig())


class BONEWRIGHT_OT_remove_correctives(InstantOperator):
    """Delete the corrective shape keys and their drivers"""

    bl_idname, bl_label = "bonewright.remove_correctives", "Remove Correctives"

    def act(self) -> None:
        correctives.remove(required_rig())
        settings().correctives.report.clear()


CLASSES = tuple(value for name, value in globals().items() if name.startswith("BONEWRIGHT_OT_"))
