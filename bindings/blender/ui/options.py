# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of each tool. The scene's settings have them, and so do the operators, where they override those.

A new row in the library's table needs no change here: it becomes a property of the same name, which the panel shows
under More Options and the job receives. Declare it below to give it a label and a place of its own.
"""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from bpy.types import PropertyGroup

import bonewright

from ..exchange.formats import DESTINATIONS
from ..scene.checks import GIGABYTE
from ..tools.page import MEGABYTE, PREVIEW_BYTES
from .properties import bool_property, enum_property, float_property, int_property, string_property, table_property

CUSTOM = "CUSTOM"
ENGINES = bonewright.engines()
BAKE, BUDGET, CORRECT, RUN = map(bonewright.option_table, ("bake", "budget", "correct", "run"))

# The rows that get no property of their name: the extension works them out from the scene, or has no use for them.
WITHOUT_PROPERTY = {
    "bake": ("out_fps", "loop_seconds"),
    "budget": ("clips", "fps", "metres_per_unit"),
    "correct": (
        *("clips", "skip_joints", "fps", "metres_per_unit"),
        *("twist_axis", "amounts", "skinning", "deformer", "target_kind"),
    ),
    "run": ("max_memory", "simd", "cuda_module", "preview_bytes", "fail_above_mm"),
}

# For each of the library's tools, the rows that are not declared below.
MORE_OPTIONS: dict[str, list[bonewright.Option]] = {}

Declarations = TypeVar("Declarations", bound=type)


def with_more_options(tool: bonewright.options.Tool) -> Callable[[Declarations], Declarations]:
    """Adds a property to the class for each of the tool's rows that it does not declare."""

    def add(cls: Declarations) -> Declarations:
        known = {name for base in cls.__mro__ for name in inspect.get_annotations(base)}.union(WITHOUT_PROPERTY[tool])
        rows = (row for row in bonewright.option_table(tool).values() if row.tool == tool and not row.is_input)
        more = MORE_OPTIONS[tool] = [row for row in rows if row.name not in known]
        cls.__annotations__ = inspect.get_annotations(cls) | {row.name: table_property(row) for row in more}
        return cls

    return add


def _engine_chosen(settings: Any, _context: Any) -> None:
    if settings.engine != CUSTOM:
        settings.influences = ENGINES[settings.engine.lower()].influences


def _number_typed(settings: Any, _context: Any) -> None:
    if settings.engine != CUSTOM and settings.influences != ENGINES[settings.engine.lower()].influences:
        settings.engine = CUSTOM


def ends_automatic(name: str) -> Callable[[Any, Any], None]:
    """The update function of a number that has a switch `auto_<name>`."""

    def typed(settings: Any, _context: Any) -> None:
        if isinstance(settings, PropertyGroup):  # an operator has this property too
            setattr(settings, f"auto_{name}", False)

    return typed


def _bones_typed(settings: Any, _context: Any) -> None:
    """It ends Auto, unless the source is one that has no Auto to show."""
    if isinstance(settings, PropertyGroup) and ((source := settings.chosen_source()) is None or source.may_have_pieces):
        settings.auto_bones = False


def _actions_wanted(settings: Any, _context: Any) -> None:
    if getattr(settings, "rig", None):  # an operator has this property too
        settings.list_actions()


def engine_items() -> list[tuple[str, str, str]]:
    named = [(n.upper(), n.title(), f"Bones per vertex: {e.influences}") for n, e in ENGINES.items() if n != "custom"]
    return [*named, (CUSTOM, "Custom", "Any number of bones per vertex")]


class EngineOptions:
    engine: enum_property(
        "Engine",
        "The engine whose limit on bones per vertex, and whose rounding of weights, the result must fit",
        items=engine_items(),
        update=_engine_chosen,
    )
    influences: table_property(
        BAKE["influences"],
        "Bones per Vertex",
        "The most bones that a vertex may follow. Any number but the engine's own sets Engine to Custom",
        default=ENGINES["unity"].influences,
        min=1,
        update=_number_typed,
    )


class LimitOptions:
    """The library has this among the options of every job. Here each tool has its own."""

    fail_above_mm: table_property(
        RUN["fail_above_mm"],
        "Warn Above (mm)",
        "Keep the result, but warn, if its worst gap is larger than this. With 0 there is no limit",
        step=100,
    )


