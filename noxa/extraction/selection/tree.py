"""Sums up and down an outline, with no loop in Python."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from noxa.extraction.selection.words import Floats, Indexes


class Tree:
    """How the rows of an outline are related. The root is last, and is its own parent."""

    def __init__(self, firsts: Indexes) -> None:
        self.firsts = firsts
        self.size = size = len(firsts)
        self.rows = rows = np.arange(size)
        self.is_block = firsts == rows
        # How many subtrees have begun at each row, which counts those that have ended too.
        begun = np.add.accumulate(np.bincount(firsts, minlength=size))
        self.depths = begun - rows - 1
        # A tour that enters each row, visits its subtree, and then leaves it as `size + row`.
        self._entries = self.depths + 2 * firsts
        self._tour = np.empty(2 * size, np.intp)
        self._tour[self._entries] = rows
        self._tour[begun + rows] = rows + size

        # A row's parent is the next row one level up.
        keys = self.depths * size + rows
        in_levels = keys.copy()
        in_levels.sort()
        self.parents = in_levels.take(in_levels.searchsorted(keys - size)) % size
        # Siblings, or `size` where there is none.
        has_previous = firsts != firsts.take(self.parents)
        self.previous = np.where(has_previous, firsts - 1, size)
        following = np.empty(size + 1, np.intp)
        following.fill(size)
        following[self.previous] = rows
        self.following = following[:size]

    def sum_below(self, values: NDArray[Any]) -> NDArray[np.float64]:
        """For each row, the sum of `values` over its subtree."""
        running = running_sum(values)
        return running[1:] - running.take(self.firsts, 0)

    def sum_above(self, values: Floats) -> Floats:
        """For each row, the sum of `values` over it and its ancestors."""
        steps = np.concatenate((values, -values)).take(self._tour, 0)
        _accumulate(steps)
        return steps.take(self._entries, 0)


def running_sum(values: NDArray[Any]) -> NDArray[np.float64]:
    """Zero, then the sums of the first 1, 2, ... values. Doubles keep long pages exact."""
    running = np.zeros((len(values) + 1, *values.shape[1:]))
    running[1:] = values
    _accumulate(running)
    return running


def _accumulate(values: NDArray[np.floating]) -> None:
    """Running sums down the rows of (rows,) or (rows, columns), in place."""
    if values.ndim == 2 and values.shape[1] % 2 == 0:
        values = _as_column_pairs(values)
    np.add.accumulate(values, axis=0, out=values)


def _as_column_pairs(values: NDArray[np.floating]) -> NDArray[Any]:
    """A complex sum adds two columns at a time: 35 µs instead of 69 for (3000, 8)."""
    return values.view(np.complex64 if values.itemsize == 4 else np.complex128)
