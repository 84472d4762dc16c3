"""Loads the native library, and turns its statuses into exceptions."""

import ctypes
import functools
import os
import sys
import weakref
from pathlib import Path
from typing import Any

from . import _abi


class Error(Exception):
    """Anything that the library reports. The message names the cause."""


class InputError(Error, ValueError):
    """An argument, an option or the data is at fault."""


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
    "out_of_memory": MemoryError,
    "unavailable": DeviceError,
}


def _path() -> Path:
    if named := os.environ.get("BONEWRIGHT_LIBRARY"):
        return Path(named)
    name = {"win32": "bonewright.dll", "darwin": "libbonewright.1.dylib"}.get(sys.platform, "libbonewright.so.1")
    package = Path(__file__).resolve().parent
    build = package.parent.parent.parent / "build"
    for folder in (package, build / "lib", build / "bin"):
        if (folder / name).is_file():
            return folder / name
    raise Error(f"{name} was not found: run `make build`, or set BONEWRIGHT_LIBRARY to its path")


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(_path()))
    for name, (result, arguments) in _abi.SIGNATURES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


def version() -> str:
    """The library's version, as MAJOR.MINOR.PATCH."""
    return decode(library().bw_version())


def encode(text: str) -> bytes:
    if "\0" in text:
        raise InputError(f"the name {text!r} holds a zero character")
    return text.encode()


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def choice(name: str, word: str, words: tuple[str, ...]) -> int:
    """The index of `word` in `words`, which is its enumerator's value."""
    if word not in words:
        raise InputError(f"{name} is {word!r}; it must be one of {', '.join(words)}")
    return words.index(word)


def call(function: str, *arguments: Any) -> None:
    """Calls a function of the C API, passing the bw_error itself, and raises an exception if it fails."""
    error = _abi.bw_error()
    if status := getattr(library(), function)(*arguments, error):
        raise _EXCEPTIONS.get(_abi.STATUSES[status], Error)(decode(error.message))


def sized(struct: Any, **fields: Any) -> Any:
    """Makes a struct that begins with `struct_size`. It keeps alive what its fields point to."""
    return struct(struct_size=ctypes.sizeof(struct), keeps=fields, **fields)


def get(struct: Any, function: str, *arguments: Any) -> Any:
    """Calls a function that fills such a struct, and returns it."""
    value = sized(struct)
    call(function, *arguments, value)
    return value


class Owned:
    """Owns a handle of the C API, and can be passed in its place. Objects in `keeps` live until it is destroyed."""

    def __init__(self, kind: str) -> None:
        self._as_parameter_ = _abi.Handle()
        self.out = ctypes.byref(self._as_parameter_)
        self.keeps: list[object] = []
        self.close = weakref.finalize(self, self._destroy, kind, self._as_parameter_, self.keeps)

    @staticmethod
    def _destroy(kind: str, handle: ctypes.c_void_p, keeps: list[object]) -> None:
        getattr(library(), f"bw_{kind}_destroy")(handle)
        handle.value = None
        keeps.clear()
