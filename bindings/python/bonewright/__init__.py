"""Turn vertex animation into bones that a game engine plays, and learn in millimetres how close it came.

>>> problem = bonewright.Problem(positions, faces, fps=24)  # frames x vertices x 3
>>> baked = bonewright.bake(problem, bones=16, engine="unity")
>>> baked.report.gaps.worst_mm
"""

from ._library import Cancelled, DeviceError, Error, InputError, MemoryLimitError, version
from .correctives import Corrected, correct, delta_mush, find_joints, list_poses, start_correct, start_find_joints
from .devices import Device, devices
from .drivers import DriverJoint, DriverKey, DriverTable, drive
from .jobs import Job, Solved, bake, budget, compare, estimate_memory, measure, start_bake, start_budget
from .model import Model
from .options import BudgetOptions, CorrectOptions, Engine, Options, RunOptions, engines
from .parts import Channel, Clip, Mesh, Node, Shape
from .problem import Problem, Pulled
from .report import Gaps, GrowthStep, Joint, Report

__all__ = [
    "BudgetOptions",
    "Cancelled",
    "Channel",
    "Clip",
    "CorrectOptions",
    "Corrected",
    "Device",
    "DeviceError",
    "DriverJoint",
    "DriverKey",
    "DriverTable",
    "Engine",
    "Error",
    "Gaps",
    "GrowthStep",
    "InputError",
    "Job",
    "Joint",
    "MemoryLimitError",
    "Mesh",
    "Model",
    "Node",
    "Options",
    "Problem",
    "Pulled",
    "Report",
    "RunOptions",
    "Shape",
    "Solved",
    "bake",
    "budget",
    "compare",
    "correct",
    "delta_mush",
    "devices",
    "drive",
    "engines",
    "estimate_memory",
    "find_joints",
    "list_poses",
    "measure",
    "start_bake",
    "start_budget",
    "start_correct",
    "start_find_joints",
    "version",
]
