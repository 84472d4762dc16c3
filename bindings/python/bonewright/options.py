"""The jobs' keyword arguments. Their names, types, ranges, defaults and conflicts come from the library's table."""

import ctypes
import functools
import operator
import os
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Literal

from . import _abi
from ._keywords import BudgetOptions, CorrectOptions, Options, RunOptions
from ._library import Owned, call, choice, decode, encode, encode_all, get, get_all

__all__ = [
    "BudgetOptions",
    "CorrectOptions",
    "Engine",
    "Option",
    "Options",
    "RunOptions",
    "check_options",
    "engines",
    "option_table",
]

Tool = Literal["bake", "budget", "correct", "run"]

_HUGE = 2**128


@dataclass(frozen=True)
class Engine:
    """What an engine does to a skin."""

    influences: int
    most_influences: int
    rounding: int
    least_weight: float


def engines() -> dict[str, Engine]:
    profiles = get_all(_abi.bw_engine_profile, "bw_get_engine")
    return {decode(p.name): Engine(p.influences, p.most_influences, p.rounding, p.least_weight) for p in profiles}


@dataclass(frozen=True)
class Option:
    """A row of the library's table of options."""

    name: str
    tool: str  # "run" for one that every job has
    type: str  # "integer", "number", "switch", "choice", "text" or "names"
    is_input: bool  # it says what the problem has, such as a rig. Only `check_options` takes it as a keyword
    help: str  # a sentence without its full stop
    section: str  # a heading to list it under
    unit: str  # "mm", "seconds", "degrees", "bytes" or ""
    least: float  # the range of an integer or a number. The default is allowed too, even if it lies outside
    most: float
    default: Any
    default_help: str  # the default as a user should read it, such as "off"
    choices: tuple[str, ...]
    can_be_auto: bool = False  # it is an integer that may also be "auto"


@functools.cache
def option_table(tool: Tool) -> Mapping[str, Option]:
    """A tool's options by name. Those of "run" belong to every job, and end each of the other tables too."""
    rows = get_all(_abi.bw_option, "bw_get_option", choice("tool", tool, _abi.TOOLS))
    return MappingProxyType({option.name: option for option in map(_option_from, rows)})


def _option_from(row: Any) -> Option:
    kind, choices = _abi.OPTION_TYPES[row.type], tuple(map(decode, row.choices[: row.choice_count]))
    defaults = {
        "integer": int(row.default_number),
        "number": row.default_number,
        "switch": bool(row.default_number),
        "text": decode(row.default_text or b""),
        "names": (),
    }
    return Option(
        name=decode(row.name),
        tool=_abi.TOOLS[row.tool],
        type=kind,
        is_input=bool(row.is_input),
        help=decode(row.help),
        section=decode(row.section),
        unit=decode(row.unit),
        least=row.least,
        most=row.most,
        default=choices[int(row.default_number)] if kind == "choice" else defaults[kind],
        default_help=decode(row.default_help),
        choices=choices,
        can_be_auto=bool(row.can_be_auto),
    )


def check_options(tool: Tool, **options: Any) -> None:
    """Raises the `InputError` that a job would for options that are out of range or contradict each other.

    It needs no data, so a host can call it before it reads any. The table's inputs are keywords here too:
    `check_options("bake", shapes=True, loop=True)` is refused.
    """
    call("bw_options_check", _create(tool, options, with_inputs=True))


def option_structs(tool: Tool, options: Mapping[str, Any]) -> Any:
    """A `bw_option_structs` that points to the tool's structs, with these options set. It keeps them alive."""
    handle = _create(tool, options, with_inputs=False)
    structs = get(_abi.bw_option_structs, "bw_options_get_structs", handle)
    structs.keeps = handle
    return structs


def _create(tool: Tool, options: Mapping[str, Any], *, with_inputs: bool) -> Owned:
    table = option_table(tool)
    if unknown := [name for name in options if name not in table or (table[name].is_input and not with_inputs)]:
        raise TypeError(f"unknown option {', '.join(sorted(unknown))}")
    handle = Owned("options")
    call("bw_options_create", _abi.TOOLS.index(tool), handle.out)
    for name, value in options.items():
        _set(handle, table[name], value)
    return handle


def _set(handle: Owned, option: Option, value: Any) -> None:
    name = encode(option.name)
    if option.type == "names":
        names = encode_all([value] if isinstance(value, str) else value)
        call("bw_options_set_names", handle, name, names, len(names))
    elif option.type in ("choice", "text") or (option.can_be_auto and isinstance(value, str)):
        text = os.fspath(value) if option.type == "text" or isinstance(value, str) else str(value)
        call("bw_options_set_text", handle, name, encode(text))
    else:
        if option.type == "integer":  # a larger one would not convert, and is out of range in any case
            value = max(-_HUGE, min(operator.index(value), _HUGE))
        number = ctypes.c_double(value).value
        call("bw_options_set_number", handle, name, bool(number) if option.type == "switch" else number)
