"""The numbers that describe each row of an outline to the model."""

from __future__ import annotations

import re
from struct import pack

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from noxa.extraction.selection import marks as mark
from noxa.extraction.selection.hints import Hints
from noxa.extraction.selection.outline import Outline
from noxa.extraction.selection.tree import Tree
from noxa.extraction.selection.words import (
    DIGIT,
    PUNCTUATION,
    UPPER,
    Floats,
    Indexes,
    Keys,
    buckets,
    cut_words,
)

# The ends of a long block say all that the model needs to know of its words.
_HEAD, _TAIL = 96, 24
_EXCERPT = _HEAD + _TAIL
_SAMPLE = 240
_MAX_NAME_LENGTH = 120
_BUCKET_BITS = 13
# Utility classes such as "md:hidden" or "top-[--nav-height]" name a style, not a purpose.
_UTILITY_CLASS = re.compile(r" [^ :\[]*+[:\[][^ ]*+")
_WIDE_PUNCTUATION = str.maketrans("。，、！？：；।،؟", ".,,!?:;.,?")
_ENDS_SENTENCE = np.array([chr(key) in ".?!" for key in range(128)])
_PROSE_LENGTH = 80

# The quantities that are summed over each subtree.
_BLOCKS, _SIZE, _LINKED, _LINKS, _PROSE, _IMAGES, _HEADINGS, _PARAGRAPHS = range(8)
_SENTENCES, _REPEATED, _CONTROLS, _H1S = range(8, 12)
_WORDS, _CAPITALS, _NUMBERS, _PUNCTUATION, _IN_TITLE, _IN_DESCRIPTION, _ON_TOPIC = range(12, 19)
_SUMS = 19
_COUNTED_MARKS = {
    _IMAGES: mark.IMAGE,
    _HEADINGS: mark.HEADING,
    _CONTROLS: mark.CONTROL,
    _H1S: mark.H1,
}
_COUNTED_ROWS = np.array(list(_COUNTED_MARKS))
_COUNTED_MASKS = np.array(list(_COUNTED_MARKS.values()))[:, None]
_PROPORTIONS = [
    *((part, _SIZE) for part in (_LINKED, _PROSE, _PARAGRAPHS, _SENTENCES, _REPEATED)),
    *((part, _BLOCKS) for part in (_IMAGES, _HEADINGS, _CONTROLS)),
    *((part, _WORDS) for part in range(_CAPITALS, _SUMS)),
]
_PARTS, _WHOLES = np.array(_PROPORTIONS).T
_SHARED = np.array([_SIZE, _PROSE, _BLOCKS])


class Features(Struct):
    tree: Tree
    # (features, rows). The other arrays are (rows,) unless their comment says otherwise.
    numbers: Floats
    marks: NDArray[np.int64]
    # (blocks,): the row of each.
    blocks: Indexes
    # Each row's length of text: in all, in links, in long lines, and in blocks that came before.
    sizes: NDArray[np.float64]
    linked: NDArray[np.float64]
    prose: NDArray[np.float64]
    repeated: NDArray[np.float64]
    # The row that shows the page's title, or -1.
    title_row: int
    # Rows with one number here repeat a pattern, as the posts of a thread do.
    pattern_groups: Indexes
    # The words of the blocks, the names, the address and the declared types, in that order.
    # `ends` has each string's last word.
    keys: Keys
    ends: Indexes
    # The names of all rows in order, and where each row's names end.
    row_names: Indexes
    row_name_ends: Indexes


