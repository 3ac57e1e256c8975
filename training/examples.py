"""Turns the labelled pages into features and targets."""

import random
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noxa.core.decoding import decode
from noxa.extraction.html.parsing import parse_html
from noxa.extraction.html.urls import UrlResolver
from noxa.extraction.metadata.declared import Declared
from noxa.extraction.metadata.read import choose_metadata
from noxa.extraction.selection.features import Features, describe
from noxa.extraction.selection.hints import Hints, read_hints
from noxa.extraction.selection.outline import Outline, read_outline
from training.corpora import Sample, samples, snippet_counts, words
from training.labels import align, snippet_labels
from training.manuals import manuals
from training.peer_output import peer_texts
from training.variants import vary

# The share of pages that is shown a second time, in a plainer form.
_VARIED_SHARE = 0.5
_TRUST_IN_VARIED = 0.6


@dataclass
class Example:
    sample: Sample
    features: Features
    # For each block: its number of words, how much of it is content, and how sure that is.
    word_counts: NDArray[np.float64]
    labels: NDArray[np.float64]
    settled: NDArray[np.bool_]
    # How far the page's labels can be trusted.
    trust: float


def examples() -> list[Example]:
    pages = [*samples(), *manuals()]
    drafts = peer_texts("trafilatura", [page for page in pages if page.content is None])
    return [example for page in pages for example in _examples_of(page, drafts.get(page.key, ""))]


def _examples_of(sample: Sample, draft: str) -> Iterator[Example]:
    root = parse_html(decode(sample.body()))
    declared = Declared(root, sample.url)
    metadata = choose_metadata(declared, UrlResolver.for_document(root, sample.url))
    hints = read_hints(declared, metadata.title)
    outline = read_outline(root.find("body"))
    if not outline.firsts:
        return
    whole = _label(sample, outline, describe(outline, hints), draft)
    yield whole
    dice = random.Random(sample.key)
    if whole.trust > 0.4 and dice.random() < _VARIED_SHARE:
        content = np.zeros(len(outline.firsts))
        content[whole.features.blocks] = whole.labels * whole.word_counts
        body = vary(outline, whole.features.tree.sum_below(content), dice)
        if (outline := read_outline(body)).firsts:
            varied = _label(sample, outline, describe(outline, Hints(hints.title)), draft)
            varied.trust = whole.trust * _TRUST_IN_VARIED
            yield varied


def _label(sample: Sample, outline: Outline, features: Features, draft: str) -> Example:
    """Where a page has snippets only, trafilatura's text is the draft that they correct."""
    content = draft if sample.content is None else sample.content
    labels = align(outline.texts, content)
    counts = np.array([len(words(text)) for text in outline.texts], float)
    found = (labels * counts).sum() / max(len(words(content)), 1)
    trust = float(np.clip((found - 0.4) / 0.4, 0, 1))
    settled = np.zeros(len(labels), bool)
    if sample.content is None:
        _, wrong, missing = snippet_counts(draft, sample)
        trust *= 0.8 if wrong + missing == 0 else 0.3 if wrong + missing == 1 else 0.05
        for index, label in snippet_labels(outline.texts, sample).items():
            labels[index], settled[index] = label, True
    elif sample.corpus in ("markdown", "manuals"):
        trust *= 0.5
    return Example(sample, features, counts, labels, settled, trust)
