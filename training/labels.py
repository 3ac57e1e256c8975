"""Which blocks of a page its reference text came from."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from training.corpora import Sample, fold_spaces, words

_SHORTEST_MATCH = 3
_MOST_CANDIDATES = 20


def align(texts: list[str], content: str) -> NDArray[np.float64]:
    """For each block, the share of its words that the content took from it.

    The longest runs of words are matched first, and no word is used twice, so a menu entry or a
    teaser gets no credit for repeating a heading.
    """
    blocks = [words(text) for text in texts]
    lines = [words(line) for line in content.splitlines()]
    page = [word for block in blocks for word in block]
    reference = [word for line in lines for word in line]
    taken, used = bytearray(len(page)), bytearray(len(reference))
    for length, start, source in sorted(_common_runs(page, reference), key=_longest_first):
        free = [i for i in range(length) if not taken[start + i] and not used[source + i]]
        if len(free) >= _SHORTEST_MATCH:
            for i in free:
                taken[start + i] = used[source + i] = 1

    lengths = np.array([len(block) for block in blocks])
    matched = np.concatenate(([0], np.frombuffer(taken, np.uint8).cumsum(dtype=int)))
    shares = np.diff(matched[np.concatenate(([0], lengths.cumsum()))]) / np.maximum(lengths, 1)
    _match_short_lines(blocks, lines, used, shares)
    return shares


def snippet_labels(texts: list[str], sample: Sample) -> dict[int, float]:
    """The blocks that a snippet settles: 1 for content, 0 for clutter."""
    squeezed = [fold_spaces(text).replace(" ", "") for text in texts]

    def holders(snippet: str) -> list[int]:
        snippet = fold_spaces(snippet).replace(" ", "")
        return [index for index, text in enumerate(squeezed) if snippet in text]

    labels = {index: 0.0 for snippet in sample.unwanted for index in holders(snippet)}
    for snippet in sample.wanted:
        if len(found := holders(snippet)) == 1:
            labels[found[0]] = 1.0
    return labels


def _longest_first(run: tuple[int, int, int]) -> tuple[int, int]:
    return -run[0], run[1]


def _common_runs(page: list[str], reference: list[str]) -> list[tuple[int, int, int]]:
    """The length, place in the page and place in the reference of each run that both have."""
    places = defaultdict(list)
    for start in range(len(page)):
        places[tuple(page[start : start + _SHORTEST_MATCH])].append(start)
    runs = []
    for source in range(len(reference) - _SHORTEST_MATCH + 1):
        for start in places[tuple(reference[source : source + _SHORTEST_MATCH])][:_MOST_CANDIDATES]:
            if start and source and page[start - 1] == reference[source - 1]:
                continue
            length, most = _SHORTEST_MATCH, min(len(page) - start, len(reference) - source)
            while length < most and page[start + length] == reference[source + length]:
                length += 1
            runs.append((length, start, source))
    return runs


def _match_short_lines(
    blocks: list[list[str]], lines: list[list[str]], used: bytearray, shares: NDArray[np.float64]
) -> None:
    """Give each line that is left to the equal block that lies nearest to matched ones."""
    matched = (shares > 0.5).nonzero()[0]
    if not len(matched):
        return
    equals = defaultdict(list)
    for index, block in enumerate(blocks):
        if block and shares[index] < 0.5:
            equals[tuple(block)].append(index)
    start = 0
    for line in lines:
        if (found := equals.get(tuple(line))) and not any(used[start : start + len(line)]):
            nearest = min(found, key=lambda index: np.abs(matched - index).min())
            if np.abs(matched - nearest).min() <= 8:
                shares[nearest] = 1
                found.remove(nearest)
        start += len(line)
