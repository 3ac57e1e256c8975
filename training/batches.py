"""Lays several pages side by side as one forest of tensors."""

from collections import Counter, defaultdict
from types import SimpleNamespace

import numpy as np
import torch

from noxa.extraction.selection.model import PAGE_TYPES, Neighbours, Vocabulary, mark_bits
from training.examples import Example

# A word is learned only if this many sites use it, so that no site is learned by heart.
_MIN_SITES_OF_TEXT_WORD = 30
_MIN_SITES_OF_NAME_WORD = 10
_SNIPPET_WEIGHT = 0.04
_IGNORED = -100


def common_words(examples: list[Example]) -> np.ndarray:
    """The keys of the words worth learning, the most common first."""
    in_texts, in_names = defaultdict(set), defaultdict(set)
    for example in examples:
        features = example.features
        first_name = features.ends[len(features.blocks) - 1] + 1
        in_texts[example.sample.site].update(features.keys[:first_name].tolist())
        in_names[example.sample.site].update(features.keys[first_name:].tolist())
    common = Counter()
    for sites, least in (in_texts, _MIN_SITES_OF_TEXT_WORD), (in_names, _MIN_SITES_OF_NAME_WORD):
        counts = Counter(key for keys in sites.values() for key in sorted(keys))
        common.update({key: count for key, count in counts.items() if count >= least})
    return np.array([key for key, _ in common.most_common()], np.uint64)


def prepare(example: Example, vocabulary: Vocabulary) -> dict[str, np.ndarray]:
    """The arrays of one page. Those named in `_COUNTED_IN` hold positions."""
    features, tree = example.features, example.features.tree
    blocks, neighbours = features.blocks, Neighbours(features)
    starts = np.concatenate(([0], features.ends[:-1] + 1))
    name_counts = np.diff(features.row_name_ends, prepend=0)
    words = vocabulary.look_up(features.keys).astype(np.int64)
    return {
        "numbers": features.numbers.T,
        "marks": mark_bits(features.marks),
        "words": words,
        "word_sources": starts[[len(blocks), -2]].searchsorted(np.arange(len(words)), "right"),
        "string_starts": starts,
        "string_scales": 1 / np.sqrt(features.ends - starts + 2)[:, None],
        "block_strings": np.arange(len(blocks)),
        "first_words": starts[: len(blocks)],
        "last_words": np.maximum(features.ends - 1, starts)[: len(blocks)],
        "row_names": features.row_names + len(blocks),
        "named_rows": tree.rows.repeat(name_counts),
        "name_scales": 1 / np.sqrt(name_counts + 1)[:, None],
        "blocks": blocks,
        "root": np.array([tree.size - 1]),
        "parents": tree.parents,
        "previous": np.minimum(tree.previous, tree.size - 1),
        "following": np.minimum(tree.following, tree.size - 1),
        "has_previous": (tree.previous < tree.size)[:, None] * 1.0,
        "has_following": (tree.following < tree.size)[:, None] * 1.0,
        "firsts": tree.firsts,
        "headings": np.minimum(neighbours.headings, tree.size - 1),
        "has_heading": (neighbours.headings < tree.size)[:, None] * 1.0,
        "pattern_groups": neighbours.pattern_groups,
        "group_counts": neighbours.group_counts,
        "page_strings": np.array([len(starts) - 2, len(starts) - 1]),
        "bounds": neighbours.bounds.T,
        "message_weights": neighbours.message_weights,
        "scales": neighbours.scales.transpose(1, 0, 2),
        **_targets(example),
    }


def _targets(example: Example) -> dict[str, np.ndarray]:
    features, tree = example.features, example.features.tree
    counts, content = np.zeros(tree.size), np.zeros(tree.size)
    counts[features.blocks] = example.word_counts
    content[features.blocks] = example.word_counts * example.labels
    all_below, content_below = tree.sum_below(counts), tree.sum_below(content)
    total = content_below[-1]
    labels = content_below / np.maximum(all_below, 1)
    labels[features.blocks] = example.labels
    # A mistake costs its share of the page's content. Short blocks count for a little more than
    # their words, and containers for a little, since their scores only guide the blocks'.
    scale = example.trust / (0.85 * total + 0.15 * all_below[-1] + 30)
    weights = np.where(tree.is_block, counts + 3 * (counts > 0), 0.1 * all_below**0.75) * scale
    weights[features.blocks] += _SNIPPET_WEIGHT * example.settled
    # The best container is the one that would score highest if it were all that was kept.
    scores = 2 * content_below / (all_below + total + 1)
    best = np.exp(40 * (scores - scores.max()))
    is_typed = example.sample.corpus in ("wcxb", "manuals")
    return {
        "labels": labels,
        "weights": weights,
        "counts": counts,
        "best": best / best.sum() * example.trust,
        "trust": np.array([example.trust]),
        "page_type": np.array(
            [PAGE_TYPES.index(example.sample.page_type) if is_typed else _IGNORED]
        ),
    }


# For each array of positions, an array as long as the one that it points into.
_COUNTED_IN = {
    **dict.fromkeys(["string_starts", "first_words", "last_words"], "words"),
    **dict.fromkeys(["block_strings", "row_names", "page_strings"], "string_starts"),
    "pattern_groups": "group_counts",
    **dict.fromkeys(
        "named_rows blocks root parents previous following headings firsts bounds".split(), "labels"
    ),
}


def join(pages: list[dict[str, np.ndarray]]) -> SimpleNamespace:
    batch = {}
    for name in pages[0]:
        arrays = [page[name] for page in pages]
        if name in _COUNTED_IN:
            offsets = np.cumsum([0, *(len(page[_COUNTED_IN[name]]) for page in pages[:-1])])
            arrays = [array + offset for array, offset in zip(arrays, offsets, strict=True)]
        joined = np.concatenate(arrays)
        batch[name] = joined.astype(np.float32) if joined.dtype == np.float64 else joined
    for name, counted in ("row_pages", "labels"), ("word_pages", "words"):
        batch[name] = np.arange(len(pages)).repeat([len(page[counted]) for page in pages])
    return SimpleNamespace(**{name: torch.from_numpy(array) for name, array in batch.items()})
