"""The library's errors and notes as data: a code, arguments and a text. docs/messages.md lists the codes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from . import _abi

# Python's names for the options that are not simply a keyword of the same name. None if Python has no such thing.
_PYTHON_NAMES = {
    "rig": "set_rig",
    "rig_bones": "set_rig's bones",
    "colliders": "set_rig's colliders",
    "start": "set_start",
    "pins": "set_pins",
    "importance": "set_importance",
    "targets": "add_target",
    "shapes": "set_shapes",
    "rest_mesh": "Problem's rest",
    "clip_start": "Problem's start",
    "source_fps": "Problem's fps",
    "clip_names": "Problem's name",
    "target_influences": "add_target's influences",
    "units": None,
    "up": None,
}


@dataclass(frozen=True)
class Argument:
    """A part of a message's text that a program may want to read, or to word in its own way."""

    name: str  # for an option, its name in `option_table`
    type: str  # "text", "number" or "option"
    value: str | float  # the text; the number before it was rounded; or the option's value, if one is named, else ""
    start: int  # the argument's words are `text[start:end]` of its message
    end: int


@dataclass(frozen=True)
class Message:
    """An error or a note. `str()` of it names Python's keywords and methods."""

    code: str  # such as "conflicting_options". Texts may change between versions, and codes do not
    text: str  # the library's own, which uses no host's name for anything
    arguments: tuple[Argument, ...] = ()

    def __str__(self) -> str:
        return self.with_names(_python_name)

    def value(self, name: str) -> str | float:
        """The value of the text or number argument with that name."""
        return {argument.name: argument.value for argument in self.arguments if argument.type != "option"}[name]

    def with_names(self, name_of: Callable[[Argument], str | None]) -> str:
        """The text, with a host's own name for each option after the words that speak of it: "a rig (set_rig)".

        `name_of` returns None for an option that the host does not have. A name that only repeats the words is left
        out.
        """
        text = self.text
        for argument in sorted(self.arguments, key=lambda argument: -argument.end):
            name = name_of(argument) if argument.type == "option" else None
            words = self.text[argument.start : argument.end].lower().removeprefix("a ").removeprefix("the ")
            if name and name.lower() != words:
                text = f"{text[: argument.end]} ({name}){text[argument.end :]}"
        return text


def _python_name(option: Argument) -> str | None:
    name, value = _PYTHON_NAMES.get(option.name, option.name), str(option.value)
    if name is None or not value:
        return name
    return f"{name}={value}" if value[0].isdigit() else f"{name}={value!r}"


def message_from(struct: Any) -> Message:
    """Converts a `bw_message`, whose arguments count bytes of UTF-8 and not characters."""

    def decoded(text: bytes | None) -> str:
        return (text or b"").decode(errors="replace")

    arguments = []
    for argument in struct.arguments[: struct.argument_count]:
        kind, words = _abi.ARGUMENT_TYPES[argument.type], decoded(struct.text[argument.start : argument.end])
        values: dict[str, str | float] = {"text": words, "number": argument.number, "option": decoded(argument.value)}
        start = len(decoded(struct.text[: argument.start]))
        arguments.append(Argument(decoded(argument.name), kind, values[kind], start, start + len(words)))
    return Message(decoded(struct.code), decoded(struct.text), tuple(arguments))
