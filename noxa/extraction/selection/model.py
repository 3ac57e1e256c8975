"""The learned model: how likely each row of an outline is to be content.

It is a small graph network. Each row starts from its own features and words. Then, in each round,
it aggregates messages from its parent, siblings, subtree, ancestors, neighbours and the page.
`training/network.py` is the same computation with gradients.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from noxa.core.limits import MEGABYTE
from noxa.extraction.bounds import require_memory
from noxa.extraction.selection.features import Features
from noxa.extraction.selection.marks import HEADING, MARK_COUNT
from noxa.extraction.selection.tree import Tree, running_sum
from noxa.extraction.selection.words import Floats, Indexes, Keys, buckets

WEIGHTS_PATH = Path(__file__).with_name("weights.npz")
PAGE_TYPES = ("article", "documentation", "forum", "product", "collection", "listing", "service")

# The parts of a row's message: for its subtree (with its score as the page's best container), for
# its ancestors and neighbours, and for its siblings and children.
DOWN, CONTAINER_SCORE, UP, ACROSS = slice(0, 7), slice(7, 8), slice(8, 20), slice(20, 36)
MESSAGE_SIZE = 36
NEIGHBOURHOOD = 8
MAX_DEVIATION = 5
_QUARTER = np.float32(0.25)
_VOCABULARY_BITS = 17
# OpenBLAS shares a larger product among threads, which then spin on the cores of other workers.
_MAX_PRODUCT = 500_000
# OpenBLAS takes a buffer for its first product, and exits if it cannot.
_BLAS_BYTES = 48 * MEGABYTE


class Vocabulary:
    """Numbers the known words from 1 on. Any other word is 0."""

    def __init__(self, keys: Keys) -> None:
        self._keys = np.concatenate((keys[:1], keys))
        self._numbers = np.zeros(1 << _VOCABULARY_BITS, np.int16)
        # Of two words in one bucket, the earlier and more common is written last and stays.
        self._numbers[buckets(keys, _VOCABULARY_BITS)[::-1]] = np.arange(len(keys), 0, -1)

    def look_up(self, keys: Keys) -> NDArray[np.int16]:
        numbers = self._numbers.take(buckets(keys, _VOCABULARY_BITS))
        known: NDArray[np.int16] = numbers * (self._keys.take(numbers) == keys)
        return known


class Model:
    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self._vocabulary = Vocabulary(weights["vocabulary"])
        self._weights = {
            name: weights[name].astype(np.float32) for name in weights if name != "vocabulary"
        }
        self._layers = {
            layer: (weight, self._weights[f"{layer}.bias"], _MAX_PRODUCT // weight.size // 8 * 8)
            for name, weight in self._weights.items()
            if (layer := name.removesuffix(".weight")) != name
        }
        self._rounds = sum(name.startswith("message") for name in self._layers)

    @classmethod
    def load(cls, path: Path) -> Model:
        with np.load(path, allow_pickle=False) as weights:
            return cls(weights)

    def predict(self, features: Features) -> tuple[Floats, str]:
        """Each row's probability of being content, and the type of the page."""
        tree = features.tree
        rows, page = self._inputs(features)
        page = np.maximum(self._apply("encode_page", page), 0)
        state = self._apply("encode_row", rows)
        state += self._apply("page_to_row", page)
        np.maximum(state, 0, out=state)
        neighbours = Neighbours(features)
        for index in range(self._rounds):
            aggregated = _aggregate(tree, neighbours, state, self._apply(f"message{index}", state))
            change = self._apply(f"update{index}", aggregated)
            state += np.maximum(change, 0, out=change)
        own, inherited = self._apply("decide", state).T
        odds = own + tree.sum_above(inherited)
        whole: Floats = np.concatenate(
            (page, state[-1:], np.add.reduce(state, keepdims=True) / tree.size), 1
        )
        page_type = PAGE_TYPES[self._apply("classify", whole).argmax()]
        return 0.5 + 0.5 * np.tanh(odds / 2), page_type

    def _apply(self, layer: str, values: Floats) -> Floats:
        """A linear layer: (rows, inputs) to (rows, outputs)."""
        weight, bias, rows = self._layers[layer]
        if len(values) <= rows:
            result: Floats = values.dot(weight)
        else:
            result = np.empty((len(values), weight.shape[1]), np.float32)
            even = len(values) - len(values) % rows
            stacked = (even // rows, rows, -1)
            np.matmul(values[:even].reshape(stacked), weight, out=result[:even].reshape(stacked))
            values[even:].dot(weight, result[even:])
        result += bias
        return result

    def _inputs(self, features: Features) -> tuple[Floats, Floats]:
        """The inputs of each row, (rows, inputs), and of the page, (1, page inputs)."""
        ends, blocks = features.ends, features.blocks
        words = self._weights["words"].take(self._vocabulary.look_up(features.keys), 0)
        strings, starts = _pool(words, ends + 1)
        names, _ = _pool(strings.take(features.row_names + len(blocks), 0), features.row_name_ends)
        texts = np.zeros((features.tree.size, 3, words.shape[1]), np.float32)
        texts[blocks, 0] = strings[: len(blocks)]
        texts[blocks, 1] = words.take(starts[: len(blocks)], 0)
        texts[blocks, 2] = words.take(np.maximum(ends - 1, starts)[: len(blocks)], 0)
        numbers = (features.numbers.T - self._weights["centre"]) * self._weights["scale"]
        # A page far larger than any in training must look like the largest, not like noise.
        np.minimum(numbers, MAX_DEVIATION, out=numbers)
        parts = (numbers, mark_bits(features.marks), names, texts.reshape(len(texts), -1))
        page = np.concatenate((numbers[-1], strings[-2], strings[-1]))
        return np.concatenate(parts, 1, dtype=np.float32), page[None]


class Neighbours:
    """The rows whose messages each row receives."""

    def __init__(self, features: Features) -> None:
        tree = features.tree
        ends = tree.rows + 1
        # (4, rows). These divide the stretches of rows before it, below it and after it.
        self.bounds = np.array((
            np.maximum(tree.firsts - NEIGHBOURHOOD, 0),
            tree.firsts,
            ends,
            np.minimum(ends + NEIGHBOURHOOD, tree.size),
        ))  # fmt: skip
        # (rows, 1). A block's message counts for more the longer the block is.
        self.message_weights = (np.sqrt(features.sizes) * tree.is_block + 1).astype(np.float32)[
            :, None
        ]
        running = running_sum(self.message_weights).take(self.bounds, 0)
        # (3, rows, 1). One over the total weight of each stretch.
        self.scales = (1 / np.maximum(running[1:] - running[:-1], 1)).astype(np.float32)
        # The last heading before each row, or `tree.size` if there is none.
        headings = (features.marks & HEADING).nonzero()[0]
        self.headings = np.concatenate((headings, (tree.size,))).take(
            headings.searchsorted(tree.firsts) - 1
        )
        # (rows, 4)
        self.relatives = np.array(
            (tree.parents, tree.previous, tree.following, self.headings)
        ).T.copy()
        # (rows, 5). With the stretches before, below and after all rows laid end to end: the row's
        # own three, then the one below its parent and the one below the root.
        self.stretches = tree.rows[:, None] + np.arange(0, 5 * tree.size, tree.size)
        self.stretches[:, 3] = tree.parents + tree.size
        self.stretches[:, 4] = 2 * tree.size - 1
        # The groups of rows that repeat one pattern.
        self.by_group = features.pattern_groups.argsort(kind="stable")
        in_order = features.pattern_groups.take(self.by_group)
        is_first = np.empty(tree.size, np.bool_)
        is_first[0] = True
        np.not_equal(in_order[1:], in_order[:-1], is_first[1:])
        self.group_starts = is_first.nonzero()[0]
        self.pattern_groups = in_order.take(self.group_starts).searchsorted(features.pattern_groups)
        self.group_counts = np.bincount(self.pattern_groups).astype(np.float32)[:, None]


def mark_bits(marks: NDArray[np.int64]) -> NDArray[np.uint8]:
    """(rows,) to (rows, MARK_COUNT)."""
    octets = marks.astype("<i8", copy=False).view(np.uint8).reshape(-1, 8)
    return np.unpackbits(octets, 1, MARK_COUNT, "little")


def _pool(vectors: Floats, ends: Indexes) -> tuple[Floats, Indexes]:
    """Sum each stretch of vectors, damped by its length. Also gives where the stretches start."""
    bounds = np.concatenate(((0,), ends))
    starts = bounds[:-1]
    lengths = ends - starts
    sums: Floats = np.add.reduceat(vectors, starts, 0)
    # For an empty stretch, reduceat gives the next vector.
    sums *= (np.sign(lengths) / np.sqrt(lengths + 1)).astype(np.float32)[:, None]
    return sums, starts


def _aggregate(tree: Tree, neighbours: Neighbours, state: Floats, messages: Floats) -> Floats:
    """(rows, state) and (rows, MESSAGE_SIZE) to each row's state beside all that it receives."""
    container_scores = messages[:, CONTAINER_SCORE.start]
    np.exp(container_scores - container_scores[container_scores.argmax()], out=container_scores)
    container_scores *= 4 / np.add.reduce(container_scores)
    above = tree.sum_above(messages[:, : CONTAINER_SCORE.stop] * _QUARTER)
    running = running_sum(messages[:, UP] * neighbours.message_weights).take(neighbours.bounds, 0)
    stretches = (running[1:] - running[:-1]).astype(np.float32)
    stretches *= neighbours.scales
    group_means = np.add.reduceat(
        stretches[1].take(neighbours.by_group, 0), neighbours.group_starts, 0
    )
    group_means /= neighbours.group_counts
    across = np.zeros((tree.size + 1, ACROSS.stop - ACROSS.start), np.float32)
    across[:-1] = messages[:, ACROSS]
    parts = (
        state,
        above,
        stretches.reshape(3 * tree.size, -1).take(neighbours.stretches, 0).reshape(tree.size, -1),
        across.take(neighbours.relatives, 0).reshape(tree.size, -1),
        group_means.take(neighbours.pattern_groups, 0),
    )
    return np.concatenate(parts, 1)


@cache
def shipped_model() -> Model:
    require_memory(_BLAS_BYTES)
    return Model.load(WEIGHTS_PATH)
