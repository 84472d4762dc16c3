"""Running a driver table on poses of your own, as a game does."""

import numpy as np
from numpy.typing import ArrayLike

from . import _abi
from ._arrays import Doubles, Floats, matrices_from, pointer
from ._library import InputError, Owned, call
from .drivers import DriverTable
from .model import Model


def _columns(name: str, matrices: ArrayLike, *count: int) -> Doubles:
    """A copy of 4 x 4 matrices, as the library lays them out."""
    given = np.asarray(matrices, np.float64)
    if given.shape != (*count, 4, 4):
        raise InputError(f"{name} has the shape {given.shape}; it must be {(*count, 4, 4)}")
    return given[..., :3, :].swapaxes(-1, -2).copy()


class Player:
    """Runs all of a table's drivers on one character, and holds its garments' motion between steps."""

    def __init__(self, drivers: DriverTable, model: Model) -> None:
        self._handle, self._node_count = Owned("player"), len(model.nodes)
        self.amounts: Floats = np.zeros(len(drivers.keys), np.float32)  # of the table's keys, after the last step
        self._garments = drivers.garments
        call("bw_player_create", drivers._handle, model._handle, self._handle.out)

    @property
    def detail_amounts(self) -> dict[str, float]:
        """The amount of each of the garments' detail keys after the last step, by the shape's name."""
        found: dict[str, float] = {}
        for index, garment in enumerate(self._garments):
            amounts = np.empty(len(garment.detail_keys), np.float32)
            call("bw_player_get_detail", self._handle, index, pointer(amounts))
            found.update(zip(garment.detail_keys, amounts.tolist(), strict=True))
        return found

    def reset(self) -> None:
        """The next step drapes each garment anew, as the first does."""
        call("bw_player_reset", self._handle)

    def step(self, local: ArrayLike, seconds: float, placement: ArrayLike | None = None) -> Doubles:
        """Advances by `seconds` to the pose `local`, and returns a copy of that with the driven bones set.

        `local` is as `Model.pose(local=True)` gives it. `placement` is a 4 x 4 matrix from the model into the world.
        """
        columns, amounts = _columns("local", local, self._node_count), np.empty(len(self.amounts), np.float32)
        placed = pointer(None if placement is None else _columns("placement", placement), _abi.Doubles)
        call("bw_player_step", self._handle, seconds, placed, pointer(columns, _abi.Doubles), pointer(amounts))
        self.amounts = amounts
        return matrices_from(columns)
