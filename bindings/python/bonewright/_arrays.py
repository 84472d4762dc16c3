"""NumPy arrays to and from the C API's pointers."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _abi
from ._library import InputError

Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.uint32]
Faces: TypeAlias = NDArray[np.integer[Any]] | Sequence[Sequence[int]]


def pointer(array: NDArray[Any] | None, kind: Any = _abi.Floats) -> Any:
    """A ctypes pointer to the array's data. It keeps the array alive, and so does a struct that it is stored in."""
    if array is None:
        return None
    first = kind._type_.from_address(array.ctypes.data)
    first.array = array  # a struct holds on to what its pointers point at, but not to the pointers themselves
    return kind(first)


def copy_of(numbers: Any, *shape: int) -> Any:
    """A copy of the array at one of the library's pointers, or None for NULL."""
    return np.ctypeslib.as_array(numbers, shape).copy() if numbers else None


def shaped(name: str, values: ArrayLike, *shape: int) -> Floats:
    array = np.ascontiguousarray(values, np.float32)
    if array.shape != shape:
        raise InputError(f"{name} has the shape {array.shape}; it must be {shape}")
    return array


def vectors(name: str, values: ArrayLike) -> Any:
    """The values as a `bw_vectors`. They are copied only if the library cannot read their layout."""
    array = np.asarray(values)
    if array.ndim != 2 or array.shape[1] != 3:
        raise InputError(f"{name} has the shape {array.shape}; it must be vertices x 3")
    readable = array.dtype in (np.float32, np.float64) and array.strides[1] == array.itemsize
    if not readable or array.strides[0] < 3 * array.itemsize:
        array = np.array(array, np.float32, order="C")
    number = _abi.NUMBERS.index("float" if array.dtype == np.float32 else "double")
    return _abi.bw_vectors(array.ctypes.data, len(array), array.strides[0], number, keeps=array)


def indices(name: str, values: ArrayLike) -> Indices:
    array = np.asarray(values)
    with np.errstate(invalid="ignore"):
        whole = np.ascontiguousarray(array, np.uint32)
    if (wrong := np.argwhere(whole != array)).size:
        raise InputError(f"{name} holds {array[tuple(wrong[0])]} at {wrong[0].tolist()}, which is not an index")
    return whole


def faces_struct(faces: Faces) -> Any:
    if isinstance(faces, np.ndarray):
        if faces.size and faces.ndim != 2:
            raise InputError(f"faces has the shape {faces.shape}; it must be faces x corners")
        sizes, corners = np.full(len(faces), faces.shape[-1]), indices("faces", faces)
    else:
        sizes, corners = np.array([len(f) for f in faces]), indices("faces", [c for face in faces for c in face])
    starts = (np.cumsum(sizes) - sizes).astype(np.uint32)
    fields = pointer(corners, _abi.Indices), corners.size, pointer(starts, _abi.Indices), len(starts)
    return _abi.bw_faces(*fields, keeps=fields)


def faces_from(struct: Any) -> Faces:
    """The faces as an array if they all have the same number of corners, and otherwise as lists."""
    if struct.count == 0:
        return np.empty((0, 3), np.uint32)
    corners: Indices = copy_of(struct.corners, struct.corner_count)
    starts = copy_of(struct.starts, struct.count)
    if np.ptp(np.diff(starts, append=len(corners))) == 0:
        return corners.reshape(len(starts), -1)
    return [face.tolist() for face in np.split(corners, starts[1:])]


def matrices_from(columns: NDArray[Any]) -> Doubles:
    """n x 4 x 4, for column vectors, from the library's n x 4 columns x 3."""
    matrices = np.tile(np.eye(4), (len(columns), 1, 1))
    matrices[:, :3] = columns.swapaxes(1, 2)
    return matrices