def describe(outline: Outline, hints: Hints) -> Features:
    """The features of an outline that has at least one row."""
    tree = Tree(_integers(outline.firsts))
    marks = _integers(outline.marks)
    blocks, linked, links = _integers(outline.block_counts).reshape(-1, 3).T
    excerpts, measures = _measure(outline.texts)
    lengths, sizes, repeated = _integers(measures).reshape(-1, 3).T
    names = [*_plain_names(outline.names), hints.address, hints.declared]
    keys, kinds, ends = cut_words([*excerpts, *names, hints.title, hints.description])

    own = np.empty((_SUMS, len(blocks)))
    own[_BLOCKS], own[_SIZE], own[_LINKS], own[_REPEATED] = 1, sizes, links, repeated
    size = own[_SIZE]
    np.minimum(linked * size / lengths, size, out=own[_LINKED])
    np.maximum(size - 2 * own[_LINKED] - _PROSE_LENGTH / 2, 0, out=own[_PROSE])
    block_marks = marks.take(blocks)
    own[_COUNTED_ROWS] = (block_marks & _COUNTED_MASKS) != 0
    own[_PARAGRAPHS] = size * ((block_marks & mark.PARAGRAPH) != 0)
    last_keys = keys.take(ends[: len(blocks)] - 1)
    own[_SENTENCES] = size * (_ENDS_SENTENCE.take(np.minimum(last_keys, 127).view(np.int64)))
    own[_WORDS:] = _count_words(keys, kinds, ends, len(blocks))

    running = np.zeros((_SUMS, tree.size + 1))
    running[:, blocks + 1] = own
    np.add.accumulate(running, 1, out=running)
    before = running.take(tree.firsts, 1)
    sums = running[:, 1:] - before
    title_row = _find_title(sums, marks, int(ends[-2] - ends[-3]) - 1)
    signatures = _integers(outline.signatures)
    pattern_groups = ((signatures * 331 + signatures.take(tree.parents)) * 31 + tree.depths) % 4093
    numbers = _compare(tree, sums, before, signatures, pattern_groups, title_row)

    # The same word means one thing in a text and another in a name.
    name_keys = keys[ends[len(blocks) - 1] + 1 :]
    np.invert(name_keys, out=name_keys)
    rows, row_names = _integers(outline.row_names).reshape(-1, 2).T
    name_ends = np.bincount(rows, minlength=tree.size).cumsum()
    return Features(
        tree, numbers, marks, blocks, sums[_SIZE], sums[_LINKED], sums[_PROSE], sums[_REPEATED],
        title_row, pattern_groups, keys[: ends[-3] + 1], ends[:-2], row_names, name_ends,
    )  # fmt: skip


def _integers(values: list[int]) -> NDArray[np.int64]:
    """Three times as quick as `np.array`, which first asks each value for its type."""
    return np.frombuffer(pack(f"{len(values)}q", *values), np.int64)


def _measure(texts: list[str]) -> tuple[list[str], list[int]]:
    """Each text's excerpt. Then, for each in turn: its length, size, and size if a repeat."""
    excerpts: list[str] = []
    measures: list[int] = []
    seen = set()
    for text in texts:
        size = length = len(text)
        start = text[:_SAMPLE]
        if "\t" in start or "  " in start:
            # The start of a long text tells how much of it is indentation.
            start = " ".join(start.split())
            size = len(start) * max(length, _SAMPLE) // _SAMPLE
            text = start if length <= _SAMPLE else f"{start} {text[-_TAIL:]}"
        if len(text) > _EXCERPT:
            text = f"{text[:_HEAD]} {text[-_TAIL:]}"
        if not text.isascii() and (density := 1.5 * len(text.encode()) / len(text) - 2) > 0.6:
            # A Chinese character says about as much as two and a half Latin letters.
            size = int(size * max(density, 1))
            text = text.translate(_WIDE_PUNCTUATION)
        excerpts.append(text)
        measures += (length or 1, size, size if text in seen else 0)
        seen.add(text)
    return excerpts, measures


def _plain_names(names: list[str]) -> list[str]:
    return [
        (_UTILITY_CLASS.sub("", name) if ":" in name or "[" in name else name)[:_MAX_NAME_LENGTH]
        for name in names
    ]