class ClipOptions(LimitOptions):
    """The options of a bake that Add Source as a Clip has too."""

    use_scene_range: bool_property("Scene Frame Range", "Bake the scene's frames", default=True)
    frame_start: int_property("Start", "The first frame to bake", default=1)
    frame_end: int_property("End", "The last frame to bake", default=250)
    every: table_property(BAKE["every"], "Every Nth Frame", "Frames from one keyframe to the next. All are measured")
    iterations: table_property(
        BAKE["iterations"], "Iterations", "How many iterations the solver makes. With 0 it stops when they gain little"
    )
    quality: table_property(
        BAKE["quality"],
        "Quality",
        choices={"fast": ("Fast", "For a first look"), "best": ("Best", "Several times slower")},
    )
    key_tolerance_mm: table_property(
        BAKE["key_tolerance_mm"],
        "Key Tolerance",
        "Remove keyframes as long as no vertex moves by more than this, in mm. With 0 all are kept",
        step=50,
    )
    loop: table_property(BAKE["loop"], "Loop")
    loop_frames: int_property(
        "Blend", "How many frames blend into the loop's start. With 0, half a second or half the clip", min=0
    )
    find_loop_seconds: table_property(
        BAKE["find_loop_seconds"],
        "Find Loop (s)",
        "Keep only the frames that loop best, over at least this many seconds, and loop them. With 0 all are kept",
        step=50,
    )
    bone_scale: table_property(
        BAKE["bone_scale"],
        "Bone Scale",
        "Let the bones scale, for what inflates, squashes or shrinks away",
        choices={
            "none": ("None", "The bones only move and rotate"),
            "uniform": ("Uniform", "Each bone scales by one factor"),
            "axes": ("Axes", "Each bone scales along its own three axes"),
        },
    )
    importance_group: string_property(
        "Important", "A vertex group of the source whose vertices are to be followed more closely"
    )
    importance: float_property(
        "Factor",
        "How many times as much a vertex with full weight counts as one outside the group",
        default=10,
        min=0,
        max=1000,
    )


@with_more_options("bake")
class BakeOptions(ClipOptions, EngineOptions):
    # The library's `bones` is three properties here, since its default depends on the other options.
    bones: table_property(
        BAKE["bones"], "Bones", "How many new bones to use", default=16, min=1, soft_max=256, update=_bones_typed
    )
    auto_bones: bool_property(
        "Automatic Bones",
        "For a source of several pieces: a bone for each rigid piece, and several for each that deforms. The bones "
        "scale if pieces do",
        default=True,
    )
    join: bool_property("Join", "Make one mesh of all the objects, which an engine draws at once")
    rig_bones: string_property(
        "Rig Bones",
        "The rig's own bones that the mesh may follow, or bone collections, with commas between. If empty, those "
        "near the mesh",
    )
    most_bones: table_property(
        BAKE["bones"], "Most Bones", "Stop adding bones here, even if Max Gap is not met", default=256, min=1
    )
    new_bones: table_property(
        BAKE["bones"], "New Bones", "How many bones to add to those of Start From", default=0, min=0, soft_max=256
    )
    max_gap_mm: table_property(
        BAKE["max_gap_mm"],
        "Max Gap (mm)",
        "Use the fewest bones that keep the worst gap within this. With 0, Bones sets their number",
        step=100,
    )
    skeleton: enum_property(
        "Skeleton",
        "How the new bones hang together",
        items=[
            ("FREE", "Free Bones", "Each bone moves and rotates on its own. This fits closest"),
            (
                "CHAINS",
                "Chains",
                "Connected bones that only rotate, from where the mesh is pinned or carried. They can be posed by hand",
            ),
        ],
    )
    springs: table_property(
        BAKE["springs"],
        "Springs",
        "Fit the chains as VRM spring bones, which an engine's own physics plays. Every action gets their motion",
    )
    detail_keys: table_property(
        BAKE["detail_keys"],
        "Detail Keys",
        "The most shape keys to add for what the bones miss, such as folds and their lighting. Every clip keys them",
        soft_max=16,
    )
    positive_amounts: table_property(BAKE["positive_amounts"], "Positive Amounts")
    loop_clips: table_property(
        BAKE["loop_clips"],
        "Loop Clips",
        'Loop only the clips with these names, with commas between. "auto" stands for those that end as they began',
    )
    shapes: bool_property(
        "Shape Keys to Bones", "Bake the neutral and one pose for each shape key, in place of the timeline"
    )
    pin_group: string_property(
        "Pinned", "A vertex group of the source. Its vertices with full weight must follow the source exactly"
    )
    keep: table_property(
        BAKE["keep"],
        "Keep",
        "The part of Start From that the solver must not change",
        choices={
            "nothing": ("Nothing", "Refine both the weights and the bones' motion"),
            "bones": ("Bones", "Solve only the weights"),
            "weights": ("Weights", "Solve only the bones' motion"),
        },
    )
    locked_bones: string_property("Locked Bones", "A bone collection of Start From whose bones keep their motion")
    locked_group: string_property(
        "Locked Vertices", "A vertex group of Start From. Vertices with at least half weight in it keep their weights"
    )
    modifiers: enum_property(
        "Modifiers",
        "What to do with Solidify and Subdivision at the end of the source's stack",
        items=[
            ("APPLY", "Apply", "Solve weights for the final mesh, which is what an engine gets"),
            ("LIVE", "Keep Live", "Solve the mesh without them, and put them below the Armature modifier"),
        ],
    )
    keep_rest: bool_property(
        "Keep Rest Shape", "Bind the mesh exactly as it was modelled. Otherwise the solver may change it to fit closer"
    )
    rest: enum_property(
        "Rest Shape",
        "The shape in which the mesh is bound",
        items=[
            ("AUTO", "Automatic", "Adjusted for a closer fit, unless many frames show it undeformed"),
            ("SOLVE", "Solve", "Always adjusted for the closest fit"),
            ("FRAME", "Frame", "Exactly as the source is on one frame"),
            ("MESH", "Mesh", "Exactly as another mesh is, which has the same vertices"),
        ],
    )
    rest_frame: int_property("Rest Frame", "The frame on which the mesh is bound", default=1)
    prefix: string_property("Prefix", "What the new bones' names begin with. If empty, the source's name")
    use_actions: bool_property(
        "Simulate Actions",
        "Simulate the ticked actions in place of the timeline, each eased in from the rest pose. A looping action "
        "gives a looping garment. The source's own cache is not used",
        update=_actions_wanted,
    )
    other_clips: table_property(
        BAKE["other_clips"],
        "Other Actions",
        "What the new bones do in the rig's actions that are not simulated",
        choices={
            "follow": ("Follow", "A fitted driver keyframes them, so they play in any engine"),
            "driven": ("Driven", "They get no motion here. Export writes the driver, for the engine to run"),
            "rest": ("Rest", "They hold their rest pose, and no driver is fitted"),
        },
    )
    collider_file: string_property(
        "Collider File",
        "A JSON file of capsules that the garment stays outside of, in the space of the character's .glb",
        subtype="FILE_PATH",
    )
    keep_skeleton: bool_property(
        "Keep Skeleton", "Reuse the earlier bake's bone names, parents and bind pose, which the engine already has"
    )


