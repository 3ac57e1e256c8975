"""Turns the labelled pages into features and targets."""

import copy
import random
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from noxa.extraction.metadata.read import read_metadata
from noxa.extraction.parsing import Element, decode, parse_html
from noxa.extraction.selection.features import Features, describe
from noxa.extraction.selection.hints import Hints, read_hints
from noxa.extraction.selection.outline import WHOLE, Outline, read_outline
from noxa.extraction.urls import UrlResolver
from training.corpora import Sample, samples, snippet_counts, words
from training.labels import align, snippet_labels
from training.manuals import manuals
from training.peer_output import peer_texts

# The share of pages that is shown a second time with most of the site cut away, so that the model
# also knows plain pages and fragments.
_CROPPED_SHARE = 0.2
# Some of those get such a name, to show that a name never outweighs what is plainly content.
_MISLEADING_NAMES = """ad banner comments cookie-policy footer header menu modal nav newsletter
    promo related share sidebar social widget""".split()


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
    is_cropped: bool = False


def examples() -> list[Example]:
    pages = [*samples(), *manuals()]
    drafts = peer_texts("trafilatura", [page for page in pages if page.content is None])
    return [example for page in pages for example in _examples_of(page, drafts.get(page.key, ""))]


def _examples_of(sample: Sample, draft: str) -> Iterator[Example]:
    root = parse_html(decode(sample.body()))
    title = read_metadata(root, UrlResolver.for_document(root, sample.url), sample.url)[0].title
    hints = read_hints(root, title, sample.url)
    outline = read_outline(root.find("body"))
    if not outline.firsts:
        return
    whole = _label(sample, outline, describe(outline, hints), draft)
    yield whole
    dice = random.Random(sample.key)
    if whole.trust > 0.4 and dice.random() < _CROPPED_SHARE:
        outline = read_outline(_crop(outline, whole, dice))
        if outline.firsts:
            cropped = _label(sample, outline, describe(outline, Hints(hints.title)), draft)
            cropped.is_cropped = True
            yield cropped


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


def _crop(outline: Outline, example: Example, dice: random.Random) -> Element:
    """A body that holds only the smallest container of nearly all the content."""
    content = np.zeros(len(outline.firsts))
    content[example.features.blocks] = example.labels * example.word_counts
    below = example.features.tree.sum_below(content)
    holders = (below >= 0.97 * below[-1]) & (np.array(outline.forms) == WHOLE)
    container = copy.deepcopy(outline.elements[int(holders.argmax())])
    container.tail = None
    if dice.random() < 0.5:
        container.tag = "div"
        container.attrib.clear()
    if dice.random() < 0.4:
        container.set("class", dice.choice(_MISLEADING_NAMES))
    body: Element = container.makeelement("body")
    body.append(container)
    return body