def _count_words(keys: Keys, kinds: NDArray[np.uint8], ends: Indexes, blocks: int) -> Floats:
    """The quantities from _WORDS on, as (quantities, blocks)."""
    count = ends[blocks - 1] + 1
    slots = buckets(keys, _BUCKET_BITS)
    hinted = np.zeros(1 << _BUCKET_BITS, np.uint8)
    hinted[slots[ends[-2] : -1]] = 2
    hinted[slots[ends[-3] : ends[-2]]] |= 1
    slots, kinds = slots[:count], kinds[:count]
    is_word = kinds < PUNCTUATION
    hints = hinted.take(slots) * is_word
    counts = np.empty((_SUMS - _WORDS, count), np.float32)
    counts[0] = is_word
    counts[1] = kinds == UPPER
    counts[2] = kinds == DIGIT
    counts[3] = kinds == PUNCTUATION
    counts[4] = hints & 1
    counts[5] = hints >> 1
    # Long words that recur are what the page is about.
    counts[6] = (np.bincount(slots).take(slots) > 2) & (keys[:count] >= 1 << 32)
    starts = np.zeros(blocks, np.intp)
    starts[1:] = ends[: blocks - 1] + 1
    totals: Floats = np.add.reduceat(counts, starts, 1)
    return totals


def _find_title(sums: NDArray[np.float64], marks: NDArray[np.int64], title_words: int) -> int:
    """The heading, or else the short block, that is most like the title."""
    words = sums[_WORDS]
    likeness = np.minimum(sums[_IN_TITLE], title_words) * 2 / (words + (title_words + 0.01))
    is_heading = (marks & mark.HEADING) != 0
    score = likeness + 0.45 * (marks & mark.H1) + 0.25 * is_heading
    score -= 0.15 * (sums[_LINKED] > 0)
    score *= (words > 0) & (sums[_SIZE] < 300) & (is_heading | (sums[_BLOCKS] == 1))
    row = int(score.argmax())
    return row if score[row] > 0.65 else -1


def _compare(
    tree: Tree,
    sums: NDArray[np.float64],
    before: NDArray[np.float64],
    signatures: Indexes,
    pattern_groups: Indexes,
    title_row: int,
) -> Floats:
    """`sums` and `before`, each (_SUMS, rows), as sizes, shares and places: (features, rows)."""
    parents = tree.parents
    shared = sums.take(_SHARED, 0)
    totals = shared[:, -1:] + 1
    shares = shared / totals
    places = before.take(_SHARED, 0) / totals
    of_parent = shared / (shared.take(parents, 1) + 1)
    # Readability's measure of a container: the prose directly in it, and half of that a level down.
    nearest = np.bincount(parents, sums[_PROSE] * (sums[_BLOCKS] == 1), tree.size)
    direct = nearest + np.bincount(parents[:-1], nearest[:-1], tree.size) / 2
    counted = np.concatenate((
        sums[: _PROSE + 1],
        sums[_IMAGES : _HEADINGS + 1],
        sums[_H1S : _H1S + 1],
        (
            sums[_SIZE] / sums[_BLOCKS],
            direct,
            tree.depths,
            np.bincount(parents, minlength=tree.size),
            np.bincount(pattern_groups).take(pattern_groups),
            np.bincount(pattern_groups, shares[0]).take(pattern_groups) * 100,
        ),
    ), dtype=np.float32)  # fmt: skip
    from_title = np.zeros((3, tree.size))
    if title_row >= 0:
        blocks_after = before[_BLOCKS] - before[_BLOCKS, title_row]
        np.arcsinh(blocks_after, out=from_title[0])
        np.subtract(places[1], places[1, title_row], out=from_title[1])
        from_title[2, title_row:] = tree.firsts[title_row:] <= title_row
    return np.concatenate((
        np.log1p(counted),
        np.minimum(sums.take(_PARTS, 0) / (sums.take(_WHOLES, 0) + 0.01), 1),
        np.sqrt(shares),
        places,
        places + shares,
        of_parent,
        from_title,
        (
            direct / (direct[direct.argmax()] + 1),
            signatures == signatures.take(tree.previous, mode="clip"),
            signatures == signatures.take(tree.following, mode="clip"),
            tree.is_block,
        ),
    ), dtype=np.float32)  # fmt: skip
