"""Loads the solver's library, and turns its statuses into exceptions."""

import contextlib
import ctypes
import functools
import os
import sys
import weakref
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from . import _abi
from .messages import Argument, Message, message_from


class Error(Exception):
    """Anything that the library reports. Its text names the cause, and `message` has the same as data."""

    _CODE = "failed"  # for an error that the package raises itself

    def __init__(self, *args: object) -> None:
        given = args[0] if args and isinstance(args[0], Message) else None
        super().__init__(*([str(given)] if given else args))
        self.message = given or Message(self._CODE, str(self))

    @property
    def code(self) -> str:
        """Such as "conflicting_options". docs/messages.md lists them."""
        return self.message.code

    @property
    def arguments(self) -> tuple[Argument, ...]:
        return self.message.arguments


class InputError(Error, ValueError):
    """An argument, an option or the data is at fault."""

    _CODE = "bad_input"


class MemoryLimitError(Error):
    """The job would need more than `max_memory`."""


class DeviceError(Error):
    """The device that was asked for cannot be used."""


class Cancelled(Error):
    """The job was cancelled."""


_EXCEPTIONS = {
    "bad_input": InputError,
    "over_memory_limit": MemoryLimitError,
    "cancelled": Cancelled,
    "unavailable": DeviceError,
}


def path_of(stem: str) -> Path:
    """One of the native libraries: in the package, in a checkout's build, or beside BONEWRIGHT_LIBRARY."""
    name = {"win32": f"{stem}.dll", "darwin": f"lib{stem}.1.dylib"}.get(sys.platform, f"lib{stem}.so.1")
    package = Path(__file__).resolve().parent
    build = package.parent.parent.parent / "build"
    named = os.environ.get("BONEWRIGHT_LIBRARY")
    if named and stem == "bonewright":
        return Path(named)
    for folder in [Path(named).parent] if named else [package, build / "lib", build / "bin"]:
        if (folder / name).is_file():
            return folder / name
    raise Error(
        f"{name} was not found: run `make build`, or set BONEWRIGHT_LIBRARY to the path of the solver's library"
    )


def load(stem: str, signatures: Mapping[str, _abi.Signature]) -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(path_of(stem)))
    for name, (result, arguments) in signatures.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


@functools.cache
def library() -> ctypes.CDLL:
    return load("bonewright", _abi.SIGNATURES)


def version() -> str:
    """The library's version, as MAJOR.MINOR.PATCH."""
    return decode(library().bw_version())


def encode(text: str) -> bytes:
    if "\0" in text:
        raise InputError(f"the name {text!r} holds a zero character")
    return text.encode()


def encode_all(texts: Iterable[str]) -> "ctypes.Array[ctypes.c_char_p]":
    encoded = [encode(text) for text in texts]
    return (ctypes.c_char_p * len(encoded))(*encoded)


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def choice(name: str, word: str, words: tuple[str, ...]) -> int:
    """The index of `word` in `words`, which is its enumerator's value."""
    if word not in words:
        raise InputError(f"{name} is {word!r}; it must be one of {', '.join(words)}")
    return words.index(word)


def message_of(error: Any) -> Message | None:
    """A `bw_error`'s code and arguments, if it has them."""
    struct = sized(_abi.bw_message)
    return message_from(struct) if library().bw_error_get_message(error, struct) else None


def exception_for(status: int, text: str, message: Message | None) -> Exception:
    name = _abi.STATUSES[status]
    return (
        MemoryError(text) if name == "out_of_memory" else _EXCEPTIONS.get(name, Error)(message or Message(name, text))
    )


def call(function: str, *arguments: Any) -> None:
    """Calls a function of the C API, passing the bw_error itself, and raises an exception if it fails."""
    error = _abi.bw_error()
    if status := getattr(library(), function)(*arguments, error):
        raise exception_for(status, decode(error.message), message_of(error))


def sized(struct: Any, **fields: Any) -> Any:
    """Makes a struct that begins with `struct_size`. It keeps alive what its fields point to."""
    return struct(struct_size=ctypes.sizeof(struct), keeps=fields, **fields)


def get(struct: Any, function: str, *arguments: Any) -> Any:
    """Calls a function that fills such a struct, and returns it."""
    value = sized(struct)
    call(function, *arguments, value)
    return value


def get_all(struct: Any, function: str, *arguments: Any) -> list[Any]:
    """Calls `get` with the indices from 0 as its last argument, until the library refuses one."""
    found: list[Any] = []
    with contextlib.suppress(InputError):
        while True:
            found.append(get(struct, function, *arguments, len(found)))
    return found


class Owned:
    """Owns a handle of the C API, and can be passed in its place. Objects in `keeps` live until it is destroyed."""

    def __init__(self, kind: str, owner: Callable[[], ctypes.CDLL] = library) -> None:
        self._as_parameter_ = _abi.Handle()
        self.out = ctypes.byref(self._as_parameter_)
        self.keeps: list[object] = []
        destroy = getattr(owner(), f"bw_{kind}_destroy")
        self.close = weakref.finalize(self, self._destroy, destroy, self._as_parameter_, self.keeps)

    @staticmethod
    def _destroy(destroy: Callable[[Any], None], handle: ctypes.c_void_p, keeps: list[object]) -> None:
        destroy(handle)
        handle.value = None
        keeps.clear()


class Borrowed(Owned):
    """A handle that belongs to another, which this keeps alive."""

    def __init__(self, address: int, owner: Owned) -> None:
        self._as_parameter_ = _abi.Handle(address)
        self.keeps = owner.keeps  # what the handle points to must outlive its owner
        self._owner = owner
