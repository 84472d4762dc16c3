"""Turn vertex animation into bones that a game engine plays, and learn in millimetres how close it came.

>>> problem = bonewright.load_problem("flag.abc")  # or Problem(positions, faces, fps=24)
>>> baked = bonewright.bake(problem, bones=16, engine="unity")
>>> baked.report.gaps.worst_mm
>>> baked.save("flag.glb")
"""

from ._files_library import FileWarning
from ._library import Cancelled, DeviceError, Error, InputError, MemoryLimitError, version
from .colliders import Collider
from .correctives import Corrected, correct, delta_mush, find_joints, list_poses, start_correct, start_find_joints
from .devices import Device, devices
from .drivers import BoneDriver, DriverJoint, DriverKey, DriverTable, SpringCollider, SpringJoint, drive, start_drive
from .files import load_model, load_problem, load_target
from .jobs import Job, Solved, bake, budget, compare, estimate_memory, measure, start_bake, start_budget
from .messages import Argument, Message
from .model import Model, find_free_prefix
from .options import (
    BudgetOptions,
    CorrectOptions,
    Engine,
    Option,
    Options,
    RunOptions,
    check_options,
    engines,
    option_table,
)
from .parts import Channel, Clip, Mesh, Node, Shape
from .player import Player
from .problem import Problem, Pulled
from .report import (
    AssetCost,
    Chain,
    Gaps,
    GarmentReport,
    GrowthStep,
    Joint,
    KeyCost,
    KeyStep,
    OtherClip,
    Report,
    ReportClip,
    SimulatedClip,
    count_worse_frames,
)

__all__ = [
    "Argument",
    "AssetCost",
    "BoneDriver",
    "BudgetOptions",
    "Cancelled",
    "Chain",
    "Channel",
    "Clip",
    "Collider",
    "CorrectOptions",
    "Corrected",
    "Device",
    "DeviceError",
    "DriverJoint",
    "DriverKey",
    "DriverTable",
    "Engine",
    "Error",
    "FileWarning",
    "Gaps",
    "GarmentReport",
    "GrowthStep",
    "InputError",
    "Job",
    "Joint",
    "KeyCost",
    "KeyStep",
    "MemoryLimitError",
    "Mesh",
    "Message",
    "Model",
    "Node",
    "Option",
    "Options",
    "OtherClip",
    "Player",
    "Problem",
    "Pulled",
    "Report",
    "ReportClip",
    "RunOptions",
    "Shape",
    "SimulatedClip",
    "Solved",
    "SpringCollider",
    "SpringJoint",
    "bake",
    "budget",
    "check_options",
    "compare",
    "correct",
    "count_worse_frames",
    "delta_mush",
    "devices",
    "drive",
    "engines",
    "estimate_memory",
    "find_free_prefix",
    "find_joints",
    "list_poses",
    "load_model",
    "load_problem",
    "load_target",
    "measure",
    "option_table",
    "start_bake",
    "start_budget",
    "start_correct",
    "start_drive",
    "start_find_joints",
    "version",
]