# Of any object, for when it is a target. By the keywords of `Problem.add_target`.
TARGET_LIMITS = {"bones": "bonewright_bones", "influences": "bonewright_influences"}
OBJECT_PROPERTIES = {
    TARGET_LIMITS["bones"]: int_property(
        "Bones", "As a level of detail, the most of the bake's new bones that it may use. With 0 it may use all", min=0
    ),
    TARGET_LIMITS["influences"]: int_property(
        "Bones per Vertex",
        "As a level of detail, the most bones that a vertex may follow. With 0, as many as on the source",
        min=0,
        max=int(BAKE["influences"].most),
    ),
}


class SmoothingOptions:
    smoothing: table_property(
        CORRECT["smoothing"],
        "Smoothing",
        "Delta Mush's iterations of smoothing. More give softer joints",
        update=ends_automatic("smoothing"),
    )
    auto_smoothing: bool_property(
        "Automatic Smoothing", "Choose the iterations from the mesh's density and the thickness of its limbs"
    )
    smoothing_type: table_property(
        CORRECT["smoothing_type"],
        "Smooth Type",
        "How Delta Mush smooths, as in the Corrective Smooth modifier",
        choices={
            "simple": ("Simple", "All neighbours count equally"),
            "length_weight": ("Length Weight", "Neighbours count by the length of their edge"),
        },
    )


@with_more_options("budget")
class BudgetOptions(EngineOptions, SmoothingOptions, LimitOptions):
    remove_bones: table_property(
        BUDGET["remove_bones"], "Remove Bones", "Parts of the names of bones to take off the skin, with commas between"
    )
    helper_bones: table_property(
        BUDGET["helper_bones"],
        "Helper Bones",
        "The most bones to add where they reduce the gap. Every action keys them",
    )
    deformer: table_property(
        BUDGET["deformer"],
        "Target",
        "The deformation that the weights are fitted to",
        choices={
            "none": ("Original", "The mesh as Blender deforms it now"),
            "delta_mush": ("Delta Mush", "The mesh with linear blend skinning and then Corrective Smooth"),
            "dual_quaternion": ("Preserve Volume", "The mesh as the Armature modifier deforms it with Preserve Volume"),
        },
    )


@with_more_options("run")
class RunOptions:
    device: table_property(
        RUN["device"],
        "Device",
        "Where Motion to Bones is solved",
        choices={
            "auto": ("Automatic", "On a CUDA GPU if there is one and the job is large enough to gain"),
            "cpu": ("CPU", "On the processor"),
            "cuda": ("CUDA", "On an NVIDIA GPU"),
        },
    )
    memory_limit: float_property(
        "Memory Limit (GB)",
        "A job that would need more is refused",
        default=RUN["max_memory"].default / GIGABYTE,
        min=0.001,
    )
    preview_size: float_property(
        "Page Preview (MB)",
        "The most that the 3D preview may add to a saved page. Set it before the job",
        default=PREVIEW_BYTES / MEGABYTE,
        min=0,
        max=1000,
    )


class FileOptions:
    directory: string_property("Folder", "Where the files go", subtype="DIR_PATH")
    filename: string_property("Name", "The file's name, without its ending. If empty, the armature's name")


class ExportOptions(FileOptions):
    engine: enum_property(
        "Engine",
        "The engine to export for. It sets the format, the unit and the root bone",
        items=[(key.upper(), d.label, f"Write a {d.suffix} file") for key, d in DESTINATIONS.items()],
    )
    overwrite: bool_property("Overwrite", "Replace a file of that name")
